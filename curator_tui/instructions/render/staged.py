"""Looking at what a commit would hold, rather than at the working tree."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.workspace import Workspace

_NEEDED = (STORE_FOLDER, ".rulesync", ":(icase)*.md*", "*.markdown", "*.txt", "*.*rules")


@contextlib.contextmanager
def staged_copy(workspace: Workspace) -> Iterator[Workspace]:
    """A throw-away workspace made of the staged store and instruction files."""
    names = git.run(workspace.root, "ls-files", "-z", "--", *_NEEDED)
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        prefix = (git.run(workspace.root, "rev-parse", "--show-prefix") or b"").decode().strip()
        copying = (
            "-c",
            "core.symlinks=true",
            "checkout-index",
            "-z",
            "--stdin",
            f"--prefix={Path(folder).as_posix()}/",
        )
        if names is None or git.run(workspace.root, *copying, stdin=names) is None:
            raise CuratorError("--staged needs a git checkout with no unmerged files.")
        root = Path(folder, prefix)
        (root / ".git").mkdir(parents=True)
        # A store of which nothing is staged is an empty one, against which a render has drifted.
        if workspace.project.exists:
            (root / STORE_FOLDER / "log").mkdir(parents=True, exist_ok=True)
        with contextlib.closing(Workspace(root, home=Path(folder, ".git", "none"))) as copy:
            yield copy
