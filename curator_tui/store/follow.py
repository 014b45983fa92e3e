"""Bringing the cache in line with the log. Data flows only in this direction."""

import json
import sqlite3
import time
from pathlib import Path

from curator_tui.errors import CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.text import fingerprint
from curator_tui.progress import Progress, reporting
from curator_tui.store.change import Change, NewerFormatError
from curator_tui.store.fold import Step, fold, settle_successions
from curator_tui.store.gather import GATHERERS, PARENT_FIELDS
from curator_tui.store.log import Log
from curator_tui.store.schema import ENTRY_COLUMNS, INDEXED
from curator_tui.store.terms import index_text

_SECOND = 10**9
_MOST_HANDOVERS = 20
_FIND_ENTRY = f"SELECT row, {', '.join(PARENT_FIELDS)} FROM entries WHERE id = ?"
_INSERT_ENTRY = "INSERT INTO entries VALUES ({})".format(
    ", ".join("?" * (len(ENTRY_COLUMNS) + len(INDEXED) + 2))
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_steps(db: sqlite3.Connection, entry_id: str) -> list[Step]:
    rows = db.execute(
        "SELECT id, number, time, actor, branch, verb, undoes, position, body"
        " FROM edits JOIN changes ON id = change WHERE entry = ? ORDER BY number, id",
        (entry_id,),
    )
    return [Step(Change(*row[:7]), row[7], json.loads(row[8])) for row in rows]


class Follower:
    """One pass over the log. `catch_up` and `take` need the write lock."""

    def __init__(self, db: sqlite3.Connection, log: Log, progress: Progress | None = None) -> None:
        self._db = db
        self._log = log
        self._progress = progress
        self._touched: dict[str, None] = {}

    def is_behind(self) -> bool:
        known = dict(self._db.execute("SELECT path, mtime FROM folders"))
        return known != self._log.folder_times() or bool(self._rewritten(every_file=False))

    def catch_up(self, every_file: bool = False) -> None:
        """Look at folders whose time moved; `every_file` also finds edits made in place."""
        for file_id, folder in self._rewritten(every_file):
            self._forget(file_id)
            self._db.execute("UPDATE folders SET mtime = NULL WHERE path = ?", (folder,))
        started = time.time_ns()
        known = dict(self._db.execute("SELECT path, mtime FROM folders"))
        present = self._log.folder_times()
        new: list[tuple[str, str]] = []
        gone: list[int] = []
        for folder in sorted(known.keys() | present.keys()):
            mtime = present.get(folder)
            if mtime is not None and mtime == known.get(folder) and not every_file:
                continue
            names = self._log.names(folder)
            held = dict(self._db.execute("SELECT name, id FROM files WHERE folder = ?", (folder,)))
            new += [(folder, name) for name in sorted(names - held.keys())]
            gone += [held[name] for name in held.keys() - names]
            self._note_folder(folder, mtime, started)
        # New files come first, so a change that only moved is never dropped.
        for folder, name in reporting(self._progress, "Reading the log", new):
            self._read(folder, name)
        for file_id in gone:
            self._forget(file_id)
        self._refold()

    def take(self, path: Path, change: Change) -> None:
        """Fold a change that this process has just written."""
        folder = path.parent.relative_to(self._log.folder).as_posix()
        self._hold(self._add_file(folder, path.name), change)
        self._db.execute("INSERT OR REPLACE INTO folders VALUES (?, NULL)", (folder,))
        self._refold()

    def _note_folder(self, folder: str, mtime: int | None, listed_at: int) -> None:
        if mtime is None:
            self._db.execute("DELETE FROM folders WHERE path = ?", (folder,))
            return
        # A file added within the same tick of the file system's clock would not move the
        # folder's time, so a time that recent is not trusted yet.
        tick = 2 * _SECOND if mtime % _SECOND == 0 else _SECOND // 40
        trusted = mtime if abs(listed_at - mtime) > tick else None
        self._db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (folder, trusted))

    def _rewritten(self, every_file: bool) -> list[tuple[int, str]]:
        query = "SELECT id, folder, name, signature FROM files"
        rows = self._db.execute(query if every_file else f"{query} WHERE problem IS NOT NULL")
        return [
            (file_id, folder)
            for file_id, folder, name, signature in rows
            if self._log.signature(folder, name) != signature
        ]

    def _add_file(self, folder: str, name: str) -> int:
        row = (folder, name, self._log.signature(folder, name))
        return (
            self._db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, NULL)", row).lastrowid or 0
        )

    def _read(self, folder: str, name: str) -> None:
        file_id = self._add_file(folder, name)
        try:
            for change in self._log.read(folder, name):
                self._hold(file_id, change)
        except NewerFormatError:
            raise
        except FileNotFoundError:  # git took it away again while the folder was being read.
            self._forget(file_id)
        except (CuratorError, OSError) as error:
            self._db.execute("UPDATE files SET problem = ? WHERE id = ?", (explain(error), file_id))
            self._next_generation()

    def _hold(self, file_id: int, change: Change) -> None:
        db = self._db
        db.execute("INSERT OR IGNORE INTO holdings VALUES (?, ?)", (file_id, change.id))
        details = change.details and _encode(change.details)
        row = (*change[:7], details or None, len(change.edits))
        if not db.execute("INSERT OR IGNORE INTO changes VALUES (?,?,?,?,?,?,?,?,?)", row).rowcount:
            return
        self._next_generation()
        for position, edit in enumerate(change.edits):
            entry_id = edit["entry"]
            self._touched[entry_id] = None
            db.execute(
                "INSERT INTO edits VALUES (?, ?, ?, ?)",
                (change.id, position, entry_id, _encode(edit)),
            )
            for values in (edit.get("create", {}), edit.get("set", {})):
                for other in filter(None, (values.get("supersedes"), values.get("superseded_by"))):
                    db.execute(
                        "INSERT OR IGNORE INTO successions VALUES (?, ?), (?, ?)",
                        (entry_id, other, other, entry_id),
                    )

    def _forget(self, file_id: int) -> None:
        db = self._db
        held = db.execute("SELECT change FROM holdings WHERE file = ?", (file_id,)).fetchall()
        db.execute("DELETE FROM holdings WHERE file = ?", (file_id,))
        db.execute("DELETE FROM files WHERE id = ?", (file_id,))
        self._next_generation()
        for key in held:
            if db.execute("SELECT 1 FROM holdings WHERE change = ?", key).fetchone():
                continue
            for (entry_id,) in db.execute("SELECT entry FROM edits WHERE change = ?", key):
                self._touched[entry_id] = None
            db.execute("DELETE FROM edits WHERE change = ?", key)
            db.execute("DELETE FROM changes WHERE id = ?", key)

    def _next_generation(self) -> None:
        self._db.execute("UPDATE meta SET value = value + 1 WHERE key = 'generation'")

    def _refold(self) -> None:
        touched, self._touched = self._touched, {}
        done: set[str] = set()
        parents: set[str] = set()
        for entry_id in reporting(self._progress, "Indexing", touched):
            if entry_id not in done:
                family = self._folded_family(entry_id)
                done.update(family if len(family) > 1 else ())
                for member, entry in family.items():
                    parents |= self._save(member, entry)
        # A parent that has given way passes its evidence on, so its successor comes after it.
        for _ in range(_MOST_HANDOVERS):
            parents = {heir for parent in sorted(parents) for heir in self._gather(parent)}

    def _folded_family(self, entry_id: str) -> dict[str, Entry | None]:
        folded = {member: fold(read_steps(self._db, member)) for member in self._family(entry_id)}
        settle_successions({member: entry for member, entry in folded.items() if entry})
        return folded

    def _gather(self, parent_id: str) -> set[str]:
        """Give a parent the fields that come from its children; return its heirs, old and new."""
        parent = self._folded_family(parent_id)[parent_id]
        if parent is None or parent["lane"] not in GATHERERS or parent.get("purged"):
            return set()
        query = "SELECT superseded_by FROM entries WHERE id = ?"
        heirs = {heir for (heir,) in self._db.execute(query, (parent_id,))}
        GATHERERS[parent["lane"]](self._db, parent)
        self._save(parent_id, parent)
        return {heir for heir in (*heirs, parent["superseded_by"]) if heir}

    def _family(self, entry_id: str) -> set[str]:
        """The entries whose state can depend on this one's, through supersession."""
        family, queue = {entry_id}, [entry_id]
        while queue:
            rows = self._db.execute("SELECT other FROM successions WHERE entry = ?", (queue.pop(),))
            others = {other for (other,) in rows} - family
            family |= others
            queue += others
        return family

    def _save(self, entry_id: str, entry: Entry | None) -> set[str]:
        """Store or drop an entry, and return the parents that have to be gathered again."""
        db = self._db
        old = db.execute(_FIND_ENTRY, (entry_id,)).fetchone()
        row, *parents = old or (None,)
        if old:
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
            db.execute("DELETE FROM entries WHERE row = ?", (row,))
        if entry is None:
            return set(filter(None, parents))
        flags = {"adopted": entry.get("homes"), "diverged": entry.get("diverged")}
        columns = (
            *(row, entry_id, entry["lane"], entry["status"], entry.rank),
            *(entry.gist, fingerprint(entry.text)),
            *(bool(flags[name]) or None if name in flags else entry.get(name) for name in INDEXED),
            _encode(entry),
        )
        row = db.execute(_INSERT_ENTRY, columns).lastrowid
        db.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", (row, index_text(entry)))
        parents += [entry.get(field) for field in PARENT_FIELDS]
        if entry["lane"] in GATHERERS:
            parents.append(entry_id)
        return set(filter(None, parents))
