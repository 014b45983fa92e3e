"""What counts as approved by a person.

An approval is of one wording, as a merge or an undo may bring words that nobody approved. An edit
that approves an entry, or rewords an approved one, records digests of the words as `approves`. An
edit that rewords it without approving records null.

An agent's verdict takes effect, and then waits for a person to confirm or undo it. It is marked in
the change's details and not on the entry, so it cannot conflict in a merge or block an undo.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Verb, Verdict
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, Document, Edit, Step

if TYPE_CHECKING:
    from curator_tui.store.draft import Draft

# Approvals of a wording

_WRITERS_FIELDS = (
    *dict.fromkeys(name for lane in LANES.values() for name in lane.prose_fields),
    *("lane", "providers", "flagged"),
)
_WORDING = frozenset(_WRITERS_FIELDS) - {"tags", "category"}
"""The fields that decide what an agent is told."""


class Mismatch(NamedTuple):
    """A field whose words differ from the approved ones, with the change behind each."""

    approval: Change
    approved: object
    rewording: Change
    current: object


def is_approved(values: Document) -> bool:
    is_unverified_pin = values["lane"] == "pin" and not values.get("approved")
    return bool(values["status"] == "active") and not is_unverified_pin


def concerns_approval(written: Document) -> bool:
    """Whether writing these fields approves an entry or rewords it."""
    approves = written.get("status") == "active" or written.get("approved")
    return bool(approves) or not _WORDING.isdisjoint(written)


def digests(values: Document) -> dict[str, str]:
    """By field, a digest of the wording. A lane's defaults are left out, as they are in the log."""
    blanks = LANES[values["lane"]].blanks
    return {
        name: _digest(value)
        for name, value in values.items()
        if name in _WORDING and value and value != blanks.get(name)
    }


def _digest(value: object) -> str:
    return digest(json.dumps(value))[:12]


def unapproved(steps: Sequence[Step], first: Step, now: Document) -> dict[str, Mismatch]:
    """The fields of an approved entry that hold words which no approval has covered."""
    if len(steps) == 1 or not is_approved(now) or not _may_differ(steps):
        return {}
    approvals = list(_approvals(steps, first))
    current = digests(now)
    # Two people may each correct another field. In another lane the words mean something else.
    in_lane = [words for _, words in approvals if words.get("lane") == current["lane"]]
    change, last = approvals[-1] if approvals else (first.change, digests(first.edit["create"]))
    found = {}
    for name in _WRITERS_FIELDS:
        covered = [words.get(name) for words in in_lane or [last]]
        if current.get(name) not in covered:
            writes = list(_writes(steps, name))
            approved = (value for _, value in writes if _digest(value) == last.get(name))
            rewording = next((c for c, value in reversed(writes) if value == now.get(name)), change)
            found[name] = Mismatch(change, next(approved, None), rewording, now.get(name))
    return found


def _may_differ(steps: Sequence[Step]) -> bool:
    """A quick test: False if no edit has reworded the entry or recorded an approved wording."""
    edits = (step.edit for step in steps)
    return any(e.get("approves") or not _WORDING.isdisjoint(e.get("set", ())) for e in edits)


def _approvals(steps: Sequence[Step], first: Step) -> Iterator[tuple[Change, dict[str, str]]]:
    for step in steps:
        change, _, edit = step
        if "create" in edit and is_approved(edit["create"]):
            yield change, digests(edit["create"])
        if "approves" in edit:
            if edit["approves"]:
                yield change, edit["approves"]
        elif concerns_approval(edit.get("set", {})):
            from curator_tui.store.format1 import seen_by_reviewer

            if (seen := seen_by_reviewer(step, steps, first)) and is_approved(seen):
                yield change, digests(seen)


def _writes(steps: Sequence[Step], name: str) -> Iterator[tuple[Change, object]]:
    for change, _, edit in steps:
        for values in (edit.get("create", {}), edit.get("set", {})):
            if name in values:
                yield change, values[name]


# Verdicts by agents

AGENT, VERDICT = "agent", "agent_verdict"
"""The keys in a change's details."""

_VERDICTS = frozenset(get_args(Verdict))
_ALWAYS_A_VERDICT = _VERDICTS - {"confirm", "contradict", "pin", "guard"} | {"purge"}
_FREE_ON_OWN_ENTRIES = ("edit", "move", "resolve", "snooze")


def is_verdict(verb: Verb, draft: "Draft", before: Callable[[str], Entry | None]) -> bool:
    """Whether an agent's change is a verdict, which a person has to confirm.

    An agent is free to write, and to tidy up what it wrote and nobody has approved.
    """
    if verb in ("bootstrap", "eject", "render"):
        return False
    if any(_approves(edit) for edit in draft.edits.values()):
        return True
    if verb == "undo" or verb in _FREE_ON_OWN_ENTRIES:
        touched = (before(key) or draft[key] for key in draft.edits)
        approves = any(_was_reviewed(draft[key]) for key in draft.edits)
        return approves or any(e.actor != draft.actor or _was_reviewed(e) for e in touched)
    return verb in _ALWAYS_A_VERDICT and bool(draft.edits)


def refuse_guard_changes(draft: "Draft") -> None:
    """Stop an agent's change that would start, change or end a guard, by whatever route."""

    def in_force(entry: Entry | None) -> object:
        is_rule = entry and entry.is_active and entry.lane_info.standing
        return entry.field("guard") if entry and is_rule else None

    for key, edit in draft.edits.items():
        if edit.get("create", {}).get("guard") or "create" not in edit:
            after = None if edit.get("purge") else draft.get(key)
            if in_force(draft.before(key)) != in_force(after):
                # A new entry's id would name nothing, as the entry is not written.
                whose = short(key) if draft.before(key) else "a rule"
                raise CuratorError(
                    f"That would start, change or end the guard of {whose}, which only a"
                    " person may do. Nothing was changed. Ask with `curator guard`, or in a note."
                )


def _was_reviewed(entry: Entry) -> bool:
    needs_approval = entry.lane_info.starts == "proposed" or entry.lane == "pin"
    return needs_approval and entry.is_active and entry.is_verified


def _approves(edit: Edit) -> bool:
    """Whether an edit approves an entry as it writes it, as `learn --approve` does."""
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
        elif waiting and change.verb in _VERDICTS and not change.detail(AGENT):
            waiting = []
    return waiting[-1] if waiting else None


def record_persons_verdict(draft: "Draft", entry: Entry) -> None:
    """Put a person's verdict in the entry's history, even if it changes nothing else."""
    if entry.agent_verdict:
        draft.edits.setdefault(entry.id, {"entry": entry.id})
