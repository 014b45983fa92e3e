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


def resemblance(one: Terms, other: Terms) -> float:
    """From 0 to 1. It is 0 unless they share so much that a person should see both."""
    shared = one & other
    if len(shared) < min(2, max(len(one), len(other))) or not shared:
        return 0
    share = _weight(shared) / sqrt(_weight(one) * _weight(other))
    return share if share >= _RESEMBLING else 0


def closeness(text: str, candidates: Sequence[str]) -> list[float]:
    """For each candidate, how well it matches the text. What they all have counts for little."""
    ours, theirs = topic(text), list(map(topic, candidates))
    holders = Counter(word for words in theirs for word in words)
    return [
        sum(english.salience(word) / holders[word] for word in sorted(ours & words))
        / sqrt(1 + _weight(words))
        for words in theirs
    ]
