"""The two formats in which Curator both exports and imports a whole store."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.model.entry import read_positions
from curator_tui.model.lanes import LANES
from curator_tui.model.strings import digest, one_line, to_json
from curator_tui.sources.reading import as_row, each, head, head_keys, json_document, json_objects
from curator_tui.sources.records import Item, Problem, Record, Row, Source, Target
from curator_tui.store.change import ID_PATTERN
from curator_tui.store.store import EVERYTHING, Store

# Curator's JSONL: one entry a line

_LINKS = ("supersedes", "superseded_by", "covered_by", "thread", "entry", "about", "removes")


def _is_jsonl(path: Path) -> bool:
    return "lane" in head_keys(path)


def _read_jsonl(path: Path, _: Target) -> Iterator[Item]:
    return each(json_objects(path), _record)


def _record(where: str, row: Row) -> Iterator[Record]:
    values = row | {link: _our_id(row[link]) for link in _LINKS if row.get(link)}
    given_id, positions = values.pop("id", None), list(read_positions(values.pop("homes", None)))
    # Its place was in another repo's files. Only its headings come along, for their sense.
    if headings := next(filter(any, (position.headings for position in positions)), None):
        values["under"] = list(headings)
    for name in ("in", "shared"):
        values.pop(name, None)
    yield Record(_our_id(given_id) if given_id else None, values, where, reviewed=bool(positions))


def _our_id(given: object) -> str:
    """An id in hex digits. Any other is mapped to one, the same way wherever it is named."""
    text = str(given).strip().lower()
    return text if ID_PATTERN.fullmatch(text) else digest("jsonl", text)


def jsonl_lines(store: Store) -> Iterator[str]:
    """Every entry, whatever its status, oldest first."""
    for entry in store.entries(EVERYTHING):
        # A successor has no position of its own, but stands under its predecessor's headings.
        inherited = {"under": list(entry.headings)} if entry.files and not entry.positions else {}
        yield to_json(entry.to_dict() | inherited) + "\n"


JSONL = Source("jsonl", "Curator JSONL", _is_jsonl, _read_jsonl)


# Stock TinyDB's file: a table of numbered documents for each lane

_DEFAULT_TABLE = "_default"
_TABLE = r'\s*"[^"]*"\s*:\s*\{\s*'
_START = rf'\{{(?:{_TABLE}\}}\s*,)*{_TABLE}(?:"\d+"\s*:\s*\{{|\}}\s*\}}\s*$)'


def _is_tinydb(path: Path) -> bool:
    return bool(re.match(_START, head(path)))


def _read_tinydb(path: Path, _: Target) -> Iterator[Item]:
    for table, documents in as_row(json_document(path)).items():
        where = f"{path}, table {one_line(table, 40)}"
        if not isinstance(documents, dict):
            yield Problem(where, "not a table of documents")
            continue
        lane = {} if table == _DEFAULT_TABLE else {"lane": table}
        for number, document in documents.items():
            place = f"{where}, document {one_line(number, 20)}"
            if isinstance(document, dict):
                yield from each([(place, lane | as_row(document))], _record)
            else:
                yield Problem(place, "not a JSON object")


def tinydb_lines(store: Store) -> Iterator[str]:
    tables: dict[str, dict[str, Row]] = {lane: {} for lane in LANES}
    for entry in store.entries(EVERYTHING):
        table = tables[entry.lane]
        table[str(len(table) + 1)] = entry.to_dict()
    # ASCII, because TinyDB opens a file in the platform's encoding.
    yield json.dumps(tables, indent=2) + "\n"


TINYDB = Source("tinydb", "TinyDB", _is_tinydb, _read_tinydb)
