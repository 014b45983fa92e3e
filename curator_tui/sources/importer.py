"""Importing records into a store as one change: redacting, cleaning and counting them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import FIELDS, KEPT_FIELDS, LANES, PIN, THREAD, lane_named
from curator_tui.model.names import Scope
from curator_tui.model.strings import canonical, clean_text, digest, plural, to_json
from curator_tui.progress import Progress, reporting
from curator_tui.review.lessons import learn_from
from curator_tui.sources.local_paths import localiser
from curator_tui.sources.origins import origin_of
from curator_tui.sources.reconcile import IMPORT, TRACKED, Batch, reconcile
from curator_tui.sources.records import FullyRead, Item, Notice, Problem, Record, Row, Target
from curator_tui.store.change import RESERVED_FIELDS, Change
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact

_LANE_FIELDS = {
    name: {field.name: field for field in (*KEPT_FIELDS, *lane.all_fields)}
    for name, lane in LANES.items()
}
_ALL_FIELDS = {name: field.but(choices=()) for name, field in FIELDS.items()}
_WORDING = ("text", "why", "instead", "condition", "providers", "paths", "on", "until")
_UNTITLED = ("comment", "outcome", "thread")
"""Lanes whose title is not part of the wording, as only some of a tool's files carry it."""


@dataclass
class ImportReport:
    """What an import did: counts of records, what it left out, and the change that it made."""

    added: int = 0
    changed: int = 0
    """Reworded at their source, and back for review."""
    updated: int = 0
    """Their counts or status changed at the source."""
    retired: int = 0
    """Deleted or retired at their source: retired here, or proposed for that."""
    known: int = 0
    redacted: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    change: Change | None = None

    def add(self, other: "ImportReport") -> None:
        for name, value in vars(other).items():
            if name != "change":
                setattr(self, name, getattr(self, name) + value)
        self.change = self.change or other.change

    def summary(self) -> str:
        counts = {
            "changed at the source and back for review": self.changed,
            "brought up to date": self.updated,
            "withdrawn at the source": self.retired,
            "already here": self.known,
            "with a secret redacted": self.redacted,
            "skipped": len(self.problems),
        }
        rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"Imported {plural(self.added, 'entry')}{rest}."

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {
            "problems": [problem._asdict() for problem in self.problems],
            "change": self.change.id if self.change else None,
        }


def import_records(
    workspace: Workspace,
    records: Iterable[Item],
    *,
    scope: Scope = "project",
    progress: Progress | None = None,
) -> ImportReport:
    """Import records as one change. A bad one is reported, and the rest still come in."""
    report, store = ImportReport(), workspace.store(scope)
    batch = clean_batch(records, Target(workspace.root, scope, progress=progress), report)
    if not (batch.records or (batch.fully_read and store.exists)):
        return report
    with workspace.change(scope, IMPORT) as draft:
        results = reconcile(workspace, draft, batch, progress)
        learn_from(draft, store)
    for result, count in results.items():
        setattr(report, result, count)
    report.change = draft.change
    return report


def clean_batch(items: Iterable[Item], target: Target, report: ImportReport) -> Batch:
    """Redact and clean records. What cannot come in goes into the report."""
    good: dict[str, Record] = {}
    fully_read: list[FullyRead] = []
    unread: list[str] = []
    localise = localiser(target.root)
    for item in reporting(target.progress, "Checking", list(items)):
        if isinstance(item, Notice):
            report.notices.append(redact(item.text))
        elif isinstance(item, Problem):
            report.problems.append(Problem(redact(item.where), redact(item.cause)))
        elif isinstance(item, FullyRead):
            fully_read.append(item)
        else:
            try:
                safe = redact(item.values)
                record = _with_lane_values(item._replace(values=safe))
                # The private store too: other worktrees read it, and its entries can be moved.
                if record.source and target.scope != "global":
                    record = record._replace(values=localise(record.values))
                entry_id = record.id or _content_id(record.values)
                is_first = entry_id not in good
                good[entry_id] = record if is_first else _merged(good[entry_id], record)
            except CuratorError as error:
                report.problems.append(Problem(redact(item.where), str(error)))
                # The record still exists at its source, so it must not be taken as deleted.
                origin = item.values.get("origin") if item.source else None
                unread += [origin.get("key") or origin.get("place", "")] if origin else []
            else:
                report.redacted += is_first and safe != item.values
    return Batch(good, [read._replace(unread=(*read.unread, *unread)) for read in fully_read])


