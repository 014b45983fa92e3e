"""Posting the comments and outcomes that were made here to beads, through `bd`.

beads can neither edit nor delete a comment. So a change to one that it has is one more comment,
which says what it corrects.
"""

import contextlib
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Comment, Outcome
from curator_tui.model.links import predecessors
from curator_tui.model.names import Scope, Status
from curator_tui.model.strings import from_json, one_line
from curator_tui.review.bd import has_bd, run_bd
from curator_tui.review.comments import read_comment
from curator_tui.sources.beads import NAME, bd_comments, comment_key
from curator_tui.sources.reading import as_row, text_at
from curator_tui.sources.reconcile import EXPORT, SentEntry, log_export, sent_entries
from curator_tui.sources.records import ExportReport, Problem
from curator_tui.store.derived import as_entry
from curator_tui.store.draft import Draft
from curator_tui.store.fold import fold
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace

_RETRACTED: tuple[Status, ...] = ("rejected", "deprecated")


class _Post(NamedTuple):
    """A comment to add, and the entry that it speaks for."""

    entry: Entry
    text: str


def export(workspace: Workspace, scope: Scope, folder: Path | None) -> ExportReport:
    """Post what beads has yet to be told. `folder` is where to run `bd`."""
    if not has_bd():
        raise CuratorError("Posting comments needs the `bd` program. Install beads, then repeat.")
    store, report = workspace.store(scope), ExportReport()
    exports = list(sent_entries(store))
    sent, logged = _as_last_sent(store, exports), Counter(one.key for one in exports)
    by_issue: dict[str, list[_Post]] = defaultdict(list)
    for entry in store.entries(Slice(["comment", "outcome"], ["active", "resolved", *_RETRACTED])):
        if (issue := Comment.issue.of(entry)) and not entry.origin.get("source"):
            if text := _to_post(entry, sent, store):
                by_issue[issue].append(_Post(entry, text))
            elif entry.id in sent:
                report.known += 1
    for issue, posts in by_issue.items():
        # The lock keeps a second export out. Taking it per issue keeps others' waits short.
        with workspace.change(scope, EXPORT) as draft:
            try:
                _post(folder or workspace.root, issue, posts, logged, draft, report)
            except CuratorError as error:
                report.problems.append(Problem(f"issue {issue}", str(error)))
    return report


def _as_last_sent(store: Store, exports: Sequence[SentEntry]) -> dict[str, Entry]:
    """By id, each exported entry as it was when it was last posted."""
    found: dict[str, Entry] = {}
    for entry_id, _, change in exports:
        steps = [s for s in store.history.steps(entry_id) if s.change.number <= change.number]
        if entry_id not in found and (then := fold(steps)):
            found[entry_id] = as_entry(then, store.scope)
    return found


def _to_post(entry: Entry, sent: dict[str, Entry], store: Store) -> str | None:
    """What beads has yet to be told about an entry."""
    posted = sent.get(entry.id)
    if posted and posted.status in _RETRACTED:
        posted = None
    if entry.status in _RETRACTED:
        why = f" {entry.status_why}" if entry.status_why else ""
        return f"Retracts {_cited(posted)}{why}" if posted else None
    # A failed task that was resolved still happened. A resolved comment needs no reader.
    if entry.status == "resolved" and entry.lane == "comment":
        return None
    if posted and _as_comment(posted) == _as_comment(entry):
        return None
    replaced_in_beads = (
        sent.get(old.id, old)
        for old in predecessors(entry, store.get)
        if old.id in sent or old.origin.get("source") == NAME
    )
    corrected = posted or next(replaced_in_beads, None)
    return _as_comment(entry) + (f"\n\nThis corrects {_cited(corrected)}" if corrected else "")


def _cited(entry: Entry) -> str:
    words = "" if entry.is_purged else f": “{one_line(_as_comment(entry), 200)}”"
    return f"the comment by {entry.actor} of {entry.created[:10]}{words or '.'}"


def _as_comment(entry: Entry) -> str:
    """An outcome is spelt in the `[outcome]` convention, unless it was written that way."""
    if not isinstance(entry, Outcome) or read_comment(entry.text)["lane"] == "outcome":
        return entry.text
    seconds = entry.duration or 0
    pairs = {
        "success": str(entry.success).lower(),
        "task": entry.text,
        "approach": entry.strategy,
        "duration": seconds and (f"{seconds:g}s" if seconds % 60 else f"{seconds / 60:g}min"),
        "complexity": entry.complexity,
        "reason": entry.error or entry.reason or entry.why,
    }
    return "[outcome] " + " ".join(f"{key}:{value}" for key, value in pairs.items() if value)


def _post(
    root: Path,
    issue: str,
    posts: list[_Post],
    logged: Counter[str],
    draft: Draft,
    report: ExportReport,
) -> None:
    """Add one issue's comments, and log them. `logged` counts the keys that the log has.

    A comment that beads has and the log lacks came from another branch or an interrupted run, and
    is only logged.
    """
    rows = [row[1] for row in bd_comments(root, {"id": issue}) if not isinstance(row, Problem)]
    # `bd` accepts the end of an id, and answers with all of it.
    issue = (rows and text_at(rows[0], "issue_id")) or issue
    there = Counter(comment_key(issue, text_at(r, "author"), text_at(r, "text")) for r in rows)
    unlogged = there - logged
    for entry, text in posts:
        key = comment_key(issue, entry.actor, text)
        if unlogged[key]:
            unlogged[key] -= 1
            report.known += 1
        else:
            issue = _add_comment(root, issue, entry.actor, text)
            key = comment_key(issue, entry.actor, text)
            report.written += 1
        logged[key] += 1
        log_export(draft, entry.id, key)
        draft.update(entry.id, {"issue": issue})


def _add_comment(root: Path, issue: str, author: str, text: str) -> str:
    """Post one comment, and return the issue's whole id."""
    # From a file, because bd reads a text that starts with a dash as a flag.
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "comment.txt")).write_bytes(text.encode())
        added = run_bd(root, "comments", "add", issue, "-f", str(file), "-a", author, "--json")
    with contextlib.suppress(CuratorError):
        return text_at(as_row(from_json(added)), "issue_id") or issue
    return issue
