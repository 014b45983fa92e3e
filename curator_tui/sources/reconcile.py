"""What becomes of one record, given what the store already holds."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES
from curator_tui.model.links import latest
from curator_tui.model.names import LIVE, Verb
from curator_tui.model.strings import canonical, digest, fingerprint
from curator_tui.review.writes import rejected_before
from curator_tui.sources import exports
from curator_tui.sources.records import Record, Row
from curator_tui.store.draft import Draft
from curator_tui.store.store import Store
from curator_tui.text.injection import find_injection

Result = Literal["added", "changed", "updated", "known"]

VERB: Verb = "import"
TALLIES = ("trust", "confirmed_count", "contradicted_count")
"""Both sides move these, so each takes the other's difference."""
FOLLOWED = (*TALLIES, "confidence", "status")
"""What `origin.seen` remembers of the source, to tell when it has moved."""


def origin_of(entry: Entry | Row) -> Row:
    return dict(entry.origin if isinstance(entry, Entry) else entry.get("origin") or {})


def seen_of(entry: Entry | Row) -> Row:
    seen = origin_of(entry).get("seen")
    return seen if isinstance(seen, dict) else {}


def revisions_of(entry: Entry) -> list[str]:
    later = entry.origin.get("revisions")
    return [str(entry_id) for entry_id in later] if isinstance(later, list) else []


def tally(name: str, ours: float, theirs: float, shared: object) -> float:
    """Add up what two sides did since they last agreed on `shared`."""
    total = max(ours + theirs - (shared if isinstance(shared, (int, float)) else theirs), 0)
    return round(min(total, 1), 3) if name == "trust" else int(min(total, 10**15 - 1))


