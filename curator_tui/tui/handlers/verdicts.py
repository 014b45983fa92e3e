"""The keys that give verdicts, and those that take them back."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import DAY, Field
from curator_tui.model.lane import BODY, WHY, Lane
from curator_tui.model.lanes import Preference
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line
from curator_tui.review.item_changes import WHOLE, items_of
from curator_tui.review.memory_files import Removal, may_be_in_a_file
from curator_tui.review.moves import carried_over, is_someones_own
from curator_tui.review.receipts import Changes, Receipt
from curator_tui.review.undo import last_of_actor, looked_up
from curator_tui.review.verdicts import DEFAULT_SNOOZE, RETIRING, Retiring
from curator_tui.store.change import Change
from curator_tui.text.markdown.items import Item
from curator_tui.tui import text
from curator_tui.tui.actions import SUPERSEDE_SIMILAR
from curator_tui.tui.background import VIA, Job
from curator_tui.tui.controller import Controller, handles, subject
from curator_tui.tui.dialogs.choices import ALL_LANES, Menu, lane_menu
from curator_tui.tui.dialogs.form import FormValues, open_form
from curator_tui.tui.dialogs.pages import Page
from curator_tui.tui.dialogs.render import file_diffs
from curator_tui.tui.handlers import audits, sections
from curator_tui.tui.handlers.findings import choose_successor
from curator_tui.tui.panes.lists import plain_item

_STORES: dict[Scope, str] = {
    "private": "Only you, in this repo. Never committed",
    "project": "Everyone in this repo. Committed",
    "global": "Only you, in all your repos",
}


@handles("approve")
def approve(controller: Controller) -> None:
    """Each proposal lands in the section that the right pane named."""
    browser, entries = controller.browser, controller.browser.selection
    rival = browser.lookup(entries[0].rival) if len(entries) == 1 else None
    if rival and rival.is_live:
        choose_successor(controller, rival, entries[0])
        return
    doubtful = sum(bool(browser.findings.on(entry)) for entry in entries)
    approval = controller.verdict(
        "Approved",
        lambda curator: curator.approve(*entries, near_similar=True),
        remark=f", {doubtful:,} with a finding" if len(entries) > 1 and doubtful else "",
    )
    if own := list(filter(is_someones_own, entries)):
        _offer_private(controller, own, approval)
    else:
        audits.approve_or_adopt(controller, approval)


def _offer_private(controller: Controller, own: list[Entry], approval: Job[Receipt]) -> None:
    """`own` are the selected preferences that name a user."""
    users = ", ".join(dict.fromkeys(str(Preference.user.of(entry)) for entry in own))
    others = len(own) < len(controller.browser.selection)
    options = [
        ("private", f"Approve {subject(own)} for you alone" + "; the rest wait" * others),
        ("project", "Approve, and render for everyone"),
    ]
    jobs = [_moving_to_store(controller, own, "private", approve=True), approval]
    menu = Menu(f"A preference of {users}", options, lettered=False)
    controller.ask(menu, lambda at: controller.write(jobs[at]))


def _retire(verb: Retiring, controller: Controller) -> None:
    entries = controller.browser.selection
    job = controller.verdict(
        RETIRING[verb].capitalize(),
        lambda curator: getattr(curator, verb)(*entries),
        then=None if verb == "resolve" else partial(_look_for_memory_files, controller),
    )
    controller.write(job)


for _verb in RETIRING:
    handles(_verb)(partial(_retire, _verb))


@handles("reject_why")
def reject_why(controller: Controller) -> None:
    entries = controller.browser.selection

    def save(values: FormValues) -> Job[Receipt]:
        return controller.verdict(
            "Rejected",
            lambda curator: curator.reject(
                *entries, why=values["why"], covered_by=values["covered_by"] or None
            ),
            then=partial(_look_for_memory_files, controller),
        )

    why = WHY.but(help="Whoever proposes this again is told the reason.")
    cover = Entry.covered_by.but(help="The id of an entry that says it already, if one does.")
    open_form(controller, f"Reject {subject(entries)}", [why, cover], save)


@handles("covered")
def covered(controller: Controller) -> None:
    proposal, outlook = controller.browser.selection[0], controller.browser.outlook
    if outlook and (cover := outlook.cover):
        job = controller.verdict(
            f"Covered by {cover.entry.short_id}:",
            lambda curator: curator.reject(proposal, covered_by=cover.entry),
            then=partial(_look_for_memory_files, controller),
        )
        controller.write(job)


def _replace_similar(place: int, controller: Controller) -> None:
    proposal, outlook = controller.browser.selection[0], controller.browser.outlook
    if outlook is None:
        return
    _, old, shown = outlook.similar[place]

    def replace(item: Item | None) -> None:
        controller.decide(
            f"Approved in place of {f'{item} of ' if item else ''}{old.short_id}:",
            lambda curator: curator.keep(
                proposal, instead_of=old, item=item.name if item else WHOLE
            ),
        )

    if shown or items_of(proposal) or not (listed := items_of(old)):
        replace(shown)
        return
    options = [*((str(item), one_line(item.text)) for item in listed), ("all", "The whole entry")]
    menu = Menu("Which part does it replace?", options, lettered=False)
    controller.ask(menu, lambda at: replace([*listed, None][at]))


for _place, _name in enumerate(SUPERSEDE_SIMILAR):
    handles(_name)(partial(_replace_similar, _place))


def _look_for_memory_files(controller: Controller, retired: Receipt) -> None:
    """An agent that loads the file which an entry was imported from would still read it."""
    if any(map(may_be_in_a_file, retired.entries)):
        offer = partial(_offer_removal, controller)
        controller.write(Job(lambda curator: curator.sources.plan_removal(*retired.entries), offer))


def _offer_removal(controller: Controller, removal: Removal | None) -> None:
    if removal is None:
        return
    if not removal.entries:
        controller.say(" ".join(removal.advice), text.WARN)
        return

    def removed(receipt: Receipt) -> None:
        controller.record(receipt.changes)
        controller.reload()
        undo = controller.keys["undo"]
        controller.say(f"Removed from {removal.where} · {undo} undoes it", text.GOOD)

    them = "it" if len(removal.entries) == 1 else "them"
    intro = (
        f"Agents still load {subject(removal.entries)} from {removal.where}, where your verdict"
        f" does not reach. Remove {them} there too? Your verdict stands either way."
    )
    steps = [*(f"Runs: {command}" for command in removal.commands), *removal.advice]
    changes = [*file_diffs(removal.files.values()), *map(text.literal, steps)]
    body = text.lines([text.literal(intro), Content(""), *changes])
    page = Page("Remove from the agent's memory?", body, {"write": "remove"}, leaving="keep")
    job = Job(lambda curator: curator.sources.remove(removal), removed)
    controller.ask(page, lambda _: controller.write(job))


@handles("snooze")
def snooze(controller: Controller) -> None:
    entries = controller.browser.selection
    controller.decide("Snoozed for a week:", lambda curator: curator.snooze(*entries))


@handles("snooze_until")
def snooze_until(controller: Controller) -> None:
    entries = controller.browser.selection

    def save(values: FormValues) -> Job[Receipt]:
        until = values["until"] or DEFAULT_SNOOZE
        return controller.verdict("Snoozed", lambda curator: curator.snooze(*entries, until=until))

    field: Field[str] = Field("until", DAY, "2026-12-31, tomorrow, 3d or 2w")
    open_form(controller, f"Snooze {subject(entries)}", [field], save)


@handles("share")
def share(controller: Controller) -> None:
    entries = controller.browser.selection
    controller.decide("Shared", lambda curator: curator.share(*entries))


@handles("move")
def move(controller: Controller) -> None:
    if part := controller.browser.part:
        sections.move_to_file(controller, part)
        return
    entries = controller.browser.selection
    menu = lane_menu(f"Move {subject(entries)} to")
    controller.ask(menu, lambda at: _move_to_lane(controller, entries, ALL_LANES[at]))


def _move_to_lane(controller: Controller, entries: Sequence[Entry], lane: Lane) -> None:
    """Ask only for what the new lane cannot do without."""

    def save(values: FormValues) -> Job[Receipt]:
        return controller.verdict(
            f"Moved to {lane.heading.lower()}:",
            lambda curator: curator.move(entries, lane.name, approve="if active", **values),
        )

    lacking = [
        field
        for field in lane.asked_fields
        if field is not BODY
        and (field.required or (lane.check and field in lane.fields))
        and any(field.name not in carried_over(entry, lane) for entry in entries)
    ]
    if lacking:
        open_form(controller, f"Make {lane.a_name} of {subject(entries)}", lacking, save)
    else:
        controller.write(save({}))


@handles("scope")
def choose_store(controller: Controller) -> None:
    entries = controller.browser.selection
    approve = all(entry.is_harvested for entry in entries)

    def chosen(at: int) -> None:
        controller.write(_moving_to_store(controller, entries, list(_STORES)[at], approve=approve))

    title = f"Approve {subject(entries)} into" if approve else f"Keep {subject(entries)} in"
    controller.ask(Menu(title, list(_STORES.items()), lettered=False), chosen)


def _moving_to_store(
    controller: Controller, entries: Sequence[Entry], scope: Scope, *, approve: bool
) -> Job[Receipt]:
    left_project = scope != "project" and any(entry.scope == "project" for entry in entries)
    return controller.verdict(
        f"{'Approved as' if approve else 'Made'} {scope}:",
        lambda curator: curator.move(entries, scope=scope, approve=approve),
        stay=not approve,
        remark="; the project's log keeps the old text" if left_project else "",
    )


@handles("undo")
def undo(controller: Controller) -> None:
    def take_back(changes: Changes) -> None:
        controller.tried.update(changes.values())
        _invert(controller, "Undid", Curator.undo, changes, controller.undone)

    if controller.done:
        take_back(controller.done.pop())
        return
    nothing = f"Nothing to undo here. {controller.keys['history']} lists every change."
    find = partial(_last_from_earlier_runs, frozenset(controller.tried))
    controller.write(Job(find, take_back), lambda _: controller.say(nothing, text.BAD))


def _last_from_earlier_runs(tried: frozenset[str], curator: Curator) -> Changes:
    def was_made_in_the_app(change: Change) -> bool:
        return change.detail("via") == VIA and change.id not in tried

    return last_of_actor(curator.workspace, was_made_in_the_app)


@handles("redo")
def redo(controller: Controller) -> None:
    if not controller.undone:
        raise CuratorError("There is no undo to take back.")
    _invert(controller, "Redid", Curator.redo, controller.undone.pop(), controller.done)


def _invert(
    controller: Controller,
    did: str,
    invert: Callable[[Curator, Changes], Receipt],
    changes: Changes,
    stack: list[Changes],
) -> None:
    """Undo or redo changes, and put them on the other stack."""

    def work(curator: Curator) -> tuple[str, Receipt]:
        first = next(iter(looked_up(curator.workspace, changes).values()))
        return first.verb, invert(curator, changes)

    def done(result: tuple[str, Receipt]) -> None:
        verb, receipt = result
        stack.append(changes)
        # After an approval is undone, the proposal is the row to come back to.
        entries = sorted(receipt.entries, key=lambda e: (e.status != "proposed", not e.is_live))
        controller.reload(plain_item(entries[0]) if entries else None)
        what = subject(entries[:1] if len(entries) == 2 else entries)
        said = f"{did} {verb}: {what}" if entries else f"{did} {verb}"
        if verb in ("arrange", "extract"):
            said += f" · {controller.keys['render']} writes that to the files"
        controller.say(said, text.GOOD)

    controller.write(Job(work, done))
