"""Running the checks and a trial render for the main screen, in a thread."""

from typing import TYPE_CHECKING, NamedTuple

from curator_tui import git
from curator_tui.checks.findings import Findings
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.codex import BYTE_LIMIT
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.model.strings import plural
from curator_tui.progress import Progress
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.checks.linter import Linter
    from curator_tui.instructions.plan import Plan


class FileStatus(NamedTuple):
    size: str = ""
    pending: str = ""


class BackgroundChecks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._linter: Linter | None = None
        self._rendered: list[str] = []
        self._findings = Findings()

    def surroundings(self) -> object:
        """Differs after a commit or a checkout, or when a rendered file is edited."""
        root = self._workspace.root
        paths = (root / name for name in self._rendered)
        return git.state(root), [path.stat().st_mtime_ns for path in paths if path.is_file()]

    def inspect(self, progress: Progress) -> tuple[FileStatus, Findings]:
        """Findings that have not changed come back as the same object."""
        from curator_tui.checks.linter import Linter
        from curator_tui.checks.selection import is_quick_to_render
        from curator_tui.instructions.render.planner import plan_render

        workspace, status, plan = self._workspace, FileStatus(), None
        workspace.refresh()
        try:
            if is_quick_to_render(workspace):
                plan = plan_render(workspace, thorough=False)
                self._rendered = sorted({*plan.held, *(file.name for file in plan.files)})
                status = _file_status(plan)
        except (CuratorError, OSError):
            status = FileStatus(pending="cannot render")
        self._linter = self._linter or Linter(workspace, for_inbox=True)
        found = self._linter.run(plan, progress) if workspace.stores else []
        if found != self._findings.all:
            self._findings = Findings(found)
        return status, self._findings


def _file_status(plan: "Plan") -> FileStatus:
    data = next((file.old for file in plan.files if file.name == COMMON_FILE), None)
    limit = BYTE_LIMIT // 1024
    size = f"{COMMON_FILE} {len(data) / 1024:.1f} of {limit} KB" if data else ""
    if plan.held:
        why = "edited by hand" if plan.proposals else "held"
        return FileStatus(size, f"{plural(len(plan.held), 'file')} {why}")
    return FileStatus(
        size, (f"{plural(len(plan.changes), 'file')} to render" if plan.changes else "")
    )
