"""How far two texts are about the same things, whatever each says of them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from math import sqrt

from curator_tui.text import english
from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.reading import Terms, term
from curator_tui.text.terms import terms

_LONGEST = 2000
_RESEMBLING = 0.5


@cache
def _spellings() -> dict[str, str]:
    """By stem, the unit or the digit that it stands for. A stop word stands for nothing."""
    units = (line.split()[2:] for line in lexicon.UNITS.strip().splitlines())
    found = {english.stem(word): words[-1] for words in units for word in words}
    found |= {english.stem(word): str(at) for at, word in enumerate(lexicon.NUMBERS.split())}
    return found | dict.fromkeys(map(english.stem, english.STOP_WORDS), "")


@lru_cache(maxsize=4096)
def topic(text: str) -> Terms:
    """The terms that say what a text is about."""
    spelt = (_spellings().get(stem, stem) for stem in terms(text[:_LONGEST]))
    return frozenset(term(one) for one in spelt if one and english.salience(one) > english.FILLER)


@lru_cache(maxsize=4096)
def _weight(words: Terms) -> float:
    return sum(map(english.salience, words))


@lru_cache(maxsize=4096)
def areas(words: Terms) -> Terms:
    """The names of the usual areas of a project, such as Tests, that these terms belong to."""
    lines = lexicon.AREAS.strip().splitlines()
    return frozenset(line.split()[0] for line in lines if words & topic(line))


def share_of(whole: Terms, part: Terms) -> float:
    """How much of `whole` the other has too, from 0 to 1."""
    return _weight(whole & part) / _weight(whole) if whole else 0


def overlap(one: Terms, other: Terms) -> float:
    """From 0 to 1. One word in common counts for nothing, unless it is all that they have."""
    is_enough = len(one & other) >= min(2, max(len(one), len(other)))
    return sqrt(share_of(one, other) * share_of(other, one)) if is_enough else 0


def resemblance(one: Terms, other: Terms) -> float:
    """Their overlap, or 0 unless that is so large that a person should see both."""
    return share if (share := overlap(one, other)) >= _RESEMBLING else 0


def closeness(text: str, candidates: Sequence[str]) -> list[float]:
    """For each candidate, how well it matches the text. What they all have counts for little."""
    ours, theirs = topic(text), list(map(topic, candidates))
    holders = Counter(word for words in theirs for word in words)
    return [
        sum(english.salience(word) / holders[word] for word in sorted(ours & words))
        / sqrt(1 + _weight(words))
        for words in theirs
    ]
