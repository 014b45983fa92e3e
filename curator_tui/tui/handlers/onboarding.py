"""Taking a repo in: its instruction files, other tools' memory, then the agents' settings."""

from asyncio import to_thread
from functools import partial

from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.bootstrap.survey import BootstrapOptions, Survey, survey
from curator_tui.instructions.connect.plan import CONNECTABLE, carry_out, plan_connection
from curator_tui.model.names import Scope
from curator_tui.sources.catalog import Found, find_sources, import_each
from curator_tui.tui import text
from curator_tui.tui.dialogs.checklist import Checklist
from curator_tui.tui.dialogs.page import Page
from curator_tui.tui.dialogs.render import diff_view
from curator_tui.tui.dialogs.wizard import Wizard
from curator_tui.tui.handlers.controller import Controller
from curator_tui.tui.handlers.harvesting import offer_harvest


async def onboard(controller: Controller, options: BootstrapOptions | None, *, asked: bool) -> None:
    """Unless the person `asked`, a repo with nothing to take in is left in peace."""
    options = options or BootstrapOptions()
    is_whole_repo = options.scope == "project" and not options.files
    said: list[str] = []
    try:
        found = await to_thread(_survey, controller, options)
        controller.say("")
        if found.sections():
            adopted = await controller.app.push_screen_wait(
                Wizard(controller.workspace, found, share=options.share)
            )
            if adopted is None:
                return
            said += [
                adopted.message,
                *(["Commit .curator/ with the files."] if options.scope == "project" else []),
            ]
            controller.done += [{options.scope: adopted.change.id}] if adopted.change else []
            controller.reload()
        said += await _import_memory(controller) if is_whole_repo else []
        said += await offer_harvest(controller) if is_whole_repo else []
        if is_whole_repo and (said or asked):
            controller.reload()
            controller.say(" ".join(said), text.GOOD)
            said += await _connect_agents(controller)
        controller.reload()
    except (CuratorError, OSError) as error:
        controller.refuse(" ".join([*said, explain(error)]))
    else:
        nothing = " ".join(["There is no hand-written text to adopt.", *found.notices[:1]])
        controller.say(" ".join(said) or nothing, text.GOOD if said else "")


def _survey(controller: Controller, options: BootstrapOptions) -> Survey:
    """With nothing new, what was skipped before is offered again, unticked."""
    read = partial(survey, controller.workspace, options.scope, files=options.files)
    found = read(skipped_too=options.skipped_too)
    if not found.sections():
        found = read(skipped_too=True)
        for _, unit in found.offered():
            unit.accepted = False
    return found


async def _import_memory(controller: Controller) -> list[str]:
    if not (sources := await to_thread(find_sources, controller.workspace)):
        return []
    intro = (
        "Other tools have memory of this repo. Importing only reads it; rules arrive as proposals."
    )
    if any(source.private for source in sources):
        intro += " What is private stays so: it is never committed."
    root = controller.workspace.root
    options = [(f"{s.title} (private)" if s.private else s.shown(root), True) for s in sources]
    if not (ticked := await controller.app.push_screen_wait(Checklist("Import", intro, options))):
        return []
    bound: list[tuple[Found, Scope]] = [
        (sources[at], "private" if sources[at].private else "project") for at in ticked
    ]
    work = partial(import_each, bound=bound, progress=controller.progress)
    report, changes = await controller.write_in_background(work)
    controller.done += [changes] if changes else []
    return [report.summary(), *map(str, report.problems[:1] or report.notices[:1])]


async def _connect_agents(controller: Controller) -> list[str]:
    agents = list(CONNECTABLE.values())
    intro = "Last step: give agents Curator's MCP tools and hooks here. You see the changes first."
    options = [(agent.title, False) for agent in agents]
    if not (
        ticked := await controller.app.push_screen_wait(Checklist("Connect agents", intro, options))
    ):
        return []
    plan = plan_connection(controller.workspace, *(agents[at] for at in ticked))
    page = Page("What connecting will change", text.lines(diff_view(plan)), {"write": "write"})
    if plan.changes and not await controller.app.push_screen_wait(page):
        return []
    carry_out(controller.workspace, plan)
    return [f"Connected {', '.join(agents[at].title for at in ticked)}.", *plan.warnings]
