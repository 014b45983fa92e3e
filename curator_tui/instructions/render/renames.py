"""Following an instruction file, or its folder, that was renamed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import instruction_files, repo_files
from curator_tui.instructions.file_access import RepoFiles, can_be_path
from curator_tui.instructions.render.last_render import LastRender
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.tree import Tree, TreeEdit
from curator_tui.store.store import Store
from curator_tui.text.markdown.document import BEGIN
from curator_tui.text.markdown.hashes import hashed_blocks, hashes_of

_SHARE = 0.5


def find_renames(disk: RepoFiles, tree: Tree, store: Store) -> dict[str, str]:
    """By each file that has lost its markers, the file that now has most of its text in markers."""
    held: dict[str, list[str]] = defaultdict(list)
    for block in tree.blocks:
        sources = [piece.source for piece in tree.under(block.id) if not piece.gone]
        for name in block.files if sources else ():
            held[name] += sources
    lost = [name for name in held if not _has_markers(disk, name)]
    if not (lost := [name for name in lost if _rendered(store, name)]):
        return {}
    names = dict.fromkeys([*instruction_files(disk.root), *repo_files(disk.root, ".md")])
    taken = {disk.real_name(name) for name in held if name not in lost}
    free = {
        n: b for n in names if disk.real_name(n) == n and n not in taken and (b := _blocks(disk, n))
    }
    renames = {}
    for name in lost:
        known = _rendered(store, name) | {h for source in held[name] for h in hashes_of(source)}
        # A file that has its own copy of shared entries is not this one renamed.
        shares = {
            other: len(known & blocks) / len(blocks) + _same_name(name, other) / 100
            for other, blocks in free.items()
            if not known & blocks <= _rendered(store, other)
        }
        if (best := max(shares, key=shares.__getitem__, default=None)) and shares[best] >= _SHARE:
            renames[name] = best
            del free[best]
    return renames


def _same_name(one: str, other: str) -> bool:
    return one.rpartition("/")[2] == other.rpartition("/")[2]


def _rendered(store: Store, name: str) -> set[str]:
    wordings = LastRender(store, name).words.values()
    return {found for words in wordings for hashes in words for found in hashes}


def _has_markers(disk: RepoFiles, name: str) -> bool:
    try:
        return disk.document(disk.check(name)).has_block
    except (CuratorError, OSError):
        return not can_be_path(name) or disk.path(name).exists()


def _blocks(disk: RepoFiles, name: str) -> set[str]:
    try:
        # Most Markdown files need not be parsed. UTF-16 has a NUL beside each letter.
        if BEGIN.encode() not in (disk.read(name) or b"").replace(b"\0", b""):
            return set()
        return {block.hash for lines in disk.document(name).pairs for block in hashed_blocks(lines)}
    except (CuratorError, OSError):
        return set()


def renamed_blocks(tree: Tree, renames: Mapping[str, str]) -> TreeEdit:
    blocks = [block for block in tree.blocks if not renames.keys().isdisjoint(block.files)]
    files = {b.id: {renames.get(n, n): list(lines) for n, lines in b.files.items()} for b in blocks}
    return {"set": {key: {"files": names} for key, names in files.items()}} if blocks else {}


def renamed_paths(entries: Iterable[Entry], renames: Mapping[str, str]) -> dict[str, Values]:
    """By entry, its new paths if its file's folder has moved."""
    updates: dict[str, Values] = {}
    for entry in entries if renames else ():
        folders = {_folder(name): _folder(renames[name]) for name in entry.files if name in renames}
        if (paths := _moved_paths(entry.paths, folders)) != list(entry.paths):
            updates[entry.id] = {"paths": paths}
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
