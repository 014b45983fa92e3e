"""The tree of sections: what stands where in the instruction files.

    block                     what one pair of markers holds. It names its files
      heading                 a section
        entry, divider, ...   the section's own text
        heading               a subsection

A piece names only its parent and its order among its siblings. So moving a section is one edit, and
whatever is under it follows, also what is retired or was added on another branch.
"""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypedDict, cast

from curator_tui.model.strings import digest, title_of

PieceKind = Literal["block", "heading", "entry", "divider", "fixed"]
"""A `fixed` piece is text that is no entry: an import, a comment, a tag or a link definition."""

Fields = dict[str, Any]
"""Some of a piece's fields, as JSON."""

BULLET = re.compile(r" {0,3}[-*+][ \t]{1,4}(?=\S)")

_ORDER_DIGITS = 8
_SPREAD = 1000


class Piece(NamedTuple):
    """A node of the tree."""

    id: str = ""
    kind: PieceKind = "entry"
    parent: str = ""
    order: str = ""
    """The digits of a fraction, so that there is room between any two."""
    source: str = ""
    """Its Markdown. An entry that has been reworded since keeps only the bullet of this."""
    level: int = 0
    """A heading's depth."""
    gap: str | None = None
    """The blank lines before it, if they are not the usual ones."""
    gone: bool = False
    """It is not rendered. No edit of the tree deletes a piece."""
    above: Sequence[str] = ()
    """Directly in a block: the titles of the headings that stand over it outside that block."""

    owner: str = ""
    """For an entry: its id."""
    says: str = ""
    """For an entry: the `wording_digest` that `source` stands for, if that is not its text."""
    replaces: str = ""
    """For an entry: a predecessor's piece, which it would otherwise inherit."""

    keep: bool = False
    """For a heading: it is rendered even when there is nothing under it."""
    collects: str = ""
    """For a heading: a title, such as "Rules". The shared entries of that title go here instead."""

    files: Mapping[str, Sequence[str]] = {}
    """For a block: its files, each with the front matter that it gets if Curator creates it."""
    forwarded: bool = False
    """For a block in a folder's AGENTS.md: other agents get a file there that imports it."""

    @property
    def key(self) -> str:
        """What names it within one file, wherever it is moved to."""
        return self.owner or self.id

    @property
    def title(self) -> str:
        return title_of(self.source)

    @property
    def is_bullet(self) -> bool:
        return self.kind == "entry" and bool(BULLET.match(self.source))

    def fields(self) -> Fields:
        """All that differs from the defaults, for the log."""
        found = zip(self._fields[1:], self[1:], _BLANK[1:], strict=True)
        return as_json({name: value for name, value, usual in found if value not in (usual, [])})

    def at_level(self, level: int) -> "Piece":
        if level == self.level:
            return self
        return self._replace(level=level, source=f"{'#' * level} {self.title}")


_BLANK = Piece()


def as_json(fields: Fields) -> Fields:
    """With lists in place of tuples, as the log gives them back."""

    def listed(value: object) -> object:
        if isinstance(value, dict):
            return as_json(value)
        return list(value) if isinstance(value, tuple) else value

    return {name: listed(value) for name, value in fields.items()}


def are_fields(fields: Any) -> bool:
    """Whether JSON from the log, which may be a stranger's, is safe to make a piece of."""

    def is_lines(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(line, str) for line in value)

    def fits(name: str, value: Any) -> bool:
        match name:
            case "above":
                return is_lines(value)
            case "files":
                return isinstance(value, dict) and all(map(is_lines, value.values()))
            case "gap":
                return value is None or (isinstance(value, str) and not value.strip(" \t\n"))
            case "order":
                return isinstance(value, str) and not value.strip("0123456789")
            case "level":
                return type(value) is int and 0 <= value <= 6
        return name in Piece._fields[1:] and type(value) is type(getattr(_BLANK, name))

    return isinstance(fields, dict) and all(fits(*pair) for pair in fields.items())


class TreeEdit(TypedDict, total=False):
    """What one change does to the tree, by the ids of the pieces."""

    create: dict[str, Fields]
    """A piece that exists already stays as it is."""
    set: dict[str, Fields]


