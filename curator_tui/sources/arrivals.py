"""Arrivals: the records that are new, reworded or withdrawn in sources that were imported before.

The inbox shows them as they would be imported. They enter a store only with a verdict or an import.
"""

import contextlib
import os
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope
from curator_tui.sources import catalog
from curator_tui.sources.catalog import FoundSource
from curator_tui.sources.importer import ImportReport, clean_batch
from curator_tui.sources.reconcile import Batch, reconcile
from curator_tui.sources.records import Target
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

_SOURCE_SUFFIXES = (".md", ".json", ".jsonl", ".db", ".db-wal", ".gz", ".yaml")
_SKIPPED_FOLDERS = (".git", "dolt", "embeddeddolt", "rollout_summaries", "local")


def _file_stamps(found: FoundSource) -> list[tuple[str, int, int]]:
    """Each file's path, time and size, to tell when a source has to be read again."""
    files = [str(found.path)] if found.path.is_file() else []
    for folder, below, names in os.walk(found.path):
        below[:] = sorted(name for name in below if name not in _SKIPPED_FOLDERS)
        wanted = (name for name in sorted(names) if name.lower().endswith(_SOURCE_SUFFIXES))
        files += [os.path.join(folder, name) for name in wanted]
    state = []
    for file in files:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            state.append((file, status.st_mtime_ns, status.st_size))
    return state


class Arrivals:
    """Watches the imported sources. It reads one again only when its files have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._generations: object = None
        self._sources: list[tuple[FoundSource, Scope]] = []
        self._read: dict[tuple[Path, Scope], tuple[object, Batch]] = {}
        self._found: dict[str, Entry] = {}

    def look(self) -> dict[str, Entry]:
        """The arrivals by id."""
        workspace = self._workspace
        if is_stale := self._generations != workspace.generations:
            self._generations, self._sources = (
                workspace.generations,
                catalog.imported_sources(workspace),
            )
        for found, scope in self._sources:
            state = _file_stamps(found)
            if self._read.get((found.path, scope), (None,))[0] != state:
                target = Target(workspace.root, scope, runs_programs=False)
                # Problems are dropped here. `curator import` reports them.
                batch = clean_batch(catalog.read(found, target), target, ImportReport())
                self._read[found.path, scope], is_stale = (state, batch), True
        if is_stale:
            self._found = {}
            for found, scope in self._sources:
                with contextlib.suppress(CuratorError):
                    self._found |= self._preview(self._read[found.path, scope][1], scope)
        return self._found

    def _preview(self, batch: Batch, scope: Scope) -> dict[str, Entry]:
        """The entries that importing a batch would add, from a draft that is never saved."""
        workspace, now = self._workspace, times.stamp(times.now())
        draft = Draft(workspace.store(scope).get, scope, workspace.actor, now)
        reconcile(workspace, draft, batch)
        found = {}
        for number, key in enumerate(draft.edits):
            entry, before = draft[key], draft.before(key)
            is_new = before is None or before.status == "withdrawn"
            if is_new and entry.is_live and (entry.is_imported or entry.removes):
                # Even a comment, which needs no approval, is shown as waiting.
                values = entry.to_dict() | {"status": "proposed"}
                values["updated"] = values["updated"] or values["created"]
                preview = previewed(key, values, f"~{number:07}", scope)
                # The digest is its version, so a verdict is refused if the file has changed.
                found[key] = with_values(preview, {"_version": entry.origin.get("digest", key)})
        return found
