"""One Markdown file, as sections that know their headings and their lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model import times
from curator_tui.sources.records import Row, Span
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import Block, blocks, heading_title
from curator_tui.text.markdown.document import BEGIN, END, split_lines

_MOST_MEGABYTES = 4
_SAYS_NOTHING = r"(?i)(.*\b)?(memor(y|ies)( index| bank)?|lessons( learn(ed|t))?|learnings)|notes"
_LABEL = r"(?i)\s*(?:[-*+>]\s+)?[*_]*({})[*_]*\s*[:：][*_]*\s*(.*)"


class Section(NamedTuple):
    headings: tuple[str, ...]
    """Its own and those above it, without a title such as "Memory"."""
    level: int
    start: int
    """The line of its heading."""
    body: int
    end: int
    """Where the next heading is, of any level."""

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def title(self) -> str | None:
        return " > ".join(self.headings) or None


class Memory(NamedTuple):
    """What a layout finds in a page."""

    values: Row
    spans: tuple[Span, ...]
    """Its own lines, then any that point to it."""
    key: str | None = None
    """What names it within its file, if anything does. Otherwise its words do."""


class Page:
    def __init__(self, path: Path, name: str, data: bytes | None = None) -> None:
        self.path = path
        self.name = name
        """Its path within the layout's folder."""
        self.data = data or read_limited(path, _MOST_MEGABYTES, "a memory file")
        text = decode(self.data, str(path))[0]
        if "\0" in text:
            raise CuratorError("it holds a NUL character, so it is not text")
        # Pasted text has no-break spaces, after which `#` and `-` start no heading or bullet.
        self.lines: list[str] = [line.replace("\xa0", " ") for line in split_lines(text)]
        self.header = {k: v.strip("\"'") for k, v in front_matter.read(self.lines).items()}
        self.top = front_matter.length(self.lines)
        self._blank_what_curator_rendered()

    def _blank_what_curator_rendered(self) -> None:
        bare = [line.strip() for line in self.lines]
        while BEGIN in bare and END in bare[(start := bare.index(BEGIN)) :]:
            end = bare.index(END, start) + 1
            self.lines[start:end] = bare[start:end] = [""] * (end - start)

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks([""] * self.top + self.lines[self.top :])

    @cached_property
    def sections(self) -> list[Section]:
        """The first holds what comes before any heading."""
        headings = [block for block in self.blocks if block.kind == "heading"]
        ends = [*(block.start for block in headings), len(self.lines)]
        found = [Section((), 0, self.top, self.top, ends[0])]
        above: dict[int, str] = {}
        for block, end in zip(headings, ends[1:], strict=True):
            title = heading_title(self.lines[block.start : block.end])
            is_idle = re.fullmatch(_SAYS_NOTHING if block.level == 1 else "(?i)lessons", title)
            above = {level: held for level, held in above.items() if level < block.level}
            above[block.level] = "" if is_idle else title
            trail = tuple(filter(None, above.values()))
            found.append(Section(trail, block.level, block.start, block.end, end))
        return found

    def below(self, section: Section) -> Iterator[Section]:
        """Its subsections, at any depth."""
        after = bisect_left(self.sections, section.end, lo=1, key=attrgetter("start"))
        for later in map(self.sections.__getitem__, range(after, len(self.sections))):
            if later.level <= section.level:
                return
            yield later

    def end_of(self, section: Section) -> int:
        return [section, *self.below(section)][-1].end

    def text(self, start: int, end: int) -> str:
        """These lines, without the blank ones and the dividers around them."""
        lines = [line.rstrip() for line in self.lines[start:end]]
        while lines and re.fullmatch(r"[-*_\s]*", lines[-1]):
            lines.pop()
        return "\n".join(lines).strip()

    def span(self, start: int, end: int) -> Span:
        return Span(self.path, self.data, start, end)


def labelled(line: str, names: str) -> tuple[str, str] | None:
    """The name and value of a line such as `**Status**: done`. `names` is a pattern."""
    found = re.fullmatch(_LABEL.format(names), line)
    return (found[1].lower(), found[2].strip()) if found else None


def day_in(text: str) -> str | None:
    """Agents make dates up, so one that cannot be read is no reason to lose the memory."""
    found = re.search(r"\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text)
    try:
        day = found and times.parse_time(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}")
    except CuratorError:
        return None
    return times.stamp(day) if day else None
