"""`Assignment`: the piece of work that a brief is about, and who reads it."""

import bisect
from collections.abc import Mapping
from typing import Any, NamedTuple

from curator_tui.brief.reader import CHAT, ReadersFiles
from curator_tui.brief.work import Reports, agent_of, last_agent, likeness, needs_work, writer_of
from curator_tui.errors import CuratorError
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AGENTS, Note, Outcome, Thread
from curator_tui.model.strings import clean_text, one_line
from curator_tui.model.visibility import Visible
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.workspace import Workspace

_LIKE_ENOUGH = 2


class BriefRequest(NamedTuple):
    """What to write a brief on, and for whom."""

    task: str = ""
    thread: str | None = None
    issue: str | None = None
    branch: str | None = None
    reader: str | None = None
    budget: int | None = None
    context: Mapping[str, Any] = {}
    """More of recall's scope, such as a session or a test suite."""


class Assignment:
    """A request with its gaps filled in: the branch, the threads and issues, and the reader."""

    def __init__(self, workspace: Workspace, request: BriefRequest) -> None:
        self.workspace, self.request = workspace, request
        self.task = clean_text(request.task, "task")
        self.checkouts = checkouts = Checkouts(workspace)
        self.reports = reports = Reports(checkouts, request.issue)
        self.thread = self._find_thread(request.thread) if request.thread else None
        named_reader = self._find_reader(request.reader) if request.reader else None
        if request.branch:
            self._require_branch(request.branch)

        self.work_ids = {f"issue:{request.issue}"} if request.issue else set()
        """The threads and issues that the brief is about."""
        if self.thread:
            self.work_ids |= reports.work_ids_with(f"thread:{self.thread.id}")
        self.is_of_branch = not self.work_ids
        """True if no thread or issue was named, so that they are found from the branch."""
        self.branch = request.branch or reports.branch_of(reports.at(self.work_ids))
        self.is_on_trunk = self.branch in reports.trunks
        self._writer: str | None = None
        """On a trunk, the one writer whose part of it the brief is about."""
        self.passed_over: set[str] = set()
        """On a trunk, the open work that the task is not about."""
        if self.is_of_branch:
            self._take_work_of_branch(named_reader)

        self.own = list(filter(self.includes, reports.all))
        """This work's reports, oldest first."""
        self.threads = [entry for entry in self.own if isinstance(entry, Thread)]
        self.reader = named_reader or agent_of(workspace.agent) or last_agent(self.own)
        self.files = ReadersFiles(checkouts, self.reader, self.branch)

    def includes(self, entry: Entry) -> bool:
        """Whether a report or a proposal is part of this work."""
        if work_id := self.reports.work_id(entry):
            return work_id in self.work_ids
        if entry.branch != self.branch or entry.is_imported:
            return False
        if not self.is_on_trunk:
            return True
        is_report = isinstance(entry, Note | Outcome)
        is_current = self._is_recent(entry) or needs_work(entry) or not is_report
        return self.is_of_branch and is_current and self._writer in (None, writer_of(entry))

    def is_of_other_work(self, note: Entry) -> bool:
        """Whether a note that this work does not include is known to belong to other work."""
        is_narrowed = self._writer or (self.task and (self.work_ids or self.passed_over))
        if self.is_of_branch and not is_narrowed:
            return False
        if self.reports.work_id(note):
            return True
        if self._writer:
            return writer_of(note) != self._writer
        ours = {agent_of(entry.actor) for entry in self.own} - {None}
        return bool(ours) and agent_of(note.actor) not in {*ours, None}

    def served(self, entry: Entry) -> Visible | None:
        """The entry, if this reader may be given it."""
        if self.reader == CHAT and entry.providers:
            return None
        return visibility.served(entry, self.checkouts.get, self.reader, self.reports.is_closed)

    def round_of(self, entry: Entry) -> int:
        return 1 + bisect.bisect_left(self.checkouts.round_ends, entry.created)

    def _is_recent(self, entry: Entry) -> bool:
        """A trunk never ends, so what is settled there is told for this round and the last."""
        return self.round_of(entry) >= len(self.checkouts.round_ends)

    # Filling the request in

    def _find_thread(self, typed: str) -> Entry:
        found = self.workspace.find(typed, self.checkouts.changed_elsewhere.values)
        thread = self.checkouts.get(found.id) or found
        if not isinstance(thread, Thread):
            return self.workspace.find_thread(typed)  # This refuses, and says what it is instead.
        if thread.withheld:
            raise CuratorError("That thread is flagged, and waits for a person.")
        return thread

    def _find_reader(self, typed: str) -> str:
        name = typed.strip().lower()
        if known := CHAT if name == CHAT else agent_of(name):
            return known
        if any(entry.actor == typed for entry in self.reports.all):
            return typed
        choices = ", ".join((*AGENTS, CHAT))
        raise CuratorError(f"Unknown reader '{one_line(typed, 40)}'. Choose from {choices}.")

    def _require_branch(self, name: str) -> None:
        reports = self.reports
        mentioned = {*(e.branch for e in reports.all), *(pin.target for pin in reports.pins)}
        if name not in self.checkouts.branches | mentioned:
            raise CuratorError(f"There is no branch '{one_line(name, 80)}'. See `git branch`.")

    def _take_work_of_branch(self, named_reader: str | None) -> None:
        """Take all its threads and issues. On a trunk, the reader and the task narrow them."""
        reports = self.reports
        on_branch = [entry for entry in reports.all if entry.branch == self.branch]
        if self.is_on_trunk and (
            by_reader := [e for e in on_branch if writer_of(e) == named_reader]
        ):
            self._writer, on_branch = named_reader, by_reader
        work_ids = set(filter(None, map(reports.work_id, on_branch)))
        if not self.is_on_trunk:
            self.work_ids = work_ids
            return
        going_on = set(filter(self._goes_on_here, work_ids))
        picked = self._most_like_task(going_on) if self.task else going_on
        self.passed_over = going_on - picked
        self.work_ids = {one for work_id in picked for one in reports.work_ids_with(work_id)}

    def _goes_on_here(self, work_id: str) -> bool:
        """Whether it is an open thread of this branch, or a recent issue that is in no thread."""
        reports = self.reports
        own = reports.at([work_id])
        if not own or reports.branch_of(own) != self.branch or work_id in reports.thread_of_issue:
            return False
        is_current = work_id.startswith("thread:") or self._is_recent(own[-1])
        return is_current and reports.is_open(work_id)

    def _most_like_task(self, work_ids: set[str]) -> set[str]:
        scores = {one: likeness(self.task, one, self.reports.at([one])) for one in work_ids}
        best = max([_LIKE_ENOUGH, *scores.values()])
        return {work_id for work_id, score in scores.items() if score == best}
