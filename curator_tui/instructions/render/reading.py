"""Reading the text between a file's markers back into pieces, and telling which piece each is.

The file has no ids, and its markers no names. A piece is known by the hashes of its words, and a
block by the pieces in it.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import cast

from curator_tui.instructions.render.last_render import LastRender, Spot
from curator_tui.instructions.render.layout import SHARED_ORDER, FileContent, rendered_pieces
from curator_tui.model.tree import Piece, PieceKind, Tree, nest
from curator_tui.text.markdown.blocks import is_blank, units
from curator_tui.text.markdown.document import find_conflicts
from curator_tui.text.markdown.hashes import Hashes, hashed_blocks, hashes_of
from curator_tui.text.similarity.measure import closest

Pairs = Sequence[Sequence[str]]
"""The lines between each of a file's pairs of markers."""

ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.55, 0.8
_MOST_COMPARISONS = 40_000
_NEARBY = 8


@dataclass(eq=False)
class FilePiece:
    """A piece as a file has it."""

    piece: Piece
    """Only its kind, source, level and gap."""
    hashes: Hashes
    pair: int
    key: str = ""
    """Which piece it is. Empty for new text."""
    parent: "FilePiece | None" = None
    previous: "FilePiece | None" = None

    @property
    def parent_key(self) -> str | None:
        """None under a new heading."""
        return (self.parent.key or None) if self.parent else ""


