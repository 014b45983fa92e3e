"""The verdicts that make a pin: pinning an entry, and answering a note."""

from collections.abc import Mapping, Sequence

from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import PIN, Note
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import one_line
from curator_tui.review.applicability import require
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.review.writes import read_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


def pin_entries(
    workspace: Workspace, seen: Sequence[Entry], given: Mapping[str, object]
) -> Receipt:
    """Bring existing entries into a scope. This is a verdict, so the pins are approved."""
    values = read_values(workspace, PIN, given)

    def act(draft: Draft, entry: Entry) -> str:
        pin = {**values, "text": entry.text, "entry": entry.id}
        PIN.require(pin)
        # The entry's own words were screened as they came in. Those typed for the pin are now.
        pin_id = draft.create(PIN, {"text": entry.text, "approved": True}, reviewed=True)
        draft.update(pin_id, pin)
        return pin_id

    return act_on(workspace, "pin", seen, act)


def answer_scope(workspace: Workspace, note: Entry) -> str:
    """Where its writer will next be: on the branch that it wrote from, else in its thread."""
    thread = Note.thread.of(note)
    # A project's note without a branch was written on a detached HEAD, not on this branch.
    signature = signature_of(note.actor) if note.scope == "project" else None
    if branch := note.branch or (not (thread or signature) and workspace.branch):
        return f"branch:{branch}"
    return f"thread:{thread}" if thread else f"agent:{note.actor}"


def answer(workspace: Workspace, seen: Entry, given: Mapping[str, object]) -> Receipt:
    """Resolve a note, and pin the answer, as no agent reads the inbox unasked."""
    require("answer", seen)
    pin = read_values(workspace, PIN, {"on": answer_scope(workspace, seen), **given})
    PIN.require(pin)
    exchange = BODY.parse(f"An agent wrote: {one_line(seen.text, 400)}\nThe answer: {pin['text']}")
    pin |= {"text": exchange, "evidence": [seen.id], "approved": True}

    def act(draft: Draft, note: Entry) -> str:
        pin_id = draft.create(PIN, pin)
        draft.set(note.id, status="resolved", status_why=f"Answered in pin {short(pin_id)}.")
        return pin_id

    return act_on(workspace, "answer", [seen], act)
