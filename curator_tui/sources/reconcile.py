"""Comparing imported records with what a store already holds.

Each record is new, known, reworded or deleted at its source. An entry's `origin` remembers enough
to tell which:

    source, place, key   the tool, the file or folder, and the tool's own id
    digest               a hash of the wording that was imported
    seen                 the counts and status that the source had at the last import
    first, revisions     links between the entries that one record became as it was reworded
    gone                 the record was deleted at its source
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES
from curator_tui.model.links import latest
from curator_tui.model.names import LIVE, WRITTEN, Verb
from curator_tui.model.strings import canonical, digest, fingerprint
from curator_tui.progress import Progress, reporting
from curator_tui.review.writes import rejected_before
from curator_tui.sources.records import FullyRead, Record, Row
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import find_injection

_Result = Literal["added", "changed", "updated", "known"]

IMPORT: Verb = "import"
EXPORT: Verb = "export"
COUNTERS = ("trust", "confirmed_count", "contradicted_count")
"""Numbers that both Curator and the source change, so an import applies only the difference."""
TRACKED = (*COUNTERS, "confidence", "status")
"""The values that `origin.seen` keeps, to tell when they have changed at the source."""


def origin_of(entry: Entry | Row) -> Row:
    """A copy of the origin of an entry, or of a record's values."""
    return dict(entry.origin if isinstance(entry, Entry) else entry.get("origin") or {})


def seen_of(entry: Entry | Row) -> Row:
    """The counts and status that the source had at the last import."""
    seen = origin_of(entry).get("seen")
    return seen if isinstance(seen, dict) else {}


def _revisions_of(entry: Entry) -> list[str]:
    later = entry.origin.get("revisions")
    return [str(entry_id) for entry_id in later] if isinstance(later, list) else []


def merge_counter(name: str, ours: float, tsuccessors: float, shared: object) -> float:
    """Add up the changes that both sides made since they last agreed on the value `shared`."""
    total = max(
        ours + tsuccessors - (shared if isinstance(shared, (int, float)) else tsuccessors), 0
    )
    return round(min(total, 1), 3) if name == "trust" else int(min(total, 10**15 - 1))


def log_export(draft: Draft, entry_id: str, key: str) -> None:
    """Note that an entry was sent to a tool, so that it is not sent again or imported as new.

    `key` is the `export_key`, or else the id, of the record that an import would read back.
    """
    sent = draft.details.setdefault("sent", {})
    if isinstance(sent, dict):
        sent[entry_id] = key


def exported_keys(store: Store) -> Iterator[tuple[str, str]]:
    """Each exported entry's id, with the key that was logged for it."""
    for change in store.history.changes(verb=EXPORT):
        if isinstance(sent := change.detail("sent"), dict):
            yield from ((entry_id, str(key)) for entry_id, key in sent.items())


class Batch(NamedTuple):
    """Cleaned records by id, with the places that were read in full."""

    records: dict[str, Record]
    fully_read: list[FullyRead]


def reconcile(
    workspace: Workspace, draft: Draft, batch: Batch, progress: Progress | None = None
) -> Counter[str]:
    """Write what a batch changes into a draft, and count what became of its records."""
    store = workspace.store(draft.scope)
    entries = _imported_from(store, batch.fully_read)
    ids, firsts = _match(batch.records, entries, draft), _first_ids(entries)
    reconciler = _Reconciler(store, draft, firsts)
    results: Counter[str] = Counter()
    for key in reporting(progress, "Importing", batch.records):
        record = batch.records[key]
        is_private = record.source and draft.scope == "private"
        if key not in ids or (is_private and _is_in_project(workspace, key, record)):
            results["known"] += 1
        else:
            results[reconciler.admit(ids[key], record)] += 1
    present = {reconciler.exported.get(key, key) for key in ids.values()}
    present |= {firsts[key] for key in present if key in firsts}
    for entry in entries:
        if firsts[entry.id] not in present:
            results["retired"] += reconciler.retire(draft[entry.id])
    return results


def _imported_from(store: Store, places: list[FullyRead]) -> list[Entry]:
    """The entries that came from these places, except from the parts that were not read."""
    sources = list({read.source for read in places})
    return [
        entry
        for entry in store.entries(Slice(statuses=WRITTEN, having={"imported": sources}))
        if any(
            entry.origin.get("source") == read.source
            and f"{entry.origin.get('place', '')}/".startswith(f"{read.place}/")
            and all(entry.origin.get(name) not in read.unread for name in ("place", "key"))
            for read in places
        )
    ]


