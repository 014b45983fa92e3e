"""Posting the comments that were made here to their issues, once each."""

from collections import Counter, defaultdict
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Comment
from curator_tui.model.names import Scope
from curator_tui.review.comments import read_comment
from curator_tui.sources import exports
from curator_tui.sources.beads import program, rows
from curator_tui.sources.exports import Sent
from curator_tui.sources.reading import text_at
from curator_tui.sources.reconcile import origin_of
from curator_tui.sources.records import Problem
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace


def export(workspace: Workspace, scope: Scope, folder: Path | None) -> Sent:
    """`folder` is the project that bd is run in."""
    if not program.is_installed():
        raise CuratorError("Posting comments needs the `bd` program. Install beads, then repeat.")
    store, sent = workspace.store(scope), Sent()
    by_issue: dict[str, list[Entry]] = defaultdict(list)
    for entry in store.entries(Slice(["comment", "outcome"], ["active"])):
        if _was_made_here(entry):
            by_issue[_issue(entry)].append(entry)
    posted = dict(exports.logged(store))
    for issue, entries in by_issue.items():
        if all(entry.id in posted for entry in entries):
            sent.known += len(entries)
            continue
        # An issue at a time: the lock keeps a second export out, and agents do not wait long.
        with workspace.change(scope, exports.VERB) as draft:
            try:
                _post(folder or workspace.root, draft, entries, posted, sent)
            except CuratorError as error:
                sent.problems.append(Problem(f"issue {issue}", str(error)))
    return sent


def _issue(entry: Entry) -> str:
    return Comment.issue.of(entry) or ""


def _was_made_here(entry: Entry) -> bool:
    is_comment = entry.lane == read_comment(entry.text)["lane"]
    return is_comment and bool(_issue(entry)) and not origin_of(entry).get("source")


def _post(
    root: Path, draft: Draft, entries: list[Entry], posted: dict[str, str], sent: Sent
) -> None:
    issue = _issue(entries[0])
    # Another branch, or a run that was cut short, may have posted what this log does not show.
    there = Counter(
        rows.echo(issue, text_at(placed[1], "author"), text_at(placed[1], "text"))
        for placed in program.comments(root, issue)
        if not isinstance(placed, Problem)
    )
    there.subtract(posted[entry.id] for entry in entries if entry.id in posted)
    for entry in entries:
        key = rows.echo(issue, entry.actor, entry.text)
        if entry.id in posted:
            sent.known += 1
            continue
        if there[key] > 0:
            there[key] -= 1
            sent.known += 1
        else:
            program.post(root, issue, entry.actor, entry.text)
            sent.written += 1
        exports.log(draft, entry.id, key)
