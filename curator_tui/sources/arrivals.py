"""What is new or reworded in the sources that were imported before.

It is shown as it would be imported, and enters a store only with a verdict or an import.
"""

import contextlib
import os
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.names import WRITTEN, Scope
from curator_tui.sources import catalog, named_paths
from curator_tui.sources.catalog import Found
from curator_tui.sources.importer import Batch, Report, admit, checked
from curator_tui.sources.records import Target
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_READ = (".md", ".json", ".jsonl", ".db", ".db-wal", ".gz", ".yaml")
_NOT_ENTERED = (".git", "dolt", "embeddeddolt", "rollout_summaries", "local")


def imported_sources(workspace: Workspace) -> list[tuple[Found, Scope]]:
    """Each with the store that its entries go to."""
    names = {
        store.scope: set(store.count_by("imported", Slice(statuses=WRITTEN))) - {None}
        for store in workspace.stores
    }
    if not any(names.values()):
        return []
    here = catalog.find_sources(workspace, set().union(*names.values()))
    bound: dict[Path, tuple[Found, Scope]] = {}
    for scope, imported in names.items():
        named = [
            Found(catalog.BY_NAME[name], workspace.root / path)
            for name, path in named_paths.noted(workspace, scope)
            if name in catalog.BY_NAME and (workspace.root / path).exists()
        ]
        named = catalog.with_privacy(workspace.root, named)
        # The global store holds other repos' imports too, which say nothing about this one.
        for one in [*(here if scope != "global" else ()), *named]:
            if one.source.name in imported:
                # One consent, perhaps a teammate's, does not share all that is remembered later.
                to: Scope = "private" if one.private and scope == "project" else scope
                bound.setdefault(one.path.resolve(), (one, to))
    return list(bound.values())


def _state(found: Found) -> list[tuple[str, int, int]]:
    """Differs when a file is added, removed or written."""
    files = [str(found.path)] if found.path.is_file() else []
    for folder, below, names in os.walk(found.path):
        below[:] = sorted(name for name in below if name not in _NOT_ENTERED)
        files += [os.path.join(folder, n) for n in sorted(names) if n.lower().endswith(_READ)]
    state = []
    for file in files:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            state.append((file, status.st_mtime_ns, status.st_size))
    return state


class Arrivals:
    """Asked again and again, it reads a source only when its files have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._generations: object = None
        self._sources: list[tuple[Found, Scope]] = []
        self._read: dict[tuple[Path, Scope], tuple[object, Batch]] = {}
        self._found: dict[str, Entry] = {}

    def look(self) -> dict[str, Entry]:
        workspace = self._workspace
        if is_stale := self._generations != workspace.generations:
            self._generations, self._sources = workspace.generations, imported_sources(workspace)
        for found, scope in self._sources:
            state = _state(found)
            if self._read.get((found.path, scope), (None,))[0] != state:
                target = Target(workspace.root, scope, runs_programs=False)
                # What is wrong with a source is for `curator import` to say.
                batch = checked(catalog.read(found, target), target, Report())
                self._read[found.path, scope], is_stale = (state, batch), True
        if is_stale:
            self._found = {}
            for found, scope in self._sources:
                with contextlib.suppress(CuratorError):
                    self._found |= self._unrecorded(self._read[found.path, scope][1], scope)
        return self._found

    def _unrecorded(self, batch: Batch, scope: Scope) -> dict[str, Entry]:
        workspace, now = self._workspace, times.stamp(times.now())
        draft = Draft(workspace.store(scope).get, scope, workspace.actor, now)
        admit(workspace, draft, batch)
        found = {}
        for number, key in enumerate(draft.edits):
            entry, before = draft[key], draft.before(key)
            is_new = before is None or before.status == "withdrawn"
            if is_new and entry.is_live and entry.is_imported:
                # Even a comment, which needs no approval, waits to be taken in.
                values = entry.to_dict() | {"status": "proposed"}
                values["updated"] = values["updated"] or values["created"]
                preview = previewed(key, values, f"~{number:07}", scope)
                # Its file may be written again while the person is looking at it.
                found[key] = with_values(preview, {"_version": entry.origin["digest"]})
        return found
