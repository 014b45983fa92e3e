"""The key that attaches, changes or lifts a rule's guard."""

from curator_tui.model.guard import Guard
from curator_tui.review.guards import rule_of
from curator_tui.review.receipts import Receipt
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller, handles


@handles("guard")
def guard(controller: Controller) -> None:
    from curator_tui.guards.suggestion import likeliest_guard
    from curator_tui.tui.dialogs.guard import GuardForm

    entry = controller.browser.selection[0]
    rule = rule_of(entry, controller.workspace.get) or entry

    def save(chosen: Guard | None) -> Job[Receipt]:
        flags = chosen._asdict() if chosen else {"remove": True}
        did = "Guarded" if chosen else "Lifted the guard of"
        return controller.verdict(did, lambda c: c.upkeep.guard(rule, **flags), stay=rule is entry)

    controller.app.push_screen(GuardForm(controller, rule, likeliest_guard(entry), save))