def _is_in_project(workspace: Workspace, entry_id: str, record: Record) -> bool:
    """Whether the project's store has the record already, so that it needs no private copy."""
    project = workspace.project
    if (entry := project.get(entry_id)) and entry.status != "withdrawn":
        return True
    # A memory's id depends on its file, and the repo may hold a copy of a private folder.
    same = {"fingerprint": [fingerprint(record.values["text"])]}
    copies = project.entries(Slice(statuses=WRITTEN, having=same)) if record.spans else []
    return any(copy.title in (None, record.values.get("title")) for copy in copies)


class _Reconciler:
    """Writes each record's effect into a draft, without overturning a person's verdict."""

    def __init__(self, store: Store, draft: Draft, firsts: Mapping[str, str]) -> None:
        self._store = store
        self._draft = draft
        self.exported = {key: entry_id for entry_id, key in exported_keys(store)}
        """The ids of the entries that were made here, by their keys in the other tool."""
        # A rewording that entered through a verdict is missing from its first entry's `revisions`.
        self._later: dict[str, list[str]] = defaultdict(list)
        for later, first in firsts.items():
            if later != first:
                self._later[first].append(later)

    def retire(self, entry: Entry) -> bool:
        """Deprecate an entry whose record was deleted. False if that was already known."""
        if entry.origin.get("gone") or not entry.is_live or entry.is_purged:
            return False
        origin = origin_of(entry) | {"gone": True}
        why = f"It was deleted in {origin['source']}."
        retired = {"status": "deprecated", "status_why": why, "origin": origin}
        writes = self._status_writes(entry, retired, "deleted")
        self._draft.update(entry.id, writes | {"origin": origin})
        return True

    def admit(self, entry_id: str, record: Record) -> _Result:
        """Add a record, or bring the entry that has this id into line with it."""
        values = record.values
        if exported := self._draft.get(self.exported.get(record.export_key or entry_id)):
            if record.export_key:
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
        wordings = self._wordings(first)
        for entry in reversed(wordings):
            if self._says_the_same(entry, record):
                return "updated" if record.source and self._update(entry, record) else "known"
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

    def _wordings(self, first: Entry) -> list[Entry]:
        """An entry and the later wordings that its source gave it, oldest first."""
        ids = dict.fromkeys([*_revisions_of(first), *self._later.get(first.id, ())])
        found = filter(None, map(self._draft.get, ids))
        return [first, *(entry for entry in found if entry.status != "withdrawn")]

    def _says_the_same(self, entry: Entry, record: Record) -> bool:
        if record.source:
            now = record.values["origin"]["digest"]
            return entry.origin.get("digest") in (now, record.old_values.get("digest", now))
        if (wanted := canonical(record.values["text"])) == canonical(entry.text):
            return True
        # An old export holds a text that the entry had before a person edited it.
        edits = (step.edit for step in self._store.history.steps(entry.id))
        earlier = (v.get("text") for e in edits for v in (e.get("create", {}), e.get("set", {})))
        return wanted in map(canonical, filter(None, earlier))

    def _revise(self, wordings: list[Entry], record: Record) -> bool:
        """Propose the new wording. What a person approved holds until they approve this."""
        values, first = record.values, wordings[0]
        if values["status"] not in LIVE:
            return bool(record.source) and self._update(wordings[-1], record)
        wording = values["origin"]["digest"] if record.source else fingerprint(values["text"])
        new_id = digest(first.id, wording)
        successors = (latest(entry, self._draft.get) for entry in wordings)
        live = list({e.id: e for e in successors if e.is_live}.values())
        unreviewed = [e for e in live if e.is_proposed and not self._was_acted_on(e)]
        standing = [entry for entry in live if entry not in unreviewed]
        replaced = (standing or live)[-1].id if live else None
        successor = values | {"status": "proposed", "supersedes": replaced}
        if record.source:
            successor["origin"] = values["origin"] | {"first": first.id}
        if self._was_rejected(successor) or not self._put(new_id, successor):
            return False
        for entry in unreviewed:
            self._draft.set(entry.id, status="superseded", superseded_by=new_id)
        revisions = [*(entry.id for entry in wordings[1:]), new_id]
        self._draft.set(first.id, origin=origin_of(first) | {"revisions": revisions})
        return True

    def _was_acted_on(self, entry: Entry) -> bool:
        """Whether anything but an import or an export has written to it."""
        return any(
            "set" in step.edit and step.change.verb not in (IMPORT, EXPORT)
            for step in self._store.history.steps(entry.id)
        )

    def _update(self, entry: Entry, record: Record) -> bool:
        """Copy the counts and status of a record whose wording is the same. True if any changed."""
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
        if entry.lane == "thread":
            news = (name for name in ("edges", "handoff_doc") if name in values)
            writes |= {name: values[name] for name in news if values[name] != entry.field(name)}
        if entry.is_live:
            writes |= _moved_numbers(entry, values, moved)
        if ("status" in moved or is_back) and values["status"] != entry.status:
            writes |= self._status_writes(entry, values, f"now {values['status']}")
        is_news = bool(writes)
        # A tool may keep a record in two places. Keep the first, or each import would swap them.
        if record.spans or is_back or "place" not in origin:
            found = {k: v for k, v in origin_of(values).items() if k in ("place", "file")}
            writes["origin"] = origin | found
        self._draft.update(entry.id, writes)
        return is_news

    def _status_writes(self, entry: Entry, values: Row, state: str) -> Row:
        """The writes that give an entry its record's status, unless a person has acted on it."""
        retired = values["status"] not in LIVE
        if self._was_acted_on(entry):
            # Their verdict stands, and a note tells them. A successor reaches the inbox anyway.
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
    """Whether a record of Curator's own export is text that a person has already approved."""
    is_marked = record.values.get("flagged") or record.values.get("homes")
    return record.reviewed or (not record.source and bool(is_marked))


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


