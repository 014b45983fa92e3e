"""Reading many transcripts into one body of evidence, in which copies count once."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from curator_tui.errors import CuratorError, explain
from curator_tui.harvest.commands.watching import Failure
from curator_tui.harvest.memo import Memo
from curator_tui.harvest.notes import Notes, Turn
from curator_tui.model import times
from curator_tui.progress import Progress

_Noted = TypeVar("_Noted", Turn, Failure)
_MOST_TURNS = 5000
_MOST_FAILURES = 20_000
_KILOBYTE = 1024


class Seen(NamedTuple, Generic[_Noted]):
    noted: _Noted
    transcript: str


@dataclass
class Gathered:
    turns: dict[str, Seen[Turn]] = field(default_factory=dict)
    failures: dict[str, Seen[Failure]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, notes: Notes, transcript: str, since: str) -> None:
        # A resumed or forked conversation repeats earlier turns, with their times and ids.
        for turn in notes.turns.values():
            turn.time = _standard(turn.time)
            if (turn.time or since) >= since:
                key = f"{turn.time}{turn.row}{turn.quote}" if turn.time else turn.key
                self.turns.setdefault(key, Seen(turn, transcript))
        for failure in notes.failures.values():
            failure.time = _standard(failure.time)
            has_room = len(self.failures) < _MOST_FAILURES * (2 if failure.repair else 1)
            known = self.failures.get(failure.key)
            if has_room and (failure.time or since) >= since and not (known and known.noted.repair):
                self.failures[failure.key] = Seen(failure, transcript)
        if len(self.turns) > 2 * _MOST_TURNS:
            best = sorted(self.turns.items(), key=lambda kept: -kept[1].noted.score)
            self.turns = dict(best[:_MOST_TURNS])


def gather(
    paths: Sequence[Path], memo: Memo, since: datetime | None, progress: Progress | None
) -> Gathered:
    gathered, total, done, shown = Gathered(), 0, 0, 0
    for path in paths:
        with contextlib.suppress(OSError):
            total += path.stat().st_size

    def advance(size: int) -> None:
        nonlocal done, shown
        done += size
        if progress and done - shown > total // 200:
            shown = done
            progress(
                "Reading transcripts, in KB", min(done, total) // _KILOBYTE, total // _KILOBYTE
            )

    for path in paths:
        try:
            gathered.add(
                memo.notes_on(path, advance), str(path), times.stamp(since) if since else ""
            )
        except (CuratorError, OSError) as error:
            gathered.problems.append(explain(error))
    if progress:
        progress("", 0, 0)
    return gathered


def _standard(time: str) -> str:
    try:
        return time and times.stamp(times.parse_time(time))
    except CuratorError:
        return ""
