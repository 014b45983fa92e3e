"""Moving entries to another lane, or to another store."""

from collections.abc import Mapping, Sequence

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import (
    ANTI_PATTERN,
    AntiPattern,
    Heuristic,
    Note,
    Outcome,
    Pin,
    Preference,
    Thread,
)
from curator_tui.model.links import MOVED_FROM
from curator_tui.model.names import Scope
from curator_tui.review import verdicts
from curator_tui.review.applicability import require
from curator_tui.review.places import update_places
from curator_tui.review.receipts import PAIR, Receipt, act_on, receipt
from curator_tui.review.undo import undo
from curator_tui.review.verdicts import approve_in, settle_as_shown
from curator_tui.review.writes import read_values
from curator_tui.store.change import RESERVED_FIELDS, new_id
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace

# To another lane, without changing what it means


def move(
    workspace: Workspace,
    entries: Sequence[Entry],
    lane: Lane,
    given: Mapping[str, object] | None = None,
    *,
    approve: bool = False,
) -> Receipt:
    """File entries under another lane. `given` fills in what that lane needs."""
    values = read_values(workspace, lane, given or {})

    def act(draft: Draft, entry: Entry) -> None:
        if entry.lane_info is lane:
            raise CuratorError(f"{entry.short_id} is {lane.a_name} already. Name another lane.")
        content = (draft.get(entry.entry) if isinstance(entry, Pin) else None) or entry
        moved = carried_over(content, lane) | values
        lane.require(moved)
        dropped = dict.fromkeys(f.name for f in entry.lane_info.fields if f.name != "notes")
        settle_as_shown(draft, entry)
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
    """The text with its lane's own fields written into it, as no other lane has those."""
    if isinstance(entry, AntiPattern) and (entry.instead or entry.names_the_mistake):
        text = f"Avoid: {entry.text}" if entry.names_the_mistake else entry.text
        return f"{text}\nInstead: {entry.instead}" if entry.instead else text
    if isinstance(entry, Heuristic) and entry.condition:
        return f"When: {entry.condition}\nDo: {entry.text}"
    if isinstance(entry, Outcome) and entry.success is False and lane is not ANTI_PATTERN:
        return f"Failed: {entry.text}"
    return entry.text


# To another store. No link can join two logs, so a copy is written to the one and the original is
# retired in the other. Earlier wordings and reasons stay where they were written.

_LEFT_BEHIND = RESERVED_FIELDS | {
    *("supersedes", "superseded_by", "supports", "status_why", "dismissed", "updated"),
    *("homes", "under", "in", "shared", "hand_edit", "origin", "prior"),
}


def is_someones_own(entry: Entry) -> bool:
    """Whether approving it would put one person's preference in everyone's files."""
    is_new = entry.is_proposed and not (entry.supersedes or entry.edited_file)
    return is_new and entry.scope == "project" and bool(Preference.user.of(entry))


def move_to_scope(
    workspace: Workspace, seen: Sequence[Entry], scope: Scope, *, approve: bool = False
) -> Receipt:
    """Move entries to another store.

    The receipt holds the copies, which have new ids. One undo takes back both halves.
    """
    target = workspace.store(scope)
    if harvested := [entry for entry in seen if entry.is_harvested]:
        if approve and len(harvested) == len(seen):
            return verdicts.approve(workspace, seen, into=scope)
        raise CuratorError(
            f"{harvested[0].short_id} is from a transcript, so it moves only as it is approved."
            " Add --approve, and move it apart from other entries."
        )
    asked = {entry.id: entry for entry in seen if entry.scope != scope}
    if not asked:
        return Receipt(list(seen), {})
    if len(scopes := {entry.scope for entry in asked.values()}) > 1:
        raise CuratorError("These entries are in two stores. Move those of one at a time.")
    source = workspace.store(scopes.pop())
    moving = asked | {e.id: e for entry in asked.values() for e in _followers(source, entry)}
    for entry in asked.values():
        _refuse_unmovable(source, entry, moving)
    ids, pair = {old: new_id() for old in moving}, new_id()
    # The copy comes first, so that a crash leaves two and never none.
    with workspace.change(target.scope, "move") as arrival:
        arrival.details[PAIR] = pair
        for entry in moving.values():
            values = _copy(entry, ids)
            if approve and entry.id in asked and not entry.flagged:
                values |= {"status": "active"} | ({"approved": True} if entry.lane == "pin" else {})
            # Its words were screened when they were written, and the flag goes along.
            arrival.create(entry.lane_info, values, ids[entry.id], reviewed=True)
        update_places(workspace, arrival)
    try:
        with workspace.change(source.scope, "move") as departure:
            departure.details[PAIR] = pair
            for entry in moving.values():
                verdicts.settle_as_shown(departure, departure.unchanged(entry))
                why = f"Moved to the {scope} store, as {short(ids[entry.id])}."
                departure.set(entry.id, status="deprecated", status_why=why)
    except (CuratorError, OSError):
        if arrival.change:
            undo(workspace, {scope: arrival.change.id})
        raise
    return receipt(workspace, [arrival, departure], [(scope, ids[old]) for old in asked])


def _followers(store: Store, entry: Entry) -> list[Entry]:
    """The entries that move with this one: its pins, and a thread's notes."""
    slices = [Slice(["pin"], having={"entry": [entry.id]})]
    if isinstance(entry, Thread):
        slices += [
            Slice(["note"], ["proposed", "active", "resolved"], {"thread": [entry.id]}),
            Slice(["pin"], having={"on": [f"thread:{entry.id}"]}),
        ]
    found = [follower for within in slices for follower in store.entries(within)]
    # A pin of some other entry holds that entry's words, so it stays with them.
    return [e for e in found if Pin.entry.of(e) in (None, entry.id)]


def _refuse_unmovable(source: Store, entry: Entry, moving: Mapping[str, Entry]) -> None:
    require("move", entry)
    name, stored = entry.short_id, source.get(entry.id)
    if entry.is_unrecorded or (entry.is_proposed and (entry.edited_file or entry.supersedes)):
        raise CuratorError(f"{name} would change a file or an entry. Approve it, then move it.")
    if not entry.is_elsewhere and (stored is None or stored.version != entry.version):
        raise ChangedMeanwhileError(f"{name} changed meanwhile. Look again before you decide.")
    parent = source.get(Pin.entry.of(entry) or Note.thread.of(entry))
    if parent and parent.is_live and parent.id not in moving:
        raise CuratorError(f"{name} is kept with {parent.short_id}. Move that, and it goes along.")


def _copy(entry: Entry, ids: Mapping[str, str]) -> dict[str, object]:
    values = {key: value for key, value in entry.to_dict().items() if key not in _LEFT_BEHIND}
    # It leaves its place in a file, and its heading may be what gave it its meaning.
    if entry.headings and not entry.title:
        values["title"] = " > ".join(entry.headings)
    if imported := entry.id if entry.is_imported else entry.origin.get(MOVED_FROM):
        values["origin"] = {MOVED_FROM: imported}
    for link in ("thread", "entry"):
        if (old := str(values.get(link))) in ids:
            values[link] = ids[old]
    if isinstance(entry, Pin) and entry.kind == "thread" and entry.target in ids:
        values["on"] = f"thread:{ids[entry.target]}"
    return values
