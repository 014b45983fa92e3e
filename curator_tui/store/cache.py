"""A store's SQLite cache: opening it, locking it, and rebuilding it when it is broken."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from curator_tui.errors import CuratorError
from curator_tui.progress import Progress
from curator_tui.store import schema
from curator_tui.store.cache_files import INDEX
from curator_tui.store.follow import Follower
from curator_tui.store.log import Log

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
    def locked(self) -> Iterator[Follower]:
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
