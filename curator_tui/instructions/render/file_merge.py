"""One file's three-way merge, from its bytes on disk to the lines that a render would write."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from curator_tui.instructions.render.hand_edits import Comparison, HandEdit
from curator_tui.instructions.render.last_render import marks
from curator_tui.instructions.render.layout import SHARED_ORDER, rendered_pieces
from curator_tui.instructions.render.reading import FilePiece, MergeInputs, pieces_by_pair, spots_in
from curator_tui.instructions.render.tracing import FileHistory, Tracer, merge_sides
from curator_tui.instructions.versions import Versions
from curator_tui.model.strings import digest
from curator_tui.model.tree import Piece, Tree
from curator_tui.text.markdown.blocks import is_blank, swallows_rest
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment
from curator_tui.text.markdown.hashes import Hashes, hashed_blocks, hashes_of
from curator_tui.text.markdown.links import is_definition

PADDED = [""]
"""A new, empty pair. Formatters put a blank line inside each marker, so we do it first."""


class FileMerge:
    """A file with its hand edits. `is_unadopted` says whether an entry's adoption was undone."""

    def __init__(
        self,
        name: str,
        segments: Sequence[Segment],
        inputs: MergeInputs,
        is_unadopted: Callable[[str], bool],
    ) -> None:
        self.name, self.inputs = name, inputs
        segments = _without_undone_adoptions(segments, inputs, is_unadopted)
        self.before = _with_markers_restored(segments, inputs)
        """The file as it is, but for markers that were lost or are no longer needed."""
        self.segments = self.before
        """The same, with a new pair of markers if it needs one."""
        if not _pairs(self.before):
            inputs.last.forget()
            self.segments = _with_new_pair(self.before) if inputs.wanted else self.before
        self.pairs = _pairs(self.segments)
        sides = [inputs.sides(lines) for lines in self.pairs]
        self.has_conflict = any(len(own) > 1 for own in sides)
        self._comparisons = [
            Comparison(name, [own[side] for own in sides], inputs)
            for side in ((0, -1) if self.has_conflict else (0,))
        ]
        self.file_pieces = [
            one for comparison in self._comparisons for one in comparison.file_pieces
        ]
        self.pair_of = inputs.pairs_of_blocks(self.file_pieces, len(self.pairs))
        self.wanted_pairs = pieces_by_pair(inputs.blocks, self.pair_of, len(self.pairs))
        self.spots = spots_in(self.wanted_pairs, inputs.tree)
        self.differences = [edit for comparison in self._comparisons for edit in comparison.edits]
        """All that differs from both the store and the last render, whoever caused it."""
        self.edits = [edit for edit in self.differences if not self._is_import(edit)]
        """What a person has to decide on. `trace` takes out what git has caused."""

    def _is_import(self, edit: HandEdit) -> bool:
        """Whether the edit only moves the import of AGENTS.md, which may stand anywhere."""
        return edit.kind == "move" and edit.piece.source == self.inputs.content.import_line

    def trace(self, versions: Versions | None, data: bytes | None) -> None:
        """Ask git where the differences came from."""
        history = FileHistory(versions, self.inputs) if versions else None
        if self.has_conflict:
            edits, stages = merge_sides(self._comparisons, history)
            self.edits = [edit for edit in edits if not self._is_import(edit)]
            self._comparisons = [*stages, *self._comparisons]
        if history and self.edits:
            self.edits = Tracer(history, self.edits).typed(None if self.has_conflict else data)
        first: dict[str, HandEdit] = {}
        for edit in (edit for edit in self.edits if edit.kind == "reword"):
            if (other := first.setdefault(edit.piece.key, edit)) is not edit:
                edit.conflicts_with, other.conflicts_with = (
                    other.fields["source"],
                    edit.fields["source"],
                )

    def marks(self) -> Iterator[str]:
        """What to log of a render. It is the store's version, also while hand edits wait."""
        for piece in (piece for pair in self.wanted_pairs for piece in pair):
            yield from marks(piece.key, hashes_of(piece.source), self.spots[piece.key])

    def reads_as_rendered(self) -> bool:
        """Whether the store's version has just the words of the last render."""
        rendered = Counter(hashes for words in self.inputs.last.words.values() for hashes in words)
        return rendered == Counter(hashes_of(piece.source) for piece in self.inputs.wanted.values())

    def once_rendered(self) -> MergeInputs:
        """What will be known of the file after a render, to compare a typed version with."""
        return MergeInputs(
            self.inputs.content, self.inputs.last.after(self.marks()), self.inputs.in_any_file
        )

    def left_over(self) -> Iterator[FilePiece]:
        """What an earlier render wrote, and the store no longer has in this file."""
        for comparison in self._comparisons:
            yield from filter(comparison.is_left_over, comparison.file_pieces)

    def with_edits(self, edits: Iterable[HandEdit]) -> tuple[Tree, list[list[Piece]]]:
        """The store's version with these hand edits in it, and the pieces of each pair."""
        edits = [*edits, *filter(self._is_import, self.differences)]
        if not edits:
            return self.inputs.tree, self.wanted_pairs
        tree, pair_of = Tree(self.inputs.tree.pieces.values()), dict(self.pair_of)
        reworded: set[str] = set()
        for edit in edits:
            for piece in (*edit.new_pieces, edit.piece):
                if piece.id not in tree.pieces:
                    tree.put(piece)
                if piece.kind == "block" and edit.in_file:
                    pair_of[piece.id] = edit.in_file.pair
            piece = tree.pieces[edit.piece.id]._replace(**edit.fields)
            if edit.kind == "reword" and piece.id in reworded:
                # Both sides of a conflict stay in the file until one is chosen.
                other, order = digest(piece.id, piece.source), f"{piece.order}00000001"
                piece = piece._replace(id=other, order=order, owner="", gap=None)
            elif edit.kind == "reword":
                reworded.add(piece.id)
            if edit.kind != "move" or all(p.id != piece.id for p in tree.ancestry(piece.parent)):
                tree.put(piece)
        # A heading stays as the file has it, even if all of its text was deleted.
        staying = {one.key for one in self.file_pieces if one.key in self.inputs.wanted}
        blocks = {block: rendered_pieces(tree, block, staying) for block in pair_of}
        return tree, pieces_by_pair(blocks, pair_of, len(self.pairs))

    def pieces_to_write(
        self, kept: Sequence[HandEdit], arriving: Mapping[Hashes, str]
    ) -> list[list[Piece]]:
        """The pieces of each pair, with the file's own bytes wherever they say the same.

        `kept` are the hand edits that still wait. `arriving` has the text that comes from other
        files, as a formatter left it there.
        """
        seen: dict[tuple[str, Hashes], FilePiece] = {}
        keys: dict[FilePiece | None, str] = {}
        for comparison in reversed(self._comparisons):
            for one in comparison.file_pieces:
                keys[one] = comparison.pieces[one].key if one in comparison.pieces else one.key
                seen[keys[one], one.hashes] = seen[keys[one], ()] = one
        absent = self._comparisons[0].absent
        style = _FileStyle(seen, keys, arriving)
        return [
            # A formatter has moved a link definition that is absent.
            style.applied_to([p for p in pair if not (p.key in absent and is_definition(p.source))])
            for pair in self.with_edits(kept)[1]
        ]

    def filled(self, pairs: Sequence[Sequence[Piece]]) -> list[Segment]:
        """The file's segments with these pieces between the markers."""
        filling = (_lines(old, pieces) for old, pieces in zip(self.pairs, pairs, strict=True))
        return [Segment(MANAGED, next(filling)) if s.kind == MANAGED else s for s in self.segments]


