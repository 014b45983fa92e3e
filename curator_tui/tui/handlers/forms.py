"""The keys that open a form, or the person's own editor."""

from collections.abc import Callable
from functools import partial

from curator_tui.api import Curator
from curator_tui.errors import ChangedMeanwhileError, CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lane import BODY, Lane
from curator_tui.model.lanes import PIN, TIERS, Decision, Note, Thread
from curator_tui.model.links import inherited
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line
from curator_tui.review import describe, writes
from curator_tui.review.receipts import Receipt, receipt_of_write
from curator_tui.tui import markdown, text
from curator_tui.tui.background import Job, Refusal
from curator_tui.tui.controller import Controller, handles, subject
from curator_tui.tui.dialogs.choices import ALL_LANES, lane_menu
from curator_tui.tui.dialogs.form import FormValues, edit_outside, open_form
from curator_tui.tui.handlers import audits, sections, threads
from curator_tui.tui.panes.lists import INBOX
from curator_tui.tui.panes.threads import first_question

_PIN_SCOPE = [field for field in PIN.fields if field.help]
_STORE: Field[Scope] = Field(
    "store", LINE, "Where to keep it.", choices=("project", "private", "global"), default="project"
)


@handles("new")
def new(controller: Controller) -> None:
    browser = controller.browser
    if (
        isinstance(thread := browser.seen, Thread)
        and thread.is_live
        and browser.place.name != INBOX
    ):
        threads.add_note(controller, thread)
    elif lane := browser.place.lane:
        _new_in(controller, lane)
    else:
        controller.ask(lane_menu("New entry"), lambda index: _new_in(controller, ALL_LANES[index]))


def _new_in(controller: Controller, lane: Lane) -> None:
    offered: list[str] = []

    def save(values: FormValues) -> Job[Receipt]:
        scope = values.pop(_STORE.name)
        if (user := values.get("user")) and scope == "project" and user not in offered:
            offered.append(user)
            raise CuratorError(
                f"This would be rendered for everyone, not only {user}. Set Store to private,"
                f" or {controller.keys['save']} saves it all the same."
            )

        def add(curator: Curator) -> Receipt:
            return receipt_of_write(curator.write(lane.name, scope=scope, approve=True, **values))

        return controller.verdict(f"Added {lane.name}", add, stay=True)

    # It starts in the group that the cursor is in.
    seen = controller.browser.seen if controller.browser.place.lane is lane else None
    filed = {name: seen.field(name) for name in ("issue", *TIERS) if seen}
    open_form(controller, f"New {lane.name}", [*lane.asked_fields, _STORE], save, values=filed)


def _saving(
    controller: Controller,
    did: str,
    seen: Entry,
    act: Callable[[Curator, Entry, FormValues], Receipt],
) -> Callable[[FormValues], Job[Receipt]]:
    """If the entry changed under an open form, say how, and let the next save go ahead."""
    again = f"{controller.keys['save']} saves your version all the same."

    def work(values: FormValues, curator: Curator) -> Receipt:
        nonlocal seen
        try:
            return act(curator, seen, values)
        except ChangedMeanwhileError:
            was, seen = seen.status, curator.workspace.get(seen.id) or seen
            now = "now reads" if seen.status == was else f"is now {seen.status}"
            raise CuratorError(
                f"It changed meanwhile, and {now}: “{one_line(seen.text, 120)}”. {again}"
            ) from None

    return lambda values: controller.verdict(did, partial(work, values), stay=True)


@handles("edit")
def edit(controller: Controller) -> None:
    if part := controller.browser.part:
        sections.rename(controller, part)
    elif controller.browser.selection[0].is_correction:
        audits.edit_correction(controller, controller.browser.selection[0])
    else:
        _edit_in_form(controller, controller.browser.selection[0])


def _edit_in_form(controller: Controller, first: Entry, typed: str | None = None) -> None:
    def act(curator: Curator, entry: Entry, values: FormValues) -> Receipt:
        touched = {name: value for name, value in values.items() if value != first.field(name)}
        return curator.edit(entry, **touched)

    values = first.to_dict() | ({} if typed is None else {"text": typed})
    save = _saving(controller, "Edited", first, act)
    open_form(
        controller, f"Edit the {first.lane}", first.lane_info.asked_fields, save, values=values
    )


@handles("supersede")
def supersede(controller: Controller) -> None:
    old = controller.browser.selection[0]

    def act(curator: Curator, entry: Entry, values: FormValues) -> Receipt:
        if values["text"].strip() == entry.text and values["why"] in ("", None, entry.why):
            raise CuratorError("The successor says the same. Change its text or its why.")
        return curator.supersede(entry, **values)

    # A new decision needs a reason of its own; elsewhere the old one usually still holds.
    kept_why = {} if isinstance(old, Decision) else {"why": old.why}
    facts = (text.literal(f"{name}: {value}", text.MUTED) for _, name, value in describe.facts(old))
    open_form(
        controller,
        f"Supersede the {old.lane}",
        old.lane_info.asked_fields,
        _saving(controller, "Superseded with", old, act),
        values=inherited(old) | {"text": old.text} | kept_why,
        beside=("Old", text.lines([markdown.styled(old.text), *facts])),
    )


@handles("pin")
def pin(controller: Controller) -> None:
    entries = controller.browser.selection

    def save(values: FormValues) -> Job[Receipt]:
        did = f"Pinned to {values['on']}:"
        return controller.verdict(did, lambda curator: curator.pin(*entries, **values))

    open_form(controller, f"Pin {subject(entries)}", _PIN_SCOPE, save)


@handles("answer")
def answer(controller: Controller) -> None:
    seen = controller.browser.selection[0]
    note = first_question(controller.browser, seen) or seen

    def save(values: FormValues) -> Job[Receipt]:
        def give(curator: Curator) -> Receipt:
            return curator.answer(note, **values)._replace(entries=[seen])

        did = f"Answered, in a pin on {values['on']}:"
        return controller.verdict(did, give, stay=note is not seen)

    scope = writes.answer_scope(controller.workspace, note)
    open_form(
        controller,
        f"Answer {note.actor}",
        [BODY.but(help="Recall and the hook bring this to the agent."), *_PIN_SCOPE],
        save,
        values={"on": scope},
        beside=(Note.kind.of(note).capitalize(), markdown.styled(note.text)),
    )


@handles("editor")
def editor(controller: Controller) -> None:
    if part := controller.browser.part:
        sections.edit_text(controller, part)
        return
    entry = controller.browser.selection[0]
    typed = edit_outside(controller.app, entry.text)

    def keep_what_was_typed(error: Refusal) -> None:
        controller.say(explain(error), text.BAD)
        _edit_in_form(controller, entry, typed)

    job = controller.verdict("Edited", lambda curator: curator.edit(entry, text=typed), stay=True)
    controller.write(job, keep_what_was_typed)
