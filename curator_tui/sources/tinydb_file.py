"""Importing and exporting stock TinyDB's file: a table of numbered documents for each lane."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.model.lanes import LANES
from curator_tui.model.strings import one_line
from curator_tui.sources import jsonl
from curator_tui.sources.reading import as_row, each, head, json_document
from curator_tui.sources.records import Item, Problem, Row, Source, Target
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.store import Store

_DEFAULT_TABLE = "_default"
_TABLE = r'\s*"[^"]*"\s*:\s*\{\s*'
_START = rf'\{{(?:{_TABLE}\}}\s*,)*{_TABLE}(?:"\d+"\s*:\s*\{{|\}}\s*\}}\s*$)'


def recognise(path: Path) -> bool:
    return bool(re.match(_START, head(path)))


def read(path: Path, _: Target) -> Iterator[Item]:
    for table, documents in as_row(json_document(path)).items():
        where = f"{path}, table {one_line(table, 40)}"
        if not isinstance(documents, dict):
            yield Problem(where, "not a table of documents")
            continue
        lane = {} if table == _DEFAULT_TABLE else {"lane": table}
        for number, document in documents.items():
            place = f"{where}, document {one_line(number, 20)}"
            if isinstance(document, dict):
                yield from each([(place, lane | as_row(document))], jsonl.entry)
            else:
                yield Problem(place, "not a JSON object")


def lines(store: Store) -> Iterator[str]:
    tables: dict[str, dict[str, Row]] = {lane: {} for lane in LANES}
    for entry in store.entries(EVERYTHING):
        table = tables[entry.lane]
        table[str(len(table) + 1)] = entry.to_dict()
    # ASCII, because TinyDB opens a file in the platform's encoding.
    yield json.dumps(tables, indent=2) + "\n"


SOURCE = Source("tinydb", "TinyDB", recognise, read)