class Reconciler:
    def __init__(self, store: Store, draft: Draft, firsts: Mapping[str, str]) -> None:
        """`firsts` knows of wordings that came in by a verdict, which no import has listed."""
        self._later: dict[str, list[str]] = defaultdict(list)
        for later, first in firsts.items():
            self._later[first] += [later] if later != first else []
        self._store = store
        self._draft = draft
        self._exported = {key: entry_id for entry_id, key in exports.logged(store)}

    def id_here(self, entry_id: str) -> str:
        """An entry that was made here and exported has another id at its source."""
        return self._exported.get(entry_id, entry_id)

    def lose(self, entry: Entry) -> bool:
        """Retire an entry whose record was deleted. False if that is no news."""
        if entry.origin.get("gone") or not entry.is_live or entry.is_purged:
            return False
        origin = origin_of(entry) | {"gone": True}
        why = f"It was deleted in {origin['source']}."
        retired = {"status": "deprecated", "status_why": why, "origin": origin}
        writes = self._status(entry, retired, "deleted")
        self._draft.update(entry.id, writes | {"origin": origin})
        return True

    def admit(self, entry_id: str, record: Record) -> Result:
        values = record.values
        if exported := self._draft.get(self._exported.get(record.echo or entry_id)):
            if record.echo:
                return "known"
            entry_id = exported.id
        first = self._draft.get(entry_id)
        if first is None or first.status == "withdrawn":
            was_refused = record.source and self._was_rejected(values)
            return (
                "added"
                if not was_refused and self._put(entry_id, values, reviewed=_was_reviewed(record))
                else "known"
            )
        if first.is_purged:
            return "known"
        line = self._line(first)
        for entry in reversed(line):
            if self._says_the_same(entry, record):
                return "updated" if record.source and self._follow(entry, record) else "known"
        return "changed" if self._revise(line, record) else "known"

    def _put(self, entry_id: str, values: Row, *, reviewed: bool = False) -> bool:
        existing = self._draft.get(entry_id)
        if existing is None:
            self._draft.create(LANES[values["lane"]], values, entry_id, reviewed=reviewed)
        elif existing.status == "withdrawn" and values["status"] != "withdrawn":
            self._draft.update(entry_id, values, reviewed=reviewed)
        else:
            return False
        return True

    def _was_rejected(self, values: Row) -> bool:
        needs_approval = values["status"] == "proposed" or find_injection(values["text"])
        return bool(needs_approval and rejected_before(self._store, values["text"]))

    def _line(self, first: Entry) -> list[Entry]:
        """An entry and the later wordings that its source gave it, oldest first."""
        ids = dict.fromkeys([*revisions_of(first), *self._later.get(first.id, ())])
        found = filter(None, map(self._draft.get, ids))
        return [first, *(entry for entry in found if entry.status != "withdrawn")]

    def _says_the_same(self, entry: Entry, record: Record) -> bool:
        if record.source:
            said = record.values["origin"]["digest"]
            return origin_of(entry).get("digest") in (
                said,
                record.earlier_values.get("digest", said),
            )
        if (wanted := canonical(record.values["text"])) == canonical(entry.text):
            return True
        # An old export holds a text that the entry had before a person edited it.
        edits = (step.edit for step in self._store.history.steps(entry.id))
        earlier = (v.get("text") for e in edits for v in (e.get("create", {}), e.get("set", {})))
        return wanted in map(canonical, filter(None, earlier))

    def _revise(self, line: list[Entry], record: Record) -> bool:
        """Propose the new wording. What a person approved holds until they approve this."""
        values, first = record.values, line[0]
        if values["status"] not in LIVE:
            return bool(record.source) and self._follow(line[-1], record)
        wording = values["origin"]["digest"] if record.source else fingerprint(values["text"])
        new_id = digest(first.id, wording)
        heirs = (latest(entry, self._draft.get) for entry in line)
        live = list({heir.id: heir for heir in heirs if heir.is_live}.values())
        unreviewed = [e for e in live if e.is_proposed and not self._was_touched(e)]
        standing = [entry for entry in live if entry not in unreviewed]
        replaced = (standing or live)[-1].id if live else None
        successor = values | {"status": "proposed", "supersedes": replaced}
        if record.source:
            successor["origin"] = values["origin"] | {"first": first.id}
        if self._was_rejected(successor) or not self._put(new_id, successor):
            return False
        for entry in unreviewed:
            self._draft.set(entry.id, status="superseded", superseded_by=new_id)
        revisions = [*(entry.id for entry in line[1:]), new_id]
        self._draft.set(first.id, origin=origin_of(first) | {"revisions": revisions})
        return True

    def _was_touched(self, entry: Entry) -> bool:
        """Whether anything but an import or an export has written to it."""
        return any(
            "set" in step.edit and step.change.verb not in (VERB, exports.VERB)
            for step in self._store.history.steps(entry.id)
        )

    def _follow(self, entry: Entry, record: Record) -> bool:
        """Take over what moved at the source without changing what the record says."""
        values = record.values
        before, now = seen_of(entry), seen_of(values)
        moved = [name for name in now if now[name] != before.get(name)]
        origin = origin_of(entry) | ({"seen": before | now} if moved else {})
        if values["origin"].get("closed"):
            origin["closed"] = True
        is_back = bool(origin.pop("gone", None))
        writes: Row = {"origin": origin} if origin != origin_of(entry) else {}
        if record.spans and values.get("description") != entry.field("description"):
            writes["description"] = values.get("description")
        if entry.is_live:
            writes |= _numbers(entry, values, moved)
        if ("status" in moved or is_back) and values["status"] != entry.status:
            writes |= self._status(entry, values, f"now {values['status']}")
        is_news = bool(writes)
        # A tool may hold a record in two places, and it is not moved to and fro between them.
        if record.spans or is_back or "place" not in origin:
            found = {k: v for k, v in origin_of(values).items() if k in ("place", "file")}
            writes["origin"] = origin | found
        self._draft.update(entry.id, writes)
        return is_news

    def _status(self, entry: Entry, values: Row, state: str) -> Row:
        retired = values["status"] not in LIVE
        if self._was_touched(entry):
            # A successor comes for review by itself; any other retirement needs pointing out.
            if entry.is_live and retired and values["status"] != "superseded":
                source = values["origin"]["source"]
                text = f"{entry.short_id} is {state} in {source}: {entry.headline}"
                note = {"lane": "note", "status": "active", "kind": "surprise", "text": text}
                self._put(digest(entry.id, values["status"]), note | {"actor": source})
            return {}
        if retired or not entry.is_live:
            return {name: values.get(name) for name in ("status", "status_why", "superseded_by")}
        return {}


def _was_reviewed(record: Record) -> bool:
    """In Curator's own export, these mark text that a person has already seen and approved."""
    is_marked = record.values.get("flagged") or record.values.get("homes")
    return record.reviewed or (not record.source and bool(is_marked))


def _numbers(entry: Entry, values: Row, moved: list[str]) -> Row:
    ours: Row = entry.to_dict()
    # Written, not added: two branches that import the same move must not count it twice.
    writes: Row = {
        name: tally(name, ours.get(name) or 0, values[name], seen_of(entry).get(name))
        for name in moved
        if name in TALLIES
    }
    if "confidence" in moved:
        writes["confidence"] = values["confidence"]
    for name in ("last_confirmed", "last_activity"):
        if values.get(name, "") > (ours.get(name) or entry.created):
            writes[name] = values[name]
    return writes
