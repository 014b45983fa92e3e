"""Fields that follow from other entries: a thread's notes and a heuristic's evidence.

Notes and outcomes each name their parent, so merges and undos add up with no write to it.
"""

import json
import sqlite3
from collections.abc import Callable

from curator_tui.model.names import LIVE, ON_RECORD
from curator_tui.store.change import Document
from curator_tui.store.derived import derive
from curator_tui.store.schema import EACH, loaded

PARENT_FIELDS = ("thread", "supports")

_NOTE_KEYS = ("id", "kind", "status", "text", "actor", "created")
_COUNTED = f"status IN {ON_RECORD}"
_PRIOR_WEIGHT = 2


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


ROLLUPS: dict[str, Callable[[sqlite3.Connection, Document], None]] = {
    "thread": _thread,
    "heuristic": _heuristic,
}
