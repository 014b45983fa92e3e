"""One file's three-way merge, from its bytes on disk to the bytes that a render would write."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.render import compose
from curator_tui.instructions.render.alignment import Alignment, Match
from curator_tui.instructions.render.base import FileHistory
from curator_tui.instructions.render.layout import Content
from curator_tui.instructions.render.merge import HandEdit, hand_edits, merged
from curator_tui.instructions.render.recognise import Found, Known, read_pairs
from curator_tui.instructions.render.records import Records, marks_of
from curator_tui.instructions.render.spelling import padded_like, spelled
from curator_tui.instructions.render.splice import Splicer
from curator_tui.model.positions import Piece
from curator_tui.text.markdown.document import MANAGED, Segment
from curator_tui.text.markdown.hashes import Hashes, hashed_blocks, hashes_of


class FileMerge:
    """`recorded_as` is the name under which the file was last rendered."""

    def __init__(
        self,
        name: str,
        disk: FileAccess,
        segments: Sequence[Segment],
        content: Content,
        records: Records,
        recorded_as: str,
        heir: Callable[[str], str],
        is_released: Callable[[str], bool],
    ) -> None:
        self.name, self.content, self._heir = name, content, heir
        blocks = content.blocks()
        pieces = [*content.originals, *(piece for block in blocks.values() for piece in block)]
        texts = [*(piece.source for piece in pieces), *("\n".join(s.lines) for s in segments)]
        self.history = FileHistory(records, recorded_as, lambda: texts)
        self._known = Known([*marks_of(pieces), *self.history.recent_marks])
        splicer = Splicer(segments, blocks, content.originals, self._known)
        splicer.release(is_released)
        splicer.anchor(was_rendered=bool(self.history.heads))
        self.before = splicer.segments
        self.segments, self.wanted = splicer.filled()
        self.pair_of = splicer.pair_of
        self.marks = marks_of(piece for pair in self.wanted for piece in pair)
        self._pairs = [segment.lines for segment in self.segments if segment.kind == MANAGED]
        self._has_conflicts = any(map(self._known.conflicts, self._pairs))
        has_markers = disk.read(name) is not None and any(s.kind == MANAGED for s in self.before)
        self.alignment = self._aligned(disk, has_markers)
        self.edits = hand_edits(self.alignment, with_moves=not self._has_conflicts)

    def _aligned(self, disk: FileAccess, has_markers: bool) -> Alignment:
        found = self._read(self._pairs)
        hashes = [one.hashes for one in found]
        if hashes == [mark.hashes for mark in self.marks]:
            base = self.marks
        else:
            base = self.history.base_for(hashes, disk, self.name) if has_markers else []
        is_unsure = self._has_conflicts or len(self.history.heads) != 1
        return Alignment(
            base, found, self.wanted, self._heir, self._known.owners if is_unsure else ()
        )

    def _read(self, pairs: Sequence[Sequence[str]]) -> list[Found]:
        if exact := _exactly(pairs, self.wanted):
            return exact
        expected = Counter(m.hashes for m in self.marks) | Counter(
            m.hashes for m in self.history.latest
        )
        return read_pairs(pairs, self._known, expected)

    def retyped(self, pairs: Sequence[Sequence[str]]) -> tuple[Alignment, list[HandEdit]]:
        """The edits that turn the store's version into these lines."""
        alignment = Alignment(self.marks, self._read(pairs), self.wanted, self._heir)
        return alignment, hand_edits(alignment)

    def pieces(
        self, kept: Collection[HandEdit], elsewhere: Mapping[Hashes, str]
    ) -> list[list[tuple[Match, Piece]]]:
        placed = merged(self.alignment, self.edits, kept)
        return spelled(self.alignment, placed, len(self._pairs), elsewhere)

    def filled(self, pieces: Sequence[Sequence[tuple[Match, Piece]]]) -> list[Segment]:
        """The file's segments with these pieces between the markers."""
        blocks = []
        for old, new in zip(self._pairs, pieces, strict=True):
            lines = compose.lines_of([piece for _, piece in new])
            blocks.append(
                list(old)
                if _written(old) == _written(lines) and _same_blocks(old, lines)
                else padded_like(old, lines)
            )
        filling = iter(blocks)
        return [Segment(MANAGED, next(filling)) if s.kind == MANAGED else s for s in self.segments]


def _written(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip(" \t")]


def _same_blocks(old: Sequence[str], new: Sequence[str]) -> bool:
    """Blank lines matter where they divide a paragraph."""
    if list(old) == padded_like(old, new):
        return True
    return [b.hash for b in hashed_blocks(old)] == [b.hash for b in hashed_blocks(new)]


def _exactly(pairs: Sequence[Sequence[str]], wanted: Sequence[Sequence[Piece]]) -> list[Found]:
    """A file that is just as the store has it needs no parser, and cannot be misread by one."""
    for lines, pieces in zip(pairs, wanted, strict=True):
        if list(lines) != padded_like(lines, compose.lines_of(pieces)):
            return []
    return [
        Found(piece, hashes_of(piece.source), pair)
        for pair, pieces in enumerate(wanted)
        for piece in pieces
    ]
