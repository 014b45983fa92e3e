"""A harvest, from finding the transcripts to a short list in the inbox."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from curator_tui.checks.passage import Passage
from curator_tui.errors import CuratorError
from curator_tui.harvest.commands.lessons import lessons
from curator_tui.harvest.gathering import gather
from curator_tui.harvest.guidance.quotations import Group, grouped, quotations
from curator_tui.harvest.memo import Memo
from curator_tui.harvest.offers import Offers, offer
from curator_tui.harvest.proposal import Proposal
from curator_tui.harvest.rules import rules_in
from curator_tui.harvest.transcripts import locate
from curator_tui.model import times
from curator_tui.model.strings import fingerprint, plural
from curator_tui.progress import Progress
from curator_tui.review.receipts import Changes
from curator_tui.store.cache_files import TRANSCRIPTS
from curator_tui.store.workspace import Workspace

DEFAULT_AGE = timedelta(days=30)
DEFAULT_LIMIT = 10


class Harvest:
    """Making one reads the transcripts. `finish` then fills the inbox."""

    def __init__(
        self,
        workspace: Workspace,
        path: Path | None = None,
        *,
        age: timedelta | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> None:
        if not dry_run:
            workspace.require_private()
        self._workspace, self._is_dry = workspace, dry_run
        self.age = DEFAULT_AGE if age is None and path is None else age
        since = None if self.age is None else times.now() - self.age
        paths = locate.under(path) if path else locate.of_repo(workspace.root, since)
        memo = Memo(workspace.local_folder / TRANSCRIPTS.name, may_write=not dry_run)
        self._gathered = gather(paths, memo, since, progress)
        memo.forget_deleted()
        self.tally, self.problems = memo.tally, self._gathered.problems
        if path and not self.tally.transcripts:
            none = f"{path} holds no transcript of Claude Code, Codex or Gemini CLI."
            raise CuratorError(self.problems[0] if self.problems else none + self._skipped())
        self._offers = Offers(workspace)
        self._new = self._waiting = 0
        self.changes: Changes = {}

    @cached_property
    def rules(self) -> list[Passage]:
        return rules_in(self._workspace)

    @cached_property
    def groups(self) -> list[Group]:
        """What the person typed and has not decided on, best first."""
        return list(self._offers.undecided(grouped(self._gathered.turns.values())))

    def finish(
        self, limit: int = DEFAULT_LIMIT, worded: Iterable[Proposal] | None = None
    ) -> list[Proposal]:
        """The new ones among the `limit` best, so that repeating it never floods the inbox."""
        guidance = quotations(self.groups, self.rules) if worded is None else worded
        known = {fingerprint(rule.text) for rule in self.rules}
        best: list[Proposal] = []
        found = [*lessons(self._gathered.failures.values(), self.rules), *guidance]
        for proposal in sorted(found, key=lambda proposal: -proposal.score):
            words = fingerprint(proposal.text)
            if len(best) < limit and words not in known and not self._offers.is_decided(proposal):
                known.add(words)
                best.append(proposal)
        if self._is_dry:
            new = list(filter(self._offers.is_news, best))
        else:
            new, self.changes = offer(self._workspace, best)
        self._new, self._waiting = len(new), len(best) - len(new)
        return new

    def what_was_read(self) -> str:
        tally = self.tally
        if not tally.transcripts:
            age = times.span((self.age or DEFAULT_AGE).total_seconds())
            return f"Found no transcript of this repo from the last {age}."
        said = f"Read {plural(tally.transcripts - tally.unchanged, 'transcript')}"
        said += f"; {tally.unchanged:,} had nothing new." if tally.unchanged else "."
        return said + self._skipped()

    def _skipped(self) -> str:
        counts = {"unknown record": self.tally.unknown, "broken line": self.tally.broken}
        skipped = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        return skipped and f" Skipped {skipped}."

    def outcome(self) -> str:
        waiting = (
            f" {plural(self._waiting, 'earlier one')} still to review." if self._waiting else ""
        )
        if not self._new:
            return f"Nothing new to propose.{waiting}"
        did = "Would add" if self._is_dry else "Added"
        return f"{did} {plural(self._new, 'private proposal')} to the inbox.{waiting}"


def may_have_transcripts(workspace: Workspace) -> bool:
    return locate.may_have_any(workspace.root, times.now() - DEFAULT_AGE)
