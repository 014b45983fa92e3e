"""Which repos a connection in the user's own settings applies to. The server reads this too."""

from pathlib import Path

from curator_tui import git


def markers(root: Path) -> Path | None:
    """A folder with a file for each agent that was connected here, though there may be no store."""
    common = git.common_folder(root)
    return common.resolve() / "curator" / "connected" if common else None


def is_connected_locally(root: Path) -> bool:
    return (folder := markers(root)) is not None and any(folder.glob("*"))
