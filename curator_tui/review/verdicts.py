"""A person's decisions on entries. Each takes the entries as the person saw them."""

from collections.abc import Mapping, Sequence
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import ANTI_PATTERN, COMMENT, FIELDS, OBSERVATION, PIN, STANDING
from curator_tui.review import trust
from curator_tui.review.comments import read_comment
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.review.succession import retire_for
from curator_tui.review.writes import read_values
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import refuse_secrets

RETIRING = {"reject": "rejected", "deprecate": "deprecated", "resolve": "resolved"}
DEFAULT_SNOOZE = "7d"


def why_not(verb: str, entry: Entry) -> str | None:
    """Why a verdict does not apply to an entry, or None if it does."""
    name, status = entry.short_id, entry.status
    if entry.get("purged"):
        return f"{name} was purged. Write a new entry."
    if status == "superseded" and not entry.get("diverged"):
        return f"{name} is already replaced by {(entry['superseded_by'] or '?')[:8]}. Use that one."
    if verb == "resolve" and entry["lane"] in STANDING:
        return f"{name} is {entry.lane.a_name}, which is not resolved. Reject or deprecate it."
    open_to_all = verb in ("approve", "supersede") or entry.get("diverged")
    if not (entry.is_live or open_to_all or status == RETIRING.get(verb)):
        return f"{name} is {status}. Approve it to bring it back."
    return None


def _require(verb: str, entry: Entry) -> None:
    if reason := why_not(verb, entry):
        raise CuratorError(reason)


def _decide(draft: Draft, entry: Entry, **values: Any) -> None:
    """Any verdict also settles what two branches left in dispute, in favour of what was shown."""
    shown = {name: entry.get(name) for name in entry.get("diverged", ())}
    if entry.status == "superseded" and values.get("status", "superseded") != "superseded":
        shown["superseded_by"] = None
    draft.set(entry.id, **(shown | values))


def approve(workspace: Workspace, entries: Sequence[Entry]) -> Receipt:
    return act_on(workspace, "approve", entries, approve_in)


def approve_in(draft: Draft, entry: Entry) -> None:
    _require("approve", entry)
    if entry.get("removes"):
        if (target := draft.get(entry["removes"])) and target.is_live:
            draft.set(target.id, status="deprecated", status_why="Deleted from its file by hand.")
        _decide(draft, entry, status="resolved")
        return
    if predecessor := draft.get(entry.get("supersedes")):
        retire_for(draft, predecessor, entry.id)
    _decide(draft, entry, status="active", status_why=None, snoozed_until=None)
    if entry.lane is PIN:
        draft.set(entry.id, approved=True)
    if entry.lane is OBSERVATION and not entry["trust"]:
        draft.set(entry.id, trust=FIELDS["trust"].default, status="active")


def retire(
    workspace: Workspace, verb: str, entries: Sequence[Entry], why: str | None = None
) -> Receipt:
    """Reject, deprecate or resolve."""
    refuse_secrets({"why": why})
    reason = FIELDS["why"].parse(why)

    def act(draft: Draft, entry: Entry) -> None:
        _require(verb, entry)
        _decide(draft, entry, status=RETIRING[verb], **({"status_why": reason} if reason else {}))

    return act_on(workspace, verb, entries, act)


def snooze(workspace: Workspace, entries: Sequence[Entry], until: str = DEFAULT_SNOOZE) -> Receipt:
    day = FIELDS["snoozed_until"].parse(until)

    def act(draft: Draft, entry: Entry) -> None:
        _require("snooze", entry)
        draft.set(entry.id, snoozed_until=day)

    return act_on(workspace, "snooze", entries, act)


def edit(workspace: Workspace, seen: Entry, given: Mapping[str, Any]) -> Receipt:
    # Forms hand back every field, and one that was left alone is not the person's to mend.
    touched = {name: value for name, value in given.items() if value != seen.get(name)}
    values = read_values(workspace, seen.lane, touched)

    def act(draft: Draft, entry: Entry) -> None:
        _require("edit", entry)
        changed = {name: value for name, value in values.items() if value != entry.get(name)}
        if entry.lane is COMMENT and "text" in changed:
            changed |= {"flag": None} | read_comment(changed["text"])
        merged = {**entry, **changed}
        entry.lane.require(merged, only=changed)
        changed = {name: merged[name] for name in changed}
        if changed and (entry.get("flagged") or injection_in(changed)):
            fields = {f.name: merged.get(f.name) for f in entry.lane.asked_fields}
            does = injection_in(fields)
            changed |= {"flagged": does} | ({"status": "proposed"} if injection_in(changed) else {})
        _decide(draft, entry, **changed)

    return act_on(workspace, "edit", [seen], act)


