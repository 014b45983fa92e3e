"""Approving a harvested proposal: its wording goes to another store, and its evidence stays."""

from collections.abc import Mapping
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.harvested import harvested, predecessor_id
from curator_tui.model.names import Scope
from curator_tui.store.change import new_id
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


class Handover(NamedTuple):
    scope: Scope
    copy_id: str
    replaces: Entry | None


def handover_for(
    workspace: Workspace, entry: Entry, into: Scope | None, instead_of: Entry | None
) -> Handover | None:
    """None for any other entry, and for a report that a rule had to be repeated."""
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
    """The copy, which is still to be approved."""
    values = entry.fields(entry.lane_info.asked_fields)
    target = drafts[handover.scope]
    if handover.replaces:
        old = target.unchanged(handover.replaces)
        values |= {"supersedes": old.id, "shared": old.field("shared")}
    target.create(entry.lane_info, values, handover.copy_id, status="proposed", reviewed=True)
    why = f"Approved as {short(handover.copy_id)}, in the {handover.scope} store."
    drafts[entry.scope].set(entry.id, status="resolved", status_why=why)
    return target[handover.copy_id]
