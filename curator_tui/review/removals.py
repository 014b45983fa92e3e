"""Writing another tool's memory files, in a way that `undo` can take back.

The log only names a copy of the files. That stays on this machine, as they may hold anything.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.model.entry import Entry
from curator_tui.model.links import MOVED_FROM, as_imported
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.store.change import Change, new_id
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.plan import FileChange

_DETAIL = "removal"
_LIST = "files.json"

_Swap = tuple[Path, bytes | None, bytes | None]
"""A file, what it must hold now, and what it is to hold. None is no file."""


class _Done(NamedTuple):
    copy: str
    """The name of the folder that holds the files, as they were before and after."""
    restores: bool


class Removal(NamedTuple):
    entries: list[Entry]
    files: "dict[Path, FileChange]"

    @property
    def where(self) -> str:
        first, *more = (file.name for file in self.files.values())
        others = f" and {len(more):,} more" if len(more) > 1 else "".join(f" and {n}" for n in more)
        return first + others


def may_be_in_a_file(entry: Entry) -> bool:
    """A quick test, which spares most verdicts loading the readers."""
    return entry.is_imported or MOVED_FROM in entry.origin


def forget_copies(workspace: Workspace, entry: Entry) -> None:
    """For a purge. Those removals can then no longer be undone."""
    import shutil  # Every verdict loads this module.

    original = as_imported(entry, workspace.get)
    for step in workspace.store(original.scope).history.steps(original.id):
        if done := _done_by(step.change):
            shutil.rmtree(_folder(workspace, done.copy), ignore_errors=True)


def _done_by(change: Change) -> _Done | None:
    done = change.detail(_DETAIL)
    # The name becomes part of a path, and anybody may have written the log.
    if isinstance(done, dict) and re.fullmatch("[0-9a-f]+", str(done.get("copy"))):
        return _Done(str(done["copy"]), bool(done.get("restores")))
    return None


def remove(workspace: Workspace, removal: Removal) -> Receipt:
    """Write all of the files, or none if any is no longer as it was previewed."""
    swaps = [(path, file.old, file.new) for path, file in removal.files.items()]
    scope, name = removal.entries[0].scope, new_id()
    with workspace.change(scope, "remove") as draft:
        if changed := _first_changed(swaps):
            raise CuratorError(f"{changed} changed after the preview. Nothing was removed.")
        _keep_copies(_folder(workspace, name), swaps)
        draft.details[_DETAIL] = _Done(name, restores=False)._asdict()
        for entry in (entry for entry in removal.entries if entry.scope == scope):
            draft.update(entry.id, {"removed": name})
        _write(swaps)
    return receipt(workspace, [draft], [(entry.scope, entry.id) for entry in removal.entries])


def take_back(workspace: Workspace, draft: Draft, change: Change) -> None:
    """Undo what a change did to such files, if it did anything."""
    if (done := _done_by(change)) is None:
        return
    folder, restores = _folder(workspace, done.copy), not done.restores
    try:
        swaps = _copies(folder)
    except (OSError, ValueError):
        raise CuratorError(
            "That removal kept its copy of the files on another machine, or the copy is gone."
            " Restore them with git."
        ) from None
    if restores:
        swaps = [(path, after, before) for path, before, after in swaps]
    # What was put back by hand, or with git, needs no more.
    swaps = [swap for swap in swaps if _held(swap[0]) != swap[2]]
    if changed := _first_changed(swaps):
        raise CuratorError(
            f"{changed} has changed since, so nothing was undone. Its earlier text is in {folder}."
        )
    draft.details[_DETAIL] = _Done(done.copy, restores)._asdict()
    _write(swaps)


def _folder(workspace: Workspace, name: str) -> Path:
    return workspace.local_folder / "removed" / name


def _held(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _first_changed(swaps: Sequence[_Swap]) -> Path | None:
    return next((path for path, expected, _ in swaps if _held(path) != expected), None)


def _keep_copies(folder: Path, swaps: Sequence[_Swap]) -> None:
    for number, (path, *sides) in enumerate(swaps):
        for side, data in zip(("before", "after"), sides, strict=True):
            if data is not None:
                write_atomically(folder / f"{number}-{side}-{path.name}", data)
    write_atomically(folder / _LIST, json.dumps([str(path) for path, _, _ in swaps]).encode())


def _copies(folder: Path) -> list[_Swap]:
    paths = enumerate(map(Path, json.loads((folder / _LIST).read_bytes())))
    return [
        (path, (folder / f"{at}-before-{path.name}").read_bytes(), _held(after))
        for at, path in paths
        for after in [folder / f"{at}-after-{path.name}"]
    ]


def _write(swaps: Sequence[_Swap]) -> None:
    for done, (path, _, data) in enumerate(swaps):
        try:
            _put(path, data)
        except OSError:
            for written, earlier, _ in swaps[:done]:
                _put(written, earlier)
            raise


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path.resolve(), data)