class Tree:
    """Pieces by id, with their children in reading order."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces = {piece.id: piece for piece in pieces}

    def edited(self, *edits: TreeEdit) -> "Tree":
        """The last write wins. All creations come first, as branches may disagree on the order."""
        tree = Tree()
        pieces = tree.pieces = dict(self.pieces)
        for edit in edits:
            for key, fields in edit.get("create", {}).items():
                if key not in pieces:
                    pieces[key] = Piece(key, **fields)
        for edit in edits:
            for key, fields in edit.get("set", {}).items():
                # Two branches may each have moved a section into the other's.
                above = tree.ancestry(fields["parent"]) if "parent" in fields else ()
                if key in pieces and all(piece.id != key for piece in above):
                    pieces[key] = pieces[key]._replace(**fields)
        return tree

    @cached_property
    def _children(self) -> dict[str, list[Piece]]:
        children: dict[str, list[Piece]] = defaultdict(list)
        for piece in sorted(self.pieces.values(), key=_reading_order):
            children[piece.parent].append(piece)
        return children

    def children(self, parent: str) -> list[Piece]:
        return self._children.get(parent, [])

    def put(self, piece: Piece) -> None:
        """Add a piece, or replace the one that has its id."""
        if old := self.pieces.get(piece.id):
            siblings = self._children[old.parent]
            del siblings[bisect_left(siblings, _reading_order(old), key=_reading_order)]
        insort(self._children[piece.parent], piece, key=_reading_order)
        self.pieces[piece.id] = piece

    @property
    def blocks(self) -> list[Piece]:
        return [piece for piece in self.children("") if piece.kind == "block"]

    def ancestry(self, piece_id: str) -> list[Piece]:
        """A piece, its parent, and so on up to its block."""
        found: dict[str, Piece] = {}
        while (piece := self.pieces.get(piece_id)) and piece_id not in found:
            found[piece_id], piece_id = piece, piece.parent
        return list(found.values())

    def under(self, parent: str) -> Iterator[Piece]:
        """All that is under a piece, in reading order."""
        stack = self.children(parent)[::-1]
        while stack:
            yield (piece := stack.pop())
            stack += self.children(piece.id)[::-1]

    def with_headings(self, block: Piece) -> Iterator[tuple[Piece, tuple[str, ...]]]:
        """A block's pieces, each with the titles that stand over it."""
        trails: dict[str, tuple[str, ...]] = {}
        for piece in self.under(block.id):
            trail = trails.get(piece.parent, tuple(piece.above))
            yield piece, trail
            if self.children(piece.id):
                trails[piece.id] = (*trail, piece.title)

    def orders_after(self, place: Piece, ids: Sequence[str]) -> list[str]:
        """Orders for siblings that follow `place` directly. If it has no order, they come first."""
        siblings = self.children(place.parent)
        at = bisect_left(siblings, (bool(place.level), place.order, "~"), key=_reading_order)
        following = [p.order for p in siblings[at : at + 1] if bool(p.level) == bool(place.level)]
        return orders_between(place.order, "".join(following), ids)

    def without_files(self, is_dropped: Callable[[str], bool]) -> TreeEdit:
        """The edit that takes these files from their blocks. A block with none is not rendered."""
        blocks = [block for block in self.blocks if any(map(is_dropped, block.files))]
        kept = ({n: list(h) for n, h in b.files.items() if not is_dropped(n)} for b in blocks)
        edits = {block.id: {"files": files} for block, files in zip(blocks, kept, strict=True)}
        return {"set": edits} if edits else {}

    def unused_id(self, *parts: str) -> str:
        """Derived from what the piece is, so that two branches that add the same add it once."""
        found = digest(*parts)
        while found in self.pieces:
            found = digest(found)
        return found


def _reading_order(piece: Piece) -> tuple[bool, str, str]:
    """A section's own text comes before its subsections, so it cannot fall under one of them."""
    return bool(piece.level), piece.order, piece.id


def orders_between(low: str, high: str, ids: Sequence[str]) -> list[str]:
    """Rising orders for these pieces. An empty bound is no bound.

    The first one depends on the id, so that what two branches insert in one place does not mix.
    """
    for width in range(_ORDER_DIGITS, len(low) + len(high) + 4 * _ORDER_DIGITS, 4):
        start = int(low[:width].ljust(width, "0"))
        end = int(high[:width].ljust(width, "0")) if high else 10**width
        if end - start > (_SPREAD + len(ids)) * _SPREAD:
            break
    first = start + (1 + int(digest(*ids[:1])[:8], 16) % _SPREAD) * _SPREAD
    return [f"{first + at * _SPREAD:0{width}}".rstrip("0") for at in range(len(ids))]


def nth_order(number: int) -> str:
    """For pieces that are numbered all at once, as a file's are when it is adopted."""
    return f"{number + 1:07}".rstrip("0")


def usual_gap(above: Piece | None, piece: Piece) -> str:
    return "" if above and above.is_bullet and piece.is_bullet else "\n"


def with_gap(piece: Piece, gap: str, above: Piece | None) -> Piece:
    """Only an unusual gap is kept, so that the rest are right wherever the pieces are moved."""
    return piece._replace(gap=None if above is None or gap == usual_gap(above, piece) else gap)


def without_words(edit: TreeEdit, owners: Container[str]) -> TreeEdit:
    """The edit as a purge of these entries leaves it. A piece's source comes with its owner."""

    def scrubbed(pieces: dict[str, Fields]) -> dict[str, Fields]:
        return {
            key: fields | {"source": purged_source(fields.get("source", "")), "says": ""}
            if fields.get("owner", "") in owners
            else fields
            for key, fields in pieces.items()
        }

    created, changed = scrubbed(edit.get("create", {})), scrubbed(edit.get("set", {}))
    return cast("TreeEdit", {k: v for k, v in (("create", created), ("set", changed)) if k in edit})


def purged_source(source: str) -> str:
    """What a purge leaves of an entry's piece: the bullet, which a successor inherits."""
    return f"{bullet[0]}[purged]" if (bullet := BULLET.match(source)) else ""


def nest(levels: Iterable[int]) -> Iterator[int | None]:
    """For pieces in reading order, the index of the heading that each stands directly under."""
    open_headings: list[tuple[int, int]] = []
    for at, level in enumerate(levels):
        while level and open_headings and open_headings[-1][1] >= level:
            open_headings.pop()
        yield open_headings[-1][0] if open_headings else None
        if level:
            open_headings.append((at, level))
