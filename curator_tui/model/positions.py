"""Where an entry stands in an instruction file, as the store works it out from the tree."""

from collections.abc import Iterator
from typing import NamedTuple

SECTION_SEPARATOR = " > "


class Position(NamedTuple):
    """An entry's place in one file. JSON output lists these under the key `homes`."""

    path: str
    headings: tuple[str, ...]
    source: str
    """The Markdown with which it was put there."""


def read_positions(records: object) -> Iterator[Position]:
    for record in records if isinstance(records, list) else ():
        # Format 1 also lists places that an entry has left.
        if isinstance(record, dict) and record.get("kind") != "vacated":
            path, headings = record.get("path"), record.get("headings")
            titles = tuple(map(str, headings)) if isinstance(headings, list) else ()
            if isinstance(path, str):
                yield Position(path, titles, str(record.get("source", "")))
