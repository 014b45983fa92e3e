"""A long list to pick from, narrowed by typing."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.keys import dialog_bindings
from curator_tui.tui.text import literal
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.row_list import Row, RowList

_MOVES = {"up": "up", "down": "down", "pageup": "page_up", "pagedown": "page_down"}


class Picker(Dialog[int], ModalScreen[int | None]):
    """Gives the index of the option, which is a name and a remark."""

    KEYS = "Picker"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)
    AUTO_FOCUS = "Input"

    def __init__(self, title: str, options: Sequence[tuple[str, str]], start: int = 0) -> None:
        super().__init__()
        self._title, self._options, self._start = title, options, start
        self._shown = list(range(len(options)))
        self._input = Input(compact=True, placeholder="Type to narrow the list")
        self._list = RowList(id="options")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = literal(self._title)
            yield from (self._input, self._list)
            yield KeyBar([("choose", "pick"), ("↑↓", "move")], [("leave", "cancel")])

    def on_mount(self) -> None:
        self._list.styles.height = min(len(self._options), 14)
        self._list.show(len(self._shown), self._row, self._start)

    def _row(self, at: int) -> Row:
        name, remark = self._options[self._shown[at]]
        return Row([(name, "plain"), (f"  {remark}", "muted")])

    def on_input_changed(self) -> None:
        words = self._input.value.casefold().split()
        texts = (" ".join(option).casefold() for option in self._options)
        shown = [at for at, text in enumerate(texts) if all(word in text for word in words)]
        if shown != self._shown:
            self._shown = shown
            self._list.show(len(shown), self._row, 0)

    def on_key(self, event: events.Key) -> None:
        if event.key in _MOVES and self.focused is self._input:
            self._list.action_go(_MOVES[event.key])

    def on_input_submitted(self) -> None:
        self.action_choose()

    def on_row_list_chosen(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        self.on_input_changed()
        if self._shown and self.is_active:
            self.dismiss(self._shown[self._list.cursor])
