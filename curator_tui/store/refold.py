"""Folding entries again from the changes in the cache, and filing them under its indexes."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from curator_tui.store.change import Change, Document, Step
from curator_tui.store.columns import COLUMNS, TALLIED, searchable_text
from curator_tui.store.fold import fold
from curator_tui.store.rollups import PARENT_FIELDS, ROLLUPS, headings_around
from curator_tui.store.schema import EACH, loaded
from curator_tui.store.successions import settle_successions
from curator_tui.text.terms import index_text

_BATCH = 500
_MOST_HANDOVERS = 20
_INSERT_ENTRY = f"INSERT INTO entries VALUES (?, {'?, ' * len(COLUMNS)}?)"
_TALLY = (
    f"INSERT INTO tallies VALUES (?, ?{', ?' * len(TALLIED)})"
    " ON CONFLICT (key) DO UPDATE SET size = size + excluded.size"
)

encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_steps(db: sqlite3.Connection, ids: Iterable[str]) -> dict[str, list[Step]]:
    """By entry, its edits in the order of the log."""
    rows = db.execute(
        "SELECT id, number, time, actor, branch, verb, undoes, position, body, entry,"
        # A bootstrap's details hold whole files, and would be read again for each of its entries.
        " CASE WHEN verb != 'bootstrap' THEN details END"
        f" FROM edits CROSS JOIN changes ON id = change WHERE entry IN {EACH} ORDER BY number, id",
        (encode(list(ids)),),
    )
    steps: dict[str, list[Step]] = defaultdict(list)
    for row in rows:
        change = Change(*row[:7])
        if row[10]:
            change = change._replace(details=loaded(row[10]))
        steps[row[9]].append(Step(change, row[7], loaded(row[8])))
    return steps


def refold(db: sqlite3.Connection, ids: Iterator[str]) -> None:
    parents: set[str] = set()
    while batch := list(islice(ids, _BATCH)):
        parents |= _save(db, _folded_with_linked(db, batch))
    # A parent that has given way passes its evidence on, so its successor comes after it.
    for _ in range(_MOST_HANDOVERS):
        parents = {heir for parent in sorted(parents) for heir in _roll_up(db, parent)}


def _folded_with_linked(db: sqlite3.Connection, ids: list[str]) -> dict[str, Document | None]:
    """The entries, and those whose state can depend on theirs through supersession."""
    wanted = dict.fromkeys(ids)
    while ids:
        rows = db.execute(f"SELECT other FROM successions WHERE entry IN {EACH}", (encode(ids),))
        ids = sorted({other for (other,) in rows} - wanted.keys())
        wanted |= dict.fromkeys(ids)
    steps = read_steps(db, wanted)
    folded = {entry_id: fold(steps[entry_id]) for entry_id in wanted}
    entries = {entry_id: entry for entry_id, entry in folded.items() if entry}
    for entry in entries.values():
        is_unplaced = "hand_edit" in entry and not (entry.get("_headings") or entry["supersedes"])
        if is_unplaced and (headings := headings_around(db, entry)):
            entry["_headings"] = headings
    settle_successions(entries)
    return folded


def _roll_up(db: sqlite3.Connection, parent_id: str) -> set[str]:
    """Give a parent the fields that come from its children; return its heirs, old and new."""
    parent = _folded_with_linked(db, [parent_id])[parent_id]
    if parent is None or parent["lane"] not in ROLLUPS or parent.get("purged"):
        return set()
    query = "SELECT superseded_by FROM entries WHERE id = ?"
    heirs = {heir for (heir,) in db.execute(query, (parent_id,))}
    ROLLUPS[parent["lane"]](db, parent)
    _save(db, {parent_id: parent})
    return {heir for heir in (*heirs, parent["superseded_by"]) if heir}


def _tallied(entry: Document) -> tuple[object, ...]:
    return tuple(COLUMNS[name](entry) for name in TALLIED)


def _save(db: sqlite3.Connection, folded: Mapping[str, Document | None]) -> set[str]:
    """Store or drop entries, and return the parents that have to be rolled up again."""
    query = f"SELECT row, document FROM entries WHERE id IN {EACH}"
    old = {row: loaded(text) for row, text in db.execute(query, (encode(list(folded)),))}
    rows = {entry["id"]: row for row, entry in old.items()}
    (last,) = db.execute("SELECT coalesce(max(row), 0) FROM entries").fetchone()
    entries = {
        rows.get(entry_id, new_row): entry
        for new_row, (entry_id, entry) in enumerate(folded.items(), start=last + 1)
        if entry
    }
    db.executemany("DELETE FROM entries WHERE row = ?", zip(old))
    db.executemany(
        _INSERT_ENTRY,
        (
            (row, *(of(entry) for of in COLUMNS.values()), encode(entry))
            for row, entry in entries.items()
        ),
    )
    db.executemany("DELETE FROM search WHERE rowid = ?", zip(old))
    db.executemany(
        "INSERT INTO search (rowid, words) VALUES (?, ?)",
        ((row, index_text(searchable_text(entries[row]))) for row in sorted(entries)),
    )
    tallies = Counter(_tallied(entry) for entry in entries.values())
    tallies.subtract(_tallied(entry) for entry in old.values())
    db.executemany(_TALLY, ((encode(key), size, *key) for key, size in tallies.items() if size))
    named = (e.get(field) for e in (*old.values(), *entries.values()) for field in PARENT_FIELDS)
    return {*filter(None, named), *(e["id"] for e in entries.values() if e["lane"] in ROLLUPS)}
