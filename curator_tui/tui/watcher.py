"""Keeping the main screen up with what agents, git and the checks do meanwhile."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.worker import get_current_worker

from curator_tui.checks.findings import Findings
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry
from curator_tui.tui import text
from curator_tui.tui.background import in_background, when_in_front
from curator_tui.tui.background_checks import (
    BackgroundArrivals,
    BackgroundChecks,
    Files,
    FileStatus,
)
from curator_tui.tui.handlers.controller import Controller
from curator_tui.tui.panes.browser import View
from curator_tui.tui.panes.sidebar import FILES, INBOX

WATCH_SECONDS = 0.3
PAUSE_SECONDS = 0.4
GUARD_SECONDS = 5
SOURCES_SECONDS = 1.5

_Result = TypeVar("_Result")
_News = tuple[tuple[int, ...], dict[str, Entry]]
"""The stores' generations, and what is open in other checkouts."""


def _versions(entries: dict[str, Entry]) -> set[tuple[str, str]]:
    return {(key, entry.version) for key, entry in entries.items()}


class Watcher:
    def __init__(self, controller: Controller) -> None:
        self.files = FileStatus()
        self._controller, self._browser = controller, controller.browser
        # Threads get connections of their own, so a long catch-up never blocks a key.
        self._watched, self._checks = (
            controller.workspace.twin(),
            BackgroundChecks(controller.workspace.twin()),
        )
        self._sources = BackgroundArrivals(controller.workspace.twin())
        self._looked = 0.0
        self._running: set[str] = set()
        self._news: _News | None = None
        self._copies_state: object = None
        self._inspected: tuple[object, object] | None = None
        self._is_opening = True
        """Until the first key, the files stand in for the inbox while that is empty."""
        self._stands_in = False
        self._last_key = 0.0
        self._is_quiet = threading.Event()

    def start(self) -> None:
        self._watched.report_progress(self._controller.progress)
        self._browser.set_interval(WATCH_SECONDS, self._tick)

    def hold_back(self) -> None:
        """The checks share the interpreter with the screen, so they run between keys."""
        self._last_key, self._is_opening = time.monotonic(), False
        self._is_quiet.clear()

    def _give_way(self, *_: object) -> None:
        while not get_current_worker().is_cancelled:
            if self._is_quiet.wait(0.05):
                return
        raise CuratorError("The app is closing.")

    def _tick(self) -> None:
        if self._browser.screen.is_active and time.monotonic() > self._last_key + PAUSE_SECONDS:
            self._is_quiet.set()
        self._run("watch", self._catch_up, self._take_in)
        state = (self._controller.generations, self._checks.surroundings())
        is_due = state != self._inspected and self._is_quiet.is_set()
        read = partial(self._checks.read_files, self._controller.files)
        if is_due and self._run("inspect", read, self._show_files):
            self._inspected = state
        is_due = self._is_quiet.is_set() and time.monotonic() > self._looked + SOURCES_SECONDS
        if is_due and self._run("sources", self._sources.look, self._show_arrivals):
            self._looked = time.monotonic()

    def _show_arrivals(self, arrivals: dict[str, Entry]) -> None:
        workspace = self._controller.workspace
        is_news, workspace.arrivals = _versions(arrivals) != _versions(workspace.arrivals), arrivals
        if is_news:
            self._show_news()

    def _run(self, job: str, work: Callable[[], _Result], done: Callable[[_Result], None]) -> bool:
        """Start a job, unless it is running already or a dialog is open."""

        def ended(then: Callable[[], None]) -> None:
            self._running.discard(job)
            self._controller.attempt(then)

        if job in self._running or not self._browser.screen.is_active:
            return False
        self._running.add(job)
        in_background(
            self._browser,
            work,
            lambda result: ended(partial(done, result)),
            lambda problem: ended(partial(self._controller.refuse, problem)),
            group=job,
        )
        return True

    def _catch_up(self) -> _News:
        watched = self._watched
        watched.refresh()
        if (state := watched.copies.state()) != self._copies_state:
            self._copies_state = state
            watched.look_elsewhere()
        return watched.generations, watched.elsewhere

    def _take_in(self, news: _News) -> None:
        controller, workspace = self._controller, self._controller.workspace
        is_news, self._news = news != self._news, news
        # The person's own verdicts are on the screen already.
        if is_news and news != (controller.generations, workspace.elsewhere):
            workspace.refresh()
            if (workspace.generations, news[1]) != (controller.generations, workspace.elsewhere):
                controller.generations, workspace.elsewhere = workspace.generations, news[1]
                self._browser.is_checking = True
                self._show_news()

    def _is_current(self) -> bool:
        return self._inspected is not None and self._inspected[0] == self._controller.generations

    def _show_files(self, files: Files) -> None:
        """What was read before the person's last verdict is dropped, and read again."""
        if self._is_current():
            self.files, self._browser.overview = files.status, files.overview
            self._controller.files = files
            self._controller.workspace.hand_edits = files.hand_edits
            self._show_news()
            inspect = partial(self._checks.inspect, self._give_way)
            self._run("inspect", inspect, self._show_inspection)

    def _show_inspection(self, findings: Findings) -> None:
        browser = self._browser
        is_news = findings is not browser.findings and (findings.all or browser.findings.all)
        browser.findings, browser.is_checking = findings, not self._is_current()
        if is_news:
            self._show_news()
        browser.explain_emptiness()
        is_idle = self._is_opening and browser.view.place == INBOX and not browser.inbox
        has_files = browser.overview is not None and bool(browser.overview.files)
        if is_idle and has_files and self._controller.workspace.project.exists:
            self._stands_in = True
            browser.show(View(FILES))
        browser.post_message(browser.SelectionChanged())

    def _show_news(self) -> None:
        """Show what others wrote. What the person had seen is kept, to guard the next verdict."""
        controller, browser = self._controller, self._browser
        seen = browser.seen
        browser.reload()
        is_untouched = self._is_opening and browser.view.place == FILES and not browser.rows.cursor
        # A folded group is where the cursor starts only for want of anything to decide on.
        is_on_a_group = self._is_opening and isinstance(browser.row, Group)
        if is_on_a_group or (self._stands_in and is_untouched and browser.inbox):
            browser.show(View())
        if seen and not (isinstance(browser.row, InboxItem) and browser.row.entry.id == seen.id):
            controller.say(
                f"{seen.short_id} left this list through someone else's change.", text.WARN
            )
            now = controller.workspace.get(seen.id)
            if now and now.version == seen.version:
                browser.seen = None
            # A key that was already on its way must not land on the next row; a later one may.
            end = partial(self._end_guard, seen)
            browser.set_timer(GUARD_SECONDS, partial(when_in_front, browser, end))
        browser.describe()

    def _end_guard(self, departed: Entry) -> None:
        if self._browser.seen is departed:
            self._browser.look()
