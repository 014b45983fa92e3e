"""What one sentence asserts: for or against, about which terms, and with which values."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from curator_tui.text.english import STOP_WORDS
from curator_tui.text.similarity import lexicon
from curator_tui.text.stemmer import stem

Terms = frozenset[str]
Stance = Literal["must", "may", "optional", "never", "unclear"]

_TOKEN = re.compile(
    r"`[^`]+`|(?<![\w.])v?\d{1,12}(?:\.\d{1,9})*(?=[a-z]{0,3}\b)(?![./]\w)"
    r"|(?<![\w-])--?[a-z][\w-]*|\w+(?:[./:]+\w+)*(?:\+\+|#)?|[=!<>]=+|[#<>%]"
)
_TURNS_DOWN = re.compile(r"\b(?:instead of|rather than)\b|(?<=\S), (?:and )?(?:not|never)\b")
_PREFERS = re.compile(r"\bprefer (.{1,80}?) over ")
_OPENS_WITH_CONDITION = re.compile(r"(?:if|when|while|in|on|for|before|after|during)\b")
_PHRASES = {
    phrase.replace("_", " "): line.split()[0]
    for line in (*lexicon.SYNONYMS.splitlines(), *lexicon.LIGHT.split())
    for phrase in line.split()
    if "_" in phrase
}
_PHRASE = re.compile(rf"\b({'|'.join(p.replace(' ', '[ _-]') for p in _PHRASES)})(?:e?s)?\b")
_NUMBERS = {word: str(value) for value, word in enumerate(lexicon.NUMBERS.split())}
_UNITS = {
    spelling: (dimension, float(factor))
    for dimension, factor, *spellings in map(str.split, lexicon.UNITS.strip().splitlines())
    for spelling in spellings
}
_STOP = STOP_WORDS - set(lexicon.TELLING.split())


class Amount(NamedTuple):
    dimension: str
    value: str
    """In the dimension's base unit."""
    written: str

    def matches(self, other: "Amount") -> bool:
        """Version 20 stands for 20.11 too."""
        shorter, longer = sorted((self.value, other.value), key=len)
        return self.dimension == other.dimension and f"{longer}.".startswith(f"{shorter}.")


class Claim(NamedTuple):
    stance: Stance
    order: tuple[str, ...]
    """The terms as they come."""
    terms: Terms
    amounts: tuple[Amount, ...]
    rejected: Terms
    """The Y of "X instead of Y"."""
    words: tuple[str, ...]
    """All of them, in lower case."""


@cache
def _synonyms() -> dict[str, str]:
    groups = map(str.split, lexicon.SYNONYMS.strip().splitlines())
    return {stem(word): stem(group[0]) for group in groups for word in group}


@lru_cache(maxsize=1 << 15)
def term(word: str) -> str:
    """Code stays as it is, unless it is one word."""
    word = word.strip("`").rstrip("/") or word
    stemmed = stem(word) if word.islower() else word
    return _synonyms().get(stemmed, stemmed)


@cache
def terms_of(listed: str) -> Terms:
    """The terms of one of the lexicon's lists."""
    return frozenset(map(term, listed.split()))


@cache
def _small_words() -> Terms:
    lists = (lexicon.DENIALS, lexicon.BANS, lexicon.PERMISSIONS, lexicon.DEMANDS, lexicon.WAIVERS)
    return terms_of(" ".join((lexicon.LIGHT, *lists)))


def read_claim(sentence: str) -> Claim:
    """The sentence is in lower case, apart from names in code."""
    sentence = _PHRASE.sub(lambda phrase: _PHRASES[re.sub("[_-]", " ", phrase[1])], sentence)
    sentence = _PREFERS.sub(r"use \1 instead of ", sentence)
    turn = _TURNS_DOWN.search(sentence)
    # In "On CI, never retry" the comma ends a condition, and sets up no contrast.
    if turn and turn[0].startswith(",") and _OPENS_WITH_CONDITION.match(sentence):
        turn = None
    words = _words(sentence[: turn.start()] if turn else sentence)
    rejected = _read(_words(sentence[turn.end() :]))[0] if turn else ()
    order, amounts = _read(words)
    # A question asserts nothing, and a lead-in only through what it introduces.
    stance = "unclear" if sentence.endswith(("?", ":")) else _stance(words)
    return Claim(stance, order, frozenset(order), amounts, frozenset(rejected), tuple(words))


def _words(text: str) -> list[str]:
    """Each word of a code span keeps a backtick, which marks it as no word of English."""
    return [
        word
        for token in _TOKEN.findall(text)
        for word in ([f"`{w}" for w in token[1:-1].split()] if token[0] == "`" else [token])
    ]


def _read(words: list[str]) -> tuple[tuple[str, ...], tuple[Amount, ...]]:
    order, amounts, unit_at = [], [], -1
    for at, word in enumerate(words):
        number = _NUMBERS.get(word, word.removeprefix("v"))
        is_number = number[:1].isdigit() and number.replace(".", "").isdecimal() and len(word) < 30
        following = words[at + 1] if at + 1 < len(words) else ""
        if is_number and following in _UNITS and number.count(".") < 2:
            (dimension, factor), unit_at = _UNITS[following], at + 1
            amounts.append(
                Amount(dimension, f"{float(number) * factor:.9g}", f"{word} {following}")
            )
        elif is_number and not _names_a_thing(words, at):
            amounts.append(Amount("number", number, word))
        elif at != unit_at and not _is_small(words, at):
            order.append(term(word))
    return tuple(order), tuple(amounts)


def _names_a_thing(words: list[str], at: int) -> bool:
    if at and term(words[at - 1]) in terms_of(lexicon.LABELS):
        return True
    return at < 2 and words[0] in ("port", "version", "v", words[at])


def _is_small(words: list[str], at: int) -> bool:
    word = words[at]
    # "Plan A" names a thing, where "a plan" does not.
    if len(word) == 1 and at == len(words) - 1:
        return False
    return word in _STOP or (word[0] != "`" and term(word) in _small_words())


def _stance(words: list[str]) -> Stance:
    said = [term(word) for word in words if word[0] != "`"]
    denials, bans, permissions, demands, waivers = (
        sum(word in terms_of(listed) for word in said)
        for listed in (
            lexicon.DENIALS,
            lexicon.BANS,
            lexicon.PERMISSIONS,
            lexicon.DEMANDS,
            lexicon.WAIVERS,
        )
    )
    if denials > 1 or bans > 1:
        return "unclear"
    if waivers:
        return "must" if denials else "optional"
    # "Never skip" cancels out.
    if denials == bans:
        return "may" if permissions and not denials else "must"
    is_waived = (demands and denials and "must" not in said) or (permissions and bans)
    return "optional" if is_waived else "never"
