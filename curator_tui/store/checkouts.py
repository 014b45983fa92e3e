"""The project's memory as all of a repo's checkouts have it together. Nothing here writes."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from curator_tui import git
from curator_tui.model.entry import Entry
from curator_tui.model.names import Verb
from curator_tui.store.change import Change
from curator_tui.store.derived import as_entry, document_of
from curator_tui.store.fold import fold_unordered, steps_by_entry
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


class Checkouts:
    """The entries and changes of this checkout, with those of the branches that still exist."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folders: dict[str | None, Path] = {}
        """By branch, where it is checked out. The main checkout is first; None is detached."""
        for branch, folder in git.worktrees(workspace.root):
            if Path(folder).is_dir():
                self.folders.setdefault(branch, Path(folder).resolve())
        self.branches = {*(git.branches(workspace.root) or ()), *self.folders}
        # A change from this very branch is missing because git was told to take it out.
        others = self.branches - ({workspace.branch} - {None})
        self._missing = [c for c in workspace.shared_log.changes_elsewhere() if c.branch in others]

    def get(self, entry_id: str | None) -> Entry | None:
        return self.changed_elsewhere.get(entry_id or "") or self.workspace.get(entry_id)

    def entries(self, within: Slice, newest: int | None = None) -> list[Entry]:
        """The slice's entries, or each store's `newest` few, oldest first.

        Neither that nor its time range limits those from elsewhere.
        """
        changed, workspace = self.changed_elsewhere, self.workspace
        if newest:
            here = [entry for store in workspace.stores for entry in store.page(within, 0, newest)]
        else:
            here = workspace.entries(within)
        own = [entry for entry in here if entry.id not in changed]
        found = [*own, *filter(within.may_hold, changed.values())]
        return sorted(found, key=lambda entry: (entry.created, entry.rank))

    def changes(self, verbs: Collection[Verb], since: str, branch: str | None) -> list[Change]:
        """The changes with these verbs, after a time, that bear on a branch.

        They come oldest first, with their edits. They are this checkout's, and from elsewhere
        the main checkout's and that branch's own.
        """
        history = self.workspace.project.history
        undone = {change.undoes for change in self._missing}
        own = history.in_force(c for c in history.changes(since=since) if c.verb in verbs)
        heeded = (branch, next(iter(self.folders), None))
        others = [c for c in self._missing if c.verb in verbs and c.branch in heeded]
        others = [change for change in others if change.time > since]
        return sorted((c for c in (*own, *others) if c.id not in undone), key=lambda c: c.time)

    @cached_property
    def round_ends(self) -> list[str]:
        """When each round was closed, the first round first."""
        history = self.workspace.project.history
        undone = {change.undoes for change in self._missing}
        own = [c for c in history.changes(verb="round") if not history.is_undone(c.id)]
        return sorted(
            c.time for c in (*own, *self._missing) if c.verb == "round" and c.id not in undone
        )

    @cached_property
    def changed_elsewhere(self) -> dict[str, Entry]:
        """By id, the entries that a merge would add or change, as it would leave them."""
        store = self.workspace.project
        found: dict[str, Entry] = {}
        for entry_id, own in steps_by_entry(self._missing).items():
            here = store.get(entry_id)
            folded = fold_unordered([*own, *store.history.steps(entry_id)])
            if folded is None:
                continue
            # Headings come from this checkout's tree, where a successor takes the old one's place.
            if placed := here or store.get(folded["supersedes"]):
                known = document_of(placed)
                folded |= {key: known[key] for key in ("_headings", "_files") if key in known}
            found[entry_id] = as_entry(folded, "project")
        return found
