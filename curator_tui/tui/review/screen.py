"""The main screen. It lays the parts out, routes keys, and watches the stores."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.review.inbox import Item, to_review
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import ACTIONS, CURSOR, Keys, screen_bindings
from curator_tui.tui.background import in_background
from curator_tui.tui.review import deciding, looking, publishing, relevance, status, writing
from curator_tui.tui.review.browser import Browser
from curator_tui.tui.review.desk import Desk
from curator_tui.tui.widgets.bars import KeyBar, StatusBar
from curator_tui.tui.widgets.reader import Reader
from curator_tui.tui.widgets.row_list import RowList

WATCH_SECONDS = 0.3
REPLAN_SECONDS = 0.6

HANDLERS: dict[str, Callable[[Desk], None]] = {
    name: getattr(module, name)
    for module in (deciding, writing, publishing, looking)
    for name in ACTIONS
    if callable(getattr(module, name, None))
}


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
        self._watched, self._planned = workspace.twin(), workspace.twin()
        self._is_watching = self._is_planning = False
        self._planned_for: tuple[int, ...] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._status_bar, self.browser, self._message, self._key_bar)

    def on_mount(self) -> None:
        desk = self.desk
        desk.attempt(desk.reload)
        for store in desk.workspace.stores:
            for path, cause in store.damaged_files().items():
                desk.say(f"Skipped the damaged change file {path.name}: {cause}", text.WARN)
        if self._bootstrap is not None or not desk.workspace.project.exists:
            publishing.bootstrap(desk, **(self._bootstrap or {}))
        self._watched.report_progress(self._report_progress)
        self.set_interval(WATCH_SECONDS, self._watch_stores)
        self.set_interval(REPLAN_SECONDS, self._replan)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.focused is not self.browser.filter

    def action_do(self, name: str) -> None:
        desk = self.desk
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
        desk, keys = self.desk, self.desk.keys
        if self.focused is self.browser.filter:
            self._key_bar.show([("enter", "keep the filter"), ("↑↓", "move")], [("esc", "clear")])
        else:
            hints = [(keys[name], ACTIONS[name].label) for name in relevance.suggested(desk)]
            self._key_bar.show(hints, [(keys["help"], "help")])
        count = to_review(self.browser.inbox)
        waiting = f"{count:,} to review" if count else "nothing to review"
        self._status_bar.show(*status.versions(desk.workspace, waiting, self._files))

    def _report_progress(self, doing: str, done: int, total: int) -> None:
        self.call_later(self.desk.say, f"{doing}: {done:,} of {total:,}" if done < total else "")

    def _watch_stores(self) -> None:
        def finished(problem: str | None) -> None:
            self._is_watching = False
            if problem:
                self.desk.refuse(problem)
            elif self.is_active:
                self.desk.attempt(self._take_in_changes)

        def catch_up() -> None:
            self._watched.refresh()

        if not self._is_watching:
            self._is_watching = True
            in_background(self, catch_up, finished, finished, group="watch")

    def _take_in_changes(self) -> None:
        """Show what others wrote. What the person had seen is kept, to guard the next verdict."""
        desk, browser = self.desk, self.browser
        if (generations := desk.workspace.refresh()) == desk.generations:
            return
        desk.generations, seen = generations, browser.seen
        browser.reload()
        if seen and not (isinstance(browser.row, Item) and browser.row.entry.id == seen.id):
            desk.say(f"{seen.short_id} left this list through someone else's change.", text.WARN)
            now = desk.workspace.get(seen.id)
            if now and now.version == seen.version:
                browser.seen = None
        browser.describe()

    def _replan(self) -> None:
        def planned(files: status.FileStatus) -> None:
            self._files, self._is_planning = files, False
            self._update_bars()

        if self._planned_for != self.desk.generations and not self._is_planning:
            self._planned_for, self._is_planning = self.desk.generations, True
            work = partial(status.file_status, self._planned)
            in_background(self, work, planned, self.desk.refuse, group="plan")
