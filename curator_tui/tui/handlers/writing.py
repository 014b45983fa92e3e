"""The keys that open a form or an editor."""

from collections.abc import Callable, Sequence
from typing import Any

from curator_tui import git
from curator_tui.errors import ChangedMeanwhileError, CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lane import BODY, Lane, Values
from curator_tui.model.lanes import DECISION, PIN
from curator_tui.model.links import inherited
from curator_tui.model.text import one_line
from curator_tui.review import describe, pins, verdicts, writes
from curator_tui.review.receipts import Receipt
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.menu import ALL_LANES, lane_menu
from curator_tui.tui.handlers.desk import Desk, handles, subject

_PIN_SCOPE = [field for field in PIN.fields if field.help]
_STORE = Field("store", LINE, "Where to keep it.", choices=("project", "global"), default="project")


def open_form(
    desk: Desk, title: str, fields: Sequence[Field], save: Callable[[Values], None], **options: Any
) -> None:
    # Textual's text area is slow to import, and most rounds need no form.
    from curator_tui.tui.dialogs.form import Form

    doubted: list[str] = []

    def checked(values: Values) -> None:
        """A pin on a misspelt branch would never be served, but the branch may be yet to come."""
        kind, _, name = str(values.get("on") or "").partition(":")
        if kind == "branch" and name and name not in doubted:
            known = git.branches(desk.workspace.root)
            if known is not None and name not in known:
                doubted.append(name)
                again = f"{desk.keys['save']} saves it all the same."
                raise CuratorError(f"There is no branch '{name}'. {again}")
        save(values)

    scopes = _pin_scopes(desk.workspace)
    desk.app.push_screen(Form(title, fields, checked, scopes=scopes, **options))


def _pin_scopes(workspace: Workspace) -> dict[str, tuple[str, str]]:
    """By kind of scope, the likeliest name and what it stands for."""
    scopes = {"branch": (workspace.branch or "", "")}
    for thread in workspace.project.page(Slice(["thread"]), 0, 1):
        scopes["thread"] = (thread.short_id, one_line(thread.headline, 40))
    for comment in workspace.project.page(Slice(["comment"]), 0, 1):
        scopes["issue"] = (comment["issue"] or "", "")
    return scopes


@handles("new")
def new(desk: Desk) -> None:
    if lane := desk.browser.place.lane:
        _new_in(desk, lane)
    else:
        desk.ask(lane_menu("New entry"), lambda index: _new_in(desk, ALL_LANES[index]))


def _new_in(desk: Desk, lane: Lane) -> None:
    def save(values: Values) -> None:
        scope = values.pop(_STORE.name)
        desk.decide(
            f"Added {lane.name}",
            lambda: writes.write(desk.workspace, lane, values, scope=scope, approve=True),
            stay=True,
        )

    open_form(desk, f"New {lane.name}", [*lane.asked_fields, _STORE], save)


def _saving(
    desk: Desk, did: str, seen: Entry, act: Callable[[Entry, Values], Receipt]
) -> Callable[[Values], None]:
    """If the entry changed under an open form, say how, and let the next save go ahead."""

    def save(values: Values) -> None:
        nonlocal seen
        try:
            desk.decide(did, lambda: act(seen, values), stay=True)
        except ChangedMeanwhileError:
            was, seen = seen.status, desk.workspace.get(seen.id) or seen
            now = "now reads" if seen.status == was else f"is now {seen.status}"
            raise CuratorError(
                f"It changed meanwhile, and {now}: “{one_line(seen.text, 120)}”."
                f" {desk.keys['save']} saves your version all the same."
            ) from None

    return save


@handles("edit")
def edit(desk: Desk, typed: str | None = None) -> None:
    first = desk.browser.selection[0]

    def act(entry: Entry, values: Values) -> Receipt:
        touched = {name: value for name, value in values.items() if value != first.get(name)}
        return verdicts.edit(desk.workspace, entry, touched)

    values = first if typed is None else {**first, "text": typed}
    save = _saving(desk, "Edited", first, act)
    open_form(desk, f"Edit {first.short_id}", first.lane.asked_fields, save, values=values)


@handles("supersede")
def supersede(desk: Desk) -> None:
    old = desk.browser.selection[0]

    def act(entry: Entry, values: Values) -> Receipt:
        if values["text"].strip() == entry.text and values["why"] in ("", None, entry["why"]):
            raise CuratorError("The successor says the same. Change its text or its why.")
        return writes.supersede(desk.workspace, entry, values)

    # A new decision needs a reason of its own; elsewhere the old one usually still holds.
    kept_why = {} if old.lane is DECISION else {"why": old["why"]}
    facts = (text.literal(f"{name}: {value}", text.MUTED) for name, value in describe.facts(old))
    open_form(
        desk,
        f"Supersede {old.short_id}",
        old.lane.asked_fields,
        _saving(desk, "Superseded with", old, act),
        values=inherited(old) | {"text": old.text} | kept_why,
        beside=("Old", text.lines([text.markdown(old.text), *facts])),
    )


@handles("pin")
def pin(desk: Desk) -> None:
    entries = desk.browser.selection

    def save(values: Values) -> None:
        did = f"Pinned to {values['on']}:"
        desk.decide(did, lambda: pins.pin_entries(desk.workspace, entries, values))

    open_form(desk, f"Pin {subject(entries)}", _PIN_SCOPE, save)


@handles("answer")
def answer(desk: Desk) -> None:
    note = desk.browser.selection[0]

    def save(values: Values) -> None:
        did = f"Answered, in a pin on {values['on']}:"
        desk.decide(did, lambda: pins.answer(desk.workspace, note, values))

    scope = pins.answer_scope(desk.workspace, note)
    open_form(
        desk,
        f"Answer {note['actor']}",
        [BODY._replace(help="Recall and the hook bring this to the agent."), *_PIN_SCOPE],
        save,
        values={"on": scope},
        beside=(note["kind"].capitalize(), text.markdown(note.text)),
    )


@handles("editor")
def editor(desk: Desk) -> None:
    from curator_tui.tui.editor import edit_outside

    entry = desk.browser.selection[0]
    typed = {"text": edit_outside(desk.app, entry.text)}
    try:
        desk.decide("Edited", lambda: verdicts.edit(desk.workspace, entry, typed), stay=True)
    except (CuratorError, OSError) as error:
        desk.refuse(explain(error))
        edit(desk, typed["text"])
