"""Dialogs to choose from a list: a menu, a picker with a filter, and a checklist."""

from collections.abc import Sequence
from string import ascii_lowercase, digits
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from curator_tui.model.lane import Lane
from curator_tui.model.lanes import LANES
from curator_tui.tui.actions import CURSOR, dialog_bindings, keys_of
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.text import literal
from curator_tui.tui.widgets import KeyBar, Row, RowList

ALL_LANES = tuple(LANES.values())


class Menu(Dialog[int], ModalScreen[int | None]):
    """A short list of names with remarks, in which one key picks a row. It gives the index."""

    KEYS = "Menu"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(
        self,
        title: str,
        options: Sequence[tuple[str, str]],
        *,
        lettered: bool = True,
        keys: Sequence[str] = (),
    ) -> None:
        """Without `keys`, each row is given a letter of its name, or else a number."""
        super().__init__()
        self._title, self._options = title, options
        self._lettered = lettered
        self._keys = list(keys)
        self._list = RowList(id="options")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = literal(self._title)
            if (
                max(len(name) for name, _ in self._options) + max(len(r) for _, r in self._options)
                > 69
            ):
                dialog.add_class("wider")
            yield self._list
            yield KeyBar([("choose", "or a row's own key picks it")], [("cancel", "cancel")])

    def on_mount(self) -> None:
        taken = [key for name in (*CURSOR, "cancel") for key in keys_of(self).all(name)]
        for name, _ in self._options[len(self._keys) :]:
            wished = (name.lower() if self._lettered else digits[1:]) + ascii_lowercase
            free = (key for key in wished if key not in (*self._keys, *taken))
            self._keys.append(next((key for key in free if key.isascii() and key.isalnum()), " "))
        width = max(len(name) for name, _ in self._options)
        key_width = max(map(len, self._keys))
        rows = [
            Row(
                [
                    (f"{key:{key_width}}  ", "accent"),
                    (f"{name:{width}}  ", "heading"),
                    (remark, "plain"),
                ]
            )
            for key, (name, remark) in zip(self._keys, self._options, strict=True)
        ]
        self._list.styles.height = min(len(rows), max(self.app.size.height - 5, 1))
        self._list.show(len(rows), rows.__getitem__)

    def on_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        if key in self._keys and self.is_active:
            event.stop()
            self.dismiss(self._keys.index(key))

    def action_choose(self) -> None:
        self.dismiss(self._list.cursor)

    def on_row_list_chosen(self) -> None:
        self.action_choose()


def lane_menu(title: str, lanes: Sequence[Lane] = ALL_LANES) -> Menu:
    return Menu(title, [(lane.name, lane.purpose.partition(": ")[2]) for lane in lanes])


_MOVES = {"up": "up", "down": "down", "pageup": "page_up", "pagedown": "page_down"}


class Picker(Dialog[int], ModalScreen[int | None]):
    """A long list of names with remarks, narrowed by typing. It gives the index."""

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


class Checklist(Dialog[list[int]], ModalScreen[list[int] | None]):
    """A list of labels, each ticked or not at first. It gives the indexes that are ticked."""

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
        self._list.show(len(self._labels), self._row)

    def on_row_list_chosen(self) -> None:
        self.action_mark()

    def action_choose(self) -> None:
        self.dismiss(sorted(self._ticked))
