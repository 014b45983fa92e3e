"""Reading format 1, which both earlier releases wrote. Other modules call this where they meet it.

A log is never rewritten, and a merge can bring format-1 changes at any time. So they are read as
they are, into the same things that format 2 records:

- Each entry listed its `homes`: a file, two numbers, and the headings and lines just above it.
  These become the first pieces of the tree. Their ids follow from their text, so they are the same
  in every clone, and format-2 changes can name them.
- Each render listed the hashes of all that it wrote. The newest list becomes the first marks.
"""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from curator_tui.model.entry import read_positions
from curator_tui.model.strings import digest
from curator_tui.model.tree import Piece, nest, purged_source, with_gap
from curator_tui.store.change import Change, Document, Step
from curator_tui.text.markdown.blocks import blocks
from curator_tui.text.markdown.hashes import Hashes, hashes_of

_FRONT_MATTER = ("description:", "globs:", "paths:", "applyTo:", "alwaysApply:")
"""The first release took such a line, with `---` below it, for a heading."""


# Positions


class _Row(NamedTuple):
    """A piece as format 1 has it: at two numbers, and with no parent."""

    block: float
    number: float
    piece: Piece
    headings: tuple[str, ...] = ()


def homes_in_force(entry: Document) -> list[object]:
    """The first release gave a hand edit its position before it was approved."""
    edit = entry.get("hand_edit")
    waits = edit and "kind" not in edit and entry["status"] in ("proposed", "rejected", "resolved")
    return [] if waits or entry["status"] == "withdrawn" else entry.get("homes") or []


def last_headings(entry: Document) -> object:
    """The headings to keep when `homes` is overwritten, as it lost them once it left its file."""
    trails = (position.headings for position in read_positions(entry.get("homes")))
    return next(filter(any, trails), entry.get("_headings"))


def pieces(homes: Iterable[tuple[str, Sequence[Any]]]) -> Iterator[Piece]:
    """`homes` gives each entry's id and positions, the newest entry first."""
    rows: dict[str, dict[object, _Row]] = defaultdict(dict)
    headers: dict[str, list[str]] = {}
    forwarded: set[str] = set()
    for owner, records in homes:
        for record in records:
            # The store may be a stranger's, so what makes no sense is passed over.
            with contextlib.suppress(KeyError, TypeError, AttributeError, ValueError):
                path, block = str(record["path"]), float(record["block"])
                for part in record.get("frame", ()):
                    row = _row(part, block)
                    # Two branches can have given the same numbers to different lines.
                    rows[path].setdefault((*row[:2], row.piece.source), row)
                if record.get("kind") != "vacated":
                    row = _row(record, block, owner)
                    rows[path].setdefault((*row[:2], owner), row)
                headers[path] = headers.get(path) or list(map(str, record.get("header", ())))
                if record.get("forwarded"):
                    forwarded.add(path)
    for path, held in rows.items():
        by_block: dict[float, list[_Row]] = defaultdict(list)
        ids = _Names(path)
        for row in sorted(held.values(), key=lambda row: (*row[:2], row.piece.owner)):
            piece = row.piece
            name = ids.of_entry(piece.owner) if piece.owner else ids.of(hashes_of(piece.source))
            by_block[row.block].append(row._replace(piece=piece._replace(id=name)))
        for number, own in by_block.items():
            files = {path: headers.get(path, [])}
            block_id, order = digest("block", path, str(number)), _order(number)
            yield Piece(block_id, "block", "", order, files=files, forwarded=path in forwarded)
            yield from _nested(own, block_id)


def _row(record: Mapping[str, Any], block: float, owner: str = "") -> _Row:
    source, level = record.get("source", "").replace("\r", ""), int(record.get("level", 0))
    kind, gap = record.get("kind", "entry"), record.get("gap", "\n")
    piece = Piece(
        kind="entry"
        if owner
        else "heading"
        if level
        else "divider"
        if kind == "divider"
        else "fixed",
        source=source,
        level=max(0, min(level, 6)),
        gap="\n" if gap.strip(" \t\n") else gap,
        owner=owner,
        says=str(record.get("says", "")),
        keep=bool(level) and kind == "fixed",
        collects=str(record.get("collects", "")),
    )
    titles = map(str, record.get("headings", ()))
    headings = tuple(title for title in titles if not title.startswith(_FRONT_MATTER))
    return _Row(block, float(record.get("order", 0)), piece, headings)


def _order(number: float) -> str:
    return f"{max(0.0, min(number, 8e6)) + 1000:020.12f}".replace(".", "").rstrip("0")


