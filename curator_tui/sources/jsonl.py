"""Curator's own exchange format: one entry a line."""

from collections.abc import Iterator
from pathlib import Path

from curator_tui.model.json_text import to_json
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
    given_id = values.pop("id", None)
    yield Record(_our_id(given_id) if given_id else None, values, where)


def _our_id(given: object) -> str:
    """Ids are hex digits; any other is mapped to some, the same way wherever it is named."""
    text = str(given).strip().lower()
    return text if ID_PATTERN.fullmatch(text) else digest("jsonl", text)


def lines(store: Store) -> Iterator[str]:
    """Every entry, whatever its status, oldest first."""
    return (to_json(entry.to_dict()) + "\n" for entry in store.entries(EVERYTHING))


SOURCE = Source("jsonl", "Curator JSONL", recognise, read)
