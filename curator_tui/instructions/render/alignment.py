"""Lining up three versions of a file's pieces: the last render, the file and the store."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from curator_tui.instructions.render.recognise import Found
from curator_tui.instructions.render.records import Mark
from curator_tui.model.positions import Piece
from curator_tui.text.markdown.blocks import units
from curator_tui.text.markdown.hashes import hashes_of
from curator_tui.text.sequences import in_order, paired
from curator_tui.text.similarity.measure import closest

_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.55, 0.8
_MOST_COMPARISONS = 200_000


@dataclass(eq=False)
class Match:
    """One piece in each of the versions that have it."""

    base: Mark | None = None
    found: Found | None = None
    wanted: Piece | None = None
    pair: int = 0
    """The pair of markers that the store puts it in."""
    moved_in_file: bool = False
    moved_in_store: bool = False

    @property
    def piece(self) -> Piece:
        return self.wanted or (self.found.piece if self.found else Piece(""))

    @property
    def level(self) -> int:
        return self.piece.level

    @property
    def is_entry(self) -> bool:
        if self.wanted or self.base:
            return bool(self.wanted.owner if self.wanted else self.base and self.base.owner)
        return self.piece.kind == "entry"

    @property
    def is_agreed(self) -> bool:
        """Whether the file says what the store does."""
        return bool(
            self.found and self.wanted and self.found.hashes == hashes_of(self.wanted.source)
        )

    @property
    def is_typed(self) -> bool:
        """Whether the file has words here that neither the last render nor the store has."""
        as_rendered = self.found and self.base and self.found.hashes == self.base.hashes
        return bool(self.found) and not (as_rendered or self.is_agreed)


class Alignment:
    """`outdated` holds wordings that are in the file only because git left them there."""

    def __init__(
        self,
        base: Sequence[Mark],
        found: Sequence[Found],
        wanted: Sequence[Sequence[Piece]],
        heir: Callable[[str], str],
        outdated: Container[tuple[str, ...]] = (),
    ) -> None:
        self.base = [Match(mark) for mark in base]
        pieces = [(pair, piece) for pair, held in enumerate(wanted) for piece in held]
        tokens = [heir(mark.owner) if mark.owner else mark.hashes for mark in base]
        pairs = paired(tokens, [piece.owner or hashes_of(piece.source) for _, piece in pieces])
        self.store = [self.base[pairs[at]] if at in pairs else Match() for at in range(len(pieces))]
        for match, (pair, piece) in zip(self.store, pieces, strict=True):
            match.wanted, match.pair = piece, pair
        self._join_by_place(self.store, lambda new, old: not (new.is_entry or old.is_entry))
        self.file = self._read(found, outdated)
        self._join_rewordings()
        self._join_by_place(self.file, _could_replace)
        for match in self._moved(self.file):
            match.moved_in_file = True
        for match in self._moved(self.store):
            match.moved_in_store = True

    def _read(self, found: Sequence[Found], outdated: Container[tuple[str, ...]]) -> list[Match]:
        pairs = paired([m.base and m.base.hashes for m in self.base], [one.hashes for one in found])
        for at, old in pairs.items():
            self.base[old].found = found[at]
        matches = {at: self.base[old] for at, old in pairs.items()}
        rest = [at for at in range(len(found)) if at not in pairs]
        absent = [match for match in self.store if match.found is None]
        known = paired(
            [hashes_of(m.piece.source) for m in absent], [found[at].hashes for at in rest]
        )
        for number, at in enumerate(rest):
            if number in known or found[at].hashes not in outdated:
                matches[at] = absent[known[number]] if number in known else Match()
                matches[at].found = found[at]
        for match in matches.values():
            if match.found and match.wanted is None:
                match.found = match.found._replace(piece=_classified(match.found.piece))
        return [matches[at] for at in sorted(matches)]

    def _join_rewordings(self) -> None:
        missing = {m: m.piece.source for m in self.base if m.wanted and not m.found and m.is_entry}
        typed = [at for at, m in enumerate(self.file) if _is_new(m) and m.is_entry]
        above = _untouched_above(self.base) | _untouched_above(self.file)
        for at in typed if len(typed) * len(missing) <= _MOST_COMPARISONS else ():
            source, place = self.file[at].piece.source, above[self.file[at]]
            in_place = {match: text for match, text in missing.items() if above[match] is place}
            old = closest(source, missing, _ALIKE_ELSEWHERE)
            if old := old or closest(source, in_place, _ALIKE_IN_PLACE):
                del missing[old]
                old.found, self.file[at] = self.file[at].found, old

    def _join_by_place(self, side: list[Match], fits: Callable[[Match, Match], bool]) -> None:
        """Take a new piece for the missing one that had the same neighbour before or after it."""
        for step in (1, -1):
            present = set(side)
            gaps: dict[Match | None, list[Match]] = defaultdict(list)
            neighbour = None
            for match in self.base[::step]:
                if match in present:
                    neighbour = match
                else:
                    gaps[neighbour].append(match)
            neighbour = None
            for at in range(len(side))[::step]:
                new = side[at]
                is_new = new.base is None and (side is self.store or new.wanted is None)
                old = next((m for m in gaps[neighbour] if fits(new, m)), None) if is_new else None
                if old:
                    gaps[neighbour].remove(old)
                    old.found, old.wanted = new.found or old.found, new.wanted or old.wanted
                    old.pair, side[at] = max(old.pair, new.pair), old
                elif new.base:
                    neighbour = new

    def _moved(self, side: Sequence[Match]) -> list[Match]:
        rank = {match: at for at, match in enumerate(self.base)}
        known = [match for match in side if match in rank]
        steady = in_order([rank[m] for m in known], lambda at: _weight(known[at]))
        return [match for at, match in enumerate(known) if at not in steady]


def _untouched_above(side: Sequence[Match]) -> dict[Match, Match | None]:
    """For each piece, the last one before it that the file has as it was rendered."""
    above: dict[Match, Match | None] = {}
    last = None
    for match in side:
        above[match] = last
        last = match if match.base and match.found else last
    return above


def _weight(match: Match) -> int:
    """Of two pieces that changed places, the lighter is the one that was moved."""
    return 1000 if match.level else 1 if match.is_typed else 2


def _is_new(match: Match) -> bool:
    return match.base is None and match.wanted is None


def _could_replace(new: Match, old: Match) -> bool:
    same_kind = new.is_entry == old.is_entry and bool(new.level) == bool(old.level)
    return old.wanted is not None and same_kind


def _classified(piece: Piece) -> Piece:
    first = next(iter(units(piece.source.split("\n"))), None)
    return piece._replace(kind=first.kind, level=first.level) if first else piece
