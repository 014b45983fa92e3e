"""The controls of a form. Enter never types anything: it saves the form."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea

from curator_tui.model.fields import FLAG, TEXT, WORDS, Field
from curator_tui.model.lanes import PIN_KINDS
from curator_tui.model.strings import printable
from curator_tui.tui.text import MUTED, literal


class Paragraph(TextArea):
    def __init__(self, text: str) -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default()

    @property
    def value(self) -> str:
        return self.text


class Choice(Widget, can_focus=True):
    """All the options in a row; arrows, space or a first letter pick one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)"),
        Binding("left", "step(-1)"),
    ]

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[str], value: str, *, by_letter: bool = True) -> None:
        super().__init__()
        self._by_letter = by_letter
        self._options = list(options)
        self.value = value if value in options else options[0]

    def action_step(self, step: int) -> None:
        self._pick(self._options[(self._options.index(self.value) + step) % len(self._options)])

    def on_key(self, event: events.Key) -> None:
        after = self._options.index(self.value) + 1
        for option in self._options[after:] + self._options[:after]:
            if self._by_letter and event.is_printable and option.startswith(event.character or " "):
                event.stop()
                self._pick(option)
                return

    def on_click(self) -> None:
        self.action_step(1)

    def _pick(self, option: str) -> None:
        self.value = option
        self.refresh()
        self.post_message(self.Changed())

    def render(self) -> Content:
        return Content(" ").join(
            literal(f"[{option or 'none'}]", "bold")
            if option == self.value
            else literal(option or "none", MUTED)
            for option in self._options
        )


class PinScope(Vertical):
    """A pin's KIND:NAME, with the likeliest name filled in for each kind."""

    def __init__(self, value: str, suggestions: Mapping[str, tuple[str, str]]) -> None:
        super().__init__()
        self._suggestions = suggestions
        kind, _, name = value.partition(":")
        self._kind = Choice(PIN_KINDS, kind or "branch", by_letter=False)
        self._target = Input(
            name or self._suggested()[0],
            compact=True,
            placeholder="Its name",
            select_on_focus=False,
        )

    @property
    def value(self) -> str:
        name = self._target.value
        return (
            name
            if name.partition(":")[0] in PIN_KINDS and ":" in name
            else f"{self._kind.value}:{name}"
        )

    def on_key(self, event: events.Key) -> None:
        """Typing starts a name, wherever the focus is; arrows choose the kind."""
        if event.is_printable and event.character not in (None, " "):
            event.stop()
            typed = self._target.value if self.screen.focused is self._target else ""
            self.screen.set_focus(self._target)
            self._target.value = typed + (event.character or "")
            self._target.cursor_position = len(self._target.value)

    def compose(self) -> ComposeResult:
        yield from (self._kind, self._target)

    def on_choice_changed(self) -> None:
        self._target.value, meaning = self._suggested()
        self.border_subtitle = literal(meaning)

    def _suggested(self) -> tuple[str, str]:
        return self._suggestions.get(self._kind.value, ("", ""))


Control = Paragraph | Choice | PinScope | Input


def control_for(
    field: Field[object], value: object, scopes: Mapping[str, tuple[str, str]]
) -> Control:
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    text = printable(text)
    if field.name == "on":
        return PinScope(text, scopes)
    if field.kind is FLAG:
        return Choice(("yes", "no"), "no" if value is False else "yes")
    if field.choices and field.kind is not WORDS:
        return Choice(
            field.choices if field.default else ("", *field.choices),
            text or str(field.default or ""),
        )
    if field.kind is TEXT:
        return Paragraph(text)
    return Input(text, compact=True, select_on_focus=False)


def explanation(field: Field[object]) -> str:
    if field.name == "on":
        return "Arrows choose the kind of scope; typing names one."
    if field.kind is not WORDS:
        return field.help
    choices = f" Any of {', '.join(field.choices)}." if field.choices else ""
    return f"{field.help}{choices} Commas separate several."
