"""The list of sources: finding them for a repo or at a path, and importing what was found.

A source's reader is loaded only when that source is looked for or read.
"""

import contextlib
import json
import re
from collections.abc import Container, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.model.names import SCOPES, WRITTEN, Scope
from curator_tui.progress import Progress
from curator_tui.sources import exchange
from curator_tui.sources.importer import ImportReport, import_records
from curator_tui.sources.local_paths import ignored, place_of, shown_path
from curator_tui.sources.memory.layouts import ANY_FILE, LAYOUTS
from curator_tui.sources.reading import head, json_document
from curator_tui.sources.records import FullyRead, Item, Problem, Record, Source, Target, or_problem
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


def _tool(name: str, title: str, record_files: str = "", *, removes: bool = False) -> Source:
    """The source whose functions, such as `read`, are in the module of this name."""

    def call(function: str, *arguments: object) -> Any:
        module = import_module(f"{__package__}.{name.replace('-', '_')}")
        return getattr(module, function)(*arguments)

    recognise, read, find = (partial(call, function) for function in ("recognise", "read", "find"))
    source = Source(name, title, recognise, read, find, record_files=record_files)
    return source._replace(plan_removal=partial(call, "plan_removal")) if removes else source


# The first to recognise a path reads it. Our own formats lead, as they can hold any tool's keys.
SOURCES = (
    exchange.TINYDB,
    exchange.JSONL,
    _tool("beads", "beads", removes=True),
    _tool("alma", "ALMA", removes=True),
    _tool("agent-qa", "agent-qa", record_files="obs_.*"),
    _tool("blackbox", "Blackbox", record_files=r"(thread-|packet-)?[0-9a-f]+"),
    *(layout.source for layout in LAYOUTS),
)
MARKDOWN = ANY_FILE.source
BY_NAME = {source.name: source for source in (*SOURCES, MARKDOWN)}

_PATHS_FILE = "imported.json"
"""Lists the paths that were imported on this machine, which a committed log must not hold."""
_SEARCH_DEPTH = 3
_NOT_SEARCHED = (".git", ".venv", "node_modules", STORE_FOLDER)


class FoundSource(NamedTuple):
    """A source, and the file or folder at which it was found."""

    source: Source
    path: Path
    is_ignored: bool = False
    """Git ignores it, so its owner has not meant to share it."""

    @property
    def title(self) -> str:
        return self.source.title

    def shown(self, root: Path) -> str:
        path = shown_path(self.path, root)
        return self.title if path == self.title else f"{self.title} in {path}"

    @property
    def private(self) -> bool:
        return self.source.private or self.is_ignored


def find_sources(workspace: Workspace, only: Container[str] | None = None) -> list[FoundSource]:
    """What other tools remember about this repo. Only the starts of a few files are read."""
    found = []
    for source in (source for source in SOURCES if only is None or source.name in only):
        # A place that cannot be read must not hide the others.
        with contextlib.suppress(OSError, ValueError):
            places = dict.fromkeys(source.find(workspace.root))
            found += [FoundSource(source, path) for path in places if source.recognise(path)]
    # An agent's own folder may be a link to one in the repo.
    unique = {one.path.resolve(): one for one in reversed(found)}
    return with_privacy(workspace.root, list(unique.values())[::-1])


def with_privacy(root: Path, found: list[FoundSource]) -> list[FoundSource]:
    """The same sources, with `is_ignored` set on the Markdown ones that git ignores entirely."""

    def is_ignored(path: Path) -> bool:
        files = [path] if path.is_file() else list(path.rglob("*.[mM][dD]"))
        return bool(files) and len(ignored(root, files)) == len(files)

    return [
        one._replace(is_ignored=one.source.is_markdown and is_ignored(one.path.resolve()))
        for one in found
    ]


def recognise(path: Path) -> list[FoundSource]:
    """The source at a path, or the sources in the folders below it."""
    path.stat()
    if found := list(_search(path, _SEARCH_DEPTH)):
        return found
    if kind_of(path.name) or kind_of("/".join(path.parts[-3:])):
        raise CuratorError(f"{path} is an instruction file. Adopt it with `curator bootstrap`.")
    if MARKDOWN.recognise(path):
        return [FoundSource(MARKDOWN, path)]
    # The JSONL reader explains broken JSON best. It also gets a pipe, which can be read only once.
    is_json = head(path)[:1] in "{[" or path.suffix.lower() == ".jsonl"
    if is_json and not path.is_dir():
        return [FoundSource(exchange.JSONL, path)]
    titles = ", ".join(source.title for source in SOURCES if not source.is_markdown)
    raise CuratorError(
        f"{path} holds none of the formats that Curator imports: {titles},"
        " or agents' memory in Markdown. Name any other .md file."
        " For instruction files, run `curator bootstrap`."
    )