# Finding a record's entry when its id has changed

_REWORDED = 60
"""How alike, from 0 to 100, two texts under one heading must be to count as an edit."""
_MOVED = 90
"""The same for two texts under different headings."""


def _first_ids(entries: Sequence[Entry]) -> dict[str, str]:
    """For each entry, the id of the entry that its record became when it was first imported."""
    firsts = {entry.id: str(entry.origin.get("first") or entry.id) for entry in entries}
    return firsts | {later: entry.id for entry in entries for later in _revisions_of(entry)}


def _match(records: dict[str, Record], entries: Sequence[Entry], draft: Draft) -> dict[str, str]:
    """For each record's id, its id in the store. A record that is left out needs no entry.

    A Markdown bullet's id is a hash of its words. After an edit, it has to be found again among
    `entries`, which came from the same files: first by the same wording, then by the most similar
    one.
    """
    ids = {key: key for key in records}
    firsts = _first_ids(entries)
    unmatched = [entry for entry in entries if firsts[entry.id] not in records]
    by_wording = {entry.origin.get("digest"): entry for entry in unmatched}
    taken: set[str] = set()
    new: dict[str, Record] = {}
    for key, record in records.items():
        if not record.spans or draft.get(key):
            continue
        same = by_wording.get(record.values["origin"]["digest"])
        pieces = _old_entries(record, draft, records)
        if same and firsts[same.id] not in taken:
            ids[key] = same.id
            taken.add(firsts[same.id])
        elif record.is_known_by_text and not all(_is_part(piece, record) for piece in pieces):
            # Curator 0.1 split the file differently, and made this part of a longer entry.
            del ids[key]
        elif pieces and _take_over(pieces[0], record, draft):
            ids[key] = pieces[0].id
        elif record.is_known_by_text:
            new[key] = record
    by_place: dict[object, list[Entry]] = defaultdict(list)
    for entry in unmatched:
        if firsts[entry.id] not in taken and not entry.origin.get("gone"):
            by_place[entry.origin.get("place")].append(entry)
    pairs = [
        (likeness, key, firsts[entry.id])
        for key, record in new.items()
        for entry in by_place[record.values["origin"]["place"]]
        if (likeness := _likeness(record, entry))
    ]
    for _, key, first in sorted(pairs, reverse=True):
        if first not in taken and ids[key] == key:
            ids[key] = first
            taken.add(first)
    return ids


def _likeness(record: Record, entry: Entry) -> float:
    from rapidfuzz.fuzz import ratio

    least = _REWORDED if record.values.get("title") == entry.title else _MOVED
    return ratio(record.values["text"], entry.text, score_cutoff=least)


def _old_entries(record: Record, draft: Draft, records: dict[str, Record]) -> list[Entry]:
    """The entries that Curator 0.1 made of this record, if they all still exist."""
    found = (draft.get(key) for key in record.old_ids if key not in records)
    pieces = [entry for entry in found if entry and entry.status != "withdrawn"]
    return pieces if len(pieces) == len(record.old_ids) else []


def _is_part(entry: Entry, record: Record) -> bool:
    return canonical(entry.text) in canonical(record.values["text"])


def _take_over(entry: Entry, record: Record, draft: Draft) -> bool:
    """Give an entry of Curator 0.1 this record's origin. False if another record has taken it."""
    origin = record.values["origin"]
    if "place" in entry.origin:
        return False
    # A named record keeps its old digest, so that any rewording since comes up for review.
    known = (
        origin
        if record.is_known_by_text
        else {"source": origin["source"], "place": origin["place"]}
    )
    writes: dict[str, object] = {"origin": {**entry.origin, **known}}
    if record.is_known_by_text and entry.is_proposed and not entry.title:
        writes["title"] = record.values.get("title")
    draft.update(entry.id, writes)
    return True
