"""Turning what someone changed between our markers into proposals."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from curator_tui.instructions.render.records import Hashes, Known, Record, hashes_of
from curator_tui.instructions.render.wording import read_back
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.links import inherited
from curator_tui.model.positions import SHARED_BLOCK, Piece, Position
from curator_tui.model.strings import digest
from curator_tui.text.markdown import regions
from curator_tui.text.markdown.blocks import heading_title, split_bullet, units
from curator_tui.text.similarity.measure import closest

_ALIKE = 0.55


class Proposal(NamedTuple):
    id: str
    """Derived from the edit, so that seeing it again proposes nothing more."""
    file: str
    values: Values


class _Stray(NamedTuple):
    """Text between the markers that no render put there."""

    piece: Piece
    after: Hashes | None
    before: Hashes | None


class HandEdits:
    def __init__(
        self,
        name: str,
        known: Known,
        records: Sequence[Record],
        wanted: Sequence[Piece],
        entries: Mapping[str, Entry],
    ) -> None:
        self._name = name
        self._known = known
        self._records = records
        self._wanted = wanted
        self._entries = entries
        self._index = {hashes_of(piece.source): at for at, piece in enumerate(wanted)}
        self._by_owner = {piece.owner: at for at, piece in enumerate(wanted) if piece.owner}
        self._present: set[Hashes] = set()

    def find(self, pairs: Sequence[Sequence[str]]) -> list[Proposal]:
        found = (
            stray for lines in pairs for side in self._sides(lines) for stray in self._scan(side)
        )
        strays = list({stray.piece.source: stray for stray in found}.values())
        base = min(self._records, key=self._distance, default=Record("", []))
        intact = {owner for hashes in self._present for owner in self._known.owners[hashes]}
        missing = {
            owner: self._wanted[self._by_owner[owner]]
            for owner, _ in (base.pieces if pairs else ())
            if owner in self._by_owner and owner not in intact
        }
        edited = {stray: old for old, stray in self._pair_up(missing, list(strays))}
        proposals = [self._edit(old, stray) for stray, old in edited.items()]
        proposals += self._additions(list(self._added(strays, edited)))
        return proposals + [self._deletion(self._entries[owner], base) for owner in missing]

    def _sides(self, lines: Sequence[str]) -> list[Sequence[str]]:
        """Each side of a merge conflict as a text of its own."""
        if not regions.conflicts(lines):
            return [lines]
        # An adopted entry may show conflict markers as an example.
        ours = {at for span in self._known.spans(lines) for at in range(span.start, span.end)}
        conflicts = regions.conflicts(lines, ours)
        marked = {at for conflict in conflicts for at in range(conflict.start, conflict.end)}
        taken = ({at for c in conflicts for at in getattr(c, side)} for side in ("ours", "theirs"))
        return [
            [x for at, x in enumerate(lines) if at in side or at not in marked] for side in taken
        ]

    def _scan(self, lines: Sequence[str]) -> Iterator[_Stray]:
        done, after = 0, None
        for span in (*self._known.spans(lines), None):
            stretch = lines[done : span.start if span else len(lines)]
            end = 0
            for unit in units(stretch) if any(stretch) else ():
                source = "\n".join(stretch[unit.start : unit.end])
                piece = Piece(source, level=unit.level, gap=("\n" if unit.start > end else ""))
                if source.strip():
                    yield _Stray(piece, after, span.print if span else None)
                end = unit.end
            if span:
                done, after = span.end, span.print
                self._present.add(span.print)

    def _distance(self, record: Record) -> int:
        return len(self._present ^ {hashes for _, hashes in record.pieces})

    def _pair_up(
        self, missing: dict[str, Piece], strays: list[_Stray]
    ) -> Iterator[tuple[Piece, _Stray]]:
        """Take out of both each missing entry and the stray text that is its new wording."""
        for by_place in (False, True):
            for stray in [stray for stray in strays if not stray.piece.level]:
                owner = self._in_place_of(stray) if by_place else self._most_like(stray, missing)
                if owner in missing:
                    strays.remove(stray)
                    yield missing.pop(owner or ""), stray

    def _most_like(self, stray: _Stray, missing: Mapping[str, Piece]) -> str | None:
        sources = {owner: piece.source for owner, piece in missing.items()}
        return closest(stray.piece.source, sources, _ALIKE)

    def _in_place_of(self, stray: _Stray) -> str | None:
        at = self._position(stray.after, -1) + 1
        fits = self._position(stray.before, len(self._wanted)) == at + 1
        return self._wanted[at].owner if fits else None

    def _position(self, hashes: Hashes | None, otherwise: int) -> int:
        if hashes is None:
            return otherwise
        by_owner = (self._by_owner.get(owner) for owner in sorted(self._known.owners[hashes]))
        return self._index.get(hashes, next((at for at in by_owner if at is not None), otherwise))

    def _added(self, strays: Sequence[_Stray], edited: Mapping[_Stray, Piece]) -> Iterator[_Stray]:
        """The other strays, each set after the edited entry or heading that comes before it."""
        passed: dict[tuple[Hashes | None, Hashes | None], Hashes] = {}
        for stray in strays:
            gap = (stray.after, stray.before)
            placed = stray._replace(after=passed.get(gap, stray.after))
            if stray not in edited:
                yield placed
            if old := edited.get(stray) or self._renamed(placed):
                passed[gap] = hashes_of(old.source)

    def _renamed(self, stray: _Stray) -> Piece | None:
        """The heading that is missing where this one stands."""
        start = self._position(stray.after, -1) + 1
        between = self._wanted[start : self._position(stray.before, len(self._wanted))]
        gone = (p for p in between if p.level and hashes_of(p.source) not in self._present)
        return next(gone, None) if stray.piece.level else None

    def _edit(self, piece: Piece, stray: _Stray) -> Proposal:
        old = self._entries[piece.owner]
        values = inherited(old) | {"why": old.why, "shared": old.field("shared")}
        values |= read_back(old, split_bullet(stray.piece.source)[1])
        if piece.block != SHARED_BLOCK:
            values["homes"] = [
                Position(self._name, piece._replace(source=stray.piece.source)).record()
            ]
        return self._proposal(stray.piece.source, values | {"lane": old.lane, "supersedes": old.id})

    def _additions(self, strays: Sequence[_Stray]) -> Iterator[Proposal]:
        title = None
        for number, stray in enumerate(strays):
            source = stray.piece.source
            values: Values = {"lane": "rule", "text": split_bullet(source)[1]}
            if place := self._place(stray, (number + 1) / (len(strays) + 1)):
                values |= {"shared": False, "homes": [Position(self._name, place).record()]}
            elif stray.piece.level and not title and strays[number + 1 :]:
                # The shared section has headings of its own, so this one titles what follows.
                title = heading_title([source])
                continue
            yield self._proposal(source, values | {"title": title})
            title = None

    def _place(self, stray: _Stray, share: float) -> Piece | None:
        """Where it was typed, if that is among adopted text."""
        if (heading := self._renamed(stray)) and heading.block != SHARED_BLOCK:
            return heading._replace(source=stray.piece.source, level=stray.piece.level)
        at = self._position(stray.after, -1)
        previous = self._wanted[at] if at >= 0 else None
        at = at + 1 if previous else self._position(stray.before, 0)
        following = self._wanted[at] if at < len(self._wanted) else None
        neighbour = previous or following
        if neighbour is None or neighbour.block == SHARED_BLOCK:
            return None
        in_block = following is not None and following.block == neighbour.block
        high = following.order if following and in_block else neighbour.order + 1
        low = previous.order if previous else high - 1
        # Retired entries keep whole-numbered places in between, which must stay theirs.
        order = low + (min(high, int(low) + 1) - low) * share
        return stray.piece._replace(block=neighbour.block, order=order)

    def _proposal(self, source: str, values: Values) -> Proposal:
        marks = {"status": "proposed", "hand_edit": {"path": self._name}}
        return Proposal(
            digest("hand edit", self._name, *hashes_of(source)), self._name, values | marks
        )

    def _deletion(self, old: Entry, base: Record) -> Proposal:
        values: Values = {"lane": old.lane, "text": old.text, "title": f"Remove: {old.headline}"}
        proposal = self._proposal("", values | {"removes": old.id})
        return proposal._replace(id=digest("hand deletion", old.id, base.change))
