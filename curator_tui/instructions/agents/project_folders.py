"""The folders in an agent's home in which it keeps a project's memory and transcripts."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import text_or_nothing
from curator_tui.git import main_checkout
from curator_tui.model.strings import from_json

_LONGEST_SLUG = 200


def settings_in(path: Path) -> dict[str, object]:
    """A JSON settings file, by key in lower case. Empty if the file cannot be read."""
    with contextlib.suppress(CuratorError):
        if isinstance(found := from_json(text_or_nothing(path)), dict):
            return {key.lower(): value for key, value in found.items()}
    return {}


def claude_slug(start: Path) -> str:
    """How Claude's folder for a project is named. It adds a hash to a name that it had to cut."""
    return re.sub("[^A-Za-z0-9]", "-", str(start))[:_LONGEST_SLUG]


def claude_memory(home: Path, root: Path) -> list[Path]:
    """The folders of Claude's memory of a repo. All worktrees share the main checkout's."""
    checkout, projects = main_checkout(root), home / "projects"
    if len(str(checkout)) <= _LONGEST_SLUG:
        return [projects / claude_slug(checkout) / "memory"]
    return sorted(projects.glob(f"{claude_slug(checkout)}*/memory"))


def gemini_projects(home: Path) -> Iterator[tuple[Path, Path]]:
    """Each folder that Gemini was started in, with the folder in which it keeps that project."""
    names = settings_in(home / "projects.json").get("projects")
    for start, name in names.items() if isinstance(names, dict) else ():
        yield Path(start), home / "tmp" / str(name)
    for marker in sorted(home.glob("tmp/*/.project_root")):
        if start := text_or_nothing(marker).strip():
            yield Path(start), marker.parent
