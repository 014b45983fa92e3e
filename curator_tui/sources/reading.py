"""Reading other tools' JSON, YAML and SQLite a row at a time, so that a bad row spoils no other."""

import contextlib
import gzip
import io
import re
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, decode, read_limited
from curator_tui.model import times
from curator_tui.model.strings import MAX_TEXT_BYTES, from_json, one_line
from curator_tui.sources.records import Item, Problem, Row, or_problem

MAX_IMPORT_MEGABYTES = 256

LocatedRow = tuple[str, Row] | Problem
"""An object with the file and line that it is on, or the reason why it could not be read."""

# Files joined with `cat` have a byte order mark in the middle.
_BLANK = " \t\r\n\ufeff\x1a\xa0"
_HEAD_BYTES = 128 * 1024
# A string ends with its line, so a lost quote spoils only its own record.
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]')


def read_bytes(path: Path) -> bytes:
    return read_limited(path, MAX_IMPORT_MEGABYTES, "an import file")


def read_text(path: Path) -> str:
    text = decode(read_bytes(path), str(path))[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def head(path: Path) -> str:
    """How a file starts, which is enough to tell its format."""
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        data = stream.read(_HEAD_BYTES)
    # The cut may fall inside a character.
    for cut in (0, 2, 1, 3):
        with contextlib.suppress(CuratorError):
            return decode(data[: len(data) - cut], str(path))[0].lstrip(_BLANK)
    return ""


def head_keys(path: Path) -> set[str]:
    """The JSON keys near the start of a file, at any depth."""
    text = head(path)
    if not (text.startswith(("{", "[")) or path.suffix.lower() in (".json", ".jsonl")):
        return set()
    return {key.lower() for key in re.findall(r'(?<!\\)" ?(\w{1,40}) ?"\s*:', text)}


def files_in(folder: Path, pattern: str) -> list[Path]:
    """The files that match. Links are skipped: one in a cloned repo could lead to any file."""
    return sorted(path for path in folder.glob(pattern) if path.is_file() and not path.is_symlink())


def json_document(path: Path) -> Any:
    return from_json(read_text(path).strip(_BLANK))


def load_yaml(text: str) -> Any:
    """Parse YAML with every scalar left as text, so times keep the spelling that agent-qa needs."""
    import yaml

    if len(text) > MAX_TEXT_BYTES:
        raise CuratorError("its YAML is over the limit of 64 KB")
    try:
        return yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(getattr(error, "problem", None) or str(error), 80)
        where = f": line {mark.line + 1}" if mark else ""
        raise CuratorError(f"not valid YAML ({cause}{where})") from None


def json_objects(path: Path) -> Iterator[LocatedRow]:
    """The objects of a JSONL file, of a JSON array, or the one that the file is."""
    text = read_text(path)
    is_array = re.match(r"\s*\[\s*\{", text)
    if path.suffix.lower() in (".jsonl", ".ndjson") and not is_array:
        return _lines(text, str(path))
    return objects_of(text, str(path))


def objects_of(text: str, name: str) -> Iterator[LocatedRow]:
    bare = text.strip(_BLANK)
    if bare.startswith("["):
        return members(text, name, depth=1)
    if bare.startswith("{") and not re.search(r"(?m)^\{.*\}[ \t]*$", bare):
        return iter([_placed(name, bare)])
    return _lines(text, name)


def _lines(text: str, name: str) -> Iterator[LocatedRow]:
    for number, line in enumerate(io.StringIO(text), start=1):
        if line := line.strip(_BLANK):
            yield _placed(f"{name}, line {number}", line)


def members(text: str, name: str, depth: int) -> Iterator[LocatedRow]:
    """The objects in the arrays that are `depth` brackets deep, each parsed on its own."""
    level = start = counted = 0
    line = 1
    gap: int | None = None  # Where the space before the next member starts, inside such an array.

    def where(offset: int) -> str:
        nonlocal line, counted
        line += text.count("\n", counted, offset)
        counted = offset
        return f"{name}, line {line}"

    for token in _TOKEN.finditer(text):
        mark = token[0][0]
        if mark == '"':
            continue
        if level == depth and gap is not None:
            start = token.start()
            if stray := text[gap:start].lstrip(_BLANK + ","):
                yield Problem(where(start - len(stray)), "not a JSON object")
        level += 1 if mark in "[{" else -1
        if level == depth and mark in "[{":
            gap = token.end() if mark == "[" else None
        elif level == depth and gap is not None:
            gap = token.end()
            yield _placed(where(start), text[start:gap])
    if level:
        yield Problem(where(start), "not valid JSON (a bracket is unmatched from here on)")


def _placed(where: str, text: str) -> LocatedRow:
    try:
        return where, as_row(from_json(text))
    except CuratorError as error:
        return Problem(where, str(error))


def each(
    rows: Iterable[LocatedRow], convert: Callable[[str, Row], Iterable[Item]]
) -> Iterator[Item]:
    """Convert each row with a generator function. A row that it refuses becomes a problem."""
    for placed in rows:
        if isinstance(placed, Problem):
            yield placed
        else:
            yield from or_problem(placed[0], convert(*placed))


def nested(where: str, values: Iterable[Any], noun: str) -> Iterator[LocatedRow]:
    """The objects of a list inside a record."""
    for number, value in enumerate(values, start=1):
        place = f"{where}, {noun} {number}"
        is_object = isinstance(value, dict)
        yield (place, as_row(value)) if is_object else Problem(place, "not a JSON object")


def as_row(value: Any) -> Row:
    """An object, with its keys in lower case."""
    if not isinstance(value, dict):
        raise CuratorError("not a JSON object")
    return {key.strip().lower(): item for key, item in value.items()}


def text_at(row: Row, *keys: str) -> str:
    """The first of these keys that holds any text; else an empty one."""
    for key in keys:
        value = row.get(key)
        if isinstance(value, (dict, list, bool, bytes)):
            raise CuratorError(f"its {key} is not text")
        if value is not None and (text := str(value).replace("\r\n", "\n").strip()):
            return text
    return ""


def needed(row: Row, *keys: str) -> str:
    """Like `text_at`, but refuses a row that has none of the keys."""
    if text := text_at(row, *keys):
        return text
    raise CuratorError(f"it has no {keys[0]}")


def list_at(row: Row, key: str) -> list[Any]:
    value = row.get(key) or []
    if not isinstance(value, list):
        raise CuratorError(f"its {key} is not a list")
    return value


def time_at(row: Row, *keys: str) -> str | None:
    """The first of these keys that holds a time, in Curator's spelling."""
    given = next(filter(None, map(row.get, keys)), None)
    return times.stamp(times.parse_time(given)) if given else None


def success_of(row: Row) -> Any:
    """Whether an outcome was a success, as the source spelt it."""
    if row.get("success") in (None, ""):
        raise CuratorError("it has no success")
    return row["success"]


def kept(row: Row, *keys: str) -> Row:
    """The values of those of these keys that are not empty."""
    return {key: row[key] for key in keys if row.get(key) not in (None, "", [], {})}


# SQLite

_SQLITE_MAGIC = b"SQLite format 3\0"
_SCHEMA_BYTES = MEGABYTE


def database_has_columns(path: Path, *names: str) -> bool:
    """Whether this is a database whose schema, near its start, spells out these names."""
    if not path.is_file():
        return False
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            if stream.read(len(_SQLITE_MAGIC)) != _SQLITE_MAGIC:
                return False
            start = stream.read(_SCHEMA_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
    if (log := Path(f"{path}-wal")).is_file():
        with log.open("rb") as stream:
            start += stream.read(_SCHEMA_BYTES)
    return all(name.encode() in start for name in names)


def database_tables(path: Path, names: Sequence[str]) -> dict[str, list[tuple[str, Row]]]:
    """The rows of these tables, each with its location. A missing table has none."""
    # Even a read-only connection makes files beside a database in WAL mode, so a copy is opened.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        copy.write_bytes(_unpacked(path) if path.suffix == ".gz" else read_bytes(path))
        for suffix in ("-wal", "-journal"):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{copy}{suffix}").write_bytes(read_bytes(Path(f"{path}{suffix}")))
        try:
            with contextlib.closing(sqlite3.connect(copy)) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                db.execute("PRAGMA trusted_schema = OFF")
                schema = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                present = {name for (name,) in schema}
                return {
                    name: _table_rows(db, path, name) if name in present else [] for name in names
                }
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise CuratorError(f"not a readable SQLite database ({error})") from None


def _table_rows(db: sqlite3.Connection, path: Path, table: str) -> list[tuple[str, Row]]:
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
