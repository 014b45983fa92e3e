"""Claude Code, started in a sub-folder, drops the root's `@AGENTS.md`. It does follow a link."""

import os
from pathlib import Path

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.file_access import RepoFiles

LINK, TARGET = ".claude/CLAUDE.md", f"../{COMMON_FILE}"


def missing_link(root: Path) -> bool:
    """Whether AGENTS.md reaches Claude only by an import, and the link's place is free."""
    disk = RepoFiles(root)
    if os.path.lexists(root / LINK) or disk.real_name(LINK) != LINK:
        return False
    main, common = disk.real_name("CLAUDE.md"), disk.real_name(COMMON_FILE)
    return main != common and disk.path(common).is_file() and common in disk.loaded_with(main, 1)


def make_link(root: Path) -> None:
    (root / LINK).parent.mkdir(exist_ok=True)
    (root / LINK).symlink_to(TARGET)
