"""The offer to cut a retired memory out of the file from which an agent still loads it."""

from collections.abc import Sequence

from textual.content import Content

from curator_tui.model.entry import Entry
from curator_tui.review.receipts import Receipt
from curator_tui.review.removals import Removal, may_be_in_a_file, remove
from curator_tui.tui import text
from curator_tui.tui.dialogs.page import Page
from curator_tui.tui.handlers.controller import Controller, subject


def offer_removal(controller: Controller, verdict: Receipt) -> None:
    if any(map(may_be_in_a_file, verdict.entries)):
        # A form that gave the verdict has to close first.
        controller.app.call_later(controller.attempt, lambda: _offer(controller, verdict.entries))


def _offer(controller: Controller, entries: Sequence[Entry]) -> None:
    from curator_tui.sources.removal import plan_removal
    from curator_tui.tui.dialogs.render import file_diffs

    if (removal := plan_removal(controller.workspace, entries)) is None:
        return
    them = "it" if len(removal.entries) == 1 else "them"
    intro = (
        f"Agents still load {subject(removal.entries)} from their own files, where your verdict"
        f" does not reach. Remove {them} there too? Your verdict stands either way."
    )
    body = text.lines([text.literal(intro), Content(""), *file_diffs(removal.files.values())])
    page = Page("Remove from the agent's memory?", body, {"write": "remove"}, leaving="keep")
    controller.ask(page, lambda _: _remove(controller, removal))


def _remove(controller: Controller, removal: Removal) -> None:
    controller.record(remove(controller.workspace, removal))
    controller.reload()
    controller.say(f"Removed from {removal.where} · {controller.keys['undo']} undoes it", text.GOOD)
