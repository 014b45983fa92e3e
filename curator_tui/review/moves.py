"""Filing an entry under another lane, without changing what it means."""

from collections.abc import Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import ANTI_PATTERN, AntiPattern, Heuristic, Outcome, Pin
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.review.verdicts import approve_in, keep_as_shown
from curator_tui.review.writes import read_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


def move(
    workspace: Workspace,
    entries: Sequence[Entry],
    lane: Lane,
    given: Mapping[str, object] | None = None,
    *,
    approve: bool = False,
) -> Receipt:
    """`given` fills in what the new lane needs."""
    values = read_values(workspace, lane, given or {})

    def act(draft: Draft, entry: Entry) -> None:
        if entry.lane_info is lane:
            raise CuratorError(f"{entry.short_id} is {lane.a_name} already. Name another lane.")
        content = (draft.get(entry.entry) if isinstance(entry, Pin) else None) or entry
        moved = carried_over(content, lane) | values
        lane.require(moved)
        dropped = dict.fromkeys(f.name for f in entry.lane_info.fields if f.name != "notes")
        keep_as_shown(draft, entry)
        # Nobody has vouched for a note, so it does not become a rule unseen.
        if entry.lane_info.starts == "active" and lane.starts == "proposed":
            draft.set(entry.id, status="proposed")
        draft.update(entry.id, dropped | moved | {"lane": lane.name})
        after = draft[entry.id]
        is_newly_flagged = after.flagged and (entry.is_active or not entry.flagged)
        needs_no_review = lane.starts == "active" and not (after.supersedes or after.flagged)
        if needs_no_review or (approve and not (is_newly_flagged and after.is_proposed)):
            approve_in(draft, entry)

    return act_on(workspace, "move", entries, act)


def carried_over(entry: Entry, lane: Lane) -> Values:
    """The entry's values that also make sense in another lane."""
    values = {
        field.name: value
        for field in lane.asked_fields
        if (value := entry.field(field.name)) is not None
        and (not field.choices or isinstance(value, list) or value in field.choices)
    }
    return values if entry.lane_info is lane else values | {"text": _standalone_text(entry, lane)}


def _standalone_text(entry: Entry, lane: Lane) -> str:
    """The text with what its lane said for it, as no other lane has those fields."""
    if isinstance(entry, AntiPattern) and (entry.instead or entry.names_the_mistake):
        text = f"Avoid: {entry.text}" if entry.names_the_mistake else entry.text
        return f"{text}\nInstead: {entry.instead}" if entry.instead else text
    if isinstance(entry, Heuristic) and entry.condition:
        return f"When: {entry.condition}\nDo: {entry.text}"
    if isinstance(entry, Outcome) and entry.success is False and lane is not ANTI_PATTERN:
        return f"Failed: {entry.text}"
    return entry.text
