"""What a source hands to the importer, and the reading that all sources share."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model.lanes import Values
from curator_tui.model.text import from_json

MAX_IMPORT_MEGABYTES = 256


class Record(NamedTuple):
    """One entry to be, with values as the source had them."""

    id: str
    """Derived from the source's own identity, so that a second import finds the same entry."""
    values: Values
    where: str
    """File and line, for messages."""


class Problem(NamedTuple):
    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


def read_text(path: Path) -> str:
    return decode(read_limited(path, MAX_IMPORT_MEGABYTES, "an import file"), str(path))[0]


def json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]] | Problem]:
    """Each object of a JSONL file with its place, and a problem for each line that is not one."""
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), start=1):
        # Files joined with `cat` have a byte order mark in the middle.
        if not (line := line.strip(" \t\r\n\ufeff\x1a\xa0")):
            continue
        where = f"{path}, line {number}"
        try:
            value = from_json(line)
        except CuratorError as error:
            yield Problem(where, str(error))
            continue
        yield (where, value) if isinstance(value, dict) else Problem(where, "not a JSON object")
