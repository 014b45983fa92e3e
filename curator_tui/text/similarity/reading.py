"""A whole text, analysed once: its sentences as claims, and its code as it stands."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from curator_tui.text.similarity import cjk
from curator_tui.text.similarity.claims import NOTHING, Claim, Terms, read_claim

_REWRITES = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(?:can['’]?t|cannot)\b", "can not"),
        (r"\bwon['’]t\b", "will not"),
        (r"n['’]t\b|(?<=\bdo)nt\b", " not"),
        (r"(?<=\w)['’](?:s|re|ve|ll|d|m)\b", ""),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"\bhalf an hour\b", "30 minutes"),
        (r"\b(after|for|within|is|to|of) a (second|minute|day|week|month|year)\b", r"\1 1 \2"),
        (r"\b(keep|stay|leave)\b([^.;\n]{0,60}?)\bout of\b", r"never \1\2in"),
        (r"\bcheck\b([^,;]{1,40}?) into(?: git)?\b", r"commit\1 into"),
        (r"^[❌🚫⛔]\W{0,3}(?!.*\b(?:not|never|no|avoid)\b)", "never "),
        (r"\bfile(?=names?\b)", "file "),
        (r"\b((?:not|never) [^,.;]{1,80}) until\b", r"\1 without"),
        (r"\*\*|(?<!\S)__(?=\w+ )", ""),
        (r"^(?:important|note|critical|warning|rule|tip|reminder|decision|fact): ", ""),
        (r"^((?:do not|never|avoid)\b[^,.;]{1,80}), (?=use |prefer )", r"\1; "),
    )
)
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!;] |(?<=\?) |, but |,? and (?=(?:never|always|do not) )"
    r"| ?[—–] ?(?=use |never |do not |it |they )| - (?=use |never |do not |it |they )"
    r"|, (?=(?:use|prefer) [^,]{1,80} instead\b(?! of))"
)
_REASON = re.compile(
    r"(?<=\w\S),? \(?(?:because|since|so that|otherwise|as (?:it|they)"
    r"|to (?:avoid|prevent|reduce|ensure))\b.*"
    r"|, (?:so|which) .*"
)


class Reading(NamedTuple):
    plain: str
    """The same for texts that differ only in case, spacing, emphasis or a final full stop."""
    claims: tuple[Claim, ...]
    code: str
    """Fenced blocks and tables, which are compared letter by letter."""
    core: Terms
    is_cjk: bool


@lru_cache(maxsize=4096)
def read(text: str) -> Reading:
    text = unicodedata.normalize("NFKC", text)
    plain = " ".join(text.casefold().replace("**", "").replace("`", "").split()).rstrip(".!。")
    if cjk.is_cjk(text):
        return Reading(plain, (), "", cjk.terms(plain), is_cjk=True)
    prose, code = _paragraphs(text)
    every = (read_claim(sentence) for paragraph in prose for sentence in _sentences(paragraph))
    claims = tuple(claim for claim in every if claim.terms or claim.amounts or claim.introduces)
    cores = [claim.core for claim in claims]
    core = cores[0] if len(cores) == 1 else NOTHING.union(*cores)
    return Reading(plain, claims, " ".join(code), core, is_cjk=False)


def _paragraphs(text: str) -> tuple[list[str], list[str]]:
    paragraphs: list[list[str]] = [[]]
    code: list[str] = []
    fenced = False
    for line in text.splitlines():
        line = line.strip()
        if line.startswith(("```", "~~~")):
            fenced = not fenced
        elif fenced or line.startswith("|"):
            code += line.split()
        elif bullet := _BULLET.match(line):
            paragraphs.append(line[bullet.end() :].split())
        elif line:
            paragraphs[-1] += line.split()
        else:
            paragraphs.append([])
    return [" ".join(words) for words in paragraphs if words], code


def _sentences(paragraph: str) -> Iterator[str]:
    for pattern, replacement in _REWRITES:
        paragraph = pattern.sub(replacement, paragraph)
    for sentence in _SENTENCE_END.split(paragraph):
        yield _REASON.sub("", sentence)
