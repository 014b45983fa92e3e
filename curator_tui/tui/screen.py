"""The main screen. It lays the parts out and routes the keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.inbox.groups import Group
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import CURSOR
from curator_tui.tui.handlers import availability, publishing
from curator_tui.tui.handlers.controller import Controller
from curator_tui.tui.keys import Keys, screen_bindings
from curator_tui.tui.panes import status
from curator_tui.tui.panes.browser import Browser
from curator_tui.tui.panes.file_tree import Part
from curator_tui.tui.watcher import Watcher
from curator_tui.tui.widgets.bars import KeyBar, StatusBar
from curator_tui.tui.widgets.reader import Reader
from curator_tui.tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions


class ReviewScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = screen_bindings()
    AUTO_FOCUS = "#rows"

    def __init__(
        self, workspace: Workspace, keys: Keys, bootstrap: "BootstrapOptions | None"
    ) -> None:
        super().__init__()
        self.browser = Browser(workspace, keys)
        self._message = Static(id="message")
        self.controller = Controller(self.browser, self._message, keys)
        self._bootstrap = bootstrap
        self._status_bar = StatusBar()
        self._key_bar = KeyBar()
        self._watcher = Watcher(self.controller)
        self._counted: Sequence[Group] | None = None
        self._waiting = ""

    def compose(self) -> ComposeResult:
        yield from (self._status_bar, self.browser, self._message, self._key_bar)

    def on_mount(self) -> None:
        controller = self.controller
        controller.attempt(controller.reload)
        for warning in controller.workspace.warnings():
            controller.say(warning, text.WARN)
        if self._bootstrap is not None or not controller.workspace.project.exists:
            publishing.bootstrap(controller, self._bootstrap, asked=self._bootstrap is not None)
        self._watcher.start()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.focused is not self.browser.filter

    def action_do(self, name: str) -> None:
        controller = self.controller
        self._watcher.hold_back()
        self.browser.skipped = set()
        if name in CURSOR:
            if isinstance(self.focused, (RowList, Reader)):
                self.focused.action_go(name)
        elif reason := availability.why_not(controller, name):
            controller.say(reason, text.WARN)
            self.browser.look()
        else:
            controller.say("")
            self.browser.skipped = availability.passed_over(controller, name)
            controller.attempt(controller.handler(name))

    def on_key(self, event: events.Key) -> None:
        """Keys that the filter's input lets through."""
        if self.focused is not self.browser.filter:
            return
        if event.key in ("up", "down"):
            self.browser.rows.action_go(event.key)
        elif event.key in ("escape", "enter", "tab"):
            event.stop()
            self.browser.apply_filter()
            self.set_focus(self.browser.rows)
            if event.key == "escape":
                self.action_do("back")

    def on_descendant_focus(self) -> None:
        browser = self.browser
        browser.filter.display = self.focused is browser.filter or bool(browser.filter.value)
        if isinstance(browser.row, Part):
            browser.describe()
        self._update_bars()

    def on_input_changed(self) -> None:
        self._watcher.hold_back()

    def on_row_list_chosen(self) -> None:
        self.action_do("open")

    def on_browser_selection_changed(self) -> None:
        self._update_bars()

    def _update_bars(self) -> None:
        controller = self.controller
        if self.focused is self.browser.filter:
            self._key_bar.show([("enter", "keep the filter"), ("↑↓", "move")], [("esc", "clear")])
        else:
            self._key_bar.show(availability.suggested(controller), [("help", "help")])
        if self._counted is not self.browser.inbox:
            self._counted = self.browser.inbox
            self._waiting = status.waiting(
                controller.workspace, self._counted, self.browser.places[0].size
            )
        self._status_bar.show(
            *status.versions(controller.workspace, self._waiting, self._watcher.files)
        )
