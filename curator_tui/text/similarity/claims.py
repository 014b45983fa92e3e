"""What one sentence asserts: its stance, on which terms, where, and with which values."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.amounts import Amount, take_amounts
from curator_tui.text.similarity.words import Word, concepts, split

Terms = frozenset[str]
NOTHING: Terms = frozenset()
"""Shared, since an empty set takes as much memory as a small one."""

_COPULAS = frozenset({"is", "are", "be", ":", "="})
_DENIALS = frozenset({"not", "never", "no", "nobody", "nothing", "none"})
_BEFORE_A_VALUE = frozenset({"default", "level", "against"})
_PREFERRING = frozenset({"prefer", "prefers", "preferred", "favor", "favour", "choose", "chose"})


class Claim(NamedTuple):
    stance: str
    """`must` (also a plain statement), `may`, `optional`, `never` or `unclear`."""
    words: tuple[Word, ...]
    terms: Terms
    core: Terms
    """The terms that are not light."""
    names: Terms
    conditions: Terms
    limits: Terms
    """The terms that say when or where it holds: its conditions, and more."""
    rejected: Terms
    """The Y of "X instead of Y"."""
    amounts: tuple[Amount, ...]
    bound: str
    """`most`, `least` or empty."""
    marks: Terms

    @property
    def introduces(self) -> bool:
        return bool(self.words) and self.words[-1].concept == ":"

    def written(self, terms: Iterable[str]) -> str:
        wanted = set(terms)
        return " ".join(dict.fromkeys(w.written for w in self.words if w.concept in wanted))

    def around(self, at: int) -> tuple[Terms, Terms]:
        """The core terms before and after a word."""
        before, after = self.words[:at], self.words[at + 1 :]
        return self.core & {w.concept for w in before}, self.core & {w.concept for w in after}

    def find(self, *wanted: str) -> int | None:
        return next((at for at, w in enumerate(self.words) if w.concept in wanted), None)

    def is_value(self, term: str) -> bool:
        """Whether it ends the sentence as its predicate, as in "the branch is main"."""
        spoken = [w for w in self.words if w.concept not in ("the", "a", "to", "at")]
        if any(a.concept == term and b.concept == "level" for a, b in pairwise(spoken)):
            return True
        if len(spoken) < 3 or spoken[-1].concept != term:
            return False
        return spoken[-2].written.lower() in _COPULAS or spoken[-2].concept in _BEFORE_A_VALUE


def read_claim(sentence: str) -> Claim:
    words, rejected = _take_rejected(split(sentence))
    words, amounts = take_amounts(words)
    words, conditions = _take_conditions(words)
    spoken = {word.concept for word in words}
    marks = [word.concept for word in words if word.kind == "mark"]
    stance, bound = _stance(words, marks), ""
    if amounts:
        stance, bound = _bound(stance, spoken)
    denials = sum(w.kind == "mark" and w.written.lower() in _DENIALS for w in words)
    if sentence.endswith("?") or (denials > 1 and not {"and", "or", ","} & spoken):
        stance = "unclear"
    terms = frozenset(word.concept for word in words if word.kind in ("word", "name"))
    core = terms - concepts(lexicon.LIGHT_WORDS) - concepts(lexicon.LIGHT_NOUNS)
    return Claim(
        stance=stance,
        words=tuple(words),
        terms=terms,
        core=core,
        names=frozenset(word.concept for word in words if word.kind == "name") or NOTHING,
        conditions=conditions or NOTHING,
        limits=core & (conditions | _places(words) | concepts(lexicon.SCOPES)) or NOTHING,
        rejected=rejected - terms or NOTHING,
        amounts=tuple(sorted(amounts, key=lambda amount: amount.dimension)),
        bound=bound,
        marks=frozenset(marks) or NOTHING,
    )


def _take_rejected(words: list[Word]) -> tuple[list[Word], Terms]:
    preferring = False
    for at, word in enumerate(words):
        preferring |= word.written.lower() in _PREFERRING
        contrast = (
            word.written.lower() in ("not", "never")
            and at > 1
            and words[at - 1].concept in (",", "and")
            and not _opens_with_condition(words, at)
        )
        if word.concept == "!instead" or contrast or (preferring and word.concept == "over"):
            ends = (",", "for", "when", "in", "to", "as")
            end = next((i for i in range(at + 2, len(words)) if words[i].concept in ends), None)
            taken = frozenset(w.concept for w in words[at + 1 : end] if w.kind in ("word", "name"))
            return words[:at] + (words[end:] if end else []), taken
    return words, frozenset()


def _opens_with_condition(words: Sequence[Word], at: int) -> bool:
    """In "On CI, never retry" the comma ends a condition, and sets up no contrast."""
    openers = concepts(lexicon.CONDITION_OPENERS) | concepts(lexicon.PLACE_OPENERS)
    commas = sum(word.concept == "," for word in words[:at])
    return commas == 1 and words[0].concept in openers | concepts("before after")


def _take_conditions(words: Sequence[Word]) -> tuple[list[Word], Terms]:
    """A "not" inside a condition becomes one of its terms, and leaves the stance alone."""
    result: list[Word] = []
    terms: set[str] = set()
    inside = False
    openers = concepts(lexicon.CONDITION_OPENERS)
    closed = any(word.concept == "," for word in words)
    for at, word in enumerate(words):
        if word.concept in openers and word.kind == "stop":
            inside = bool(at) or closed
            if word.written.lower() in ("unless", "except"):
                word = Word("unless", word.written)
        elif word.concept == ",":
            inside = False
        elif word.concept in ("!never", "!without") and (inside or _in_relative_clause(words, at)):
            word = Word("unless", word.written)
        elif inside and word.kind == "mark" and word.concept not in ("!most", "!least", "!above"):
            word = word._replace(kind="stop")
        if inside:
            terms.add(word.concept)
        result.append(word)
    return result, frozenset(terms)


def _in_relative_clause(words: Sequence[Word], at: int) -> bool:
    """As in "delete branches that are not merged"."""
    return any(
        words[i].concept in ("that", "which", "who") and words[i - 1].kind == "word"
        for i in range(max(at - 2, 1), at)
    )


def _places(words: Sequence[Word]) -> Terms:
    terms: set[str] = set()
    inside = False
    openers = concepts(lexicon.PLACE_OPENERS)
    for word in words:
        if word.concept in concepts("before after"):
            inside = True
        elif word.kind in ("stop", "mark") and word.concept not in ("the", "a", "an", "!all"):
            inside = word.concept in openers
        elif inside:
            terms.add(word.concept)
    return frozenset(terms)


def _stance(words: Sequence[Word], marks: Sequence[str]) -> str:
    negations = [w.written.lower() for w in words if w.kind == "mark" and w.concept == "!never"]
    # "Never skip" cancels out, but "no tabs and no spaces" does not.
    denied = any(word in _DENIALS for word in negations)
    negated = denied ^ any(word not in _DENIALS for word in negations) ^ ("!without" in marks)
    if "!optional" in marks:
        return "optional"
    if "!may" in marks and "!only" not in marks:
        if not negated:
            return "must" if "!never" in marks else "may"
        # "You can skip the tests" waives them; "you can not merge" forbids it.
        return "never" if denied else "optional"
    return "never" if negated else "must"


def _bound(stance: str, spoken: set[str]) -> tuple[str, str]:
    """Fold the stance into the bound, so that "never over 80" reads as "at most 80"."""
    above = bool(spoken & {"!above", "over"})
    below = bool(spoken & {"under", "below"})
    if stance == "never" and (above or below):
        return "must", "most" if above else "least"
    stance = "must" if stance == "may" else stance
    if "!least" in spoken or above:
        return stance, "least"
    return stance, "most" if "!most" in spoken or below else ""
