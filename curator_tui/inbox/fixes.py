"""A person's answers to what the checks found."""

from collections.abc import Mapping, Sequence

from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, PIN
from curator_tui.model.links import inherited
from curator_tui.review import moves, verdicts, writes
from curator_tui.review.applicability import refuse_injection
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.review.succession import retire_for
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


def dismiss(workspace: Workspace, seen: Entry, findings: Sequence[Finding]) -> Receipt:
    """Say that the entry is right as it is, which holds until it changes."""

    def act(draft: Draft, entry: Entry) -> None:
        keys = [*entry.dismissed, *(finding.key for finding in findings)]
        draft.set(entry.id, dismissed=list(dict.fromkeys(keys)))

    return act_on(workspace, "dismiss", [seen], act)


def apply_fix(workspace: Workspace, seen: Entry, finding: Finding) -> Receipt:
    if (fix := finding.fix) is None or fix.extract_from:
        raise CuratorError("There is no fix to offer. Edit the entry, or deprecate it.")
    if fix.paths:
        return verdicts.edit(workspace, seen, {"paths": list(fix.paths)})
    if fix.text:
        return verdicts.edit(workspace, seen, {"text": fix.text})
    if fix.lane is None:
        return verdicts.retire(workspace, "resolve", [seen])
    scope = {"on": f"branch:{workspace.branch or 'main'}"} if fix.lane == PIN.name else {}
    return moves.move(workspace, [seen], LANES[fix.lane], scope, approve=True)


def keep_one(
    workspace: Workspace, kept: Entry, dropped: Entry, item: str | int | None = None
) -> Receipt:
    """Retire one of two entries in favour of the other, which is approved if it is a proposal.

    Of a list or a table, only the `item` goes: by default, the one that the other is about.
    """
    from curator_tui.recall.similar import is_covered_by
    from curator_tui.review.item_changes import item_change

    change = item_change(kept, dropped, item)
    verb: verdicts.Retiring = "reject" if dropped.is_proposed else "deprecate"
    is_proposal = kept.is_proposed
    is_one_store = dropped.scope == kept.scope or kept.is_harvested
    if is_one_store and (is_proposal or change or verb == "deprecate"):
        return verdicts.supersede_with(workspace, dropped, kept, item=item)
    # An entry cannot supersede one in another store, so each gets a verdict of its own.
    approval = verdicts.approve(workspace, [kept]).changes if is_proposal else {}
    why = f"{kept.short_id} was kept in its place."
    if change:
        retired = verdicts.change_item(workspace, dropped, change.item.name, why=why)
    elif dropped.is_proposed and is_covered_by(dropped, kept):
        retired = verdicts.reject_as_covered(workspace, [dropped], kept)
    else:
        retired = verdicts.retire(workspace, verb, [dropped], why)
    return Receipt([workspace.get(kept.id) or kept], approval | retired.changes)


def merge(
    workspace: Workspace, first: Entry, second: Entry, given: Mapping[str, object]
) -> Receipt:
    """One new entry, in the lane of the first, replaces both."""
    if first.scope != second.scope:
        raise CuratorError("The entries are in different stores. Keep one, or both.")
    values = writes.read_values(workspace, first.lane_info, inherited(first) | dict(given))
    first.lane_info.require(values, only=given)
    values |= {"supersedes": first.id, "shared": None if first.shared or second.shared else False}
    merged: list[str] = []

    def act(draft: Draft, entry: Entry) -> str:
        merged[:] = merged or [draft.create(first.lane_info, values, status="active")]
        refuse_injection(draft[merged[0]])
        retire_for(draft, entry, merged[0])
        return merged[0]

    return act_on(workspace, "merge", [first, second], act)
