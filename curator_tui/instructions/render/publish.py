"""Carrying a plan out: every file or none, and never over a newer version."""

import contextlib
import os
from collections.abc import Sequence

from curator_tui import git
from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.files import replace, staged
from curator_tui.instructions.connect.subfolder import keep_link_in_step, with_link
from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render.planner import basis, renderable
from curator_tui.model.lanes import STANDING
from curator_tui.model.strings import plural
from curator_tui.store.draft import Draft
from curator_tui.store.packing import pack_uncommitted
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.repo_tools import why_ignored
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_NAMED_FILES = 8


def publish(workspace: Workspace, *plans: Plan) -> None:
    """Write the files, and put hand edits in the inbox."""
    for plan in plans:
        check_writable(plan.disk, plan.changes)
    for plan in plans:
        # The log comes first: a file that lags behind it is merely old.
        if any(file.record is not None for file in plan.files):
            with workspace.change(plan.store.scope, "render") as draft:
                refuse_if_stale(plan)
                note_files(draft, plan)
        propose_hand_edits(workspace, plan)
        replace_files(plan.disk, plan.changes)


def propose_hand_edits(workspace: Workspace, plan: Plan) -> None:
    """Record the new hand edits, and withdraw the untouched ones that the files no longer have."""
    waiting = {edit_id for name in plan.hand_edits for edit_id in plan.waiting(name)}
    gone = [
        entry
        for entry in plan.store.entries(Slice(STANDING, ["proposed"], {"by_hand": [True]}))
        if entry.id not in waiting and _was_looked_at(plan, entry.edited_file or "")
        if all(step.change.verb == "propose" for step in plan.store.history.steps(entry.id))
    ]
    if plan.proposals or gone:
        with workspace.change(plan.store.scope, "propose") as draft:
            for proposal in plan.proposals.values():
                if (stored := draft.get(proposal.id)) is None or stored.status == "withdrawn":
                    draft.propose(proposal)
            for entry in gone:
                draft.set(entry.id, status="withdrawn")


def _was_looked_at(plan: Plan, name: str) -> bool:
    """The edits of a renamed file are proposed again under its new name."""
    return name in plan.hand_edits or ("\0" not in name and not plan.disk.path(name).exists())


def refuse_if_stale(plan: Plan) -> None:
    """Agents may write notes during a preview; only what would alter the files matters."""
    if plan.basis != basis(renderable(plan.store)):
        raise ChangedMeanwhileError("The entries changed after the preview. Look at it again.")


def note_files(draft: Draft, plan: Plan) -> None:
    if files := {file.name: file.record for file in plan.files if file.record is not None}:
        draft.details["files"] = files
    for entry_id, values in plan.updates.items():
        draft.update(entry_id, values, reviewed=True)


def check_writable(disk: FileAccess, changes: Sequence[FileChange]) -> None:
    for change in changes:
        path = disk.path(change.name)
        if (path.read_bytes() if path.exists() else None) != change.old:
            raise ChangedMeanwhileError(
                f"{change.name} changed after the preview, so nothing was written. Look again."
            )
        folder = next(parent for parent in path.parents if parent.exists())
        for place in (folder, path) if path.exists() else (folder,):
            # Root may write anywhere, but a file marked read-only is still meant to stay.
            if not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
                raise CuratorError(f"{place} is read-only, so nothing was written. Allow writing.")


def replace_files(disk: FileAccess, changes: Sequence[FileChange]) -> None:
    """Get all the new content onto the disk before the first file is swapped."""
    check_writable(disk, changes)
    with contextlib.ExitStack() as stack:
        ready = {}
        for change in changes:
            if change.new is not None:
                path = disk.path(change.name)
                path.parent.mkdir(parents=True, exist_ok=True)
                ready[path] = stack.enter_context(staged(path, change.new))
        check_writable(disk, changes)
        for path, temp in ready.items():
            replace(temp, path)
    for change in changes:
        if change.new is None:
            (path := disk.path(change.name)).unlink()
            # Git keeps no empty folder either. The repo's root is never empty.
            if disk.is_project:
                with contextlib.suppress(OSError):
                    os.removedirs(path.parent)
    keep_link_in_step(disk, changes)


def untracked_sources(workspace: Workspace) -> list[str]:
    """The store's files that `git commit -a` would leave behind."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard", "--", STORE_FOLDER)
    return git.paths(workspace.root, *listing) or []


def left_behind(sources: Sequence[str]) -> str:
    heading = f"Not in git yet, so `git commit -a` would leave out {plural(len(sources), 'file')}:"
    more = [f"and {len(sources) - _NAMED_FILES:,} more"] if len(sources) > _NAMED_FILES else []
    return "\n  ".join([heading, *sources[:_NAMED_FILES], *more])


def stage(workspace: Workspace, names: Sequence[str]) -> None:
    """Stage the store together with rendered files, as they belong in one commit."""
    workspace.project.protect()
    # Staging first shows that git can, before files that its index holds are packed.
    _add(workspace, [])
    pack_uncommitted(workspace.project, staged_too=True)
    names = with_link(workspace.root, names)
    ignored = git.ignored(workspace.root, list(names))
    present = [name for name in names if name not in ignored and (workspace.root / name).exists()]
    _add(workspace, present)


def _add(workspace: Workspace, names: Sequence[str]) -> None:
    if git.run(workspace.root, "--literal-pathspecs", "add", "--", STORE_FOLDER, *names) is None:
        cause = why_ignored(workspace.project.folder) or f"Run `git add {STORE_FOLDER}` to see why."
        raise CuratorError(f"git could not stage the files. {cause}")
