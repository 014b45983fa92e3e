"""Running git, and reading the few facts that are quicker to take from its folder.

The hook imports this after every tool call, so it imports neither `pathlib` nor `subprocess`.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path


def run(root: Path, *arguments: str, stdin: bytes | None = None) -> bytes | None:
    """Git's output, or None when git is missing or fails."""
    import subprocess

    # Git sets GIT_DIR in a linked worktree's hooks. With it, `root` would count as the top folder.
    variables = dict(os.environ)
    if "GIT_WORK_TREE" not in variables:
        variables.pop("GIT_DIR", None)
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(root), *arguments],
            input=stdin or b"",
            capture_output=True,
            env=variables,
        )
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def paths(root: Path, *arguments: str, stdin: bytes | None = None) -> list[str] | None:
    """Run a command that prints NUL-separated paths."""
    output = run(root, *arguments, stdin=stdin)
    if output is None:
        return None
    return [path for path in output.decode(errors="surrogateescape").split("\0") if path]


def ignored(root: Path, names: list[str]) -> list[str]:
    """Those of the names that git ignores."""
    listed = "\0".join(names).encode(errors="surrogateescape")
    return (paths(root, "check-ignore", "-z", "--stdin", stdin=listed) if names else None) or []


def stage(root: Path, files: Collection[Path]) -> bool:
    """Make the index match these files, also if they are deleted or unmerged. False on failure."""
    names = b"".join(bytes(file.relative_to(root)) + b"\0" for file in files)
    updating = ("update-index", "--add", "--remove", "-z", "--stdin")
    return not files or run(root, *updating, stdin=names) is not None


def git_folder(root: Path) -> Path | None:
    """This checkout's own git folder."""
    folder = _own_folder(str(root))
    return root / folder if folder else None


def common_folder(root: Path) -> Path | None:
    """The git folder that all worktrees of a repo share."""
    folder = common_folder_name(str(root))
    return root / folder if folder else None


def common_folder_name(root: str) -> str | None:
    """`common_folder` as a string, for code that runs without `pathlib`."""
    folder = _own_folder(root)
    if folder is None or not os.path.isfile(os.path.join(folder, "HEAD")):
        return None
    return os.path.join(folder, _first_line(os.path.join(folder, "commondir")))


def _own_folder(root: str) -> str | None:
    """In a linked worktree, `.git` is a file that names the folder."""
    dot_git = os.path.join(os.path.abspath(root), ".git")
    if os.path.isdir(dot_git):
        return dot_git
    kind, _, named = _first_line(dot_git).partition(": ")
    return os.path.join(os.path.dirname(dot_git), named) if kind == "gitdir" else None


def branch(root: Path) -> str | None:
    """The current branch, read from disk because every write needs it."""
    folder = git_folder(root)
    head = _first_line(folder / "HEAD") if folder else ""
    if head == "ref: refs/heads/.invalid":  # The reftable format keeps HEAD elsewhere.
        return _text(run(root, "branch", "--show-current"))
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def user_name(root: Path) -> str | None:
    return _text(run(root, "config", "user.name"))


def _text(output: bytes | None) -> str | None:
    return (output or b"").decode(errors="replace").strip() or None


def _first_line(path: Path | str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline().strip()
    except OSError:
        return ""


def branches(root: Path) -> set[str] | None:
    """The names of local and remote branches; None where git cannot say."""
    output = run(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    if output is None or not (root / ".git").exists():
        return None
    refs = output.decode(errors="replace").split()
    names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs}
    return names | {branch(root) or ""}


def state(root: Path) -> tuple[object, ...]:
    """A value that changes with each commit, checkout or change to the index."""
    folder = git_folder(root) or root
    paths = (folder / name for name in ("HEAD", "index", "logs/HEAD"))
    return tuple(path.stat().st_mtime_ns if path.exists() else None for path in paths)


def main_checkout(root: Path) -> Path:
    """The repo that a linked worktree belongs to; other tools file their memory under it."""
    folder = git_folder(root)
    if folder and folder.parent.name == "worktrees" and folder.parent.parent.name == ".git":
        return folder.parent.parent.parent.resolve()
    return root
