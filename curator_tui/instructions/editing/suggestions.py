"""Which sections are worth taking out of every prompt."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.instructions.editing.extract import Extraction, usual_document
from curator_tui.instructions.outline import Outline, Section
from curator_tui.instructions.plan import Plan
from curator_tui.model.strings import plural
from curator_tui.text.markdown.blocks import code_lines
from curator_tui.text.markdown.document import MANAGED, OPAQUE

_SMALLEST = 500
"""In bytes. The heading and the link that stay behind take about 150."""
_RULES_HEADING = re.compile(
    r"(?i)\b(rules?|conventions?|guidelines?|polic(y|ies)|important|critical|mandatory|required"
    r"|safety|security|must|never|don'?ts|constraints?|principles?"
    r"|style|standards?|checklists?|gates?|pre-(commit|merge|push)|before you)\b"
)
_EVERYDAY = re.compile(r"(?i)^(\w+ )?(commands|workflow)$")
_ORDER = re.compile(r"(?i)\b(must|never|always|do not|don['’]t|mandatory|forbidden|required to)\b")
_SHOUTED = re.compile(r"\b(MUST|NEVER|ALWAYS|DO NOT|MANDATORY|CRITICAL)\b")
_MOST_ORDERS = 0.15
"""The share of its sentences above which a section is one of rules."""


class Suggestion(NamedTuple):
    """An extraction that is worth making."""

    extraction: Extraction
    why: str
    orders: int
    """How many of its sentences say must or never."""

    @property
    def is_often_needed(self) -> bool:
        return bool(_EVERYDAY.search(self.extraction.section.title))


def _prose(text: str) -> list[str]:
    lines = text.split("\n")
    code = code_lines(lines)
    return [line for at, line in enumerate(lines) if at not in code and line[:1] not in ("", "#")]


def count_orders(text: str) -> tuple[int, int]:
    """How many sentences give an order, and how many there are."""
    sentences = re.split(r"(?<=[.!?])\s+|\n(?=\s*(?:[-*+|]|\d+\.) )", "\n".join(_prose(text)))
    return sum(bool(_ORDER.search(sentence)) for sentence in sentences), len(sentences)


def order_warning(outline: Outline, section: Section) -> list[str]:
    # Another tool's block can stand under the same heading, and does not move.
    adopted = (one.piece.source for one in outline.entries(section.line, section.end))
    orders, _ = count_orders("\n".join(adopted))
    return (
        [
            f"“{section.title}” has {plural(orders, 'sentence')} with a word like must or never."
            " An agent that does not read the section will not see that."
        ]
        if orders
        else []
    )


def _is_rules(outline: Outline, section: Section) -> bool:
    text = outline.text(section)
    orders, sentences = count_orders(text)
    is_shouted = any(map(_SHOUTED.search, _prose(text)))
    return (
        bool(_RULES_HEADING.search(section.title))
        or is_shouted
        or orders > _MOST_ORDERS * sentences
    )


def _foreign_lines(outline: Outline) -> Iterator[int]:
    """The lines of text in other tools' blocks, which Curator cannot move."""
    number = 1
    for kind, lines in outline.document.segments:
        if kind == OPAQUE:
            # A block's opening comment stands at the end of the section above it.
            own = enumerate(lines, number)
            yield from (at for at, line in own if line.strip() and not line.startswith("<"))
        number += len(lines) + 2 * (kind == MANAGED)


def _candidates(outline: Outline, parent: Section | None) -> Iterator[Section]:
    """The largest sections that hold no section of rules, and are not most of the file."""
    for section in outline.children(parent):
        if section.size < _SMALLEST or (
            section.level and _RULES_HEADING.search(section.title) and len(section.headings) > 1
        ):
            continue
        inside = [s for s in outline.sections if section.holds(s.line)]
        is_whole = section.size > outline.whole.size * 0.8
        must_stay = any(map(section.holds, _foreign_lines(outline)))
        must_stay = must_stay or any(_is_rules(outline, s) for s in inside)
        if section.level and not (is_whole or must_stay):
            yield section
        elif section.level and (is_whole or not _RULES_HEADING.search(section.title)):
            yield from _candidates(outline, section)


def _folder_about(plan: Plan, outline: Outline, section: Section) -> str | None:
    """A folder that the heading names, or that nearly all of the section's paths are in."""
    named = re.findall(r"(?<![\w./])((?:[\w.-]+/)+)(?![\w.*-])", section.title)
    paths = re.findall(r"`([\w.-]+/)[\w./*-]*`", outline.text(section))
    for folder, count in Counter(paths).most_common(1):
        if count >= 4 and count >= 0.8 * len(paths) and folder not in ("src/", "lib/", "docs/"):
            named.append(folder)
    real = (
        folder for folder in named if not folder.startswith(".") and plan.disk.path(folder).is_dir()
    )
    return next(real, None) if plan.disk.is_project and "/" not in section.file else None


def suggestions(plan: Plan, outline: Outline) -> list[Suggestion]:
    """Best first: large reference material and text about one folder."""
    found: list[tuple[float, Suggestion]] = []
    taken: set[str] = set()
    for section in _candidates(outline, None):
        text = outline.text(section)
        prose = sum(len(line) for line in _prose(text) if not line.lstrip().startswith("|"))
        reference = 1 - prose / max(len(text), 1)
        if folder := _folder_about(plan, outline, section):
            extraction, why = Extraction(section, "paths", f"{folder}**"), f"about {folder}"
        else:
            extraction = Extraction(section, "document", usual_document(plan, section, taken))
            why = "mostly code and tables" if reference > 0.5 else "background"
        taken.add(extraction.target)
        worth = section.size * (2 if folder else 1 + reference)
        if _EVERYDAY.search(section.title):
            worth, why = 0, "often needed"
        found.append((worth, Suggestion(extraction, why, count_orders(text)[0])))
    return [suggestion for _, suggestion in sorted(found, key=lambda pair: -pair[0])]


def enough_to_halve(outline: Outline, ranked: list[Suggestion]) -> list[Suggestion]:
    """The first that bring the file under half its size, of those that an agent can do without."""
    size, chosen = outline.whole.size, []
    for suggestion in ranked:
        if size >= outline.whole.size / 2 and not (suggestion.orders or suggestion.is_often_needed):
            chosen.append(suggestion)
            section, target = suggestion.extraction.section, suggestion.extraction.target
            size -= section.size - 2 * len(target + section.title) - 60
    return chosen
