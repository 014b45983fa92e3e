"""Every source, and finding them at a path or for a repo."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.names import SCOPES, Scope
from curator_tui.progress import Progress
from curator_tui.sources import alma, auto_memory, jsonl, tinydb_file
from curator_tui.sources.agent_qa import store as agent_qa
from curator_tui.sources.beads import store as beads
from curator_tui.sources.blackbox import store as blackbox
from curator_tui.sources.importer import Report, import_records
from curator_tui.sources.reading import head
from curator_tui.sources.records import Item, Source, Target, guarded
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.workspace import Workspace

# The first to recognise a path reads it. Our own formats lead, as they can hold any tool's keys.
SOURCES = (
    tinydb_file.SOURCE,
    jsonl.SOURCE,
    beads.SOURCE,
    alma.SOURCE,
    agent_qa.SOURCE,
    blackbox.SOURCE,
    auto_memory.SOURCE,
)

_SEARCH_DEPTH = 3
_NOT_SEARCHED = (".git", ".venv", "node_modules", STORE_FOLDER)


class Found(NamedTuple):
    source: Source
    path: Path

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def private(self) -> bool:
        return self.source.private


def find_sources(workspace: Workspace) -> list[Found]:
    """What other tools remember about this repo. Only the starts of a few files are read."""
    found = []
    for source in SOURCES:
        # A place that cannot be read must not hide the others.
        with contextlib.suppress(OSError, ValueError):
            places = dict.fromkeys(source.find(workspace.root))
            found += [Found(source, path) for path in places if source.recognise(path)]
    return found


def recognise(path: Path) -> list[Found]:
    """The store at a path, or the stores in the folders below it."""
    path.stat()
    if found := list(_search(path, _SEARCH_DEPTH)):
        return found
    # Its reader says best what is wrong with broken JSON, and a pipe cannot be looked at first.
    is_json = head(path)[:1] in "{[" or path.suffix.lower() == ".jsonl"
    if is_json and not path.is_dir():
        return [Found(jsonl.SOURCE, path)]
    titles = ", ".join(source.title for source in SOURCES)
    raise CuratorError(
        f"{path} holds none of the formats that Curator imports: {titles}."
        " For instruction files, run `curator bootstrap`."
    )


def _search(path: Path, depth: int) -> Iterator[Found]:
    if source := next((source for source in SOURCES if source.recognise(path)), None):
        yield Found(source, path)
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if child.name not in _NOT_SEARCHED and not child.is_symlink():
                with contextlib.suppress(OSError):
                    yield from _search(child, depth - 1)


def import_found(
    workspace: Workspace,
    found: Sequence[Found],
    progress: Progress | None = None,
    *,
    scope: Scope = "project",
    project: str | None = None,
) -> Report:
    """Import them all as one change. Consent for a private one is the caller's to get."""
    target = Target(workspace.root, scope, project, progress)
    items = (item for one in found for item in guarded(one.path, _read(one, target)))
    return import_records(workspace, items, scope=scope, progress=progress)


def import_each(
    workspace: Workspace,
    bound: Sequence[tuple[Found, Scope | None]],
    progress: Progress | None = None,
    *,
    project: str | None = None,
) -> tuple[Report, dict[Scope, str]]:
    """Import each into its own store, if it has one. Also returns the changes, by store."""
    total = Report()
    changes: dict[Scope, str] = {}
    for scope in SCOPES:
        if found := [one for one, to in bound if to == scope]:
            report = import_found(workspace, found, progress, scope=scope, project=project)
            total.take_in(report)
            if report.change:
                changes[scope] = report.change.id
    return total, changes


def _read(found: Found, target: Target) -> Iterator[Item]:
    yield from found.source.read(found.path, target)
