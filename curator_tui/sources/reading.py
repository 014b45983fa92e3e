"""Reading JSON that other tools wrote, a record at a time, so that one bad record stays one."""

import contextlib
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model import times
from curator_tui.model.json_text import from_json
from curator_tui.model.strings import MAX_TEXT_BYTES, one_line
from curator_tui.sources.records import Item, Problem, Row, guarded

MAX_IMPORT_MEGABYTES = 256

Placed = tuple[str, Row] | Problem
"""An object with its file and line, or why there is none."""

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
    """Links are not followed: one in a cloned repo could draw in any file on this machine."""
    return sorted(path for path in folder.glob(pattern) if path.is_file() and not path.is_symlink())


def json_document(path: Path) -> Any:
    return from_json(read_text(path).strip(_BLANK))


def load_yaml(text: str) -> Any:
    """Every scalar stays text, so times keep the spelling that agent-qa insists on."""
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


def json_objects(path: Path) -> Iterator[Placed]:
    """The objects of a JSONL file, of a JSON array, or the one that the file is."""
    text = read_text(path)
    is_array = re.match(r"\s*\[\s*\{", text)
    if path.suffix.lower() in (".jsonl", ".ndjson") and not is_array:
        return _lines(text, str(path))
    return objects_of(text, str(path))


def objects_of(text: str, name: str) -> Iterator[Placed]:
    bare = text.strip(_BLANK)
    if bare.startswith("["):
        return members(text, name, depth=1)
    if bare.startswith("{") and not re.search(r"(?m)^\{.*\}[ \t]*$", bare):
        return iter([_placed(name, bare)])
    return _lines(text, name)


def _lines(text: str, name: str) -> Iterator[Placed]:
    for number, line in enumerate(io.StringIO(text), start=1):
        if line := line.strip(_BLANK):
            yield _placed(f"{name}, line {number}", line)


def members(text: str, name: str, depth: int) -> Iterator[Placed]:
    """The members of the arrays that stand `depth` brackets deep."""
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


def _placed(where: str, text: str) -> Placed:
    try:
        return where, as_row(from_json(text))
    except CuratorError as error:
        return Problem(where, str(error))


def each(rows: Iterable[Placed], convert: Callable[[str, Row], Iterable[Item]]) -> Iterator[Item]:
    """Convert objects with a generator function; one that it refuses becomes a problem."""
    for placed in rows:
        if isinstance(placed, Problem):
            yield placed
        else:
            yield from guarded(placed[0], convert(*placed))


def nested(where: str, values: Iterable[Any], noun: str) -> Iterator[Placed]:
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


def kept(row: Row, *keys: str) -> Row:
    """Row that no lane has a field for, but that are worth keeping."""
    return {key: row[key] for key in keys if row.get(key) not in (None, "", [], {})}
