"""Reading another tool's SQLite file without touching it."""

import contextlib
import gzip
import sqlite3
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE
from curator_tui.sources.reading import MAX_IMPORT_MEGABYTES, read_bytes
from curator_tui.sources.records import Row

_MAGIC = b"SQLite format 3\0"
_SCHEMA_BYTES = MEGABYTE


def has_columns(path: Path, *names: str) -> bool:
    """Whether this is a database whose schema, near its start, spells out these names."""
    if not path.is_file():
        return False
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            if stream.read(len(_MAGIC)) != _MAGIC:
                return False
            start = stream.read(_SCHEMA_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
    if (log := _beside(path, "-wal")).is_file():
        with log.open("rb") as stream:
            start += stream.read(_SCHEMA_BYTES)
    return all(name.encode() in start for name in names)


def tables(path: Path, names: Sequence[str]) -> dict[str, list[tuple[str, Row]]]:
    """The rows of those tables that exist, each with its place."""
    # Even a read-only connection makes files beside a database in WAL mode, so a copy is opened.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        copy.write_bytes(_unpacked(path) if path.suffix == ".gz" else read_bytes(path))
        for suffix in ("-wal", "-journal"):
            with contextlib.suppress(FileNotFoundError):
                _beside(copy, suffix).write_bytes(read_bytes(_beside(path, suffix)))
        try:
            with contextlib.closing(sqlite3.connect(copy)) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                db.execute("PRAGMA trusted_schema = OFF")
                schema = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                present = {name for (name,) in schema}
                return {name: _rows(db, path, name) if name in present else [] for name in names}
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise CuratorError(f"not a readable SQLite database ({error})") from None


def _rows(db: sqlite3.Connection, path: Path, table: str) -> list[tuple[str, Row]]:
    cursor = db.execute(f'SELECT * FROM "{table}"')
    columns = [column[0].lower() for column in cursor.description]
    return [
        (
            f"{path}, table {table}, row {number}",
            {key: v for key, v in zip(columns, row, strict=True) if not isinstance(v, bytes)},
        )
        for number, row in enumerate(cursor, start=1)
    ]


def _unpacked(path: Path) -> bytes:
    limit = MAX_IMPORT_MEGABYTES * MEGABYTE
    try:
        with gzip.open(path) as stream:
            data = stream.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CuratorError(f"not a valid gzip file ({error})") from None
    if len(data) > limit:
        raise CuratorError(f"it unpacks to over the limit of {MAX_IMPORT_MEGABYTES} MB")
    return data


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)
