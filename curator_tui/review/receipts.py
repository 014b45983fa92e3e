"""What every action on entries has in common: the lock, the check, and the receipt."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope, Verdict
from curator_tui.progress import reporting
from curator_tui.review.applicability import require
from curator_tui.review.handover import Handover, hand_over
from curator_tui.review.places import update_places
from curator_tui.store import agent_verdicts
from curator_tui.store.change import new_id
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

Changes = dict[Scope, str]
"""The ids of one action's changes: one for each store that it wrote to."""
PAIR = "pair"
"""In the details of two changes, in two stores, that are undone together."""


class Receipt(NamedTuple):
    entries: list[Entry]
    """The entries that the action was about, as they are now."""
    changes: Changes
    """Empty when there was nothing to do."""

    @property
    def entry(self) -> Entry:
        return self.entries[0]


def receipt(
    workspace: Workspace, drafts: Sequence[Draft], about: Sequence[tuple[Scope, str]]
) -> Receipt:
    """Sum up written drafts. `about` holds the scope and id of each entry."""
    entries = (workspace.store(scope).get(entry_id) for scope, entry_id in about)
    changes = {draft.scope: draft.change.id for draft in drafts if draft.change}
    return Receipt([entry for entry in entries if entry], changes)


def receipt_of_write(entry: Entry) -> Receipt:
    return Receipt([entry], {entry.scope: entry.created_in})


def act_on(
    workspace: Workspace,
    verdict: Verdict,
    seen: Sequence[Entry],
    act: Callable[[Draft, Entry], str | None],
    *,
    as_seen: bool = True,
    beside: Mapping[str, str] = {},
    handovers: Mapping[str, Handover] = {},
) -> Receipt:
    """Apply `act` to all of the entries or to none, provided that they are as they were seen.

    If `act` makes a new entry and returns its id, the receipt is about that one.
    For an entry with a handover, `act` is applied to the copy.
    """
    unique = list({(entry.scope, entry.id): entry for entry in seen}.values())
    about: dict[tuple[Scope, str], None] = {}
    with contextlib.ExitStack() as stack:
        # One order of locking, so that two reviewers cannot wait for each other.
        scopes = sorted({entry.scope for entry in unique} | {h.scope for h in handovers.values()})
        drafts = {scope: stack.enter_context(workspace.change(scope, verdict)) for scope in scopes}
        for entry in reporting(workspace.project.cache.progress, "Deciding", unique):
            draft = drafts[entry.scope]
            current = (None if as_seen else draft.get(entry.id)) or draft.unchanged(entry)
            require(verdict, current)
            if handover := handovers.get(entry.id):
                draft, current = drafts[handover.scope], hand_over(drafts, current, handover)
            about[draft.scope, act(draft, current) or current.id] = None
            if not workspace.agent:
                agent_verdicts.confirm(draft, current)
        pair = {PAIR: new_id()} if handovers and len(drafts) > 1 else {}
        for draft in drafts.values():
            draft.details |= pair
            update_places(workspace, draft, beside)
    return receipt(workspace, list(drafts.values()), list(about))
