"""Screens to read, with a few keys that answer them."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from curator_tui.tui import text
from curator_tui.tui.actions import DIALOGS, GROUPS, MAIN
from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.keys import Keys, dialog_bindings, keys_of
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.reader import Reader

_ANSWER = "answer('{}')"


class _Question(Dialog[str]):
    """Gives the name of the action that was chosen. `choices` holds each one's label."""

    def __init__(self, choices: Mapping[str, str], leaving: str = "back") -> None:
        super().__init__()
        self._choices = choices
        self._key_bar = KeyBar(list(choices.items()), [("cancel", leaving)])

    def action_answer(self, name: str) -> None:
        if self.is_active and name in (*self._choices, "cancel"):
            self.dismiss(name if name in self._choices else None)


class Page(_Question):
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Diff", _ANSWER)

    def __init__(
        self,
        title: str,
        body: Content,
        choices: Mapping[str, str] | None = None,
        leaving: str = "back",
    ) -> None:
        super().__init__(choices or {}, leaving)
        self._reader = Reader(body, id="page", title=title)

    def compose(self) -> ComposeResult:
        yield from (self._reader, self._key_bar)


class RoundPage(Page, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Round", _ANSWER)


class _HelpPage(Page):
    """The key that opened it closes it too."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding(MAIN["help"].keys, "cancel", id="help")]


class Side(NamedTuple):
    title: str
    text: str
    remark: str = ""


class Pair(_Question):
    """Two texts side by side, with the words that differ marked."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Side by side", _ANSWER)

    def __init__(self, question: str, left: Side, right: Side, more: Mapping[str, str]) -> None:
        """`more` are the choices beside keeping one side."""
        super().__init__({"keep_left": "keep left", "keep_right": "keep right", **more})
        self._question, self._sides = question, (left, right)

    def compose(self) -> ComposeResult:
        yield Static(text.literal(self._question), id="intro")
        marked = text.compared(self._sides[0].text, self._sides[1].text)
        with Horizontal(id="pair"):
            for name, side, body in zip(self._choices, self._sides, marked, strict=False):
                remark = text.literal(f"\n\n{side.remark}", text.MUTED)
                yield Reader(body + remark, id=name, title=f"{keys_of(self)[name]} · {side.title}")
        yield self._key_bar


def help_page(keys: Keys, dialog: str | None = None) -> Page:
    rows = []
    for heading, actions in ({dialog: DIALOGS[dialog]} if dialog else GROUPS).items():
        rows += [Content(""), text.literal(heading, "bold")]
        shown = [" ".join(keys.all(action.name)) for action in actions]
        width = max(map(len, shown))
        rows += [
            text.literal(f"  {key:{width}}  ", text.ACCENT) + text.literal(action.help)
            for key, action in zip(shown, actions, strict=True)
        ]
    return _HelpPage(f"Keys · {keys['down']} and {keys['up']} scroll", text.lines(rows[1:]))