def _nested(rows: Sequence[_Row], block: str) -> Iterator[Piece]:
    """Give each row of a block its parent."""
    parents = list(nest(row.piece.level for row in rows))
    titled = {row.piece.title.strip("# "): at for at, row in enumerate(rows) if row.piece.level}
    above: dict[int, tuple[str, ...]] = {}
    for at, row in enumerate(rows):
        # After a merge the numbers can put an entry under another heading than the one it names.
        named = titled.get(row.headings[-1].strip("# ")) if row.headings else None
        parent = parents[at]
        if named is not None and not row.piece.level:
            heading = rows[parent].piece if parent is not None else None
            if not (heading and (heading.owner or titled[heading.title.strip("# ")] == named)):
                parents[at] = named
        top, depth = at, 0
        while (parent := parents[top]) is not None:
            top, depth = parent, depth + 1
        if row.headings:
            above.setdefault(top, row.headings[: max(len(row.headings) - depth, 0)])
    for at, (row, parent) in enumerate(zip(rows, parents, strict=True)):
        piece = with_gap(row.piece, row.piece.gap or "", rows[at - 1].piece if at else None)
        yield piece._replace(
            parent=block if parent is None else rows[parent].piece.id,
            order=_order(row.number),
            above=above.get(at, ()),
        )


class _Names:
    """The ids of one file's pieces, asked for in reading order."""

    def __init__(self, file: str) -> None:
        self._file, self._seen = file, Counter[object]()

    def of(self, hashes: Hashes) -> str:
        self._seen[hashes] += 1
        return digest("line", self._file, *hashes, str(self._seen[hashes]))

    def of_entry(self, owner: str) -> str:
        self._seen[owner] += 1
        return digest(owner, self._file, *["again"] * (self._seen[owner] - 1))


def without_words(homes: Sequence[object]) -> list[object]:
    """For a purge. A successor inherits the position, and needs its bullet."""
    return [
        home | {"source": purged_source(str(home.get("source"))), "says": ""}
        for home in homes
        if isinstance(home, dict)
    ]


# Approvals

_AUTOMATIC = ("outcome", "comment", "run", "import")
"""These verbs reword proposals only, and never with a person looking."""


def seen_by_reviewer(step: Step, steps: Sequence[Step], first: Step) -> Document | None:
    """The entry as the person who made this edit left it, or None if no person looked.

    The first release recorded no digests of the approved words, so they are worked out from the
    changes with lower numbers, which are the most that its writer can have seen.
    """
    written = step.edit.get("set", {})
    if "status" not in written and step.change.verb in _AUTOMATIC:
        return None
    seen = dict(step.edit.get("create") or first.edit["create"])
    for earlier in (other for other in steps if other.change.number < step.change.number):
        seen |= earlier.edit.get("set", {})
    return seen | written


# Renders

_Mark = tuple[str, Hashes]
"""An entry's id, or "" for another line, and the hashes of its text."""


class _Record(NamedTuple):
    """What one change says was rendered."""

    marks: list[_Mark]
    after: tuple[str, ...]
    """The records that it follows."""
    made: bool = False
    has_old_hashes: bool = False


