"""Hand edits: where a version of a file differs both from the last render and from the store.

Each is an edit to the tree. Render applies it to its own copy while it waits, which keeps the words
in the file. Approving it writes that same edit to the store.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from curator_tui.instructions.render.layout import LAST_BLOCK_ORDER
from curator_tui.instructions.render.reading import (
    ALIKE_IN_PLACE,
    FilePiece,
    MergeInputs,
    Pairs,
    match_rewordings,
    pieces_by_pair,
    read,
    spots_in,
)
from curator_tui.instructions.versions import FileCommit
from curator_tui.model.strings import digest
from curator_tui.model.tree import Fields, Piece, with_gap
from curator_tui.text.markdown.hashes import Hashes, hashes_of
from curator_tui.text.markdown.links import is_definition
from curator_tui.text.similarity.measure import closest

EditSignature = tuple[object, ...]
"""What tells that two versions of a file have the same edit. It is one of:

    ("typed", the words' hashes, which copy of them, the heading if they are old words)
    ("moved", the piece's key, its new heading)
    ("absent", the piece's key)
"""


@dataclass(eq=False)
class HandEdit:
    """One difference, about one piece."""

    kind: Literal["add", "reword", "delete", "move"]
    signature: EditSignature
    piece: Piece
    """The piece as the store has it, or the new one."""
    fields: Fields = field(default_factory=dict)
    """What the edit sets on it."""
    in_file: FilePiece | None = None
    """The piece as the file has it. None for a deletion."""
    new_headings: Sequence[FilePiece] = ()
    """The new headings over it, the outermost first."""
    new_pieces: Sequence[Piece] = ()
    """The pieces of those headings, after their block if that is new too."""
    rewords: str = ""
    """The entry for which it has new words."""
    is_new_text: bool = False
    """Whether it has words that Curator has never written into this file."""
    is_copy: bool = False
    """Whether the file has the same words in another piece."""
    conflicts_with: str = ""
    """The other wording, if the store or another edit has changed the same words.

    For an addition, those of the entry that it rewords and that the store has retired.
    """
    commit: FileCommit | None = None

    @property
    def is_entry(self) -> bool:
        return self.piece.kind == "entry"


class Comparison:
    """One version of a file, lined up with the store and the last render.

    Only the keys in `may_miss` are taken to be deleted or reworded, if it is given.
    """

    def __init__(
        self, name: str, pairs: Pairs, inputs: MergeInputs, may_miss: Container[str] | None = None
    ) -> None:
        self._name, self._inputs, self._last = name, inputs, inputs.last
        self.file_pieces = read(pairs, inputs)
        self.pair_of = inputs.pairs_of_blocks(self.file_pieces, len(pairs))
        wanted = pieces_by_pair(inputs.blocks, self.pair_of, len(pairs))
        self.spots = spots_in(wanted, inputs.tree)
        """Where the store puts each piece."""
        self._exact = {one for one in self.file_pieces if one.key}
        self.absent = self._last.words.keys() - {one.key for one in self.file_pieces}
        """The pieces that were rendered, and of which it has no known wording."""
        self._missing = {
            key: piece
            for key in self._last.words
            if key in self.absent and (may_miss is None or key in may_miss)
            if (piece := inputs.wanted.get(key) or inputs.in_any_file.get(key))
        }
        match_rewordings(
            self.file_pieces, [p for pair in wanted for p in pair], self._missing, inputs
        )
        self.pieces: dict[FilePiece, Piece] = {}
        """For all that stays in the file, its piece in the tree."""
        self._new_ids: set[str] = set()
        self._floating: set[FilePiece] = set()
        """What gets its place from the file, and not from the store."""
        self._find_pieces()
        self.edits = [*self._typed(), *self._deleted()]

    @property
    def signatures(self) -> set[EditSignature]:
        return {edit.signature for edit in self.edits} | {("absent", key) for key in self.absent}

    def is_left_over(self, one: FilePiece) -> bool:
        """Whether it is there only because an earlier render put it there."""
        is_unwanted = bool(one.key) and one.key not in self._inputs.wanted
        return is_unwanted and not (self._is_typed(one) or self._was_moved_twice(one))

    def _was_moved_twice(self, one: FilePiece) -> bool:
        """By hand to another heading, and in the store to another file."""
        rendered = self._last.parents(one.key)
        is_away = one.key not in self._inputs.wanted and self._inputs.in_another_file(one.hashes)
        # An extracted section leaves a heading behind, which is another piece with the same words.
        alike = self._last.ever_rendered.get(one.parent.hashes, ()) if one.parent else ()
        return bool(is_away and rendered) and rendered.isdisjoint([one.parent_key, *alike])

    def _is_typed(self, one: FilePiece) -> bool:
        """Whether its words are neither those of the last render nor the store's."""
        rendered, piece = self._last.words.get(one.key), self._inputs.wanted.get(one.key)
        if one.key and not (rendered or piece or self._inputs.is_new(one.hashes)):
            return False  # One branch retired it, and another moved it.
        return one.hashes not in (rendered or ()) and not (
            piece and hashes_of(piece.source) == one.hashes
        )

    def _find_pieces(self) -> None:
        """Give each piece of the file its piece in the tree, with the place that the file has."""
        inputs, taken = self._inputs, set[str]()
        for one in self.file_pieces:
            if (piece := inputs.wanted.get(one.key)) and one.key not in taken:
                self.pieces[one] = piece
                taken.add(one.key)
        # A heading that is hidden, or that another has replaced with the same words, is not new.
        spare = defaultdict(list)
        for piece in inputs.tree.pieces.values():
            if piece.kind == "heading" and piece.id not in taken:
                spare[hashes_of(piece.source)].append(piece)
        for one in self.file_pieces:
            parent = self.pieces.get(one.parent) if one.parent else None
            for piece in spare.get(one.hashes, ()) if one not in self.pieces else ():
                is_at_top = inputs.tree.pieces[piece.parent].kind == "block"
                if piece.id not in taken and (is_at_top or (parent and piece.parent == parent.id)):
                    self.pieces[one] = piece
                    taken.add(piece.id)
                    break
        self._floating = {one for one in self.file_pieces if self._needs_a_place(one)}
        for one in reversed(self.file_pieces):
            if one in self._floating and one.parent and one.parent not in self.pieces:
                self._floating.add(one.parent)
        siblings: dict[object, list[FilePiece]] = defaultdict(list)
        for one in self.file_pieces:
            if one in self._floating or self._stays_under(one):
                siblings[one.parent or one.pair, bool(one.piece.level)].append(one)
        for group in siblings.values():
            self._floating.update(self._reordered([o for o in group if o not in self._floating]))
            self._place(group)

    def _needs_a_place(self, one: FilePiece) -> bool:
        """Whether it is new, or was moved by hand to another heading or pair of markers."""
        if one not in self.pieces:
            return not self.is_left_over(one) and not self._is_rival(one)
        if one.key not in self._inputs.wanted:
            return False
        if one.piece.source.strip() == self._inputs.content.import_line:
            return True
        rendered, wanted = self._last.parents(one.key), self.spots[one.key].parent
        if one.parent is None and not wanted:
            in_other_pair = self.pair_of[self._inputs.block_of[one.key]] != one.pair
            return in_other_pair and self._last.spots.get(one.key) == {self.spots[one.key]}
        return one.parent_key not in rendered and not self._stays_under(one)

    def _is_rival(self, one: FilePiece) -> bool:
        """Whether it is a second rewording of an entry, from the other side of a conflict."""
        return one.key in self._inputs.wanted and one not in self.pieces

    def _stays_under(self, one: FilePiece) -> bool:
        """Whether the store has it under the same heading as the file."""
        spot = self.spots.get(self.pieces[one].key) if one in self.pieces else None
        if spot is None or (one.parent and one.parent not in self.pieces):
            return False
        return spot.parent == (self.pieces[one.parent].key if one.parent else "")

    def _reordered(self, siblings: Sequence[FilePiece]) -> list[FilePiece]:
        """Those that were moved by hand among the others under one heading."""
        wanted = [self.spots[self.pieces[one].key].order for one in siblings]
        if wanted == sorted(wanted):
            return []
        rendered = {
            one: spot.order
            for one in siblings
            if len(spots := self._last.spots.get(one.key, ())) == 1
            for spot in spots
            if spot.parent == one.parent_key
        }
        steady = in_order(list(rendered.values()))
        return [one for at, one in enumerate(rendered) if at not in steady]

    def _place(self, siblings: Sequence[FilePiece]) -> None:
        """Give the floating ones a parent and an order, directly after what they follow."""
        tree, first = self._inputs.tree, siblings[0]
        if not any(one in self._floating for one in siblings):
            return
        steady = next((self.pieces[one] for one in siblings if one not in self._floating), None)
        parent = self.pieces[first.parent].id if first.parent else self._block(first, steady)
        above = () if first.parent else steady.above if steady else self._above(parent)
        place = Piece(parent=parent, level=first.piece.level, above=above)
        for is_floating, group in groupby(siblings, self._floating.__contains__):
            run = list(group)
            if not is_floating:
                place = self.pieces[run[-1]]
                continue
            pieces = [self.pieces.get(one) or self._new_piece(one, place.parent) for one in run]
            orders = tree.orders_after(place, [piece.id for piece in pieces])
            for one, piece, order in zip(run, pieces, orders, strict=True):
                piece = piece._replace(parent=place.parent, order=order, above=place.above)
                previous = one.previous.piece if one.previous else None
                self.pieces[one] = with_gap(piece, one.piece.gap or "", previous)

    def _block(self, one: FilePiece, sibling: Piece | None) -> str:
        """The block for text that is under no heading."""
        in_pair = (block for block, pair in self.pair_of.items() if pair == one.pair)
        return sibling.parent if sibling else next(in_pair, digest("typed", *one.hashes))

    def _above(self, block: str) -> Sequence[str]:
        return next((piece.above for piece in self._inputs.tree.children(block)), ())

    def _new_piece(self, one: FilePiece, parent: str) -> Piece:
        piece_id = self._inputs.tree.unused_id(parent, *one.hashes)
        while piece_id in self._new_ids:
            piece_id = self._inputs.tree.unused_id(piece_id)
        self._new_ids.add(piece_id)
        return one.piece._replace(id=piece_id)

    def _typed(self) -> Iterator[HandEdit]:
        """The additions, rewordings and moves."""
        inputs, copies = self._inputs, Counter[Hashes]()
        # The headings that something was put under: anything, or text that the store has.
        over_any = {one.parent for one in self._floating}
        over_old = {one.parent for one in self._floating if one.key in inputs.wanted}
        for one in self.file_pieces:
            if (piece := self.pieces.get(one) or inputs.wanted.get(one.key)) is None:
                continue
            is_new = piece.id in self._new_ids
            if one in self._floating and not is_new:
                signature = ("moved", one.key, self._heading_over(one))
                yield self._move(signature, one, inputs.tree.pieces[piece.id], to=piece)
            # A new heading over new text is a part of that text's edits.
            is_implied = piece.level and piece.key != one.key and one in over_any
            if is_implied and not (is_new and one in over_old):
                continue
            if (is_new or self._is_typed(one)) and not self.is_left_over(one):
                copies[one.hashes] += 1
                yield self._typed_words(
                    one, piece, copies[one.hashes], is_empty=one not in over_any
                )

    def _typed_words(self, one: FilePiece, piece: Piece, copy: int, *, is_empty: bool) -> HandEdit:
        """The edit for words that no render wrote here.

        `copy` counts the places where they were typed. `is_empty`: no text was put under them.
        """
        inputs = self._inputs
        # Old words that stand under another heading were put there by hand.
        is_old = not (inputs.is_new(one.hashes) or one in self._exact)
        is_returning = is_old or self._was_moved_twice(one)
        signature = ("typed", one.hashes, copy, is_returning and one.parent and one.parent.hashes)
        if is_returning and (away := inputs.in_another_file(one.hashes)):
            return self._move(signature, one, away, to=piece)
        if one.key in inputs.wanted:
            words = {"source": one.piece.source, "level": one.piece.level}
            edit = self._edit("reword", signature, one, inputs.wanted[one.key], words)
            edit.conflicts_with = self._unrendered_words(piece)
        else:
            kept = {"keep": True, "gone": False} if piece.level and is_empty else {}
            edit = self._edit("add", signature, one, piece, kept)
            edit.is_copy = one.hashes in inputs.keys_by_words or copy > 1
            edit.conflicts_with = self._retired_words_like(one)
        edit.rewords = one.key if one.key in inputs.in_any_file else ""
        edit.is_new_text = inputs.is_new(one.hashes)
        return edit

    def _move(self, signature: EditSignature, one: FilePiece, piece: Piece, to: Piece) -> HandEdit:
        place = {name: getattr(to, name) for name in ("parent", "order", "above", "gap")}
        return self._edit("move", signature, one, piece, place)

    def _unrendered_words(self, piece: Piece) -> str:
        """Its words, if the store has changed them since the last render."""
        is_rendered = hashes_of(piece.source) in self._last.words.get(piece.key, ())
        return "" if is_rendered else piece.source

    def _retired_words_like(self, one: FilePiece) -> str:
        """The words that it seems to replace, if they were retired since the last render."""
        keys = self.absent - self._inputs.in_any_file.keys() if not one.key else ()
        near = {key for key in keys if one.parent_key in self._last.parents(key)}
        pieces = self._inputs.tree.pieces.values() if near else ()
        texts = {piece.source: piece.source for piece in pieces if piece.owner in near}
        return closest(one.piece.source, texts, ALIKE_IN_PLACE) or ""

    def _heading_over(self, one: FilePiece) -> object:
        """What names a piece's heading in a signature, whether or not that counts as reworded."""
        if (heading := one.parent) not in self._exact:
            return heading and heading.hashes
        # Before and after an extract, the heading is another piece with the same words.
        piece = self.pieces[heading]
        return heading.key if piece.id in self._new_ids else piece.key

    def _edit(
        self,
        kind: Literal["add", "reword", "move"],
        signature: EditSignature,
        one: FilePiece,
        piece: Piece,
        fields: Fields,
    ) -> HandEdit:
        new_headings: list[FilePiece] = []
        above = one.parent if kind != "reword" else None
        while above and self.pieces[above].id in self._new_ids:
            new_headings.insert(0, above)
            above = above.parent
        new = [self.pieces[heading] for heading in new_headings]
        top = fields.get("parent", piece.parent) if not new else new[0].parent
        if top not in self._inputs.tree.pieces:
            new.insert(0, Piece(top, "block", order=LAST_BLOCK_ORDER, files={self._name: ()}))
        return HandEdit(kind, signature, piece, fields, one, new_headings, new)

    def _deleted(self) -> Iterator[HandEdit]:
        inputs = self._inputs
        staying = {self.pieces[one].id for one in self.file_pieces if one in self.pieces}
        present = {one.hashes for one in self.file_pieces}
        emptied = {piece.parent for key, piece in inputs.wanted.items() if key in self._missing}
        left = {inputs.tree.pieces[key].parent for key in staying - self._new_ids}
        for key, piece in self._missing.items():
            # A heading goes with the last of its text, and formatters move link definitions.
            is_implied = piece.id in emptied - left and not piece.keep
            is_ours = is_definition(piece.source) or piece.source == inputs.content.import_line
            if piece.id not in staying and not (is_implied or is_ours):
                edit = HandEdit("delete", ("absent", key), piece, {"gone": True})
                edit.is_copy = hashes_of(piece.source) in present
                edit.conflicts_with = self._unrendered_words(piece) if piece.owner else ""
                yield edit


def in_order(ranks: Sequence[str]) -> set[int]:
    """The largest set of indexes whose ranks never fall. The others are what has moved."""
    ends: list[tuple[str, int]] = []
    before: dict[int, int | None] = {}
    for at, rank in enumerate(ranks):
        length = bisect_left(ends, (rank, at))
        before[at] = ends[length - 1][1] if length else None
        ends[length : length + 1] = [(rank, at)]
    kept, last = set(), ends[-1][1] if ends else None
    while last is not None:
        kept.add(last)
        last = before[last]
    return kept
