"""Every source, and finding them at a path or for a repo."""

import contextlib
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.model.names import SCOPES, Scope
from curator_tui.progress import Progress
from curator_tui.sources import alma, jsonl, named_paths, tinydb_file
from curator_tui.sources.agent_qa import store as agent_qa
from curator_tui.sources.beads import store as beads
from curator_tui.sources.blackbox import store as blackbox
from curator_tui.sources.importer import Report, import_records
from curator_tui.sources.memory.layouts import ANY_FILE, LAYOUTS
from curator_tui.sources.places import ignored, place_of
from curator_tui.sources.reading import head
from curator_tui.sources.records import Complete, Item, Problem, Record, Source, Target, guarded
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
    *(layout.source for layout in LAYOUTS),
)
MARKDOWN = ANY_FILE.source
BY_NAME = {source.name: source for source in (*SOURCES, MARKDOWN)}

_SEARCH_DEPTH = 3
_NOT_SEARCHED = (".git", ".venv", "node_modules", STORE_FOLDER)


class Found(NamedTuple):
    source: Source
    path: Path
    is_ignored: bool = False
    """Git ignores it, so its owner has not meant to share it."""

    @property
    def title(self) -> str:
        return self.source.title

    def shown(self, root: Path) -> str:
        path = self.path.relative_to(root) if self.path.is_relative_to(root) else self.path
        return self.title if str(path) == self.title else f"{self.title} in {path}"

    @property
    def private(self) -> bool:
        return self.source.private or self.is_ignored


def find_sources(workspace: Workspace, only: Container[str] | None = None) -> list[Found]:
    """What other tools remember about this repo. Only the starts of a few files are read."""
    found = []
    for source in (source for source in SOURCES if only is None or source.name in only):
        # A place that cannot be read must not hide the others.
        with contextlib.suppress(OSError, ValueError):
            places = dict.fromkeys(source.find(workspace.root))
            found += [Found(source, path) for path in places if source.recognise(path)]
    # An agent's own folder may be a link to one in the repo.
    unique = {one.path.resolve(): one for one in reversed(found)}
    return with_privacy(workspace.root, list(unique.values())[::-1])


def with_privacy(root: Path, found: list[Found]) -> list[Found]:
    """Notes which of the repo's Markdown memories git ignores."""

    def is_ignored(path: Path) -> bool:
        files = [path] if path.is_file() else list(path.rglob("*.[mM][dD]"))
        return bool(files) and len(ignored(root, files)) == len(files)

    return [
        one._replace(is_ignored=one.source.is_markdown and is_ignored(one.path.resolve()))
        for one in found
    ]


def recognise(path: Path) -> list[Found]:
    """The store at a path, or the stores in the folders below it."""
    path.stat()
    if found := list(_search(path, _SEARCH_DEPTH)):
        return found
    if kind_of(path.name) or kind_of("/".join(path.parts[-3:])):
        raise CuratorError(f"{path} is an instruction file. Adopt it with `curator bootstrap`.")
    if MARKDOWN.recognise(path):
        return [Found(MARKDOWN, path)]
    # Its reader says best what is wrong with broken JSON, and a pipe cannot be looked at first.
    is_json = head(path)[:1] in "{[" or path.suffix.lower() == ".jsonl"
    if is_json and not path.is_dir():
        return [Found(jsonl.SOURCE, path)]
    titles = ", ".join(source.title for source in SOURCES if not source.is_markdown)
    raise CuratorError(
        f"{path} holds none of the formats that Curator imports: {titles},"
        " or agents' memory in Markdown. Name any other .md file."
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
    items = (item for one in found for item in read(one, target))
    report = import_records(workspace, items, scope=scope, progress=progress)
    if report.change:
        named_paths.note(workspace, scope, [(one.source.name, one.path) for one in found])
    return report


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


def read(found: Found, target: Target) -> Iterator[Item]:
    return guarded(found.path, _read(found, target))


def _read(found: Found, target: Target) -> Iterator[Item]:
    items = found.source.read(found.path, target)
    if not (found.source.own_files and found.path.is_dir()):
        yield from items
        return
    # Another project's records in the same folder are another place.
    place = "#".join(filter(None, [place_of(found.path, target), target.project]))
    unread = []
    for item in items:
        if isinstance(item, Record):
            item.values["origin"] = item.values.get("origin", {}) | {"place": place}
        elif isinstance(item, Problem):
            unread.append(Path(item.where).name.partition(".")[0])
        yield item
    # A damaged file of many records could hold any of those that seem to be gone.
    if all(re.fullmatch(found.source.own_files, name) for name in unread):
        yield Complete(found.source.name, place, tuple(unread))
