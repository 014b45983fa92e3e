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
from curator_tui.store.follow import Follower
from curator_tui.store.log import Log

_Result = TypeVar("_Result")
_BROKEN = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Cache:
    """A SQLite view of a log. Where no file can be kept, it lives in memory."""

    def __init__(self, folder: Path, log: Log, is_wanted: Callable[[], bool]) -> None:
        self.progress: Progress | None = None
        self._path = folder / "index.sqlite"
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
                db.execute("COMMIT")

        with self._mutex:
            if not (self._db and self._db.in_transaction):
                self._persevere(follow)

    @contextlib.contextmanager
    def locked(self) -> Iterator[Follower]:
        """Hold the lock between processes, with the cache up to date."""
        with self._mutex:
            self._persevere(self._begin)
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

    def close(self) -> None:
        with self._mutex:
            if self._db:
                self._db.close()
            self._db = None

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _begin(self, db: sqlite3.Connection, every_file: bool = False) -> None:
        db.execute("BEGIN IMMEDIATE")
        try:
            Follower(db, self._log, self.progress).catch_up(every_file)
        except BaseException:
            db.rollback()
            raise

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
        if code == sqlite3.SQLITE_BUSY:
            raise CuratorError(
                f"Another Curator has held {self._path} for two minutes. Stop it and try again."
            ) from error
        if self._db and self._db.in_transaction:
            self._db.rollback()
            self._recover(error)
            raise CuratorError(f"The cache failed ({error}) and was reset. Try again.") from error
        self.close()
        try:
            if code in _BROKEN:
                self.discard()
            else:
                self._disk_failed = True
        except OSError:
            self._disk_failed = True

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            on_disk = self._is_wanted() and not self._disk_failed and self._make_folder()
            self._db = schema.on_disk(self._path) if on_disk else schema.in_memory()
            self._opened_as = self._identity() if on_disk else None
        return self._db

    def _make_folder(self) -> bool:
        folder = self._path.parent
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
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino
