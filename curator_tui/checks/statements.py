"""The parts of a passage that are compared with others, and what their headings say of them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from curator_tui.checks.passage import Passage
from curator_tui.text.similarity.claims import Terms, terms_of
from curator_tui.text.similarity.reading import read

_ITEM = re.compile(r"([ \t]*)(?:[-*+]|(\d{1,3})[.)])[ \t]+(\S.*)")
_NEGATIVE = re.compile(r"(?i)\b(?:not|never|avoid|don['’]?ts?|forbidden|bad|wrong)\b|[❌🚫]")
# These openings leave the subject to the heading: "Needs no key", "It is slow", "Port: 80".
_NO_SUBJECT = re.compile(
    r"(?i)\W*(?:it|its|they|this|these|there|has|is|are|does|can|no|only|default|same|see|none"
    r"|(?:need|use|support|require|run|return|handle|provide|take|work|contain|include|manage)s"
    r"|[\w ]{1,30}\W{0,2}:)(?!\w)"
)
# Headings made of these words sort rules by topic. Any other word may name what they are about.
_TOPICS = """
about agent agents.md ai architecture assistant basic best build checklist claude claude.md coding
command commit common contributing convention core dependency design detail development do error
essential formatting general git gotcha guidance guide guideline handling important instruction key
linting management manager misc module naming organization other overview package pattern pitfall
pr practice preference principle process quality quick reference reminder repo requirement review
rule safety security setup specific stack standard start started structure style summary tech test
tip tool tooling troubleshooting usage workflow getting
"""


class Statement(NamedTuple):
    text: str
    below: int = 0
    """How many lines into its passage it starts."""
    lead_in: str = ""
    """For an item of a list, the line that it stands under."""
    is_step: bool = False

    @property
    def stands_alone(self) -> bool:
        """Whether it means the same under any heading."""
        return not (_NO_SUBJECT.match(self.text) or self.text.startswith(("```", "~~~", "|")))


def statements(passage: Passage) -> list[Statement]:
    """The whole text comes first, and then each item of its lists."""
    return [Statement(passage.claim), *(_items(passage.text) if "\n" in passage.text else ())]


def _items(text: str) -> Iterator[Statement]:
    trail: list[tuple[int, str]] = []
    lines, fenced = text.split("\n"), False
    for at, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if fenced or not line.strip():
            continue
        if item := _ITEM.match(line):
            trail = [step for step in trail if step[0] < len(item[1])]
            whole = " ".join((item[3], *_continuation(lines, at)))
            if not whole.rstrip("*_ ").endswith(":"):
                yield Statement(whole, at, trail[-1][1] if trail else "", bool(item[2]))
            trail.append((len(item[1]), item[3]))
        elif not line[0].isspace():
            trail = [(-1, line)]


def _continuation(lines: list[str], at: int) -> Iterator[str]:
    for line in lines[at + 1 : at + 10]:
        if (
            not line.startswith((" ", "\t"))
            or _ITEM.match(line)
            or line.lstrip()[:3] in ("", "```")
        ):
            return
        yield line.strip()


def is_negated(passage: Passage, statement: Statement) -> bool:
    """Under "Never:" or "What not to do", an item that is no ban itself means its opposite."""
    above = statement.lead_in or "".join(passage.headings[-1:])
    return bool(_NEGATIVE.search(above)) and not _NEGATIVE.search(statement.text)


@lru_cache(maxsize=1 << 12)
def subject(heading: str) -> Terms:
    """The words of a heading or a lead-in that may say what its text is about."""
    reading = read(heading)
    if reading.is_cjk:
        return frozenset([reading.plain])
    # "Node 18" and "Node 20" differ only in a number. A leading "2." only counts the heading.
    numbers = re.findall(r"(?<=[^\W\d_] )v?\d+(?:\.\d+)*", reading.plain)
    return (reading.terms - terms_of(_TOPICS)).union(numbers)
