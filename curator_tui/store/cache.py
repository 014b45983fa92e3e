"""The life of the cache file: opened, locked, and thrown away when it is broken."""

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
_HURRIED_WAIT_SECONDS = 0.2
"""Enough for an ordinary write to end."""


class Cache:
    """A SQLite view of a log. Where no file can be kept, it lives in memory."""

    def __init__(self, folder: Path, log: Log, is_wanted: Callable[[], bool]) -> None:
        self.progress: Progress | None = None
        self.is_hurried = False
        """If set, it takes one step towards the log at most, and waits for no other process."""
        self.is_behind = False
        """Whether it was hurried, and now answers from what it has."""
        self.path = folder / INDEX.name
        self._log = log
        self._is_wanted = is_wanted
        self._db: sqlite3.Connection | None = None
        self._opened_as: tuple[int, int] | None = None
        self._disk_failed = False
        self._mutex = threading.RLock()

    def read(self, query: Callable[[sqlite3.Connection], _Result]) -> _Result:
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
        def follow(db: sqlite3.Connection) -> None:
            if every_file or Follower(db, self._log).is_behind():
                self._begin(db, every_file)
                db.commit()

        with self._mutex:
            if not (self._db and self._db.in_transaction):
                self._persevere(follow)

    @contextlib.contextmanager
    def locked(self) -> Iterator[Follower]:
        """Hold the lock between processes, with the cache up to date."""
        with self._mutex:
            self._persevere(self._begin)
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
        """What is in use, if the disk does not allow the usual."""
        (journal,) = self.read(lambda db: db.execute("PRAGMA journal_mode").fetchone())
        if journal == "wal" or not self._is_wanted():
            return None
        if self._opened_as is None:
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
        self.close()
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _begin(self, db: sqlite3.Connection, every_file: bool = False) -> None:
        """Lock and catch up. Only a hurried cache may end up behind, and then without the lock."""
        try:
            while not (self.is_behind or self._catch_up(db, every_file)):
                db.rollback()
        except BaseException as error:
            db.rollback()
            if not (self.is_hurried and _is_busy(error)):
                raise
            self.is_behind = True

    def _catch_up(self, db: sqlite3.Connection, every_file: bool) -> bool:
        """Each step is committed, so that being killed loses only one. False if it broke off."""
        version = _lock(db)
        for _ in Follower(db, self._log, self.progress).catch_up(every_file):
            db.execute("COMMIT")
            # Steps in memory would be lost, so there even a hook has to take them all.
            self.is_behind = self.is_hurried and self._opened_as is not None
            if self.is_behind or _lock(db) != version:
                return False
        return True

    def _persevere(self, work: Callable[[sqlite3.Connection], None]) -> None:
        """Try the file, then a new file, then memory."""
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
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if _is_busy(error) and self.is_hurried:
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
            on_disk = self._is_wanted() and not self._disk_failed and self._make_folder()
            self._db = self._open_file() if on_disk else schema.in_memory()
            self._opened_as = self._identity() if on_disk else None
        return self._db

    def _open_file(self) -> sqlite3.Connection:
        wait = _HURRIED_WAIT_SECONDS if self.is_hurried else schema.LOCK_WAIT_SECONDS
        try:
            return schema.on_disk(self.path, wait)
        except sqlite3.OperationalError as error:
            if not (self.is_hurried and _is_busy(error)):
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
        if self._opened_as is None:
            return self._is_wanted() and not self._disk_failed
        return self._identity() != self._opened_as

    def _identity(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino


def _lock(db: sqlite3.Connection) -> int:
    """The result differs once another connection has written."""
    db.execute("BEGIN IMMEDIATE")
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
