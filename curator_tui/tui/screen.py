"""The main screen: it lays out the panes and the bars, and routes each key to its handler."""

import gc
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import Screen
from textual.timer import Timer

from curator_tui.inbox.groups import Group, to_review
from curator_tui.model.strings import one_line
from curator_tui.review.timeline import last_round, round_after
from curator_tui.tui import availability, text
from curator_tui.tui.actions import CURSOR, screen_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.panes.browser import Browser
from curator_tui.tui.panes.detail import find_neighbours
from curator_tui.tui.panes.files import Part
from curator_tui.tui.panes.lists import INBOX, Topic
from curator_tui.tui.panes.overview import OVERVIEW
from curator_tui.tui.widgets import KeyBar, RowList, StatusBar, TextPane

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions

WIDTHS = [(0, "-narrow"), (104, "-wide")]
HEIGHTS = [(0, "-short"), (20, "-tall")]
"""The style classes that a screen has from each size on."""
_SHORTEST_REST, _LONGEST_REST, _REST_WHILE_TYPING = 0.04, 0.3, 1.0
"""Seconds that the cursor stays on a proposal before its neighbours are searched for."""


class ReviewScreen(Screen[None], inherit_bindings=False):
    """The screen that the app starts on, and that every dialog returns to."""

    BINDINGS: ClassVar[list[BindingType]] = screen_bindings()
    AUTO_FOCUS = "#rows"

    def __init__(self, controller: Controller, bootstrap: "BootstrapOptions | None") -> None:
        # Textual would add these after the first paint, and then style and paint it all again.
        sizes = zip(controller.app.size, (WIDTHS, HEIGHTS), strict=True)
        classes = (max(step for step in steps if step[0] <= size)[1] for size, steps in sizes)
        super().__init__(classes=" ".join(classes))
        self.controller, self.browser = controller, controller.browser
        self._bootstrap = bootstrap
        self._status_bar = StatusBar()
        self._key_bar = KeyBar()
        self._counted: Sequence[Group] | None = None
        self._waiting = ""
        self._resting: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._status_bar, self.browser, self.controller.message, self._key_bar)

    def on_mount(self) -> None:
        controller = self.controller
        controller.attempt(controller.reload)
        for warning in controller.workspace.warnings():
            controller.say(warning, text.WARN)
        self._update_bars()
        self.call_after_refresh(self._start_work)

    def _start_work(self) -> None:
        """Only now, so that nothing holds up the first paint."""
        controller = self.controller
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        if self._bootstrap and self._bootstrap.single_source:
            from curator_tui.tui.handlers.overview import single_source

            single_source(controller)
        elif self._bootstrap:
            from curator_tui.tui.handlers.onboarding import Onboarding

            Onboarding(controller, self._bootstrap).start()
        controller.reader.shows_overview = self.browser.view.place == OVERVIEW
        controller.reader.start()
        controller.writer.refresh()

    def on_screen_resume(self) -> None:
        # On the app's queue, this comes after the answer of the dialog that has just closed.
        self.app.call_later(self.controller.show_what_waits)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.focused is not self.browser.filter

    def action_do(self, name: str) -> None:
        controller = self.controller
        self.browser.is_untouched, self.browser.skipped = False, {}
        if name in CURSOR:
            if isinstance(self.focused, (RowList, TextPane)):
                self.focused.action_go(name)
        elif (
            isinstance(row := self.browser.row, Topic)
            and name in row.actions
            and (name != "open" or self.focused is not self.browser.lanes)
        ):
            controller.answer_key(partial(row.actions[name][1], controller))
        elif reason := availability.why_not(controller, name):
            controller.say(reason, text.WARN)
            self.browser.look()
        else:
            self.browser.skipped = availability.passed_over(controller, name)
            controller.answer_key(partial(controller.press, name))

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
        self.on_browser_selection_changed()

    def on_row_list_chosen(self) -> None:
        self.action_do("open")

    def on_browser_selection_changed(self) -> None:
        self.controller.reader.shows_overview = self.browser.view.place == OVERVIEW
        self._update_bars()
        self._wait_for_a_rest()

    def _wait_for_a_rest(self) -> None:
        """A search slows the keys down, so the dearer it is, the longer the cursor must rest."""
        if self._resting:
            self._resting.stop()
        if self.browser.lacks_neighbours:
            rest = min(max(10 * self.browser.search_seconds, _SHORTEST_REST), _LONGEST_REST)
            rest = _REST_WHILE_TYPING if self.focused is self.browser.filter else rest
            self._resting = self.set_timer(rest, self._search_for_neighbours)

    def _search_for_neighbours(self) -> None:
        if proposal := self.browser.lacks_neighbours:
            search = partial(find_neighbours, proposal, self.browser.generations)
            job = Job(search, self.browser.show_neighbours)
            # The next verdict will report a store that cannot be read.
            self.controller.read("neighbours", job, lambda _: None, screen=self)

    def _update_bars(self) -> None:
        if self.focused is self.browser.filter:
            self._key_bar.show([("enter", "keep the filter"), ("↑↓", "move")], [("esc", "clear")])
        else:
            always = [("menu", "more"), ("help", "help")]
            self._key_bar.show(availability.suggested(self.controller), always)
        if self._counted is not self.browser.inbox:
            self._counted, self._waiting = self.browser.inbox, _waiting(self.browser)
        lines = _status_lines(self.browser, self._waiting)
        if agent := self.controller.agent:
            # In the status bar, so that the message line stays free for verdicts.
            doing = [f"{agent.title}: {one_line(agent.progress, size)}" for size in (50, 20, 9)]
            lines = [[*lines[-1], text.literal(words, text.ACCENT)] for words in doing]
        self._status_bar.show(*lines)


def _waiting(browser: Browser) -> str:
    count = next(place.size for place in browser.places if place.name == INBOX)
    if not (count or browser.workspace.project.exists):
        return "nothing has been changed yet"
    words = f"{count:,} to review" if count else "nothing to review"
    if (previous := last_round(browser.workspace)) is None:
        return words
    new = to_review(browser.inbox, after=previous.time)
    return f"round {round_after(previous)}: {words}" + (f", {new:,} new" if new else "")


def _status_lines(browser: Browser, waiting: str) -> list[list[Content]]:
    """Where we are, how much waits, and how the files stand: from the fullest to the shortest."""
    workspace, files = browser.workspace, browser.snapshot.files
    size, pending = (files.size, files.pending) if files else ("", "")
    name = text.literal(one_line(workspace.root.name, 24), "bold")
    branch = text.literal(f" · {one_line(found, 28)}" if (found := workspace.branch) else "")
    middle, right = text.literal(waiting), text.literal(pending, text.WARN)
    sized = text.literal(size + (" · " if size and pending else ""), text.MUTED) + right
    return [
        [name + branch, middle, sized],
        [name + branch, middle, right],
        [name, middle, right],
        [name, middle],
    ]
