"""Taking records from any source into a store, as one change."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from curator_tui.checks.secrets import redact
from curator_tui.errors import CuratorError
from curator_tui.model.lanes import BODY, FIELDS, KEPT_FIELDS, PIN, THREAD, Values, lane_named
from curator_tui.model.text import clean_text, to_json
from curator_tui.progress import Progress, reporting
from curator_tui.sources.records import Problem, Record
from curator_tui.store.change import RESERVED_FIELDS, Change
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace


@dataclass
class Report:
    added: int = 0
    known: int = 0
    redacted: int = 0
    problems: list[Problem] = field(default_factory=list)
    change: Change | None = None

    def public(self) -> dict[str, Any]:
        return {
            "added": self.added,
            "known": self.known,
            "redacted": self.redacted,
            "problems": [problem._asdict() for problem in self.problems],
            "change": self.change.id if self.change else None,
        }


def import_records(
    workspace: Workspace,
    records: Iterable[Record | Problem],
    *,
    scope: str = "project",
    progress: Progress | None = None,
) -> Report:
    """A bad record is reported while the rest come in. What is already here is left alone."""
    report = Report()
    good: dict[str, Values] = {}
    for record in records:
        if isinstance(record, Problem):
            report.problems.append(record)
            continue
        try:
            safe = redact(record.values)
            values = _cleaned(safe)
            if good.setdefault(record.id, values) != values:
                raise CuratorError("an earlier record has the same id")
        except CuratorError as error:
            report.problems.append(Problem(record.where, str(error)))
        else:
            report.redacted += safe != record.values
    if good:
        with workspace.change(scope, "import") as draft:
            for entry_id in reporting(progress, "Importing", good):
                _admit(draft, entry_id, good[entry_id], report)
        report.change = draft.change
    return report


def _cleaned(given: Values) -> Values:
    for required in ("lane", "text"):
        if required not in given:
            raise CuratorError(f"it has no {required}")
    lane = lane_named(str(given["lane"]))
    fields = FIELDS | {known.name: known for known in (*KEPT_FIELDS, *lane.all_fields)}
    values: Values = {"lane": lane.name, "status": lane.starts}
    for name, value in given.items():
        if name == "lane" or name in RESERVED_FIELDS or name.startswith("_") or value is None:
            continue
        if name not in fields:
            # Not ours to understand, but not ours to lose either.
            clean_text(to_json(value), name)
            values[name] = value
            continue
        known = fields[name]
        own = known in lane.all_fields or known in KEPT_FIELDS
        parsed = (known if own else known._replace(choices=())).parse(value)
        if parsed is not None:
            values[name] = parsed
    lane.require(values, only={BODY.name: None})
    if lane is PIN and values.get("on"):
        lane.require(values)
    if lane is THREAD and "updated" in values:
        values.setdefault("last_activity", values["updated"])
    return values


def _admit(draft: Draft, entry_id: str, values: Values, report: Report) -> None:
    existing = draft.get(entry_id)
    if existing is None:
        draft.create(values, entry_id)
    elif existing.status == "withdrawn" and values["status"] != "withdrawn":
        draft.set(entry_id, **values)
    else:
        report.known += 1
        return
    report.added += 1
