"""The folders in which agents keep their own memory. The hook uses this, so it imports little."""

import os
from collections.abc import Iterator
from pathlib import Path

from curator_tui.git import main_checkout
from curator_tui.instructions.agents.project_folders import (
    claude_memory,
    gemini_projects,
    settings_in,
)
from curator_tui.instructions.agents.registry import AGENTS

INDEX = "MEMORY.md"
CODEX_SUMMARY = "memory_summary.md"


def claude_setting(root: Path, name: str, *, shared: bool = False) -> object:
    """One of Claude Code's settings.

    The committed settings count only with `shared`, as a cloned repo could point them at any
    folder.
    """
    files = [root / ".claude/settings.local.json", *([root / ".claude/settings.json"] * shared)]
    files.append(AGENTS["claude"].home() / "settings.json")
    values = (settings_in(file).get(name.lower()) for file in files)
    return next((value for value in values if value is not None), None)


def claude_folders(root: Path) -> list[Path]:
    if (moved := claude_setting(root, "autoMemoryDirectory")) and isinstance(moved, str):
        return [root / os.path.expanduser(moved)]
    return claude_memory(AGENTS["claude"].home(), root)


def gemini_folders(root: Path) -> list[Path]:
    """This repo's memory folders. Gemini keeps one for each folder that it was started in."""
    roots = {root, main_checkout(root)}
    ours = (f for start, f in _gemini_memories() if any(map(start.is_relative_to, roots)))
    return list(dict.fromkeys(ours))


def gemini_folder(start: Path) -> Path | None:
    return next((folder for place, folder in _gemini_memories() if place == start), None)


def _gemini_memories() -> Iterator[tuple[Path, Path]]:
    home = AGENTS["gemini"].home()
    return ((start, folder / "memory") for start, folder in gemini_projects(home))


def codex_folder() -> Path:
    return AGENTS["codex"].home() / "memories"
