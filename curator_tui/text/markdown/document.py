"""`Document`: an instruction file, split at Curator's markers. It can give back the same bytes."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import code_lines, is_blank

BEGIN = "<!-- curator:begin -->"
END = "<!-- curator:end -->"

MANAGED = "managed"
"""Between our markers."""
PLAIN = "plain"
"""The user's own Markdown, which bootstrap may adopt."""
OPAQUE = "opaque"
"""Front matter, another tool's block or a git conflict."""


class Line(str):
    """A line that remembers how it ended, so that mixed line ends survive."""

    ending: str


class Segment(NamedTuple):
    """A stretch of a file that is all of one kind: `MANAGED`, `PLAIN` or `OPAQUE`."""

    kind: str
    lines: Sequence[str]
    """Our markers are not among them."""


def split_lines(text: str) -> list[Line]:
    lines = []
    for content, ending in re.findall(r"([^\r\n]*)(\r\n|\r|\n|\Z)", text):
        if content or ending:
            lines.append(line := Line(content))
            line.ending = ending
    return lines


class Document:
    """A file's lines and segments, with the encoding and line ends that it was saved in."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        text, self.encoding = decode(data, name)
        self.lines = split_lines(text)
        endings = Counter(line.ending for line in self.lines if line.ending)
        self.newline = endings.most_common(1)[0][0] if endings else "\n"
        self.ends_in_newline = not self.lines or bool(self.lines[-1].ending)
        self.conflict_lines: list[int] = []
        """Where git conflicts start outside our markers."""
        self.segments = self._split()

    @property
    def has_block(self) -> bool:
        return any(segment.kind == MANAGED for segment in self.segments)

    @property
    def pairs(self) -> list[Sequence[str]]:
        """The lines between each pair of our markers."""
        return [segment.lines for segment in self.segments if segment.kind == MANAGED]

    @property
    def generator(self) -> str | None:
        """The tool that writes this whole file. A stamp that is only quoted does not count."""
        head = self.lines[:20]
        stamps = {at: tool for at, line in enumerate(head) if (tool := _stamp(line))}
        code = code_lines(head) if stamps else set()
        # Ruler copies its sources, markers and all, below its stamp.
        first_marker = next((at for at, line in enumerate(head) if _marker(line)), len(head))
        return next((t for at, t in stamps.items() if at not in code and at < first_marker), None)

    def encode(self, segments: Sequence[Segment], before: Sequence[Segment] = ()) -> bytes:
        """The file with these segments, in its own encoding and line ends."""
        # A managed line that was there `before` keeps its ending; a new one takes the usual one.
        old: dict[str, deque[str]] = defaultdict(deque)
        for segment in before:
            for line in segment.lines if segment.kind == MANAGED else ():
                old[line].append(getattr(line, "ending", ""))
        parts: list[str] = []
        for segment in segments:
            managed = segment.kind == MANAGED
            for line in (BEGIN, *segment.lines, END) if managed else segment.lines:
                ending = old[line].popleft() if old.get(line) and managed else ""
                ending = getattr(line, "ending", ending) or self.newline
                if parts and parts[-1] == "\r" and not line and ending == "\n":
                    ending = "\r"  # The two would read as one CRLF.
                parts += [line, ending]
        if parts and not self.ends_in_newline:
            parts.pop()
        try:
            return self.encoding.encode("".join(parts))
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise CuratorError(
                f"{self.name} is saved as {self.encoding.codec}, which has no '{letter}'."
                " Save it as UTF-8."
            ) from None

    def _split(self) -> list[Segment]:
        header = front_matter.length(self.lines)
        numbered = _with_markers_outside_conflicts(list(enumerate(self.lines, start=1))[header:])
        lines = [line for _, line in numbered]
        code = code_lines(lines) if any("<" in line for line in lines) else set()
        markers = {
            at: m for at, line in enumerate(lines) if at not in code and (m := _marker(line))
        }
        foreign = _foreign_lines(lines, code, sorted(markers))
        conflicts = find_conflicts(lines, code)
        conflicted = {at for conflict in conflicts for at in range(conflict.start, conflict.end)}
        starts = {conflict.start for conflict in conflicts}
        segments: list[tuple[str, list[str]]] = [(OPAQUE, list(self.lines[:header]))]
        opened_at = None
        for at, (number, line) in enumerate(numbered):
            if marker := markers.get(at):
                if (marker == BEGIN) == (opened_at is not None):
                    raise self._unbalanced(opened_at or number, BEGIN if opened_at else END)
                opened_at = number if marker == BEGIN else None
                segments.append((MANAGED if opened_at else PLAIN, []))
                continue
            kind = MANAGED if opened_at else OPAQUE if at in conflicted else PLAIN
            if at in starts and not opened_at:
                self.conflict_lines.append(number)
            # Another tool may have put its block inside ours, which then closes around it.
            if at in foreign:
                kind = OPAQUE
            if segments[-1][0] != kind:
                segments.append((kind, []))
            segments[-1][1].append(line)
        if opened_at:
            raise self._unbalanced(opened_at, BEGIN)
        return [Segment(kind, held) for kind, held in segments if held or kind == MANAGED]

    def _unbalanced(self, number: int, marker: str) -> CuratorError:
        missing = END if marker == BEGIN else BEGIN
        return CuratorError(
            f"{self.name}, line {number}: {marker} has no matching {missing}."
            " Add that line, or remove this one."
        )


@lru_cache(maxsize=256)
def parsed_document(name: str, data: bytes) -> Document:
    """The `Document` of these bytes, which one render reads several times and the next again."""
    return Document(name, data)


def _marker(line: str) -> str | None:
    """Which of our two markers a line is, if either."""
    return line.strip() if line.strip() in (BEGIN, END) else None


def _foreign_lines(lines: Sequence[str], code: set[int], markers: Sequence[int]) -> set[int]:
    """The lines of other tools' blocks. No block spans one of our markers."""
    found: set[int] = set()
    for before, after in pairwise([-1, *markers, len(lines)]):
        start = before + 1
        skipped = {at - start for at in range(start, after) if at in code}
        for block in _foreign_blocks(lines[start:after], skipped):
            found.update(start + at for at in block)
    return found


