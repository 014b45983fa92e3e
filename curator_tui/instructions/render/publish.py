"""Carrying a plan out: every file or none, and never over a newer version."""

import contextlib
import os
from collections.abc import Sequence

from curator_tui import git
from curator_tui.errors import ChangedMeanwhileError
from curator_tui.files import Rewrite, check_rewrites, rewrite_files
from curator_tui.instructions.connect.subfolder import keep_link_in_step
from curator_tui.instructions.file_access import FileAccess, can_be_path
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render.planner import store_fingerprint
from curator_tui.instructions.render.preview import prompt_tokens
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import STANDING
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


def publish(workspace: Workspace, *plans: Plan) -> None:
    """Write the files, and put hand edits in the inbox."""
    for plan in plans:
        check_writable(plan.disk, plan.changes)
    for plan in plans:
        if plan.changes or plan.updates or any(file.marks for file in plan.files):
            with workspace.change(plan.store.scope, "render") as draft:
                refuse_if_stale(plan)
                note_files(draft, plan)
                if plan.disk.is_project and not plan.store.history.changes(verb="render", limit=1):
                    # The first round's summary has no other way to know the size that it began at.
                    draft.details["tokens"] = prompt_tokens(plan.agents, workspace.root)
                # The files come first. One that lagged behind the log would read as edited by hand.
                replace_files(plan.disk, plan.changes)
        propose_hand_edits(workspace, plan)


def propose_hand_edits(workspace: Workspace, plan: Plan) -> None:
    """Record the new hand edits, and withdraw the untouched ones that the files no longer have."""
    waiting = {proposal.id for proposal in plan.edit_proposals if proposal.is_waiting}
    # What is typed into a file that git ignores is not for the project's log.
    names = sorted({entry.edited_file or "" for entry in plan.unrecorded.values()})
    private = git.ignored(workspace.root, names) if plan.disk.is_project else []
    new = [entry for entry in plan.unrecorded.values() if entry.edited_file not in private]
    if plan.store.settings.committed_edits == "accept":
        # Recorded, a committed edit would still be in the inbox once it has been merged.
        new = [e for e in new if not e.hand_edit.get("commit") or e.edited_file in plan.held]
    gone = [
        entry
        for entry in plan.store.entries(Slice(STANDING, ["proposed"], {"by_hand": [True]}))
        if entry.id not in waiting and _was_looked_at(plan, entry)
        if all(step.change.verb == "propose" for step in plan.store.history.steps(entry.id))
    ]
    if new or gone:
        with workspace.change(plan.store.scope, "propose") as draft:
            for proposal in new:
                if (stored := draft.get(proposal.id)) is None or stored.status == "withdrawn":
                    draft.propose(proposal)
            for entry in gone:
                draft.set(entry.id, status="withdrawn")


def _was_looked_at(plan: Plan, edit: Entry) -> bool:
    """Whether the plan would have found this edit, if its file still had it.

    A file that is gone counts too: the edits of a renamed one are proposed under its new name.
    """
    name = edit.edited_file or ""
    if merge := plan.merges.get(name):
        # A deletion still counts when the store has moved that entry to another file.
        return edit.removes not in merge.inputs.in_any_file.keys() - merge.inputs.wanted.keys()
    return can_be_path(name) and not plan.disk.path(name).exists()


def refuse_if_stale(plan: Plan) -> None:
    """Raise if the store has changed since the plan was made, in a way that alters the files."""
    if plan.store_fingerprint != store_fingerprint(plan.store):
        raise ChangedMeanwhileError("The entries changed after the preview. Look at it again.")


def note_files(draft: Draft, plan: Plan) -> None:
    """Log what the plan's files hold once they are written."""
    note_renames(draft, plan, with_marks=False)
    for file in plan.files:
        draft.note_rendered(file.name, file.marks)


def note_renames(draft: Draft, plan: Plan, *, with_marks: bool = True) -> None:
    """Log what the plan has taken as given: renamed files, and what follows for their entries."""
    for entry_id, values in plan.updates.items():
        draft.update(entry_id, values, reviewed=True)
    draft.edit_tree(plan.tree_updates)
    for name, marks in plan.moved_marks.items() if with_marks else ():
        draft.note_rendered(name, marks)


def _rewrites(disk: FileAccess, changes: Sequence[FileChange]) -> list[Rewrite]:
    return [Rewrite(disk.path(c.name), c.old, c.new, c.name) for c in changes]


def check_writable(disk: FileAccess, changes: Sequence[FileChange]) -> None:
    check_rewrites(_rewrites(disk, changes))


def replace_files(disk: FileAccess, changes: Sequence[FileChange]) -> None:
    rewrite_files(_rewrites(disk, changes))
    for change in changes:
        # Git keeps no empty folder either. The repo's root is never empty.
        if change.new is None and disk.is_project:
            with contextlib.suppress(OSError):
                os.removedirs(disk.path(change.name).parent)
    keep_link_in_step(disk, changes)
