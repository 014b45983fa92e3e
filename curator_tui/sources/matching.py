"""Telling which entry a memory is, where its file gives it no id.

Its id comes from its words, so after any edit it has to be found again among the file's entries.
"""

from collections import defaultdict
from collections.abc import Sequence

from curator_tui.model.entry import Entry
from curator_tui.model.strings import canonical
from curator_tui.sources.reconcile import revisions_of
from curator_tui.sources.records import Record
from curator_tui.store.draft import Draft

_REWORDED = 60
"""How alike, from 0 to 100, two texts under one heading are if one is an edit of the other."""
_MOVED = 90
"""The same under two headings."""


def first_wordings(held: Sequence[Entry]) -> dict[str, str]:
    """By each entry's id, that of the entry which its record first became."""
    firsts = {entry.id: str(entry.origin.get("first") or entry.id) for entry in held}
    return firsts | {later: entry.id for entry in held for later in revisions_of(entry)}


def match(records: dict[str, Record], held: Sequence[Entry], draft: Draft) -> dict[str, str]:
    """By each record's id, its id in the store. One that is left out needs no entry.

    `held` are the entries that came from the same places.
    """
    ids = {key: key for key in records}
    firsts = first_wordings(held)
    free = [entry for entry in held if firsts[entry.id] not in records]
    by_wording = {entry.origin.get("digest"): entry for entry in free}
    taken: set[str] = set()
    new: dict[str, Record] = {}
    for key, record in records.items():
        if not record.spans or draft.get(key):
            continue
        same = by_wording.get(record.values["origin"]["digest"])
        pieces = _made_earlier(record, draft, records)
        if same and firsts[same.id] not in taken:
            ids[key] = same.id
            taken.add(firsts[same.id])
        elif record.is_unnamed and not all(_is_part(piece, record) for piece in pieces):
            # It was cut differently then, and is part of a longer entry.
            del ids[key]
        elif pieces and _take_over(pieces[0], record, draft):
            ids[key] = pieces[0].id
        elif record.is_unnamed:
            new[key] = record
    by_place: dict[object, list[Entry]] = defaultdict(list)
    for entry in free:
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


def _made_earlier(record: Record, draft: Draft, records: dict[str, Record]) -> list[Entry]:
    """The entries that version 0.1 made of it, if they hold all of it."""
    found = (draft.get(key) for key in record.earlier_ids if key not in records)
    pieces = [entry for entry in found if entry and entry.status != "withdrawn"]
    return pieces if len(pieces) == len(record.earlier_ids) else []


def _is_part(entry: Entry, record: Record) -> bool:
    return canonical(entry.text) in canonical(record.values["text"])


def _take_over(entry: Entry, record: Record, draft: Draft) -> bool:
    """Note on an entry of version 0.1 where it is from. Of two alike, the first record gets it."""
    origin = record.values["origin"]
    if "place" in entry.origin:
        return False
    # If its words have changed since, the digest stays, and they come up for review.
    known = origin if record.is_unnamed else {"source": origin["source"], "place": origin["place"]}
    writes: dict[str, object] = {"origin": {**entry.origin, **known}}
    if record.is_unnamed and entry.is_proposed and not entry.title:
        writes["title"] = record.values.get("title")
    draft.update(entry.id, writes)
    return True
