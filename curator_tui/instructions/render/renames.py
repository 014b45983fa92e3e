"""Following an instruction file, or its folder, that was renamed."""

from collections.abc import Iterable, Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import instruction_files, repo_files
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.render.records import Records
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.text.markdown.document import BEGIN, MANAGED
from curator_tui.text.markdown.hashes import hashed_blocks, hashes_of

_SHARE = 0.5


def find_renames(disk: RepoFiles, entries: Iterable[Entry], records: Records) -> dict[str, str]:
    """By each file that has lost its markers, the file that now has most of its text in markers."""
    held: dict[str, list[str]] = {}
    for entry in entries:
        for position in entry.positions if entry.status != "withdrawn" else ():
            held.setdefault(position.path, []).append(position.piece.source)
    lost = [name for name in held if name in records.names and not _has_markers(disk, name)]
    if not lost:
        return {}
    names = dict.fromkeys([*instruction_files(disk.root), *repo_files(disk.root, ".md")])
    taken = {disk.real_name(name) for name in held if name not in lost}
    free = {
        n: b for n in names if disk.real_name(n) == n and n not in taken and (b := _blocks(disk, n))
    }
    renames = {}
    for name in lost:
        heads = records.heads(name)
        rendered = {h for mark in heads[0].marks for h in mark.hashes} if heads else set()
        known = rendered | {h for source in held[name] for h in hashes_of(source)}
        # A file that has its own copy of shared entries is not this one renamed.
        shares = {
            other: len(known & blocks) / len(blocks) + _same_name(name, other) / 100
            for other, blocks in free.items()
            if not _was_rendered_with(records, other, known & blocks)
        }
        if (best := max(shares, key=shares.__getitem__, default=None)) and shares[best] >= _SHARE:
            renames[name] = best
            del free[best]
    return renames


def _same_name(one: str, other: str) -> bool:
    return one.rpartition("/")[2] == other.rpartition("/")[2]


def _was_rendered_with(records: Records, name: str, hashes: set[str]) -> bool:
    marks = (mark for head in records.heads(name) for mark in head.marks)
    return bool(hashes) and hashes <= {h for mark in marks for h in mark.hashes}


def _has_markers(disk: RepoFiles, name: str) -> bool:
    try:
        return disk.document(disk.check(name)).has_block
    except (CuratorError, OSError):
        return disk.path(name).exists()


def _blocks(disk: RepoFiles, name: str) -> set[str]:
    try:
        data = disk.read(name) or b""
        # Most Markdown files need not be parsed. UTF-16 has a NUL beside each letter.
        if BEGIN.encode() not in data.replace(b"\0", b""):
            return set()
        managed = (s.lines for s in disk.document(name).segments if s.kind == MANAGED)
        return {block.hash for lines in managed for block in hashed_blocks(lines)}
    except (CuratorError, OSError):
        return set()


def renamed_values(entries: Iterable[Entry], renames: Mapping[str, str]) -> dict[str, Values]:
    """By entry, its positions under the new names, and its paths if its folder moved."""
    folders = {_folder(old): _folder(new) for old, new in renames.items()}
    updates: dict[str, Values] = {}
    for entry in entries if renames else ():
        if any(position.path in renames for position in entry.all_positions):
            moved = (p._replace(path=renames.get(p.path, p.path)) for p in entry.all_positions)
            updates[entry.id] = {"homes": [position.record() for position in moved]}
        own = {_folder(name) for name in entry.files if name in renames}
        if (paths := _moved_paths(entry.paths, {old: folders[old] for old in own})) != list(
            entry.paths
        ):
            updates.setdefault(entry.id, {})["paths"] = paths
    return updates


def _folder(name: str) -> str:
    kind = kind_of(name)
    return kind.folder if kind else ""


def _moved_paths(globs: Sequence[str], folders: Mapping[str, str]) -> list[str]:
    moved = list(globs)
    for old, new in folders.items():
        moved = [
            new + glob[len(old) :] if glob.startswith(old) else glob for glob in moved or ["**"]
        ]
    return [] if "**" in moved else moved
