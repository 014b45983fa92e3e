"""`curator.rounds`: what has happened, closing a round or a test run, and the next prompt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.review import timeline

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator
    from curator_tui.api.reading import Ref
    from curator_tui.brief.prompt import Brief
    from curator_tui.checks.findings import Finding
    from curator_tui.inbox.repos import RepoInbox
    from curator_tui.inbox.rounds import Round
    from curator_tui.inbox.stats import Stats
    from curator_tui.inbox.unrecorded import Unrecorded
    from curator_tui.model.entry import Entry
    from curator_tui.review.branch_report import BranchReport
    from curator_tui.review.receipts import Receipt
    from curator_tui.review.runs import RunDecision
    from curator_tui.store.change import Change


class RunResult(NamedTuple):
    """What finishing a test run did to the observations."""

    decisions: list[RunDecision]
    is_repeat: bool
    """True if the run was finished before, so that nothing changed."""


class RoundOperations:
    """The methods of `curator.rounds`."""

    def __init__(self, curator: Curator) -> None:
        self._curator = curator

    def finish(self, *, dry_run: bool = False) -> Round:
        """Sum the round up, and resolve its `done` notes."""
        summary = self.summarise()
        if not dry_run:
            self.close(summary)
        return summary

    def summarise(
        self, findings: Sequence[Finding] | None = None, unrecorded: Unrecorded | None = None
    ) -> Round:
        """The round so far. The app passes what it has found already; else the checks are run."""
        from curator_tui.checks.linter import Linter
        from curator_tui.inbox.rounds import summarise

        workspace = self._curator.current()
        if findings is None:
            findings = Linter(workspace, for_inbox=True).run()
        return summarise(workspace, findings, unrecorded)

    def close(self, summary: Round) -> Receipt:
        """End the round that was summed up. Only the `done` notes that it shows are resolved."""
        from curator_tui.inbox.rounds import finish

        return finish(self._curator.current(), summary)

    def brief(
        self,
        task: str = "",
        *,
        thread: str | None = None,
        issue: str | None = None,
        branch: str | None = None,
        reader: str | None = None,
        budget: int | None = None,
        count: bool = False,
        **context: str | int | None,
    ) -> Brief:
        """The prompt with which an agent takes up a thread, an issue, or else a branch.

        `reader` is an agent, or "chat". `count` records that the entries were served. `context`
        may hold recall's `session`, `product`, `suite`, `position` and `test`.
        """
        from curator_tui.brief.assignment import BriefRequest
        from curator_tui.brief.selection import write_brief
        from curator_tui.recall.usage import count_served

        self._curator.take_verdicts()
        workspace = self._curator.workspace
        request = BriefRequest(task, thread, issue, branch, reader, budget, context)
        brief = write_brief(workspace, request)
        if count:
            count_served(workspace, (part.visible for part in brief.included if part.visible))
        return brief

    def newness(self) -> Callable[[Entry], bool]:
        """A test for whether an entry was written after the last round was closed."""
        return timeline.newness(self._curator.current())

    def log(
        self,
        entry: Ref | None = None,
        *,
        actor: str | None = None,
        limit: int | None = None,
        with_chain: bool = True,
    ) -> list[timeline.Event]:
        """Who changed what, newest first. An entry's log includes its `chain` by default."""
        curator = self._curator
        about = []
        if entry is not None:
            about = curator.chain(entry) if with_chain else [curator.get(entry)]
        return timeline.timeline(curator.current(), about=about, actor=actor, limit=limit)

    def log_range(self, git_range: str) -> BranchReport:
        """What the commits of a git range, such as `main..HEAD`, do to the entries."""
        from curator_tui.review.branch_report import compare

        return compare(self._curator.current(), git_range)

    def find_change(self, change_id: str | None = None) -> Change:
        """The change that `undo` would take back: the one with this id, or your own last."""
        from curator_tui.review.undo import changes_named, looked_up

        workspace = self._curator.current()
        return next(iter(looked_up(workspace, changes_named(workspace, change_id)).values()))

    def repos(self) -> list[RepoInbox]:
        """What waits in each repo in which this person has used Curator."""
        from curator_tui.inbox.repos import repo_inboxes

        return repo_inboxes(self._curator.workspace.personal.folder)

    def stats(self, unrecorded: Unrecorded | None = None) -> Stats:
        """Entries by lane, outcomes by approach, the inbox's age and the files' size."""
        from curator_tui.inbox.stats import stats

        return stats(self._curator.current(), unrecorded)

    def finish_run(self, run: str, result: object) -> RunResult:
        """Update the observations from a test run's result, the JSON that `run finish` reads."""
        from curator_tui.review.runs import finish_run, parse_run

        decisions, change = finish_run(self._curator.current(), run, parse_run(result))
        return RunResult(decisions, is_repeat=change is None)
