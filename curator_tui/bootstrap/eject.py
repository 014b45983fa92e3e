"""Taking the markers out and leaving the text."""

from curator_tui.agents.declaration import COMMON_FILE
from curator_tui.agents.registry import AGENTS
from curator_tui.markup.blocks import is_blank
from curator_tui.markup.document import MANAGED, PLAIN, Segment
from curator_tui.render import publish, records
from curator_tui.render.discover import instruction_files
from curator_tui.render.plan import FileChange, Plan
from curator_tui.render.planner import site_of
from curator_tui.render.sites import OffLimitsError, Repo, Site
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.workspace import Workspace


def plan_eject(workspace: Workspace, scope: str = "project") -> Plan:
    plan = Plan(workspace.store(scope), site_of(workspace, scope))
    site = plan.site
    names = [name for agent in AGENTS.values() if (name := site.main_file(agent))]
    if isinstance(site, Repo):
        names += [*instruction_files(site.root), *records.recorded(plan.store)]
    real_names = set()
    for name in names:
        try:
            real_names.add(site.check(name))
        except OffLimitsError:
            continue
    plan.files = [_ejected(site, n) for n in sorted(real_names) if site.document(n).has_block]
    return plan


def _ejected(site: Site, name: str) -> FileChange:
    document = site.document(name)
    segments = document.segments
    only_ours = [segment.kind for segment in segments] == [MANAGED]
    if only_ours and list(segments[0].lines) in ([], [f"@{COMMON_FILE}"]):
        return FileChange(name, site.read(name), None)
    lines = [line for segment in segments for line in segment.lines]
    # The blank line that set an appended block off has nothing to set off any more.
    if segments[-1] == Segment(MANAGED, []) and lines and is_blank(lines[-1]):
        lines.pop()
    return FileChange(name, site.read(name), document.encode([Segment(PLAIN, lines)]))


def eject(workspace: Workspace, plan: Plan) -> None:
    """The store keeps its entries, but they no longer belong to any file."""
    store = plan.store
    publish.check_writable(plan.site, plan.changes)
    if store.exists:
        store.config.set("render.targets", [])
        with workspace.change(store.scope, "eject") as draft:
            for entry in store.entries(EVERYTHING._replace(having={"adopted": [True]})):
                draft.set(entry.id, homes=[])
    publish.replace_files(plan.site, plan.changes)
