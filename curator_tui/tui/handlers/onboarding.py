"""Taking a repo in: its instruction files, other tools' memory, then the agents' settings."""

from asyncio import to_thread

from curator_tui.bootstrap.survey import Survey, survey
from curator_tui.connect.plan import CONNECTABLE, plan_connection
from curator_tui.errors import CuratorError, explain
from curator_tui.render.publish import replace_files
from curator_tui.sources.catalog import find_sources, import_found
from curator_tui.tui import text
from curator_tui.tui.dialogs.checklist import Checklist
from curator_tui.tui.dialogs.page import Page
from curator_tui.tui.dialogs.render import diff_view
from curator_tui.tui.dialogs.wizard import Wizard
from curator_tui.tui.handlers.desk import Desk


async def onboard(
    desk: Desk, *, asked: bool, share: bool = False, skipped_too: bool = False
) -> None:
    """Unless the person `asked`, a repo with nothing to take in is left in peace."""
    said: list[str] = []
    try:
        found = await to_thread(_survey, desk, skipped_too)
        desk.say("")
        if found.sections():
            adopted = await desk.app.push_screen_wait(Wizard(desk.workspace, found, share=share))
            if adopted is None:
                return
            said += [adopted.message, "Commit .curator/ with the files."]
            desk.done += [{"project": adopted.change}] if adopted.change else []
            desk.reload()
        said += await _import_memory(desk)
        if said or asked:
            desk.reload()
            desk.say(" ".join(said), text.GOOD)
            said += await _connect_agents(desk)
        desk.reload()
    except (CuratorError, OSError) as error:
        desk.refuse(" ".join([*said, explain(error)]))
    else:
        nothing = " ".join(["There is no hand-written text to adopt.", *found.notices[:1]])
        desk.say(" ".join(said) or nothing, text.GOOD if said else "")


def _survey(desk: Desk, skipped_too: bool) -> Survey:
    """With nothing new, what was skipped before is offered again, unticked."""
    found = survey(desk.workspace, skipped_too=skipped_too)
    if not found.sections():
        found = survey(desk.workspace, skipped_too=True)
        for _, unit in found.offered():
            unit.accepted = False
    return found


async def _import_memory(desk: Desk) -> list[str]:
    if not (sources := await to_thread(find_sources, desk.workspace)):
        return []
    intro = (
        "Other tools have memory of this repo. Importing only reads it; rules arrive as proposals."
    )
    if any(source.private for source in sources):
        intro += " What is private would enter the committed store, for all to read."
    options = [(s.title + " (private)" * s.private, not s.private) for s in sources]
    if not (ticked := await desk.app.push_screen_wait(Checklist("Import", intro, options))):
        return []
    report = await to_thread(
        import_found, desk.workspace, [sources[at] for at in ticked], desk.progress
    )
    desk.done += [{"project": report.change}] if report.change else []
    return [report.summary(), *map(str, report.problems[:1] or report.notices[:1])]


async def _connect_agents(desk: Desk) -> list[str]:
    agents = list(CONNECTABLE.values())
    intro = "Last step: give agents Curator's MCP tools and hooks here. You see the changes first."
    options = [(agent.title, False) for agent in agents]
    if not (ticked := await desk.app.push_screen_wait(Checklist("Connect agents", intro, options))):
        return []
    plan = plan_connection(desk.workspace, *(agents[at] for at in ticked))
    page = Page("What connecting will change", text.lines(diff_view(plan)), {"write": "write"})
    if plan.changes and not await desk.app.push_screen_wait(page):
        return []
    replace_files(plan.site, plan.changes)
    return [f"Connected {', '.join(agents[at].title for at in ticked)}.", *plan.warnings]
