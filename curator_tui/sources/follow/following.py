"""The sources that a repo follows, and updating from them.

The list is in the log, so branches merge it without a conflict, and `undo` works on it.
Which of them the person has agreed to contact is kept in this clone alone.
"""

import contextlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.model.fields import parse_words
from curator_tui.model.names import WRITTEN, Verb
from curator_tui.model.strings import plural
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.sources.follow.reconciler import FollowReconciler
from curator_tui.sources.follow.upstream import Upstream, address_of, fetch, identity
from curator_tui.sources.importer import ImportReport, clean_batch
from curator_tui.sources.origins import FOLLOW, FollowOrigin, is_followed
from curator_tui.sources.reconcile import Batch, reconcile
from curator_tui.sources.records import Target
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_VERB: Verb = "follow"
_DETAIL = "follows"
_AGREED_FILE = "contacted.json"


class FollowResult(NamedTuple):
    """What came from one source."""

    source: Upstream
    report: ImportReport
    commit: str | None = None
    error: str | None = None
    """Why it was not read. Nothing has changed then."""

    @property
    def receipt(self) -> Receipt:
        return Receipt([], {"project": self.report.change.id} if self.report.change else {})

    @property
    def news(self) -> int:
        return self.report.added + self.report.changed + self.report.retired

    def summary(self) -> str:
        report = self.report
        counts = {"new": report.added, "changed": report.changed, "retired": report.retired}
        said = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        name = f"{self.source.title} at {(self.commit or '')[:7]}"
        return self.error or f"{name}: {said or 'nothing new'}."

    def to_dict(self) -> dict[str, object]:
        found = {"commit": self.commit, "error": self.error}
        return self.source.to_dict() | found | self.report.to_dict()


# The list


def followed(workspace: Workspace) -> list[Upstream]:
    """The sources, in the order in which they were added."""
    history, found = workspace.project.history, {}
    for change in reversed(history.changes(verb=_VERB) if workspace.project.exists else []):
        said = change.detail(_DETAIL)
        if not isinstance(said, dict) or history.is_undone(change.id):
            continue
        address, tags, ref = str(said.get("source")), said.get("tags"), said.get("ref")
        tags = tuple(map(str, tags)) if isinstance(tags, list) else ()
        found[address] = Upstream(address, tags, str(ref) if ref else None)
        if said.get("removed"):
            del found[address]
    return list(found.values())


def named(workspace: Workspace, typed: str) -> Upstream | None:
    """The followed source that is meant by an address in any spelling, or by its short name."""
    root, sources = workspace.root, followed(workspace)
    wanted = identity(address_of(typed, workspace.start, root), root)
    same = [source for source in sources if identity(source.address, root) == wanted]
    by_name = [source for source in sources if typed.strip() in (source.address, source.title)]
    return next(iter(same or (by_name if len(by_name) == 1 else [])), None)


def not_yet_contacted(workspace: Workspace) -> list[Upstream]:
    """The sources that someone else named, and that nobody has agreed to in this clone."""
    return [source for source in followed(workspace) if source.address not in _agreed(workspace)]


def _agreed(workspace: Workspace) -> list[str]:
    # Git's own folder, as nothing in it can have come with the repo.
    with contextlib.suppress(OSError, ValueError, TypeError):
        return list(json.loads((workspace.private.folder / _AGREED_FILE).read_bytes()))
    return []


def _require_agreed(workspace: Workspace, source: Upstream) -> None:
    if source.address not in _agreed(workspace):
        raise CuratorError(
            f"This store follows {source}, which was never contacted from this clone."
            " If you trust it, run `curator follow --yes`, or give that address."
        )


def _agree(workspace: Workspace, source: Upstream) -> None:
    with contextlib.suppress(CuratorError, OSError):
        workspace.require_private()
        if source.address not in (agreed := _agreed(workspace)):
            data = json.dumps([*agreed, source.address], indent=1).encode()
            write_atomically(workspace.private.folder / _AGREED_FILE, data, durable=False)


# Updating


def follow(
    workspace: Workspace, typed: str, tags: Sequence[str] | None, ref: str | None
) -> FollowResult:
    """Start to follow a source, or update from it. It keeps the tags and ref that are not given."""
    root, known = workspace.root, named(workspace, typed)
    address = address_of(typed, workspace.start, root)
    if identity(address, root) == identity(".", root):
        raise CuratorError("That is this repo. Name the one whose rules you want.")
    source = known or Upstream(address)
    if tags is not None:
        source = source._replace(tags=tuple(parse_words(list(tags), "tag")))
    if ref is not None:
        source = source._replace(ref=None if ref.strip() in ("", "HEAD") else ref.strip())
    is_spelt_out = identity(address, root) == identity(source.address, root)
    if not is_spelt_out:
        _require_agreed(workspace, source)
    return _update(workspace, source, typed if is_spelt_out else "")


def update_all(workspace: Workspace, *, yes: bool) -> list[FollowResult]:
    """A source that cannot be read does not stop the others."""
    results = []
    for source in followed(workspace):
        try:
            if not yes:
                _require_agreed(workspace, source)
            results.append(_update(workspace, source))
        except CuratorError as error:
            results.append(FollowResult(source, ImportReport(), error=str(error)))
    return results


def _update(workspace: Workspace, source: Upstream, typed: str = "") -> FollowResult:
    commit, items = fetch(source, workspace, typed)
    report = ImportReport()
    batch = clean_batch(items, Target(workspace.root, progress=workspace.progress), report)
    if not any(record.values["status"] == "proposed" for record in batch.records.values()):
        report.notices.append(f"{source} has no rules that are approved and committed.")
    with workspace.change("project", _VERB) as draft:
        if source not in followed(workspace):
            draft.details[_DETAIL] = source.to_dict()
        batch = _without_rules_of_others(workspace, source, batch, report)
        counts = reconcile(workspace, draft, batch, workspace.progress, FollowReconciler)
    _agree(workspace, source)
    for effect, count in counts.items():
        setattr(report, effect, count)
    report.change = draft.change
    return FollowResult(source, report, commit)


def _without_rules_of_others(
    workspace: Workspace, source: Upstream, batch: Batch, report: ImportReport
) -> Batch:
    """A fork has the same entries. Taking them from both would undo each update with the next."""
    others = {other.place for other in followed(workspace)} - {source.place}
    entries = workspace.project.entries(Slice(statuses=WRITTEN, having={"imported": [FOLLOW]}))
    origins = [FollowOrigin.of(entry) for entry in entries]
    taken = {origin.first for origin in origins if origin.place in others}
    taken -= {origin.first for origin in origins if origin.place == source.place}
    records = batch.records
    own = {key: one for key, one in records.items() if taken.isdisjoint((key, *one.earlier_ids))}
    if left := len(records) - len(own):
        report.notices.append(f"Left out {plural(left, 'rule')} that another source brings.")
    return batch._replace(records=own)


def stop_following(workspace: Workspace, typed: str) -> Receipt:
    """What was approved stays. What still waits leaves the inbox."""
    if (source := named(workspace, typed)) is None:
        raise CuratorError("This repo does not follow that source. See `curator follow --list`.")
    with workspace.change("project", _VERB) as draft:
        draft.details[_DETAIL] = {"source": source.address, "removed": True}
        for entry in workspace.project.entries(Slice(statuses=["proposed"])):
            is_its_own = is_followed(entry) and FollowOrigin.of(entry).repo == source.address
            if is_its_own and not (entry.rival or entry.lost_approval):
                draft.set(entry.id, status="withdrawn")
        withdrawn = list(draft.edits)
    return receipt(workspace, [draft], [("project", key) for key in withdrawn])
