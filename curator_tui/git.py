"""Running git, and reading the few facts that are quicker to take from its folder.

`start` is the only place where git is run. The hook imports this module after every tool call, so
it imports neither `pathlib` nor `subprocess`.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from curator_tui.errors import CuratorError

if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen

# A person's settings that would change what git prints, or have it start another program.
_SETTINGS = (
    *("color.ui=false", "color.diff=false", "color.grep=false", "core.quotePath=false"),
    *("log.showSignature=false", "log.follow=false", "log.showRoot=true"),
    *("diff.relative=false", "diff.orderFile=/dev/null", "diff.interHunkContext=0"),
    *("grep.lineNumber=false", "grep.column=false", "i18n.logOutputEncoding=UTF-8"),
    *("submodule.recurse=false", "core.fsmonitor=false"),
)
# Git passes these to its hooks. They would apply to whichever folder or repo is asked about.
_INHERITED = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class GitError(CuratorError):
    """Git is missing, or failed. The message is git's own, on one line."""


def start(
    root: Path, *arguments: str, offline: bool = False, quiet: bool = False, detached: bool = False
) -> Popen[bytes]:
    """Start git in a folder, with pipes for its streams. `quiet` discards its messages.

    `offline` keeps a partial clone from downloading what it lacks, so that the command fails.
    `detached` takes the terminal away, on which ssh would otherwise ask for a passphrase.
    """
    import subprocess

    from curator_tui.executables import find_executable

    if (program := find_executable("git")) is None:
        raise GitError("git is not on the PATH.")
    settings = (part for setting in _SETTINGS for part in ("-c", setting))
    try:
        return subprocess.Popen(
            [program, "--no-optional-locks", "-C", str(root), *settings, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else subprocess.PIPE,
            env={**_variables(root), **(_OFFLINE if offline else {})},
            start_new_session=detached,
        )
    except OSError as error:
        raise GitError(f"Cannot run {program}: {error.strerror}.") from error


def _variables(root: Path) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # `git commit -a` gives its hooks another index, which is right for that checkout alone.
    if index := variables.pop("GIT_INDEX_FILE", None):
        index = os.path.realpath(index)
        if (own := git_folder(root)) and os.path.realpath(own) == os.path.dirname(index):
            variables["GIT_INDEX_FILE"] = index
    # Nobody could answer a question: the app owns the terminal, and a hook has none.
    return variables | {"GIT_TERMINAL_PROMPT": "0"}


def output(
    root: Path,
    *arguments: str,
    stdin: bytes | None = None,
    offline: bool = False,
    seconds: float | None = None,
    detached: bool = False,
) -> bytes:
    """Git's output. Raises `GitError` if git is missing, fails, or takes longer than `seconds`."""
    from subprocess import TimeoutExpired

    with start(root, *arguments, offline=offline, detached=detached) as process:
        try:
            printed, messages = process.communicate(stdin, seconds)
        except TimeoutExpired:
            raise GitError(f"git did not finish within {seconds:g} seconds.") from None
        finally:
            process.kill()
    if process.returncode:
        raise GitError(" ".join(messages.decode(errors="replace").split()).removeprefix("fatal: "))
    return printed


def run(
    root: Path, *arguments: str, stdin: bytes | None = None, offline: bool = False
) -> bytes | None:
    """Git's output, or None when git is missing or fails."""
    try:
        return output(root, *arguments, stdin=stdin, offline=offline)
    except GitError:
        return None


def text(root: Path, *arguments: str) -> str:
    """A short answer, such as a commit's id. Empty when git is missing or fails."""
    return (run(root, *arguments) or b"").decode(errors="replace").strip()


def paths(root: Path, *arguments: str, stdin: bytes | None = None) -> list[str] | None:
    """Run a command that prints NUL-separated paths."""
    if (listed := run(root, *arguments, stdin=stdin)) is None:
        return None
    return [path for path in listed.decode(errors="surrogateescape").split("\0") if path]


def ignored(root: Path, names: list[str]) -> list[str]:
    """Those of the names that git ignores."""
    listed = "\0".join(names).encode(errors="surrogateescape")
    return (paths(root, "check-ignore", "-z", "--stdin", stdin=listed) if names else None) or []


def stage(root: Path, files: Collection[Path]) -> bool:
    """Make the index match these files, also if they are deleted or unmerged. False on failure."""
    names = b"".join(os.fsencode(file.relative_to(root).as_posix()) + b"\0" for file in files)
    updating = ("update-index", "--add", "--remove", "-z", "--stdin")
    return not files or run(root, *updating, stdin=names) is not None


def top_of(folder: str) -> str | None:
    """The top of the checkout that a folder is in."""
    folder = os.path.abspath(folder)
    while not common_folder_name(folder):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def prefix(root: Path) -> str:
    """The way from the top of the checkout to a folder, such as `apps/web/`. Empty at the top."""
    below = os.path.relpath(root, top_of(str(root)) or root)
    return "" if below == "." else below.replace(os.sep, "/") + "/"


def git_folder(root: Path) -> Path | None:
    """The own git folder of the checkout that a folder is in."""
    folder = _own_folder(top_of(str(root)) or str(root))
    return root / folder if folder else None


def common_folder(root: Path) -> Path | None:
    """The git folder that all worktrees of a repo share. `root` is the top of one of them."""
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


def branch(root: Path | str) -> str | None:
    """The current branch, read from disk because every write needs it."""
    folder = _own_folder(top_of(str(root)) or str(root))
    head = _first_line(os.path.join(folder, "HEAD")) if folder else ""
    if head == "ref: refs/heads/.invalid":  # The reftable format keeps HEAD elsewhere.
        from pathlib import Path

        return text(Path(root), "branch", "--show-current") or None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def user_name(root: Path) -> str | None:
    return text(root, "config", "user.name") or None


def _first_line(path: Path | str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline().strip()
    except OSError:
        return ""


def branches(root: Path) -> set[str] | None:
    """The names of local and remote branches; None where git cannot say."""
    listed = run(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    if listed is None or not git_folder(root):
        return None
    refs = listed.decode(errors="replace").split()
    names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs}
    return names | {branch(root) or ""}


def default_branch(root: Path) -> str | None:
    """The full name of its ref. If the remote has the branch, it is the remote's."""
    names = [text(root, "config", "init.defaultBranch") or "main", "main", "master"]
    places = ("refs/remotes/origin/", "refs/heads/")
    refs = ["refs/remotes/origin/HEAD", *(place + name for place in places for name in names)]
    listed = text(root, "for-each-ref", "--format=%(refname) %(symref)", *refs)
    # The first of those only points to a branch, which is then the last word of its line.
    found = {words[0]: words[-1] for words in map(str.split, listed.splitlines())}
    return next((found[ref] for ref in refs if ref in found), None)


def worktrees(root: Path) -> list[tuple[str | None, str]]:
    """Each checkout's branch, and the path that `root` has in it. The main checkout is first.

    The branch is None where HEAD is detached. A folder that was deleted may still be listed.
    """
    listed = os.fsdecode(run(root, "worktree", "list", "--porcelain") or b"")
    found = []
    for block in listed.split("\n\n"):
        fields = dict(line.partition(" ")[::2] for line in block.split("\n"))
        if "HEAD" in fields:
            name = fields.get("branch", "").removeprefix("refs/heads/") or None
            found.append((name, os.path.join(fields["worktree"], prefix(root))))
    return found


def state(root: Path) -> tuple[object, ...]:
    """A value that changes with each commit, checkout or change to the index."""
    folder = git_folder(root) or root
    paths = (folder / name for name in ("HEAD", "index", "logs/HEAD"))
    return tuple(path.stat().st_mtime_ns if path.exists() else None for path in paths)


def main_checkout(root: Path) -> Path:
    """This folder in the repo's main checkout, under which other tools file their memory."""
    folder = git_folder(root)
    if folder and folder.parent.name == "worktrees" and folder.parent.parent.name == ".git":
        return folder.parent.parent.parent.resolve() / prefix(root)
    return root