def move(
    workspace: Workspace,
    entries: Sequence[Entry],
    lane: Lane,
    given: Mapping[str, Any] | None = None,
    *,
    approve: bool = False,
) -> Receipt:
    """File entries under another lane. `given` fills in what that lane needs."""
    values = read_values(workspace, lane, given or {})

    def act(draft: Draft, entry: Entry) -> None:
        _require("move", entry)
        if entry.lane is lane:
            raise CuratorError(f"{entry.short_id} is {lane.a_name} already. Name another lane.")
        merged = carried_over(entry, lane) | values
        if entry.lane is ANTI_PATTERN and entry["instead"]:
            # Its lane was what said "do not", and no other has a field for the alternative.
            merged["text"] = f"Avoid: {entry.text}\nInstead: {entry['instead']}"
        lane.require(merged)
        dropped = dict.fromkeys(f.name for f in entry.lane.fields if f.name != "notes")
        # Nobody has vouched for a note, so it does not become a rule unseen.
        unreviewed = entry.lane.starts == "active" and lane.starts == "proposed"
        status = "proposed" if unreviewed else entry.status
        _decide(draft, entry, **(dropped | merged), lane=lane.name, status=status)
        needs_review = entry.get("supersedes") or entry.get("flagged")
        if approve or (lane.starts == "active" and not needs_review):
            approve_in(draft, entry)

    return act_on(workspace, "move", entries, act)


def carried_over(entry: Entry, lane: Lane) -> Values:
    """The entry's values that also make sense in another lane."""
    return {
        field.name: value
        for field in lane.asked_fields
        if (value := entry.get(field.name)) is not None
        and (not field.choices or isinstance(value, list) or value in field.choices)
    }


def supersede_with(workspace: Workspace, old: Entry, new: Entry, why: str | None = None) -> Receipt:
    """Let an entry that already exists replace another."""
    if old["scope"] != new["scope"]:
        raise CuratorError("One entry is global and the other is not. Deprecate the old one.")
    refuse_secrets({"why": why})
    reason = FIELDS["why"].parse(why)

    def act(draft: Draft, successor: Entry) -> None:
        predecessor = draft.unchanged(old)
        retire_for(draft, predecessor, successor.id)
        draft.set(old.id, status_why=reason)
        earlier = draft.get(successor.get("supersedes"))
        if earlier is None or earlier["superseded_by"] not in (None, successor.id):
            draft.set(successor.id, supersedes=old.id)
        approve_in(draft, successor)

    return act_on(workspace, "supersede", [new], act)


def settle(workspace: Workspace, seen: Entry, keep: str | None = None) -> Receipt:
    """End a divergence, keeping the side of the change `keep`, or else the one in force."""

    def act(draft: Draft, entry: Entry) -> None:
        if not (diverged := entry.get("diverged")):
            raise CuratorError(f"No two branches disagree on {entry.short_id}.")
        chosen = {
            name: side["value"]
            for name, sides in diverged.items()
            for side in sides
            if keep and side["change"].startswith(keep.lower())
        }
        if keep and not chosen:
            raise CuratorError(f"That change is not a side. See `curator show {entry.short_id}`.")
        _decide(draft, entry, **chosen)

    return act_on(workspace, "settle", [seen], act)


def share(workspace: Workspace, entries: Sequence[Entry]) -> Receipt:
    """Send adopted entries to every agent, not only to the file that they came from."""

    def act(draft: Draft, entry: Entry) -> None:
        _require("share", entry)
        if entry.get("shared") is False:
            draft.set(entry.id, shared=True)

    return act_on(workspace, "share", entries, act)


def weigh(workspace: Workspace, verb: str, entries: Sequence[Entry]) -> Receipt:
    """Confirm or contradict."""

    def act(draft: Draft, entry: Entry) -> None:
        if reason := trust.why_not(entry):
            raise CuratorError(reason)
        (trust.confirm_in if verb == "confirm" else trust.contradict_in)(draft, entry.id)

    return act_on(workspace, verb, entries, act, as_seen=False)