class MergeInputs:
    """All that Curator knows of one file: the store's version, and the last render.

    `in_any_file` has the entries that are rendered in any file. `recorded` has the hand edits that
    are in the inbox already, so that they go on being read in the same way.
    """

    def __init__(
        self,
        content: FileContent,
        last: LastRender,
        in_any_file: Mapping[str, Piece],
        recorded: Iterable[tuple[Hashes, str]] = (),
    ) -> None:
        self.content, self.last = content, last
        self.in_any_file = in_any_file
        self.recorded = list(recorded)
        """For each, the words typed and the entry that they replace. Either may be empty."""
        self.tree = Tree(content.pieces.values())
        self.blocks = {block.id: rendered_pieces(self.tree, block.id) for block in self.tree.blocks}
        self.wanted = {piece.key: piece for pieces in self.blocks.values() for piece in pieces}
        """By key, the pieces that the store wants in this file."""
        self.block_of = {p.key: block for block in self.blocks for p in self.tree.under(block)}
        self.block_of |= {p.key: block for block, pieces in self.blocks.items() for p in pieces}
        self.keys_by_words: dict[Hashes, list[str]] = defaultdict(list)
        """By wording, the pieces that were last rendered so, and then those that are to be."""
        for key in (*(k for k in self.wanted if k in last.words), *last.words.keys() - self.wanted):
            for hashes in last.words[key]:
                self.keys_by_words[hashes].append(key)
        for key, piece in self.wanted.items():
            if (hashes := hashes_of(piece.source)) not in last.words.get(key, ()):
                self.keys_by_words[hashes].append(key)
        self._by_first: dict[str, list[Hashes]] = defaultdict(list)
        for hashes in sorted(
            {*self.keys_by_words, *last.ever_rendered} - {()}, key=len, reverse=True
        ):
            self._by_first[hashes[0]].append(hashes)

    def with_last(self, last: LastRender) -> "MergeInputs":
        return MergeInputs(self.content, last, self.in_any_file, self.recorded)

    def is_new(self, hashes: Hashes) -> bool:
        return hashes not in self.keys_by_words and hashes not in self.last.ever_rendered

    def in_another_file(self, hashes: Hashes) -> Piece | None:
        """The entry that was once rendered here with these words, and has them elsewhere now."""
        keys = (key for key in self.last.ever_rendered.get(hashes, ()) if key not in self.wanted)
        pieces = (self.in_any_file[key] for key in keys if key in self.in_any_file)
        return next((piece for piece in pieces if hashes_of(piece.source) == hashes), None)

    def spans(self, lines: Sequence[str]) -> Iterator[tuple[int, int, Hashes]]:
        """The stretches of these lines that are exactly a known wording."""
        found = hashed_blocks(lines)
        hashes, at = tuple(block.hash for block in found), 0
        while at < len(found):
            candidates = self._by_first.get(hashes[at], ())
            match = next((c for c in candidates if hashes[at : at + len(c)] == c), ())
            if match:
                yield found[at].start, found[at + len(match) - 1].end, match
            at += len(match) or 1

    def sides(self, lines: Sequence[str]) -> list[Sequence[str]]:
        """The lines, or each side's if they hold a git conflict."""
        if not find_conflicts(lines):
            return [lines]
        # An adopted entry may show conflict markers as an example.
        quoted = {at for start, end, _ in self.spans(lines) for at in range(start, end)}
        conflicts = find_conflicts(lines, quoted)
        marked = {at for conflict in conflicts for at in range(conflict.start, conflict.end)}
        taken = [
            {at for c in conflicts for at in c.ours},
            {at for c in conflicts for at in c.theirs},
        ]
        sides = [
            [x for at, x in enumerate(lines) if at in own or at not in marked] for own in taken
        ]
        return [*sides] if conflicts else [lines]

    def pairs_of_blocks(self, file_pieces: Sequence[FilePiece], count: int) -> dict[str, int]:
        """Which of `count` pairs of markers each block is in. The blocks come in reading order."""
        votes: dict[str, Counter[int]] = defaultdict(Counter)
        for one in file_pieces:
            if one.key in self.block_of:
                votes[self.block_of[one.key]][one.pair] += 1 if one.piece.kind != "entry" else 1000
        found = {block: counts.most_common(1)[0][0] for block, counts in votes.items()}
        pairs, previous = dict(found), -1
        blocks = self.tree.blocks
        for at, block in enumerate(blocks):
            if block.id not in found:
                limit = min((found[b.id] for b in blocks[at:] if b.id in found), default=count)
                # A block whose entries were all retired has left its pair empty.
                free = (n for n in range(previous + 1, limit) if n not in found.values())
                last = count - 1 if block.order == SHARED_ORDER else max(previous, 0)
                pairs[block.id] = last if block.order == SHARED_ORDER else next(free, last)
            previous = pairs[block.id]
        # Within a pair, those that the file has keep its order. The rest go where the tree says.
        in_file = iter(found)
        order = [next(in_file) if block.id in found else block.id for block in blocks]
        return {block: pairs[block] for block in order}


def pieces_by_pair(
    blocks: Mapping[str, Sequence[Piece]], pair_of: Mapping[str, int], count: int
) -> list[list[Piece]]:
    """For each pair of markers, the pieces of its blocks."""
    pairs: list[list[Piece]] = [[] for _ in range(count)]
    for block, pair in pair_of.items() if count else ():
        pairs[min(pair, count - 1)] += blocks.get(block, ())
    return pairs


def spots_in(pairs: Sequence[Sequence[Piece]], tree: Tree) -> dict[str, Spot]:
    """By key, where each piece stands as the text reads."""
    spots = {}
    for pieces in pairs:
        blocks: dict[str, int] = {}
        for piece, at in zip(pieces, nest(piece.level for piece in pieces), strict=True):
            # Blocks that share a pair each have orders of their own.
            is_top = tree.pieces[piece.parent].kind == "block"
            number = blocks.setdefault(piece.parent, len(blocks)) if is_top else 0
            order = f"99{number:02}{piece.order}" if number else piece.order
            spots[piece.key] = Spot("" if at is None else pieces[at].key, order)
    return spots


