"""What is kept of a transcript: the person's best turns, the commands that failed, and its calls.

Each extract is cached with a bookmark, so that the next harvest reads only what is new.
"""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.harvest.events import Called, Edited, Event, Opened, Returned, Said, Typed
from curator_tui.harvest.guidance import Turn, guidance_in, own_passages
from curator_tui.harvest.repairs import (
    KEPT_LENGTH,
    Failure,
    OpenFailure,
    Repair,
    failure_of,
    has_worked,
    try_repair,
)
from curator_tui.harvest.safeguards import end_of, start_of
from curator_tui.harvest.transcripts import Bookmark, read_events
from curator_tui.model import times
from curator_tui.model.strings import canonical, digest
from curator_tui.store.cache_files import CacheFile

_MOST_KEPT = 1000
"""The limit on turns, and on failures, so that a file of any size takes little memory."""
_MOST_CALLS = 50
_MOST_PAST_CALLS = 3000
_LONGEST_PAST_CALL = 4000
_CONTEXT = 300
_CHECKED_BYTES = 4096
_REVISION = 3
"""Raise it with any change to what an extract holds, so that the transcripts are read again."""


class PastCall(NamedTuple):
    """A command or an edit, as a guard is tried on it."""

    id: str
    conversation: str
    time: str
    folder: str
    branch: str
    """Empty unless the transcript has named the branch since the call before."""
    command: str = ""
    files: Sequence[str] = ()


@dataclass
class TranscriptExtract:
    """One transcript's turns and failures, with the state needed to read on when it grows."""

    conversation: str
    is_subagent: bool = False
    start_folder: str | None = None
    turns: dict[str, Turn] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    last_said: str = ""
    last_turn: str = ""
    """The key of the person's latest turn, if that was kept."""
    calls: dict[str, Called] = field(default_factory=dict)
    """The commands that have not returned yet."""
    returned: list[str] = field(default_factory=list)
    """Hashes of the latest commands that did return, as some agents record a call twice."""
    pending: list[OpenFailure] = field(default_factory=list)
    history: list[PastCall] = field(default_factory=list)
    redacted_calls: int = 0
    """How many calls of the history have had their secrets removed."""
    folder: str = ""
    branch: str = ""
    wrapped: list[str] = field(default_factory=list)
    """Hashes of the latest commands with no result. Codex may record them again, with one."""

    def take(self, event: Event) -> None:
        if isinstance(event, Opened):
            self.folder, self.branch = event.folder or self.folder, event.branch
        elif isinstance(event, (Called, Edited)) and len(self.history) < _MOST_PAST_CALLS:
            self._add_to_history(event)
        match event:
            case Opened() if event.conversation not in ("", self.conversation):
                # A subagent's file may go on with a copy of its parent's header.
                self.conversation, self.start_folder, self.pending = event.conversation, None, []
                self.last_said, self.last_turn, self.returned = "", "", []
                self.is_subagent |= event.is_subagent
            case Opened():
                self.is_subagent |= event.is_subagent
            case Typed() if not self.is_subagent:
                self._typed(event)
            case Said() if event.text.strip():
                self.last_said = event.text
                if (turn := self.turns.get(self.last_turn)) and not turn.after:
                    turn.after = canonical(start_of(event.text, _CONTEXT))
            case Called() if event.has_result:
                self.start_folder = event.folder if self.start_folder is None else self.start_folder
                self.calls.setdefault(event.call, event)
                if len(self.calls) > _MOST_CALLS:
                    del self.calls[next(iter(self.calls))]
            case Returned() if call := self.calls.pop(event.call, None):
                if (key := digest(call.call, call.command)) not in self.returned:
                    self.returned[:] = *self.returned[-_MOST_CALLS:], key
                    self._returned(call, event)
            case Edited():
                # Whatever works next may work because of the edit.
                self.pending.clear()

    def redact(self) -> None:
        """Remove secrets from the reading state before it is saved. Doing so per event is slow."""
        self.last_said = end_of(self.last_said, _CONTEXT)
        for name, call in self.calls.items():
            self.calls[name] = call._replace(command=start_of(call.command, KEPT_LENGTH))
        for at, past in enumerate(self.history[self.redacted_calls :], self.redacted_calls):
            self.history[at] = past._replace(command=start_of(past.command, _LONGEST_PAST_CALL))
        self.redacted_calls = len(self.history)

    def _add_to_history(self, event: Called | Edited) -> None:
        past = PastCall(event.call, self.conversation, event.time, self.folder, self.branch)
        if any(earlier.id == event.call for earlier in self.history[-_MOST_CALLS:]):
            return
        if isinstance(event, Edited):
            past = past._replace(files=tuple(filter(None, event.files)))
        elif event.call.startswith("exec-") and digest(event.command) in self.wrapped:
            self.wrapped.remove(digest(event.command))
            return
        else:
            if not event.has_result:
                self.wrapped[:] = *self.wrapped[-_MOST_CALLS:], digest(event.command)
            command = event.command[: 2 * _LONGEST_PAST_CALL]
            past = past._replace(command=command, folder=event.folder or self.folder)
        self.history.append(past)
        self.branch = ""

    def _typed(self, event: Typed) -> None:
        if not (passages := own_passages(event.text)):
            return
        if (last := self.turns.get(self.last_turn)) and event.row and last.row == event.row:
            del self.turns[self.last_turn]
        self.last_turn = ""
        found, quote = max((guidance_in(passage), passage) for passage in passages)
        if not found.text:
            return
        turn = Turn(self.conversation, quote, found.text, found.score, event.time, event.row)
        self.last_turn = turn.key
        if self.turns.setdefault(self.last_turn, turn) is turn:
            turn.before = end_of(self.last_said, _CONTEXT)
        if len(self.turns) > 2 * _MOST_KEPT:
            best = sorted(self.turns.items(), key=lambda kept: -kept[1].score)
            self.turns = dict(best[:_MOST_KEPT])

    def _returned(self, call: Called, result: Returned) -> None:
        if result.status is None:
            return
        is_repair = bool(self.pending) and has_worked(call, result)
        for pending in self.pending:
            pending.commands_left -= 1
            if is_repair:
                try_repair(pending, call, self.start_folder or "")
                self._keep(pending.failure)
        self.pending = [p for p in self.pending if p.commands_left > 0 and not p.failure.repair]
        if failed := failure_of(self.conversation, call, result):
            self.pending.append(failed)
            self._keep(failed.failure)

    def _keep(self, failure: Failure) -> None:
        """Keep one failure per conversation, fault and repair. When full, only repaired ones."""
        room = _MOST_KEPT * (2 if failure.repair else 1 if failure.fault else 0)
        if len(self.failures) < room:
            sort = digest(failure.conversation, failure.fault, *(failure.repair or ()))
            self.failures.setdefault(sort, failure)


