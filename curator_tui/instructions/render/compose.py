"""Putting a block's pieces together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from curator_tui.instructions.render.wording import AVOID, heading_line, wording
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import STANDING
from curator_tui.model.positions import Piece
from curator_tui.text.markdown.blocks import heading_title, is_bullet

_HEADINGS = {"anti-pattern": AVOID}


def shared_pieces(
    entries: Sequence[Entry], headings: Mapping[str, str], *, scoped: bool
) -> list[Piece]:
    """An adopted entry keeps the heading that `headings` gives its id; the rest go by lane."""
    sections: dict[str, list[Piece]] = defaultdict(list)
    for entry in sorted(entries, key=lambda e: -1 if headings[e.id] else STANDING.index(e.lane)):
        title = headings[entry.id] or _HEADINGS.get(entry.lane, entry.lane_info.heading)
        bullets = sections[title]
        bullets.append(
            Piece(
                wording(entry, scoped=scoped, heading=title),
                gap="" if bullets else "\n",
                owner=entry.id,
            )
        )
    return [
        piece
        for title, bullets in sections.items()
        for piece in (Piece(heading_line(title), "heading", 2), *bullets)
    ]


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
            in_list = is_bullet(piece) and dropped[0].kind == "entry" and not piece.gap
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
            joined += [rest[0]._replace(gap="" if is_bullet(joined[-1]) else "\n"), *rest[1:]]
        else:
            joined += [first._replace(gap=first.gap or "\n"), *rest]
    return joined


def _title(piece: Piece) -> str:
    return heading_title(piece.source.split("\n"))


def lines_of(pieces: Sequence[Piece]) -> list[str]:
    text = "\n".join((piece.gap if at else "") + piece.source for at, piece in enumerate(pieces))
    return text.split("\n") if pieces else []
