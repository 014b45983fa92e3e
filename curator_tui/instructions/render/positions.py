"""Where an adopted entry stands in its file, and the pieces that a block is made of."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.text.markdown.blocks import BULLET

SHARED_BLOCK = math.inf
"""Sorts after every adopted block."""


class Piece(NamedTuple):
    """An entry's text, or a part of the frame around entries."""

    source: str
    kind: str = "entry"
    """`entry`, `heading` (goes when its section is empty), `divider` or `fixed`."""
    level: int = 0
    gap: str = "\n"
    """The blank lines before it."""
    block: float = SHARED_BLOCK
    order: float = 0
    owner: str = ""
    """The id of the entry."""

    @property
    def is_bullet(self) -> bool:
        return self.kind == "entry" and bool(BULLET.match(self.source))

    def record(self) -> Values:
        usual = Piece._field_defaults
        names = ("order", "kind", "level", "gap", "source")
        return {name: value for name in names if (value := getattr(self, name)) != usual.get(name)}


class Position(NamedTuple):
    path: str
    piece: Piece
    headings: tuple[str, ...] = ()
    frame: tuple[Piece, ...] = ()
    """The headings, dividers and fixed lines between the entry before and this one."""

    def record(self) -> Values:
        record = {"path": self.path, "headings": list(self.headings), "block": self.piece.block}
        frame = {"frame": [piece.record() for piece in self.frame]} if self.frame else {}
        return record | self.piece.record() | frame


def positions_of(entry: Entry) -> Iterator[Position]:
    """Records that make no sense are passed over: the store may be a stranger's."""
    for record in entry.get("homes", ()):
        try:
            block = _typed(record["block"], int, float)
            yield Position(
                _typed(record["path"], str),
                _piece(record, block)._replace(owner=entry.id),
                tuple(map(str, record.get("headings", ()))),
                tuple(_piece(part, block) for part in record.get("frame", ())),
            )
        except (KeyError, TypeError, AttributeError):
            continue


def _piece(record: Values, block: float) -> Piece:
    gap = _typed(record.get("gap", "\n"), str)
    return Piece(
        _typed(record.get("source", ""), str).replace("\r", ""),
        _typed(record.get("kind", "entry"), str),
        _typed(record.get("level", 0), int),
        "\n" if gap.strip(" \t\n") else gap,
        block,
        _typed(record.get("order", 0), int, float),
    )


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise TypeError(value)
    return value
