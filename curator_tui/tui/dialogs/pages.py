"""`Dialog`, the base of all dialogs, and those that show a text and take one key as the answer."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from curator_tui.errors import CuratorError, explain
from curator_tui.tui import text
from curator_tui.tui.actions import DIALOGS, GROUPS, MAIN, ROUND, Keys, dialog_bindings, keys_of
from curator_tui.tui.widgets import KeyBar, MessageLine, TextPane

_Answer = TypeVar("_Answer")


class Dialog(Screen[_Answer | None]):
    """A screen that asks something. Its answer is None when it is cancelled."""

    KEYS: ClassVar[str]
    """Its heading in the table of actions."""

    def say(self, words: str, style: str = text.WARN) -> None:
        for line in self.query(MessageLine):
            line.show(words, style)

    def refuse(self, error: CuratorError | OSError) -> None:
        self.say(explain(error))

    def may_close(self) -> bool:
        """A dialog with unsaved work warns and returns False, but only the first time."""
        return True

    def action_cancel(self) -> None:
        if self.is_active and self.may_close():
            self.dismiss(None)

    def action_leave(self) -> None:
        """Cancel, in a dialog where text is typed and `q` is only a letter."""
        self.action_cancel()

    def action_help(self) -> None:
        self.app.push_screen(help_page(keys_of(self), self.KEYS))


_ANSWER = "answer('{}')"


class _Question(Dialog[str]):
    """A dialog whose answer is the name of an action. `choices` holds each one's label."""

    def __init__(self, choices: Mapping[str, str], leaving: str = "back") -> None:
        super().__init__()
        self._choices = choices
        self._key_bar = KeyBar(list(choices.items()), [("cancel", leaving)])

    def action_answer(self, name: str) -> None:
        if self.is_active and name in (*self._choices, "cancel"):
            self.dismiss(name if name in self._choices else None)


class Page(_Question):
    """A text to read, such as a diff to confirm."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Diff", _ANSWER)

    def __init__(
        self,
        title: str,
        body: Content,
        choices: Mapping[str, str] | None = None,
        leaving: str = "back",
    ) -> None:
        super().__init__(choices or {}, leaving)
        self._text_pane = TextPane(body, id="page", title=title)

    def compose(self) -> ComposeResult:
        yield from (self._text_pane, self._key_bar)


class RoundPage(Page, inherit_bindings=False):
    """The summary of a round."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Round", _ANSWER)


class _HelpPage(Page):
    """The list of keys. The key that opened it closes it too."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding(MAIN["help"].keys, "cancel", id="help")]


class PairSide(NamedTuple):
    """One of the two texts of a `Pair`."""

    title: str
    text: str
    remark: str = ""


class Pair(_Question):
    """Two texts side by side, with the words that differ marked."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings("Side by side", _ANSWER)

    def __init__(
        self, question: str, left: PairSide, right: PairSide, more: Mapping[str, str]
    ) -> None:
        """`more` are the choices beside keeping one side."""
        super().__init__({"keep_left": "keep left", "keep_right": "keep right", **more})
        self._question, self._sides = question, (left, right)

    def compose(self) -> ComposeResult:
        yield Static(text.literal(self._question), id="intro")
        marked = text.compared(self._sides[0].text, self._sides[1].text)
        with Horizontal(id="pair"):
            for name, side, body in zip(self._choices, self._sides, marked, strict=False):
                remark = text.literal(f"\n\n{side.remark}", text.MUTED)
                yield TextPane(
                    body + remark, id=name, title=f"{keys_of(self)[name]} · {side.title}"
                )
        yield self._key_bar


def help_page(keys: Keys, dialog: str | None = None) -> Page:
    groups = {"A round": tuple(MAIN[name] for name in ROUND), **GROUPS}
    parts = []
    for heading, actions in ({dialog: DIALOGS[dialog]} if dialog else groups).items():
        shown = [" ".join(keys.all(action.name)) for action in actions]
        width = max(map(len, shown))
        rows = (
            text.hanging(text.literal(f" {key:{width}}  ", text.KEY), text.literal(action.help))
            for key, action in zip(shown, actions, strict=True)
        )
        parts.append(text.part(heading, *rows))
    return _HelpPage(f"Keys · {keys['down']} and {keys['up']} scroll", text.paragraphs(parts))
