"""The folders in an agent's home in which it keeps a project's memory and transcripts."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.git import main_checkout

_LONGEST_SLUG = 200


def claude_slug(start: Path) -> str:
    """How the name of the folder begins. Claude Code cuts a long one, and adds a hash."""
    return re.sub("[^A-Za-z0-9]", "-", str(start))[:_LONGEST_SLUG]


def claude_memory(home: Path, root: Path) -> list[Path]:
    """All worktrees share the main checkout's."""
    checkout, projects = main_checkout(root), home / "projects"
    if len(str(checkout)) <= _LONGEST_SLUG:
        return [projects / claude_slug(checkout) / "memory"]
    return sorted(projects.glob(f"{claude_slug(checkout)}*/memory"))


def gemini_projects(home: Path) -> Iterator[tuple[Path, Path]]:
    """Each folder that Gemini was started in, with the one that it keeps for it."""
    listed: object = None
    with contextlib.suppress(OSError, ValueError):
        listed = json.loads((home / "projects.json").read_bytes())
    names = listed.get("projects") if isinstance(listed, dict) else None
    for start, name in names.items() if isinstance(names, dict) else ():
        yield Path(start), home / "tmp" / str(name)
    for marker in sorted(home.glob("tmp/*/.project_root")):
        with contextlib.suppress(OSError, ValueError):
            if start := marker.read_text("utf-8-sig").strip():
                yield Path(start), marker.parent
