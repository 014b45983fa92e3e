"""A whole text, analysed once: its sentences as claims, and its code as it stands."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from curator_tui.text.similarity import cjk
from curator_tui.text.similarity.claims import Claim, Terms, read_claim

_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:can['’]?t|cannot)\b", "can not"),
        (r"\bwon['’]t\b", "will not"),
        (r"n['’]t\b", " not"),
        (r"^[❌🚫⛔]\W{0,3}(?!.*\b(?:not|never|no|avoid)\b)", "never "),
        (r"^(?:important|warning|tip): ", ""),
        (r"^((?:do not|never|avoid)\b[^,.;]{1,80}), (?=use |prefer )", r"\1; "),
    )
)
# `userId` and `UserId` are different names.
_CASED_CODE = re.compile(r"(`\w*[a-z][A-Z]\w*`)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!;] |(?<=\?) |, but ")
_REASON = re.compile(r"(?<=\w\S),? \(?(?:because|so that|to (?:avoid|prevent))\b.*")


class Reading(NamedTuple):
    plain: str
    """The same for texts that differ only in case, spacing, emphasis or a final full stop."""
    claims: tuple[Claim, ...]
    code: str
    """Fenced blocks and tables, which are compared letter by letter."""
    is_cjk: bool

    @property
    def terms(self) -> Terms:
        return frozenset(term for claim in self.claims for term in claim.terms)


@lru_cache(maxsize=4096)
def read(text: str) -> Reading:
    text = unicodedata.normalize("NFKC", text).replace("**", "")
    plain = " ".join(text.casefold().replace("`", "").split()).rstrip(".!。")
    parts = _CASED_CODE.split(text)
    text = "".join(part if at % 2 else part.casefold() for at, part in enumerate(parts))
    if cjk.is_cjk(text):
        return Reading(plain, (), "", is_cjk=True)
    paragraphs, code = _paragraphs(text)
    every = (read_claim(sentence) for paragraph in paragraphs for sentence in _sentences(paragraph))
    claims = tuple(
        claim for claim in every if claim.terms or claim.amounts or claim.stance == "unclear"
    )
    return Reading(plain, claims, " ".join(code), is_cjk=False)


def _paragraphs(text: str) -> tuple[list[str], list[str]]:
    paragraphs: list[list[str]] = [[]]
    code: list[str] = []
    fenced = False
    for line in map(str.strip, text.splitlines()):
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


def _sentences(paragraph: str) -> list[str]:
    for pattern, replacement in _REWRITES:
        paragraph = pattern.sub(replacement, paragraph)
    return [_REASON.sub("", sentence) for sentence in _SENTENCE_END.split(paragraph)]
