"""What the repo says about the files that are being adopted."""

import re
from datetime import UTC, datetime

from curator_tui import git
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.model import times
from curator_tui.text.markdown.document import Document

_NAMING_A_FORMATTER = ("package.json", ".pre-commit-config.yaml", "pyproject.toml", "lefthook.yml")


def line_times(disk: FileAccess, document: Document) -> dict[int, str]:
    """By line number, when git blame says that it was written. Uncommitted lines are left out."""
    if not isinstance(disk, RepoFiles):
        return {}
    blame = ("-c", "protocol.allow=never", "blame", "--incremental", "--no-textconv", "-w")
    output = (git.run(disk.root, *blame, "--", document.name) or b"").decode(errors="replace")
    by_commit: dict[str, str] = {}
    found: dict[int, str] = {}
    groups = r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$(.*?)^filename "
    for commit, line, count, details in re.findall(groups, output):
        if (time := re.search(r"(?m)^author-time (\d{1,11})$", details)) and commit.strip("0"):
            by_commit[commit] = times.stamp(datetime.fromtimestamp(int(time[1]), UTC))
        if commit in by_commit:
            found |= dict.fromkeys(range(int(line), int(line) + int(count)), by_commit[commit])
    return found


def uses_a_formatter(disk: FileAccess) -> bool:
    """Prettier and mdformat want a blank line inside each marker, and may run before a commit."""
    if not isinstance(disk, RepoFiles):
        return False
    if any(
        any(disk.root.glob(name))
        for name in (".prettierrc*", "prettier.config.*", ".mdformat.toml")
    ):
        return True
    present = (disk.path(name) for name in _NAMING_A_FORMATTER if disk.path(name).is_file())
    return any(re.search(rb"prettier|mdformat", path.read_bytes()) for path in present)
