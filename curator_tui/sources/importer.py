"""Taking records from any source into a store, as one change."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.names import WRITTEN, Scope
from curator_tui.model.strings import fingerprint, plural
from curator_tui.progress import Progress, reporting
from curator_tui.review.lessons import learn_from
from curator_tui.sources.cleaning import cleaned, content_id, wording_digest
from curator_tui.sources.local_paths import localiser
from curator_tui.sources.matching import first_wordings, match
from curator_tui.sources.places import is_within
from curator_tui.sources.reconcile import FOLLOWED, VERB, Reconciler, origin_of
from curator_tui.sources.records import Complete, Item, Notice, Problem, Record, Target
from curator_tui.store.change import Change
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact


@dataclass
class Report:
    added: int = 0
    changed: int = 0
    """Reworded at their source, and back for review."""
    updated: int = 0
    """Their counts or state moved at the source."""
    retired: int = 0
    """Deleted at their source."""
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
            "deleted at the source": self.retired,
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


class Batch(NamedTuple):
    """Records that are ready for a store."""

    records: dict[str, Record]
    complete: list[Complete]


def import_records(
    workspace: Workspace,
    records: Iterable[Item],
    *,
    scope: Scope = "project",
    progress: Progress | None = None,
) -> Report:
    """A bad record is reported while the rest come in. No verdict is overturned."""
    report, store = Report(), workspace.store(scope)
    batch = checked(records, Target(workspace.root, scope, progress=progress), report)
    if not (batch.records or (batch.complete and store.exists)):
        return report
    with workspace.change(scope, VERB) as draft:
        results = admit(workspace, draft, batch, progress)
        learn_from(draft, store)
    report.added, report.changed = results["added"], results["changed"]
    report.updated, report.known = results["updated"], results["known"]
    report.retired, report.change = results["retired"], draft.change
    return report


def admit(
    workspace: Workspace, draft: Draft, batch: Batch, progress: Progress | None = None
) -> Counter[str]:
    """Fill a draft, and count what became of the records."""
    store = workspace.store(draft.scope)
    held = _held(store, batch.complete)
    ids, firsts = match(batch.records, held, draft), first_wordings(held)
    reconciler = Reconciler(store, draft, firsts)
    results: Counter[str] = Counter()
    for key in reporting(progress, "Importing", batch.records):
        record = batch.records[key]
        is_private = record.source and draft.scope == "private"
        if key not in ids or (is_private and _is_shared(workspace, key, record)):
            results["known"] += 1
        else:
            results[reconciler.admit(ids[key], record)] += 1
    there = {reconciler.id_here(key) for key in ids.values()}
    there |= {firsts[key] for key in there if key in firsts}
    for entry in held:
        if firsts[entry.id] not in there:
            results["retired"] += reconciler.lose(draft[entry.id])
    return results


def _held(store: Store, complete: list[Complete]) -> list[Entry]:
    """The entries that came from the places that have been read in full."""
    sources = list({whole.source for whole in complete})
    return [
        entry
        for entry in store.entries(Slice(statuses=WRITTEN, having={"imported": sources}))
        if any(
            entry.origin.get("source") == whole.source
            and is_within(entry.origin.get("place"), whole.place)
            and all(entry.origin.get(name) not in whole.unread for name in ("place", "key"))
            for whole in complete
        )
    ]


def _is_shared(workspace: Workspace, entry_id: str, record: Record) -> bool:
    """What the team has already needs no private copy."""
    project = workspace.project
    if (held := project.get(entry_id)) and held.status != "withdrawn":
        return True
    # A memory's id depends on its file, and the repo may hold a copy of a private folder.
    same = {"fingerprint": [fingerprint(record.values["text"])]}
    copies = project.entries(Slice(statuses=WRITTEN, having=same)) if record.spans else []
    return any(copy.title in (None, record.values.get("title")) for copy in copies)


def checked(items: Iterable[Item], target: Target, report: Report) -> Batch:
    """Redact and clean records. What cannot come in goes into the report."""
    good: dict[str, Record] = {}
    complete: list[Complete] = []
    unread: list[str] = []
    localise = localiser(target.root)
    for item in reporting(target.progress, "Checking", list(items)):
        if isinstance(item, Notice):
            report.notices.append(redact(item.text))
        elif isinstance(item, Problem):
            report.problems.append(Problem(redact(item.where), redact(item.cause)))
        elif isinstance(item, Complete):
            complete.append(item)
        else:
            try:
                safe = redact(item.values)
                record = prepared(item._replace(values=safe))
                # Also in private, where another worktree reads it, and from where it may be moved.
                if record.source and target.scope != "global":
                    record = record._replace(values=localise(record.values))
                entry_id = record.id or content_id(record.values)
                is_first = entry_id not in good
                good[entry_id] = record if is_first else _merged(good[entry_id], record)
            except CuratorError as error:
                report.problems.append(Problem(redact(item.where), str(error)))
                # The record is still there, so its absence from the batch proves nothing.
                origin = item.values.get("origin") if item.source else None
                unread += [origin.get("key") or origin.get("place", "")] if origin else []
            else:
                report.redacted += is_first and safe != item.values
    return Batch(good, [whole._replace(unread=(*whole.unread, *unread)) for whole in complete])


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
    if record.earlier_values:
        earlier = wording_digest(cleaned(record.values | redact(record.earlier_values)))
        record = record._replace(earlier_values={"digest": earlier})
    return record._replace(values=values)


def _merged(earlier: Record, later: Record) -> Record:
    """A tool may keep a record in several files, each with some of its details."""
    if earlier.values == later.values or (earlier.is_unnamed and later.is_unnamed):
        return earlier._replace(spans=earlier.spans + later.spans)
    origins = origin_of(earlier.values), origin_of(later.values)
    if not (earlier.source and later.source) or origins[0]["digest"] != origins[1]["digest"]:
        raise CuratorError("an earlier record has the same id")
    values = earlier.values | {k: v for k, v in later.values.items() if k not in earlier.values}
    return earlier._replace(values=values | {"origin": origins[1] | origins[0]})
