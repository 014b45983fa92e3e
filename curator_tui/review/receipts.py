"""What every action on entries has in common: the lock, the check, and the receipt."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.progress import reporting
from curator_tui.store.change import Change
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


class Receipt(NamedTuple):
    entries: list[Entry]
    """The entries that the action was about, as they are now."""
    changes: dict[str, Change]
    """By scope. Empty when there was nothing to do."""

    @property
    def entry(self) -> Entry:
        return self.entries[0]

    def about(self, workspace: Workspace, ids: Sequence[str]) -> "Receipt":
        """For an action whose result is new entries, not those that it was given."""
        return self._replace(entries=[entry for entry in map(workspace.get, ids) if entry])


def receipt(
    workspace: Workspace, drafts: Mapping[str, Draft], about: Sequence[tuple[str, str]]
) -> Receipt:
    """Sum up written drafts, by scope; `about` holds the scope and id of each entry."""
    entries = (workspace.store(scope).get(entry_id) for scope, entry_id in about)
    changes = {scope: draft.change for scope, draft in drafts.items() if draft.change}
    return Receipt([entry for entry in entries if entry], changes)


def act_on(
    workspace: Workspace,
    verb: str,
    seen: Sequence[Entry],
    act: Callable[[Draft, Entry], None],
    *,
    as_seen: bool = True,
) -> Receipt:
    """Apply `act` to all of the entries or to none, provided that they are as they were seen."""
    unique = list({(entry["scope"], entry.id): entry for entry in seen}.values())
    with contextlib.ExitStack() as stack:
        # One order of locking, so that two reviewers cannot wait for each other.
        scopes = sorted({entry["scope"] for entry in unique})
        drafts = {scope: stack.enter_context(workspace.change(scope, verb)) for scope in scopes}
        for entry in reporting(workspace.project.cache.progress, "Deciding", unique):
            draft = drafts[entry["scope"]]
            current = None if as_seen else draft.get(entry.id)
            act(draft, current or draft.unchanged(entry))
    return receipt(workspace, drafts, [(entry["scope"], entry.id) for entry in unique])
