"""Where an adopted entry stands in its file, and the pieces that a block is made of."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

SHARED_BLOCK = math.inf
"""Sorts after every adopted block."""

_Type = TypeVar("_Type")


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

    def record(self) -> dict[str, object]:
        usual = Piece._field_defaults
        names = ("order", "kind", "level", "gap", "source")
        return {name: value for name in names if (value := getattr(self, name)) != usual.get(name)}


class Position(NamedTuple):
    """An entry's place in one file. The log keeps these under the key `homes`."""

    path: str
    piece: Piece
    headings: tuple[str, ...] = ()
    frame: tuple[Piece, ...] = ()
    """The headings, dividers and fixed lines between the entry before and this one."""

    def record(self) -> dict[str, object]:
        record = {"path": self.path, "headings": list(self.headings), "block": self.piece.block}
        frame = {"frame": [piece.record() for piece in self.frame]} if self.frame else {}
        return record | self.piece.record() | frame


def read_positions(records: object, owner: str) -> Iterator[Position]:
    """Records that make no sense are passed over: the store may be a stranger's."""
    for record in records if isinstance(records, list) else ():
        try:
            block = _number(record["block"])
            yield Position(
                _typed(record["path"], str),
                _piece(record, block)._replace(owner=owner),
                tuple(map(str, record.get("headings", ()))),
                tuple(_piece(part, block) for part in record.get("frame", ())),
            )
        except (KeyError, TypeError, AttributeError):
            continue


def _piece(record: dict[str, object], block: float) -> Piece:
    gap = _typed(record.get("gap", "\n"), str)
    return Piece(
        _typed(record.get("source", ""), str).replace("\r", ""),
        _typed(record.get("kind", "entry"), str),
        _typed(record.get("level", 0), int),
        "\n" if gap.strip(" \t\n") else gap,
        block,
        _number(record.get("order", 0)),
    )


def _number(value: object) -> float:
    return value if isinstance(value, float) else _typed(value, int)


def _typed(value: object, expected: type[_Type]) -> _Type:
    if not isinstance(value, expected):
        raise TypeError(value)
    return value
