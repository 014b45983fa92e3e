"""A person's decisions on entries. Each takes the entries as the person saw them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import parse_text
from curator_tui.model.lanes import Comment, Observation, Pin
from curator_tui.model.names import Scope, Status
from curator_tui.review.applicability import require, require_cover
from curator_tui.review.comments import read_comment
from curator_tui.review.receipts import Receipt, act_on, handover_for
from curator_tui.review.succession import refuse_cycle, refuse_rival, retire_for
from curator_tui.review.writes import read_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

Retiring = Literal["reject", "deprecate", "resolve"]
RETIRING: dict[Retiring, Status] = {
    "reject": "rejected",
    "deprecate": "deprecated",
    "resolve": "resolved",
}
DEFAULT_SNOOZE = "7d"


def settle_as_shown(draft: Draft, entry: Entry) -> None:
    """Settle each field on which two branches disagree, in favour of the value that was shown."""
    shown = {name: entry.field(name) for name in entry.disagreements}
    draft.update(entry.id, shown)


def _set_status(draft: Draft, entry: Entry, status: Status) -> None:
    settle_as_shown(draft, entry)
    draft.set(entry.id, status=status)
    if entry.status == "superseded":
        draft.set(entry.id, superseded_by=None)
    if entry.covered_by and status != entry.status:
        draft.update(entry.id, {"covered_by": None})


class Landing(NamedTuple):
    """Where an entry is to be rendered."""

    place: str
    """FILE#SECTION"""
    after: str | None = None
    """The id of the entry that it is to follow there."""


def approve(
    workspace: Workspace,
    entries: Sequence[Entry],
    landings: Mapping[str, Landing] = {},
    *,
    into: Scope | None = None,
    instead_of: Entry | None = None,
    item: str | int | None = None,
    why: str | None = None,
) -> Receipt:
    """Approve entries. `landings` says, by id, where they are to be rendered.

    `into` is the store for harvested proposals, by default the project's. `instead_of` is the entry
    that is replaced, or that holds the `item` to replace.
    """
    found = {entry.id: handover_for(workspace, entry, into, instead_of) for entry in entries}
    handovers = {key: handover for key, handover in found.items() if handover}
    landings = {handovers[k].copy_id if k in handovers else k: at for k, at in landings.items()}

    corrections = {e.id: e for e in entries if e.is_correction and e.status != "resolved"}

    guards = {}
    if any(entry.is_guard_offer or entry.is_reworded_since_guard for entry in entries):
        from curator_tui.review.guards import accepted_guards, put_guard

        guards = accepted_guards(workspace, entries)

    def act(draft: Draft, entry: Entry) -> None:
        draft.details |= {"why": why} if why else {}
        if entry in guards:
            put_guard(draft, entry, guards[entry])
        if corrections and draft.scope == "project":
            from curator_tui.review.corrections import apply_corrections

            # All at once, and before the other approvals change the files.
            apply_corrections(workspace, draft, list(map(draft.unchanged, corrections.values())))
            corrections.clear()
        if entry.is_harvested or entry.is_correction:
            _set_status(draft, entry, "resolved")
            return
        if _replace_item(draft, entry, instead_of, item):
            return
        approve_in(draft, entry)
        if entry.id in landings:
            require("arrange", draft[entry.id])
            draft.update(entry.id, {"in": landings[entry.id].place})

    beside = {key: landing.after for key, landing in landings.items() if landing.after}
    seen = [*entries, *guards]
    return act_on(workspace, "approve", seen, act, beside=beside, handovers=handovers)


def _replace_item(draft: Draft, entry: Entry, seen: Entry | None, name: str | int | None) -> bool:
    """If the entry is aimed at one item of a list, change that. True if it has become that item."""
    holder = draft.unchanged(seen) if seen else draft.get(entry.supersedes)
    if not (holder and holder.is_live and "\n" in holder.text):
        return False
    from curator_tui.review.item_changes import item_change, successors_change

    change = item_change(entry, holder, name) if seen else successors_change(entry, holder)
    if change is None:
        return False
    settle_as_shown(draft, holder)
    # The person has seen the new words, and the others are as they were.
    draft.update(holder.id, {"text": change.text}, reviewed=True)
    if entry.supersedes == holder.id:
        draft.set(entry.id, supersedes=None, shared=True)
    if change.is_taken_in:
        _set_status(draft, entry, "resolved")
        why = f"Approved as {change.item} of {holder.short_id}."
        draft.update(entry.id, {"covered_by": holder.id, "status_why": why})
    return change.is_taken_in


