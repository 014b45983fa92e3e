"""Putting a block's pieces together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from curator_tui.instructions.render.wording import AVOID, heading_line, wording
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import STANDING, AntiPattern
from curator_tui.model.positions import Piece
from curator_tui.text.markdown.blocks import heading_title, is_bullet


def lane_heading(entry: Entry) -> str:
    return AVOID if isinstance(entry, AntiPattern) else entry.lane_info.heading


def shared_pieces(
    entries: Sequence[Entry], headings: Mapping[str, str], *, scoped: bool
) -> list[Piece]:
    """An adopted entry keeps the heading that `headings` gives its id; the rest go by lane."""
    sections: dict[str, list[Piece]] = defaultdict(list)
    for entry in sorted(entries, key=lambda e: -1 if headings[e.id] else STANDING.index(e.lane)):
        title = headings[entry.id] or lane_heading(entry)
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
        for piece in (Piece(heading_line(title), "heading", 2, collects=title), *_spaced(bullets))
    ]


def _spaced(bullets: list[Piece]) -> list[Piece]:
    """Formatters put blank lines between all of a list's items if one has a blank line in it."""
    prose = (re.sub(r"(?s)```.*?```", "", piece.source) for piece in bullets)
    is_loose = any("\n\n" in source for source in prose)
    return [piece._replace(gap="\n") for piece in bullets] if is_loose else bullets


def collect(block: Sequence[Piece], shared: list[Piece]) -> list[Piece]:
    """Take shared sections out of `shared`, into the headings of the block that stand for them."""
    pieces = list(block)
    for at, heading in reversed(list(enumerate(block))):
        start = next(
            (n for n, p in enumerate(shared) if p.collects == heading.collects != ""), None
        )
        if start is not None:
            bullets = list(takewhile(lambda piece: not piece.level, shared[start + 1 :]))
            del shared[start : start + 1 + len(bullets)]
            end = next((n for n in range(at + 1, len(pieces)) if pieces[n].level), len(pieces))
            is_tight = is_bullet(pieces[end - 1]) and not any(b.gap for b in bullets[1:])
            gap = "" if is_tight else "\n"
            pieces[end:end] = [bullets[0]._replace(gap=gap), *bullets[1:]]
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
