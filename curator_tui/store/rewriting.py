"""The three cases in which files of the log are replaced: packing, a purge and a git conflict."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError, explain
from curator_tui.files import MEGABYTE, decode
from curator_tui.model import times
from curator_tui.model.names import Scope
from curator_tui.model.tree import without_words
from curator_tui.progress import Progress, reporting
from curator_tui.store.change import Change, Edit
from curator_tui.store.fold import without_text
from curator_tui.store.log import (
    HAS_CONFLICT,
    Log,
    change_text,
    conflict_sides,
    pack_text,
    parse_side,
    place_of,
    place_of_pack,
)
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

# Packing: replacing many change files with a few that hold the same changes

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
        workspace.shared_log.drop_reverted()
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


# Purging


def purged_ids(store: Store) -> set[str]:
    purges = store.history.changes(verb="purge")
    return {edit["entry"] for change in purges for edit in store.history.edits(change)}


def scrub(log: Log, ids: Collection[str]) -> int:
    """Remove these entries' text from the log, and count the files that had any. Needs the lock."""
    count = 0
    for folder, name, changes in _files_naming(log, ids):
        if (clean := [_scrubbed(change, ids) for change in changes]) != changes:
            log.rewrite(folder, name, clean)
            count += 1
    return count


def _files_naming(log: Log, ids: Collection[str]) -> Iterator[tuple[str, str, list[Change]]]:
    """The sound files that may edit one of these entries. Searching is quicker than parsing."""
    for folder in log.folder_times() if ids else ():
        for name in log.names(folder):
            with contextlib.suppress(CuratorError, OSError):
                text = log.text(folder, name)
                # JSON may write any letter as an escape, and an earlier release did.
                if "\\u" in text or any(entry_id in text for entry_id in ids):
                    yield folder, name, list(log.read(folder, name))


def _scrubbed(change: Change, ids: Collection[str]) -> Change:
    def scrubbed(edit: Edit) -> Edit:
        kept = edit.copy()
        kept.pop("approves", None)
        if "create" in edit:
            kept["create"] = without_text(edit["create"])
        if "set" in edit:
            kept["set"] = without_text(edit["set"])
        return kept

    edits = tuple(scrubbed(edit) if edit["entry"] in ids else edit for edit in change.edits)
    return change._replace(edits=edits, tree=change.tree and without_words(change.tree, ids))


# Git's conflicts


class LogConflict(NamedTuple):
    """A file of the log that git could not merge."""

    path: Path
    problem: str | None
    """Why it could not be resolved, or None if it now is."""


def resolve_conflicts(store: Store) -> list[LogConflict]:
    """Resolve git's conflicts in the log by keeping every change of both sides.

    Git mistakes a deleted file and a similar new one for a rename. It may then move a file to
    another folder, leave it unmerged, or mix two files. Each version goes back to its own file
    here. What git holds as unmerged is staged, so that the merge can go on.
    """
    log, unmerged = store.log, _unmerged(store)
    store.refresh(every_file=True)
    marked = [path for path, problem in store.damaged_files().items() if problem == HAS_CONFLICT]
    if not (paths := sorted({*unmerged, *marked})):
        return []
    purged, names = purged_ids(store), {path.name for path in paths}
    problems: dict[Path, str] = {}
    written: dict[Path, list[Path]] = {}
    with store.cache.locked():
        # Everything is read before anything is written, as one file's change may go to another.
        files = {}
        for path in paths:
            try:
                texts = _versions(store, path, unmerged.get(path, []))
                files[path] = _own_files(texts, str(path), purged, names)
            except (CuratorError, OSError) as error:
                problems[path] = explain(error)
        for path, texts_by_place in files.items():
            places = [p for p in texts_by_place if log.folder.joinpath(*p) not in problems]
            written[path] = [log.write(*place, texts_by_place[place]) for place in places]
        for path in written.keys() - {file for new in written.values() for file in new}:
            path.unlink(missing_ok=True)
    store.refresh(every_file=True)
    to_stage = unmerged.keys() & written.keys()
    if not git.stage(store.folder, {file for old in to_stage for file in (old, *written[old])}):
        problems |= dict.fromkeys(to_stage, "git could not stage it")
    return [LogConflict(path, problems.get(path)) for path in paths]


def _unmerged(store: Store) -> dict[Path, list[str]]:
    """The log's unmerged files, each with the blobs of our version and theirs."""
    found: dict[Path, list[str]] = defaultdict(list)
    for row in git.paths(store.folder, "ls-files", "--unmerged", "-z", "--", "log") or ():
        _, blob, stage, name = row.split(None, 3)
        if name.endswith((".json", ".jsonl")):
            found[store.folder / name] += [blob] if stage != "1" else []
    return dict(found)


def _versions(store: Store, path: Path, blobs: list[str]) -> list[str]:
    """Every version of a file: those in the working tree, and those in git's index."""
    folder = path.parent.relative_to(store.log.folder).as_posix()
    texts = [store.log.text(folder, path.name)] if path.exists() else []
    for blob in blobs:
        if (data := git.run(store.folder, "cat-file", "blob", blob)) is None:
            raise CuratorError("git cannot read one of its versions")
        texts.append(decode(data, path.name)[0])
    return [side for text in texts for side in conflict_sides(text)]


def _own_files(
    versions: list[str], path: str, purged: set[str], conflicted_names: set[str]
) -> dict[tuple[str, str], str]:
    """By place, the files that hold these versions. Their bytes change only for a purge."""
    files: dict[tuple[str, str], str] = {}
    seen: dict[str, Change] = {}
    for version in versions:
        if not (changes := list(parse_side(version, path))):
            continue
        clean = [_scrubbed(change, purged) for change in changes]
        for change in clean:
            if seen.setdefault(change.id, change) != change:
                raise CuratorError(f"the two sides have edited the change {change.id} differently")
        if len(changes) > 1 or place_of_pack(version)[1] in conflicted_names:
            text = version if clean == changes else pack_text(clean)
            files[place_of_pack(text)] = text
        else:
            text = version if clean == changes else change_text(clean[0])
            files.setdefault(place_of(clean[0]), text)
    return files
