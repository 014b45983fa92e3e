"""The top line: where we are, how much waits, and how the files stand."""

from typing import NamedTuple

from textual.content import Content

from curator_tui.errors import CuratorError
from curator_tui.model.text import one_line, plural
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text


class FileStatus(NamedTuple):
    size: str = ""
    pending: str = ""


def file_status(workspace: Workspace) -> FileStatus:
    """Plans a render, so it belongs in a thread."""
    from curator_tui.render.agents import AGENTS, COMMON_FILE
    from curator_tui.render.plan import plan_render

    try:
        plan = plan_render(workspace, thorough=False)
    except (CuratorError, OSError):
        return FileStatus(pending="cannot render")
    data = next((file.old for file in plan.files if file.name == COMMON_FILE), None)
    limit = (AGENTS["codex"].byte_limit or 0) // 1024
    size = f"{COMMON_FILE} {len(data) / 1024:.1f} of {limit} KB" if data else ""
    if plan.held:
        return FileStatus(size, f"{plural(len(plan.held), 'file')} held")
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
