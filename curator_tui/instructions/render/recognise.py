"""Reading the text between a file's markers back into pieces."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from curator_tui.instructions.render.records import Mark
from curator_tui.model.positions import Piece
from curator_tui.text.markdown import regions
from curator_tui.text.markdown.blocks import is_blank, units
from curator_tui.text.markdown.hashes import Hashes, hashed_blocks, hashes_of


class Span(NamedTuple):
    """Lines that are exactly some piece."""

    start: int
    end: int
    hashes: Hashes


class Found(NamedTuple):
    """A piece as the file has it."""

    piece: Piece
    hashes: Hashes
    pair: int
    """Which of the file's pairs of markers it is in."""


class Known:
    """Every wording that Curator has lately put into one file, or is about to."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self.owners: dict[Hashes, set[str]] = defaultdict(set)
        for owner, hashes in marks:
            if hashes:
                self.owners[hashes].add(owner)
        self._by_first: dict[str, list[Hashes]] = defaultdict(list)
        for hashes in sorted(self.owners, key=len, reverse=True):
            self._by_first[hashes[0]].append(hashes)

    def spans(self, lines: Sequence[str]) -> Iterator[Span]:
        found = hashed_blocks(lines)
        hashes = tuple(block.hash for block in found)
        at = 0
        while at < len(found):
            candidates = self._by_first.get(hashes[at], ())
            match = next((c for c in candidates if hashes[at : at + len(c)] == c), ())
            if match:
                yield Span(found[at].start, found[at + len(match) - 1].end, match)
            at += len(match) or 1

    def conflicts(self, lines: Sequence[str]) -> list[regions.Conflict]:
        """An adopted entry may show conflict markers as an example."""
        if not regions.conflicts(lines):
            return []
        ours = {at for span in self.spans(lines) for at in range(span.start, span.end)}
        return regions.conflicts(lines, ours)


def read_pairs(
    pairs: Sequence[Sequence[str]], known: Known, expected: Counter[Hashes]
) -> list[Found]:
    """`expected` says how often each wording may occur. A git conflict gives both of its sides."""
    found: list[Found] = []
    for pair, lines in enumerate(pairs):
        sides = [list(_pieces(side, known, expected)) for side in _sides(lines, known)]
        ours = {hashes for _, hashes in sides[0]}
        merged, at = list(sides[0]), 0
        for piece, hashes in sides[1] if len(sides) > 1 else ():
            if hashes in ours:
                at = next(n for n, (_, held) in enumerate(merged) if held == hashes) + 1
            else:
                merged.insert(at, (piece, hashes))
                at += 1
        found += [Found(piece, hashes, pair) for piece, hashes in merged]
    return found


def _sides(lines: Sequence[str], known: Known) -> list[Sequence[str]]:
    if not (conflicts := known.conflicts(lines)):
        return [lines]
    marked = {at for conflict in conflicts for at in range(conflict.start, conflict.end)}
    taken = ({at for c in conflicts for at in getattr(c, side)} for side in ("ours", "theirs"))
    return [[x for at, x in enumerate(lines) if at in side or at not in marked] for side in taken]


def _pieces(
    lines: Sequence[str], known: Known, expected: Counter[Hashes]
) -> Iterator[tuple[Piece, Hashes]]:
    spans = list(known.spans(lines))
    # A bullet of a longer entry that was edited may happen to be a whole entry elsewhere.
    if surplus := Counter(span.hashes for span in spans) - expected:
        whole = {(unit.start, unit.end) for unit in units(lines)}
        repeated = {span.hashes for span in spans if span[:2] in whole} & surplus.keys()
        spans = [span for span in spans if span.hashes not in repeated or span[:2] in whole]
    done = 0

    def piece(start: int, end: int) -> Piece:
        nonlocal done
        gap, done = "".join(f"{line}\n" for line in lines[done:start]), end
        return Piece("\n".join(lines[start:end]), gap=gap)

    for span in (*spans, Span(len(lines), len(lines), ())):
        offset, stretch = done, lines[done : span.start]
        for unit in () if all(map(is_blank, stretch)) else units(stretch):
            new = piece(offset + unit.start, offset + unit.end)
            yield new._replace(kind=unit.kind, level=unit.level), hashes_of(new.source)
        if span.hashes:
            yield piece(span.start, span.end), span.hashes
