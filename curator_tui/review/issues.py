"""What is known of the issues that comments, outcomes and pins name.

The repo's export of beads has an issue as it is now. Where that lacks it, the entries that were
imported from it tell how it was.
"""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model.strings import from_json, one_line
from curator_tui.review.bd import BEADS_FOLDER, ISSUES_FILE
from curator_tui.store.workspace import Workspace

_TITLE = (
    "coalesce(json_extract(document, '$.origin.issue_title'), json_extract(document, '$.title'))"
)
_STATUS = """coalesce(
    json_extract(document, '$.origin.issue_status'),
    CASE WHEN json_extract(document, '$.origin.closed') THEN 'closed' END
)"""
_AS_IMPORTED = ", ".join(
    f"(SELECT {value} AS found FROM entries WHERE issue = named.issue AND +imported IS NOT NULL"
    " AND +status != 'withdrawn' AND found IS NOT NULL LIMIT 1)"
    for value in (_TITLE, _STATUS)
)
"""Two columns: the first title and the first status that an import noted for `named.issue`."""


class Issue(NamedTuple):
    """An issue of the repo's tracker. Its title and status are empty where they are not known."""

    name: str
    title: str = ""
    status: str = ""

    @classmethod
    def from_beads(cls, row: Mapping[str, object]) -> "Issue":
        """`row` is an issue as beads exports it, with its keys in lower case."""
        name, title, status = (str(row.get(key) or "") for key in ("id", "title", "status"))
        return cls(name, one_line(title), one_line(status).lower())

    @property
    def is_closed(self) -> bool:
        return self.status in ("closed", "tombstone")

    def as_origin(self) -> dict[str, object]:
        """What an imported comment keeps of its issue."""
        return {"issue_title": self.title, "issue_status": self.status} if self.title else {}


def is_closed(workspace: Workspace, name: str) -> bool:
    """The hook asks this, so only the lines of the export that name the issue are parsed."""
    exported = _read_export(_export_path(workspace), mentioning=f'"{name.lower()}"')
    return _issue(name, exported, _imported(workspace, name)).is_closed


def issue_named(workspace: Workspace, name: str) -> Issue:
    return _issue(name, _whole_export(workspace), _imported(workspace, name))


def by_activity(workspace: Workspace) -> list[Issue]:
    """The issues that have comments or outcomes, the most recently active first."""
    query = (
        f"SELECT issue, max(created), {_AS_IMPORTED} FROM entries AS named"
        " WHERE issue IS NOT NULL AND status != 'withdrawn' GROUP BY issue"
    )
    rows = [row for store in workspace.stores for row in store.rows(query)]
    imported: dict[str, list[Sequence[object]]] = {}
    for name, _, *noted in sorted(rows, key=lambda row: row[1], reverse=True):
        imported.setdefault(name, []).append(noted)
    exported = _whole_export(workspace) if imported else {}
    return [_issue(name, exported, noted) for name, noted in imported.items()]


def _issue(name: str, exported: Mapping[str, Issue], imported: Iterable[Sequence[object]]) -> Issue:
    """`imported` has a title and a status from each store."""
    if name.lower() in exported:
        return exported[name.lower()]._replace(name=name)
    title, status = next(filter(any, imported), ("", ""))
    return Issue(name, one_line(str(title or "")), one_line(str(status or "")))


def _imported(workspace: Workspace, name: str) -> Iterable[Sequence[object]]:
    query = f"SELECT {_AS_IMPORTED} FROM (SELECT ? AS issue) AS named"
    return (row for store in workspace.stores for row in store.rows(query, [name]))


def _export_path(workspace: Workspace) -> Path:
    return workspace.root / BEADS_FOLDER / ISSUES_FILE


def _whole_export(workspace: Workspace) -> dict[str, Issue]:
    path = _export_path(workspace)
    try:
        status = path.stat()
    except OSError:
        return {}
    return _export_at_version(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=1)
def _export_at_version(path: Path, _version: object) -> dict[str, Issue]:
    return _read_export(path)


def _read_export(path: Path, mentioning: str = "") -> dict[str, Issue]:
    """The issues by their names in lower case. What cannot be read is for an import to report."""
    try:
        text = decode(read_limited(path, 64, "an export of beads"), path.name)[0]
    except (CuratorError, OSError):
        return {}
    found = {}
    for line in re.split("[\r\n]", text):
        with contextlib.suppress(CuratorError):
            if line and mentioning in line.lower() and isinstance(row := from_json(line), dict):
                issue = Issue.from_beads({key.lower(): value for key, value in row.items()})
                found[issue.name.lower()] = issue
    return found
