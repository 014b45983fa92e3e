"""The little that Curator asks of git."""

from pathlib import Path


def run(root: Path, *arguments: str, stdin: bytes | None = None) -> bytes | None:
    """Git's output, or None when git is missing or fails."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-C", str(root), *arguments], input=stdin or b"", capture_output=True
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


def git_folder(root: Path) -> Path | None:
    """This checkout's own git folder; in a linked worktree `.git` is a file that names it."""
    dot_git = root / ".git"
    if dot_git.is_dir():
        return dot_git
    pointer = _first_line(dot_git)
    return root / pointer.removeprefix("gitdir: ") if pointer.startswith("gitdir: ") else None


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


def _first_line(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").partition("\n")[0].strip()
    except OSError:
        return ""
