"""What is known of the issues that comments, outcomes and pins name."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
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
_AS_IMPORTED = """
SELECT json_array(heading, state) FROM (
    SELECT
        coalesce(
            json_extract(document, '$.origin.issue_title'), json_extract(document, '$.title')
        ) AS heading,
        coalesce(
            json_extract(document, '$.origin.issue_status'),
            CASE WHEN json_extract(document, '$.origin.closed') THEN 'closed' END
        ) AS state
    FROM entries WHERE issue = {} AND +imported IS NOT NULL
) WHERE heading IS NOT NULL LIMIT 1
"""
"""An issue's title and status, from the first imported entry that has them."""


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
        f"SELECT issue, max(created), ({_AS_IMPORTED.format('said.issue')}) FROM entries AS said"
        " WHERE issue IS NOT NULL AND status != 'withdrawn' GROUP BY issue"
    )
    rows = [row for store in workspace.stores for row in store.rows(query)]
    rows.sort(key=lambda row: row[1], reverse=True)
    imported = {name: said for name, _, said in rows if said}
    tracked = _beads_issues(workspace.root / _BEADS_EXPORT) if rows else {}
    names = dict.fromkeys(name for name, _, _ in rows)
    return [_issue(name, tracked, imported.get(name)) for name in names]


def issue_named(workspace: Workspace, name: str) -> Issue:
    rows = (
        row for store in workspace.stores for row in store.rows(_AS_IMPORTED.format("?"), [name])
    )
    imported = next((said for (said,) in rows), None)
    return _issue(name, _beads_issues(workspace.root / _BEADS_EXPORT), imported)


def _issue(name: str, tracked: Mapping[str, Issue], imported: str | None) -> Issue:
    """As the repo's export of beads has it now, or else as it was when it was imported."""
    if name.lower() in tracked:
        return tracked[name.lower()]._replace(name=name)
    title, status = json.loads(imported) if imported else ("", "")
    return Issue(name, one_line(str(title)), one_line(str(status or "")))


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
