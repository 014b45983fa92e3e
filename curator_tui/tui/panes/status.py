"""The top line: where we are, how much waits, and how the files stand."""

from collections.abc import Sequence

from textual.content import Content

from curator_tui.inbox.groups import Group, to_review
from curator_tui.model.strings import one_line
from curator_tui.review.timeline import last_round, round_after
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.background_checks import FileStatus


def waiting(workspace: Workspace, groups: Sequence[Group], count: int) -> str:
    words = f"{count:,} to review" if count else "nothing to review"
    if (previous := last_round(workspace)) is None:
        return words
    new = to_review(groups, after=previous.time)
    return f"round {round_after(previous)}: {words}" + (f", {new:,} new" if new else "")


def versions(workspace: Workspace, waiting: str, files: FileStatus) -> list[list[Content]]:
    """The line's parts, from the fullest version to the shortest."""
    name = text.literal(one_line(workspace.root.name, 24), "bold")
    branch = text.literal(f" · {one_line(found, 28)}" if (found := workspace.branch) else "")
    pending = text.literal(files.pending, text.WARN)
    size = text.literal(files.size + (" · " if files.size and files.pending else ""), text.MUTED)
    middle = text.literal(waiting)
    return [
        [name + branch, middle, size + pending],
        [name + branch, middle, pending],
        [name, middle, pending],
        [name, middle],
    ]
