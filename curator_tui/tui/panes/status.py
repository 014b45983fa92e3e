"""The top line: where we are, how much waits, and how the files stand."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from curator_tui import git
from curator_tui.agents.codex import BYTE_LIMIT
from curator_tui.agents.declaration import COMMON_FILE
from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group, each_waiting, to_review
from curator_tui.model.entry import Entry
from curator_tui.model.text import one_line, plural
from curator_tui.review.timeline import round_number
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text

if TYPE_CHECKING:
    from curator_tui.checks.linter import Linter
    from curator_tui.render.plan import Plan


class FileStatus(NamedTuple):
    size: str = ""
    pending: str = ""


class Inspector:
    """Plans a render and runs the checks, so it belongs in a thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._linter: Linter | None = None
        self._rendered: list[str] = []

    def surroundings(self) -> object:
        """Differs after a commit or a checkout, or when a rendered file is edited."""
        root = self._workspace.root
        paths = (root / name for name in self._rendered)
        return git.state(root), [path.stat().st_mtime_ns for path in paths if path.is_file()]

    def inspect(self) -> tuple[FileStatus, list[Finding]]:
        from curator_tui.checks.linter import Linter
        from curator_tui.render.planner import plan_render

        self._workspace.refresh()
        if not self._workspace.stores:
            return FileStatus(), []
        self._linter = self._linter or Linter(self._workspace, for_inbox=True)
        try:
            plan = plan_render(self._workspace, thorough=False)
        except (CuratorError, OSError):
            return FileStatus(pending="cannot render"), self._linter.run()
        self._rendered = sorted({*plan.held, *(file.name for file in plan.files)})
        return _file_status(plan), self._linter.run(plan)


def waiting(workspace: Workspace, groups: Sequence[Group], is_new: Callable[[Entry], bool]) -> str:
    count, number = to_review(groups), round_number(workspace)
    words = f"{count:,} to review" if count else "nothing to review"
    if number == 1:
        return words
    new = sum(map(is_new, each_waiting(groups)))
    return f"round {number}: {words}" + f", {new:,} new" * bool(new)


def _file_status(plan: "Plan") -> FileStatus:
    data = next((file.old for file in plan.files if file.name == COMMON_FILE), None)
    limit = BYTE_LIMIT // 1024
    size = f"{COMMON_FILE} {len(data) / 1024:.1f} of {limit} KB" if data else ""
    if plan.held:
        return FileStatus(
            size,
            f"{plural(len(plan.held), 'file')} edited by hand"
            if plan.proposals
            else f"{plural(len(plan.held), 'file')} held",
        )
    return FileStatus(size, f"{plural(len(plan.changes), 'file')} to render" * bool(plan.changes))


def versions(workspace: Workspace, waiting: str, files: FileStatus) -> list[list[Content]]:
    """The line's parts, from the fullest version to the shortest."""
    name = text.literal(one_line(workspace.root.name, 24), "bold")
    branch = text.literal(f" · {one_line(found, 28)}" if (found := workspace.branch) else "")
    pending = text.literal(files.pending, text.WARN)
    size = text.literal(files.size + " · " * bool(files.size and files.pending), text.MUTED)
    middle = text.literal(waiting)
    return [
        [name + branch, middle, size + pending],
        [name + branch, middle, pending],
        [name, middle, pending],
        [name, middle],
    ]
