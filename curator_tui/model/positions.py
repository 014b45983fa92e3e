"""Where an adopted entry stands in its file, and the pieces that a block is made of."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

SHARED_BLOCK = math.inf
"""Sorts after every adopted block."""

SECTION_SEPARATOR = " > "

_Type = TypeVar("_Type")


class Piece(NamedTuple):
    """An entry's text, or a part of the frame around entries."""

    source: str
    kind: str = "entry"
    """`entry`, `heading` (goes when its section is empty), `divider` or `fixed`.

    `vacated` is an entry's former place, kept only for the frame that its position holds.
    """
    level: int = 0
    gap: str = "\n"
    """The blank lines before it."""
    block: float = SHARED_BLOCK
    order: float = 0
    owner: str = ""
    """The id of the entry."""
    says: str = ""
    """A digest of the wording that `source` stands for, where that is not its very text."""
    collects: str = ""
    """For a heading, the title of the shared section whose new entries go under it."""

    def record(self) -> dict[str, object]:
        usual = Piece._field_defaults
        names = ("order", "kind", "level", "gap", "source", "says", "collects")
        return {name: value for name in names if (value := getattr(self, name)) != usual.get(name)}


class Position(NamedTuple):
    """An entry's place in one file. The log keeps these under the key `homes`."""

    path: str
    piece: Piece
    headings: tuple[str, ...] = ()
    frame: tuple[Piece, ...] = ()
    """The headings, dividers and fixed lines between the entry before and this one."""
    header: tuple[str, ...] = ()
    """Front matter, for a file that is yet to be made."""
    forwarded: bool = False
    """Whether agents that do not read this AGENTS.md get a file beside it that imports it."""

    def record(self) -> dict[str, object]:
        record = {"path": self.path, "headings": list(self.headings), "block": self.piece.block}
        frame = {"frame": [piece.record() for piece in self.frame]} if self.frame else {}
        extras = {"header": list(self.header), "forwarded": self.forwarded}
        return record | self.piece.record() | frame | {k: v for k, v in extras.items() if v}


def read_positions(records: object, owner: str) -> Iterator[Position]:
    """Records that make no sense are passed over: the store may be a stranger's."""
    for record in records if isinstance(records, list) else ():
        try:
            block = _number(record["block"])
            yield Position(
                _typed(record["path"], str),
                _piece(record, block)._replace(owner=owner),
                _headings(record.get("headings", ())),
                tuple(_piece(part, block) for part in record.get("frame", ())),
                tuple(map(str, record.get("header", ()))),
                bool(record.get("forwarded")),
            )
        except (KeyError, TypeError, AttributeError):
            continue


def _headings(titles: Iterable[object]) -> tuple[str, ...]:
    """The first release took a line of front matter, with `---` below it, for a heading."""
    keys = ("description:", "globs:", "paths:", "applyTo:", "alwaysApply:")
    return tuple(title for title in map(str, titles) if not title.startswith(keys))


def _piece(record: dict[str, object], block: float) -> Piece:
    gap = _typed(record.get("gap", "\n"), str)
    return Piece(
        _typed(record.get("source", ""), str).replace("\r", ""),
        _typed(record.get("kind", "entry"), str),
        _typed(record.get("level", 0), int),
        "\n" if gap.strip(" \t\n") else gap,
        block,
        _number(record.get("order", 0)),
        says=_typed(record.get("says", ""), str),
        collects=_typed(record.get("collects", ""), str),
    )


def _number(value: object) -> float:
    return value if isinstance(value, float) else _typed(value, int)


def _typed(value: object, expected: type[_Type]) -> _Type:
    if not isinstance(value, expected):
        raise TypeError(value)
    return value
