"""Fitting a file's blocks between its markers, and nowhere else."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from curator_tui.instructions.render import compose
from curator_tui.instructions.render.recognise import Known, Span
from curator_tui.model.positions import SHARED_BLOCK, Piece
from curator_tui.text.markdown.blocks import is_blank, swallows_rest
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment
from curator_tui.text.markdown.hashes import hashes_of

PADDED = [""]
"""A new, empty block. Formatters put a blank line inside each marker, so we do it first."""


class Splicer:
    """Markers carry no name, so a block is found by the text that it holds."""

    def __init__(
        self,
        segments: Sequence[Segment],
        blocks: Mapping[float, Sequence[Piece]],
        originals: Sequence[Piece],
        known: Known,
    ) -> None:
        self.segments = list(segments)
        self.pair_of: dict[float, int] = {}
        """By block, which of the file's pairs of markers it is in."""
        self._blocks = blocks
        self._known = known
        self._blocks_of: dict[object, set[float]] = defaultdict(set)
        for piece in (*originals, *(piece for pieces in blocks.values() for piece in pieces)):
            self._blocks_of[hashes_of(piece.source)].add(piece.block)
            if piece.owner:
                self._blocks_of[piece.owner].add(piece.block)

    def release(self, is_released: Callable[[str], bool]) -> None:
        """Hand text back to the user when its adoption was undone, rather than delete it."""
        for at in reversed(self._pairs()):
            lines = self.segments[at].lines
            ends = [
                span.end
                for span in self._known.spans(lines)
                if all(map(is_released, self._known.owners[span.hashes]))
            ]
            if ends:
                rest = lines[ends[-1] :]
                gap = next((n for n, line in enumerate(rest) if not is_blank(line)), len(rest))
                kept = [Segment(MANAGED, rest[gap:])] if rest[gap:] else []
                self.segments[at : at + 1] = [
                    Segment(
                        PLAIN, lines[0 if lines[0].strip() else 1 : ends[-1] + (gap if kept else 0)]
                    ),
                    *kept,
                ]

    def anchor(self, *, was_rendered: bool) -> None:
        """Put markers back around a block whose text is there without them."""
        missing = {key for key, pieces in self._blocks.items() if pieces or key != SHARED_BLOCK}
        missing -= {*self._found_in_pairs(), *([] if was_rendered else [SHARED_BLOCK])}
        for at in reversed(range(len(self.segments))):
            segment = self.segments[at]
            if segment.kind != PLAIN or not missing:
                continue
            parts, done = [], 0
            for key, start, end in self._stretches(segment.lines, missing):
                missing.remove(key)
                parts += [Segment(PLAIN, segment.lines[done:start])]
                parts += [Segment(MANAGED, segment.lines[start:end])]
                done = end
            self.segments[at : at + 1] = [*parts, Segment(PLAIN, segment.lines[done:])]

    def _stretches(self, lines: Sequence[str], keys: set[float]) -> list[tuple[float, int, int]]:
        """Where most of each of these blocks stands, without overlaps."""
        spans: dict[float, list[Span]] = defaultdict(list)
        for span in self._known.spans(lines):
            for key in self._keys(span) & keys:
                spans[key].append(span)
        found: list[tuple[float, int, int]] = []
        for key, held in sorted(spans.items(), key=lambda item: item[1][0].start):
            held = [span for span in held if not found or span.start >= found[-1][2]]
            entries = [span for span in held if any(self._known.owners[span.hashes])]
            if entries:
                found.append((key, held[0].start, entries[-1].end))
        return found

    def filled(self) -> tuple[list[Segment], list[list[Piece]]]:
        """The segments, with a pair of markers if one was needed, and the pieces for each pair."""
        segments = list(self.segments)
        if not self._pairs() and any(self._blocks.values()):
            segments = _with_new_pair(segments)
        pairs = [at for at, segment in enumerate(segments) if segment.kind == MANAGED]
        groups: dict[int, list[Sequence[Piece]]] = {at: [] for at in pairs}
        for key, at in self._assignment(pairs).items():
            groups[at].append(self._blocks[key])
            self.pair_of[key] = pairs.index(at)
        return segments, [compose.join(groups[at]) for at in pairs]

    def _assignment(self, pairs: Sequence[int]) -> dict[float, int]:
        if len(pairs) <= 1:
            return {key: at for at in pairs for key in sorted(self._blocks)}
        found = self._found_in_pairs()
        free = [at for at in pairs if at not in found.values()]
        assigned: dict[float, int] = {}
        previous = -1
        for key in sorted(self._blocks):
            limit = min((at for later, at in found.items() if later > key), default=pairs[-1] + 1)
            # A block whose entries were all retired has left its pair empty.
            empty = next((at for at in free if previous < at < limit), max(previous, pairs[0]))
            previous = assigned[key] = found.get(key, pairs[-1] if key == SHARED_BLOCK else empty)
        return assigned

    def _found_in_pairs(self) -> dict[float, int]:
        votes: dict[float, Counter[int]] = defaultdict(Counter)
        for at in self._pairs():
            for span in self._known.spans(self.segments[at].lines):
                if len(keys := self._keys(span)) == 1 and any(self._known.owners[span.hashes]):
                    votes[keys.pop()][at] += 1
        return {key: counts.most_common(1)[0][0] for key, counts in votes.items()}

    def _keys(self, span: Span) -> set[float]:
        by_owner = (self._blocks_of.get(owner, ()) for owner in self._known.owners[span.hashes])
        return set(self._blocks_of.get(span.hashes, ())) or set().union(*by_owner)

    def _pairs(self) -> list[int]:
        return [at for at, segment in enumerate(self.segments) if segment.kind == MANAGED]


def _with_new_pair(segments: list[Segment]) -> list[Segment]:
    """A pair at the end of the file, or before an unclosed fence that would swallow it."""
    after: list[Segment] = []
    if segments and (unclosed := swallows_rest(segments[-1].lines)) and unclosed.map:
        kind, lines = segments.pop()
        at = unclosed.map[0] if kind == PLAIN else 0
        segments.append(Segment(kind, lines[:at]))
        after = [Segment(kind, lines[at:])]
    before = [line for segment in segments for line in segment.lines]
    gap = [Segment(PLAIN, [""])] if before and not is_blank(before[-1]) else []
    return [*segments, *gap, Segment(MANAGED, PADDED), *after]
