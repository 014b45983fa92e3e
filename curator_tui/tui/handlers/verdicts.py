"""The keys that give verdicts."""

from collections.abc import Callable, Sequence
from functools import partial

from curator_tui.model.entry import Entry
from curator_tui.model.fields import DAY, Field
from curator_tui.model.lane import BODY, WHY, Lane
from curator_tui.progress import reporting
from curator_tui.recall.landing import suggested_landing
from curator_tui.review import verdicts
from curator_tui.review.moves import carried_over
from curator_tui.review.receipts import Receipt
from curator_tui.review.scopes import is_someones_own
from curator_tui.store.workspace import Workspace
from curator_tui.tui.dialogs.menu import ALL_LANES, lane_menu
from curator_tui.tui.handlers.controller import Controller, handles, subject
from curator_tui.tui.handlers.findings import choose_successor
from curator_tui.tui.handlers.forms import FormValues, open_form
from curator_tui.tui.handlers.removal import offer_removal
from curator_tui.tui.handlers.scopes import offer_private


@handles("approve")
def approve(controller: Controller) -> None:
    entries = controller.browser.selection
    rival = controller.workspace.get(entries[0].rival) if len(entries) == 1 else None
    if rival and rival.is_live:
        choose_successor(controller, rival, entries[0])
    else:
        doubtful = sum(bool(controller.browser.findings.on(entry)) for entry in entries)
        remark = f", {doubtful:,} with a finding" if len(entries) > 1 and doubtful else ""
        verdict = partial(_approve, controller.workspace, entries)
        approve_all = partial(controller.decide, "Approved", verdict, remark=remark)
        if own := list(filter(is_someones_own, entries)):
            offer_private(controller, own, approve_all)
        else:
            approve_all()


def _approve(workspace: Workspace, entries: Sequence[Entry]) -> Receipt:
    """Each proposal lands where the right pane said that it would."""
    placing = reporting(workspace.project.cache.progress, "Placing", entries)
    found = {e.id: suggested_landing(workspace, e) for e in placing if e.is_proposed}
    return verdicts.approve(workspace, entries, {key: at for key, at in found.items() if at})


def _retire(verb: verdicts.Retiring, controller: Controller) -> None:
    did, verdict = verdicts.RETIRING[verb].capitalize(), getattr(controller.curator, verb)
    then = None if verb == "resolve" else partial(offer_removal, controller)
    controller.decide(did, lambda: verdict(*controller.browser.selection), then=then)


for _verb in verdicts.RETIRING:
    handles(_verb)(partial(_retire, _verb))


def _with_form(
    controller: Controller,
    title: str,
    did: str,
    fields: Sequence[Field[object]],
    verdict: Callable[[list[Entry], FormValues], Receipt],
    then: Callable[[Receipt], None] | None = None,
) -> None:
    entries = controller.browser.selection

    def save(values: FormValues) -> None:
        controller.decide(did, lambda: verdict(entries, values), then=then)

    open_form(controller, f"{title} {subject(entries)}", fields, save)


@handles("reject_why")
def reject_why(controller: Controller) -> None:
    def verdict(entries: list[Entry], values: FormValues) -> Receipt:
        return controller.curator.reject(*entries, why=values["why"])

    why = WHY.but(help="Whoever proposes this again is told the reason.")
    _with_form(controller, "Reject", "Rejected", [why], verdict, partial(offer_removal, controller))


@handles("snooze")
def snooze(controller: Controller) -> None:
    entries = controller.browser.selection
    controller.decide("Snoozed for a week:", lambda: controller.curator.snooze(*entries))


@handles("snooze_until")
def snooze_until(controller: Controller) -> None:
    def verdict(entries: list[Entry], values: FormValues) -> Receipt:
        return controller.curator.snooze(*entries, until=values["until"] or verdicts.DEFAULT_SNOOZE)

    until: Field[str] = Field("until", DAY, "2026-12-31, tomorrow, 3d or 2w")
    _with_form(controller, "Snooze", "Snoozed", [until], verdict)


@handles("share")
def share(controller: Controller) -> None:
    controller.decide("Shared", lambda: controller.curator.share(*controller.browser.selection))


@handles("move")
def move(controller: Controller) -> None:
    title = f"Move {subject(controller.browser.selection)} to"
    controller.ask(lane_menu(title), lambda index: move_to(controller, ALL_LANES[index]))


def move_to(controller: Controller, lane: Lane) -> None:
    """Ask only for what the new lane cannot do without."""
    entries = controller.browser.selection
    # A person who makes a rule of a note has approved it; a proposal stays one.
    approved = all(entry.is_active for entry in entries)

    def verdict(seen: list[Entry], values: FormValues) -> Receipt:
        return controller.curator.move(seen, lane.name, approve=approved, **values)

    lacking = [
        field
        for field in lane.asked_fields
        if field is not BODY
        and (field.required or (lane.check and field in lane.fields))
        and any(field.name not in carried_over(entry, lane) for entry in entries)
    ]
    did = f"Moved to {lane.heading.lower()}:"
    if lacking:
        _with_form(controller, f"Make {lane.a_name} of", did, lacking, verdict)
    else:
        controller.decide(did, lambda: verdict(entries, {}))
