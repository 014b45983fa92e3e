"""A few things to tick."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Static

from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.keys import dialog_bindings
from curator_tui.tui.text import literal
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.row_list import Row, RowList


class Checklist(Dialog[list[int]], ModalScreen[list[int] | None]):
    """Gives the indexes that are ticked. An option is a label and whether it starts ticked."""

    KEYS = "Checklist"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(self, title: str, intro: str, options: Sequence[tuple[str, bool]]) -> None:
        super().__init__()
        self._title, self._intro = title, intro
        self._labels = [label for label, _ in options]
        self._ticked = {at for at, (_, ticked) in enumerate(options) if ticked}
        self._list = RowList(id="options")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = literal(self._title)
            yield from (Static(literal(self._intro + "\n"), id="intro"), self._list)
            yield KeyBar([("mark", "tick"), ("choose", "go on")], [("cancel", "skip")])

    def on_mount(self) -> None:
        self._list.styles.height = min(len(self._labels), 12)
        self._list.show(len(self._labels), self._row)

    def _row(self, at: int) -> Row:
        return Row(
            [("[x] " if at in self._ticked else "[ ] ", "accent"), (self._labels[at], "plain")]
        )

    def action_mark(self) -> None:
        self._ticked ^= {self._list.cursor}
        self._list.refresh()

    def on_row_list_chosen(self) -> None:
        self.action_mark()

    def action_choose(self) -> None:
        self.dismiss(sorted(self._ticked))
