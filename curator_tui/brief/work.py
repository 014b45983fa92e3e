"""Pieces of work: which thread, issue or branch each report belongs to, and which are still open.

Agents seldom say where a note or an outcome belongs. One that does not goes with the thread or
issue on which its writer was working on that branch.
"""

import bisect
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.model import times, visibility
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import AGENTS, QUESTION_KINDS, Comment, Note, Outcome, Pin, Thread
from curator_tui.model.names import ON_RECORD
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import one_line
from curator_tui.recall.search.keywords import keywords_in
from curator_tui.review.issues import is_closed
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.columns import LATEST
from curator_tui.store.store import Slice
from curator_tui.text.english import TELLING

_USUAL_TRUNKS = ("main", "master", "trunk", "develop", None)
_LOOKED_BACK = 20
"""How many of a writer's earlier reports are read, to tell where the next one belongs."""
TO_DO_KINDS = (*QUESTION_KINDS, "followup")


class Work(NamedTuple):
    """A piece of work that is still open, and what to ask `brief` for to take it up."""

    title: str
    thread: str | None = None
    issue: str | None = None
    branch: str | None = None
    reader: str | None = None
    """The agent that was doing it, if that is known."""

    @property
    def scope(self) -> dict[str, str]:
        """By the name of each flag of `brief`, its value."""
        named = {"thread": self.thread and short(self.thread), "issue": self.issue}
        named |= {"branch": self.branch, "for": self.reader}
        return {flag: value for flag, value in named.items() if value}

    @property
    def command(self) -> str:
        flags = (word for flag, value in self.scope.items() for word in (f"--{flag}", value))
        return shlex.join(["curator", "brief", *flags])


def work_of(entry: Entry, here: str | None) -> Work:
    """The work that an entry names: its thread or issue, or else a branch other than this one."""
    work_id = (entry.on if isinstance(entry, Pin) else _named_work_id(entry)) or ""
    kind, _, name = work_id.partition(":")
    if kind in ("thread", "issue", "branch"):
        return Work(entry.headline, **{kind: name})
    is_report = isinstance(entry, Note | Outcome) or entry.is_elsewhere
    return Work(entry.headline, branch=entry.branch if is_report and entry.branch != here else None)


def agent_of(actor: str | None) -> str | None:
    """The agent that signs with this name. None for a person, or an agent that is not known."""
    signature = signature_of(actor)
    return signature.agent if signature else actor if actor in AGENTS else None


def last_agent(reports: Sequence[Entry]) -> str | None:
    return next(filter(None, (agent_of(entry.actor) for entry in reversed(reports))), None)


def is_failure(entry: Entry) -> bool:
    return Outcome.success.of(entry) is False or Comment.kind.of(entry) == "error"


def needs_work(entry: Entry) -> bool:
    """Whether it is an open question or a follow-up, and was not put off."""
    is_awake = (entry.snoozed_until or "") <= times.today().isoformat()
    return entry.is_active and Note.kind.of(entry) in TO_DO_KINDS and is_awake


def _ends_work(entry: Entry) -> bool:
    return Outcome.success.of(entry) is True or Note.kind.of(entry) == "done"


def _telling_words(text: str) -> set[tuple[str, ...]]:
    return {phrase for word in text.split() for phrase in _telling_parts(word)}


@lru_cache(maxsize=20_000)
def _telling_parts(word: str) -> list[tuple[str, ...]]:
    """Reports use the same words over and over, so each is read once."""
    return [keyword.phrase for keyword in keywords_in(word) if keyword.salience == TELLING]


def likeness(task: str, work_id: str, reports: Sequence[Entry]) -> int:
    """How much a task is about some work. A word of its name or goal counts double."""
    goals = [entry.text for entry in reports if isinstance(entry, Thread)]
    name = _telling_words(" ".join([work_id.partition(":")[2], *goals]))
    said = _telling_words(" ".join(entry.text for entry in reports))
    return sum(2 if word in name else word in said for word in _telling_words(task))


def writer_of(entry: Entry) -> str:
    return agent_of(entry.actor) or entry.actor


