"""The link from `.claude/CLAUDE.md` to AGENTS.md.

Claude Code, when started in a sub-folder, drops the root's `@AGENTS.md` import. It does follow this
link.
"""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.loader import with_imports
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.plan import FileChange

LINK, TARGET = ".claude/CLAUDE.md", f"../{COMMON_FILE}"


def missing_link(root: Path) -> bool:
    """Whether AGENTS.md reaches Claude only by an import, and the link's place is free."""
    disk = RepoFiles(root)
    if not _is_free(disk):
        return False
    main, common = (disk.path(disk.real_name(name)) for name in ("CLAUDE.md", COMMON_FILE))
    return main != common and common.is_file() and common in with_imports(main, disk.root)


def _is_free(disk: RepoFiles) -> bool:
    return not os.path.lexists(disk.root / LINK) and disk.real_name(LINK) == LINK


def link_notice(disk: RepoFiles, changes: Sequence[FileChange]) -> list[str]:
    """For a preview: a sentence if `keep_link_in_step` is going to make the link."""
    created = (one.new or b"" for one in changes if one.name == "CLAUDE.md" and one.old is None)
    has_import = any(f"@{COMMON_FILE}".encode() in data for data in created)
    # Windows mostly cannot make the link, so it is not promised there.
    if has_import and _is_free(disk) and os.name != "nt":
        return [f"{LINK} links to {COMMON_FILE}, for Claude Code in a sub-folder."]
    return []


def make_link(root: Path) -> None:
    (root / LINK).parent.mkdir(exist_ok=True)
    (root / LINK).symlink_to(TARGET)


def keep_link_in_step(disk: FileAccess, changes: Sequence[FileChange]) -> None:
    """The link comes with a CLAUDE.md that we create, and goes with one that we delete."""
    main = next((change for change in changes if change.name == "CLAUDE.md"), None)
    if main is None or not isinstance(disk, RepoFiles):
        return
    # Where links cannot be made, the import still works from the root.
    with contextlib.suppress(OSError):
        if main.old is None and missing_link(disk.root):
            make_link(disk.root)
        elif main.new is None and _is_ours(disk.root):
            (disk.root / LINK).unlink()
            (disk.root / LINK).parent.rmdir()


def with_link(root: Path, names: Sequence[str]) -> list[str]:
    """The files that belong in one commit with these."""
    return [*names, LINK] if "CLAUDE.md" in names and _is_ours(root) else list(names)


def _is_ours(root: Path) -> bool:
    return (root / LINK).is_symlink() and (root / LINK).readlink() == Path(TARGET)
