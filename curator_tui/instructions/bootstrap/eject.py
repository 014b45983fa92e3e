"""Ejecting: taking Curator's markers out of the files, and leaving the text."""

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.discover import instruction_files, personal_files
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render import publish
from curator_tui.instructions.render.planner import file_access
from curator_tui.model.names import Scope
from curator_tui.model.settings import Settings
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import is_blank
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment


def plan_eject(workspace: Workspace, scope: Scope = "project", file: str | None = None) -> Plan:
    plan = Plan(workspace.store(scope), file_access(workspace, scope))
    disk = plan.disk
    names = [name for agent in AGENTS.values() if (name := disk.main_file(agent))]
    if isinstance(disk, RepoFiles):
        names += [*instruction_files(disk.root), *plan.store.history.rendered_files()]
    else:
        names += personal_files()
    if file is not None:
        if not disk.document(disk.check(file)).has_block:
            raise CuratorError(f"{file} has none of Curator's markers.")
        names = [file]
    real_names = set()
    for name in names:
        try:
            real_names.add(disk.check(name))
        except OffLimitsError:
            continue
    plan.files = [_ejected(disk, n) for n in sorted(real_names) if disk.document(n).has_block]
    return plan


def _unpadded(segment: Segment) -> Segment:
    """The segment without the blank lines that were added just inside its markers."""
    written = [at for at, line in enumerate(segment.lines) if not is_blank(line)]
    if segment.kind != MANAGED:
        return segment
    return Segment(MANAGED, segment.lines[written[0] : written[-1] + 1] if written else [])


def _ejected(disk: FileAccess, name: str) -> FileChange:
    document = disk.document(name)
    segments = [_unpadded(segment) for segment in document.segments]
    only_ours = [segment.kind for segment in segments] == [MANAGED]
    if only_ours and list(segments[0].lines) in ([], [f"@{COMMON_FILE}"]):
        return FileChange(name, disk.read(name), None)
    lines = [line for segment in segments for line in segment.lines]
    # The blank line that set an appended block off has nothing to set off any more.
    if segments[-1] == Segment(MANAGED, []) and lines and is_blank(lines[-1]):
        lines.pop()
    return FileChange(name, disk.read(name), document.encode([Segment(PLAIN, lines)]))


def eject(workspace: Workspace, plan: Plan, *, everything: bool) -> None:
    """Carry out an eject. The store keeps its entries, but they no longer belong to these files."""
    store, names = plan.store, [file.name for file in plan.files]
    publish.check_writable(plan.disk, plan.changes)
    if store.exists:
        if everything:
            store.config.set(Settings.targets, [])
        else:
            store.config.set(Settings.ejected, sorted({*store.settings.ejected, *names}))
        with workspace.change(store.scope, "eject") as draft:
            tree, real_name = store.history.tree(), plan.disk.real_name
            draft.edit_tree(tree.without_files(lambda name: everything or real_name(name) in names))
    publish.replace_files(plan.disk, plan.changes)