def change_item(
    workspace: Workspace, seen: Entry, name: str | int, text: object = None, why: str | None = None
) -> Receipt:
    """Put other words in one item of an entry's list or table. With none, take the item out."""
    from curator_tui.review.item_changes import item_named, reworded
    from curator_tui.text.markdown.items import without_item

    item, words = item_named(seen, name), parse_text(text or "", "text")
    new = reworded(seen, item, words) if words else without_item(seen.text, item)
    values = read_values(workspace, seen.lane_info, {"text": new})

    def act(draft: Draft, entry: Entry) -> None:
        settle_as_shown(draft, entry)
        draft.update(entry.id, values)
        draft.details |= {"why": parse_text(why, "why")} if why else {}

    return act_on(workspace, "edit", [seen], act)


def approve_in(draft: Draft, entry: Entry) -> None:
    """Approve one entry within an open draft, and retire what it replaces or removes."""
    entry = draft[entry.id]
    if entry.is_harvested:
        raise CuratorError(
            f"{entry.short_id} is from a transcript. Approve it as a step of its own."
        )
    if entry.is_placeholder:
        if (target := draft.get(entry.removes)) and target.is_live:
            why = "Deleted from its file by hand." if entry.edited_file else entry.why
            is_closed = entry.origin.get("status") == "resolved" and not target.lane_info.standing
            draft.set(target.id, status="resolved" if is_closed else "deprecated", status_why=why)
        _set_status(draft, entry, "resolved")
        return
    refuse_rival(draft, entry)
    if predecessor := draft.get(entry.supersedes):
        retire_for(draft, predecessor, entry.id)
    if isinstance(entry, Observation) and not entry.trust:
        draft.update(entry.id, {"trust": Observation.trust.default, "status": "active"})
    _set_status(draft, entry, "active")
    draft.set(entry.id, status_why=None, snoozed_until=None)
    if isinstance(entry, Pin):
        draft.set(entry.id, approved=True)


def retire(
    workspace: Workspace, verdict: Retiring, entries: Sequence[Entry], why: str | None = None
) -> Receipt:
    reason = parse_text(why or "", "why")

    def act(draft: Draft, entry: Entry) -> None:
        _set_status(draft, entry, RETIRING[verdict])
        if reason:
            draft.set(entry.id, status_why=reason)

    return act_on(workspace, verdict, entries, act)


def reject_as_covered(
    workspace: Workspace, entries: Sequence[Entry], cover: Entry, why: str | None = None
) -> Receipt:
    """Turn proposals down because another entry says the same, and not because they are wrong."""
    require_cover(cover, entries)
    # The reason names the cover and does not quote it, as that may be private or be purged.
    reason = f"Already covered by {cover.short_id}. {parse_text(why or '', 'why')}".strip()

    def act(draft: Draft, entry: Entry) -> None:
        _set_status(draft, entry, "rejected")
        draft.update(entry.id, {"covered_by": cover.id, "status_why": reason})

    return act_on(workspace, "reject", entries, act)


def snooze(workspace: Workspace, entries: Sequence[Entry], until: str = DEFAULT_SNOOZE) -> Receipt:
    day = {"snoozed_until": Entry.snoozed_until.parse(until)}
    return act_on(workspace, "snooze", entries, lambda draft, entry: draft.update(entry.id, day))


def edit(workspace: Workspace, seen: Entry, given: Mapping[str, object]) -> Receipt:
    if seen.is_correction:
        return _edit_correction(workspace, seen, given)
    # Forms hand back every field, and one that was left alone is not the person's to correct.
    touched = {name: value for name, value in given.items() if value != seen.field(name)}
    values = read_values(workspace, seen.lane_info, touched, seen.scope)

    def act(draft: Draft, entry: Entry) -> None:
        changed = {name: value for name, value in values.items() if value != entry.field(name)}
        if isinstance(entry, Comment) and "text" in changed:
            changed |= {"flag": None} | read_comment(str(changed["text"]))
        merged = entry.to_dict() | changed
        entry.lane_info.require(merged, only=changed)
        settle_as_shown(draft, entry)
        draft.update(entry.id, {name: merged[name] for name in changed})

    return act_on(workspace, "edit", [seen], act)