def _with_markers_outside_conflicts(
    numbered: Sequence[tuple[int, str]],
) -> Sequence[tuple[int, str]]:
    """Where a conflict holds our markers, and only our text, make it one inside a single pair."""
    lines = [line for _, line in numbered]
    result = list(numbered)
    for conflict in reversed(find_conflicts(lines)):
        before = [marker for line in lines[: conflict.start] if (marker := _marker(line))]
        starts_inside = before[-1:] == [BEGIN]
        sides = ([lines[at] for at in side] for side in (conflict.ours, conflict.theirs))
        ends = {_ends_inside(side, starts_inside) for side in sides}
        held = numbered[conflict.start : conflict.end]
        inner = [pair for pair in held if not _marker(pair[1])]
        if ends == {True, False}:
            # Git has paired one side's markers with the other's. The next marker settles it.
            ends = {next(filter(None, map(_marker, lines[conflict.end :])), BEGIN) == END}
        if len(inner) < len(held) and ends in ({True}, {False}):
            opening = [] if starts_inside else [(held[0][0], BEGIN)]
            closing = [] if ends.pop() else [(held[-1][0], END)]
            result[conflict.start : conflict.end] = opening + inner + closing
    return result


def _ends_inside(lines: Sequence[str], is_inside: bool) -> bool | None:
    """Whether these lines end between our markers. None if any of their text is outside them."""
    for line in lines:
        if marker := _marker(line):
            is_inside = marker == BEGIN
        elif not (is_inside or is_blank(line)):
            return None
    return is_inside


# Stretches that are not Curator's to read: other tools' blocks, and git conflicts

_COMMENT = re.compile(r"\s*<!--(.{1,200}?)-->")
_CLOSING = re.compile(r"<!--((?:(?!<!--).){1,200})-->\s*$")
_TAGGED = ("<claude-mem-context>", "</claude-mem-context>")
# Without their end marker these still own the rest of the file.
_KNOWN_START = re.compile(
    r"(?i)\s*(<claude-mem-context>|<!--\s*(BEGIN BEADS INTEGRATION|bv-agent-instructions"
    r"|nx configuration start|BEGIN:nextjs|NEXT-AGENTS-MD-START|bb:managed-start"
    r"|(openspec|openwiki|gitnexus|driftlint-memory):start))"
)
_GENERATORS = {"Generated by Ruler": "Ruler", "Generated by blackbox": "Blackbox"}


class Conflict(NamedTuple):
    """The lines of a git conflict, and those of its two sides."""

    start: int
    ours: range
    theirs: range
    end: int


def _foreign_blocks(lines: Sequence[str], skipped: Container[int]) -> list[range]:
    """Lines between a pair of marker comments of any spelling, the markers included."""
    found: list[range] = []
    opened: dict[tuple[str, ...], int] = {}
    unclosed: set[int] = set()
    for at, line in enumerate(lines):
        if at in skipped or "<" not in line:
            continue
        name, closes = _foreign_marker(line)
        if closes and name in opened:
            start = opened.pop(name)
            unclosed.discard(start)
            found.append(range(start, at + 1))
        elif not closes:
            # An end marker may leave out the start's version or hash.
            opened.update((name[:length], at) for length in range(1, min(len(name), 8) + 1))
            if _KNOWN_START.match(line):
                unclosed.add(at)
    return found + [range(start, len(lines)) for start in unclosed]


def _foreign_marker(line: str) -> tuple[tuple[str, ...], bool]:
    """The name in a comment that may mark another tool's block, and whether it closes one."""
    if line.strip() in _TAGGED:
        return _TAGGED[:1], line.strip() == _TAGGED[1]
    comment = _COMMENT.match(line) or _CLOSING.search(line[-300:])
    text = comment[1].strip().lower() if comment else ""
    words = re.findall(r"[^\W_]+", text)
    name = tuple(word for word in words if word not in ("begin", "start", "end", "of"))
    return name, "end" in words or text.startswith("/")


def find_conflicts(lines: Sequence[str], skipped: Container[int] = ()) -> list[Conflict]:
    found: list[Conflict] = []
    start = base = middle = None
    for at, line in enumerate(lines):
        if line.startswith("<<<<<<<") and line[7:8] in ("", " ") and at not in skipped:
            start, base, middle = at, None, None
        elif start is not None and middle is None and re.match(r"\|{7}( |$)", line):
            base = at
        elif start is not None and middle is None and line.rstrip() == "=======":
            middle = at
        elif start is not None and middle is not None and re.match(r">{7}( |$)", line):
            ours = range(start + 1, base or middle)
            found.append(Conflict(start, ours, range(middle + 1, at), at + 1))
            start = None
    return found


def _stamp(line: str) -> str | None:
    """The tool that says, in this line, that it writes the whole file."""
    comment = _COMMENT.match(line)
    said = comment[1].strip().lower() if comment else ""
    return next(
        (tool for words, tool in _GENERATORS.items() if said.startswith(words.lower())), None
    )