@dataclass
class ReadingTally:
    """Counts of the transcripts that were read, and of the records that were skipped."""

    transcripts: int = 0
    unchanged: int = 0
    unknown: int = 0
    broken: int = 0


@dataclass
class _Cached:
    """An extract, with what is needed to tell whether its transcript has changed."""

    stamp: list[int]
    """The transcript's size and modification time."""
    checksum: str
    """A hash of bytes already read, to tell a file that grew from one that was rewritten."""
    mark: Bookmark
    extract: TranscriptExtract


class ExtractCache:
    """The extracts on disk, in a file for each transcript."""

    def __init__(self, folder: Path, *, may_write: bool) -> None:
        self._folder, self._may_write = folder, may_write
        self.tally = ReadingTally()

    def extract_of(self, path: Path, advance: Callable[[int], None]) -> TranscriptExtract:
        """A transcript's extract, brought up to date. `advance` is told of the bytes passed."""
        status = path.stat()
        stamp, cached = [status.st_size, status.st_mtime_ns], self._load(path)
        if cached and cached.stamp == stamp:
            self.tally.unchanged += bool(cached.mark.known)
            advance(status.st_size)
        else:
            offset = cached.mark.offset if cached else 0
            if not (cached and offset and cached.checksum == _checksum(path, offset)):
                cached = _Cached(stamp, "", Bookmark(), TranscriptExtract(digest(str(path))))
            self._read_on(path, cached, advance)
            cached.stamp, cached.checksum = stamp, _checksum(path, cached.mark.offset)
            self._save(path, cached)
        self.tally.transcripts += bool(cached.mark.known)
        return cached.extract

    def _read_on(self, path: Path, cached: _Cached, advance: Callable[[int], None]) -> None:
        before = replace(cached.mark)
        advance(before.offset)
        for event in read_events(path, cached.mark, advance):
            cached.extract.take(event)
        self.tally.unknown += cached.mark.unknown - before.unknown
        self.tally.broken += cached.mark.broken - before.broken

    def _file(self, path: Path) -> CacheFile:
        """The cache file, which holds the transcript's path and then its `_Cached`."""
        return CacheFile(self._folder / f"{digest(str(path))}.json", _REVISION)

    def _load(self, path: Path) -> _Cached | None:
        if not (values := self._file(path).load(2)):
            return None
        stamp, checksum, mark, extract = values[1].values()
        return _Cached(stamp, checksum, Bookmark(**mark), _extract_from(extract))

    def _save(self, path: Path, cached: _Cached) -> None:
        cached.extract.redact()
        if self._may_write:
            self._file(path).save(str(path), asdict(cached))

    def forget_deleted(self) -> None:
        """Delete the extracts of transcripts that are gone, and those that cannot be read."""
        for file in self._folder.glob("*.json") if self._may_write else ():
            transcript = CacheFile(file, _REVISION).load(1)
            if not (transcript and os.path.exists(transcript[0])):
                with contextlib.suppress(OSError):
                    file.unlink()


def standard_time(time: str) -> str:
    """A transcript's time as Curator writes times, or nothing if it cannot be read."""
    try:
        return time and times.stamp(times.parse_time(time))
    except CuratorError:
        return ""


def _checksum(path: Path, offset: int) -> str:
    size = min(offset, _CHECKED_BYTES)
    with path.open("rb") as stream:
        first = stream.read(size)
        stream.seek(offset - size)
        return digest(first.hex(), stream.read(size).hex())


def _extract_from(saved: dict[str, Any]) -> TranscriptExtract:
    parts: dict[str, Any] = {
        "turns": {key: Turn(**turn) for key, turn in saved["turns"].items()},
        "failures": {key: _failure_from(failure) for key, failure in saved["failures"].items()},
        "calls": {key: Called(*call) for key, call in saved["calls"].items()},
        "history": [PastCall(*past) for past in saved["history"]],
        "pending": [
            OpenFailure(**p | {"failure": _failure_from(p["failure"])}) for p in saved["pending"]
        ],
    }
    return TranscriptExtract(**saved | parts)


def _failure_from(saved: dict[str, Any]) -> Failure:
    return replace(Failure(**saved), repair=saved["repair"] and Repair(*saved["repair"]))
