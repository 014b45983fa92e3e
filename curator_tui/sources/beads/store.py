"""A `.beads` folder, or any one file that beads writes."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.sources import databases
from curator_tui.sources.beads import issues, older, program, rows
from curator_tui.sources.reading import (
    as_row,
    each,
    files_in,
    head,
    head_keys,
    json_document,
    json_objects,
    needed,
    text_at,
)
from curator_tui.sources.records import Item, Notice, Problem, Record, Row, Source, Target, guarded

FOLDER = ".beads"
_ISSUE_FILES = ("issues.jsonl", "beads.jsonl", "bd.jsonl")
_OTHER_FILES = (
    *("*.db", "backup/comments.jsonl", "backup/issues.jsonl", "backup/config.jsonl"),
    *("context.json", "outcomes.jsonl"),
)
_MEMORY_KEY = "kv.memory."
_MARKS = (
    *({"issue_type"}, {"issue_id"}, {"_type", "key"}, {"_schema"}),
    *({"id", "title", "comments"}, {"id", "ts", "by"}),
)


def find(root: Path) -> Iterator[Path]:
    yield root / FOLDER


def recognise(path: Path) -> bool:
    if path.is_dir():
        return path.name == FOLDER or any(files_in(path, name) for name in _ISSUE_FILES)
    keys = head_keys(path)
    is_issue = keys >= {"id", "title", "status"} and "content" not in keys
    return (
        is_issue
        or any(marks <= keys for marks in (*_MARKS, {"issue", "success"}))
        or _is_context(path)
        or _is_memories(path)
        or _is_settings(path)
        or _is_database(path)
    )


def _is_context(path: Path) -> bool:
    by_issue = r'(?i)\{\s*"[^"]+-[^"]+"\s*:\s*(\{\s*"(notes|findings|decisions)"|\[\s*\{\s*"date")'
    return path.name == "context.json" or bool(re.match(by_issue, head(path)))


def _is_memories(path: Path) -> bool:
    """`bd memories --json` has no key of its own, so it is known by its name."""
    is_named = "memories" in path.stem.lower() and path.suffix == ".json"
    return is_named and head(path).startswith("{") and "_type" not in head_keys(path)


def _is_settings(path: Path) -> bool:
    """A backup keeps memories among its settings."""
    return path.name == "config.jsonl" and head_keys(path) >= {"key", "value"}


def _is_database(path: Path) -> bool:
    return databases.has_columns(path, "issue_type", "issue_id")


def read(path: Path, target: Target) -> Iterator[Item]:
    items = _read_folder(path, target) if path.is_dir() else _read_file(path)
    # The first copy of a record is the freshest; the later ones are its mirrors.
    found: dict[object, Item] = {}
    for item in items:
        found.setdefault(item.id if isinstance(item, Record) else item, item)
    yield from issues.without_bulk_closings(found.values())
    if not found:
        yield Notice(
            f"{path} holds no comments or memories. Many versions of beads leave comments out of"
            " their exports: with `bd` installed, import the .beads folder."
        )


def _read_folder(folder: Path, target: Target) -> Iterator[Item]:
    store = _redirected(folder)
    files = [file for name in (*_exports(store), *_OTHER_FILES) for file in files_in(store, name)]
    if folder.name == FOLDER and target.runs_programs and program.is_installed():
        try:
            yield from program.read(folder.absolute().parent, target.progress)
        except (CuratorError, OSError) as error:
            failed = Notice(f"Only the files in {folder} were read, as {error}")
            yield failed if files else Problem(str(folder), str(error))
    elif any((store / name).is_dir() for name in ("dolt", "embeddeddolt")):
        yield Notice(f"{folder} is a Dolt store, so its files may be stale. Install `bd` for all.")
    for file in sorted(dict.fromkeys(files), key=lambda file: file.suffix != ".db"):
        if file.suffix != ".db" or _is_database(file):
            yield from guarded(file, _read_file(file))


def _redirected(folder: Path) -> Path:
    with contextlib.suppress(OSError, ValueError):
        lines = map(str.strip, head(folder / "redirect").splitlines())
        if named := next((line for line in lines if line and not line.startswith("#")), ""):
            moved = folder.parent / named
            return moved if moved.is_dir() and recognise(moved) else folder
    return folder


def _exports(folder: Path) -> tuple[str, ...]:
    with contextlib.suppress(CuratorError, OSError):
        named = text_at(as_row(json_document(folder / "metadata.json")), "jsonl_export")
        if re.fullmatch(r"\w[\w.-]{0,100}", named):
            return (named, *_ISSUE_FILES)
    return _ISSUE_FILES


def _read_file(path: Path) -> Iterator[Item]:
    if _is_database(path):
        yield from _read_database(path)
    elif _is_context(path):
        yield from older.context(path)
    elif path.name == "config.jsonl":
        yield from each(json_objects(path), _setting)
    else:
        yield from each(json_objects(path), rows.memories if _is_memories(path) else _any_row)


def _any_row(where: str, row: Row) -> Iterator[Item]:
    is_outcome = "issue" in row or ("success" in row and "text" not in row)
    return older.outcome(where, row) if is_outcome else rows.convert(where, row)


def _read_database(path: Path) -> Iterator[Item]:
    tables = databases.tables(path, ("issues", "labels", "comments", "config"))
    by_id: dict[object, Row] = {
        issue.get("id"): issue | {"labels": []} for _, issue in tables["issues"]
    }
    for _, row in tables["labels"]:
        if row.get("issue_id") in by_id:
            by_id[row.get("issue_id")]["labels"].append(row.get("label"))
    for where, row in tables["comments"]:
        yield from guarded(where, rows.comment(by_id.get(row.get("issue_id"), {}), where, row))
    for where, row in tables["issues"]:
        yield from guarded(where, issues.records(where, by_id[row.get("id")]))
    yield from each(tables["config"], _setting)


def _setting(where: str, row: Row) -> Iterator[Record]:
    if (key := text_at(row, "key")).startswith(_MEMORY_KEY):
        yield rows.memory(where, key.removeprefix(_MEMORY_KEY), needed(row, "value"))


SOURCE = Source(rows.NAME, "beads", recognise, read, find)
