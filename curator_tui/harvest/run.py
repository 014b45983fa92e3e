"""A harvest, from finding the transcripts to a short list of proposals in the inbox."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from curator_tui.checks.findings import Passage, passage_of
from curator_tui.checks.selection import MOST_STANDING, documents, hand_written
from curator_tui.errors import CuratorError, explain
from curator_tui.harvest import transcripts
from curator_tui.harvest.extracts import ExtractCache, TranscriptExtract, standard_time
from curator_tui.harvest.guidance import Group, Turn, grouped, quotations
from curator_tui.harvest.lessons import lessons
from curator_tui.harvest.proposal import EarlierProposals, Proposal, Sighting, offer
from curator_tui.harvest.repairs import Failure
from curator_tui.harvest.replay import CallHistory, guard_offers, suggested_guards
from curator_tui.instructions.bootstrap.survey import FoundFile
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import harvested
from curator_tui.model.lanes import STANDING
from curator_tui.model.links import latest
from curator_tui.model.strings import fingerprint, plural
from curator_tui.progress import Progress
from curator_tui.review.receipts import Changes
from curator_tui.store.cache_files import TRANSCRIPTS
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import split_bullet, units
from curator_tui.text.markdown.document import MANAGED, OPAQUE

DEFAULT_AGE = timedelta(days=30)
DEFAULT_LIMIT = 10
_MOST_TURNS = 5000
_MOST_FAILURES = 20_000


class Harvest:
    """One harvest. Creating it reads the transcripts, and `finish` then fills the inbox."""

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
        paths = transcripts.under(path) if path else transcripts.of_repo(workspace.root, since)
        cache = ExtractCache(workspace.local_folder / TRANSCRIPTS.name, may_write=not dry_run)
        self._guards = suggested_guards(rule.entry for rule in self.rules if rule.entry)
        self._history = CallHistory(workspace.root)
        self._evidence = evidence = _Evidence()
        for transcript, extract in _extracts(paths, cache, evidence.problems, progress):
            evidence.add(extract, str(transcript), times.stamp(since) if since else "")
            if self._guards:
                self._history.add(extract, transcript)
        cache.forget_deleted()
        self.tally, self.problems = cache.tally, self._evidence.problems
        if path and not self.tally.transcripts:
            none = f"{path} holds no transcript of Claude Code, Codex or Gemini CLI."
            raise CuratorError(self.problems[0] if self.problems else none + self._skipped())
        self._earlier = EarlierProposals(workspace)
        self._new = self._waiting = 0
        self.changes: Changes = {}

    @cached_property
    def rules(self) -> list[Passage]:
        return _rules_in(self._workspace)

    @cached_property
    def groups(self) -> list[Group]:
        """What the person typed and has not decided on, best first."""
        groups = map(self._undecided, grouped(self._evidence.turns.values()))
        return [group for group in groups if group]

    def _undecided(self, group: Group) -> Group:
        """A group without its decided turns. Empty if any was turned down, so it stays away."""
        made = [self._earlier.made_from(seen.item.key) for seen in group]
        decided = [entry for entry in made if entry and not entry.is_proposed]
        if any(entry.status != "resolved" and not entry.covered_by for entry in decided):
            return []
        rule = next(filter(None, map(self._rule_made_of, decided)), None)
        return [
            Sighting(replace(turn, rule=rule), transcript)
            for (turn, transcript), entry in zip(group, made, strict=True)
            if not entry or entry.is_proposed
        ]

    def _rule_made_of(self, proposal: Entry) -> str | None:
        """The rule that it became, though the person reworded it, or the one that covers it."""
        found, workspace = harvested(proposal), self._workspace
        if named := workspace.get(proposal.covered_by or (found and found.repeats) or None):
            return latest(named, workspace.get).id
        return next((rule.key for rule in self.rules if rule.text == proposal.text), None)

    def finish(
        self, limit: int = DEFAULT_LIMIT, worded: Iterable[Proposal] | None = None
    ) -> list[Proposal]:
        """Offer the `limit` best proposals, and return those of them that are new.

        Ones that already wait keep their places, so repeating a harvest does not flood the inbox.
        `worded` are an agent's wordings, which replace the quotations.
        """
        guidance = quotations(self.groups, self.rules) if worded is None else worded
        known = {fingerprint(rule.text) for rule in self.rules}
        best: list[Proposal] = []
        found = [*lessons(self._evidence.failures.values(), self.rules), *guidance]
        found += guard_offers(self._history, self._guards)
        for proposal in sorted(found, key=lambda proposal: -proposal.score):
            words = fingerprint(proposal.text)
            if len(best) < limit and words not in known and not self._earlier.is_decided(proposal):
                known.add(words)
                best.append(proposal)
        if self._is_dry:
            new = list(filter(self._earlier.is_news, best))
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
    return transcripts.may_have_any(workspace.root, times.now() - DEFAULT_AGE)


@dataclass
class _Evidence:
    """The turns and failures of all the transcripts. One that was copied counts once."""

    turns: dict[str, Sighting[Turn]] = field(default_factory=dict)
    failures: dict[str, Sighting[Failure]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, extract: TranscriptExtract, transcript: str, since: str) -> None:
        # A resumed or forked conversation repeats earlier turns, with their times and ids.
        for turn in extract.turns.values():
            turn.time = standard_time(turn.time)
            if (turn.time or since) >= since:
                key = f"{turn.time}{turn.row}{turn.quote}" if turn.time else turn.key
                self.turns.setdefault(key, Sighting(turn, transcript))
        for failure in extract.failures.values():
            failure.time = standard_time(failure.time)
            has_room = len(self.failures) < _MOST_FAILURES * (2 if failure.repair else 1)
            known = self.failures.get(failure.key)
            if has_room and (failure.time or since) >= since and not (known and known.item.repair):
                self.failures[failure.key] = Sighting(failure, transcript)
        if len(self.turns) > 2 * _MOST_TURNS:
            best = sorted(self.turns.items(), key=lambda kept: -kept[1].item.score)
            self.turns = dict(best[:_MOST_TURNS])


def past_calls(workspace: Workspace) -> CallHistory:
    """The calls in the transcripts that a harvest would read. Nothing is written."""
    history = CallHistory(workspace.root)
    paths = transcripts.of_repo(workspace.root, times.now() - DEFAULT_AGE)
    cache = ExtractCache(workspace.local_folder / TRANSCRIPTS.name, may_write=False)
    for path, extract in _extracts(paths, cache, history.problems, workspace.progress):
        history.add(extract, path)
    return history


def _extracts(
    paths: Sequence[Path], cache: ExtractCache, problems: list[str], progress: Progress | None
) -> Iterator[tuple[Path, TranscriptExtract]]:
    """Each transcript that can be read. The others add to `problems`."""
    total, done, shown = 0, 0, 0
    for path in paths:
        with contextlib.suppress(OSError):
            total += path.stat().st_size

    def advance(size: int) -> None:
        nonlocal done, shown
        done += size
        if progress and done - shown > total // 200:
            shown = done
            progress("Reading transcripts, in KB", min(done, total) // 1024, total // 1024)

    for path in paths:
        try:
            yield path, cache.extract_of(path, advance)
        except (CuratorError, OSError) as error:
            problems.append(explain(error))
    if progress:
        progress("", 0, 0)


def _rules_in(workspace: Workspace) -> list[Passage]:
    """What agents are told already. Entries come first, as only they can have a successor."""
    within = Slice(STANDING, having={"withheld": [None]}, oldest_first=True)
    stored = (entry for store in workspace.stores for entry in store.page(within, 0, MOST_STANDING))
    files = documents(workspace)
    return [
        *(passage_of(entry) for entry in stored if not entry.is_placeholder),
        *(passage for passage in hand_written(files) if passage.lane),
        *_of_other_tools(files),
    ]


def _of_other_tools(files: list[FoundFile]) -> Iterator[Passage]:
    """The text in other tools' blocks, where an installer tends to demand its wrapper."""
    for file in files:
        first = 1
        for segment in file.document.segments:
            for block in units(segment.lines) if segment.kind == OPAQUE else ():
                text = split_bullet("\n".join(segment.lines[block.start : block.end]))[1]
                key = f"{file.name}:{first + block.start}"
                if block.kind != "heading":
                    yield Passage(key, text, "rule", (), tuple(file.paths), (file.name,), key)
            first += len(segment.lines) + 2 * (segment.kind == MANAGED)
