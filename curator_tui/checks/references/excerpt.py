"""A text to check, cut into prose, code spans and code blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references.index import split

SHELLS = {"", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "text", "txt"}

_GENERIC = re.compile(r"(?i)(?:^|/)(?:skills|templates?|examples?|samples?|fixtures?)/")
_FENCE = re.compile(r"(?m)^[ \t>]*(?:[-*+] +)?(`{3,}|~{3,})([^`\n]*)$")
_SPAN = re.compile(r"(?<!`)(`{1,2}) ?([^`]{1,500}?) ?\1")


class Stretch(NamedTuple):
    text: str
    offset: int
    language: str | None = None
    """That of a code block; None outside one."""


@dataclass(frozen=True)
class Excerpt:
    text: str
    folders: tuple[str, ...] = ("",)
    """Those of the files in which it stands, each with its slash unless it is the root."""
    headings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @property
    def is_generic(self) -> bool:
        """Skills and templates are often written for any repo."""
        return any(map(_GENERIC.search, self.files))

    @property
    def link_bases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.folders, *(split(name)[0] for name in self.files))))

    @cached_property
    def stretches(self) -> list[Stretch]:
        """Prose, and the insides of fences."""
        found = []
        start, fence, language = 0, "", None
        for line in _FENCE.finditer(self.text):
            if fence and (line[2].strip() or not line[1].startswith(fence)):
                continue
            found.append(Stretch(self.text[start : line.start()], start, language))
            start = line.end()
            fence, language = ("", None) if fence else (line[1], line[2].strip().lower())
        return [*found, Stretch(self.text[start:], start, language)]

    @cached_property
    def prose(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.language is None]

    @cached_property
    def blocks(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.language is not None]

    @cached_property
    def spans(self) -> list[Stretch]:
        """What stands in backticks."""
        return [
            Stretch(span[2], stretch.offset + span.start(2))
            for stretch in self.prose
            for span in _SPAN.finditer(stretch.text)
        ]

    def command_lines(self) -> Iterator[Stretch]:
        """The spans, and the lines of shell blocks without their comments."""
        yield from self.spans
        for block in (block for block in self.blocks if block.language in SHELLS):
            for line in re.finditer(r"(?m)^[^#\n]+", block.text):
                yield Stretch(line[0], block.offset + line.start(), block.language)