def read(pairs: Pairs, inputs: MergeInputs) -> list[FilePiece]:
    """The pieces of these lines, with a key for each whose words are known."""
    file_pieces: list[FilePiece] = []
    for pair, lines in enumerate(pairs):
        own = [FilePiece(piece, hashes, pair) for piece, hashes in _split(lines, inputs)]
        for at, parent in enumerate(nest(one.piece.level for one in own)):
            own[at].parent = None if parent is None else own[parent]
            own[at].previous = own[at - 1] if at else None
        file_pieces += own
    _identify(file_pieces, inputs)
    return file_pieces


def _split(lines: Sequence[str], inputs: MergeInputs) -> Iterator[tuple[Piece, Hashes]]:
    spans = list(inputs.spans(lines))
    # A bullet of a longer entry that was edited may happen to be a whole entry elsewhere.
    counts = Counter(hashes for _, _, hashes in spans)
    if surplus := {
        h for h, count in counts.items() if count > len(inputs.keys_by_words.get(h, ()))
    }:
        whole = {(unit.start, unit.end) for unit in units(lines)}
        in_doubt = {hashes for start, end, hashes in spans if (start, end) in whole} & surplus
        in_doubt |= {hashes for hashes in surplus if len(hashes) == 1} - inputs.keys_by_words.keys()
        spans = [span for span in spans if span[2] not in in_doubt or span[:2] in whole]
    done = 0

    def piece(start: int, end: int, like: Piece | None = None) -> Piece:
        nonlocal done
        gap, done = "".join(f"{line}\n" for line in lines[done:start]), end
        kind, level = (like.kind, like.level) if like else _kind_of(lines[start:end])
        return Piece("", kind, source="\n".join(lines[start:end]), level=level, gap=gap)

    for start, end, hashes in (*spans, (len(lines), len(lines), ())):
        offset, stretch = done, lines[done:start]
        for unit in () if all(map(is_blank, stretch)) else units(stretch):
            new = piece(offset + unit.start, offset + unit.end)
            yield new, hashes_of(new.source)
        if hashes:
            like = next(
                (inputs.wanted.get(key) for key in inputs.keys_by_words.get(hashes, ())), None
            )
            is_alike = like and hashes_of(like.source) == hashes
            yield piece(start, end, like if is_alike else None), hashes


def _kind_of(lines: Sequence[str]) -> tuple[PieceKind, int]:
    if lines[0][:2] in ("- ", "* ") and lines[0][2:3].isalnum():
        return "entry", 0  # Most are, and the parser is slow.
    first = units(lines)[0]
    return cast("PieceKind", first.kind), first.level


def _identify(file_pieces: Sequence[FilePiece], inputs: MergeInputs) -> None:
    """Give each piece with known words its key. Equal words are told apart by their headings."""
    last, taken = inputs.last, set[str]()

    def claim(one: FilePiece, keys: Iterable[str]) -> None:
        if not one.key and (key := next((key for key in keys if key not in taken), "")):
            one.key = key
            taken.add(key)

    def parents(key: str) -> Iterator[str]:
        yield from sorted(last.parents(key))
        if piece := inputs.wanted.get(key):
            parent = inputs.tree.pieces[piece.parent]
            yield "" if parent.kind == "block" else parent.key

    counts = Counter(one.hashes for one in file_pieces)
    for one in file_pieces:
        if counts[one.hashes] == 1 == len(keys := inputs.keys_by_words.get(one.hashes, ())):
            claim(one, keys)
    wordings = {(key, hashes) for hashes, keys in inputs.keys_by_words.items() for key in keys}
    for one in reversed(file_pieces):
        if one.key and (heading := one.parent):
            claim(heading, (key for key in parents(one.key) if (key, heading.hashes) in wordings))
    by_parent: dict[tuple[Hashes, str | None], deque[str]] = defaultdict(deque)
    for hashes in {one.hashes for one in file_pieces if not one.key}:
        for key in inputs.keys_by_words.get(hashes, ()):
            for parent in (*parents(key), None):
                by_parent[hashes, parent].append(key)
    for is_by_parent in (True, False):
        for one in (one for one in file_pieces if not one.key):
            parent_key = one.parent_key or "" if is_by_parent else None
            claim(one, _drained(by_parent[one.hashes, parent_key]))
    # Earlier words: typed back in, or put back by git when another branch moved them.
    for one in (one for one in file_pieces if not one.key):
        was_moved = (
            k for k in last.ever_rendered.get(one.hashes, ()) if one.parent_key in last.parents(k)
        )
        claim(one, (key for key in last.ever_rendered.get(one.hashes, ()) if key in inputs.wanted))
        claim(one, was_moved)


