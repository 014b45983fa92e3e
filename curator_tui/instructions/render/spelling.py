"""Turning merged pieces into lines, keeping the file's own bytes wherever they say the same."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from curator_tui.instructions.render.alignment import Alignment, Match
from curator_tui.instructions.render.merge import Placed
from curator_tui.model.positions import Piece
from curator_tui.text.markdown.blocks import is_blank, is_bullet
from curator_tui.text.markdown.hashes import Hashes, hashes_of


def spelled(
    alignment: Alignment, placed: Sequence[Placed], pairs: int, elsewhere: Mapping[Hashes, str]
) -> list[list[tuple[Match, Piece]]]:
    """For each pair of markers, its pieces. `elsewhere` has the text of those that change files."""
    in_file = {after: before for before, after in pairwise(alignment.file)}
    in_store = {after: before for before, after in pairwise(alignment.store)}
    result: list[list[tuple[Match, Piece]]] = [[] for _ in range(pairs)]
    pair = 0
    for at, (match, as_typed) in enumerate(placed):
        found, piece = match.found, match.piece
        if found and (as_typed or match.is_agreed):
            piece = piece._replace(source=found.piece.source)
            piece = piece._replace(level=found.piece.level) if as_typed else piece
        elif not found:
            piece = piece._replace(source=elsewhere.get(hashes_of(piece.source), piece.source))
        follows_as_in_file = at and in_file.get(match) is placed[at - 1].match
        stays = found and (follows_as_in_file or not (match.wanted and match.moved_in_store))
        pair = max(pair, found.pair if found and stays else match.pair)
        if result[pair]:
            previous, above = result[pair][-1]
            if (
                found
                and follows_as_in_file
                and (as_typed or is_bullet(above) == _was_bullet(previous))
            ):
                piece = piece._replace(gap=found.piece.gap)
            elif in_store.get(match) is not previous:
                piece = piece._replace(gap=_usual_gap(above, piece, previous))
            if not (found and (as_typed or match.is_agreed)) and _was_restyled(previous):
                piece = _in_style_of(above, piece)
        result[pair].append((match, piece))
    return result


def _was_bullet(match: Match) -> bool:
    return is_bullet(
        match.found.piece._replace(kind=match.piece.kind) if match.found else match.piece
    )


def _usual_gap(above: Piece, piece: Piece, previous: Match) -> str:
    if not (is_bullet(above) and is_bullet(piece)):
        return "\n"
    own = previous.found.piece.gap if previous.found else above.gap
    return own and piece.gap


def _was_restyled(match: Match) -> bool:
    """Whether a formatter has given this bullet another marker than the store has."""
    return bool(match.found and match.wanted) and (
        match.found is not None and match.found.piece.source[:1] != match.piece.source[:1]
    )


def _in_style_of(above: Piece, piece: Piece) -> Piece:
    """A bullet with another marker would start a new list."""
    if is_bullet(above) and is_bullet(piece) and above.source[1] == piece.source[1] == " ":
        return piece._replace(source=above.source[0] + piece.source[1:])
    return piece


def padded_like(old: Sequence[str], lines: Sequence[str]) -> list[str]:
    """With a blank line inside each marker that had one."""
    if not lines:
        return [""] if old and is_blank(old[0]) else []
    lead, trail = ([""] if old and is_blank(old[at]) else [] for at in (0, -1))
    return [*lead, *lines, *trail]
