"""Long writes: they run in a thread, behind a screen that shows how far they are."""

from collections.abc import Callable
from typing import Any, TypeVar

from textual.app import App, ComposeResult
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.progress import as_lines
from curator_tui.store.workspace import Workspace
from curator_tui.tui.background import in_background
from curator_tui.tui.text import literal

_MOST_AT_ONCE = 200

_Result = TypeVar("_Result")


class _Busy(Screen[None]):
    """It hides the lists, which could not read the store during the write."""

    def compose(self) -> ComposeResult:
        yield Static("Working…", id="busy")

    def show(self, line: str) -> None:
        self.query_one(Static).update(literal(f"{line or 'Working…'}\nIt is all written, or none."))


def write(
    app: App[Any],
    workspace: Workspace,
    size: int,
    work: Callable[[], _Result],
    done: Callable[[_Result], object],
    refused: Callable[[str], object],
) -> None:
    """`size` is the number of entries. A small write is done at once, and its refusal raised."""
    if size <= _MOST_AT_ONCE:
        done(work())
        return
    busy = _Busy()

    def ending(then: Callable[[Any], object]) -> Callable[[Any], None]:
        def end(result: Any) -> None:
            workspace.report_progress(None)
            app.pop_screen()
            then(result)

        return end

    def begin() -> None:
        workspace.report_progress(as_lines(lambda line: busy.call_later(busy.show, line)))
        in_background(app, work, ending(done), ending(refused), group="write")

    app.push_screen(busy)
    busy.call_after_refresh(begin)
