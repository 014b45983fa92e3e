"""A short list in which one key picks a row."""

from collections.abc import Sequence
from string import ascii_lowercase, digits
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from curator_tui.model.lane import Lane
from curator_tui.model.lanes import LANES
from curator_tui.tui.actions import CURSOR
from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.keys import dialog_bindings, keys_of
from curator_tui.tui.text import literal
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.row_list import Row, RowList

ALL_LANES = tuple(LANES.values())


class Menu(Dialog[int], ModalScreen[int | None]):
    """Gives the index of the option, which is a name and a remark."""

    KEYS = "Menu"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(
        self, title: str, options: Sequence[tuple[str, str]], *, lettered: bool = True
    ) -> None:
        super().__init__()
        self._title, self._options = title, options
        self._lettered = lettered
        self._keys: list[str] = []
        self._list = RowList(id="options")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = literal(self._title)
            yield self._list
            yield KeyBar([("choose", "or a row's own key picks it")], [("cancel", "cancel")])

    def on_mount(self) -> None:
        taken = [key for name in (*CURSOR, "cancel") for key in keys_of(self).all(name)]
        for name, _ in self._options:
            wished = (name.lower() if self._lettered else digits[1:]) + ascii_lowercase
            free = (key for key in wished if key not in (*self._keys, *taken))
            self._keys.append(next((key for key in free if key.isascii() and key.isalnum()), " "))
        width = max(len(name) for name, _ in self._options)
        rows = [
            Row([(f"{key}  ", "accent"), (f"{name:{width}}  ", "heading"), (remark, "plain")])
            for key, (name, remark) in zip(self._keys, self._options, strict=True)
        ]
        self._list.styles.height = min(len(rows), 16)
        self._list.show(len(rows), rows.__getitem__)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._keys and self.is_active:
            event.stop()
            self.dismiss(self._keys.index(event.key))

    def action_choose(self) -> None:
        self.dismiss(self._list.cursor)

    def on_row_list_chosen(self) -> None:
        self.action_choose()


def lane_menu(title: str, lanes: Sequence[Lane] = ALL_LANES) -> Menu:
    return Menu(title, [(lane.name, lane.purpose.partition(": ")[2]) for lane in lanes])
