"""Packing change files into a few, with the same history and the same conflict-free merges."""

import contextlib
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from curator_tui.files import MEGABYTE
from curator_tui.model import times
from curator_tui.model.names import Scope
from curator_tui.progress import Progress, reporting
from curator_tui.store.log import PACKS, pack_line
from curator_tui.store.workspace import Workspace

_PACK_BYTES = 4 * MEGABYTE


class Compaction(NamedTuple):
    packed: int
    packs: int


def compact(
    workspace: Workspace, scope: Scope, older_than_days: int, progress: Progress | None = None
) -> Compaction:
    """A pack is never packed again: git would see two branches rename it differently."""
    store = workspace.store(scope)
    if not store.exists:
        return Compaction(0, 0)
    cutoff = times.stamp(times.now() - timedelta(days=older_than_days)) if older_than_days else "~"
    store.refresh(every_file=True)
    with store.cache.locked():
        files = store.rows(
            "SELECT folder, name FROM files JOIN holdings ON file = files.id"
            " JOIN changes ON changes.id = change"
            " WHERE folder != ? AND problem IS NULL AND time < ? ORDER BY number, changes.id",
            [PACKS, cutoff],
        )
        packs, size = 0, 0
        batch: dict[Path, bytes] = {}
        for at, (folder, name) in enumerate(reporting(progress, "Packing", files), start=1):
            line = b"".join(map(pack_line, store.log.read(folder, name)))
            batch[store.log.folder / folder / name] = line
            size += len(line)
            if size >= _PACK_BYTES or at == len(files):
                # The pack is on disk before its files go, and a change in both folds once.
                store.log.write_pack(b"".join(batch.values()))
                _remove(list(batch))
                packs, size, batch = packs + 1, 0, {}
    store.refresh()
    if scope == "project":
        workspace.copies.drop_reverted()
    return Compaction(len(files), packs)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink()
    for folder in {path.parent for path in paths}:
        with contextlib.suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()
