"""Putting a block's pieces together."""

from collections.abc import Iterable, Sequence

from curator_tui.markup.blocks import heading_title
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, STANDING
from curator_tui.render.homes import Piece
from curator_tui.render.wording import wording

_HEADINGS = {"anti-pattern": "Avoid"}


def shared_pieces(entries: Sequence[Entry], *, scoped: bool) -> list[Piece]:
    pieces: list[Piece] = []
    for lane in STANDING:
        bullets = [
            Piece(wording(entry, scoped=scoped), gap="", owner=entry.id)
            for entry in entries
            if entry["lane"] == lane
        ]
        if bullets:
            heading = Piece(f"## {_HEADINGS.get(lane, LANES[lane].heading)}", "heading", 2)
            pieces += [heading, bullets[0]._replace(gap="\n"), *bullets[1:]]
    return pieces


def surviving(pieces: Sequence[Piece]) -> list[Piece]:
    """Close up one adopted block, in which a retired entry's piece has no source."""
    keep = [bool(piece.source) and piece.kind != "heading" for piece in pieces]
    above: list[int] = []
    for at, piece in enumerate(pieces):
        while piece.level and above and pieces[above[-1]].level >= piece.level:
            above.pop()
        if keep[at] and piece.kind != "divider":
            for heading in above:
                keep[heading] = True
        if piece.level and piece.source:
            above.append(at)
    result: list[Piece] = []
    dropped: list[Piece] = []
    for piece, kept in zip(pieces, keep, strict=True):
        spare = piece.kind == "divider" and dropped and (not result or result[-1].kind == "divider")
        if not kept or spare:
            dropped.append(piece)
            continue
        if dropped:
            in_list = piece.is_bullet and dropped[0].kind == "entry" and not piece.gap
            piece = piece._replace(gap=dropped[0].gap if in_list else piece.gap or "\n")
        result.append(piece)
        dropped = []
    return result


def join(groups: Iterable[Sequence[Piece]]) -> list[Piece]:
    """Run several blocks together between one pair of markers."""
    joined: list[Piece] = []
    for first, *rest in filter(None, groups):
        headings = [piece for piece in joined if piece.level]
        # After an eject, the shared section's heading may have been adopted.
        if rest and headings and first.level and _title(headings[-1]) == _title(first):
            joined += [rest[0]._replace(gap="" if joined[-1].is_bullet else "\n"), *rest[1:]]
        else:
            joined += [first._replace(gap=first.gap or "\n"), *rest]
    return joined


def _title(piece: Piece) -> str:
    return heading_title(piece.source.split("\n"))


def lines_of(pieces: Sequence[Piece]) -> list[str]:
    text = "\n".join((piece.gap if at else "") + piece.source for at, piece in enumerate(pieces))
    return text.split("\n") if pieces else []
