"""The verdicts that make a pin: pinning an entry, and answering a note."""

from collections.abc import Mapping, Sequence
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import BODY, Values
from curator_tui.model.lanes import NOTE, PIN
from curator_tui.model.strings import one_line
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.review.writes import read_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


def pin_entries(workspace: Workspace, seen: Sequence[Entry], given: Mapping[str, Any]) -> Receipt:
    """Bring existing entries into a scope. This is a verdict, so the pins are approved."""
    values = read_values(workspace, PIN, given)
    pins: list[str] = []

    def act(draft: Draft, entry: Entry) -> None:
        if entry.lane is PIN or not entry.is_live:
            what = "a pin itself" if entry.lane is PIN else entry.status
            raise CuratorError(f"{entry.short_id} is {what}, so it cannot be pinned.")
        pin = {**values, "text": entry.text, "entry": entry.id}
        PIN.require(pin)
        pins.append(_create(draft, pin))

    return act_on(workspace, "pin", seen, act).about(workspace, pins)


def why_not_answered(entry: Entry) -> str | None:
    if entry.lane is not NOTE:
        return f"{entry.short_id} is {entry.lane.a_name}. Only a note is answered."
    return None if entry.status == "active" else f"{entry.short_id} is {entry.status}, not open."


def answer_scope(workspace: Workspace, note: Entry) -> str:
    """Where its writer will next be: on the branch that it wrote from, else in its thread."""
    if branch := note.get("branch") or (not note["thread"] and workspace.branch):
        return f"branch:{branch}"
    return f"thread:{note['thread']}" if note["thread"] else f"agent:{note['actor']}"


def answer(workspace: Workspace, seen: Entry, given: Mapping[str, Any]) -> Receipt:
    """Resolve a note, and pin the answer, as no agent reads the inbox unasked."""
    if reason := why_not_answered(seen):
        raise CuratorError(reason)
    pin = read_values(workspace, PIN, {"on": answer_scope(workspace, seen), **given})
    PIN.require(pin)
    exchange = BODY.parse(f"An agent wrote: {one_line(seen.text, 400)}\nThe answer: {pin['text']}")
    pin |= {"text": exchange, "evidence": [seen.id]}
    pins: list[str] = []

    def act(draft: Draft, note: Entry) -> None:
        pins.append(_create(draft, pin))
        draft.set(note.id, status="resolved", status_why=f"Answered in pin {short(pins[0])}.")

    return act_on(workspace, "answer", [seen], act).about(workspace, pins)


def _create(draft: Draft, pin: Values) -> str:
    return draft.create({"lane": PIN.name, "status": "active", **pin, "approved": True})
