"""Taking the markers out and leaving the text."""

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.discover import instruction_files
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render import publish, records
from curator_tui.instructions.render.planner import file_access
from curator_tui.model.names import Scope
from curator_tui.model.settings import Settings
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import is_blank
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment


def plan_eject(workspace: Workspace, scope: Scope = "project") -> Plan:
    plan = Plan(workspace.store(scope), file_access(workspace, scope))
    disk = plan.disk
    names = [name for agent in AGENTS.values() if (name := disk.main_file(agent))]
    if isinstance(disk, RepoFiles):
        names += [*instruction_files(disk.root), *records.recorded(plan.store)]
    real_names = set()
    for name in names:
        try:
            real_names.add(disk.check(name))
        except OffLimitsError:
            continue
    plan.files = [_ejected(disk, n) for n in sorted(real_names) if disk.document(n).has_block]
    return plan


def _ejected(disk: FileAccess, name: str) -> FileChange:
    document = disk.document(name)
    segments = document.segments
    only_ours = [segment.kind for segment in segments] == [MANAGED]
    if only_ours and list(segments[0].lines) in ([], [f"@{COMMON_FILE}"]):
        return FileChange(name, disk.read(name), None)
    lines = [line for segment in segments for line in segment.lines]
    # The blank line that set an appended block off has nothing to set off any more.
    if segments[-1] == Segment(MANAGED, []) and lines and is_blank(lines[-1]):
        lines.pop()
    return FileChange(name, disk.read(name), document.encode([Segment(PLAIN, lines)]))


def eject(workspace: Workspace, plan: Plan) -> None:
    """The store keeps its entries, but they no longer belong to any file."""
    store = plan.store
    publish.check_writable(plan.disk, plan.changes)
    if store.exists:
        store.config.set(Settings.targets, [])
        with workspace.change(store.scope, "eject") as draft:
            for entry in store.entries(EVERYTHING._replace(having={"adopted": [True]})):
                draft.update(entry.id, {"homes": []})
    publish.replace_files(plan.disk, plan.changes)
