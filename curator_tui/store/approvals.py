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

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Verb, Verdict
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, Document, Edit, Step

if TYPE_CHECKING:
    from curator_tui.store.draft import Draft

# Approvals of a wording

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


# Verdicts by agents

AGENT, VERDICT = "agent", "agent_verdict"
"""The keys in a change's details."""

_BY_PERSON = frozenset(get_args(Verdict))
_ALWAYS = _BY_PERSON - {"confirm", "contradict", "pin"} | {"purge"}
_ALSO_ON_ITS_OWN = ("edit", "move", "resolve", "snooze")


def is_verdict(verb: Verb, draft: "Draft", before: Callable[[str], Entry | None]) -> bool:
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


def confirm(draft: "Draft", entry: Entry) -> None:
    """Put a person's verdict in the entry's history, even if it changes nothing else."""
    if entry.agent_verdict:
        draft.edits.setdefault(entry.id, {"entry": entry.id})
