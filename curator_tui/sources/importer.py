"""Taking records from any source into a store, as one change."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from curator_tui.errors import CuratorError
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.progress import Progress, reporting
from curator_tui.review.lessons import learn_from
from curator_tui.sources.cleaning import cleaned, content_id, wording_digest
from curator_tui.sources.local_paths import localiser
from curator_tui.sources.reconcile import FOLLOWED, VERB, Reconciler, origin_of
from curator_tui.sources.records import Item, Notice, Problem, Record
from curator_tui.store.change import Change
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact


@dataclass
class Report:
    added: int = 0
    changed: int = 0
    """Reworded at their source, and back for review."""
    updated: int = 0
    """Their counts or state moved at the source."""
    known: int = 0
    redacted: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    change: Change | None = None

    def take_in(self, other: "Report") -> None:
        for name, value in vars(other).items():
            if name != "change":
                setattr(self, name, getattr(self, name) + value)
        self.change = self.change or other.change

    def summary(self) -> str:
        counts = {
            "changed at the source and back for review": self.changed,
            "brought up to date": self.updated,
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
) -> Report:
    """A bad record is reported while the rest come in. No verdict is overturned."""
    report = Report()
    good = _checked(records, report, progress)
    if not good:
        return report
    localise = localiser(workspace.root)
    results: Counter[str] = Counter()
    with workspace.change(scope, VERB) as draft:
        reconciler = Reconciler(workspace.store(scope), draft)
        for entry_id in reporting(progress, "Importing", good):
            record = good[entry_id]
            if record.source and scope == "private" and _is_shared(workspace, entry_id):
                results["known"] += 1
                continue
            # Also in private, where another worktree reads it, and from where it may be moved.
            if record.source and scope != "global":
                record = record._replace(values=localise(record.values))
            results[reconciler.admit(entry_id, record)] += 1
        learn_from(draft, workspace.store(scope))
    report.added, report.changed = results["added"], results["changed"]
    report.updated, report.known = results["updated"], results["known"]
    report.change = draft.change
    return report


def _is_shared(workspace: Workspace, entry_id: str) -> bool:
    """What the team has already needs no private copy."""
    held = workspace.project.get(entry_id)
    return held is not None and held.status != "withdrawn"


def _checked(items: Iterable[Item], report: Report, progress: Progress | None) -> dict[str, Record]:
    good: dict[str, Record] = {}
    for item in reporting(progress, "Checking", list(items)):
        if isinstance(item, Notice):
            report.notices.append(redact(item.text))
        elif isinstance(item, Problem):
            report.problems.append(Problem(redact(item.where), redact(item.cause)))
        else:
            try:
                safe = redact(item.values)
                record = prepared(item._replace(values=safe))
                entry_id = record.id or content_id(record.values)
                is_first = entry_id not in good
                good[entry_id] = record if is_first else _merged(good[entry_id], record)
            except CuratorError as error:
                report.problems.append(Problem(redact(item.where), str(error)))
            else:
                report.redacted += is_first and safe != item.values
    return good


def prepared(record: Record) -> Record:
    """A record with a lane's values and, if another tool wrote it, its provenance."""
    values = cleaned(record.values)
    if record.source:
        origin = {"source": record.source, "digest": wording_digest(values), **origin_of(values)}
        # Only a state that the source gave is followed, not the one that a lane starts in.
        if seen := {
            name: values[name] for name in FOLLOWED if name in record.values.keys() & values
        }:
            origin["seen"] = seen
        values["origin"] = origin
    return record._replace(values=values)


def _merged(earlier: Record, later: Record) -> Record:
    """A tool may keep a record in several files, each with some of its details."""
    if earlier.values == later.values:
        return earlier
    origins = origin_of(earlier.values), origin_of(later.values)
    if not (earlier.source and later.source) or origins[0]["digest"] != origins[1]["digest"]:
        raise CuratorError("an earlier record has the same id")
    values = earlier.values | {k: v for k, v in later.values.items() if k not in earlier.values}
    return earlier._replace(values=values | {"origin": origins[1] | origins[0]})
