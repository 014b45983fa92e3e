"""ALMA's five kinds of memory: importing its JSON files or its database, and removing rows."""

import contextlib
import glob
import json
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.git import main_checkout
from curator_tui.instructions.plan import FileChange
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import PREFERENCE
from curator_tui.model.names import LaneName
from curator_tui.model.strings import digest, fingerprint, from_json, one_line, plural
from curator_tui.review.memory_files import Removal
from curator_tui.sources.importer import is_as_imported
from curator_tui.sources.local_paths import fully_read, place_of, shown_path
from curator_tui.sources.reading import (
    LocatedRow,
    as_row,
    database_has_columns,
    database_tables,
    each,
    files_in,
    head,
    head_keys,
    json_document,
    json_objects,
    kept,
    load_yaml,
    needed,
    read_bytes,
    read_text,
    success_of,
    text_at,
    time_at,
)
from curator_tui.sources.records import Item, Notice, Problem, Record, Row, Target, or_problem

NAME = "alma"
_FOLDER = ".alma"
_CONFIG = "config.yaml"
_DATABASE = "alma.db"
_NO_ALTERNATIVE = "[to be determined"
_LASTING: tuple[LaneName, ...] = ("fact", "heuristic", "preference", "anti-pattern")
"""What is retired here once ALMA deletes it. It also deletes old outcomes, which still happened."""


