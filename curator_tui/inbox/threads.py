"""Whether a thread is blocked, active or idle, by its notes in every checkout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import QUESTION_KINDS, Note, Thread
from curator_tui.model.names import LIVE, WRITTEN
from curator_tui.store.pages import Entries, Listed, Pages, count_by
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_OPEN_QUESTIONS = Slice(["note"], ["active"], {"kind": QUESTION_KINDS})

ThreadState = Literal["blocked", "active", "idle", "closed"]


class ThreadActivity(NamedTuple):
    """A thread with its notes from every checkout, oldest first."""

    thread: Thread
    notes: list[Note]
    blockers: list[Entry]
    """The open threads that it is blocked by."""
    idle_since: str

    @property
    def questions(self) -> list[Note]:
        return [note for note in self.notes if is_open_question(note)]

    @property
    def last_activity(self) -> str:
        own = self.thread.last_activity or self.thread.created
        return max([own, *(note.created for note in self.notes)])

    @property
    def state(self) -> ThreadState:
        if not self.thread.is_live:
            return "closed"
        if self.questions or self.blockers:
            return "blocked"
        return "idle" if self.last_activity <= self.idle_since else "active"


def idle_since(workspace: Workspace) -> str:
    """Work is idle if nothing has happened in it after this time."""
    return times.days_ago(workspace.project.settings.idle_days)


def idle_threads(workspace: Workspace, unrecorded: Unrecorded, today: str) -> Entries:
    """This checkout's open threads that are idle and not snoozed, oldest first."""
    since = idle_since(workspace)
    within = Slice(["thread"], ["active"], between={"last_activity": ("", since)})
    quiet_here = Pages(workspace.stores, within._replace(awake_on=today, oldest_first=True))
    # The cache knows only this checkout's notes.
    recent = (note for note in _notes_elsewhere(unrecorded) if note.created > since)
    if busy := quiet_here.holding({note.thread for note in recent if note.thread}):
        return Listed(thread for thread in quiet_here if thread.id not in busy)
    return quiet_here


def activity_in(workspace: Workspace, unrecorded: Unrecorded, thread: Entry) -> ThreadActivity:
    notes = Slice(statuses=WRITTEN, having={"thread": [thread.id]})
    return next(_activities(workspace, unrecorded, [thread], notes))


def _activities(
    workspace: Workspace, unrecorded: Unrecorded, threads: Iterable[Entry], wanted: Slice
) -> Iterator[ThreadActivity]:
    """The threads, each with its notes from elsewhere and with the wanted ones from here."""
    lookup, since = unrecorded.lookup(workspace), idle_since(workspace)
    # A verdict copies a note into this checkout, and `lookup` then finds the copy.
    elsewhere = (lookup(note.id) for note in _notes_elsewhere(unrecorded))
    found = {n.id: n for n in (*elsewhere, *workspace.of_lane(Note, wanted)) if isinstance(n, Note)}
    by_thread: dict[str | None, list[Note]] = defaultdict(list)
    for note in sorted(found.values(), key=attrgetter("created")):
        by_thread[note.thread].append(note)
    for thread in (entry for entry in threads if isinstance(entry, Thread)):
        awaited = (lookup(link.target) for link in thread.links if link.kind == "blocked_by")
        blockers = [other for other in awaited if other and other.is_live]
        yield ThreadActivity(thread, by_thread[thread.id], blockers, since)


def _notes_elsewhere(unrecorded: Unrecorded) -> Iterator[Note]:
    return (entry for entry in unrecorded.threads.values() if isinstance(entry, Note))


def threads_elsewhere(workspace: Workspace, unrecorded: Unrecorded) -> list[Entry]:
    """The open threads that only other checkouts have."""
    threads = (e for e in unrecorded.threads.values() if isinstance(e, Thread) and e.is_live)
    return [thread for thread in threads if workspace.get(thread.id) is None]


def is_open_question(note: Entry) -> bool:
    return note.is_active and Note.kind.of(note) in QUESTION_KINDS


def open_threads(
    workspace: Workspace, unrecorded: Unrecorded, within: Slice
) -> list[ThreadActivity]:
    """The latest activity first. Of their notes in this checkout, only open questions are read."""
    live = workspace.entries(within._replace(statuses=LIVE))
    live += threads_elsewhere(workspace, unrecorded)
    found = _activities(workspace, unrecorded, live, _OPEN_QUESTIONS)
    return sorted(found, key=attrgetter("last_activity"), reverse=True)


def count_with_questions(workspace: Workspace, unrecorded: Unrecorded) -> int:
    """How many open threads have a question for the person."""
    lookup = unrecorded.lookup(workspace)
    ids: set[str | None] = {*count_by(workspace.stores, "thread", _OPEN_QUESTIONS)}
    elsewhere = (lookup(note.id) for note in _notes_elsewhere(unrecorded))
    ids |= {Note.thread.of(note) for note in elsewhere if note and is_open_question(note)}
    return sum(one.is_live for one in map(lookup, filter(None, ids)) if one)
