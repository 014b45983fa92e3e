"""Folding entries again from the changes in the cache, and filing them under its indexes."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from curator_tui.model.names import LIVE, ON_RECORD
from curator_tui.model.signatures import agent_name
from curator_tui.store import trees
from curator_tui.store.change import Document
from curator_tui.store.columns import COLUMNS, TALLIED, searchable_text
from curator_tui.store.derived import derive
from curator_tui.store.fold import fold, settle_successions
from curator_tui.store.history import read_steps
from curator_tui.store.schema import EACH, TREE, encode, loaded
from curator_tui.text.terms import index_text

_BATCH = 500
_MOST_HANDOVERS = 20
_INSERT_ENTRY = f"INSERT INTO entries VALUES (?, {'?, ' * len(COLUMNS)}?)"
_TALLY = (
    f"INSERT INTO tallies VALUES (?, ?{', ?' * len(TALLIED)})"
    " ON CONFLICT (key) DO UPDATE SET size = size + excluded.size"
)


def refold(db: sqlite3.Connection, ids: Iterator[str]) -> None:
    """Fold these entries again, with all that depend on them, and save the results."""
    parents: set[str] = set()
    moved: set[str] = set()
    has_old_homes = False
    while batch := list(islice(ids, _BATCH)):
        if TREE in batch:
            batch.remove(TREE)
            moved.update(trees.refresh_places(db))
        folded = _folded_with_linked(db, batch)
        has_old_homes |= trees.note_old_homes(db, folded)
        parents |= _save(db, _settled(db, folded))
        moved -= folded.keys()
    rest = iter(sorted(moved.union(trees.refresh_places(db) if has_old_homes else ())))
    while batch := list(islice(rest, _BATCH)):
        parents |= _save(db, _settled(db, _folded_with_linked(db, batch)))
    # A superseded heuristic passes its evidence on, so its successor is rolled up after it.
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
    return {entry_id: fold(steps[entry_id]) for entry_id in wanted}


def _settled(
    db: sqlite3.Connection, folded: dict[str, Document | None]
) -> dict[str, Document | None]:
    """The entries with their places in the files, and with what follows from supersession."""
    entries = {entry_id: entry for entry_id, entry in folded.items() if entry}
    trees.give_places(db, entries)
    settle_successions(entries)
    for entry in entries.values():
        trees.add_place_to_version(entry)
    return folded


def _roll_up(db: sqlite3.Connection, parent_id: str) -> set[str]:
    """Give a parent the fields that come from its children; return its heirs, old and new."""
    parent = _settled(db, _folded_with_linked(db, [parent_id]))[parent_id]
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


# Roll-ups: a thread's notes and a heuristic's evidence.
# Notes and outcomes each name their parent, so merges and undos add up with no write to it.

PARENT_FIELDS = ("thread", "supports")

_NOTE_KEYS = ("id", "kind", "status", "text", "actor", "created")
_COUNTED = f"status IN {ON_RECORD}"
_PRIOR_WEIGHT = 2


def _thread(db: sqlite3.Connection, thread: Document) -> None:
    """Give a thread its notes, and the time of the last one."""
    query = "SELECT document FROM entries WHERE thread = ? AND +status != 'withdrawn' ORDER BY rank"
    found = (loaded(document) for (document,) in db.execute(query, (thread["id"],)))
    notes = [{key: note.get(key) for key in _NOTE_KEYS} for note in found]
    opened = thread["last_activity"] or thread["created"]
    thread.update(notes=notes, last_activity=max([opened, *(note["created"] for note in notes)]))


def _heuristic(db: sqlite3.Connection, heuristic: Document) -> None:
    """Give a heuristic its evidence, whose that is, and the confidence that follows from it."""
    # If two branches each formed a heuristic from these outcomes, the one that they name wins.
    rival = db.execute(
        f"SELECT min(supports) FROM entries WHERE id IN {EACH} AND +supports != ?",
        (json.dumps(heuristic["evidence"]), heuristic["id"]),
    ).fetchone()[0]
    if rival and heuristic["status"] in LIVE:
        heuristic.update(status="superseded", superseded_by=rival)
    results = db.execute(
        "WITH RECURSIVE line(id) AS (SELECT ? UNION SELECT entries.id FROM entries"
        " JOIN line ON superseded_by = line.id)"
        " SELECT id, success, coalesce(json_extract(document, '$.agent'), actor) FROM entries"
        f" WHERE supports IN line AND +{_COUNTED} ORDER BY rank",
        (heuristic["id"],),
    ).fetchall()
    if results:
        successes = sum(bool(success) for _, success, _ in results)
        stated = heuristic["confidence"]
        heuristic.setdefault("prior", 0.5 if stated is None else stated)
        prior = heuristic["prior"]
        share = (successes + prior * _PRIOR_WEIGHT) / (len(results) + _PRIOR_WEIGHT)
        heuristic.update(evidence=[outcome for outcome, *_ in results], confidence=round(share, 3))
        heuristic["agents"] = sorted({agent_name(agent) for *_, agent in results})
        derive(heuristic)


ROLLUPS: dict[str, Callable[[sqlite3.Connection, Document], None]] = {
    "thread": _thread,
    "heuristic": _heuristic,
}