def _outcome(row: Row) -> Row:
    milliseconds = text_at(row, "duration_ms")
    return {
        "lane": "outcome",
        "text": needed(row, "task_description"),
        "success": success_of(row),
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


# ALMA has a file or table for each kind. By its name: the keys that identify it, and its reader.
_STORES = {
    "outcomes": ({"task_description", "strategy_used"}, _outcome),
    "heuristics": ({"condition", "strategy"}, _heuristic),
    "preferences": ({"preference", "user_id"}, _preference),
    "domain_knowledge": ({"fact", "domain"}, _fact),
    "anti_patterns": ({"pattern", "why_bad"}, _anti_pattern),
}


def find(root: Path) -> Iterator[Path]:
    yield root / _FOLDER


def _settings(folder: Path) -> Row:
    with contextlib.suppress(CuratorError, OSError):
        config = as_row(load_yaml(read_text(folder / _CONFIG)))
        named = as_row(config.get("alma", config))
        return {key: text_at(named, key) for key in ("project_id", "storage_dir", "db_name")}
    return {}


def recognise(path: Path) -> bool:
    return any(_store_of(file) or _is_database(file) for file in _files(path) if file.is_file())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    settings = _settings(path)
    database = glob.escape(Path(settings.get("db_name") or _DATABASE).name or _DATABASE)
    names = (database, *(f"{store}.json" for store in _STORES))
    # ALMA takes storage_dir from where it runs, which is above its own folder.
    moved = os.path.expanduser(settings.get("storage_dir") or ".")
    starts = (path.absolute().parent, path) if moved != "." else ()
    for folder in (*(start / moved for start in starts), path):
        if found := [file for name in names for file in files_in(folder, name)]:
            return found
    return []


def _is_database(path: Path) -> bool:
    return path.name == _DATABASE or database_has_columns(path, "strategy_used")


def _store_of(path: Path) -> str | None:
    keys = head_keys(path)
    if not keys and path.stem in _STORES and head(path).startswith("["):
        return path.stem
    return next((store for store, (marks, _) in _STORES.items() if marks <= keys), None)


def read(path: Path, target: Target) -> Iterator[Item]:
    files = _files(path)
    rows = [row for file in files for row in or_problem(file, _read_file(file))]
    yield from (row for row in rows if isinstance(row, Problem))
    stored = [row for row in rows if not isinstance(row, Problem)]
    projects = Counter(_project_of(placed) for _, placed in stored)
    ours = ("", _our_project(path, target, projects.keys() - {""}))
    place, items, left_out = place_of(path, target), list[Item](), list[str]()
    for store, placed in stored:
        for item in each([placed], partial(_record, store, place)):
            if _project_of(placed) in ours:
                items.append(item)
            elif isinstance(item, Record):
                left_out.append(str(item.id))
    if others := {name: count for name, count in projects.items() if name not in ours}:
        yield Notice(
            f"{path}: left out {plural(sum(others.values()), 'record')} of"
            f" {one_line(', '.join(sorted(others)))}. Use --project if one of those is this repo."
        )
    yield from (item for item in items if not _is_in(item, "heuristic"))
    yield from _merged_heuristics([item for item in items if isinstance(item, Record)])
    # ALMA empties a file before it writes it again, and a bad record may be any that seems gone.
    is_sound = not any(isinstance(item, Problem) for item in (*rows, *items))
    if is_sound and all(_is_database(file) or head(file) for file in files):
        yield from fully_read(NAME, path, target, _FOLDER, _LASTING, left_out)


def _project_of(placed: LocatedRow) -> str:
    """The project that a row belongs to. Empty for a preference, which belongs to none."""
    return "" if isinstance(placed, Problem) else str(placed[1].get("project_id") or "").lower()


def _our_project(path: Path, target: Target, present: set[str]) -> str:
    """Which of the projects that are present in the store is this repo."""
    folder = path if path.is_dir() else path.parent
    # The repo's own config.yaml counts for a store elsewhere, if that holds the project it names.
    own = _settings(target.root / _FOLDER).get("project_id", "").lower()
    # --project may be meant for another tool, so it does not filter a store of one project.
    asked = target.project if len(present) > 1 or str(target.project).lower() in present else None
    named = asked or _settings(folder).get("project_id") or (own in present and own)
    only = next(iter(present)) if len(present) == 1 else None
    return str(named or only or main_checkout(target.root).name).lower()


def _read_file(path: Path) -> Iterator[tuple[str, LocatedRow]]:
    """Each row with the name of its store."""
    if _is_database(path):
        for store, rows in database_tables(path, list(_STORES)).items():
            yield from ((store, row) for row in rows)
    else:
        store = path.stem if path.stem in _STORES else _store_of(path) or "outcomes"
        yield from ((store, row) for row in json_objects(path))


def _record(store: str, place: str, where: str, row: Row) -> Iterator[Record]:
    values: Row = _STORES[store][1](row) | {
        "actor": text_at(row, "agent") or NAME,
        "created": time_at(row, "created_at", "timestamp", "last_verified"),
        "updated": time_at(row, "last_validated", "last_seen"),
        "origin": {"place": place},
    }
    if text_at(row, "verification_status").lower() == "contradicted":
        why = text_at(row, "verification_reason", "contradicting_source")
        values |= {"status": "deprecated", "status_why": why or "It was contradicted in ALMA."}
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


def _merged_heuristics(records: list[Record]) -> Iterator[Record]:
    """One record for each set of duplicate heuristics, with its outcomes as evidence.

    The duplicates count the same outcomes, so the newest one's counts are the totals.
    """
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


def plan_removal(path: Path, entries: Sequence[Entry], target: Target) -> Removal:
    """Take the entries' rows out of the JSON files. A database is left to ALMA, for its index."""
    wanted = {str(e.origin.get("first") or e.id): e for e in entries if e.lane in _LASTING}
    found: list[Entry] = []
    changes: dict[Path, FileChange] = {}
    advice: list[str] = []
    for file in _files(path) if wanted else ():
        rows, name = _rows_of(file, wanted, target), shown_path(file, target.root)
        if rows and (left := _without_rows(file, rows)):
            found += rows.values()
            changes[file] = FileChange(name, read_bytes(file), left)
        elif rows:
            advice.append(f"ALMA still serves this. Delete {', '.join(rows)} from {name} in ALMA.")
    return Removal(found, changes, advice=tuple(advice))


def _rows_of(file: Path, wanted: dict[str, Entry], target: Target) -> dict[str, Entry]:
    """By ALMA's id, the entries whose rows still say what was imported."""
    found = {}
    with contextlib.suppress(CuratorError, OSError):
        for store, placed in _read_file(file):
            for item in each([placed], partial(_record, store, "")):
                entry = wanted.get(str(item.id)) if isinstance(item, Record) else None
                if entry and isinstance(item, Record) and is_as_imported(item, entry, target):
                    found[text_at(as_row(placed[1]), "id")] = entry
    return found


def _without_rows(file: Path, ids: Container[str]) -> bytes | None:
    """A JSON file as ALMA would write it without them. None for any other file."""
    with contextlib.suppress(CuratorError):
        if not _is_database(file) and isinstance(rows := json_document(file), list):
            left = [row for row in rows if text_at(as_row(row), "id") not in ids]
            return json.dumps(left, indent=2).encode()
    return None
