"""The cache's tables, and opening a file that holds them."""

import contextlib
import json
import sqlite3
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.lanes import FIELDS, LANES
from curator_tui.store.cache_files import stamp
from curator_tui.store.columns import COLUMNS, INDEXED, TALLIED
from curator_tui.text import terms

LOCK_WAIT_SECONDS = 120

REVISION = 6
"""Raise this when the fold changes, so that caches are rebuilt."""

TREE = "tree"
"""Among the ids of entries to fold again, this stands for the tree of sections."""

EACH = "(SELECT value FROM json_each(?))"
"""After `IN`, any number of values, given as one JSON list."""

_NARROWED_BY = (
    "lane, status, rank, snoozed_until, kind, issue, withheld, by_hand, imported, created"
)
_TABLES = (
    "CREATE TABLE folders (path TEXT PRIMARY KEY, mtime INTEGER)",
    "CREATE TABLE files (id INTEGER PRIMARY KEY, folder, name, signature, problem)",
    "CREATE UNIQUE INDEX files_by_path ON files (folder, name)",
    "CREATE INDEX damaged_files ON files (problem) WHERE problem IS NOT NULL",
    "CREATE TABLE holdings (file, change, PRIMARY KEY (file, change)) WITHOUT ROWID",
    "CREATE INDEX holdings_by_change ON holdings (change)",
    "CREATE TABLE changes (id TEXT PRIMARY KEY, number, time, actor, branch, verb, undoes,"
    " details, size)",
    "CREATE INDEX changes_in_order ON changes (number, id)",
    "CREATE INDEX changes_by_verb ON changes (verb, number)",
    "CREATE INDEX detailed ON changes (number) WHERE details IS NOT NULL",
    "CREATE INDEX undoings ON changes (undoes) WHERE undoes IS NOT NULL",
    "CREATE TABLE edits (change, position, entry, body)",
    "CREATE INDEX edits_by_change ON edits (change, position)",
    "CREATE INDEX edits_by_entry ON edits (entry)",
    "CREATE TABLE tree_edits (change PRIMARY KEY, body)",
    "CREATE TABLE rendered (change, file, body, PRIMARY KEY (change, file))",
    "CREATE TABLE old_homes (entry PRIMARY KEY, rank, homes)",
    "CREATE TABLE places (entry PRIMARY KEY, place)",
    "CREATE TABLE unfolded (entry UNIQUE)",
    "CREATE TABLE successions (entry, other, PRIMARY KEY (entry, other)) WITHOUT ROWID",
    "CREATE TABLE entries (row INTEGER PRIMARY KEY, "
    + ", ".join(f'"{name}"' for name in COLUMNS)
    + ", document)",
    "CREATE UNIQUE INDEX entries_by_id ON entries (id)",
    f"CREATE INDEX entries_by_lane ON entries ({_NARROWED_BY})",
    # A filter or a sort reads these of a whole lane, which the table holds scattered.
    f"CREATE INDEX entries_listed ON entries ({_NARROWED_BY}, id, actor, tags, gist)",
    "CREATE INDEX entries_by_text ON entries (fingerprint, lane, status, rank)",
    *(
        f'CREATE INDEX entries_by_{name} ON entries ("{name}", lane, status, rank)'
        f' WHERE "{name}" IS NOT NULL'
        for name in INDEXED
    ),
    f"CREATE TABLE tallies (key PRIMARY KEY, size, {', '.join(TALLIED)})",
    f"CREATE VIRTUAL TABLE search USING fts5(words, tokenize='{terms.TOKENIZER}')",
    "CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, row)",
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value)",
    "INSERT INTO meta VALUES ('generation', abs(random() / 2))",
)

_SHAPE = repr((REVISION, terms.REVISION, _TABLES, [list(LANES), list(FIELDS)]))
_NO_SHARED_MEMORY = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL)


class DamagedRowError(sqlite3.DatabaseError):
    """A row of the cache cannot be parsed, which SQLite's own checks do not notice."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def loaded(text: str) -> Any:
    """The JSON of a row. Call it within `Cache.read` or the lock, which rebuild after damage."""
    try:
        return json.loads(text)
    except (ValueError, TypeError) as error:
        raise DamagedRowError(f"a row is damaged: {error}") from None


def _connect(path: Path | str, wait: float = LOCK_WAIT_SECONDS) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
    # SQLite's own lower() knows only ASCII.
    connection.create_function("casefold", 1, lambda text: str(text or "").casefold())
    return connection


def in_memory() -> sqlite3.Connection:
    connection = _connect(":memory:")
    _create_tables(connection)
    return connection


def _create_tables(connection: sqlite3.Connection) -> None:
    try:
        for statement in _TABLES:
            connection.execute(statement)
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise CuratorError(
            "This Python's SQLite lacks FTS5, so install Curator with another Python."
        ) from None


def on_disk(path: Path, wait: float) -> sqlite3.Connection:
    """Open the cache file, emptying one that another version or another place made."""
    try:
        return _open(path, wait, "WAL")
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NO_SHARED_MEMORY:
            raise
    # WAL needs shared memory, which network drives lack. A plain journal locks as well, and a
    # connection that has the file to itself can switch to one without that memory.
    alone = _connect(path, min(wait, 1))
    with contextlib.closing(alone), contextlib.suppress(sqlite3.OperationalError):
        alone.execute("PRAGMA locking_mode = EXCLUSIVE")
        alone.execute("PRAGMA journal_mode = DELETE")
    return _open(path, wait, "DELETE")


def _open(path: Path, wait: float, journal: str) -> sqlite3.Connection:
    connection = _connect(path, wait)
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA synchronous = NORMAL")
        # With the usual 2 MB, a rebuild spills its indexes to disk and slows as they grow.
        connection.execute("PRAGMA cache_size = -12000")
        expected = stamp(path, _SHAPE)
        if _version(connection) != expected:
            _reset(connection, expected, journal)
    except BaseException:
        connection.close()
        raise
    return connection


def wipe(path: Path) -> None:
    """Empty a cache file in place and leave no trace, for those who have it open to fill again."""
    with contextlib.closing(_connect(path, LOCK_WAIT_SECONDS)) as db:
        with contextlib.closing(in_memory()) as empty:
            empty.execute(f"PRAGMA user_version = {stamp(path, _SHAPE)}")
            empty.backup(db)
        (is_blocked, *_) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise sqlite3.OperationalError("another process is still reading it")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _reset(connection: sqlite3.Connection, version: int, journal: str) -> None:
    # Switching modes does not wait for a lock; whoever holds it is making the same switch.
    with contextlib.suppress(sqlite3.OperationalError):
        connection.execute(f"PRAGMA journal_mode = {journal}")
    connection.execute("BEGIN IMMEDIATE")
    if _version(connection) != version:
        found = connection.execute(
            "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view')"
            " AND name NOT LIKE 'sqlite_%' ORDER BY sql NOT LIKE 'CREATE VIRTUAL%'"
        ).fetchall()
        for kind, name in found:
            quoted = name.replace('"', '""')
            connection.execute(f'DROP {kind} IF EXISTS "{quoted}"')
        _create_tables(connection)
        connection.execute(f"PRAGMA user_version = {version}")
    connection.execute("COMMIT")
