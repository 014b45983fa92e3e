"""The main screen. It lays the parts out, routes keys, and watches the stores."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.checks.findings import Finding
from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import Item
from curator_tui.model.entry import Entry
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import CURSOR
from curator_tui.tui.background import in_background
from curator_tui.tui.handlers import publishing, relevance
from curator_tui.tui.handlers.desk import HANDLERS, Desk
from curator_tui.tui.keys import Keys, screen_bindings
from curator_tui.tui.panes import status
from curator_tui.tui.panes.browser import Browser
from curator_tui.tui.widgets.bars import KeyBar, StatusBar
from curator_tui.tui.widgets.reader import Reader
from curator_tui.tui.widgets.row_list import RowList

WATCH_SECONDS = 0.3
INSPECT_SECONDS = 0.4
GUARD_SECONDS = 5

_News = tuple[tuple[int, ...], dict[str, Entry]]
"""The stores' generations, and what is open in other checkouts."""


class ReviewScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = screen_bindings()
    AUTO_FOCUS = "#rows"

    def __init__(
        self, workspace: Workspace, keys: Keys, bootstrap: Mapping[str, bool] | None
    ) -> None:
        super().__init__()
        self.browser = Browser(workspace, keys)
        self._message = Static(id="message")
        self.desk = Desk(self.browser, self._message, keys)
        self._bootstrap = bootstrap
        self._status_bar = StatusBar()
        self._key_bar = KeyBar()
        self._files = status.FileStatus()
        # Threads get connections of their own, so a long catch-up never blocks a key.
        self._watched, self._inspector = workspace.twin(), status.Inspector(workspace.twin())
        self._is_watching = self._is_inspecting = False
        self._news: _News | None = None
        self._last_key = 0.0
        self._copies_state: object = None
        self._inspected: object = None
        self._counted: Sequence[Group] | None = None
        self._waiting = ""

    def compose(self) -> ComposeResult:
        yield from (self._status_bar, self.browser, self._message, self._key_bar)

    def on_mount(self) -> None:
        desk = self.desk
        desk.attempt(desk.reload)
        for store in desk.workspace.stores:
            for path, cause in store.damaged_files().items():
                desk.say(f"Skipped the damaged change file {path.name}: {cause}", text.WARN)
        if self._bootstrap is not None or not desk.workspace.project.exists:
            publishing.bootstrap(desk, asked=self._bootstrap is not None, **(self._bootstrap or {}))
        self._watched.report_progress(desk.progress)
        self.set_interval(WATCH_SECONDS, self._watch_stores)
        self.set_interval(INSPECT_SECONDS, self._inspect)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.focused is not self.browser.filter

    def action_do(self, name: str) -> None:
        desk, self._last_key = self.desk, time.monotonic()
        if name in CURSOR:
            if isinstance(self.focused, (RowList, Reader)):
                self.focused.action_go(name)
        elif reason := relevance.why_not(desk, name):
            desk.say(reason, text.WARN)
            self.browser.look()
        else:
            desk.say("")
            desk.attempt(partial(HANDLERS[name], desk))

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
        self._update_bars()

    def on_row_list_chosen(self) -> None:
        self.action_do("open")

    def on_browser_selection_changed(self) -> None:
        self._update_bars()

    def _update_bars(self) -> None:
        desk = self.desk
        if self.focused is self.browser.filter:
            self._key_bar.show([("enter", "keep the filter"), ("↑↓", "move")], [("esc", "clear")])
        else:
            self._key_bar.show(relevance.suggested(desk), [("help", "help")])
        if self._counted is not self.browser.inbox:
            self._counted = self.browser.inbox
            self._waiting = status.waiting(desk.workspace, self._counted, self.browser.is_new)
        self._status_bar.show(*status.versions(desk.workspace, self._waiting, self._files))

    def _watch_stores(self) -> None:
        def catch_up() -> _News:
            watched = self._watched
            watched.refresh()
            if (state := watched.copies.state()) != self._copies_state:
                self._copies_state = state
                watched.look_elsewhere()
            return watched.generations, watched.elsewhere

        def caught_up(news: _News) -> None:
            self._is_watching = False
            if self.is_active:
                self.desk.attempt(partial(self._take_in_changes, news))

        def refused(problem: str) -> None:
            self._is_watching = False
            self.desk.refuse(problem)

        if not self._is_watching:
            self._is_watching = True
            in_background(self, catch_up, caught_up, refused, group="watch")

    def _take_in_changes(self, news: _News) -> None:
        desk, workspace = self.desk, self.desk.workspace
        if news != self._news:
            self._news = news
            workspace.refresh()
            if (workspace.generations, news[1]) != (desk.generations, workspace.elsewhere):
                desk.generations, workspace.elsewhere = workspace.generations, news[1]
                self._show_news()

    def _show_news(self) -> None:
        """Show what others wrote. What the person had seen is kept, to guard the next verdict."""
        desk, browser = self.desk, self.browser
        seen = browser.seen
        browser.reload()
        if seen and not (isinstance(browser.row, Item) and browser.row.entry.id == seen.id):
            desk.say(f"{seen.short_id} left this list through someone else's change.", text.WARN)
            now = desk.workspace.get(seen.id)
            if now and now.version == seen.version:
                browser.seen = None
            # A key that was already on its way must not land on the next row; a later one may.
            self.set_timer(GUARD_SECONDS, partial(self._end_guard, seen))
        browser.describe()

    def _end_guard(self, departed: Entry) -> None:
        if self.browser.seen is departed:
            self.browser.look()

    def _inspect(self) -> None:
        def inspected(result: tuple[status.FileStatus, list[Finding]]) -> None:
            self._is_inspecting = False
            self._files, findings = result
            if findings != list(self.browser.findings):
                self.browser.take_findings(findings)
                self.desk.attempt(self._show_news)
            self._update_bars()

        def refused(problem: str) -> None:
            self._is_inspecting = False
            self.desk.refuse(problem)

        state = (self.desk.generations, self._inspector.surroundings())
        # The checks share the interpreter with the screen, so they wait for a pause.
        is_busy = self._is_inspecting or time.monotonic() - self._last_key < INSPECT_SECONDS
        if state != self._inspected and not is_busy:
            self._inspected, self._is_inspecting = state, True
            in_background(self, self._inspector.inspect, inspected, refused, group="inspect")
