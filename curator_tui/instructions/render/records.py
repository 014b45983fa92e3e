"""What each render wrote, as hashes, so that a hand edit can be told from an old block."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from curator_tui.model.names import Verb
from curator_tui.model.positions import Piece
from curator_tui.model.strings import digest
from curator_tui.store.store import Store
from curator_tui.text.markdown.blocks import Block, blocks

Hashes = tuple[str, ...]
"""The hashes of a piece's Markdown blocks."""

RECORDING_VERBS: tuple[Verb, ...] = ("render", "bootstrap")


class Record(NamedTuple):
    change: str
    pieces: list[tuple[str, Hashes]]
    """Each with its entry's id, which is empty for the frame."""


class Span(NamedTuple):
    """Lines that are exactly some piece."""

    start: int
    end: int
    print: Hashes


def _hashed(lines: Sequence[str]) -> list[tuple[Block, str]]:
    found = []
    for block in blocks(lines):
        text = "\n".join(line.rstrip() for line in lines[block.start : block.end])
        # A formatter that only changes the bullet has not edited the entry.
        found.append((block, digest(re.sub(r"^ {0,3}[*+-] +", "- ", text))[:8]))
    return found


@lru_cache(maxsize=20_000)
def hashes_of(source: str) -> Hashes:
    return tuple(hashed for _, hashed in _hashed(source.split("\n")))


def record_of(pieces: Iterable[Piece]) -> str:
    return " ".join(f"{piece.owner}:{','.join(hashes_of(piece.source))}" for piece in pieces)


def parse_record(change: str, text: str) -> Record:
    parts = (word.partition(":") for word in text.split())
    return Record(change, [(owner, tuple(hashes.split(","))) for owner, _, hashes in parts])


def recorded(store: Store) -> dict[str, list[tuple[str, str]]]:
    """By file, each change that wrote it and what it wrote, newest first."""
    changes = [change for verb in RECORDING_VERBS for change in store.history.changes(verb=verb)]
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for change in sorted(changes, key=lambda change: (change.number, change.id), reverse=True):
        files = change.detail("files")
        for name, text in files.items() if isinstance(files, dict) else ():
            found[name].append((change.id, str(text)))
    return found


class Known:
    """Every wording that Curator has put into one file, or is about to."""

    def __init__(self, pieces: Iterable[tuple[str, Hashes]]) -> None:
        self.owners: dict[Hashes, set[str]] = defaultdict(set)
        for owner, hashes in pieces:
            if hashes:
                self.owners[hashes].add(owner)
        self._by_first: dict[str, list[Hashes]] = defaultdict(list)
        for hashes in sorted(self.owners, key=len, reverse=True):
            self._by_first[hashes[0]].append(hashes)

    def spans(self, lines: Sequence[str]) -> Iterator[Span]:
        found = _hashed(lines)
        hashes = tuple(hashed for _, hashed in found)
        at = 0
        while at < len(found):
            candidates = self._by_first.get(hashes[at], ())
            match = next((c for c in candidates if hashes[at : at + len(c)] == c), ())
            if match:
                yield Span(found[at][0].start, found[at + len(match) - 1][0].end, match)
            at += len(match) or 1