class Reports:
    """What agents have reported in any checkout, and the thread or issue that each belongs to.

    A *work id* names that, as a pin's scope would: `thread:ID` or `issue:NAME`.
    """

    def __init__(self, checkouts: Checkouts, issue: str | None = None) -> None:
        """Old and imported comments and outcomes are read only for `issue`."""
        self.checkouts = checkouts
        self.trunks = {*_USUAL_TRUNKS, _default_branch(checkouts.workspace.root)}
        """The branches that many pieces of work share. Any other is taken to hold one."""
        self.is_closed = cache(partial(is_closed, checkouts.workspace))
        since = times.days_ago(visibility.OUTCOME_DAYS)
        recent = Slice(["comment", "outcome"], ON_RECORD, between={"created": (since, LATEST)})
        wanted = [
            Slice(["thread", "note"], ON_RECORD),
            recent._replace(having={"imported": [None]}),
            *([recent._replace(having={"issue": [issue]}, between={})] if issue else []),
        ]
        found = {entry.id: entry for within in wanted for entry in checkouts.entries(within)}
        served = (entry for entry in found.values() if visibility.served(entry, checkouts.get))
        self.all = sorted(served, key=lambda entry: (entry.created, entry.rank))
        """Threads, notes, comments and outcomes that agents may see, oldest first."""
        self.pins = [
            pin
            for pin in checkouts.entries(Slice(["pin"], ["active"]))
            if isinstance(pin, Pin) and visibility.served(pin, checkouts.get, None, self.is_closed)
        ]
        self._words = cache(_telling_words)
        self._thread = cache(self._find_thread)
        self._anchors: dict[tuple[str | None, str | None], list[tuple[Entry, str]]] = {}
        """The reports that name their work, by branch and writer. The writer None has them all."""
        for entry in self.all:
            if (work_id := _named_work_id(entry)) and not entry.is_imported:
                for writer in (entry.actor, None):
                    self._anchors.setdefault((entry.branch, writer), []).append((entry, work_id))
        self.thread_of_issue = self._join_issues()
        """By an issue's work id, that of the open thread in which it is being worked on."""
        self.work_id = cache(self._work_id)

    def _join_issues(self) -> dict[str, str]:
        """An issue goes with a thread that names it, or that shares its branch."""
        joined = {}
        for (branch, writer), anchors in self._anchors.items():
            if writer is not None:
                continue
            threads = [pair for pair in anchors if self._thread(pair[1]) and self.is_open(pair[1])]
            naming = {
                word.rstrip("."): thread
                for entry, thread in threads
                for word in re.findall(r"[\w.-]+", entry.text.casefold())
            }
            beside = threads[-1][1] if threads and branch not in self.trunks else None
            for work_id in {work_id for _, work_id in anchors if work_id.startswith("issue:")}:
                if thread := naming.get(work_id.removeprefix("issue:").casefold(), beside):
                    joined[work_id] = thread
        return joined

    def is_open(self, work_id: str) -> bool:
        thread = self._thread(work_id)
        return thread.is_live if thread else not self.is_closed(work_id.partition(":")[2])

    def _find_thread(self, work_id: str) -> Entry | None:
        kind, _, name = work_id.partition(":")
        return self.checkouts.get(name) if kind == "thread" else None

    def _work_id(self, entry: Entry) -> str | None:
        """Where a report or a proposal belongs. None if that is only its branch."""
        if (work_id := _named_work_id(entry)) or entry.is_imported:
            return work_id
        earlier = self._before(entry, entry.actor)
        if not earlier and entry.branch not in self.trunks:
            earlier = self._before(entry, None)
        # By work id, its latest report. The one that was written to last comes first.
        latest: dict[str, Entry] = {}
        for anchor, work_id in reversed(earlier):
            latest.setdefault(work_id, anchor)

        def was_open(work_id: str) -> bool:
            if thread := self._thread(work_id):
                return thread.is_live or thread.updated >= entry.created
            return not _ends_work(latest[work_id])

        def shared_words(work_id: str) -> int:
            about = self._thread(work_id) or latest[work_id]
            return len(self._words(about.text) & self._words(entry.text))

        work_ids = list(filter(was_open, latest))
        return max(work_ids, key=shared_words) if work_ids[1:] else next(iter(work_ids), None)

    def _before(self, entry: Entry, writer: str | None) -> list[tuple[Entry, str]]:
        anchors = self._anchors.get((entry.branch, writer), [])
        end = bisect.bisect(anchors, entry.created, key=lambda pair: pair[0].created)
        return anchors[max(end - _LOOKED_BACK, 0) : end]

    @cached_property
    def by_work_id(self) -> dict[str | None, list[Entry]]:
        found = defaultdict(list)
        for entry in self.all:
            found[self.work_id(entry)].append(entry)
        return found

    def work_ids_with(self, work_id: str) -> set[str]:
        """A thread or issue, with the issues that are being worked on in it."""
        return {
            work_id,
            *(issue for issue, thread in self.thread_of_issue.items() if thread == work_id),
        }

    def at(self, work_ids: Iterable[str]) -> list[Entry]:
        found = (entry for work_id in work_ids for entry in self.by_work_id.get(work_id, ()))
        return sorted(found, key=lambda entry: entry.created)

    def branch_of(self, reports: Sequence[Entry]) -> str | None:
        """Where this work is being done. A trunk comes last, as a person may add notes there."""
        used = [e.branch for e in reversed(reports) if e.branch in self.checkouts.branches]
        own = (branch for branch in used if branch not in self.trunks)
        return next(own, used[0] if used else self.checkouts.workspace.branch)

    def answered(self, pin: Entry) -> Entry | None:
        """The note that a pin answers."""
        note = self.checkouts.get(pin.evidence[0]) if pin.evidence else None
        return note if isinstance(note, Note) else None


