"""Where agents keep their own memory of a repo. The hook asks too, so this imports little."""

import os
from collections.abc import Iterator
from pathlib import Path

from curator_tui.git import main_checkout
from curator_tui.instructions.agents.project_folders import (
    claude_memory,
    gemini_projects,
    settings_in,
)

INDEX = "MEMORY.md"
CODEX_SUMMARY = "memory_summary.md"


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser().absolute()


def claude_setting(root: Path, name: str, *, shared: bool = False) -> object:
    """`shared` also asks the committed settings, which a cloned repo can fill as it likes."""
    files = [root / ".claude/settings.local.json", *([root / ".claude/settings.json"] * shared)]
    files.append(_home("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json")
    values = (settings_in(file).get(name.lower()) for file in files)
    return next((value for value in values if value is not None), None)


def claude_folders(root: Path) -> list[Path]:
    if (moved := claude_setting(root, "autoMemoryDirectory")) and isinstance(moved, str):
        return [root / os.path.expanduser(moved)]
    return claude_memory(_home("CLAUDE_CONFIG_DIR", "~/.claude"), root)


def gemini_folders(root: Path) -> list[Path]:
    """To Gemini, each sub-folder and worktree that it starts in is a project of its own."""
    roots = {root, main_checkout(root)}
    ours = (f for start, f in _gemini_memories() if any(map(start.is_relative_to, roots)))
    return list(dict.fromkeys(ours))


def gemini_folder(start: Path) -> Path | None:
    return next((folder for place, folder in _gemini_memories() if place == start), None)


def _gemini_memories() -> Iterator[tuple[Path, Path]]:
    home = _home("GEMINI_CLI_HOME", "~") / ".gemini"
    return ((start, folder / "memory") for start, folder in gemini_projects(home))


def codex_folder() -> Path:
    return _home("CODEX_HOME", "~/.codex") / "memories"
