"""Finding the entry of a Markdown memory again, after an edit has changed its id."""

from collections import defaultdict
from collections.abc import Sequence

from curator_tui.model.entry import Entry
from curator_tui.model.strings import canonical
from curator_tui.sources.origins import first_ids
from curator_tui.sources.records import Record
from curator_tui.store.draft import Draft

_REWORDED = 60
"""How alike, from 0 to 100, two texts under one heading must be to count as an edit."""
_MOVED = 90
"""The same for two texts under different headings."""


def match_ids(records: dict[str, Record], entries: Sequence[Entry], draft: Draft) -> dict[str, str]:
    """For each record's id, its id in the store. A record that is left out needs no entry.

    A Markdown bullet's id is a hash of its words. After an edit, it has to be found again among
    `entries`, which came from the same files: first by the same wording, then by the most similar
    one.
    """
    ids = {key: key for key in records}
    firsts = first_ids(entries)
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
