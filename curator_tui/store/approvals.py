"""An approval is of one wording. A merge, or an undo, may bring words that nobody approved.

An edit that approves an entry, or rewords an approved one, records digests of the words as
`approves`. An edit that rewords it without approving records null.
"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curator_tui.model.lanes import LANES
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, Document, Step

WORDING = (
    *dict.fromkeys(name for lane in LANES.values() for name in lane.prose_fields),
    *("lane", "providers", "flagged"),
)
"""The fields that decide what an agent is told."""
_WORDING = frozenset(WORDING) - {"tags", "category"}
_AUTOMATIC = ("outcome", "comment", "run", "import")
"""These verbs reword proposals only, and never with a person looking."""


class Mismatch(NamedTuple):
    approval: Change
    approved: object
    rewording: Change
    current: object


def is_approved(values: Document) -> bool:
    is_unverified_pin = values["lane"] == "pin" and not values.get("approved")
    return bool(values["status"] == "active") and not is_unverified_pin


def concerns_approval(written: Document) -> bool:
    approves = written.get("status") == "active" or written.get("approved")
    return bool(approves) or not _WORDING.isdisjoint(written)


def digests(values: Document) -> dict[str, str]:
    """A lane's defaults are left out, as the log leaves them out."""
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
    for name in WORDING:
        covered = [words.get(name) for words in in_lane or [last]]
        if current.get(name) not in covered:
            writes = list(_writes(steps, name))
            approved = (value for _, value in writes if _digest(value) == last.get(name))
            rewording = next((c for c, value in reversed(writes) if value == now.get(name)), change)
            found[name] = Mismatch(change, next(approved, None), rewording, now.get(name))
    return found


def _may_differ(steps: Sequence[Step]) -> bool:
    """Spares the digests for an entry that was only ever approved by the first release."""
    edits = (step.edit for step in steps)
    return any(e.get("approves") or not _WORDING.isdisjoint(e.get("set", ())) for e in edits)


def _approvals(steps: Sequence[Step], first: Step) -> Iterator[tuple[Change, dict[str, str]]]:
    for change, _, edit in steps:
        written = edit.get("set", {})
        if "create" in edit and is_approved(edit["create"]):
            yield change, digests(edit["create"])
        if "approves" in edit:
            if edit["approves"]:
                yield change, edit["approves"]
        elif concerns_approval(written) and ("status" in written or change.verb not in _AUTOMATIC):
            # The first release recorded no digests. Its writer saw lower numbers at most.
            seen = dict(edit.get("create") or first.edit["create"])
            for earlier in (step for step in steps if step.change.number < change.number):
                seen |= earlier.edit.get("set", {})
            if is_approved(seen | written):
                yield change, digests(seen | written)


def _writes(steps: Sequence[Step], name: str) -> Iterator[tuple[Change, object]]:
    for change, _, edit in steps:
        for values in (edit.get("create", {}), edit.get("set", {})):
            if name in values:
                yield change, values[name]
