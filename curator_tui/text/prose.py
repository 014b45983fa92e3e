"""Reading Markdown as prose: skipping its fenced code, and noticing a heading that reverses it.

No Markdown parser is used here, as the hook calls this and importing one is slow.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.model.strings import LIST_MARKER

_FENCE_LINE = rf"(?m)^[ \t>]*(?:{LIST_MARKER} +)?(`{{3,}}|~{{3,}})([^`\n]*)$"
_NEGATIVE = (
    r"(?i)\b(?:avoid\b|anti[- ]?pattern|pitfall|mistakes\b|forbid|prohibit|banned\b|disallowed\b"
    r"|never\b|don['’]?t['’]?s?\b|(?:do|must|should) ?n[o'’]ts?\b|not (?:to|allowed|permitted)\b"
    r"|bad\b|(?<!go )(?<!goes )wrong\b)|[❌🚫⛔]|禁止|不要|避免"
)
_BOTH_WAYS = (
    r"(?i)\b(?:do['’]?s?|always|good|right)\W*(?:\band\b|\bor\b|\bvs\b|[&/])\W*"
    r"(?:do ?n|never|bad|wrong)"
)


def is_negative_heading(heading: str) -> bool:
    """Whether what stands under this heading, or lead-in line, reads as what not to do.

    "Never", "Common pitfalls" and "What not to do" are negative. "Do's and don'ts" is not, as
    each item under it has to say for itself which it is.
    """
    return bool(re.search(_NEGATIVE, heading)) and not re.search(_BOTH_WAYS, heading)


def is_forbidden_under(headings: Sequence[str]) -> bool:
    """A negative heading reverses what stands under its sub-headings too."""
    return any(map(is_negative_heading, headings))


class Fence(NamedTuple):
    """A fenced code block, as offsets into its text."""

    start: int
    end: int
    """The end of the closing line, or of the text if the block is never closed."""
    code_start: int
    """The end of the opening line."""
    code_end: int
    language: str
    """What follows the opening mark, in lower case."""


def fences(text: str) -> list[Fence]:
    """The fenced blocks in order, also those inside a list or a quotation."""
    if "```" not in text and "~~~" not in text:
        return []
    found = []
    lines = re.finditer(_FENCE_LINE, text)
    for opening in lines:
        closings = (
            line for line in lines if line[1].startswith(opening[1]) and not line[2].strip()
        )
        code_end, end = next((line.span() for line in closings), (len(text), len(text)))
        found.append(
            Fence(opening.start(), end, opening.end(), code_end, opening[2].strip().lower())
        )
    return found


def fenced_lines(lines: Sequence[str]) -> set[int]:
    """The indexes of the lines in fenced blocks, marks included. The lines hold no newline."""
    text = "\n".join(lines)
    inside: set[int] = set()
    line = done = 0
    for fence in fences(text):
        first = line + text.count("\n", done, fence.start)
        line, done = first + text.count("\n", fence.start, fence.end), fence.end
        inside.update(range(first, line + 1))
    return inside


def without_code(text: str) -> str:
    """The text with the lines of its fenced blocks emptied, so that line numbers still hold."""
    lines = text.split("\n")
    code = fenced_lines(lines)
    return "\n".join("" if at in code else line for at, line in enumerate(lines))
