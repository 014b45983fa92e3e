"""The keys that let a proposal take the place of an entry shown beside it."""

from functools import partial

from curator_tui.inbox import fixes
from curator_tui.tui.actions import SUPERSEDE_SIMILAR
from curator_tui.tui.handlers.controller import Controller, handles


def _supersede(place: int, controller: Controller) -> None:
    browser = controller.browser
    proposal, old = browser.selection[0], browser.similar[place].entry
    controller.decide(
        f"Approved in place of {old.short_id}:",
        lambda: fixes.keep_one(controller.workspace, proposal, old)._replace(entries=[proposal]),
    )


for _place, _name in enumerate(SUPERSEDE_SIMILAR):
    handles(_name)(partial(_supersede, _place))
