"""Bringing the cache in line with the log. Data flows only in this direction."""

import os
import sqlite3
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from curator_tui.errors import CuratorError, explain
from curator_tui.progress import Progress, reporting
from curator_tui.store.change import Change, NewerFormatError
from curator_tui.store.log import Log
from curator_tui.store.schema import TREE, encode

_SECOND = 10**9
_FIRST_STEP = 600
"""In files or entries. It is all that a hook does; later steps are longer, as a commit costs."""
_LONGEST_STEP = 10_000
_BYTES_OF_A_FILE = 2000
"""A larger file counts as several."""


class Follower:
    """One pass over the log. `catch_up` and `take` need the write lock."""

    def __init__(self, db: sqlite3.Connection, log: Log, progress: Progress | None = None) -> None:
        self._db = db
        self._log = log
        self._progress = progress
        self._touched: dict[str, None] = {}
        self._step = _FIRST_STEP

    def is_behind(self) -> bool:
        if self._db.execute("SELECT 1 FROM unfolded").fetchone():
            return True
        known = dict(self._db.execute("SELECT path, mtime FROM folders"))
        return known != self._log.folder_times() or bool(self._rewritten(every_file=False))

    def catch_up(self, every_file: bool = False) -> Iterator[None]:
        """Look at folders whose time moved; `every_file` also finds edits made in place.

        It yields between steps. What is committed there is kept, and a new pass takes up the rest.
        No entry is folded until every file is read, as a later one may reject or purge it.
        """
        yield from self._read_files(every_file)
        yield from self._fold_entries()

    def _read_files(self, every_file: bool) -> Iterator[None]:
        for file_id, folder in self._rewritten(every_file):
            self._forget(file_id)
            self._db.execute("UPDATE folders SET mtime = NULL WHERE path = ?", (folder,))
        started = time.time_ns()
        known = dict(self._db.execute("SELECT path, mtime FROM folders"))
        present = self._log.folder_times()
        new: list[tuple[str, str]] = []
        gone: list[int] = []
        listed: list[str] = []
        for folder in sorted(known.keys() | present.keys()):
            mtime = present.get(folder)
            if mtime is not None and mtime == known.get(folder) and not every_file:
                continue
            names = self._log.names(folder)
            held = dict(self._db.execute("SELECT name, id FROM files WHERE folder = ?", (folder,)))
            new += [(folder, name) for name in sorted(names - held.keys())]
            gone += [held[name] for name in held.keys() - names]
            listed.append(folder)
        done = 0
        # New files come first, so a change that only moved is never dropped.
        for folder, name in reporting(self._progress, "Reading the log", new):
            done += (weight := self._weight(folder, name))
            if done > self._step:
                yield from self._end_step()
                done = weight
            self._read(folder, name)
        for file_id in gone:
            self._forget(file_id)
        for folder in listed:
            self._note_folder(folder, present.get(folder), started)

    def _weight(self, folder: str, name: str) -> int:
        try:
            size = os.lstat(os.path.join(self._log.folder, folder, name)).st_size
        except OSError:
            size = 0
        return 1 + size // _BYTES_OF_A_FILE

    def _fold_entries(self) -> Iterator[None]:
        self._save_touched()
        waiting = self._db.execute("SELECT rowid, entry FROM unfolded ORDER BY rowid").fetchall()
        rows = reporting(self._progress, "Indexing", waiting)
        while step := list(islice(rows, self._step)):
            self._refold((entry_id for _, entry_id in step))
            self._db.execute("DELETE FROM unfolded WHERE rowid <= ?", (step[-1][0],))
            self._next_generation()
            if step[-1] != waiting[-1]:
                yield from self._end_step()

    def _refold(self, ids: Iterator[str]) -> None:
        from curator_tui.store.refold import refold  # A command that only reads does without it.

        refold(self._db, ids)

    def _end_step(self) -> Iterator[None]:
        self._save_touched()
        yield
        self._step = min(2 * self._step, _LONGEST_STEP)

    def _save_touched(self) -> None:
        touched, self._touched = self._touched, {}
        self._db.executemany("INSERT OR IGNORE INTO unfolded VALUES (?)", zip(touched))

    def take(self, path: Path, change: Change) -> None:
        """Fold a change that this process has just written."""
        folder = path.parent.relative_to(self._log.folder).as_posix()
        self._hold(self._add_file(folder, path.name), change)
        self._db.execute("INSERT OR REPLACE INTO folders VALUES (?, NULL)", (folder,))
        touched, self._touched = self._touched, {}
        self._refold(reporting(self._progress, "Indexing", touched))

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
        details = change.details and encode(change.details)
        row = (*change[:7], details or None, len(change.edits))
        if not db.execute("INSERT OR IGNORE INTO changes VALUES (?,?,?,?,?,?,?,?,?)", row).rowcount:
            return
        self._next_generation()
        if change.tree:
            db.execute("INSERT INTO tree_edits VALUES (?, ?)", (change.id, encode(change.tree)))
            self._touched[TREE] = None
        for file, marks in (change.rendered or {}).items():
            db.execute("INSERT INTO rendered VALUES (?, ?, ?)", (change.id, file, encode(marks)))
        for position, edit in enumerate(change.edits):
            entry_id = edit["entry"]
            self._touched[entry_id] = None
            db.execute(
                "INSERT INTO edits VALUES (?, ?, ?, ?)",
                (change.id, position, entry_id, encode(edit)),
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
            if db.execute("DELETE FROM tree_edits WHERE change = ?", key).rowcount:
                self._touched[TREE] = None
            db.execute("DELETE FROM rendered WHERE change = ?", key)
            db.execute("DELETE FROM edits WHERE change = ?", key)
            db.execute("DELETE FROM changes WHERE id = ?", key)

    def _next_generation(self) -> None:
        self._db.execute("UPDATE meta SET value = value + 1 WHERE key = 'generation'")
