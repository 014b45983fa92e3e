"""A form made from field declarations. It stays open, as typed, until saving succeeds."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from curator_tui.errors import CuratorError, MissingFieldError, explain
from curator_tui.model.fields import Field
from curator_tui.model.lane import Values
from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.keys import dialog_bindings
from curator_tui.tui.text import BAD, literal
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.inputs import Choice, Paragraph, PinScope, control_for, explanation
from curator_tui.tui.widgets.reader import Reader


class Form(Dialog[None], ModalScreen[None]):
    KEYS = "Form"
    # No priority: saving must wait its turn behind the letters that were typed before it.
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)
    AUTO_FOCUS = "Paragraph, Choice, Input"

    def __init__(
        self,
        title: str,
        fields: Sequence[Field[object]],
        save: Callable[[Values], None],
        *,
        values: Mapping[str, object] | None = None,
        beside: tuple[str, Content] | None = None,
        scopes: Mapping[str, tuple[str, str]] | None = None,
    ) -> None:
        """`beside` is a titled text to show next to the fields."""
        super().__init__()
        self._title, self._save, self._beside = title, save, beside
        self._fields = sorted(fields, key=lambda field: not (field.required or field.name == "why"))
        self._given = dict(values or {})
        self._controls = {
            field.name: control_for(field, self._given.get(field.name), scopes or {})
            for field in fields
        }
        self._at_first = self._typed()
        self._warned_at: dict[str, str] | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide" if self._beside else "dialog") as dialog:
            dialog.border_title = literal(self._title)
            with Horizontal(id="columns"):
                if self._beside:
                    yield Reader(self._beside[1], id="beside", title=self._beside[0])
                with VerticalScroll(id="fields", can_focus=False):
                    for field in self._fields:
                        with Horizontal(classes="field"):
                            label = field.label.capitalize() + ("*" if field.required else "")
                            yield Static(literal(label), classes="label")
                            yield self._controls[field.name]
            yield from (Static(id="hint"), Static(id="message"), KeyBar())

    def _typed(self) -> dict[str, str]:
        return {name: control.value for name, control in self._controls.items()}

    def on_descendant_focus(self) -> None:
        for row, field in zip(self.query(".field"), self._fields, strict=True):
            row.children[0].set_class(row.has_focus_within, "current")
            if row.has_focus_within:
                self.query_one("#hint", Static).update(literal(explanation(field)))
        hints = [("save", "save")]
        if len(self._fields) > 1:
            hints.append(("tab", "next field"))
        if isinstance(self.focused, Choice):
            hints.append(("←→", "choose"))
        if isinstance(self.focused, Paragraph):
            hints.append(("new_line", "new line"))
        self.query_one(KeyBar).show(hints, [("leave", "cancel")])

    def on_input_submitted(self) -> None:
        self.action_save()

    def action_save(self) -> None:
        if not self.is_active:
            return
        # What was left alone goes back as stored, not as it had to be shown.
        values: Values = {}
        for name, typed in self._typed().items():
            values[name] = self._given.get(name, typed) if typed == self._at_first[name] else typed
        try:
            self._save(values)
        except MissingFieldError as error:
            self._ask_for(error)
        except CuratorError as error:
            self.say(error.without_flags, BAD)
        except OSError as error:
            self.say(explain(error), BAD)
        else:
            self.dismiss()

    def _ask_for(self, error: MissingFieldError) -> None:
        for field in self._fields:
            if field.name == error.field:
                control = self._controls[field.name]
                self.set_focus(
                    control.query_one(Choice) if isinstance(control, PinScope) else control
                )
        self.say(error.without_flags)

    def may_close(self) -> bool:
        if (typed := self._typed()) in (self._at_first, self._warned_at):
            return True
        self._warned_at = typed
        self.say("Press that again to throw away what you typed.")
        return False

    def action_new_line(self) -> None:
        if isinstance(self.focused, Paragraph):
            self.focused.insert("\n")
