"""Finding a repo's instruction files."""

import os
from collections.abc import Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.store.workspace import STORE_FOLDER

_NEVER_ENTERED = {".git", STORE_FOLDER, "node_modules", ".venv"}


def repo_files(root: Path, *endings: str) -> list[str]:
    """The files with these endings, in any letter case, that `.gitignore` lets through."""
    patterns = [f":(icase)*{ending}" for ending in endings]
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    names = git.paths(root, *listing) if (root / ".git").exists() else None
    if names is None:
        wanted = tuple(ending.lower() for ending in endings)
        names = [name for name in _walk(root) if name.lower().endswith(wanted)]
    present = (name for name in set(names) if os.path.lexists(root / name))
    return sorted(name for name in present if _NEVER_ENTERED.isdisjoint(name.split("/")))


def instruction_files(root: Path) -> list[str]:
    """Nearest to the root first."""
    names = filter(kind_of, repo_files(root, ".md", ".mdc", ".cursorrules"))
    return sorted(names, key=lambda name: (name.count("/"), name.startswith("."), name))


def _walk(root: Path) -> Iterator[str]:
    """Without git to ask, read the ignore files ourselves."""
    from pathspec import GitIgnoreSpec

    specs: dict[Path, GitIgnoreSpec] = {}

    def is_ignored(path: Path, slash: str = "") -> bool:
        return any(
            specs[folder].match_file(path.relative_to(folder).as_posix() + slash)
            for folder in path.parents
            if folder in specs
        )

    for current, folders, files in os.walk(root):
        here = Path(current)
        if (here / ".gitignore").is_file():
            rules = (here / ".gitignore").read_text(encoding="utf-8-sig", errors="replace")
            specs[here] = GitIgnoreSpec.from_lines(rules.splitlines())
        folders[:] = [
            name
            for name in folders
            if not (name in _NEVER_ENTERED or (here / name / ".git").exists())
            and not is_ignored(here / name, "/")
        ]
        for name in files:
            if not is_ignored(here / name):
                yield (here / name).relative_to(root).as_posix()
