"""Packing: replacing many change files with a few that hold the same changes."""

import contextlib
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE
from curator_tui.model import times
from curator_tui.model.names import Scope
from curator_tui.progress import Progress, reporting
from curator_tui.store.change import Change
from curator_tui.store.log import Log
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

_PACK_BYTES = 4 * MEGABYTE
_UNCOMMITTED_PACK_BYTES = 32 * MEGABYTE
"""Large enough to keep a round in one file, and below what git hosts refuse."""
_LARGEST_COMMITTED = 64 * 1024
"""Packing a larger committed file would save little, and add a copy to git's history."""


class Compaction(NamedTuple):
    """How many change files `compact` packed, and into how many packs."""

    packed: int
    packs: int


def compact(
    workspace: Workspace, scope: Scope, older_than_days: int, progress: Progress | None = None
) -> Compaction:
    """Pack the change files, committed or not, that are at least this old.

    A pack is never packed again, as each time would add a copy to git's history.
    """
    store = workspace.store(scope)
    if not store.exists:
        return Compaction(0, 0)
    cutoff = times.stamp(times.now() - timedelta(days=older_than_days)) if older_than_days else "~"
    store.protect()
    log = store.log
    tracked = set(git.paths(log.folder, "ls-files", "-z") or ()) if scope == "project" else set()
    if tracked and git.ignored(log.folder, [log.SOME_PACK]):
        raise CuratorError(
            "git ignores the folder of packs, so packing would take the changes out of the repo."
            " `curator doctor` names the rule."
        )
    store.refresh(every_file=True)
    with store.cache.locked():
        old = store.rows(
            "SELECT folder, name FROM files JOIN holdings ON file = files.id"
            " JOIN changes ON changes.id = change"
            " WHERE name LIKE '%.json' AND problem IS NULL AND time < ?"
            " ORDER BY number, changes.id",
            [cutoff],
        )
        files = [
            (folder, name)
            for folder, name in old
            if f"{folder}/{name}" not in tracked
            or (log.folder / folder / name).stat().st_size <= _LARGEST_COMMITTED
        ]
        packs = _pack(log, reporting(progress, "Packing", files), _PACK_BYTES)
    store.refresh()
    if scope == "project":
        workspace.copies.drop_reverted()
    return Compaction(len(files), packs)


def pack_uncommitted(store: Store, *, staged_too: bool = False) -> None:
    """Pack the changes that no commit holds yet. No other branch has them, so none can conflict.

    With `staged_too` the caller has to stage the log next, or a commit could lack the pack.
    """
    if not store.log.folder.is_dir() or len(names := _uncommitted(store.log, staged_too)) < 2:
        return
    store.refresh(every_file=True)
    with store.cache.locked():
        sound = store.rows(
            "SELECT folder, name FROM files JOIN holdings ON file = files.id"
            " JOIN changes ON changes.id = change WHERE problem IS NULL"
            " GROUP BY files.id ORDER BY min(number), name"
        )
        files = [(folder, name) for folder, name in sound if f"{folder}/{name}" in names]
        _pack(store.log, files, _UNCOMMITTED_PACK_BYTES)
    store.refresh()


def _uncommitted(log: Log, staged_too: bool) -> set[str]:
    """The paths of the log's untracked files, and of those that are only staged if asked."""

    def listed(*arguments: str) -> set[str]:
        return {name.strip() for name in git.paths(log.folder, *arguments, "-z", "--", ".") or ()}

    if git.ignored(log.folder, [log.SOME_PACK]):
        return set()
    names = listed("ls-files", "--others", "--exclude-standard")
    added = ("--name-only", "--relative", "--no-renames", "--diff-filter=A")
    if staged_too and (staged := listed("diff", "--cached", *added)):
        # An unfinished merge, squash or cherry-pick stages files that other commits hold.
        others = ("--all", "MERGE_HEAD", "FETCH_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "^HEAD")
        names |= staged - listed("log", "--ignore-missing", "--format=", *added, *others)
    return names


def _pack(log: Log, files: Iterable[tuple[str, str]], most_bytes: int) -> int:
    """Pack these files, by folder and name, and return the number of packs. Needs the lock."""
    packs, size = 0, 0
    batch: dict[Path, list[Change]] = {}
    for folder, name in files:
        path = log.folder / folder / name
        batch[path] = list(log.read(folder, name))
        if (size := size + path.stat().st_size) >= most_bytes:
            _replace(log, batch)
            packs, size, batch = packs + 1, 0, {}
    if batch:
        _replace(log, batch)
    return packs + bool(batch)


def _replace(log: Log, batch: dict[Path, list[Change]]) -> None:
    # The pack is written first. After a crash a change is in both, and still counts once.
    written = log.write_pack([change for changes in batch.values() for change in changes])
    for path in batch.keys() - {written}:
        path.unlink()
    for folder in {path.parent for path in batch}:
        with contextlib.suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()
