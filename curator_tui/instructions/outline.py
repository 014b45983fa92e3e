"""Instruction files as documents: their sections and entries, as the next render leaves them."""

import contextlib
import copy
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import instruction_files, other_documents, personal_files
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.model.entry import SECTION_SEPARATOR
from curator_tui.model.strings import estimate_tokens, one_line
from curator_tui.model.tree import Piece
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import blocks, heading_title, is_blank
from curator_tui.text.markdown.document import BEGIN, END, MANAGED, parsed_document
from curator_tui.text.markdown.links import anchors
from curator_tui.text.similarity.measure import closest


class Section(NamedTuple):
    """A heading of a file with all that is under it, by line numbers and size."""

    file: str
    headings: tuple[str, ...]
    """Empty for the text above the first heading."""
    level: int
    line: int
    own_end: int
    """The line of the next heading."""
    end: int
    """The first line after it and its subsections."""
    tokens: int
    size: int
    """In bytes."""
    anchor: str = ""

    @property
    def path(self) -> str:
        return SECTION_SEPARATOR.join(self.headings)

    @property
    def title(self) -> str:
        return self.headings[-1] if self.headings else "(top of the file)"

    def holds(self, line: int) -> bool:
        return self.line <= line < self.end


class Located(NamedTuple):
    """A piece of the tree, with the line at which it starts in the file."""

    line: int
    piece: Piece