def clean_record(record: Record) -> Record:
    """One record as an import would store it, for comparing with an entry."""
    return _with_lane_values(record._replace(values=redact(record.values)))


def is_as_imported(record: Record, entry: Entry, target: Target) -> bool:
    """Whether a tool's record still has the wording from which the entry was made."""
    cleaned = clean_batch([record], target, ImportReport()).records.values()
    return any(one.values["origin"]["digest"] == entry.origin.get("digest") for one in cleaned)


def _with_lane_values(record: Record) -> Record:
    """The record with valid values and, if another tool wrote it, an origin."""
    values = _lane_values(record.values)
    if record.source:
        origin = {"source": record.source, "digest": wording_digest(values), **origin_of(values)}
        # Only a status that the source gave is tracked, not the lane's default.
        given = record.values.keys() & values
        if seen := {name: values[name] for name in TRACKED if name in given}:
            origin["seen"] = seen
        values["origin"] = origin
    if record.old_values:
        earlier = wording_digest(_lane_values(record.values | redact(record.old_values)))
        record = record._replace(old_values={"digest": earlier})
    return record._replace(values=values)


def _merged(earlier: Record, later: Record) -> Record:
    """One record from two with the same id. A tool may spread its details over several files."""
    if earlier.values == later.values or (earlier.is_known_by_text and later.is_known_by_text):
        return earlier._replace(spans=earlier.spans + later.spans)
    origins = origin_of(earlier.values), origin_of(later.values)
    if not (earlier.source and later.source) or origins[0]["digest"] != origins[1]["digest"]:
        raise CuratorError("an earlier record has the same id")
    values = earlier.values | {k: v for k, v in later.values.items() if k not in earlier.values}
    return earlier._replace(values=values | {"origin": origins[1] | origins[0]})


def _lane_values(given: Row) -> Row:
    """A source's values, parsed and checked by the fields of their lane."""
    for required in ("lane", "text"):
        if required not in given:
            raise CuratorError(f"it has no {required}")
    lane = lane_named(str(given["lane"]))
    values: Row = {"lane": lane.name, "status": lane.starts}
    for name, value in given.items():
        if name == "lane" or name in RESERVED_FIELDS or name.startswith("_") or value is None:
            continue
        field = _LANE_FIELDS[lane.name].get(name) or _ALL_FIELDS.get(name)
        if field is None or isinstance(value, (dict, list)):
            clean_text(to_json(value), name)
        # A value that no lane has a field for is kept as it is.
        parsed = field.parse(value) if field else value
        if field and not field.can_hold(parsed):
            raise CuratorError(f"its {field.label} is out of range")
        if parsed is not None:
            values[name] = parsed
    lane.require(values, only={BODY.name: None})
    if lane is PIN and values.get("on"):
        lane.require(values)
    if lane is THREAD and "updated" in values:
        values.setdefault("last_activity", values["updated"])
    return values


def wording_digest(values: Row) -> str:
    """A hash of what a record says, which does not change with its counts or status."""
    names = _WORDING if values["lane"] in _UNTITLED else (*_WORDING, "title")
    said = (canonical(str(values.get(name) or "")) for name in names)
    return digest(values["lane"], *said)


def _content_id(values: Row) -> str:
    """An id for a record that has none: the same whatever its status, spacing or date format."""
    identity = {key: value for key, value in values.items() if key not in ("status", "updated")}
    identity["text"] = canonical(values["text"])
    return digest("jsonl", json.dumps(identity, sort_keys=True))