def _default_branch(root: Path) -> str | None:
    ref = git.default_branch(root)
    return ref and ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")


def _named_work_id(entry: Entry) -> str | None:
    if thread := entry.id if isinstance(entry, Thread) else Note.thread.of(entry):
        return f"thread:{thread}"
    return f"issue:{issue}" if (issue := Comment.issue.of(entry)) else None


def open_work(checkouts: Checkouts, idle_since: str) -> list[Work]:
    """The open threads, then the issues and branches that have something left to do.

    An answer, a failure or a comment counts as that only if it came after `idle_since`.
    """
    reports = Reports(checkouts)
    by_work_id: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in reports.all:
        work_id = reports.work_id(entry)
        by_work_id[reports.thread_of_issue.get(work_id or "", work_id)].append(entry)
    answered = {note.id: pin for pin in reports.pins if (note := reports.answered(pin))}

    def is_unfinished(own: Sequence[Entry]) -> bool:
        """Whether something waits, or an answer or a failure came after the last success."""
        ended = max((entry.created for entry in own if _ends_work(entry)), default="")
        news = [answered[e.id].created for e in own if e.id in answered]
        news += [e.created for e in own if e.is_active and (is_failure(e) or e.lane == "comment")]
        return any(map(needs_work, own)) or any(time > max(ended, idle_since) for time in news)

    threads, issues, taken = [], [], set()
    for work_id, own in sorted(
        by_work_id.items(), key=lambda item: item[1][-1].created, reverse=True
    ):
        kind, _, name = (work_id or "").partition(":")
        if thread := next((e for e in own if e.id == name and e.is_active), None):
            threads.append(Work(thread.headline, thread=name, reader=last_agent(own)))
        elif kind == "issue" and is_unfinished(own) and not reports.is_closed(name):
            issues.append(Work(f"Issue {one_line(name, 80)}", issue=name, reader=last_agent(own)))
        else:
            continue
        taken.add(reports.branch_of(own))
    on_branches = [
        work
        for work, own in _by_branch(reports, by_work_id[None], taken)
        if is_unfinished(own) or _is_pinned(reports, work)
    ]
    return [*threads, *issues, *on_branches]


def _is_pinned(reports: Reports, work: Work) -> bool:
    """Whether a branch of its own has guidance, besides answers, that is still in force."""
    pins = (pin for pin in reports.pins if pin.on == f"branch:{work.branch}")
    return work.branch not in reports.trunks and any(not reports.answered(pin) for pin in pins)


def _by_branch(
    reports: Reports, loose: Sequence[Entry], taken: set[str | None]
) -> Iterator[tuple[Work, list[Entry]]]:
    """The reports in no thread or issue: together on their own branch, and by writer on a trunk."""
    groups: dict[tuple[str | None, str | None], list[Entry]] = defaultdict(list)
    for entry in loose:
        if entry.branch in reports.trunks:
            groups[entry.branch, writer_of(entry)].append(entry)
        elif entry.branch in reports.checkouts.branches - taken:
            groups[entry.branch, None].append(entry)
    for (branch, writer), own in groups.items():
        # One writer, who may be the person, needs no name to be told apart.
        is_shared = sum(other == branch for other, _ in groups) > 1
        reader = writer if is_shared else last_agent(own)
        where = f"Branch {branch}" if branch else "No branch"
        title = f"{where}: {own[-1].headline}"
        yield Work(title, branch=branch, reader=reader), own
