"""One rule for every source: what a record changes in a store, and what waits for a person.

At its source, a record is new, unchanged, reworded or withdrawn. A rewording is proposed as a
successor. A withdrawal retires the entry, unless a person has decided on it or it is in every
prompt: then the retirement is proposed too. `origins.py` has what an entry remembers to tell which.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, read_links
from curator_tui.model.links import latest
from curator_tui.model.names import LIVE, WRITTEN, Verb
from curator_tui.model.strings import canonical, digest, fingerprint
from curator_tui.progress import Progress, reporting
from curator_tui.review.writes import rejected_before
from curator_tui.sources.matching import match_ids
from curator_tui.sources.origins import (
    first_ids,
    local_changes,
    meaning_digest,
    origin_of,
    repo_title,
    revisions_of,
    seen_of,
    source_wording,
    wording_of,
)
from curator_tui.sources.records import FullyRead, Record, Row
from curator_tui.store.change import Change
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import find_injection

Effect = Literal["added", "changed", "updated", "retired", "known"]
"""What became of a record."""

IMPORT: Verb = "import"
EXPORT: Verb = "export"
COUNTERS = ("trust", "confirmed_count", "contradicted_count")
"""Numbers that both Curator and the source change, so an import applies only the difference."""
TRACKED = (*COUNTERS, "confidence", "status")
"""The values that `origin.seen` keeps, to tell when they have changed at the source."""
_NO_DECISION = (IMPORT, EXPORT, "follow", "snooze")
_STATE = ("status", "status_why", "superseded_by")
_DEPRECATED: Row = {"status": "deprecated"}


def merge_counter(name: str, ours: float, theirs: float, shared: object) -> float:
    """Add up the changes that both sides made since they last agreed on the value `shared`."""
    total = max(ours + theirs - (shared if isinstance(shared, (int, float)) else theirs), 0)
    return round(min(total, 1), 3) if name == "trust" else int(min(total, 10**15 - 1))


def log_export(draft: Draft, entry_id: str, key: str) -> None:
    """Note that an entry was sent to a tool, so that it is not sent again or imported as new.

    `key` is one of the `export_keys`, or else the id, of the record that an import would read back.
    """
    sent = draft.details.setdefault("sent", {})
    if isinstance(sent, dict):
        sent[entry_id] = key


class SentEntry(NamedTuple):
    """What `log_export` noted."""

    entry_id: str
    key: str
    change: Change


def sent_entries(store: Store) -> Iterator[SentEntry]:
    """Each time that an entry was exported, the latest first."""
    for change in store.history.changes(verb=EXPORT):
        if isinstance(sent := change.detail("sent"), dict):
            yield from (SentEntry(entry_id, str(key), change) for entry_id, key in sent.items())


class Batch(NamedTuple):
    """Cleaned records by id, with the places that were read in full."""

    records: dict[str, Record]
    fully_read: list[FullyRead]


def reconcile(
    workspace: Workspace,
    draft: Draft,
    batch: Batch,
    progress: Progress | None = None,
    using: "type[Reconciler] | None" = None,
) -> Counter[str]:
    """Write what a batch changes into a draft, and count what became of its records."""
    store = workspace.store(draft.scope)
    named = {record.source for record in batch.records.values() if record.source}
    sources = list(named | {read.source for read in batch.fully_read})
    imported = store.entries(Slice(statuses=WRITTEN, having={"imported": sources}))
    firsts = first_ids(imported)
    covered = [e for e in imported if any(r.covers(e, firsts[e.id]) for r in batch.fully_read)]
    ids = match_ids(batch.records, covered, draft)
    reconciler = (using or Reconciler)(store, draft, batch.records, firsts)
    results: dict[str, Effect] = {}
    for key in reporting(progress, "Importing", batch.records):
        record = batch.records[key]
        is_private = record.source and draft.scope == "private"
        if key not in ids or (is_private and _is_in_project(workspace, key, record)):
            results[key] = "known"
        else:
            results[key] = reconciler.admit(ids[key], record)
    for key, record in batch.records.items():
        if not record.source and record.values["status"] not in LIVE:
            results |= reconciler.take_status(key, record)
    present = {reconciler.exported.get(key, key) for key in ids.values()} | reconciler.in_use
    present |= {firsts[key] for key in present if key in firsts}
    counts = Counter[str](results.values())
    for entry in covered:
        if firsts[entry.id] not in present:
            counts["retired"] += reconciler.take_deletion(draft[entry.id])
    return counts


def retirement_of(entry: Entry, why: str, origin: Row) -> Row:
    """The values of a proposal to retire an entry."""
    words = {"lane": entry.lane, "text": entry.text, "why": why}
    return words | {"status": "proposed", "removes": entry.id, "origin": origin}


def _is_in_project(workspace: Workspace, entry_id: str, record: Record) -> bool:
    """Whether the project's store has the record already, so that it needs no private copy."""
    project = workspace.project
    if (entry := project.get(entry_id)) and entry.status != "withdrawn":
        return True
    # A memory's id depends on its file, and the repo may hold a copy of a private folder.
    same = {"fingerprint": [fingerprint(record.values["text"])]}
    copies = project.entries(Slice(statuses=WRITTEN, having=same)) if record.spans else []
    return any(copy.title in (None, record.values.get("title")) for copy in copies)


