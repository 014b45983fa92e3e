"""Typing text: a form made from field declarations, its controls, and the person's own editor."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

import click
from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from curator_tui import git
from curator_tui.api import Curator
from curator_tui.errors import CuratorError, MissingFieldError, SecretError, explain
from curator_tui.executables import command_for, find_executable
from curator_tui.files import decode
from curator_tui.model.fields import FLAG, TEXT, WORDS, Field
from curator_tui.model.lanes import PIN_KINDS, Comment
from curator_tui.model.strings import one_line, printable
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui.actions import dialog_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.text import BAD, MUTED, literal
from curator_tui.tui.widgets import KeyBar, MessageLine, TextPane

FormValues = dict[str, Any]
"""What a form holds, by field. The lanes' declarations check the values, not mypy."""


class Paragraph(TextArea):
    """The control for a text of several lines. Enter types nothing in it, but saves the form."""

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
        """Another option was picked."""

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


class Form(Dialog[None], ModalScreen[None]):
    """A dialog of fields. It stays open, as typed, until saving succeeds."""

    KEYS = "Form"
    # No priority: saving must wait its turn behind the letters that were typed before it.
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)
    AUTO_FOCUS = "Paragraph, Choice, Input"

    def __init__(
        self,
        controller: Controller,
        title: str,
        fields: Sequence[Field[object]],
        save: Callable[[FormValues], Job[Any]],
        *,
        values: Mapping[str, object] | None = None,
        beside: tuple[str, Content] | None = None,
    ) -> None:
        """`save` makes a job of the values. `beside` is a titled text to show next to them."""
        super().__init__()
        self._title, self._save, self._beside = title, save, beside
        self._fields = sorted(fields, key=lambda field: not (field.required or field.name == "why"))
        self._controller, self._given = controller, dict(values or {})
        scopes = _pin_scopes(controller.workspace)
        self._controls = {
            field.name: control_for(field, self._given.get(field.name), scopes) for field in fields
        }
        self._at_first = self._typed()
        self._warned_at: dict[str, str] | None = None
        self._doubted_branches: set[str] = set()
        self._saved: FormValues | None = None
        self._refused_as_secret: FormValues | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide" if self._beside else "dialog") as dialog:
            dialog.border_title = literal(self._title)
            with Horizontal(id="columns"):
                if self._beside:
                    yield TextPane(self._beside[1], id="beside", title=self._beside[0])
                with VerticalScroll(id="fields", can_focus=False):
                    for field in self._fields:
                        with Horizontal(classes="field"):
                            label = field.label.capitalize() + ("*" if field.required else "")
                            yield Static(literal(label), classes="label")
                            yield self._controls[field.name]
            yield from (Static(id="hint"), MessageLine(), KeyBar())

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
        if not self.is_active or self._controller.holds_keys:
            return
        # What was left alone goes back as stored, not as it had to be shown.
        self._saved = values = {
            name: self._given.get(name, typed) if typed == self._at_first[name] else typed
            for name, typed in self._typed().items()
        }
        try:
            self._check_branch(str(values.get("on") or ""))
            job = self._save(dict(values))
        except (CuratorError, OSError) as error:
            self.refuse(error)
            return
        # Saving the same values again overrules the secret screen.
        overrules = values == self._refused_as_secret

        def work(curator: Curator) -> object:
            with curator.allowing_secrets() if overrules else nullcontext():
                return job.work(curator)

        def done(result: object) -> None:
            self.dismiss()
            job.done(result)

        self._controller.write(Job(work, done, job.refresh), self.refuse)

    def _check_branch(self, scope: str) -> None:
        """A pin on a misspelt branch would never be served, but the branch may be yet to come."""
        kind, _, name = scope.partition(":")
        if kind == "branch" and name and name not in self._doubted_branches:
            known = git.branches(self._controller.workspace.root)
            if known is not None and name not in known:
                self._doubted_branches.add(name)
                again = f"{self._controller.keys['save']} saves it all the same."
                raise CuratorError(f"There is no branch '{name}'. {again}")

    def refuse(self, error: CuratorError | OSError) -> None:
        if isinstance(error, MissingFieldError):
            self._ask_for(error)
        elif isinstance(error, SecretError):
            self._refused_as_secret = self._saved
            again = f"If it is none, {self._controller.keys['save']} saves it all the same."
            self.say(f"{error} {again}", BAD)
        else:
            self.say(
                error.without_flags if isinstance(error, CuratorError) else explain(error), BAD
            )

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


def open_form(
    controller: Controller,
    title: str,
    fields: Sequence[Field[object]],
    save: Callable[[FormValues], Job[Any]],
    *,
    values: Mapping[str, object] | None = None,
    beside: tuple[str, Content] | None = None,
) -> None:
    controller.app.push_screen(Form(controller, title, fields, save, values=values, beside=beside))


def _pin_scopes(workspace: Workspace) -> dict[str, tuple[str, str]]:
    """By kind of scope, the likeliest name and what it stands for."""
    scopes = {"branch": (workspace.branch or "", "")}
    for thread in workspace.project.page(Slice(["thread"]), 0, 1):
        scopes["thread"] = (thread.short_id, one_line(thread.headline, 40))
    for comment in workspace.project.page(Slice(["comment"]), 0, 1):
        scopes["issue"] = (Comment.issue.of(comment) or "", "")
    return scopes


def edit_outside(app: App[Any], original: str) -> str:
    """Let the person change a text in `$VISUAL`, else `$EDITOR`, else the system's usual editor."""
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        path = Path(folder, "entry.md")
        path.write_text(original + "\n", encoding="utf-8")
        edit_file(app, path)
        return decode(path.read_bytes(), "The edited text")[0]


def edit_file(app: App[Any], path: Path) -> None:
    try:
        with app.suspend():
            failure = _run_editor(path)
    except SuspendNotSupported:  # An editor with a window of its own works all the same.
        failure = _run_editor(path)
    if failure:
        raise CuratorError(f"{failure}, so nothing changed. Check $VISUAL and $EDITOR.")


def _run_editor(path: Path) -> str | None:
    """A failure is returned, as an exception would leave the app suspended."""
    try:
        if os.name == "nt":
            return _run_windows_editor(path)
        click.edit(filename=str(path))
    except (click.ClickException, CuratorError, OSError, ValueError) as error:
        return str(error).removesuffix(".")
    return None


def _run_windows_editor(path: Path) -> str | None:
    """Click would drop the backslashes of a path, and not find a batch file such as `code`."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "notepad"
    name, *options = (word.strip("\"'") for word in shlex.split(editor, posix=False))
    if (program := find_executable(name)) is None:
        return f"{name} was not found"
    failed = subprocess.call(command_for(program, [*options, str(path)]))
    return f"{editor}: Editing failed" if failed else None
