"""A store's SQLite cache, which holds what its log adds up to.

`Cache` opens it, locks it and rebuilds it when it is broken. `Follower` reads the log's new
changes into it. Data flows only in that direction.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from curator_tui.errors import CuratorError, explain
from curator_tui.progress import Progress, reporting
from curator_tui.store import schema
from curator_tui.store.cache_files import INDEX
from curator_tui.store.change import Change, NewerFormatError
from curator_tui.store.log import Log
from curator_tui.store.schema import TREE, encode

_Result = TypeVar("_Result")
_BROKEN = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SHORT_WAIT_SECONDS = 0.2
"""For a cache that does not wait. It is enough for an ordinary write to end."""


class Cache:
    """The SQLite database of a log's current entries, and the lock between processes.

    It is kept in memory while the store does not exist, or if its file cannot be written.
    """

    def __init__(self, folder: Path, log: Log, store_exists: Callable[[], bool]) -> None:
        self.progress: Progress | None = None
        self.waits = True
        """If False, as in a hook, it waits for no lock and reads only one batch of the log."""
        self.is_behind = False
        """True if it did not wait, and so lacks some of the log's changes."""
        self.path = folder / INDEX.name
        self._log = log
        self._store_exists = store_exists
        self._db: sqlite3.Connection | None = None
        self._opened_file: tuple[int, int] | None = None
        self._disk_failed = False
        self._mutex = threading.RLock()

    def read(self, query: Callable[[sqlite3.Connection], _Result]) -> _Result:
        """Run a query. If it meets damage, rebuild the cache and run it again."""
        with self._mutex:
            if self._db is None:
                self.refresh()
            try:
                return query(self._connection())
            except sqlite3.DatabaseError as error:
                self._recover(error)
                self.refresh()
                return query(self._connection())

    def refresh(self, every_file: bool = False) -> None:
        """Read what is new in the log. `every_file` also finds files that were edited in place."""

        def follow(db: sqlite3.Connection) -> None:
            if every_file or Follower(db, self._log).is_behind():
                self._begin(db, every_file)
                db.commit()

        with self._mutex:
            if not (self._db and self._db.in_transaction):
                self._with_recovery(follow)

    @contextlib.contextmanager
    def locked(self) -> Iterator["Follower"]:
        """Hold the lock between processes, with the cache up to date."""
        with self._mutex:
            self._with_recovery(self._begin)
            if self.is_behind:
                raise CuratorError("The cache is still being built. Try again.")
            db = self._connection()
            try:
                yield Follower(db, self._log, self.progress)
                db.execute("COMMIT")
            except sqlite3.DatabaseError as error:
                # The log is the truth and has already been written: only the view is lost.
                db.rollback()
                self._recover(error)
            finally:
                if self._db is db:
                    db.rollback()

    def limitation(self) -> str | None:
        """A message for `doctor`, if the disk forces a slower or less safe kind of cache."""
        (journal,) = self.read(lambda db: db.execute("PRAGMA journal_mode").fetchone())
        if journal == "wal" or not self._store_exists():
            return None
        if self._opened_file is None:
            return (
                f"{self.path} cannot be written, so each command builds the cache in memory,"
                " and writers do not wait for each other."
            )
        return (
            f"WAL does not work for {self.path}, as on a network drive, so it uses a rollback"
            " journal. Writers are still locked, but readers may wait for them."
            " To try WAL again, delete the file."
        )

    def close(self) -> None:
        with self._mutex:
            if self._db:
                self._db.close()
            self._db = None

    def discard(self) -> None:
        """Delete the file. The next read builds a new one."""
        self.close()
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _begin(self, db: sqlite3.Connection, every_file: bool = False) -> None:
        """Take the lock and read new changes. If `is_behind` gets set, the lock is not held."""
        try:
            while not (self.is_behind or self._catch_up(db, every_file)):
                db.rollback()
        except BaseException as error:
            db.rollback()
            if self.waits or not _is_busy(error):
                raise
            self.is_behind = True

    def _catch_up(self, db: sqlite3.Connection, every_file: bool) -> bool:
        """Read new changes in batches, each committed so that being killed loses only one.

        Returns False if it stopped early, because it may not wait or another process has written.
        """
        version = _lock(db)
        for _ in Follower(db, self._log, self.progress).catch_up(every_file):
            db.execute("COMMIT")
            # A cache in memory is lost at exit, so there even a hook has to read everything.
            self.is_behind = not self.waits and self._opened_file is not None
            if self.is_behind or _lock(db) != version:
                return False
        return True

    def _with_recovery(self, work: Callable[[sqlite3.Connection], None]) -> None:
        """Do the work. If the database fails, try again with a new file, and then in memory."""
        if self._db and self._was_replaced():
            self.close()
        for last_chance in (False, True):
            try:
                return work(self._connection())
            except sqlite3.DatabaseError as error:
                self._recover(error)
                self._disk_failed |= last_chance
        return work(self._connection())

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        """Close the database, and delete it if it is broken. Raises if a retry would not help."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if _is_busy(error) and not self.waits:
            raise CuratorError(f"Another Curator is writing {self.path}.") from error
        if _is_busy(error):
            raise CuratorError(
                f"Another Curator has held {self.path} for two minutes. Stop it and try again."
            ) from error
        if self._db and self._db.in_transaction:
            self._db.rollback()
            self._recover(error)
            raise CuratorError(f"The cache failed ({error}) and was reset. Try again.") from error
        self.close()
        try:
            # Text that is not UTF-8 fails in Python's module, and so without a code.
            if code in _BROKEN or "Could not decode" in str(error):
                self.discard()
        except OSError:
            self._disk_failed = True

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            on_disk = self._store_exists() and not self._disk_failed and self._make_folder()
            self._db = self._open_file() if on_disk else schema.in_memory()
            self._opened_file = self._file_identity() if on_disk else None
        return self._db

    def _open_file(self) -> sqlite3.Connection:
        wait = schema.LOCK_WAIT_SECONDS if self.waits else _SHORT_WAIT_SECONDS
        try:
            return schema.on_disk(self.path, wait)
        except sqlite3.OperationalError as error:
            if self.waits or not _is_busy(error):
                raise
        # Another process is making the file, so there is nothing to answer from yet.
        self.is_behind = True
        return schema.in_memory()

    def _make_folder(self) -> bool:
        folder = self.path.parent
        try:
            folder.mkdir(exist_ok=True)
            with os.scandir(folder) as items:
                if folder.is_symlink() or any(item.is_symlink() for item in items):
                    raise PermissionError("a link could lead writes out of the store")
            if not (folder / ".gitignore").exists():
                (folder / ".gitignore").write_text("*\n")
        except OSError:
            self._disk_failed = True
        return not self._disk_failed

    def _was_replaced(self) -> bool:
        """Whether the open connection is no longer to the file that should be used."""
        if self._opened_file is None:
            return self._store_exists() and not self._disk_failed
        return self._file_identity() != self._opened_file

    def _file_identity(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino


def _lock(db: sqlite3.Connection) -> int:
    """Take the write lock, and return a number that changes when another connection writes."""
    db.execute("BEGIN IMMEDIATE")
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


# Following the log

_SECOND = 10**9
_SMALL_FOLDER = 300
_FIRST_STEP = 600
"""How many files or entries go into the first commit, which is all that a hook waits for."""
_LONGEST_STEP = 10_000
_BYTES_OF_A_FILE = 2000
"""In the size of a step, a larger file counts as several."""


class Follower:
    """Reads the log's new changes into the cache. `catch_up` and `take` need the write lock."""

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
        present = self._log.folder_times()
        # A write leaves its folder without a trusted time. Comparing that one folder's names
        # spares the next reader the lock and a write of its own.
        untrusted = [folder for folder, mtime in known.items() if mtime is None]
        if len(untrusted) == 1 and untrusted[0] in present and self._holds_all_of(untrusted[0]):
            known[untrusted[0]] = present[untrusted[0]]
        return known != present or bool(self._rewritten(every_file=False))

    def _holds_all_of(self, folder: str) -> bool:
        """Whether a folder is small, and has just the files that the cache has read from it."""
        query = "SELECT name FROM files WHERE folder = ? LIMIT ?"
        held = {name for (name,) in self._db.execute(query, (folder, _SMALL_FOLDER))}
        return len(held) < _SMALL_FOLDER and held == self._log.names(folder)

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
        from curator_tui.store.refold import refold  # Imported late, as most reads need no fold.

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
        """The files that were edited in place: of the damaged ones, or of all."""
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
        """Record a change, and which file holds it. A change that is in two files counts once."""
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
        """Drop a file, and the changes that no other file holds."""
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