class Reconciler:
    """Writes each record's effect into a draft, without overturning a person's verdict."""

    def __init__(
        self, store: Store, draft: Draft, records: Mapping[str, Record], firsts: Mapping[str, str]
    ) -> None:
        self._store, self._draft, self._records = store, draft, records
        self.exported = {sent.key: sent.entry_id for sent in sent_entries(store)}
        """The ids of the entries that were made here, by their keys in the other tool."""
        self.in_use = {key for record in records.values() for key in record.earlier_ids}
        """Ids that no record has now, but whose entries belong to one of the records."""
        self._later: dict[str, list[str]] = defaultdict(list)
        """By a record's first id, the ids of the entries that hold its later wordings."""
        for later, first in firsts.items():
            if later != first:
                self._later[first].append(later)

    # New and reworded records

    def admit(self, entry_id: str, record: Record) -> Effect:
        """Add a record, or bring the entry that has this id into line with it."""
        values = record.values
        made_here = (self.exported.get(key) for key in record.export_keys or [entry_id])
        if exported := next(filter(None, map(self._draft.get, made_here)), None):
            if record.export_keys:
                return "known"
            entry_id = exported.id
        first = self._draft.get(entry_id)
        if first is None or first.status == "withdrawn":
            if record.source and self._was_rejected(values):
                return "known"
            is_added = self._put(entry_id, values, reviewed=_was_reviewed(record))
            return "added" if is_added else "known"
        if first.is_purged:
            return "known"
        wordings = self._written([first.id, *revisions_of(first), *self._later.get(first.id, ())])
        for entry in reversed(wordings):
            if self._says_the_same(entry, record):
                return self._update(entry, record) if record.source else "known"
        if values["status"] not in LIVE:
            return self._update(wordings[-1], record) if record.source else "known"
        return "changed" if self._revise(wordings, record) else "known"

    def _put(self, entry_id: str, values: Row, *, reviewed: bool = False) -> bool:
        """Create an entry, or revive one whose import was undone. False if it exists."""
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

    def _written(self, ids: Sequence[str]) -> list[Entry]:
        found = filter(None, map(self._draft.get, dict.fromkeys(ids)))
        return [entry for entry in found if entry.status != "withdrawn"]

    def _heir(self, entry: Entry) -> Entry:
        return latest(self._draft[entry.id], self._draft.get)

    def _live_heirs(self, wordings: Sequence[Entry]) -> list[Entry]:
        """What stands here for a record. The approved ones come last."""
        heirs = {heir.id: heir for heir in map(self._heir, wordings) if heir.is_live}
        return sorted(heirs.values(), key=lambda heir: (heir.is_active, self._holds(heir)))

    def _says_the_same(self, entry: Entry, record: Record) -> bool:
        if record.source:
            now = record.values["origin"]["digest"]
            return entry.origin.get("digest") in (now, record.old_values.get("digest", now))
        # An old export holds values that the entry had before a person edited it.
        return all(self._has_had(entry, *pair) for pair in wording_of(record.values).items())

    def _has_had(self, entry: Entry, name: str, value: object) -> bool:
        def is_same(other: object) -> bool:
            return canonical(str(other)) == canonical(str(value))

        if is_same(entry.field(name)):
            return True
        edits = [step.edit for step in self._store.history.steps(entry.id)]
        earlier = [values for e in edits for values in (e.get("create", {}), e.get("set", {}))]
        return any(is_same(v.get(name)) for v in (*earlier, source_wording(self._store, entry)))

    def _revise(self, wordings: list[Entry], record: Record) -> bool:
        """Propose the new wording. What a person approved holds until they approve this."""
        values, first = record.values, wordings[0]
        live = self._live_heirs(wordings)
        successor = self._successor(values, wordings, live[-1] if live else None)
        if record.source:
            successor["origin"] |= {"first": first.id}
        wording = values["origin"]["digest"] if record.source else meaning_digest(values)
        new_id = digest(first.id, wording)
        if self._was_rejected(successor) or not self._put(new_id, successor):
            return False
        for entry in (entry for entry in live if entry.is_proposed and not self._holds(entry)):
            self._draft.set(entry.id, status="superseded", superseded_by=new_id)
        for entry in wordings:
            self._cancel_retirement(entry)
        revisions = [*(entry.id for entry in wordings[1:]), new_id]
        self._draft.set(first.id, origin=origin_of(first) | {"revisions": revisions})
        return True

    def _successor(self, values: Row, wordings: Sequence[Entry], ours: Entry | None) -> Row:
        """A proposal in place of `ours`, which keeps the changes that were made only here."""
        behind = [e for e in wordings if ours is None or self._heir(e).id == ours.id]
        origin, kept = origin_of(values), {}
        if behind:
            origin["after"] = behind[-1].id
        if behind and ours:
            before, theirs = source_wording(self._store, behind[-1]), wording_of(values)
            if kept := local_changes(before, wording_of(ours.to_dict()), theirs):
                origin["kept"] = list(kept)
        state = {"status": "proposed", "supersedes": ours.id if ours else None, "origin": origin}
        return values | kept | state

    # Withdrawn records

    def take_deletion(self, entry: Entry) -> bool:
        """For an entry whose record is no longer there. False if that was known already."""
        origin = origin_of(entry)
        if origin.get("gone") or not entry.is_live or entry.is_purged:
            return False
        self._draft.set(entry.id, origin=origin | {"gone": True})
        return self._withdraw(entry, origin, "deleted")

    def take_status(self, key: str, record: Record) -> dict[str, Effect]:
        """For a retired record of Curator's own export. Returns the effects that this changes."""
        entry, values = self._draft.before(key), record.values
        if entry is None or entry.status == "withdrawn" or entry.is_purged:
            return {}
        revised = self._written([key, *revisions_of(entry)])
        heir = self._draft.get(self._live_successor(key))
        if heir and heir.is_live and not self._draft.before(heir.id):
            live = self._live_heirs(revised)
            if any(map(self._holds, (entry, *live))) and not self._replaces_another(heir):
                proposal = self._successor(heir.to_dict(), revised, live[-1] if live else None)
                changed = {k: v for k, v in proposal.items() if v != heir.field(k)}
                self._draft.update(heir.id, changed)
                return {heir.id: "changed"}
        elif heir and not heir.is_active and heir.supersedes in [e.id for e in revised]:
            # Its successor waits here, or was turned down.
            return {}
        # An old export holds a status that the entry had before a person brought it back.
        if entry.is_live and self._has_had(entry, "status", values["status"]):
            return {}
        origin = {"source": "jsonl", "why": values.get("status_why")}
        retired = [self._withdraw(one, origin, values=values) for one in revised]
        return {key: "retired"} if any(retired) else {}

    def _live_successor(self, key: str) -> str | None:
        """The id of a record's last successor by the records' own links, unless that is retired."""
        seen = set()
        while (record := self._records.get(key)) and key not in seen:
            if record.values["status"] != "superseded":
                return key if record.values["status"] in LIVE else None
            seen.add(key)
            key = str(record.values.get("superseded_by"))
        return None

    def _replaces_another(self, heir: Entry) -> bool:
        """Whether this import has made it the proposed successor of some entry already."""
        return heir.is_proposed and "after" in heir.origin

    def _withdraw(
        self, entry: Entry, origin: Row, done: str = "", values: Row = _DEPRECATED
    ) -> bool:
        """Retire an entry as its record's `values` are, or propose that. False if it needs neither.

        `done` says what happened at the source, where the status would not.
        """
        status = values["status"]
        if not (target := self._standing_for(entry)).is_live:
            return False
        where = repo_title(origin["repo"]) if "repo" in origin else origin["source"]
        why = f"It was {done or status} in {where}."
        if target.id == entry.id and not self._holds(target):
            state = {name: values.get(name) for name in _STATE}
            self._draft.update(entry.id, state | {"status_why": state["status_why"] or why})
            return True
        told = {name: origin.get(name) for name in ("source", "repo", "commit", "by", "why")}
        told = {name: value for name, value in told.items() if value} | {"status": status}
        waiting = self._draft.get(key := retirement_id(entry))
        if waiting and waiting.is_proposed and waiting.removes != target.id:
            self._draft.update(key, {"removes": target.id, "text": target.text}, reviewed=True)
        proposal = retirement_of(target, why, told) | {"actor": told.get("by", where)}
        return self._put(key, proposal, reviewed=True)

    def _standing_for(self, entry: Entry) -> Entry:
        """What goes when a record does. A person's own successor is no longer the tool's memory."""
        return self._draft[entry.id]

    def _cancel_retirement(self, entry: Entry) -> None:
        """The record is back, so a proposal to retire its entry is taken back."""
        if (waiting := self._draft.get(retirement_id(entry))) and waiting.is_proposed:
            self._draft.set(waiting.id, status="withdrawn")

    def _holds(self, entry: Entry) -> bool:
        """Whether it stays as it is until a person decides."""
        return (entry.is_active and entry.lane_info.standing) or self._was_acted_on(entry)

    def _was_acted_on(self, entry: Entry) -> bool:
        steps = self._store.history.steps(entry.id)
        writes = (step.edit.get("set") for step in steps if step.change.verb not in _NO_DECISION)
        # Undoing its import says nothing about the entry itself.
        return any(values and values.get("status") != "withdrawn" for values in writes)

    # Records whose wording is the same

    def _update(self, entry: Entry, record: Record) -> Effect:
        """Copy a record's counts and status."""
        values = record.values
        before, now = seen_of(entry), seen_of(values)
        if "status" in before:
            now = {"status": values["status"]} | now
        moved = [name for name in now if now[name] != before.get(name)]
        origin = origin_of(entry) | ({"seen": before | now} if moved else {})
        if values["origin"].get("closed"):
            origin["closed"] = True
        # One file of a folder that was read in full may be out of date, and so proves no return.
        is_partial = str(values["origin"].get("place")).startswith(f"{origin.get('place')}/")
        is_back = not is_partial and bool(origin.pop("gone", None))
        writes: Row = {"origin": origin} if origin != origin_of(entry) else {}
        if record.spans and values.get("description") != entry.field("description"):
            writes["description"] = values.get("description")
        if entry.lane == "thread":
            writes |= _thread_news(entry, values)
        if entry.is_live:
            writes |= _moved_numbers(entry, values, moved)
        is_news = bool(writes)
        # A tool may keep a record in two places. Keep the first, or each import would swap them.
        if record.spans or is_back or "place" not in origin:
            found = {k: v for k, v in origin_of(values).items() if k in ("place", "file")}
            writes["origin"] = origin | found
        about = {k: v for k, v in origin_of(values).items() if k in ("issue_title", "issue_status")}
        if about:
            writes["origin"] = writes.get("origin", origin) | about
        self._draft.update(entry.id, writes)
        if "status" in moved or is_back:
            self._move_status(entry, values)
        return "updated" if is_news else "known"

    def _move_status(self, entry: Entry, values: Row) -> None:
        is_retired = values["status"] not in LIVE
        if not is_retired:
            self._cancel_retirement(entry)
        if not (entry.is_live or self._holds(entry)):
            self._draft.update(entry.id, {name: values.get(name) for name in _STATE})
        # A successor reaches the inbox by itself.
        elif is_retired and not (values["status"] == "superseded" and self._holds(entry)):
            origin = {"why": values.get("status_why")} | values["origin"]
            self._withdraw(entry, origin, values=values)


