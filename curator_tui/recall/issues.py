"""Whether an issue is closed, as far as the repo can tell."""

import contextlib
import re

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model.json_text import from_json
from curator_tui.model.names import WRITTEN
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_BEADS_EXPORT = ".beads/issues.jsonl"
_OVER = ("closed", "tombstone")


def is_closed(workspace: Workspace, issue: str) -> bool:
    """The export of beads knows best. Without one, an import may have noted it."""
    if (status := _status_in_beads(workspace, issue)) is not None:
        return status in _OVER
    imported = workspace.entries(Slice(statuses=WRITTEN, having={"issue": [issue]}))
    return any(entry.origin.get("closed") for entry in imported)


def _status_in_beads(workspace: Workspace, issue: str) -> str | None:
    try:
        data = read_limited(workspace.root / _BEADS_EXPORT, 64, "an export of beads")
    except (CuratorError, OSError):
        return None
    wanted = issue.lower()
    for line in reversed(re.split("[\r\n]", decode(data, _BEADS_EXPORT)[0].lower())):
        with contextlib.suppress(CuratorError):
            row = from_json(line) if f'"{wanted}"' in line else None
            if isinstance(row, dict) and row.get("id") == wanted:
                return str(row.get("status"))
    return None
