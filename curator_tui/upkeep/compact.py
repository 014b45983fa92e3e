"""Packing change files into a few, with the same history."""

from datetime import timedelta
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.names import Scope
from curator_tui.progress import Progress, reporting
from curator_tui.store.log import Log
from curator_tui.store.packing import pack
from curator_tui.store.workspace import Workspace

_LARGEST_COMMITTED = 64 * 1024


class Compaction(NamedTuple):
    packed: int
    packs: int


def compact(
    workspace: Workspace, scope: Scope, older_than_days: int, progress: Progress | None = None
) -> Compaction:
    """A pack is never packed again, as each time would add a copy to git's history."""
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
        files = [file for file in old if "/".join(file) not in tracked or _may_go(log, *file)]
        packs = pack(log, reporting(progress, "Packing", files))
    store.refresh()
    if scope == "project":
        workspace.copies.drop_reverted()
    return Compaction(len(files), packs)


def _may_go(log: Log, folder: str, name: str) -> bool:
    """Packing a large committed file would save little, and add a copy to git's history."""
    return (log.folder / folder / name).stat().st_size <= _LARGEST_COMMITTED
