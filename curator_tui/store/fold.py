"""State as the fold of changes. Pure, so every clone reaches the same result."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import FIELDS, LANES, LIVE
from curator_tui.store.change import Change, Edit

PURGED = "[purged]"

_WORDLESS = frozenset(
    {"lane", "status", "actor", "branch", "created", "updated", "shared"}
    | {"supersedes", "superseded_by", "supports", "thread", "entry", "removes"}
)
_CREATION = frozenset({""})

# Two branches may set these differently without anyone needing to choose.
_QUIET_FIELDS = frozenset(
    {"superseded_by", "snoozed_until", "status_why", "homes", "origin"}
    | {"last_confirmed", "evidence", "supports", "dismissed"}
)


class Step(NamedTuple):
    """One change's edit to one entry."""

    change: Change
    position: int
    edit: Edit


class _Write(NamedTuple):
    change: Change
    value: Any
    roots: frozenset[str]
    """Where its line of replaced writes starts: the creation, or a gap in the log."""


def fold(steps: Sequence[Step]) -> Entry | None:
    """Fold one entry's steps, given in log order. Without a creation, edits wait."""
    first = next((step for step in steps if "create" in step.edit), None)
    if first is None:
        return None
    values = _created(first)
    heads: dict[str, list[_Write]] = {}
    roots: dict[tuple[str, str], frozenset[str]] = {}
    counted: set[str] = set()
    for change, _, edit in steps:
        for name, value in edit.get("set", {}).items():
            replaced = edit.get("replaces", {}).get(name, [])
            line = [roots.get((name, write), frozenset({write})) for write in replaced]
            write = _Write(change, value, frozenset().union(*line) or _CREATION)
            roots[name, change.id] = write.roots
            rivals = [
                head
                for head in heads.get(name, [])
                if head.change.id not in replaced and head.roots & write.roots
            ]
            heads[name] = [*rivals, write]
            values[name] = value
        # Two branches can undo the same change; its amounts are taken back once.
        if (counts_as := f"{change.undoes}~" if change.undoes else change.id) not in counted:
            counted.add(counts_as)
            for name, amount in edit.get("add", {}).items():
                base = values.get(name)
                values[name] = (FIELDS[name].default or 0 if base is None else base) + amount
        if edit.keys() & {"set", "add"} and "updated" not in edit.get("set", {}):
            values["updated"] = change.time
    if any(step.edit.get("purge") for step in steps):
        retired = "superseded" if values.get("superseded_by") else "deprecated"
        values, heads = without_text(values) | {"status": retired, "purged": True}, {}
    return _finished(values, heads, steps, first)


def _created(step: Step) -> Values:
    change, fields = step.change, step.edit["create"]
    created = fields.get("created", change.time)
    stamps = {"actor": change.actor, "branch": change.branch, "created": created}
    return {**stamps, "updated": created, **fields}


def without_text(values: Values) -> Values:
    """What a purge leaves: no wording, but the links and the place that others rely on."""
    kept = {name: value for name, value in values.items() if name in _WORDLESS}
    if "text" in values:
        kept["text"] = PURGED
    if homes := values.get("homes"):
        kept["homes"] = [home | {"source": ""} for home in homes if isinstance(home, dict)]
    return kept


def _finished(
    values: Values, heads: Mapping[str, list[_Write]], steps: Sequence[Step], first: Step
) -> Entry:
    entry = Entry(LANES[values["lane"]].blanks, supersedes=None, superseded_by=None)
    entry.update((name, value) for name, value in values.items() if value is not None)
    entry["id"] = first.edit["entry"]
    entry["_rank"] = f"{first.change.number:012}{first.change.id[:8]}{first.position:07}"
    entry["_version"] = f"{len(steps)}:{steps[-1].change.id[:8]}"
    if heads:
        entry["_heads"] = {name: [w.change.id for w in writes] for name, writes in heads.items()}
    diverged = {
        name: [_side(write) for write in writes]
        for name, writes in heads.items()
        if name not in _QUIET_FIELDS and any(w.value != writes[-1].value for w in writes)
    }
    if diverged:
        entry["diverged"] = diverged
    entry.derive()
    return entry


def _side(write: _Write) -> Values:
    change = write.change
    return {
        "value": write.value,
        "change": change.id,
        "actor": change.actor,
        "branch": change.branch,
    }


def settle_successions(entries: Mapping[str, Entry]) -> None:
    """Mend what only a merge can cause, among entries linked by supersession."""
    for entry in entries.values():
        predecessor = entries.get(entry["supersedes"])
        lost = predecessor and predecessor["superseded_by"] not in (None, entry.id)
        if lost and entry.status in LIVE:
            entry["status"] = "proposed"
    walked: set[str] = set()
    for start in sorted(entries):
        path: list[str] = []
        at = start
        while at in entries and at not in walked:
            walked.add(at)
            path.append(at)
            at = entries[at]["superseded_by"]
        if at in path:  # A ring would retire all of its members: one returns for review.
            entries[min(path[path.index(at) :])].update(
                status="proposed", supersedes=None, superseded_by=None
            )
