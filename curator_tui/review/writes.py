"""New entries, from any front end."""

import re
from collections.abc import Mapping
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import COMMENT, LANES, NOTE, OUTCOME, PIN, THREAD_UPDATE
from curator_tui.model.links import inherited
from curator_tui.model.strings import fingerprint, one_line
from curator_tui.review.comments import read_comment
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.review.succession import refuse_replaced, retire_for
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import refuse_secrets


def write(
    workspace: Workspace,
    lane: Lane,
    given: Mapping[str, Any],
    *,
    scope: str = "project",
    approve: bool = False,
    supersedes: Entry | None = None,
    verb: str | None = None,
    kept: Values | None = None,
) -> Receipt:
    """Add an entry. It starts as its lane says, unless a person approves it as it is written.

    `kept` holds fields that Curator sets itself, such as a link to the evidence.
    """
    values = read_values(workspace, lane, given)
    lane.require(values)
    if lane is COMMENT:
        values |= read_comment(values["text"])
        lane = LANES[values.pop("lane")]
    thread = workspace.get(values.get("thread"))
    if related := supersedes or thread:
        scope = related["scope"]
    values |= {"lane": lane.name, "status": "active" if approve else lane.starts, **(kept or {})}
    if supersedes:
        values |= {"supersedes": supersedes.id, "shared": supersedes.get("shared")}
        # Otherwise a note, which needs no approval, could retire a rule.
        if supersedes.lane is not lane and not approve:
            values["status"] = "proposed"
    if not approve:
        values = screened(values)
    elif lane is PIN:
        values["approved"] = True
    store = workspace.store(scope)
    with workspace.change(scope, verb or lane.command) as draft:
        if values["status"] == "proposed":
            _refuse_rejected(store, values["text"])
        entry_id = draft.create(values)
        if supersedes:
            refuse_replaced(draft, draft.get(supersedes.id) or supersedes)
            old = draft.unchanged(supersedes)
            if values["status"] == "active":
                retire_for(draft, old, entry_id)
        if lane is OUTCOME:
            # Imported here, as no other write needs to compare wordings.
            from curator_tui.review.lessons import learn_from

            learn_from(draft, store, [entry_id])
    return receipt(workspace, {scope: draft}, [(scope, entry_id)])


def screened(values: Values) -> Values:
    """Text that looks like an injection waits for a person, whatever its lane."""
    does = injection_in(values)
    return values | {"flagged": does, "status": "proposed"} if does else values


def supersede(
    workspace: Workspace, old: Entry, given: Mapping[str, Any], *, approve: bool = True
) -> Receipt:
    """Write a successor, which keeps the old entry's other fields unless they are given."""
    return write(
        workspace,
        old.lane,
        inherited(old) | dict(given),
        approve=approve,
        supersedes=old,
        verb="supersede",
    )


def add_to_thread(workspace: Workspace, thread_id: str, given: Mapping[str, Any]) -> Receipt:
    """Record progress. Unlike other notes, it does not come to the inbox."""
    values = {**given, "kind": THREAD_UPDATE, "thread": workspace.find_thread(thread_id).id}
    return write(workspace, NOTE, values, verb="thread")


def read_values(workspace: Workspace, lane: Lane, given: Mapping[str, Any]) -> Values:
    """Clean typed values, refuse secrets, and spell out the ids of threads."""
    # Before parsing, whose messages quote what was typed.
    refuse_secrets(given)
    values = lane.parse(given)
    if values.get("thread"):
        values["thread"] = workspace.find_thread(values["thread"]).id
    if named := re.fullmatch(r"(?i)thread: *([0-9a-f]+)", values.get("on") or ""):
        try:
            values["on"] = f"thread:{workspace.find_thread(named[1]).id}"
        except CuratorError:
            # A short name may be another tool's thread; a full id must be ours.
            if len(named[1]) >= 8:
                raise
    return values


def rejected_before(store: Store, text: str) -> Entry | None:
    """The rejection of these words, unless a person has approved them since."""
    same_text = Slice(statuses=("rejected", "active"), having={"fingerprint": [fingerprint(text)]})
    return next((e for e in store.page(same_text, 0, 1) if e.status == "rejected"), None)


def _refuse_rejected(store: Store, text: str) -> None:
    if earlier := rejected_before(store, text):
        why = earlier.get("status_why")
        reason = f"because: {one_line(why)}" if why else "with no reason given"
        raise CuratorError(
            f"This text was rejected before ({earlier.short_id}), {reason.rstrip('.')}."
            " It is not proposed again; a person can still approve that entry."
        )
