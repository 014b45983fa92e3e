"""Curator's own exchange format: one entry a line."""

from collections.abc import Iterator
from pathlib import Path

from curator_tui.model.json_text import to_json
from curator_tui.model.positions import read_positions
from curator_tui.model.strings import digest
from curator_tui.sources.reading import each, head_keys, json_objects
from curator_tui.sources.records import Item, Record, Row, Source, Target
from curator_tui.store.change import ID_PATTERN
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.store import Store

_LINKS = ("supersedes", "superseded_by", "thread", "entry", "removes")


def recognise(path: Path) -> bool:
    return "lane" in head_keys(path)


def read(path: Path, _: Target) -> Iterator[Item]:
    return each(json_objects(path), entry)


def entry(where: str, row: Row) -> Iterator[Record]:
    values = row | {link: _our_id(row[link]) for link in _LINKS if row.get(link)}
    given_id, positions = values.pop("id", None), list(read_positions(values.pop("homes", None)))
    # Its place was in another repo's files. Only its headings come along, for their sense.
    if headings := next(filter(any, (position.headings for position in positions)), None):
        values["under"] = list(headings)
    for name in ("in", "shared"):
        values.pop(name, None)
    yield Record(_our_id(given_id) if given_id else None, values, where, reviewed=bool(positions))


def _our_id(given: object) -> str:
    """Ids are hex digits; any other is mapped to some, the same way wherever it is named."""
    text = str(given).strip().lower()
    return text if ID_PATTERN.fullmatch(text) else digest("jsonl", text)


def lines(store: Store) -> Iterator[str]:
    """Every entry, whatever its status, oldest first."""
    for entry in store.entries(EVERYTHING):
        # A successor has no position of its own, but stands under its predecessor's headings.
        inherited = {"under": list(entry.headings)} if entry.files and not entry.positions else {}
        yield to_json(entry.to_dict() | inherited) + "\n"


SOURCE = Source("jsonl", "Curator JSONL", recognise, read)