class _FileStyle:
    """Gives pieces the bullets and blank lines that the file uses around them."""

    def __init__(
        self,
        seen: Mapping[tuple[str, Hashes], FilePiece],
        keys: Mapping[FilePiece | None, str],
        arriving: Mapping[Hashes, str],
    ) -> None:
        self._seen, self._keys, self._arriving = seen, keys, arriving
        self._gaps: dict[tuple[str, bool], str | None] = {}
        """By key, the gap between it and a bullet that follows (True) or precedes it."""
        for one in seen.values():
            if (above := one.previous) and one.piece.is_bullet:
                self._gaps[keys[above], True] = one.piece.gap
                if above.piece.is_bullet:
                    self._gaps[keys[one], False] = one.piece.gap

    def applied_to(self, pieces: Sequence[Piece]) -> list[Piece]:
        result: list[Piece] = []
        marker = ""
        """The bullet that a formatter has given the list, if it is not the store's."""
        for piece in pieces:
            hashes, source = hashes_of(piece.source), piece.source
            if same := self._seen.get((piece.key, hashes)):
                source = same.piece.source
                marker = source[0] if piece.is_bullet and source[0] != piece.source[0] else ""
            elif marker and piece.is_bullet and source[1] == " ":
                source = marker + source[1:]  # Another bullet would start a new list.
            else:
                source = self._arriving.get(hashes, source)
            if source != piece.source:
                piece = piece._replace(source=source)
            gap = self._gap(result[-1], piece) if result else piece.gap
            result.append(piece if gap == piece.gap else piece._replace(gap=gap))
        return result

    def _gap(self, above: Piece, piece: Piece) -> str | None:
        one, before = self._seen.get((piece.key, ())), self._seen.get((above.key, ()))
        gap = piece.gap
        if one and before and self._keys.get(one.previous) == above.key:
            if (one.piece.source, before.piece.source) == (piece.source, above.source):
                return one.piece.gap
            if (one.piece.is_bullet, before.piece.is_bullet) == (piece.is_bullet, above.is_bullet):
                gap = one.piece.gap
        elif piece.is_bullet and (above.is_bullet or above.level) and not (gap and not one):
            sides = ((above.key, True), (above.key, False), (piece.key, False))
            gap = next(
                (self._gaps[s] for s in sides[: 1 if above.level else 3] if s in self._gaps), gap
            )
        if gap or (above.is_bullet and piece.is_bullet):
            return gap
        is_apart = hashes_of(f"{above.source}\n{piece.source}") == (
            *hashes_of(above.source),
            *hashes_of(piece.source),
        )
        return "" if is_apart else "\n"


