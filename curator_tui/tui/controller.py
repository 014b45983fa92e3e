"""What every key's handler works with: the panes, the message line, the threads and undo."""

import importlib
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from textual.app import App
from textual.events import Event
from textual.screen import Screen

from curator_tui.api import Curator
from curator_tui.errors import ChangedMeanwhileError, CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import summary
from curator_tui.review.receipts import Changes, Receipt
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import Keys
from curator_tui.tui.background import (
    BackgroundAgent,
    BackgroundReader,
    BackgroundWriter,
    Job,
    Refusal,
)
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.panes.browser import AnyRow, Browser
from curator_tui.tui.panes.lists import plain_item
from curator_tui.tui.snapshot import Snapshot
from curator_tui.tui.widgets import MessageLine

_LONG_WRITE_SECONDS = 0.4
_Answer = TypeVar("_Answer")


class Controller:
    """The link between the main screen and the threads. It is only used on the event loop."""

    def __init__(self, app: App[Any], curator: Curator, keys: Keys) -> None:
        self.app, self.keys = app, keys
        self.workspace = curator.workspace
        """The screen's own connections, for quick queries. Nothing is written through them."""
        self.browser = Browser(self.workspace, keys)
        self.message = MessageLine(folds_away=False)
        self.reader = BackgroundReader(curator, app.post_message)
        self.writer = BackgroundWriter(curator, app.post_message)
        self.agent: BackgroundAgent | None = None
        """The agent that is running an audit."""
        self.done: list[Changes] = []
        self.undone: list[Changes] = []
        self.tried: set[str] = set()
        """Changes that undo has been tried on, which the next undo walks past."""
        self.when_checked: Callable[[], object] | None = None
        """What to do once the checks have caught up with the stores."""
        self.copied: str | None = None
        self.next_repo: Path | None = None
        """The repo that the person has switched to, in which the app opens again once it ends."""
        self.typed_ahead: deque[Event] = deque()
        """Keys that wait for a write. The app fills and empties it."""
        self._writes: deque[bool] = deque()
        """For each write that has yet to end, whether keys wait for it."""
        self._newest_reads: dict[str, Job[Any]] = {}
        self._put_off: deque[Callable[[], object]] = deque()
        self._snapshot: Snapshot | None = None
        """The newest, until the panes can show it."""
        self._has_answered = False
        """Whether the message line is about the last key."""

    # Talking to the person

    def say(self, words: str, style: str = "") -> None:
        self._has_answered = True
        self.message.show(words, style)

    def refuse(self, error: Refusal) -> None:
        if isinstance(error, ChangedMeanwhileError):
            self.browser.marks.clear()
            self.reload()
            self.say(f"Nothing was done. {error}", text.WARN)
        else:
            self.say(explain(error), text.BAD)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something on the screen. A refusal becomes a message."""
        try:
            action()
        except (CuratorError, OSError) as error:
            self.say(explain(error), text.BAD)

    def press(self, action: str) -> None:
        """Do what an action's key does."""
        # The reader has imported them by now, unless this key came very early.
        importlib.import_module("curator_tui.tui.handlers")
        HANDLERS[action](self)

    def answer_key(self, action: Callable[[], object]) -> None:
        """Run a key's handler. If it has nothing to say, the last key's message is cleared."""
        self._has_answered = False
        self.attempt(action)
        self._clear_old_message()

    def _clear_old_message(self) -> None:
        if not (self._has_answered or self.holds_keys):
            self.say("")

    def ask(
        self,
        screen: Screen[_Answer | None],
        then: Callable[[_Answer], object],
        cancelled: Callable[[], object] = lambda: None,
    ) -> None:
        """Open a dialog, and go on with its answer."""

        def answered(answer: _Answer | None) -> None:
            self.attempt(cancelled if answer is None else partial(then, answer))

        self.app.push_screen(screen, answered)

    # Giving the threads work

    @property
    def holds_keys(self) -> bool:
        """Whether keys have to wait, as what they would act on depends on a write."""
        return any(self._writes)

    def write(
        self,
        job: Job[Any],
        refused: Callable[[Refusal], object] | None = None,
        *,
        hold_keys: bool = True,
    ) -> None:
        """Give the writer a change, or the preparation of one.

        Without `hold_keys` the person goes on working, and the result waits for a free moment.
        """
        screen = self.app.screen
        notice = self.app.set_timer(_LONG_WRITE_SECONDS, self.show_progress, pause=not hold_keys)

        def ended(then: Callable[[], object]) -> None:
            notice.stop()
            self._writes.popleft()
            self.reader.waits_for_write = self.holds_keys
            self.attempt(self._see_own_write)
            if hold_keys:
                if isinstance(screen, Dialog):
                    screen.say("")
                self.attempt(then)
                self._clear_old_message()
            else:
                self._put_off.append(then)

        def failed(error: Refusal) -> None:
            if hold_keys:
                # These keys were meant for the row that would have come next.
                self.typed_ahead.clear()
            (refused or self.refuse)(error)

        self._writes.append(hold_keys)
        self.reader.waits_for_write = self.holds_keys
        self.writer.submit(job, failed, ended)

    def read(
        self,
        topic: str,
        job: Job[Any],
        refused: Callable[[Refusal], object] | None = None,
        *,
        screen: Screen[Any] | None = None,
    ) -> None:
        """Give the reader a job. A newer one on the topic, or closing the dialog, drops it.

        The result is for `screen`, or else for the one in front.
        """
        screen, self._newest_reads[topic] = screen or self.app.screen, job

        def is_wanted() -> bool:
            return self._newest_reads[topic] is job

        def deliver(then: Callable[[], object]) -> None:
            if is_wanted():
                then()

        def ended(then: Callable[[], object]) -> None:
            if screen is self.browser.screen:
                self._put_off.append(partial(deliver, then))
            elif screen in self.app.screen_stack:
                deliver(then)

        self.reader.submit(job, refused or self.refuse, ended, is_wanted)

    # Taking in what they post

    def show_progress(self, line: str = "") -> None:
        if self.holds_keys:
            line = f"{line or 'Working'}… It is all written, or none."
        if self.holds_keys and isinstance(self.app.screen, Dialog):
            self.app.screen.say(line, "")
        else:
            self.message.show(line)
            self._has_answered = False

    def take_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def show_what_waits(self) -> None:
        """Show snapshots and results, unless the lists would move under a dialog or a write."""
        if self._snapshot and self._is_free():
            snapshot, self._snapshot = self._snapshot, None
            self.attempt(partial(self._show_snapshot, snapshot))
        while self._put_off and self._is_free():
            self.attempt(self._put_off.popleft())

    def _is_free(self) -> bool:
        return (
            self.app.is_running and self.app.screen is self.browser.screen and not self.holds_keys
        )

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.generations != self.browser.generations:
            self._catch_up()
            self.writer.refresh()
        if departed := self.browser.show_snapshot(snapshot):
            left = f"{subject([departed])} left this list through someone else's change."
            self.say(left, text.WARN)
        if (then := self.when_checked) and not self.browser.is_checking:
            self.when_checked = None
            then()

    def _see_own_write(self) -> None:
        """The threads share a cache file with the screen, except where a write has just made it."""
        if self.workspace.generations != self.writer.generations:
            self._catch_up()

    def _catch_up(self) -> None:
        """Let the screen see new stores and settings, unless it could have to wait for a write."""
        if not self._writes:
            self.workspace.refresh()

    # Verdicts

    def reload(self, select: AnyRow | None = None) -> None:
        """Show the stores after something that the person did."""
        self.browser.reload(select)
        self.browser.look()

    def verdict(
        self,
        did: str,
        give: Callable[[Curator], Receipt],
        *,
        stay: bool = False,
        remark: str = "",
        then: Callable[[Receipt], None] | None = None,
    ) -> Job[Receipt]:
        """A job that gives a verdict, says what it did, and moves on unless told to stay."""
        following, skipped = self.browser.next_item(), list(self.browser.skipped.values())
        aside = f", skipping {len(skipped):,}{remark}" if skipped else remark
        why = f" · {'First skipped' if skipped[1:] else 'Skipped'}: {skipped[0]}" if skipped else ""

        def decided(receipt: Receipt) -> None:
            self.record(receipt.changes)
            self.browser.marks.clear()
            self.reload(plain_item(receipt.entry) if stay and receipt.entries else following)
            if receipt.changes:
                undo = self.keys["undo"]
                said = f"{did} {subject(receipt.entries)}{aside} · {undo} undoes it{why}"
                self.say(said, text.GOOD)
            else:
                self.say("Nothing changed.")
            if then:
                then(receipt)

        return Job(give, decided, refresh=False)

    def decide(self, did: str, give: Callable[[Curator], Receipt], *, stay: bool = False) -> None:
        """Give a verdict now."""
        self.write(self.verdict(did, give, stay=stay))

    def record(self, changes: Changes) -> None:
        """Make these changes the next that undo takes back."""
        if changes:
            self.done.append(changes)
            self.undone.clear()


Handler = Callable[[Controller], None]
_Handler = TypeVar("_Handler", bound=Handler)
HANDLERS: dict[str, Handler] = {}
"""By action. Importing `tui.handlers` fills it."""


def handles(action: str) -> Callable[[_Handler], _Handler]:
    """Make a function the answer to an action of the main screen."""

    def register(handler: _Handler) -> _Handler:
        HANDLERS[action] = handler
        return handler

    return register


def subject(entries: Sequence[Entry]) -> str:
    """How a message names these entries."""
    if len(entries) == 1:
        said = summary(entries[0]) if entries[0].title else entries[0].text
        words = one_line(markdown.words(said), 40)
        return words if entries[0].is_correction else f"“{words}”"
    return plural(len(entries), "entry")
