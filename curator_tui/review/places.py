"""Noticing that a change gives entries a new place in the files.

Every verdict and write ends here, so this imports the code that reads files only when it must.
"""

import os
from collections.abc import Mapping

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Standing
from curator_tui.model.visibility import is_rendered
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

_FOLDER_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


def update_places(workspace: Workspace, draft: Draft, beside: Mapping[str, str] = {}) -> None:
    """Add to the draft the edits of the tree that its entries need, if any.

    `beside` gives, by an entry's id, the id of the entry that it is to follow in its section.
    """
    if draft.scope == "private":
        return
    edited = [draft[key] for key in list(draft.edits)]
    if approved := [entry for entry in edited if _is_accepted_edit(draft, entry)]:
        from curator_tui.review.tree_edits import place_hand_edits

        place_hand_edits(workspace, draft, approved)
    edited_by_hand = {key for entry in approved for key in (entry.id, entry.superseded_by)}
    rendered = (draft[entry.id] for entry in edited if is_rendered(entry))
    moving = [
        entry
        for entry in rendered
        if Standing.place.of(entry)
        or (entry.id not in edited_by_hand and _has_new_paths(workspace, draft, entry))
    ]
    if moving:
        from curator_tui.review.tree_edits import place_entries

        place_entries(workspace, draft, moving, beside)


def _is_accepted_edit(draft: Draft, entry: Entry) -> bool:
    """Whether the entry is a hand edit that this draft approves or supersedes."""
    is_approved = entry.status == "resolved" if entry.is_placeholder else is_rendered(entry)
    if not entry.edited_file:
        return False
    before, successor = draft.before(entry.id), draft.get(entry.superseded_by)
    # A successor with no place of its own takes the one where the edit was typed.
    if successor and not (successor.files or entry.is_placeholder):
        return before is None or before.is_proposed
    if not is_approved:
        return False
    return before is None or before.status != entry.status


def _has_new_paths(workspace: Workspace, draft: Draft, entry: Entry) -> bool:
    """Whether it has been given paths that put it in other files."""
    before, old = draft.before(entry.id), draft.before(entry.supersedes)
    was = before if before and is_rendered(before) else old or before
    if was and was.files:
        return was.paths != entry.paths
    # A rule for one folder goes into that folder's own instruction file, if it has one.
    is_new = was is None or not is_rendered(was) or was.paths != entry.paths
    if entry.positions or entry.providers or len(entry.paths) != 1 or entry.scope == "global":
        return False
    folder = workspace.root / entry.paths[0].removesuffix("/*").removesuffix("/**")
    return (
        is_new
        and folder != workspace.root
        and any(os.path.isfile(folder / name) for name in _FOLDER_FILES)
    )