def _drained(queue: deque[str]) -> Iterator[str]:
    while queue:
        yield queue.popleft()


def match_rewordings(
    file_pieces: Sequence[FilePiece],
    wanted: Sequence[Piece],
    missing: dict[str, Piece],
    inputs: MergeInputs,
) -> None:
    """Take new text for the missing piece that it resembles or replaces, and give it that key.

    `wanted` is the store's version. What is matched is taken out of `missing`.
    """

    def match(one: FilePiece, key: str | None) -> None:
        if key:
            one.key = key
            missing.pop(key, None)

    recorded, present = dict(inputs.recorded), {one.key for one in file_pieces}
    typed = [
        o for o in file_pieces if not o.key and o.piece.kind == "entry" and inputs.is_new(o.hashes)
    ]
    for one in (one for one in file_pieces if not one.key):
        key = recorded.get(one.hashes, "")
        match(one, key if key not in present and key in inputs.in_any_file else None)
    texts = {key: piece.source for key, piece in missing.items() if piece.owner}
    for one in typed if len(typed) * len(texts) <= _MOST_COMPARISONS else ():
        if not one.key:
            match(one, key := closest(one.piece.source, texts, _ALIKE_ELSEWHERE) or "")
            texts.pop(key, None)
    # From here on the place decides, which must not undo what a person was shown before.
    deleted = {key for hashes, key in inputs.recorded if not hashes}
    file_pieces = [
        one
        for one in file_pieces
        if one.key or (inputs.is_new(one.hashes) and one.hashes not in recorded)
    ]
    for one, nearby in _gaps(file_pieces, wanted, missing.keys() - deleted):
        texts = {old.key: old.source for old in nearby if old.kind == one.piece.kind}
        match(one, closest(one.piece.source, texts, ALIKE_IN_PLACE))
    for one in reversed(file_pieces):
        if one.key and one.parent and not one.parent.key:
            match(one.parent, min(inputs.last.parents(one.key) & missing.keys(), default=None))
    for step in (1, -1):
        # A heading is not taken for another that was deleted together with its text.
        emptied = {piece.parent for piece in missing.values()}
        for one, nearby in _gaps(file_pieces[::step], wanted[::step], missing.keys() - deleted):
            fitting = (
                old.key
                for old in nearby
                if old.kind == one.piece.kind and old.id not in emptied
                if old.level or one.parent_key in inputs.last.parents(old.key)
            )
            match(one, next(fitting, None))


def _gaps(
    file_pieces: Sequence[FilePiece], wanted: Sequence[Piece], missing: Container[str]
) -> Iterator[tuple[FilePiece, list[Piece]]]:
    """Each new piece, with the missing ones that came after the same neighbour."""
    present = {one.key for one in file_pieces} & {piece.key for piece in wanted}
    gaps: dict[str, deque[Piece]] = defaultdict(deque)
    neighbour = ""
    for piece in wanted:
        if piece.key in present:
            neighbour = piece.key
        elif piece.key in missing:
            gaps[neighbour].append(piece)
    neighbour = ""
    for one in file_pieces:
        if one.key in present:
            neighbour = one.key
        elif not one.key:
            yield one, (nearby := list(islice(gap := gaps[neighbour], _NEARBY)))
            # What it was matched with, and all before that, is no candidate for what follows.
            for _ in range(next((n for n, p in enumerate(nearby, 1) if p.key == one.key), 0)):
                gap.popleft()
