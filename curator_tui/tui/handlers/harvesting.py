"""The key, and the step of onboarding, that reads the agents' transcripts."""

from asyncio import to_thread

from curator_tui.errors import CuratorError, explain
from curator_tui.inbox.reasons import for_harvest
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.checklist import Checklist
from curator_tui.tui.handlers.controller import Controller, handles
from curator_tui.tui.panes.browser import View

_OFFER = (
    "Your agents keep transcripts. Curator can look in those of this repo for commands that keep"
    " failing and for guidance that you typed. They are only read, nothing leaves this machine,"
    " and at most ten proposals arrive, privately."
)


@handles("harvest")
def harvest(controller: Controller) -> None:
    async def run() -> None:
        try:
            said = await _harvest(controller)
        except (CuratorError, OSError) as error:
            controller.refuse(explain(error))
        else:
            controller.say(said, text.GOOD)

    controller.say("Reading transcripts…")
    controller.browser.run_worker(run(), group="harvest", exclusive=True)


async def offer_harvest(controller: Controller) -> list[str]:
    from curator_tui.harvest.run import may_have_transcripts

    if not await to_thread(may_have_transcripts, controller.workspace):
        return []
    offer = Checklist("Harvest", _OFFER, [("Read the transcripts of the last 30 days", False)])
    return [await _harvest(controller)] if await controller.app.push_screen_wait(offer) else []


async def _harvest(controller: Controller) -> str:
    from curator_tui.harvest.run import Harvest

    def work(workspace: Workspace) -> tuple[Harvest, list[str | None]]:
        run = Harvest(workspace, progress=controller.progress)
        return run, [proposal.id for proposal in run.finish()]

    run, new = await controller.write_in_background(work)
    controller.done += [run.changes] if run.changes else []
    controller.reload()
    if first := controller.workspace.get(next(iter(new), None)):
        controller.browser.show(View(), for_harvest(first))
    outcome = [run.outcome()] if run.tally.transcripts else []
    return " ".join([run.what_was_read(), *outcome, *run.problems[:1]])