def _edit_correction(workspace: Workspace, seen: Entry, given: Mapping[str, object]) -> Receipt:
    """`text` is the words to put in place of the old ones. An empty one removes those."""
    from curator_tui.model.correction import correction_of
    from curator_tui.text.injection import find_injection
    from curator_tui.text.markdown.document import BEGIN, END

    if given.keys() - {"text", "why"}:
        raise CuratorError("Only a correction's new words (its text) and its why can be edited.")
    values = read_values(workspace, seen.lane_info, given)
    if "text" in values and (correction := correction_of(seen)):
        typed, old = str(values["text"] or ""), correction.old
        if does := find_injection(typed):
            raise CuratorError(f"The text {does}, so nothing was saved. Reword it.")
        if BEGIN in typed or END in typed:
            raise CuratorError("The text holds one of Curator's markers. Leave that out.")
        # Typed text arrives without the white space around it, which the line may need.
        new = typed and old.replace(old.strip(), typed, 1)
        correction = correction._replace(new=new)
        values |= {"text": correction.summary, "correction": correction.to_record()}
    return act_on(
        workspace, "edit", [seen], lambda draft, e: draft.update(e.id, values, reviewed=True)
    )


def supersede_with(
    workspace: Workspace,
    old: Entry,
    new: Entry,
    why: str | None = None,
    item: str | int | None = None,
) -> Receipt:
    """Let an entry that already exists replace another, or the item of that which it is about."""
    from curator_tui.review.item_changes import WHOLE, item_change

    reason = parse_text(why or "", "why") or None
    change = item_change(new, old, item) if old.is_live and old.id != new.id else None
    if new.is_harvested or (change and old.scope == new.scope):
        name = change.item.name if change else WHOLE
        return approve(workspace, [new], instead_of=old, item=name, why=reason)
    if old.scope != new.scope:
        raise CuratorError("The entries are in different stores. Deprecate the old one.")
    refuse_cycle(old, new, workspace.get)

    def act(draft: Draft, successor: Entry) -> None:
        retire_for(draft, draft.unchanged(old), successor.id)
        draft.set(old.id, status_why=reason)
        earlier = draft.get(successor.supersedes)
        if earlier is None or earlier.superseded_by not in (None, successor.id):
            draft.set(successor.id, supersedes=old.id)
        approve_in(draft, successor)

    return act_on(workspace, "supersede", [new], act)


def settle(workspace: Workspace, seen: Entry, keep: str | None = None) -> Receipt:
    """End a disagreement, keeping the side of the change `keep`, or else the one in force."""

    def act(draft: Draft, entry: Entry) -> None:
        chosen = {
            name: side.value
            for name, sides in entry.disagreements.items()
            for side in sides
            if keep and side.change.startswith(keep.lower())
        }
        if keep and not chosen:
            raise CuratorError(f"That change is not a side. See `curator show {entry.short_id}`.")
        settle_as_shown(draft, entry)
        if entry.status == "superseded" and chosen.get("status", entry.status) != entry.status:
            chosen["superseded_by"] = None
        draft.update(entry.id, chosen)
        # Choosing between two wordings approves the chosen one, unless it is flagged.
        if entry.lost_approval and "status" not in chosen and not draft[entry.id].flagged:
            approve_in(draft, entry)

    return act_on(workspace, "settle", [seen], act)


def share(workspace: Workspace, entries: Sequence[Entry]) -> Receipt:
    """Send adopted entries to every agent, not only to the file that they came from."""

    def act(draft: Draft, entry: Entry) -> None:
        if not entry.shared:
            draft.set(entry.id, shared=True)

    return act_on(workspace, "share", entries, act)


def confirm_or_contradict(
    workspace: Workspace, verdict: Literal["confirm", "contradict"], entries: Sequence[Entry]
) -> Receipt:
    """Raise or lower the trust in observations, or confirm a verdict that an agent gave."""
    count = confirm_in if verdict == "confirm" else contradict_in

    def act(draft: Draft, entry: Entry) -> None:
        # To a person, confirming what an agent decided is not one more sighting.
        if verdict == "confirm" and entry.agent_verdict and not workspace.agent:
            return
        if not (isinstance(entry, Observation) and entry.is_live):
            raise CuratorError("Only a person can confirm the verdict of an agent.")
        count(draft, entry.id)

    return act_on(workspace, verdict, entries, act, must_be_unchanged=False)


# Trust in an observation: a sum of events, so that branches add up

CONFIRMATION = 0.05
CONTRADICTION = 0.10


def confirm_in(draft: Draft, entry_id: str) -> None:
    # The step that was really taken is recorded, so undoing one at the cap takes nothing away.
    step = min(CONFIRMATION, 1 - Observation.trust.of(draft[entry_id]))
    draft.add(entry_id, trust=step, confirmed_count=1)
    draft.set(entry_id, last_confirmed=draft.time)


def contradict_in(draft: Draft, entry_id: str) -> None:
    draft.add(
        entry_id,
        trust=-min(CONTRADICTION, Observation.trust.of(draft[entry_id])),
        contradicted_count=1,
    )
