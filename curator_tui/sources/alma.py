"""ALMA's five kinds of memory, from its JSON files or its SQLite database."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.json_text import from_json
from curator_tui.model.lanes import PREFERENCE
from curator_tui.model.strings import digest, fingerprint
from curator_tui.sources import databases
from curator_tui.sources.reading import (
    Placed,
    each,
    files_in,
    head,
    head_keys,
    json_objects,
    kept,
    needed,
    text_at,
    time_at,
)
from curator_tui.sources.records import Item, Record, Row, Source, Target, guarded

NAME = "alma"
_DATABASE = "alma.db"
_NO_ALTERNATIVE = "[to be determined"


def _outcome(row: Row) -> Row:
    if row.get("success") in (None, ""):
        raise CuratorError("it has no success")
    milliseconds = text_at(row, "duration_ms")
    return {
        "lane": "outcome",
        "text": needed(row, "task_description"),
        "success": row["success"],
        "strategy": text_at(row, "strategy_used"),
        "task_type": text_at(row, "task_type"),
        "agent": row.get("agent"),
        "duration": milliseconds and f"{milliseconds}ms",
        "error": row.get("error_message"),
        "feedback": row.get("user_feedback"),
    }


def _heuristic(row: Row) -> Row:
    return {
        "lane": "heuristic",
        "text": needed(row, "strategy"),
        "condition": text_at(row, "condition"),
        **kept(row, "confidence", "occurrence_count", "success_count"),
    }


def _preference(row: Row) -> Row:
    try:
        category = PREFERENCE.parse({"category": row.get("category")})
    except CuratorError:
        category = {"tags": [text_at(row, "category")]}
    is_stated = text_at(row, "source").lower() in ("explicit_instruction", "")
    return {
        "lane": "preference",
        "text": needed(row, "preference"),
        "user": row.get("user_id"),
        "source": "stated" if is_stated else "inferred",
        **category,
        **kept(row, "confidence"),
    }


def _fact(row: Row) -> Row:
    details = kept(row, "domain", "source", "confidence")
    return {"lane": "fact", "text": needed(row, "fact"), **details}


def _anti_pattern(row: Row) -> Row:
    instead = text_at(row, "better_alternative")
    return {
        "lane": "anti-pattern",
        "text": needed(row, "pattern"),
        "why": row.get("why_bad"),
        "instead": None if instead.lower().startswith(_NO_ALTERNATIVE) else instead,
        **kept(row, "occurrence_count"),
    }


# By store name: keys that tell its file from any other, and its conversion.
_STORES = {
    "outcomes": ({"task_description", "strategy_used"}, _outcome),
    "heuristics": ({"condition", "strategy"}, _heuristic),
    "preferences": ({"preference", "user_id"}, _preference),
    "domain_knowledge": ({"fact", "domain"}, _fact),
    "anti_patterns": ({"pattern", "why_bad"}, _anti_pattern),
}


def find(root: Path) -> Iterator[Path]:
    yield root / ".alma"


def recognise(path: Path) -> bool:
    return any(_store_of(file) or _is_database(file) for file in _files(path) if file.is_file())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    names = (_DATABASE, *(f"{store}.json" for store in _STORES))
    return [file for name in names for file in files_in(path, name)]


def _is_database(path: Path) -> bool:
    return path.name == _DATABASE or databases.has_columns(path, "strategy_used")


def _store_of(path: Path) -> str | None:
    keys = head_keys(path)
    if not keys and path.stem in _STORES and head(path).startswith("["):
        return path.stem
    return next((store for store, (marks, _) in _STORES.items() if marks <= keys), None)


def read(path: Path, _: Target) -> Iterator[Item]:
    items = [item for file in _files(path) for item in guarded(file, _read_file(file))]
    yield from (item for item in items if not _is_in(item, "heuristic"))
    yield from _folded([item for item in items if isinstance(item, Record)])


def _read_file(path: Path) -> Iterator[Item]:
    if _is_database(path):
        for store, rows in databases.tables(path, list(_STORES)).items():
            yield from _records(store, rows)
    else:
        store = path.stem if path.stem in _STORES else _store_of(path) or "outcomes"
        yield from _records(store, json_objects(path))


def _records(store: str, rows: Iterable[Placed]) -> Iterator[Item]:
    return each(rows, partial(_record, store))


def _record(store: str, where: str, row: Row) -> Iterator[Record]:
    values: Row = _STORES[store][1](row) | {
        "actor": text_at(row, "agent") or NAME,
        "created": time_at(row, "created_at", "timestamp", "last_verified"),
        "updated": time_at(row, "last_validated", "last_seen"),
    }
    if isinstance(row.get("metadata"), str):
        with contextlib.suppress(CuratorError):
            row = row | {"metadata": from_json(row["metadata"])}
    values |= kept(row, "metadata", "verification_status", "verification_reason")
    if store == "heuristics":
        # ALMA adds a row each time that a strategy works again, so a row's id identifies nothing.
        identity = [fingerprint(values["condition"]), fingerprint(values["text"])]
    else:
        identity = [needed(row, "id").lower()]
    yield Record(digest(NAME, store, *identity), values, where, NAME)


def _is_in(item: Item, lane: str) -> bool:
    return isinstance(item, Record) and item.values["lane"] == lane


def _folded(records: list[Record]) -> Iterator[Record]:
    """One heuristic for its duplicates. They count the same outcomes, so the newest has it all."""
    copies: dict[str | None, list[Record]] = defaultdict(list)
    evidence: dict[tuple[str, str], list[str | None]] = defaultdict(list)
    for record in records:
        values = record.values
        if _is_in(record, "heuristic"):
            copies[record.id].append(record)
        elif _is_in(record, "outcome"):
            condition = fingerprint(f"task type: {values['task_type']}")
            evidence[condition, fingerprint(values["strategy"])].append(record.id)
    for same in copies.values():
        same.sort(key=lambda record: record.values["created"] or "")
        first, newest = same[0].values, same[-1]
        values = newest.values | {name: first[name] for name in ("text", "condition", "created")}
        values["evidence"] = evidence[fingerprint(first["condition"]), fingerprint(first["text"])]
        yield newest._replace(values=values)


SOURCE = Source(NAME, "ALMA", recognise, read, find)
