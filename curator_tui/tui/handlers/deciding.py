"""The keys that give verdicts."""

from collections.abc import Callable, Sequence
from functools import partial

from curator_tui.model.entry import Entry
from curator_tui.model.fields import DAY, Field
from curator_tui.model.lane import BODY, WHY, Lane, Values
from curator_tui.model.links import successors
from curator_tui.review import verdicts
from curator_tui.review.receipts import Receipt
from curator_tui.tui.dialogs.menu import ALL_LANES, lane_menu
from curator_tui.tui.handlers.desk import Desk, handles, subject
from curator_tui.tui.handlers.mending import choose_successor
from curator_tui.tui.handlers.writing import open_form


@handles("approve")
def approve(desk: Desk) -> None:
    entries, lookup = desk.browser.selection, desk.workspace.get
    old = lookup(entries[0]["supersedes"]) if len(entries) == 1 else None
    in_force = [later for later in (successors(old, lookup) if old else ()) if later.is_live]
    if in_force and in_force[-1].id != entries[0].id:
        choose_successor(desk, in_force[-1], entries[0])
    else:
        doubtful = sum(bool(desk.browser.findings.on(entry)) for entry in entries)
        remark = f", {doubtful:,} with a finding" * (len(entries) > 1 and doubtful > 0)
        desk.decide("Approved", lambda: verdicts.approve(desk.workspace, entries), remark=remark)


def _retire(verb: str, desk: Desk) -> None:
    did = verdicts.RETIRING[verb].capitalize()
    desk.decide(did, lambda: verdicts.retire(desk.workspace, verb, desk.browser.selection))


for _verb in verdicts.RETIRING:
    handles(_verb)(partial(_retire, _verb))


def _with_form(
    desk: Desk,
    title: str,
    did: str,
    fields: Sequence[Field],
    verdict: Callable[[list[Entry], Values], Receipt],
) -> None:
    entries = desk.browser.selection

    def save(values: Values) -> None:
        desk.decide(did, lambda: verdict(entries, values))

    open_form(desk, f"{title} {subject(entries)}", fields, save)


@handles("reject_why")
def reject_why(desk: Desk) -> None:
    def verdict(entries: list[Entry], values: Values) -> Receipt:
        return verdicts.retire(desk.workspace, "reject", entries, values["why"])

    why = WHY._replace(help="Whoever proposes this again is told the reason.")
    _with_form(desk, "Reject", "Rejected", [why], verdict)


@handles("snooze")
def snooze(desk: Desk) -> None:
    entries = desk.browser.selection
    desk.decide("Snoozed for a week:", lambda: verdicts.snooze(desk.workspace, entries))


@handles("snooze_until")
def snooze_until(desk: Desk) -> None:
    def verdict(entries: list[Entry], values: Values) -> Receipt:
        return verdicts.snooze(desk.workspace, entries, values["until"] or verdicts.DEFAULT_SNOOZE)

    until = Field("until", DAY, "2026-12-31, tomorrow, 3d or 2w")
    _with_form(desk, "Snooze", "Snoozed", [until], verdict)


@handles("share")
def share(desk: Desk) -> None:
    desk.decide("Shared", lambda: verdicts.share(desk.workspace, desk.browser.selection))


@handles("move")
def move(desk: Desk) -> None:
    title = f"Move {subject(desk.browser.selection)} to"
    desk.ask(lane_menu(title), lambda index: move_to(desk, ALL_LANES[index]))


def move_to(desk: Desk, lane: Lane) -> None:
    """Ask only for what the new lane cannot do without."""
    entries = desk.browser.selection
    # A person who makes a rule of a note has approved it; a proposal stays one.
    approved = all(entry.status == "active" for entry in entries)

    def verdict(seen: list[Entry], values: Values) -> Receipt:
        return verdicts.move(desk.workspace, seen, lane, values, approve=approved)

    lacking = [
        field
        for field in lane.asked_fields
        if field is not BODY
        and (field.required or (lane.check and field in lane.fields))
        and any(field.name not in verdicts.carried_over(entry, lane) for entry in entries)
    ]
    did = f"Moved to {lane.heading.lower()}:"
    if lacking:
        _with_form(desk, f"Make {lane.a_name} of", did, lacking, verdict)
    else:
        desk.decide(did, lambda: verdict(entries, {}))
