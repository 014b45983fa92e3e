"""Working out the positions that make a file read in a given order, changing as few as possible."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile

from curator_tui.instructions.outline import Outline
from curator_tui.instructions.render import compose
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.layout import Content, Slot, source_at
from curator_tui.instructions.render.wording import is_verbatim, says
from curator_tui.model.entry import Entry
from curator_tui.model.positions import SHARED_BLOCK, Piece, Position
from curator_tui.model.strings import digest
from curator_tui.text.markdown.blocks import heading_title, is_bullet
from curator_tui.text.markdown.hashes import hashes_of
from curator_tui.text.sequences import in_order

_FINEST_STEP = 1e-9
_Key = tuple[float, float]


def unplaced(piece: Piece) -> Piece:
    """A piece that is new to a file."""
    return piece._replace(block=SHARED_BLOCK, order=0)


def _key(piece: Piece) -> _Key:
    return piece.block, piece.order


class Arrangement:
    """One file's positions. `entries` are as they will be once the change is made."""

    def __init__(
        self,
        name: str,
        merge: FileMerge | None,
        outline: Outline | None,
        entries: Mapping[str, Entry],
    ) -> None:
        self._name, self._outline, self._entries = name, outline, entries
        content = merge.content if merge else Content()
        self.header, self.forwarded = tuple(content.header), content.forwarded
        self._pair_of = merge.pair_of if merge else {}
        self._shown = [piece for pair in (merge.wanted if merge else ()) for piece in pair]
        self._slots = sorted(content.slots, key=lambda s: (self._pair(s.piece), _key(s.piece)))
        self._by_key = {_key(slot.piece): slot for slot in reversed(self._slots)}
        self._new_block = max((slot.piece.block for slot in self._slots), default=0) + 1

    def _pair(self, piece: Piece) -> int:
        return self._pair_of.get(piece.block, 0)

    def positions(self, pairs: Sequence[Sequence[Piece]]) -> dict[str, list[Position]]:
        """By entry, its positions in this file."""
        pairs = [*pairs[:-1], self._without_shared_end(pairs[-1])] if pairs else []
        found: dict[str, list[Position]] = defaultdict(list)
        for pair, slots in enumerate(self._with_hidden(pairs)):
            for holder, position in self._positions(pair, self._numbered(pair, slots)):
                header = () if found else self.header
                found[holder].append(position._replace(forwarded=self.forwarded, header=header))
        return found

    def _without_shared_end(self, pieces: Sequence[Piece]) -> Sequence[Piece]:
        """Shared entries that stand as a render would put them need no positions."""

        def shape(some: Sequence[Piece]) -> list[object]:
            return [piece.owner or hashes_of(piece.source) for piece in some]

        def end(some: Sequence[Piece]) -> list[Piece]:
            return list(takewhile(lambda piece: piece.block == SHARED_BLOCK, reversed(some)))[::-1]

        usual, first = end(self._shown), len(pieces) - len(end(pieces))
        for start in (
            at for at in range(first, len(pieces)) if at == first or not pieces[at].owner
        ):
            owners = {"", *(piece.owner for piece in pieces[start:])}
            left = [
                piece if piece.owner in owners else piece._replace(source="") for piece in usual
            ]
            if shape(compose.surviving(left)) == shape(pieces[start:]):
                return pieces[:start]
        return pieces

    def _with_hidden(self, pairs: Sequence[Sequence[Piece]]) -> Iterator[list[Slot]]:
        """Retired entries and their emptied headings keep their places, for the day they return."""
        listed = {_key(piece) for pieces in pairs for piece in pieces}
        shown = {_key(piece) for piece in self._shown}
        staying = {piece.owner for pieces in pairs for piece in pieces}
        leaving = {piece.owner for piece in self._shown if piece.owner} - staying
        hidden: dict[object, list[Slot]] = defaultdict(list)
        for pair, slots in groupby(self._slots, lambda slot: self._pair(slot.piece)):
            anchor: object = pair
            for slot in slots:
                key = _key(slot.piece)
                is_first = self._by_key[key] is slot
                if is_first and key in listed:
                    anchor = key
                elif not (is_first and key in shown) and slot.piece.owner not in leaving:
                    hidden[anchor].append(slot)
        before = dict(zip(map(_key, self._shown[1:]), map(_key, self._shown), strict=False))
        for pair, pieces in enumerate(pairs):
            result: list[Slot] = []
            waiting = hidden[pair]
            for at, piece in enumerate(pieces):
                # A hidden heading must not come to stand over visible text.
                while waiting and (
                    not waiting[0].piece.level or 0 < piece.level <= waiting[0].piece.level
                ):
                    result.append(waiting.pop(0))
                is_in_place = before.get(_key(piece)) == (_key(pieces[at - 1]) if at else None)
                result += self._slots_for(pieces, at, keeps_gap=is_in_place)
                waiting = hidden.pop(_key(piece), []) + waiting
            yield result + waiting

    def _slots_for(self, pieces: Sequence[Piece], at: int, *, keeps_gap: bool) -> list[Slot]:
        piece = pieces[at]
        old = self._by_key.get(_key(piece))
        in_a_list = at and is_bullet(piece) and is_bullet(pieces[at - 1])
        gap = old.piece.gap if old and keeps_gap else piece.gap if in_a_list else "\n"
        if (
            old
            and old.piece.owner == piece.owner
            and hashes_of(self._source(old)) == hashes_of(piece.source)
        ):
            return [old._replace(piece=old.piece._replace(gap=gap))]
        piece = piece._replace(gap=gap, says="")
        if piece.owner:
            entry = self._entries[piece.owner]
            piece = piece if is_verbatim(entry, piece.source) else piece._replace(says=says(entry))
            # A predecessor keeps a place too, in case its successor is undone.
            kept = [old] if old and old.holder not in ("", piece.owner) else []
            return [*kept, Slot(unplaced(piece) if kept else piece, piece.owner)]
        following = takewhile(lambda later: not 0 < later.level <= piece.level, pieces[at + 1 :])
        is_empty = piece.level and not any(later.owner for later in following)
        return [Slot(piece._replace(kind="fixed") if is_empty else piece)]

    def _source(self, slot: Slot) -> str:
        if not slot.holder:
            return slot.piece.source
        holder = self._entries[slot.holder]
        headings = next((p.headings for p in holder.positions if p.path == self._name), ())
        return source_at(self._entries[slot.piece.owner], Position("", slot.piece, headings))

    def _numbered(self, pair: int, slots: Sequence[Slot]) -> list[Slot]:
        """Give a block and an order to what is new or has moved."""
        old = [
            at
            for at, s in enumerate(slots)
            if s.piece.block != SHARED_BLOCK and self._pair(s.piece) == pair
        ]
        rank = {
            key: number for number, key in enumerate(sorted(_key(slots[at].piece) for at in old))
        }
        steady = {old[n] for n in in_order([rank[_key(slots[at].piece)] for at in old])}
        result = list(slots)
        for is_steady, group in groupby(range(len(slots)), steady.__contains__):
            run = [] if is_steady else list(group)
            if run and not self._fill_in(pair, result, run):
                block = result[min(steady)].piece.block
                return [_at(slot, block, order) for order, slot in enumerate(slots, start=1)]
        return result

    def _fill_in(self, pair: int, slots: list[Slot], run: Sequence[int]) -> bool:
        """False if there is no room left between the neighbours."""
        low = slots[run[0] - 1].piece if run[0] else None
        high = slots[run[-1] + 1].piece if run[-1] + 1 < len(slots) else None
        known = (
            block for block, at in self._pair_of.items() if at == pair and block != SHARED_BLOCK
        )
        block = low.block if low else high.block if high else next(known, self._new_block + pair)
        start = low.order if low else high.order - 1 if high else 0
        room = high.order - start if high and high.block == block else 1
        # Two branches that add in one place must not get the same numbers, or interleave.
        first = slots[run[0]].piece
        offset = 0.01 + 0.08 * int(digest(first.owner, first.source)[:6], 16) / 16**6
        step = room * 0.001 / len(run) if low or high else 1
        for number, at in enumerate(run):
            slots[at] = _at(slots[at], block, round(start + room * offset + step * number, 12))
        return step > _FINEST_STEP

    def _positions(self, pair: int, slots: Sequence[Slot]) -> Iterator[tuple[str, Position]]:
        trail = self._outline.headings_above(pair) if self._outline else []
        for _, group in groupby(slots, lambda slot: slot.piece.block):
            found: list[tuple[str, Position]] = []
            frame: list[Piece] = []
            for piece, holder in group:
                if piece.level:
                    title = heading_title(piece.source.split("\n"))
                    trail = [
                        *(above for above in trail if above[0] < piece.level),
                        (piece.level, title),
                    ]
                if holder:
                    titles = tuple(title for _, title in trail)
                    found.append(
                        (
                            holder,
                            Position(
                                self._name, piece._replace(owner=holder), titles, tuple(frame)
                            ),
                        )
                    )
                frame = [] if holder else [*frame, piece]
            if frame and found:
                holder, last = found.pop()
                found.append((holder, last._replace(frame=(*last.frame, *frame))))
            elif any(piece.kind == "fixed" for piece in frame) and (holder := self._any_holder()):
                vacated = Piece("", "vacated", block=frame[0].block, owner=holder)
                found.append((holder, Position(self._name, vacated, frame=tuple(frame))))
            yield from found

    def _any_holder(self) -> str:
        holders = (*(slot.holder for slot in self._slots), *(piece.owner for piece in self._shown))
        return next(filter(None, holders), "")


def _at(slot: Slot, block: float, order: float) -> Slot:
    return slot._replace(piece=slot.piece._replace(block=block, order=order))
