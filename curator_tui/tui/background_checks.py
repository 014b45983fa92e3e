"""Reading the files and running the checks for the main screen, in a thread."""

from typing import TYPE_CHECKING, NamedTuple

from curator_tui import git
from curator_tui.checks.findings import Findings
from curator_tui.instructions.agents.codex import BYTE_LIMIT
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.model.entry import Entry
from curator_tui.model.strings import plural
from curator_tui.progress import Progress
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.checks.linter import Linter
    from curator_tui.instructions.file_access import FileAccess
    from curator_tui.instructions.overview import Overview
    from curator_tui.instructions.plan import Plan
    from curator_tui.sources.arrivals import Arrivals


class FileStatus(NamedTuple):
    size: str = ""
    pending: str = ""


class Files(NamedTuple):
    status: FileStatus
    overview: "Overview"
    hand_edits: dict[str, Entry]
    plan: "Plan | None"
    """The project's."""
    disks: "list[FileAccess]"
    state: object

    def are_current(self, workspace: Workspace) -> bool:
        """Whether reading them again would give the same."""
        workspace.refresh()
        return self.state == _state(workspace) and all(disk.is_as_read() for disk in self.disks)


def _state(workspace: Workspace) -> object:
    configs = (store.config.path for store in workspace.stores)
    settings = [path.stat().st_mtime_ns for path in configs if path.is_file()]
    return workspace.generations, git.state(workspace.root), settings


def read_files(workspace: Workspace) -> Files:
    from curator_tui.checks.selection import is_quick_to_render
    from curator_tui.inbox.hand_edits import look_for_hand_edits
    from curator_tui.instructions.overview import overview
    from curator_tui.instructions.plan import Plan
    from curator_tui.instructions.render.planner import file_access

    workspace.refresh()
    state, plans = _state(workspace), look_for_hand_edits(workspace)
    plan = plans.get("project")
    failure = "cannot render" if not plan and is_quick_to_render(workspace.project) else ""
    # Where no render can be planned, the files are shown as they are on disk.
    shown = {"project": Plan(workspace.project, file_access(workspace, "project")), **plans}
    status = _file_status(plan) if plan else FileStatus(pending=failure)
    disks = [one.disk for one in shown.values()]
    return Files(status, overview(*shown.values()), workspace.hand_edits, plan, disks, state)


class BackgroundChecks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._linter: Linter | None = None
        self._watched: list[str] = []
        self._plan: Plan | None = None
        self._findings = Findings()

    def surroundings(self) -> object:
        """Differs after a commit or a checkout, or when an instruction file is edited."""
        root = self._workspace.root
        paths = (root / name for name in self._watched)
        return git.state(root), [path.stat().st_mtime_ns for path in paths if path.is_file()]

    def read_files(self, last: Files | None) -> Files:
        files = last if last and last.are_current(self._workspace) else read_files(self._workspace)
        self._plan, names = files.plan, (file.outline.name for file in files.overview.files)
        self._watched = sorted({*names, *(files.plan.held if files.plan else ())})
        return files

    def inspect(self, progress: Progress) -> Findings:
        """Findings that have not changed come back as the same object."""
        from curator_tui.checks.linter import Linter

        workspace = self._workspace
        self._linter = self._linter or Linter(workspace, for_inbox=True)
        found = self._linter.run(self._plan, progress) if workspace.stores else []
        if found != self._findings.all:
            self._findings = Findings(found)
        return self._findings


class BackgroundArrivals:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._arrivals: Arrivals | None = None

    def look(self) -> dict[str, Entry]:
        """What other tools have remembered since they were imported."""
        from curator_tui.sources.arrivals import Arrivals

        self._workspace.refresh()
        self._arrivals = self._arrivals or Arrivals(self._workspace)
        return self._arrivals.look()


def _file_status(plan: "Plan") -> FileStatus:
    data = next((file.old for file in plan.files if file.name == COMMON_FILE), None)
    limit = BYTE_LIMIT // 1024
    size = f"{COMMON_FILE} {len(data) / 1024:.1f} of {limit} KB" if data else ""
    if plan.held:
        why = "edited by hand" if any(map(plan.waiting, plan.held)) else "held"
        return FileStatus(size, f"{plural(len(plan.held), 'file')} {why}")
    return FileStatus(
        size, (f"{plural(len(plan.changes), 'file')} to render" if plan.changes else "")
    )
