"""Which transcripts are this repo's: those begun in it, in a sub-folder or in a worktree."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.harvest.transcripts.events import record_in, string_in
from curator_tui.harvest.transcripts.reading import first_records
from curator_tui.instructions.agents.project_folders import claude_slug, gemini_projects
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.store.places import root_of

_SUFFIXES = (".jsonl", ".json", ".txt")
_ROWS_BEFORE_A_MESSAGE = 200


def under(path: Path) -> list[Path]:
    if path.is_file():
        return [path.absolute()]
    if not path.is_dir():
        raise CuratorError(f"{path} is not a transcript or a folder of them. Check the path.")
    return sorted(_files(path.absolute()))


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # Beside its transcripts, Claude Code keeps the output of tools.
        folders[:] = [name for name in folders if name not in (".git", "tool-results")]
        for name in names:
            is_candidate = name.lower().endswith(_SUFFIXES) and not name.endswith(".meta.json")
            if is_candidate and (file := Path(parent, name)).is_file():
                yield file


class Repo:
    def __init__(self, root: Path) -> None:
        listed = git.run(root, "worktree", "list", "--porcelain") or b""
        trees = re.findall(r"^worktree (.+)$", os.fsdecode(listed), re.M)
        below = os.fsdecode(git.run(root, "rev-parse", "--show-prefix") or b"").strip()
        self.roots = {root, *(Path(tree, below).resolve() for tree in trees)}

    def holds(self, folder: object) -> bool:
        """A repo inside this one has a memory of its own, so it does not count."""
        named = string_in(folder)
        if not os.path.isabs(named) or "\0" in named:
            return False
        real = Path(os.path.realpath(named))
        inside = [root for root in self.roots if real.is_relative_to(root)]
        nearest = Path(root_of(str(real), None))
        is_nested = nearest not in self.roots and os.path.exists(nearest / ".git")
        return any(not (is_nested and nearest.is_relative_to(root)) for root in inside)


_Test = Callable[[Repo, Path], bool]


def of_repo(root: Path, since: datetime | None) -> list[Path]:
    repo = Repo(root)
    return sorted({path for path, is_ours in _candidates(repo, since) if is_ours(repo, path)})


def may_have_any(root: Path, since: datetime) -> bool:
    """Judged by names and dates alone, as nobody has asked for a transcript to be opened."""
    return any(_candidates(Repo(root), since))


def _candidates(repo: Repo, since: datetime | None) -> Iterator[tuple[Path, _Test]]:
    for name, (find, is_ours) in _AGENTS.items():
        for path in find(AGENTS[name].home(), repo):
            with contextlib.suppress(OSError):
                if since is None or path.stat().st_mtime >= since.timestamp():
                    yield path, is_ours


def _claude(home: Path, repo: Repo) -> Iterator[Path]:
    for root in repo.roots:
        yield from (home / "projects").glob(f"{claude_slug(root)}*/**/*.jsonl")


def _claude_began_in(repo: Repo, path: Path) -> bool:
    """`app-old` and `app/old` have one slug, so the transcript has to say which it is."""
    rows = first_records(path, _ROWS_BEFORE_A_MESSAGE)
    return repo.holds(next((row["cwd"] for row in rows if "cwd" in row), None))


def _codex(home: Path, _: Repo) -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from (home / folder).rglob("rollout-*.jsonl")


def _codex_began_in(repo: Repo, path: Path) -> bool:
    return any(
        repo.holds(record_in(row.get("payload")).get("cwd")) for row in first_records(path, 1)
    )


def _gemini(home: Path, repo: Repo) -> Iterator[Path]:
    # Older versions name a project's folder by the hash of its path.
    names = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in repo.roots}
    names |= {folder.name for start, folder in gemini_projects(home) if repo.holds(str(start))}
    for project in (home / "tmp").glob("*/"):
        if project.name in names:
            yield from _files(project / "chats")


_AGENTS: dict[str, tuple[Callable[[Path, Repo], Iterator[Path]], _Test]] = {
    "claude": (_claude, _claude_began_in),
    "codex": (_codex, _codex_began_in),
    "gemini": (_gemini, lambda _repo, _path: True),
}
