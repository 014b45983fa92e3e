"""The check before a write. It reads the new text as an agent would, to catch a faulty merge."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.hand_edits import HandEdit
from curator_tui.model.entry import short
from curator_tui.model.strings import one_line
from curator_tui.model.tree import Piece
from curator_tui.text.markdown.blocks import blocks, is_blank
from curator_tui.text.markdown.document import MANAGED, Segment, parsed_document
from curator_tui.text.markdown.hashes import hashed_blocks, hashes_of


def require_markers(name: str, data: bytes, filled: Sequence[Segment]) -> None:
    """The new file must read back with exactly the pairs that were meant."""
    try:
        found = list(map(list, parsed_document(name, data).pairs))
    except CuratorError:
        found = []
    if found != [list(segment.lines) for segment in filled if segment.kind == MANAGED]:
        raise CuratorError(
            f"An entry would break the markers in {name}, so nothing was written."
            " Look for a marker or an unclosed fence in the entries last approved."
        )


def unexplained_losses(
    merge: FileMerge,
    written: Sequence[Sequence[Piece]],
    kept: Sequence[HandEdit],
    why_not_removed: Callable[[str], str | None],
) -> Iterator[str]:
    """A sentence for each text that would leave the file with no verdict behind it.

    `kept` are the hand edits that still wait. `why_not_removed` gives, for a piece's key, the
    reason why its rendered words must stay, or None.
    """
    allowed = Counter(h for pair in written for piece in pair for h in hashes_of(piece.source))
    waiting = {edit.signature for edit in kept}
    # An edit that is not kept was rejected, or git has shown that nobody typed it.
    undone = {edit.in_file for edit in merge.differences if edit.signature not in waiting}
    undone |= {
        one for edit in merge.differences if edit.in_file in undone for one in edit.new_headings
    }
    objections: dict[str, str] = {}
    last = merge.inputs.last
    for one in merge.file_pieces:
        is_ours = one.hashes in last.words.get(one.key, last.ever_rendered)
        if objection := why_not_removed(one.key) if is_ours and one.key else None:
            objections |= dict.fromkeys(one.hashes, objection)
        elif is_ours or one in undone:
            allowed.update(one.hashes)
    for lines in (side for pair in merge.pairs for side in merge.inputs.sides(pair)):
        for start, _, found in hashed_blocks(lines):
            if not allowed[found]:
                cause = objections.get(found, "no verdict has removed it")
                yield f"it would lose “{one_line(lines[start], 60)}”, but {cause}"


def misplaced_entries(
    merge: FileMerge,
    written: Sequence[Sequence[Piece]],
    filled: Sequence[Segment],
    kept: Sequence[HandEdit],
) -> Iterator[str]:
    """A sentence for each approved entry that would not stand once, under its own heading."""
    tree = merge.with_edits(kept)[0]
    counts = Counter(piece.owner for pair in written for piece in pair)
    for piece in tree.pieces.values():
        if piece.owner and not piece.gone and counts[piece.owner] != 1:
            yield f"the entry {short(piece.owner)} would stand there {counts[piece.owner]} times"
    pairs = (segment.lines for segment in filled if segment.kind == MANAGED)
    for pieces, lines in zip(written, pairs, strict=True):
        heading_lines = {block.start for block in blocks(lines) if block.level}
        at, heading = 0, None
        for piece in pieces:
            while is_blank(lines[at]):
                at += 1
            parent = tree.pieces[piece.parent]
            if piece.owner and not piece.level and not _is_under(piece, parent, heading):
                title = f"“{heading.title}”" if heading else "no heading"
                yield f"“{one_line(piece.source, 60)}” would stand under {title}, not its own"
            end = at + piece.source.count("\n") + 1
            if own := heading_lines.intersection(range(at, end)):
                heading = piece if piece.level else Piece(source=lines[max(own)])
            at = end


def _is_under(piece: Piece, parent: Piece, heading: Piece | None) -> bool:
    if parent.kind == "block":
        return heading is None or [heading.title] == list(piece.above[-1:])
    # In format 1 a heading could be an entry, and be retired without its text.
    return (heading is not None and heading.id == parent.id) or bool(parent.owner and parent.gone)
