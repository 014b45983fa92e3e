"""context.json and outcomes.jsonl, which held what the comment convention holds now."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.strings import digest, one_line
from curator_tui.sources.beads.rows import NAME, comment
from curator_tui.sources.reading import (
    as_row,
    each,
    json_document,
    kept,
    list_at,
    needed,
    nested,
    text_at,
    time_at,
)
from curator_tui.sources.records import Item, Record, Row, guarded

_KINDS = {
    "notes": "",
    "findings": "finding: ",
    "decisions": "decision: ",
    "errors": "error: ",
    "blockers": "blocker: ",
    "blockers_resolved": "blocker: ",
}
_DETAILS = ("why", "alternatives", "resolution", "source", "confidence")


def context(path: Path) -> Iterator[Item]:
    document = json_document(path)
    if not isinstance(document, dict):
        raise CuratorError("not a JSON object with a key for each issue")
    for issue_id, held in document.items():
        where = f"{path}, issue {one_line(issue_id, 40)}"
        yield from guarded(where, _issue(where, issue_id, held))


def _issue(where: str, issue_id: str, held: object) -> Iterator[Item]:
    groups = {"notes": held} if isinstance(held, list) else as_row(held)
    issue = {"id": issue_id, "labels": groups.get("tags")}
    for group, kind in _KINDS.items():
        notes = [{"text": n} if isinstance(n, str) else n for n in list_at(groups, group)]
        yield from each(nested(where, notes, group), partial(_note, issue, kind))


def _note(issue: Row, kind: str, where: str, row: Row) -> Iterator[Item]:
    lines = [f"[context] {kind}{needed(row, 'text', 'what', 'blocker')}"]
    for name, value in kept(row, *_DETAILS).items():
        said = ", ".join(map(str, value)) if isinstance(value, list) else value
        lines.append(f"{name.capitalize()}: {said}")
    created = time_at(row, "date", "timestamp", "created_at")
    yield from comment(issue, where, {"text": "\n".join(lines), "created_at": created})


def outcome(where: str, row: Row) -> Iterator[Record]:
    issue_id, created = needed(row, "issue", "issue_id"), time_at(row, "closed", "timestamp")
    if row.get("success") in (None, ""):
        raise CuratorError("it has no success")
    minutes, approach = text_at(row, "duration_min"), text_at(row, "approach")
    complexity = text_at(row, "complexity")
    values = {
        "lane": "outcome",
        "text": text_at(row, "title") or issue_id,
        "issue": issue_id,
        "strategy": None if approach.lower() == "unknown" else approach,
        "complexity": None if complexity.lower() == "unknown" else complexity,
        "duration": f"{minutes}min" if minutes else row.get("duration"),
        "actor": NAME,
        "created": created,
        "origin": {"closed": True} if row.get("closed") else None,
        **kept(row, "success", "reason", "tags", "blockers_hit"),
    }
    yield Record(digest(NAME, "outcome", issue_id.lower(), created or ""), values, where, NAME)
