"""Remembering in which repos `connect --local` was run.

A local connection starts the server in every repo. The server offers its tools only where there is
a store or one of these markers.
"""

from pathlib import Path

from curator_tui import git


def markers(root: Path) -> Path | None:
    """The folder, inside git's own, with a file for each agent that was connected here."""
    common = git.common_folder(root)
    return common.resolve() / "curator" / "connected" if common else None


def is_connected_locally(root: Path) -> bool:
    return (folder := markers(root)) is not None and any(folder.glob("*"))
