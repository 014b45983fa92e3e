"""What every key's handler works with: the selection, the message line and the undo stack."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from rich.cells import cell_len
from textual.app import App
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.api import Curator
from curator_tui.errors import ChangedMeanwhileError, CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.strings import one_line, plural
from curator_tui.progress import as_lines
from curator_tui.review.describe import summary
from curator_tui.review.receipts import Changes, Receipt
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.background_checks import Files
from curator_tui.tui.dialogs.busy import write
from curator_tui.tui.keys import Keys
from curator_tui.tui.panes.browser import AnyRow, Browser
from curator_tui.tui.panes.file_tree import Part
from curator_tui.tui.panes.sidebar import plain_item

_Answer = TypeVar("_Answer")


class Controller:
    def __init__(self, browser: Browser, message: Static, keys: Keys) -> None:
        self.browser = browser
        self.workspace = browser.workspace
        self.curator = Curator(browser.workspace)
        self.keys = keys
        self.done: list[Changes] = []
        self.undone: list[Changes] = []
        self.tried: set[str] = set()
        """Changes that undo has been tried on, which the next undo walks past."""
        self.copied: str | None = None
        self.generations: tuple[int, ...] = ()
        """The state of the stores that the panes show."""
        self.files: Files | None = None
        """As last read. Planning a render is slow, so they are used again while they hold."""
        self._message = message
        self._said = ""
        self.progress = as_lines(partial(browser.call_later, self.say))
        """May be called from any thread."""

    @property
    def app(self) -> App[Any]:
        return self.browser.app

    def say(self, words: str, style: str = "") -> None:
        if words != self._said:
            # Laying the screen out again is needed only if the line wraps, or did.
            wraps = max(map(cell_len, (words, self._said))) > self._message.size.width
            self._said = words
            self._message.update(text.literal(words, style), layout=wraps)

    def refuse(self, words: str) -> None:
        self.say(words, text.BAD)

    def handler(self, action: str) -> Callable[[], None]:
        if (part := self.browser.part) and action in PART_HANDLERS:
            return partial(PART_HANDLERS[action], self, part)
        return partial(HANDLERS[action], self)

    def attempt(self, action: Callable[[], object]) -> None:
        """Run a key's handler; a refusal becomes a message."""
        try:
            action()
        except ChangedMeanwhileError as error:
            self.browser.marks.clear()
            self.reload()
            self.say(f"Nothing was done. {error}", text.WARN)
        except (CuratorError, OSError) as error:
            self.refuse(explain(error))

    def ask(self, screen: Screen[_Answer | None], then: Callable[[_Answer], object]) -> None:
        """Open a screen, and go on with its answer unless it is cancelled."""

        def answered(answer: _Answer | None) -> None:
            if answer is not None:
                self.attempt(lambda: then(answer))

        self.app.push_screen(screen, answered)

    async def write_in_background(self, work: Callable[[Workspace], _Answer]) -> _Answer:
        """Write in a thread, through connections of its own, so that the lists can still read."""
        twin = self.workspace.twin()

        def run() -> _Answer:
            with closing(twin):
                return work(twin)

        result = await to_thread(run)
        self.workspace.refresh()
        return result

    def reload(self, select: AnyRow | None = None) -> None:
        """Show the stores after something that the person did, which caught up with them."""
        self.browser.is_checking |= self.generations != self.workspace.generations
        self.generations = self.workspace.generations
        self.browser.reload(select)
        self.browser.look()

    def decide(
        self,
        did: str,
        verdict: Callable[[], Receipt],
        *,
        stay: bool = False,
        remark: str = "",
        then: Callable[[Receipt], None] | None = None,
    ) -> None:
        """Give a verdict, say what it did, and move on to the next row unless told to stay."""
        following, skipped = self.browser.next_item(), len(self.browser.skipped)
        aside = f", skipping {skipped:,}{remark}" if skipped else remark

        def decided(receipt: Receipt) -> None:
            self.record(receipt)
            self.browser.marks.clear()
            self.reload(plain_item(receipt.entry) if stay and receipt.entries else following)
            said = f"{did} {subject(receipt.entries)}{aside} · {self.keys['undo']} undoes it"
            self.say(*((said, text.GOOD) if receipt.changes else ("Nothing changed.",)))
            if then:
                then(receipt)

        # A form stays open until it knows that what was typed is saved.
        size = len(self.browser.marks) if self.app.screen is self.browser.screen else 0
        write(self.app, self.workspace, size, verdict, decided, self.refuse)

    def record(self, receipt: Receipt) -> None:
        if receipt.changes:
            self.done.append(receipt.changes)
            self.undone.clear()


Handler = Callable[[Controller], None]
_Handler = TypeVar("_Handler", bound=Handler)
HANDLERS: dict[str, Handler] = {}


def handles(action: str) -> Callable[[_Handler], _Handler]:
    """Make a function the answer to an action of the main screen."""

    def register(handler: _Handler) -> _Handler:
        HANDLERS[action] = handler
        return handler

    return register


PartHandler = Callable[[Controller, Part], None]
PART_HANDLERS: dict[str, PartHandler] = {}


def handles_part(action: str) -> Callable[[PartHandler], PartHandler]:
    """The same, for when the cursor is on a file or a section."""

    def register(handler: PartHandler) -> PartHandler:
        PART_HANDLERS[action] = handler
        return handler

    return register


def subject(entries: list[Entry]) -> str:
    if len(entries) == 1:
        return f"{entries[0].short_id} “{one_line(summary(entries[0]), 32)}”"
    return plural(len(entries), "entry")