def _search(path: Path, depth: int) -> Iterator[FoundSource]:
    if source := next((source for source in SOURCES if source.recognise(path)), None):
        yield FoundSource(source, path)
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if child.name not in _NOT_SEARCHED and not child.is_symlink():
                with contextlib.suppress(OSError):
                    yield from _search(child, depth - 1)


def import_found(
    workspace: Workspace,
    found: Sequence[FoundSource],
    progress: Progress | None = None,
    *,
    scope: Scope = "project",
    project: str | None = None,
) -> ImportReport:
    """Import these as one change. The caller must have asked before sharing a private one."""
    target = Target(workspace.root, scope, project, progress)
    items = (item for one in found for item in read(one, target))
    report = import_records(workspace, items, scope=scope, progress=progress)
    if report.change:
        _remember_paths(workspace, scope, found)
    return report


def import_each(
    workspace: Workspace,
    bound: Sequence[tuple[FoundSource, Scope | None]],
    progress: Progress | None = None,
    *,
    project: str | None = None,
) -> tuple[ImportReport, dict[Scope, str]]:
    """Import each source into its store, skipping those with None. Also returns the changes."""
    total = ImportReport()
    changes: dict[Scope, str] = {}
    for scope in SCOPES:
        if found := [one for one, to in bound if to == scope]:
            report = import_found(workspace, found, progress, scope=scope, project=project)
            total.add(report)
            if report.change:
                changes[scope] = report.change.id
    return total, changes


def read(found: FoundSource, target: Target) -> Iterator[Item]:
    """Everything that a source yields. A failure becomes a problem."""
    return or_problem(found.path, _read(found, target))


def _read(found: FoundSource, target: Target) -> Iterator[Item]:
    items = found.source.read(found.path, target)
    if not (found.source.record_files and found.path.is_dir()):
        yield from items
        return
    # With --project, the other projects' records are not read, and so not known to be deleted.
    place = "#".join(filter(None, [place_of(found.path, target), target.project]))
    unread = []
    for item in items:
        if isinstance(item, Record):
            item.values["origin"] = item.values.get("origin", {}) | {"place": place}
        elif isinstance(item, Problem):
            unread.append(Path(item.where).name.partition(".")[0])
        yield item
    # A damaged file of many records could hold any of those that seem to be gone.
    if all(re.fullmatch(found.source.record_files, name) for name in unread):
        yield FullyRead(found.source.name, place, tuple(unread))


# The sources that were imported before


def imported_sources(workspace: Workspace) -> list[tuple[FoundSource, Scope]]:
    """The sources that were imported before, each with the store that its new records go to."""
    names = {
        store.scope: set(store.count_by("imported", Slice(statuses=WRITTEN))) - {None}
        for store in workspace.stores
    }
    if not any(names.values()):
        return []
    in_repo = find_sources(workspace, set().union(*names.values()))
    by_path: dict[Path, tuple[FoundSource, Scope]] = {}
    for scope, imported in names.items():
        remembered = [
            FoundSource(BY_NAME[name], workspace.root / path)
            for store, name, path in _remembered_paths(workspace)
            if store == scope and name in BY_NAME and (workspace.root / path).exists()
        ]
        remembered = with_privacy(workspace.root, remembered)
        # The global store holds other repos' imports too, which say nothing about this one.
        for one in [*(in_repo if scope != "global" else ()), *remembered]:
            if one.source.name in imported:
                # Agreeing once to share private memory does not cover what is added to it later.
                to: Scope = "private" if one.private and scope == "project" else scope
                by_path.setdefault(one.path.resolve(), (one, to))
    return list(by_path.values())


def _remembered_paths(workspace: Workspace) -> list[tuple[str, str, str]]:
    """Rows of scope, source and path. A path in the repo is relative."""
    with contextlib.suppress(CuratorError, OSError, TypeError, ValueError):
        rows = json_document(workspace.local_folder / _PATHS_FILE)
        return [(str(scope), str(source), str(path)) for scope, source, path in rows]
    return []


def _remember_paths(workspace: Workspace, scope: Scope, found: Sequence[FoundSource]) -> None:
    root, known = workspace.root, _remembered_paths(workspace)
    rows = [(scope, one.source.name, shown_path(one.path.resolve(), root)) for one in found]
    # Outside git the file would be in the project's store, which a global import must not create.
    can_write = workspace.project.exists or (root / ".git").exists()
    if can_write and set(rows) - set(known):
        # A missing path in the repo may exist on another branch, so only those outside are dropped.
        kept = [row for row in known if not Path(row[2]).is_absolute() or Path(row[2]).exists()]
        data = json.dumps(list(dict.fromkeys([*kept, *rows])), indent=1).encode()
        with contextlib.suppress(OSError):
            write_atomically(workspace.local_folder / _PATHS_FILE, data, durable=False)
