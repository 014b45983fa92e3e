"""`act_on`, which every verdict goes through, and the `Receipt` that it gives."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.names import Scope, Verdict
from curator_tui.progress import reporting
from curator_tui.review.applicability import require
from curator_tui.review.places import update_places
from curator_tui.store import approvals
from curator_tui.store.change import new_id
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

# Approving a harvested proposal: its wording goes to another store, and its evidence stays


class Handover(NamedTuple):
    """Where the approved copy of a harvested proposal goes, and what it replaces there."""

    scope: Scope
    copy_id: str
    replaces: Entry | None


def handover_for(
    workspace: Workspace, entry: Entry, into: Scope | None, instead_of: Entry | None
) -> Handover | None:
    """Plan the approval of a harvested proposal.

    None for any other entry, and for a note that only reports that a rule had to be repeated.
    """
    if not entry.is_harvested or entry.is_guard_offer:
        return None
    from curator_tui.model.harvested import harvested, predecessor_id

    found = harvested(entry)
    if found is None or (found.repeats and entry.lane == "note"):
        return None
    if entry.status == "resolved":
        raise CuratorError(f"{entry.short_id} is settled already. {entry.status_why or ''}".strip())
    old = instead_of or workspace.get(predecessor_id(entry))
    if old and not old.is_live:
        raise CuratorError(
            f"{entry.short_id} would replace {old.short_id}, which is {old.status} by now."
            " Harvest again, to have it made anew from what holds now."
        )
    if old and into not in (None, old.scope):
        raise CuratorError(f"It replaces {old.short_id}, so it belongs in the {old.scope} store.")
    return Handover(old.scope if old else into or "project", new_id(), old)


def hand_over(drafts: Mapping[Scope, Draft], entry: Entry, handover: Handover) -> Entry:
    """Copy a harvested proposal to its store. The copy is returned, still to be approved."""
    values = entry.fields(entry.lane_info.asked_fields)
    target = drafts[handover.scope]
    if handover.replaces:
        old = target.unchanged(handover.replaces)
        values |= {"supersedes": old.id, "shared": old.field("shared")}
    target.create(entry.lane_info, values, handover.copy_id, status="proposed", reviewed=True)
    why = f"Approved as {short(handover.copy_id)}, in the {handover.scope} store."
    drafts[entry.scope].set(entry.id, status="resolved", status_why=why)
    return target[handover.copy_id]


# Acting on entries

Changes = dict[Scope, str]
"""The ids of one action's changes: one for each store that it wrote to."""
PAIR = "pair"
"""In the details of two changes, in two stores, that are undone together."""


class Receipt(NamedTuple):
    """What an action did. `undo` takes it."""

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
    must_be_unchanged: bool = True,
    beside: Mapping[str, str] = {},
    handovers: Mapping[str, Handover] = {},
) -> Receipt:
    """Apply `act` to all of the entries or to none, provided that they are as they were `seen`.

    If `act` makes a new entry and returns its id, the receipt is about that one. For an entry with
    a handover, `act` is applied to the copy. `beside` is passed to `update_places`.
    """
    unique = list({(entry.scope, entry.id): entry for entry in seen}.values())
    about: dict[tuple[Scope, str], None] = {}
    with contextlib.ExitStack() as stack:
        # One order of locking, so that two reviewers cannot wait for each other.
        scopes = sorted({entry.scope for entry in unique} | {h.scope for h in handovers.values()})
        drafts = {scope: stack.enter_context(workspace.change(scope, verdict)) for scope in scopes}
        for entry in reporting(workspace.project.cache.progress, "Deciding", unique):
            draft = drafts[entry.scope]
            current = (None if must_be_unchanged else draft.get(entry.id)) or draft.unchanged(entry)
            require(verdict, current)
            if handover := handovers.get(entry.id):
                draft, current = drafts[handover.scope], hand_over(drafts, current, handover)
            about[draft.scope, act(draft, current) or current.id] = None
            if not workspace.agent:
                approvals.record_persons_verdict(draft, current)
        is_one_action = handovers or any(entry.is_guard_offer for entry in unique)
        pair = {PAIR: new_id()} if is_one_action and len(drafts) > 1 else {}
        for draft in drafts.values():
            draft.details |= pair
            update_places(workspace, draft, beside)
    return receipt(workspace, list(drafts.values()), list(about))
