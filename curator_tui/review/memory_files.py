"""Removing memories from another tool's files or from `bd`, in a way that `undo` can take back.

A copy of each file is kept on this machine. The log holds only the copy's name, as the files may
hold anything.
"""

import json
import re
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import Rewrite, bytes_or_none, check_rewrites, rewrite_files
from curator_tui.model.entry import Entry
from curator_tui.model.links import MOVED_FROM, as_imported
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.store.change import Change, new_id
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.plan import FileChange
    from curator_tui.review.bd import BdMemory

_DETAIL = "removal"
_LIST = "files.json"
_MEMORIES = "bd-memories.json"


class _LoggedRemoval(NamedTuple):
    """What a change in the log says about the files that it wrote."""

    copy: str
    """The name of the folder that holds the files, as they were before and after."""
    restores: bool
    """True for an undo, which put the files back."""


class Removal(NamedTuple):
    """A planned removal: the retired entries, and the changes to the files that hold them."""

    entries: list[Entry]
    files: "dict[Path, FileChange]"
    memories: "tuple[BdMemory, ...]" = ()
    """Those that `bd` is to forget."""
    advice: tuple[str, ...] = ()
    """For what Curator cannot remove itself, a sentence on how the person can."""

    @property
    def commands(self) -> list[str]:
        return [memory.forgetting for memory in self.memories]

    @property
    def where(self) -> str:
        """The files' names, for a message."""
        names = [file.name for file in self.files.values()] + ["`bd prime`"] * bool(self.memories)
        first, *more = names or [""]
        others = f" and {len(more):,} more" if len(more) > 1 else "".join(f" and {n}" for n in more)
        return first + others


def may_be_in_a_file(entry: Entry) -> bool:
    """Whether to plan a removal at all. This spares most verdicts loading the readers."""
    return entry.is_imported or MOVED_FROM in entry.origin


def forget_copies(workspace: Workspace, entry: Entry) -> None:
    """Delete the copies that hold an entry that is purged. Its removal cannot be undone then."""
    import shutil  # Slow to import, and every verdict loads this module.

    original = as_imported(entry, workspace.get)
    for step in workspace.store(original.scope).history.steps(original.id):
        if done := _removal_in(step.change):
            shutil.rmtree(_folder(workspace, done.copy), ignore_errors=True)


def _removal_in(change: Change) -> _LoggedRemoval | None:
    done = change.detail(_DETAIL)
    # The name becomes part of a path, and anybody may have written the log.
    if isinstance(done, dict) and re.fullmatch("[0-9a-f]+", str(done.get("copy"))):
        return _LoggedRemoval(str(done["copy"]), bool(done.get("restores")))
    return None


def remove(workspace: Workspace, removal: Removal) -> Receipt:
    """Write all of the files, or none if any is no longer as it was previewed."""
    rewrites = [
        Rewrite(path, file.old, file.new, file.name) for path, file in removal.files.items()
    ]
    scope, name = removal.entries[0].scope, new_id()
    with workspace.change(scope, "remove") as draft:
        check_rewrites(rewrites)
        _keep_copies(folder := _folder(workspace, name), rewrites)
        if removal.memories:
            saved = json.dumps(removal.memories).encode()
            rewrite_files([Rewrite(folder / _MEMORIES, None, saved)])
        draft.details[_DETAIL] = _LoggedRemoval(name, restores=False)._asdict()
        for entry in (entry for entry in removal.entries if entry.scope == scope):
            draft.update(entry.id, {"removed": name})
        _forget(removal.memories)
        rewrite_files(rewrites)
    return receipt(workspace, [draft], [(entry.scope, entry.id) for entry in removal.entries])


def _forget(memories: "Sequence[BdMemory]") -> None:
    """All of them, or none."""
    for at, memory in enumerate(memories):
        try:
            memory.forget()
        except CuratorError:
            for forgotten in memories[:at]:
                forgotten.remember()
            raise


def take_back(workspace: Workspace, draft: Draft, change: Change) -> None:
    """Undo a change's removal, or redo the one that it undid. Other changes need nothing."""
    if (done := _removal_in(change)) is None:
        return
    folder, restores = _folder(workspace, done.copy), not done.restores
    try:
        rewrites = _saved_rewrites(folder)
    except (OSError, ValueError):
        raise CuratorError(
            "That removal kept its copy of the files on another machine, or the copy is gone."
            " Restore them with git."
        ) from None
    if restores:
        rewrites = [file._replace(old=file.new, new=file.old) for file in rewrites]
    # Skip a file that was already put back, by hand or with git.
    rewrites = [file for file in rewrites if bytes_or_none(file.path) != file.new]
    if changed := next((f.path for f in rewrites if bytes_or_none(f.path) != f.old), None):
        raise CuratorError(
            f"{changed} has changed since, so nothing was undone. Its earlier text is in {folder}."
        )
    draft.details[_DETAIL] = _LoggedRemoval(done.copy, restores)._asdict()
    if saved := bytes_or_none(folder / _MEMORIES):
        _take_back_in_bd(saved, restores)
    rewrite_files(rewrites)


def _take_back_in_bd(saved: bytes, restores: bool) -> None:
    from curator_tui.review.bd import BdMemory, memories_in

    memories = [BdMemory(*row) for row in json.loads(saved)]
    held = {root: memories_in(root) for root in {memory.root for memory in memories}}
    for root, key, text in memories:
        if held[root].get(key, text) != text:
            raise CuratorError(f"bd's memory {key} has changed since, so nothing was undone.")
    if not restores:
        _forget([memory for memory in memories if memory.key in held[memory.root]])
    for memory in memories if restores else ():
        memory.remember()


def _folder(workspace: Workspace, name: str) -> Path:
    return workspace.local_folder / "removed" / name


def _keep_copies(folder: Path, rewrites: Sequence[Rewrite]) -> None:
    """Save each file as it is before and after. A copy has its file's permissions, for undo."""
    copies = [
        Rewrite(_copy_path(folder, at, side, file.path), None, data, mode=_mode(file.path))
        for at, file in enumerate(rewrites)
        for side, data in (("before", file.old), ("after", file.new))
    ]
    paths = json.dumps([str(file.path) for file in rewrites]).encode()
    rewrite_files([*copies, Rewrite(folder / _LIST, None, paths)])


def _saved_rewrites(folder: Path) -> list[Rewrite]:
    """The removal whose copies are in this folder."""
    rewrites = []
    for at, path in enumerate(map(Path, json.loads((folder / _LIST).read_bytes()))):
        before, after = (_copy_path(folder, at, side, path) for side in ("before", "after"))
        old, new = before.read_bytes(), bytes_or_none(after)
        rewrites.append(Rewrite(path, old, new, mode=_mode(before)))
    return rewrites


def _copy_path(folder: Path, number: int, side: str, path: Path) -> Path:
    return folder / f"{number}-{side}-{path.name}"


def _mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)
