"""Screens to read, with a few keys that answer them."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.tui import text
from curator_tui.tui.actions import GROUPS, Keys
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.reader import Reader


class _Question(Screen[str | None]):
    """Gives the key that was pressed, out of `choices`, or None. One with no label is an alias."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark", "dismiss")]

    def __init__(self, choices: Mapping[str, str]) -> None:
        super().__init__()
        self._choices = choices
        self._key_bar = KeyBar([pair for pair in choices.items() if pair[1]], [("esc", "back")])

    def on_key(self, event: events.Key) -> None:
        if event.key in self._choices and self.is_active:
            event.stop()
            self.dismiss(event.key)


class Page(_Question):
    def __init__(self, title: str, body: Content, choices: Mapping[str, str] | None = None) -> None:
        super().__init__(choices or {})
        self._reader = Reader(body, id="page", title=title)

    def compose(self) -> ComposeResult:
        yield from (self._reader, self._key_bar)


class Side(NamedTuple):
    title: str
    text: str
    remark: str = ""


class Pair(_Question):
    """Two texts side by side, with the words that differ marked."""

    def __init__(self, question: str, left: Side, right: Side, choices: Mapping[str, str]) -> None:
        super().__init__(choices)
        self._question, self._sides = question, (left, right)

    def compose(self) -> ComposeResult:
        yield Static(text.literal(self._question), id="intro")
        marked = text.compared(self._sides[0].text, self._sides[1].text)
        with Horizontal(id="pair"):
            for number, (side, body) in enumerate(zip(self._sides, marked, strict=True), start=1):
                remark = text.literal(f"\n\n{side.remark}", text.MUTED)
                yield Reader(body + remark, id=f"side-{number}", title=f"{number} · {side.title}")
        yield self._key_bar


def help_page(keys: Keys) -> Page:
    rows = []
    for heading, actions in GROUPS.items():
        rows += [Content(""), text.literal(heading, "bold")]
        rows += [
            text.literal(f"  {' '.join(keys.all(action.name)):18}", text.ACCENT)
            + text.literal(action.help)
            for action in actions
        ]
    return Page(f"Keys · {keys['down']} and {keys['up']} scroll", text.lines(rows[1:]))
