"""One vector for each entry, kept in a file of the cache folder that is safe to delete."""

import contextlib
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy

from curator_tui.progress import reporting
from curator_tui.recall.search.model import Model
from curator_tui.store.cache_files import FOLDER, VECTORS, stamp
from curator_tui.store.fulltext import Index

_BATCH = 256


def vectors(index: Index, model: Model, width: int, most_new: int | None) -> dict[int, Any]:
    """The vectors by row. With `most_new`, older entries may have to wait for a later call."""
    keys = {row: f"{model.key}:{version}" for row, version in index.versions()}
    path = index.store.folder / FOLDER / VECTORS.name
    held = {key: data for key, data in _read(path) if len(data) == width * 2}
    # A purged or edited entry leaves nothing behind.
    if stale := held.keys() - keys.values():
        _write(path, "DELETE FROM vectors WHERE key = ?", [(key,) for key in stale])
    missing = [row for row in sorted(keys, reverse=True) if keys[row] not in held][:most_new]
    waiting = reporting(index.store.cache.progress, "Reading for meaning", missing)
    while batch := list(islice(waiting, _BATCH)):
        new = {
            keys[row]: model.tokens("\n".join(entry.prose.values()))[0]
            .mean(axis=0)
            .astype("float16")
            .tobytes()
            for row, entry in index.entries(batch).items()
        }
        _write(path, "INSERT OR REPLACE INTO vectors VALUES (?, ?)", list(new.items()))
        held |= new
    return {row: numpy.frombuffer(held[key], "float16") for row, key in keys.items() if key in held}


def _read(path: Path) -> list[tuple[str, bytes]]:
    with contextlib.suppress(OSError, sqlite3.Error), _opened(path) as db:
        return db.execute("SELECT key, data FROM vectors WHERE typeof(data) = 'blob'").fetchall()
    return []


def _write(path: Path, statement: str, rows: list[Any]) -> None:
    """Where nothing can be written, the vectors are made again next time."""
    with contextlib.suppress(OSError, sqlite3.Error), _opened(path) as db, db:
        db.executemany(statement, rows)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    if path.parent.is_symlink() or any(item.is_symlink() for item in path.parent.iterdir()):
        raise PermissionError("a link could lead writes out of the store")
    try:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("PRAGMA secure_delete = ON")
            if db.execute("PRAGMA user_version").fetchone() != (expected := stamp(path),):
                db.executescript(
                    "BEGIN IMMEDIATE; DROP TABLE IF EXISTS vectors;"
                    " CREATE TABLE vectors (key TEXT PRIMARY KEY, data BLOB);"
                    f" PRAGMA user_version = {expected}; COMMIT"
                )
            yield db
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            path.unlink(missing_ok=True)
        raise
