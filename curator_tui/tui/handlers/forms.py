"""The keys that open a form or an editor."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from curator_tui import git
from curator_tui.errors import ChangedMeanwhileError, CuratorError, SecretError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lane import BODY, Lane
from curator_tui.model.lanes import PIN, Comment, Decision, Note
from curator_tui.model.links import inherited
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line
from curator_tui.review import describe, pins
from curator_tui.review.receipts import Receipt, receipt_of_write
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.menu import ALL_LANES, lane_menu
from curator_tui.tui.handlers.controller import Controller, handles, subject

FormValues = dict[str, Any]
"""What a form holds, by field. The lanes' declarations check the values, not mypy."""

_PIN_SCOPE = [field for field in PIN.fields if field.help]
_STORE: Field[Scope] = Field(
    "store", LINE, "Where to keep it.", choices=("project", "private", "global"), default="project"
)


def open_form(
    controller: Controller,
    title: str,
    fields: Sequence[Field[object]],
    save: Callable[[FormValues], None],
    **options: Any,
) -> None:
    # Textual's text area is slow to import, and most rounds need no form.
    from curator_tui.tui.dialogs.form import Form

    doubted: list[str] = []
    refused: list[FormValues] = []

    def screened(values: FormValues) -> None:
        """Saving the same values again overrules the secret screen."""
        try:
            with controller.workspace.allowing_secrets() if values in refused else nullcontext():
                save(dict(values))
        except SecretError as error:
            refused[:] = [values]
            again = f"If it is none, {controller.keys['save']} saves it all the same."
            raise CuratorError(f"{error} {again}") from None

    def checked(values: FormValues) -> None:
        """A pin on a misspelt branch would never be served, but the branch may be yet to come."""
        kind, _, name = str(values.get("on") or "").partition(":")
        if kind == "branch" and name and name not in doubted:
            known = git.branches(controller.workspace.root)
            if known is not None and name not in known:
                doubted.append(name)
                again = f"{controller.keys['save']} saves it all the same."
                raise CuratorError(f"There is no branch '{name}'. {again}")
        screened(values)

    scopes = _pin_scopes(controller.workspace)
    controller.app.push_screen(Form(title, fields, checked, scopes=scopes, **options))


def _pin_scopes(workspace: Workspace) -> dict[str, tuple[str, str]]:
    """By kind of scope, the likeliest name and what it stands for."""
    scopes = {"branch": (workspace.branch or "", "")}
    for thread in workspace.project.page(Slice(["thread"]), 0, 1):
        scopes["thread"] = (thread.short_id, one_line(thread.headline, 40))
    for comment in workspace.project.page(Slice(["comment"]), 0, 1):
        scopes["issue"] = (Comment.issue.of(comment) or "", "")
    return scopes


@handles("new")
def new(controller: Controller) -> None:
    if lane := controller.browser.place.lane:
        _new_in(controller, lane)
    else:
        controller.ask(lane_menu("New entry"), lambda index: _new_in(controller, ALL_LANES[index]))


def _new_in(controller: Controller, lane: Lane) -> None:
    offered: list[str] = []

    def save(values: FormValues) -> None:
        scope, write = values.pop(_STORE.name), controller.curator.write
        if (user := values.get("user")) and scope == "project" and user not in offered:
            offered.append(user)
            raise CuratorError(
                f"This would be rendered for everyone, not only {user}. Set Store to private,"
                f" or {controller.keys['save']} saves it all the same."
            )
        controller.decide(
            f"Added {lane.name}",
            lambda: receipt_of_write(write(lane.name, scope=scope, approve=True, **values)),
            stay=True,
        )

    open_form(controller, f"New {lane.name}", [*lane.asked_fields, _STORE], save)


def _saving(
    controller: Controller, did: str, seen: Entry, act: Callable[[Entry, FormValues], Receipt]
) -> Callable[[FormValues], None]:
    """If the entry changed under an open form, say how, and let the next save go ahead."""

    def save(values: FormValues) -> None:
        nonlocal seen
        try:
            controller.decide(did, lambda: act(seen, values), stay=True)
        except ChangedMeanwhileError:
            was, seen = seen.status, controller.workspace.get(seen.id) or seen
            now = "now reads" if seen.status == was else f"is now {seen.status}"
            raise CuratorError(
                f"It changed meanwhile, and {now}: “{one_line(seen.text, 120)}”."
                f" {controller.keys['save']} saves your version all the same."
            ) from None

    return save


@handles("edit")
def edit(controller: Controller, typed: str | None = None) -> None:
    first = controller.browser.selection[0]

    def act(entry: Entry, values: FormValues) -> Receipt:
        touched = {name: value for name, value in values.items() if value != first.field(name)}
        return controller.curator.edit(entry, **touched)

    values = first.to_dict() | ({} if typed is None else {"text": typed})
    save = _saving(controller, "Edited", first, act)
    open_form(
        controller, f"Edit {first.short_id}", first.lane_info.asked_fields, save, values=values
    )


@handles("supersede")
def supersede(controller: Controller) -> None:
    old = controller.browser.selection[0]

    def act(entry: Entry, values: FormValues) -> Receipt:
        if values["text"].strip() == entry.text and values["why"] in ("", None, entry.why):
            raise CuratorError("The successor says the same. Change its text or its why.")
        return controller.curator.supersede(entry, **values)

    # A new decision needs a reason of its own; elsewhere the old one usually still holds.
    kept_why = {} if isinstance(old, Decision) else {"why": old.why}
    facts = (text.literal(f"{name}: {value}", text.MUTED) for _, name, value in describe.facts(old))
    open_form(
        controller,
        f"Supersede {old.short_id}",
        old.lane_info.asked_fields,
        _saving(controller, "Superseded with", old, act),
        values=inherited(old) | {"text": old.text} | kept_why,
        beside=("Old", text.lines([text.markdown(old.text), *facts])),
    )


@handles("pin")
def pin(controller: Controller) -> None:
    entries = controller.browser.selection

    def save(values: FormValues) -> None:
        did = f"Pinned to {values['on']}:"
        controller.decide(did, lambda: controller.curator.pin(*entries, **values))

    open_form(controller, f"Pin {subject(entries)}", _PIN_SCOPE, save)


@handles("answer")
def answer(controller: Controller) -> None:
    note = controller.browser.selection[0]

    def save(values: FormValues) -> None:
        did = f"Answered, in a pin on {values['on']}:"
        controller.decide(did, lambda: controller.curator.answer(note, **values))

    scope = pins.answer_scope(controller.workspace, note)
    open_form(
        controller,
        f"Answer {note.actor}",
        [BODY.but(help="Recall and the hook bring this to the agent."), *_PIN_SCOPE],
        save,
        values={"on": scope},
        beside=(Note.kind.of(note).capitalize(), text.markdown(note.text)),
    )


@handles("editor")
def editor(controller: Controller) -> None:
    from curator_tui.tui.editor import edit_outside

    entry = controller.browser.selection[0]
    typed = {"text": edit_outside(controller.app, entry.text)}
    try:
        controller.decide("Edited", lambda: controller.curator.edit(entry, **typed), stay=True)
    except (CuratorError, OSError) as error:
        controller.refuse(explain(error))
        edit(controller, typed["text"])
