"""Replacing files of the log with packs that hold the same changes."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from curator_tui import git
from curator_tui.files import MEGABYTE
from curator_tui.store.change import Change
from curator_tui.store.log import Log
from curator_tui.store.store import Store

_PACK_BYTES = 4 * MEGABYTE


def pack(log: Log, files: Iterable[tuple[str, str]], most_bytes: float = _PACK_BYTES) -> int:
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
    # The pack is on disk before its files go, and a change in both folds once.
    written = log.write_pack([change for changes in batch.values() for change in changes])
    for path in batch.keys() - {written}:
        path.unlink()
    for folder in {path.parent for path in batch}:
        with contextlib.suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()


def pack_uncommitted(store: Store, *, staged_too: bool = False) -> None:
    """Pack what no commit holds, which no merge can notice.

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
        # Larger than `compact`'s packs, to keep a round in one file, but below what hosts refuse.
        pack(store.log, files, 32 * MEGABYTE)
    store.refresh()


def _uncommitted(log: Log, staged_too: bool) -> set[str]:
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
