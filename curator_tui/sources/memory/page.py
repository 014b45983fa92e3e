"""One Markdown file of memory, and cutting free-form text into memories that stand alone."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model import times
from curator_tui.sources.records import FileLines, Row
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import BULLET, Block, blocks, heading_title, units
from curator_tui.text.markdown.document import BEGIN, END, split_lines
from curator_tui.text.prose import fences

WHOLE_FILE = ""
"""The key of a memory that is a whole file."""

_MOST_MEGABYTES = 4
_GENERIC_TITLE = r"(?i)(.*\b)?(memor(y|ies)( index| bank)?|lessons( learn(ed|t))?|learnings)|notes"
_LABEL = r"(?i)\s*(?:[-*+>]\s+)?[*_]*({})[*_]*\s*[:：][*_]*\s*(.*)"


class PageSection(NamedTuple):
    """A heading and the lines below it, up to the next heading of any level."""

    headings: tuple[str, ...]
    """Its own heading and those above it, without a generic title such as "Memory"."""
    level: int
    start: int
    """The line of its heading."""
    body: int
    end: int
    """The line of the next heading."""

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def title(self) -> str | None:
        return " > ".join(self.headings) or None


class Memory(NamedTuple):
    """One memory that was found in a page, before it is given an id."""

    values: Row
    spans: tuple[FileLines, ...]
    """Its own lines, then any lines of an index that link to it."""
    key: str | None = None
    """Its name within its file. If it is None, the memory is known only by its text."""


class MemoryPage:
    """A Markdown file of memory, with the blocks that Curator rendered into it blanked out."""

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
        """The first line after the front matter."""
        self._hidden: set[int] = set()
        self._hide_rendered_blocks()

    def _hide_rendered_blocks(self) -> None:
        begin = None
        for at, line in enumerate(self.lines):
            if begin is None and line.strip() == BEGIN:
                begin = at
            elif begin is not None and line.strip() == END:
                self.hide(begin, at + 1)
                begin = None

    def hide(self, start: int, end: int) -> None:
        """Blank these lines, so that no memory includes them, or takes them along if removed."""
        self.lines[start:end] = [""] * (end - start)
        self._hidden.update(range(start, end))

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks([""] * self.top + self.lines[self.top :])

    @cached_property
    def sections(self) -> list[PageSection]:
        """Every section. The first holds what comes before any heading."""
        headings = [block for block in self.blocks if block.kind == "heading"]
        ends = [*(block.start for block in headings), len(self.lines)]
        found = [PageSection((), 0, self.top, self.top, ends[0])]
        above: dict[int, str] = {}
        for block, end in zip(headings, ends[1:], strict=True):
            title = heading_title(self.lines[block.start : block.end])
            is_generic = re.fullmatch(_GENERIC_TITLE if block.level == 1 else "(?i)lessons", title)
            above = {level: held for level, held in above.items() if level < block.level}
            above[block.level] = "" if is_generic else title
            trail = tuple(filter(None, above.values()))
            found.append(PageSection(trail, block.level, block.start, block.end, end))
        return found

    def below(self, section: PageSection) -> Iterator[PageSection]:
        """Its subsections, at any depth."""
        after = bisect_left(self.sections, section.end, lo=1, key=attrgetter("start"))
        for later in map(self.sections.__getitem__, range(after, len(self.sections))):
            if later.level <= section.level:
                return
            yield later

    def end_of(self, section: PageSection) -> int:
        """Where a section ends, with its subsections."""
        return [section, *self.below(section)][-1].end

    def text(self, start: int, end: int) -> str:
        """These lines, without the blank ones and the dividers around them."""
        lines = [line.rstrip() for line in self.lines[start:end]]
        while lines and re.fullmatch(r"[-*_\s]*", lines[-1]):
            lines.pop()
        return "\n".join(lines).strip()

    def span(self, start: int, end: int) -> FileLines:
        others = frozenset(at for at in range(start, end) if at in self._hidden)
        return FileLines(self.path, self.data, start, end, others=others)


def labelled(line: str, names: str) -> tuple[str, str] | None:
    """The name and value of a line such as `**Status**: done`. `names` is a pattern."""
    found = re.fullmatch(_LABEL.format(names), line)
    return (found[1].lower(), found[2].strip()) if found else None


def day_in(text: str) -> str | None:
    """The first date in a text. An impossible one, which agents do write, counts as none."""
    found = re.search(r"\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text)
    try:
        day = found and times.parse_time(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}")
    except CuratorError:
        return None
    return times.stamp(day) if day else None


# Cutting a page into memories

_LONGEST_TOPIC = 1500
"""In characters. A longer section would crowd out everything else that is recalled with it."""
_WORDS_OF_A_SENTENCE = 11
_PARTS_OF_A_LESSON = (
    "mistake|problem|symptom|issue|what happened|what went wrong|(?:root )?cause|context|trigger"
    "|correction|pattern|fix|solution|rule|lesson|learning|prevention|why|how to apply|action"
)


def statements(page: MemoryPage) -> Iterator[Memory]:
    """Each bullet and paragraph, with whatever it introduces."""
    for section in page.sections:
        yield from statements_in(page, section)


def statements_in(page: MemoryPage, section: PageSection) -> Iterator[Memory]:
    if _is_one_lesson(page, section):
        yield _whole(page, section)
        return
    found = [u for u in units(page.lines[section.body : section.end]) if u.kind == "entry"]
    spans: list[tuple[int, int]] = []
    for unit in found:
        start, end = section.body + unit.start, section.body + unit.end
        # An example means little without the sentence above it.
        if spans and fences(page.lines[start]):
            start = spans.pop()[0]
        spans.append((start, end))
    for start, end in spans:
        if text := _unbulleted(page, start, end):
            yield Memory({"text": text, "title": section.title}, (page.span(start, end),))
    is_alone = not found and not any(page.below(section))
    if is_alone and section.level > 1 and len(section.heading.split()) > 4:
        values = {"text": section.heading, "title": " > ".join(section.headings[:-1])}
        yield Memory(values, (page.span(section.start, section.end),))


def topics(page: MemoryPage) -> Iterator[Memory]:
    """Each section, unless it is long or is a list of sentences that stand alone."""
    subject = re.sub("[-_]+", " ", PurePosixPath(page.name).stem).capitalize()
    reason = None
    for section, following in zip(page.sections, [*page.sections[1:], None], strict=True):
        if section is reason:
            continue
        found = list(_topic(page, section))
        # Logs of decisions put the why under a heading of its own.
        if following and following.heading.lower() == "rationale" and len(found) == 1:
            reason, span = following, found[0].spans[0]._replace(end=following.end)
            why = page.text(following.body, following.end)
            found = [Memory(found[0].values | {"why": why}, (span,))]
        for memory in found:
            memory.values["title"] = memory.values["title"] or subject
            yield memory


def lessons(page: MemoryPage) -> Iterator[Memory]:
    """A lesson is a bullet, or a section with its subsections, such as Mistake and Rule."""
    taken = 0
    for section in page.sections:
        if section.start < taken:
            continue
        parts = [labelled(f"{part.heading}:", _PARTS_OF_A_LESSON) for part in page.below(section)]
        if section.level > 1 and parts and sum(map(bool, parts)) * 2 >= len(parts):
            taken = page.end_of(section)
            found = [_whole(page, section._replace(end=taken))]
        elif not section.headings:
            found = list(_without_preamble(page, section))
        elif _is_one_incident(page, section):
            found = [_whole(page, section)]
        else:
            found = list(_topic(page, section, words=0))
        for memory in found:
            memory.values["created"] = day_in(section.title or "")
            yield memory


def _is_one_incident(page: MemoryPage, section: PageSection) -> bool:
    """Whether a section's heading has a date and a title, or its paragraphs have labels."""
    text = page.text(section.body, section.end)
    labels = re.findall(r"(?m)^\*\*([^*\n]{1,25}?)(?:[:：]\*\*|\*\*[:：])", text)
    is_titled = day_in(section.heading) and re.search(r"[^\W\d]{2}", section.heading)
    return bool(text) and bool(is_titled or len(labels) == len(set(labels)) > 1)


