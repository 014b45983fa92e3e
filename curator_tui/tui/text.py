"""Stored text on the screen. It is styled but never parsed as markup, and no character is lost."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from textual.content import Content

from curator_tui.model.strings import one_line, printable

GOOD = "$text-success"
BAD = "$text-error"
WARN = "$text-warning"
ACCENT = "$text-primary"
MUTED = "dim"
KEY = f"bold {ACCENT}"

HANG, RULE, RULE_IN_VIEW = "\x1f", "\x1e", "\x1d"
"""Marks that tell a pane how to lay a line out. `literal` lets no stored text hold one."""

_TAG_LETTERS = "[\U000e0020-\U000e007e]+"
"""Copies of ASCII that a model reads, and a terminal does not draw."""
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}
_MOST_DIFF_LINES = 2000
_MOST_COMPARED_WORDS = 1500


def literal(text: str, style: str = "") -> Content:
    shown = printable(text).expandtabs(4)
    if not shown.isascii():
        shown = re.sub(_TAG_LETTERS, _spelt_out, shown)
    return Content.styled(shown, style) if style else Content(shown)


def _spelt_out(tags: re.Match[str]) -> str:
    return f"⟨invisible: {''.join(chr(ord(tag) - 0xE0000) for tag in tags[0])}⟩"


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def paragraphs(parts: Iterable[Content | None]) -> Content:
    return Content("\n\n").join(filter(None, parts))


def hanging(prefix: Content, body: Content) -> Content:
    """In a pane, `body` wraps under its own first letter."""
    first, *rest = body.split(allow_blank=True)
    indent = " " * prefix.cell_length
    return lines([prefix + HANG + first, *(indent + HANG + row for row in rest)])


def fact(label: str, value: str, style: str = "") -> Content:
    """A value of several lines stands under its own first line."""
    name, said = literal(f"{label}: ", MUTED), literal(value, style)
    return hanging(name, said) if "\n" in value else name + said


def part(title: str, *rows: Content, in_view: bool = False) -> Content:
    """Lines under a ruled heading. A pane keeps the top of an `in_view` part on the screen."""
    heading = literal("── ", MUTED) + literal(one_line(title), "bold") + " "
    return lines([heading + (RULE_IN_VIEW if in_view else RULE), *rows])


def compared(old: str, new: str) -> tuple[Content, Content]:
    """Both texts with the words that differ marked, by underline as well as colour."""
    words = [re.findall(r"\s+|\w+|[^\w\s]", literal(text).plain) for text in (old, new)]
    if max(map(len, words)) > _MOST_COMPARED_WORDS:
        return literal(old), literal(new)
    sides: tuple[list[Content], list[Content]] = ([], [])
    for kind, *ends in SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes():
        for side, colour in enumerate((BAD, GOOD)):
            stretch = "".join(words[side][ends[2 * side] : ends[2 * side + 1]])
            sides[side].append(literal(stretch, "" if kind == "equal" else f"underline {colour}"))
    return Content("").join(sides[0]), Content("").join(sides[1])


def diff(text: str) -> Content:
    """A unified diff without its two lines of file names."""
    rows = text.split("\n")[2:]
    shown = [
        # A long line of context would push the change itself out of view.
        hanging(literal(row[0]), literal(row[1:])).stylize(_DIFF_STYLES[row[0]])
        if row[:1] in _DIFF_STYLES
        else literal(_cut(row), MUTED)
        for row in rows[:_MOST_DIFF_LINES]
    ]
    if len(rows) > _MOST_DIFF_LINES:
        shown.append(literal("… `curator render --diff` prints the rest.", MUTED))
    return lines(shown)


def _cut(row: str, width: int = 72) -> str:
    return row if len(row) <= width else row[: width - 1] + "…"
