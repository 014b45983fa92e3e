"""What is known of the issues that comments, outcomes and pins name."""

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model.names import WRITTEN
from curator_tui.model.strings import from_json, one_line
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_BEADS_EXPORT = ".beads/issues.jsonl"


class Issue(NamedTuple):
    """An issue of the repo's tracker. Its title and status are empty where they are not known."""

    name: str
    title: str = ""
    status: str = ""


def is_closed(workspace: Workspace, name: str) -> bool:
    """Whether an issue is closed, by the repo's export of beads or else by what was imported."""
    rows = _read_beads(workspace.root / _BEADS_EXPORT, mentioning=f'"{name.lower()}"')
    if issue := {one.name.lower(): one for one in rows}.get(name.lower()):
        return issue.status in ("closed", "tombstone")
    imported = workspace.entries(Slice(statuses=WRITTEN, having={"issue": [name]}))
    return any(entry.origin.get("closed") for entry in imported)


def by_activity(workspace: Workspace) -> list[Issue]:
    """The issues that have comments or outcomes, the most recently active first."""
    query = (
        "SELECT issue, max(created), max(json_extract(document, '$.origin.closed')),"
        " max(CASE WHEN imported IS NOT NULL THEN json_extract(document, '$.title') END)"
        " FROM entries WHERE issue IS NOT NULL AND status != 'withdrawn' GROUP BY issue"
    )
    rows = [row for store in workspace.stores for row in store.rows(query)]
    tracked = _beads_issues(workspace.root / _BEADS_EXPORT) if rows else {}
    found: dict[str, Issue] = {}
    for name, _, was_closed, title in sorted(rows, key=lambda row: row[1], reverse=True):
        imported = Issue(name, one_line(title or ""), "closed" if was_closed else "")
        found.setdefault(name, tracked.get(name.lower(), imported)._replace(name=name))
    return list(found.values())


def _beads_issues(path: Path) -> dict[str, Issue]:
    try:
        status = path.stat()
    except OSError:
        return {}
    return _beads_issues_at(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=1)
def _beads_issues_at(path: Path, _version: object) -> dict[str, Issue]:
    return {issue.name.lower(): issue for issue in _read_beads(path)}


def _read_beads(path: Path, mentioning: str = "") -> Iterator[Issue]:
    try:
        data = read_limited(path, 64, "an export of beads")
    except (CuratorError, OSError):
        return
    for line in re.split("[\r\n]", decode(data, _BEADS_EXPORT)[0]):
        with contextlib.suppress(CuratorError):
            if line and mentioning in line.lower() and isinstance(row := from_json(line), dict):
                said = {str(key).lower(): value for key, value in row.items()}
                name, title, status = (
                    str(said.get(key) or "") for key in ("id", "title", "status")
                )
                yield Issue(name, one_line(title), one_line(status).lower())
