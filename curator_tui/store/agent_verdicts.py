"""A verdict that an agent gives takes effect, and then waits for a person to confirm or undo it.

A change by an agent says so in its details. Nothing is written to the entry, so the mark can
neither conflict in a merge nor stand in the way of an undo.
"""

from collections.abc import Callable, Sequence
from typing import get_args

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Verb, Verdict
from curator_tui.store.change import Change, Edit, Step
from curator_tui.store.draft import Draft

AGENT, VERDICT = "agent", "agent_verdict"
"""The keys in a change's details."""

_BY_PERSON = frozenset(get_args(Verdict))
_ALWAYS = _BY_PERSON - {"confirm", "contradict", "pin"} | {"purge"}
_ALSO_ON_ITS_OWN = ("edit", "move", "resolve", "snooze")


def is_verdict(verb: Verb, draft: Draft, before: Callable[[str], Entry | None]) -> bool:
    """An agent is free to write, and to tidy up what it wrote and nobody has approved."""
    if verb in ("bootstrap", "eject", "render"):
        return False
    if any(_approves(edit) for edit in draft.edits.values()):
        return True
    if verb == "undo" or verb in _ALSO_ON_ITS_OWN:
        touched = (before(key) or draft[key] for key in draft.edits)
        approves = any(_is_approved(draft[key]) for key in draft.edits)
        return approves or any(e.actor != draft.actor or _is_approved(e) for e in touched)
    return verb in _ALWAYS and bool(draft.edits)


def _is_approved(entry: Entry) -> bool:
    needs_approval = entry.lane_info.starts == "proposed" or entry.lane == "pin"
    return needs_approval and entry.is_active and entry.is_verified


def _approves(edit: Edit) -> bool:
    """As `learn --approve` does, whose verb is that of an ordinary write."""
    created = edit.get("create", {})
    is_active = created.get("status") == "active" and LANES[created["lane"]].starts == "proposed"
    return bool(is_active or created.get("approved") or edit.get("set", {}).get("approved"))


def waiting_verdict(steps: Sequence[Step]) -> Change | None:
    """The last verdict of an agent on an entry that no person has followed up."""
    waiting: list[Change] = []
    for change, _, _ in steps:
        if any(change.undoes == verdict.id for verdict in waiting):
            waiting = [verdict for verdict in waiting if verdict.id != change.undoes]
        elif change.detail(VERDICT):
            waiting.append(change)
        elif waiting and change.verb in _BY_PERSON and not change.detail(AGENT):
            waiting = []
    return waiting[-1] if waiting else None


def confirm(draft: Draft, entry: Entry) -> None:
    """Put a person's verdict in the entry's history, even if it changes nothing else."""
    if entry.agent_verdict:
        draft.edits.setdefault(entry.id, {"entry": entry.id})