def _without_preamble(page: MemoryPage, section: PageSection) -> Iterator[Memory]:
    """A section's statements, without an opening paragraph that says what the file is for."""
    found = list(statements_in(page, section))
    has_more = len(found) > 1 or any(page.below(section))
    if found and has_more and is_preamble(page, found[0]):
        del found[0]
    yield from found


def is_preamble(page: MemoryPage, memory: Memory) -> bool:
    span = memory.spans[0]
    is_paragraph = not any(map(BULLET.match, page.lines[span.start : span.end]))
    about = r"(?i)\b(this (file|document|log)|lessons|learnings|corrections|patterns)\b"
    return is_paragraph and bool(re.search(about, memory.values["text"]))


def _topic(
    page: MemoryPage, section: PageSection, words: int = _WORDS_OF_A_SENTENCE
) -> Iterator[Memory]:
    """A section as one memory, or as several if it is long or its bullets average `words` words."""
    parts = list(statements_in(page, section))
    texts = [part.values["text"] for part in parts]
    is_list = all(BULLET.match(page.lines[part.spans[0].start]) for part in parts)
    are_sentences = len(" ".join(texts).split()) >= words * len(texts)
    if len(parts) < 2 or (is_list and are_sentences):
        yield from parts
    elif sum(map(len, texts)) <= _LONGEST_TOPIC:
        yield _whole(page, section)
    else:
        yield from _with_fragments_joined(page, parts)


def _with_fragments_joined(page: MemoryPage, parts: list[Memory]) -> Iterator[Memory]:
    """The parts, with each that is too short to stand alone joined to the one before."""
    runs: list[list[Memory]] = []
    for part in parts:
        is_fragment = len(part.values["text"].split()) < _WORDS_OF_A_SENTENCE
        if runs and is_fragment:
            runs[-1].append(part)
        else:
            runs.append([part])
    for first, *rest in runs:
        start, end = first.spans[0].start, [first, *rest][-1].spans[0].end
        joined = Memory(first.values | {"text": page.text(start, end)}, (page.span(start, end),))
        yield joined if rest else first


def _is_one_lesson(page: MemoryPage, section: PageSection) -> bool:
    """Whether it has parts such as `Mistake: …` and `Rule: …`, which need each other."""
    lines = (line for line in page.lines[section.body : section.end] if line[:1] not in " \t")
    names = [found[0] for line in lines if (found := labelled(line, _PARTS_OF_A_LESSON))]
    return bool(section.headings) and len(names) == len(set(names)) > 1


def _whole(page: MemoryPage, section: PageSection) -> Memory:
    values = {"text": page.text(section.body, section.end), "title": section.title}
    return Memory(values, (page.span(section.body, section.end),))


def _unbulleted(page: MemoryPage, start: int, end: int) -> str:
    source = textwrap.dedent("\n".join(line.rstrip() for line in page.lines[start:end]))
    return source[bullet.end() if (bullet := BULLET.match(source)) else 0 :].strip()
