"""Replaying the tool calls of past conversations, to see which a guard would have stopped."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.guards.calls import Effect, GuardedRepo, ToolCall
from curator_tui.guards.enforcing import call_line
from curator_tui.guards.matching import matcher_for
from curator_tui.guards.suggestion import likeliest_guard
from curator_tui.harvest.extracts import PastCall, TranscriptExtract, standard_time
from curator_tui.harvest.proposal import MOST_QUOTES, Proposal
from curator_tui.model.entry import Entry
from curator_tui.model.guard import Guard
from curator_tui.model.harvested import Harvested, Quote
from curator_tui.model.strings import digest, plural
from curator_tui.review.guards import offer_values
from curator_tui.store.places import root_of


class StoppedCall(NamedTuple):
    """A past call that breaks a guard."""

    time: str
    call: str
    conversation: str
    transcript: str


class Replay(NamedTuple):
    """What a guard would have done."""

    stopped: list[StoppedCall]
    """Newest first."""
    conversations: int
    """How many were replayed."""
    problems: Sequence[str] = ()
    """Why some transcripts could not be read."""

    def __str__(self) -> str:
        if not self.conversations:
            return "There is no transcript of this repo to try it on."
        calls = plural(len(self.stopped), "call") if self.stopped else "no call"
        return f"It would have stopped {calls} in {plural(self.conversations, 'conversation')}."


class _Replayed(NamedTuple):
    """A past call with what it did, which is worked out once for all guards."""

    past: PastCall
    transcript: str
    root: str
    effects: list[Effect]


class CallHistory:
    """The calls of some transcripts by conversation, with a subagent's among its parent's."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self.problems: list[str] = []
        self._calls: dict[str, list[tuple[PastCall, str]]] = {}
        self._seen: set[tuple[str, str]] = set()
        self._replayed: dict[str, list[_Replayed]] = {}

    def add(self, extract: TranscriptExtract, transcript: Path) -> None:
        # Gemini files a subagent's transcript under its parent's id, and names that nowhere else.
        is_under_parent = extract.is_subagent and transcript.parent.parent.name == "chats"
        for past in extract.history:
            # A resumed conversation repeats calls, and a parent may record those of a subagent.
            if not past.time or (past.id, past.command) not in self._seen:
                self._seen.add((past.id, past.command))
                conversation = transcript.parent.name if is_under_parent else past.conversation
                self._calls.setdefault(conversation, []).append((past, str(transcript)))

    def replay(self, guard: Guard) -> Replay:
        matcher, stopped = matcher_for(guard), []
        for conversation, calls in self._calls.items():
            if conversation not in self._replayed:
                self._replayed[conversation] = list(self._with_effects(calls))
            is_unchecked, refused = False, set()
            for past, transcript, root, effects in self._replayed[conversation]:
                breaks, is_unchecked = matcher.judge(effects, is_unchecked)
                is_second_try = not past.files and past.command in refused
                if breaks and (guard.deny or not is_second_try):
                    refused.add(past.command)
                    call = call_line(ToolCall(past.folder, past.command, tuple(past.files)), root)
                    time = standard_time(past.time)
                    stopped.append(StoppedCall(time, call, conversation, transcript))
        return Replay(sorted(stopped, reverse=True), len(self._calls), self.problems)

    def _with_effects(self, calls: list[tuple[PastCall, str]]) -> Iterator[_Replayed]:
        calls = sorted(calls, key=lambda call: call[0].time)
        start = os.path.join(self._root, calls[0][0].folder)
        # The conversation may have been in a worktree that is gone, or on another machine.
        root = root_of(start, None) if os.path.isdir(start) else start
        repo = GuardedRepo(root, lambda _: None)
        for past, transcript in calls:
            folder = os.path.join(root, past.folder)
            if past.branch:
                repo.branches[git.top_of(folder) or repo.top] = past.branch
            effects = repo.effects(ToolCall(folder, past.command, tuple(past.files)))
            yield _Replayed(past, transcript, root, effects)


# Harvest offers a guard for a rule that plainly has one, and that agents have broken

_SCORE = 4.0
"""An offer's rank among proposals, a little above a lesson's. Each conversation adds one."""


def suggested_guards(rules: Iterable[Entry]) -> dict[Entry, Guard]:
    """A guard for each rule whose words give one, unless another rule has or gets that guard."""
    rules = [rule for rule in rules if rule.is_active and rule.lane_info.standing]
    found: dict[Guard, Entry] = {}
    for rule in sorted(rules, key=lambda rule: not rule.field("guard")):
        if guard := likeliest_guard(rule):
            found.setdefault(guard._replace(deny=False), rule)
    return {rule: guard for guard, rule in found.items() if not rule.field("guard")}


def guard_offers(history: CallHistory, guards: Mapping[Entry, Guard]) -> Iterator[Proposal]:
    for rule, guard in guards.items():
        if stopped := (replay := history.replay(guard)).stopped:
            quotes = tuple(Quote(one.call, one.transcript, one.time or None) for one in stopped)
            count = len({one.conversation for one in stopped})
            summary = f"{replay} Approve to enforce that rule."
            key = digest("guard", rule.id, str(guard))
            found = Harvested("guard", count, summary, quotes[:MOST_QUOTES], (key,))
            fields = offer_values(rule.id, guard) | {"why": str(replay)}
            yield Proposal(_SCORE + count, "note", str(fields["text"]), found, fields)