class OldRenders:
    """What format-1 changes say that was rendered into one file.

    `changes` are those that name the file, newest first. `texts` gives the wordings by which the
    first release's hashes are read.
    """

    def __init__(
        self,
        file: str,
        changes: Sequence[Change],
        is_undone: Callable[[str], bool],
        texts: Callable[[], Iterable[str]],
    ) -> None:
        self._file, self._texts = file, texts
        self._changes = {change.id: change for change in changes}
        self._records: dict[str, _Record | None] = {}
        written = (c.number for c in changes if c.verb in ("render", "bootstrap"))
        self.last_written = next(written, -1)
        followed: set[str] = set()
        self.heads: list[str] = []
        """The records that none follows: one, or after a merge one for each branch."""
        for change in self._changes:
            # Accepting hand edits recorded them. If that was undone, they are edits again.
            if change not in followed and (is_undone(change) or not self._record(change)):
                continue
            self.heads += [] if change in followed else [change]
            followed.update(self._after(change))
        self.made = any(record.made for record in map(self._record, self.heads) if record)

    def latest(self) -> list[tuple[str, Hashes]]:
        """The key and the hashes of each piece. After a merge, with every branch's changes."""
        merged = self._marks(self.heads[0]) if self.heads else []
        for head in self.heads[1:]:
            ours = set(self._ancestors(self.heads[0]))
            common = next((one for one in self._ancestors(head) if one in ours), None)
            before, theirs = set(self._marks(common) if common else ()), self._marks(head)
            dropped = before.difference(theirs)
            merged = [mark for mark in merged if mark not in dropped]
            for at, mark in enumerate(theirs):
                if mark not in before and mark not in merged:
                    follows = at and theirs[at - 1] in merged
                    merged.insert(merged.index(theirs[at - 1]) + 1 if follows else 0, mark)
        return merged

    def spots(self, marks: Sequence[_Mark]) -> Iterator[tuple[str, tuple[str, str]]]:
        """By key, the heading over each of these pieces, and its order. Neither was recorded."""
        levels = dict(pair for text in self._texts() for pair in _heading_levels(text))
        parents = nest(levels.get(hashes, 0) for _, hashes in marks)
        for at, ((key, _), parent) in enumerate(zip(marks, parents, strict=True)):
            yield key, ("" if parent is None else marks[parent][0], f"{at:07}")

    def _marks(self, change: str) -> list[_Mark]:
        record, names = self._record(change), _Names(self._file)
        marks = record.marks if record else []
        if record and record.has_old_hashes:
            new = dict(pair for text in self._texts() for pair in _first_hashes(text))
            marks = [(o, tuple(n for h in old for n in new.get(h, (h,)))) for o, old in marks]
        return [(owner or names.of(hashes), hashes) for owner, hashes in marks]

    def _stored(self, change: str) -> Any:
        files: Any = self._changes[change].detail("files")
        return files[self._file]

    def _after(self, change: str) -> list[str]:
        if isinstance(stored := self._stored(change), dict):
            after = stored.get("after")
            return list(map(str, after)) if isinstance(after, list) else []
        # The first release named none. Its writer had seen lower numbers at most.
        number = self._changes[change].number
        before = max((c.number for c in self._changes.values() if c.number < number), default=None)
        return [other.id for other in self._changes.values() if other.number == before]

    def _ancestors(self, change: str) -> list[str]:
        line = {change: None}
        queue = [change]
        for known in queue:
            new = [one for one in self._after(known) if one in self._changes and one not in line]
            line |= dict.fromkeys(new)
            queue += new
        return queue

    def _record(self, change: str) -> _Record | None:
        """None if it, or one that it builds on, is missing or damaged."""
        if change not in self._records:
            self._records[change] = None
            with contextlib.suppress(LookupError, TypeError, ValueError, RecursionError):
                self._records[change] = self._parsed(self._stored(change))
        return self._records[change]

    def _parsed(self, stored: Any) -> _Record | None:
        if not isinstance(stored, dict):
            return _Record(_parse_marks(stored), (), has_old_hashes=True) if stored else None
        after, made = tuple(map(str, stored.get("after", ()))), bool(stored.get("made"))
        if "pieces" in stored:
            return _Record(_parse_marks(stored["pieces"]), after, made)
        if (previous := self._record(after[0])) is None:
            return None
        marks = list(previous.marks)
        for start, end, words in reversed(stored["changes"]):
            marks[start:end] = _parse_marks(words)
        return _Record(marks, after, made)


def _heading_levels(text: str) -> Iterator[tuple[Hashes, int]]:
    lines = text.split("\n")
    for block in blocks(lines) if re.search(r"(?m)^ *(#|[=-]+\s*$)", text) else ():
        if block.level:
            yield hashes_of("\n".join(lines[block.start : block.end])), block.level


def _parse_marks(text: object) -> list[_Mark]:
    parts = (word.partition(":") for word in str(text).split())
    return [(owner, tuple(hashes.split(","))) for owner, _, hashes in parts]


def _first_hashes(text: str) -> Iterator[tuple[str, Hashes]]:
    """For each block, the hash that the first release recorded, and what it is now."""
    lines = text.split("\n")
    for block in blocks(lines):
        own = lines[block.start : block.end]
        plain = "\n".join(line.rstrip() for line in own)
        if plain.lstrip(" ")[:2] in ("* ", "+ ", "- ") and not plain.startswith("    "):
            plain = "- " + plain.lstrip(" ")[1:].lstrip(" ")
        yield digest(plain)[:8], hashes_of("\n".join(own))


def was_decided_before(steps: Sequence[Step], render_number: int) -> bool:
    """Whether a format-1 render, which did not record it, has carried out a hand edit's verdict."""
    verdicts = (step.change.number for step in steps if "status" in step.edit.get("set", {}))
    return max(verdicts, default=render_number) < render_number


def first_hand_edit_id(file: str, typed: str) -> str:
    """The id under which the first release proposed this text, if it did."""
    return digest("hand edit", file, *(old for old, _ in _first_hashes(typed)))