def _lines(old: Sequence[str], pieces: Sequence[Piece]) -> list[str]:
    """A pair's new lines, with a blank line inside each marker that had one."""
    lead, trail = ([""] if old and is_blank(old[at]) else [] for at in (0, -1))
    if not pieces:
        return lead
    text = "\n".join(((p.gap or "") if at else "") + p.source for at, p in enumerate(pieces))
    new = [*lead, *text.split("\n"), *trail]
    if new != old and _not_blank(old) == _not_blank(new):
        # Blank lines matter only where they divide a paragraph.
        is_same = [b.hash for b in hashed_blocks(old)] == [b.hash for b in hashed_blocks(new)]
        return list(old) if is_same else new
    return list(old) if new == old else new


def _not_blank(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not is_blank(line)]


def _pairs(segments: Sequence[Segment]) -> list[Sequence[str]]:
    return [segment.lines for segment in segments if segment.kind == MANAGED]


def _without_undone_adoptions(
    segments: Sequence[Segment], inputs: MergeInputs, is_unadopted: Callable[[str], bool]
) -> list[Segment]:
    """Hand text back to the user when its adoption was undone, rather than delete it."""
    words = inputs.last.words
    unadopted = {hashes for key in words if is_unadopted(key) for hashes in words[key]}
    unadopted -= {hashes_of(piece.source) for piece in inputs.wanted.values()}
    result = []
    for kind, lines in segments:
        spans = inputs.spans(lines) if kind == MANAGED and unadopted else ()
        if not (end := max((end for _, end, hashes in spans if hashes in unadopted), default=0)):
            result.append(Segment(kind, lines))
            continue
        rest = next((at for at in range(end, len(lines)) if not is_blank(lines[at])), None)
        result.append(Segment(PLAIN, lines[0 if lines[0].strip() else 1 : rest or end]))
        result += [Segment(MANAGED, lines[rest:])] if rest else []
    return result


def _with_markers_restored(segments: Sequence[Segment], inputs: MergeInputs) -> list[Segment]:
    """Put markers back around a block whose text is there without them."""
    keys = [*inputs.wanted, *inputs.last.words]
    shared = {block.id for block in inputs.tree.blocks if block.order == SHARED_ORDER}
    # Entries that were never rendered here are not what the same words outside the markers are.
    keys = [k for k in keys if k in inputs.last.words or inputs.block_of[k] not in shared]
    missing = {inputs.block_of[key] for key in keys if key in inputs.block_of}
    if not any(kind == PLAIN and _not_blank(lines) for kind, lines in segments):
        return list(segments)
    inside = {hashes for lines in _pairs(segments) for _, _, hashes in inputs.spans(lines)}
    missing -= {inputs.block_of.get(key) for h in inside for key in inputs.keys_by_words.get(h, ())}
    result = []
    for kind, lines in segments:
        done = 0
        for block, start, end in _stretches(lines, inputs, missing) if kind == PLAIN else ():
            missing.remove(block)
            result += [Segment(PLAIN, lines[done:start]), Segment(MANAGED, lines[start:end])]
            done = end
        result.append(Segment(kind, lines[done:]))
    return result


def _stretches(
    lines: Sequence[str], inputs: MergeInputs, blocks: set[str]
) -> list[tuple[str, int, int]]:
    """Where each of these blocks stands, up to its last entry, without overlaps."""
    spans: dict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    owners = {piece.owner for piece in inputs.tree.pieces.values()}
    for start, end, hashes in inputs.spans(lines) if blocks else ():
        for key in inputs.keys_by_words.get(hashes, ()):
            if (block := inputs.block_of.get(key, "")) in blocks:
                spans[block].append((start, end, key in owners))
    found: list[tuple[str, int, int]] = []
    for block, held in spans.items():
        held = [span for span in held if not found or span[0] >= found[-1][2]]
        if ends := [end for _, end, is_entry in held if is_entry]:
            found.append((block, held[0][0], ends[-1]))
    return found


def _with_new_pair(segments: Sequence[Segment]) -> list[Segment]:
    """A pair at the end of the file, or before an unclosed fence that would swallow it."""
    segments, after = list(segments), list[Segment]()
    if segments and (unclosed := swallows_rest(segments[-1].lines)) and unclosed.map:
        kind, lines = segments.pop()
        at = unclosed.map[0] if kind == PLAIN else 0
        segments.append(Segment(kind, lines[:at]))
        after = [Segment(kind, lines[at:])]
    before = [line for segment in segments for line in segment.lines]
    gap = [Segment(PLAIN, [""])] if before and not is_blank(before[-1]) else []
    return [*segments, *gap, Segment(MANAGED, PADDED), *after]
