"""Fields that follow from other entries: a thread's notes and a heuristic's evidence.

Notes and outcomes each name their parent, so merges and undos add up with no write to it.
"""

import json
import sqlite3
from collections.abc import Callable

from curator_tui.model.names import LIVE, ON_RECORD
from curator_tui.model.positions import read_positions
from curator_tui.store.change import Document
from curator_tui.store.derived import derive
from curator_tui.store.schema import EACH, loaded

PARENT_FIELDS = ("thread", "supports")

_NOTE_KEYS = ("id", "kind", "status", "text", "actor", "created")
_COUNTED = f"status IN {ON_RECORD}"
_PRIOR_WEIGHT = 2
_POSITIONS = (
    "SELECT value FROM changes CROSS JOIN edits ON change = changes.id,"
    " json_each(body, '$.create.homes') WHERE verb IN ('bootstrap', 'propose')"
    " AND CASE type WHEN 'object' THEN json_extract(value, '$.path') END = ?"
)


def _thread(db: sqlite3.Connection, thread: Document) -> None:
    query = "SELECT document FROM entries WHERE thread = ? AND +status != 'withdrawn' ORDER BY rank"
    found = (loaded(document) for (document,) in db.execute(query, (thread["id"],)))
    notes = [{key: note.get(key) for key in _NOTE_KEYS} for note in found]
    opened = thread["last_activity"] or thread["created"]
    thread.update(notes=notes, last_activity=max([opened, *(note["created"] for note in notes)]))


def _heuristic(db: sqlite3.Connection, heuristic: Document) -> None:
    # Two branches formed one each from the same outcomes, which now all name just one of them.
    rival = db.execute(
        f"SELECT min(supports) FROM entries WHERE id IN {EACH} AND +supports != ?",
        (json.dumps(heuristic["evidence"]), heuristic["id"]),
    ).fetchone()[0]
    if rival and heuristic["status"] in LIVE:
        heuristic.update(status="superseded", superseded_by=rival)
    results = db.execute(
        "WITH RECURSIVE line(id) AS (SELECT ? UNION SELECT entries.id FROM entries"
        " JOIN line ON superseded_by = line.id)"
        f" SELECT id, success FROM entries WHERE supports IN line AND +{_COUNTED} ORDER BY rank",
        (heuristic["id"],),
    ).fetchall()
    if results:
        successes = sum(bool(success) for _, success in results)
        stated = heuristic["confidence"]
        heuristic.setdefault("prior", 0.5 if stated is None else stated)
        prior = heuristic["prior"]
        share = (successes + prior * _PRIOR_WEIGHT) / (len(results) + _PRIOR_WEIGHT)
        heuristic.update(evidence=[outcome for outcome, _ in results], confidence=round(share, 3))
        derive(heuristic)


def headings_around(db: sqlite3.Connection, entry: Document) -> list[str]:
    """For text typed into a file, of which the first release recorded only the place."""
    for typed in read_positions(entry.get("homes"), ""):
        records = [loaded(record) for (record,) in db.execute(_POSITIONS, (typed.path,))]
        in_block = [p for p in read_positions(records, "") if p.piece.block == typed.piece.block]
        in_block.sort(key=lambda position: position.piece.order)
        order = typed.piece.order
        following = [p for p in in_block if p.headings and p.piece.order >= int(order)]
        earlier = [p for p in in_block if p.piece.order < order]
        headings = next((p.headings for p in (*following, *reversed(earlier)) if p.headings), ())
        typed_above = [p.piece for p in earlier if p.piece.level and p.piece.order >= int(order)]
        if typed_above:
            return [typed_above[-1].source.strip("# ")]
        return [title for title in headings if title]
    return []


ROLLUPS: dict[str, Callable[[sqlite3.Connection, Document], None]] = {
    "thread": _thread,
    "heuristic": _heuristic,
}
