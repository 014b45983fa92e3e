"""What a repo's other checkouts have written, read from the shared log."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path

from curator_tui import git
from curator_tui.model.entry import Entry
from curator_tui.model.names import Verb
from curator_tui.store.change import Change, Document
from curator_tui.store.derived import as_entry, document_of
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


class Checkouts:
    """This checkout's entries and changes together with the others', as they are when first read.

    `only_elsewhere` takes in every change that this log lacks, so that no question is lost with
    its worktree. The rest tell what a merge would give, and so heed only branches that still exist.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._missing = dict(workspace.shared_log.missing_here())

    def only_elsewhere(self, wanted: Callable[[Entry], bool]) -> dict[str, Entry]:
        """By id, the wanted ones among the entries that this checkout lacks, oldest first."""

        def among(changes: Collection[Change]) -> list[Entry]:
            new = self._folded(changes, only_new=True)
            entries = (as_entry(folded | {"elsewhere": True}, "project") for folded in new)
            return sorted(filter(wanted, entries), key=lambda entry: entry.created)

        found = among(self._missing.values())
        # Asking git what was reverted is slow, so that waits until something is found.
        if found and len(self._not_reverted) < len(self._missing):
            found = among(self._not_reverted)
        return {entry.id: entry for entry in found}

    @cached_property
    def folders(self) -> dict[str | None, Path]:
        """By branch, where it is checked out. The main checkout is first; None is detached."""
        found: dict[str | None, Path] = {}
        for branch, folder in git.worktrees(self.workspace.root):
            if Path(folder).is_dir():
                found.setdefault(branch, Path(folder).resolve())
        return found

    @cached_property
    def branches(self) -> set[str | None]:
        return {*(git.branches(self.workspace.root) or ()), *self.folders}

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
        undone = {change.undoes for change in self._unmerged}
        own = history.in_force(c for c in history.changes(since=since) if c.verb in verbs)
        heeded = (branch, next(iter(self.folders), None))
        others = [c for c in self._unmerged if c.verb in verbs and c.branch in heeded]
        others = [change for change in others if change.time > since]
        return sorted((c for c in (*own, *others) if c.id not in undone), key=lambda c: c.time)

    @cached_property
    def round_ends(self) -> list[str]:
        """When each round was closed, the first round first."""
        history = self.workspace.project.history
        undone = {change.undoes for change in self._unmerged}
        own = [c for c in history.changes(verb="round") if not history.is_undone(c.id)]
        return sorted(
            c.time for c in (*own, *self._unmerged) if c.verb == "round" and c.id not in undone
        )

    @cached_property
    def changed_elsewhere(self) -> dict[str, Entry]:
        """By id, the entries that a merge would add or change, as it would leave them."""
        store = self.workspace.project
        found: dict[str, Entry] = {}
        for folded in self._folded(self._unmerged):
            # Headings come from this checkout's tree, where a successor takes the old one's place.
            if placed := store.get(folded["id"]) or store.get(folded["supersedes"]):
                known = document_of(placed)
                folded |= {key: known[key] for key in ("_headings", "_files") if key in known}
            found[folded["id"]] = as_entry(folded, "project")
        return found

    @cached_property
    def _not_reverted(self) -> list[Change]:
        return self.workspace.shared_log.not_reverted(self._missing)

    @cached_property
    def _unmerged(self) -> list[Change]:
        """The changes that a merge of every other branch would bring."""
        # A change from this very branch is missing because git was told to take it out.
        others = self.branches - ({self.workspace.branch} - {None})
        return [change for change in self._not_reverted if change.branch in others]

    def _folded(self, changes: Collection[Change], *, only_new: bool = False) -> Iterator[Document]:
        """Each entry that these changes edit, with this checkout's edits to it as well."""
        if not changes:
            return  # Most repos have none, and can do without the import.
        from curator_tui.store.fold import fold_unordered, steps_by_entry

        store = self.workspace.project
        for entry_id, steps in steps_by_entry(changes).items():
            if only_new and store.get(entry_id):
                continue
            if folded := fold_unordered([*steps, *store.history.steps(entry_id)]):
                yield folded
