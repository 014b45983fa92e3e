"""Blackbox's folders and files, and which of their records belong to this project."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.git import main_checkout
from curator_tui.model.strings import one_line, plural
from curator_tui.sources.blackbox import references, rows
from curator_tui.sources.reading import (
    each,
    files_in,
    head,
    head_keys,
    json_objects,
    members,
    read_text,
    text_at,
)
from curator_tui.sources.records import Item, Notice, Record, Row, Source, Target, guarded

FOLDER = ".bbox"
_CENTRAL_FILES = tuple(
    f"blackbox-{name}.json" for name in ("knowledge", "threads", "notes", "pins")
)
_FILES = (
    *("knowledge/*.json", "record/thread-*.json", *_CENTRAL_FILES),
    *("packets/**/packet-*.json", "memories/*.md", "system-memories/*.md"),
)
# Tried in order: the keys that tell a kind of record, and its conversion.
_KINDS: tuple[tuple[set[str], Callable[[str, Row], Iterable[Record]]], ...] = (
    ({"domain", "rules"}, references.packet),
    ({"topic", "status"}, rows.thread),
    ({"body", "kind"}, rows.note),
    ({"content", "category"}, rows.knowledge),
    ({"content", "target"}, rows.pin),
)


def find(root: Path) -> Iterator[Path]:
    yield root / FOLDER
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    yield Path(os.environ.get("BLACKBOX_STATE_DIR") or Path(state, "blackbox"))


def recognise(path: Path) -> bool:
    if path.is_dir():
        return path.name == FOLDER or any(files_in(path, name) for name in _CENTRAL_FILES)
    if path.suffix == ".md":
        return head(path).startswith("+++")
    keys = head_keys(path)
    return path.name in _CENTRAL_FILES or any(marks | {"id"} <= keys for marks, _ in _KINDS)


def read(path: Path, target: Target) -> Iterator[Item]:
    files = [file for name in _FILES for file in files_in(path, name)] if path.is_dir() else [path]
    project = _Project(target)
    items = [item for file in files for item in guarded(file, _read_file(file, project))]
    # Ours also links from the successor back, which is what lets approval retire the old one.
    replaces = {i.values.get("superseded_by"): i.id for i in items if isinstance(i, Record)}
    for item in items:
        if isinstance(item, Record) and item.id in replaces:
            item.values["supersedes"] = replaces[item.id]
    yield from items
    yield from project.notices(path)


def _read_file(path: Path, project: "_Project") -> Iterator[Item]:
    if path.suffix == ".md":
        yield from references.memory(path)
    elif path.name in _CENTRAL_FILES or _is_central(path):
        text = read_text(path)
        if text.strip() and not head(path).startswith("{"):
            raise CuratorError("not a JSON object")
        yield from each(members(text, str(path), depth=2), project.convert)
    else:
        yield from each(json_objects(path), project.convert_file)


def _is_central(path: Path) -> bool:
    start = r'(?i)\{\s*("version"\s*:[^,]*,\s*)?"(entries|notes|threads|pins)"\s*:\s*\[\s*[{\]]'
    return bool(re.match(start, head(path)))


def _convert(where: str, row: Row) -> Iterator[Record]:
    convert = next((convert for marks, convert in _KINDS if marks <= row.keys()), rows.knowledge)
    yield from convert(where, row)


class _Project:
    """Lets through what belongs in the target store, and counts the rest."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._roots = {target.root, main_checkout(target.root)}
        self._left_out: Counter[str] = Counter()
        starts = map(head, files_in(target.root / FOLDER, "knowledge/*.json"))
        self._ids = set(re.findall(r'"project_id"\s*:\s*"(\w+)"', "".join(starts)))

    def convert(self, where: str, row: Row) -> Iterator[Record]:
        named = text_at(row, "project", "project_id")
        wanted = not named if self._target.scope == "global" else self._is_ours(row)
        if wanted:
            yield from _convert(where, row)
        else:
            self._left_out[named] += 1

    def convert_file(self, where: str, row: Row) -> Iterator[Record]:
        """A file of its own is taken, unless it is a packet that names another project."""
        is_claimed = "rules" in row and row.get("project")
        yield from (self.convert if is_claimed else _convert)(where, row)

    def _is_ours(self, row: Row) -> bool:
        path, project_id = text_at(row, "project"), text_at(row, "project_id")
        name = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
        if self._target.project:
            return self._target.project in (path, name, project_id)
        if not path or project_id in self._ids:
            return project_id in self._ids
        if os.path.isdir(path):
            return Path(path).resolve() in self._roots
        # The store came from another machine, or the checkout has moved.
        return name in {root.name for root in self._roots}

    def notices(self, path: Path) -> Iterator[Notice]:
        if unscoped := self._left_out.pop("", 0):
            yield Notice(
                f"{path}: left out {plural(unscoped, 'record')} of no project."
                " --global takes those into your own store."
            )
        if others := self._left_out.total():
            names = one_line(", ".join(sorted(self._left_out)))
            how = "Leave out --global" if self._target.scope == "global" else "Use --project"
            yield Notice(
                f"{path}: left out {plural(others, 'record')} of {names}."
                f" {how} if one of those is this repo."
            )


SOURCE = Source(
    rows.NAME, "Blackbox", recognise, read, find, own_files=r"(thread-|packet-)?[0-9a-f]+"
)