def retirement_id(entry: Entry) -> str:
    """The same on every branch, so that a retirement is proposed once."""
    return digest(entry.id, "retirement")


def _was_reviewed(record: Record) -> bool:
    """Whether a record of Curator's own export is text that a person has already approved."""
    is_marked = record.values.get("flagged") or record.values.get("homes")
    return record.reviewed or (not record.source and bool(is_marked))


def _thread_news(thread: Entry, values: Row) -> Row:
    """The writes for the links and the handoff that have changed in Blackbox."""
    writes: Row = {}
    if read_links(values.get("edges")) != read_links(thread.field("edges")):
        writes["edges"] = values.get("edges", [])
    if values.get("handoff_doc") not in (None, thread.field("handoff_doc")):
        writes["handoff_doc"] = values["handoff_doc"]
    return writes


def _moved_numbers(entry: Entry, values: Row, moved: list[str]) -> Row:
    """The writes for the counts and dates that have changed at the source."""
    ours: Row = entry.to_dict()
    # Totals, not increments: two branches that import the same change must not count it twice.
    writes: Row = {
        name: merge_counter(name, ours.get(name) or 0, values[name], seen_of(entry).get(name))
        for name in moved
        if name in COUNTERS
    }
    if "confidence" in moved:
        writes["confidence"] = values["confidence"]
    for name in ("last_confirmed", "last_activity"):
        if values.get(name, "") > (ours.get(name) or entry.created):
            writes[name] = values[name]
    return writes
