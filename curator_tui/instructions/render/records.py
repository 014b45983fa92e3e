"""What each render wrote, as hashes, so that a hand edit can be told from a change in the store.

A record lists only what differs from the one before it. The whole list is written again once
the differences add up to its size, so neither the log nor the reading grows with files times
renders.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from curator_tui.model.positions import Piece
from curator_tui.store.store import Store
from curator_tui.text.markdown.hashes import Hashes, hashes_of

_RECENT = 40
"""How many of a file's records are looked at."""
_LONGEST_CHAIN = 200


class Mark(NamedTuple):
    """A piece as a record has it."""

    owner: str
    """Empty for a heading or another part of the frame."""
    hashes: Hashes


class Record(NamedTuple):
    change: str
    marks: Sequence[Mark]
    after: tuple[str, ...] | None = ()
    """The records that it follows. None for the first release's, which have older hashes."""
    made: bool = False
    """Whether Curator created the file."""
    cost: int = 0
    """How much has to be read since the last whole list."""


def marks_of(pieces: Iterable[Piece]) -> list[Mark]:
    return [Mark(piece.owner, hashes_of(piece.source)) for piece in pieces]


class Records:
    def __init__(self, store: Store) -> None:
        self._history = store.history
        self._changes: dict[str, dict[str, int]] = defaultdict(dict)
        self._last_written: dict[str, int] = {}
        self._read: dict[tuple[str, str], Record | None] = {}
        for name, change, number, verb in store.history.renders():
            self._changes[name][change] = number
            if verb in ("render", "bootstrap"):
                self._last_written.setdefault(name, number)

    @property
    def names(self) -> list[str]:
        return [name for name, changes in self._changes.items() if changes]

    def last_written(self, name: str) -> int:
        """The number of the change that last wrote the file."""
        return self._last_written.get(name, -1)

    def time(self, record: Record) -> str:
        return self._history.starting_with(record.change)[0].time

    def recent(self, name: str) -> list[Record]:
        """Newest first."""
        return list(filter(None, (self.get(name, c) for c in list(self._changes[name])[:_RECENT])))

    def heads(self, name: str) -> list[Record]:
        """The records that none follows: one, or after a merge one for each branch."""
        followed: set[str] = set()
        heads = []
        for record in self.recent(name):
            if record.change not in followed:
                # Accepting hand edits records them. If that was undone, they are edits again.
                if self._history.is_undone(record.change):
                    continue
                heads.append(record)
            followed.update(self.parents(name, record))
        return heads

    def parents(self, name: str, record: Record) -> Sequence[str]:
        if record.after is not None:
            return record.after
        numbers = self._changes[name]
        earlier = [number for number in numbers.values() if number < numbers[record.change]]
        return [change for change, number in numbers.items() if earlier and number == earlier[0]]

    def get(self, name: str, change: str) -> Record | None:
        """None if it, or one that it builds on, is missing or damaged."""
        if (name, change) not in self._read:
            self._read[name, change] = None
            with contextlib.suppress(KeyError, IndexError, TypeError, ValueError, RecursionError):
                self._read[name, change] = self._parsed(name, change)
        return self._read[name, change]

    def _parsed(self, name: str, change: str) -> Record | None:
        files = self._history.starting_with(change)[0].detail("files")
        stored = files[name] if isinstance(files, dict) else None
        if not isinstance(stored, dict):
            return Record(change, _parse_marks(stored), None) if isinstance(stored, str) else None
        after, made = tuple(map(str, stored.get("after", ()))), bool(stored.get("made"))
        if "pieces" in stored:
            return Record(change, _parse_marks(str(stored["pieces"])), after, made)
        if (previous := self.get(name, after[0])) is None:
            return None
        marks, cost = list(previous.marks), previous.cost + 1
        for start, end, words in reversed(stored["changes"]):
            marks[start:end] = added = _parse_marks(str(words))
            cost += len(added) + 1
        return Record(change, marks, after, made, cost)


def record_of(marks: Sequence[Mark], heads: Sequence[Record], *, made: bool) -> dict[str, object]:
    """What to put in the log."""
    record: dict[str, object] = {"after": [head.change for head in heads]} if heads else {}
    if made:
        record["made"] = True
    if len(heads) == 1 and heads[0].after is not None:
        steps = SequenceMatcher(None, heads[0].marks, marks, autojunk=False).get_opcodes()
        changes = [(a, b, marks[c:d]) for kind, a, b, c, d in steps if kind != "equal"]
        cost = heads[0].cost + sum(len(added) + 1 for _, _, added in changes)
        if cost < min(len(marks), _LONGEST_CHAIN):
            return record | {"changes": [[a, b, _words(added)] for a, b, added in changes]}
    return record | {"pieces": _words(marks)}


def _words(marks: Iterable[Mark]) -> str:
    return " ".join(f"{owner}:{','.join(hashes)}" for owner, hashes in marks)


def _parse_marks(text: str) -> list[Mark]:
    parts = (word.partition(":") for word in text.split())
    return [Mark(owner, tuple(hashes.split(","))) for owner, _, hashes in parts]