class Outline:
    """The sections and entries of one file. Lines count from 1."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.name, self.scope = name, plan.store.scope
        planned = next((file.new for file in plan.changes if file.name == name), None)
        self.is_pending = planned is not None
        """Whether the file on disk is still behind."""
        self.document = (
            plan.disk.document(name) if planned is None else parsed_document(name, planned)
        )
        self.lines = self.document.lines
        self._tokens = [0, *accumulate(map(_quarter_tokens, self.lines))]
        self._sizes = [
            0,
            *accumulate(len(line.encode(errors="replace")) + 1 for line in self.lines),
        ]
        self.sections = list(self._sections())
        self.pieces = list(self._located(plan.pieces.get(name, ())))
        """For each pair of markers, what stands between them."""
        self._entries = [one for pair in self.pieces for one in pair if one.piece.owner]

    @property
    def whole(self) -> Section:
        end = len(self.lines) + 1
        return self._section((), 0, 1, end, end)

    def _section(
        self, trail: Sequence[str], level: int, line: int, own_end: int, end: int
    ) -> Section:
        tokens = (self._tokens[end - 1] - self._tokens[line - 1] + 3) // 4
        size = self._sizes[end - 1] - self._sizes[line - 1]
        return Section(self.name, tuple(trail), level, line, own_end, end, tokens, size)

    def _sections(self) -> Iterator[Section]:
        skipped, last = front_matter.length(self.lines), len(self.lines) + 1
        body = self.lines[skipped:]
        found = [
            (skipped + b.start + 1, b.level, heading_title(body[b.start : b.end]))
            for b in blocks(body)
            if b.level
        ]
        first = found[0][0] if found else last
        if any(line.strip() not in ("", BEGIN, END) for line in self.lines[skipped : first - 1]):
            yield self._section((), 0, 1, first, first)
        trail: list[tuple[int, str]] = []
        for at, anchor in enumerate(anchors(title for _, _, title in found)):
            line, level, title = found[at]
            trail = [*(above for above in trail if above[0] < level), (level, title)]
            later = range(at + 1, len(found))
            end = next((found[n][0] for n in later if found[n][1] <= level), last)
            own_end = found[at + 1][0] if later else last
            yield self._section([t for _, t in trail], level, line, own_end, end)._replace(
                anchor=anchor
            )

    def _located(self, pairs: Sequence[Sequence[Piece]]) -> Iterator[list[Located]]:
        remaining, number = iter(pairs), 1
        for kind, lines in self.document.segments:
            if kind == MANAGED:
                at, located = 0, []
                for piece in next(remaining, ()):
                    while at < len(lines) and is_blank(lines[at]):
                        at += 1
                    located.append(Located(number + 1 + at, piece))
                    at += piece.source.count("\n") + 1
                yield located
            number += len(lines) + (2 if kind == MANAGED else 0)

    def entries(self, start: int, end: int) -> list[Located]:
        """The entries that start in these lines, the end excluded."""
        first, last = (bisect_left(self._entries, at, key=itemgetter(0)) for at in (start, end))
        return self._entries[first:last]

    def text(self, section: Section) -> str:
        lines = self.lines[section.line - 1 : section.end - 1]
        return "\n".join(line for line in lines if line.strip() not in (BEGIN, END)).strip("\n")

    def children(self, parent: Section | None) -> list[Section]:
        """The sections directly below one, or at the top of the file."""
        depth = len(parent.headings) + 1 if parent else 1
        inside = (
            s for s in self.sections if parent is None or (s != parent and parent.holds(s.line))
        )
        return [section for section in inside if max(len(section.headings), 1) == depth]

    def neighbour(self, section: Section, step: int) -> Section:
        """The section before (-1) or after (1) this one, at the same level."""
        siblings = [
            other
            for other in self.sections
            if other.level == section.level and other.headings[:-1] == section.headings[:-1]
        ]
        if not 0 <= (at := siblings.index(section) + step) < len(siblings):
            raise CuratorError(
                f"“{section.title}” is the {'last' if step > 0 else 'first'} at its level."
            )
        return siblings[at]

    def shifted(self, section: Section, step: int) -> "Outline":
        """A copy that lists a section and its neighbour the other way round. No line moves."""
        first, second = sorted((section, self.neighbour(section, step)), key=attrgetter("line"))
        outline = copy.copy(self)
        outline.sections = sorted(
            self.sections, key=lambda one: first.line - 0.5 if second.holds(one.line) else one.line
        )
        return outline

    def find(self, typed: str) -> Section:
        """The section that a heading, the end of a path of headings, an anchor or a line number
        names.
        """
        wanted = [_plain(part) for part in typed.lstrip("# ").split(">")]
        titled = [section for section in self.sections if section.headings]
        found = (
            [s for s in titled if s.path == typed]
            or [s for s in titled if list(map(_plain, s.path.split(">")))[-len(wanted) :] == wanted]
            or [s for s in titled if typed in (s.anchor, str(s.line))]
        )
        if len(found) > 1:
            lines = ", ".join(f"{one_line(s.path, 80)} (line {s.line})" for s in found[:5])
            raise CuratorError(
                f"{self.name} has several sections '{one_line(typed, 60)}': {lines}."
                " Give more of the heading path, or the line number."
            )
        if not found:
            near = closest(typed, {section: section.title for section in titled}, 0.5)
            advice = (
                f"Did you mean '{near.title}'?" if near else f"See `curator outline {self.name}`."
            )
            raise CuratorError(f"{self.name} has no section '{one_line(typed, 60)}'. {advice}")
        return found[0]

    def find_again(self, section: Section, earlier: "Outline") -> Section:
        """A section of an earlier outline of this file, provided that it still reads the same."""
        found = self.whole
        if section != earlier.whole:
            # Several sections can have the same headings, so its place among those counts too.
            before, after = (
                [other for other in outline.sections if other.headings == section.headings]
                for outline in (earlier, self)
            )
            with contextlib.suppress(IndexError):
                found = after[before.index(section)]
        if found.headings != section.headings or self.text(found) != earlier.text(section):
            name = section.title if section.headings else self.name
            raise CuratorError(f"{name} changed while you were looking. Nothing was done.")
        return found

    def to_dicts(self) -> Iterator[dict[str, object]]:
        for section in self.sections:
            ids = [one.piece.owner for one in self.entries(section.line, section.own_end)]
            place = {"file": self.name, "section": section.path, "line": section.line}
            yield place | {"tokens": section.tokens, "entries": len(ids), "ids": ids}


def _quarter_tokens(line: str) -> int:
    """A line's size in quarters of a token, so that sums agree with `estimate_tokens`."""
    return len(line) + 1 if line.isascii() else estimate_tokens(f"{line}\n" * 4)


def _plain(title: str) -> str:
    return " ".join(title.replace("`", "").replace("*", "").casefold().split())


def file_names(plan: Plan) -> list[str]:
    """Every file that agents are given, in reading order. A link is not a second file."""
    disk = plan.disk
    planned = [file.name for file in plan.files if file.new is not None]
    if isinstance(disk, RepoFiles):
        own = instruction_files(disk.root)
        found = [*own, *planned, *other_documents(disk, own)]
    else:
        found = [*personal_files(), *planned]
    gone = {file.name for file in plan.files if file.new is None}
    names = dict.fromkeys(disk.real_name(name) for name in found)
    inside = (name for name in names if not (disk.is_project and disk.path(name) == Path(name)))
    present = [n for n in inside if n in planned or (n not in gone and disk.path(n).is_file())]
    return sorted(present, key=lambda name: kind_of(name) is None)


def outline_of(plan: Plan, name: str) -> Outline:
    real = plan.disk.real_name(name.replace("\0", ""))
    if real not in file_names(plan):
        raise CuratorError(f"{name} is not one of the instruction files. See `curator outline`.")
    return Outline(plan, real)
