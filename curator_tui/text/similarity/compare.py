"""How two texts stand to each other."""

import re
from itertools import product, starmap
from typing import Literal, NamedTuple

from curator_tui.model.strings import one_line
from curator_tui.text.similarity import cjk, judge
from curator_tui.text.similarity.claims import Claim, Terms
from curator_tui.text.similarity.reading import Reading, read

_MOST_CLAIMS = 8
"""Longer texts are judged only on the few sentences in which they differ."""
_FEW_TERMS = 3
_CONTRAST = re.compile(r"(?i)[,!;]{1,3} never (?=\S+$)")


class Relation(NamedTuple):
    check: Literal["duplicate", "conflict"]
    detail: str
    """One short sentence of evidence."""


SAME_TEXT = Relation("duplicate", "The text is the same.")
_NEARLY = Relation("duplicate", "The text is nearly the same.")


def compare(one: str, other: str) -> Relation | None:
    """The same result whichever comes first."""
    return relate(read(one), read(other))


def relate(one: Reading, other: Reading) -> Relation | None:
    if one.plain == other.plain:
        return SAME_TEXT if one.plain else None
    if one.plain > other.plain:
        one, other = other, one
    if one.is_cjk or other.is_cjk:
        return _relate_cjk(one.plain, other.plain)
    if not (one.claims and other.claims):
        return _NEARLY if one.code and one.code == other.code else None
    shared = set(one.claims) & set(other.claims)
    mine, theirs = ([c for c in text.claims if c not in shared] for text in (one, other))
    if max(len(mine), len(theirs)) > _MOST_CLAIMS:
        return None
    for first, second in product(mine, theirs):
        detail = judge.clash(first, second)
        if detail and _in_one_context(one, first, other, second):
            return Relation("conflict", one_line(detail, 160))
    is_reworded = len(mine) == len(theirs) and all(map(judge.agree, mine, theirs))
    return _NEARLY if is_reworded and one.code == other.code else None


def _in_one_context(one: Reading, first: Claim, other: Reading, second: Claim) -> bool:
    """A later sentence speaks of whatever its text opened with, unless it says much itself."""
    leads = one.claims[0], other.claims[0]
    if leads == (first, second) or leads[0] == leads[1]:
        return True
    # Under "Never:" each item means its opposite.
    if any(lead.stance == "unclear" for lead in leads):
        return False
    is_one_alone = min(len(one.claims), len(other.claims)) == 1
    return is_one_alone and len(first.terms & second.terms) >= _FEW_TERMS


def _relate_cjk(one: str, other: str) -> Relation | None:
    if cjk.near_copy(one, other):
        return _NEARLY
    (mine, my_negations), (theirs, their_negations) = cjk.skeleton(one), cjk.skeleton(other)
    if mine == theirs and abs(my_negations - their_negations) == 1:
        return Relation("conflict", "One negates the other.")
    if my_negations == their_negations and (values := cjk.other_value(mine, theirs)):
        return Relation("conflict", "They give different values: {} and {}.".format(*values))
    return _NEARLY if mine == theirs and my_negations == their_negations == 1 else None


def same_strategy(one: str, other: str) -> bool:
    """Looser than a duplicate: for grouping the approaches or the errors of outcomes."""
    # Approaches are often written as slugs.
    first, second = read(one.replace("_", " ")), read(other.replace("_", " "))
    if first.plain == second.plain:
        return bool(first.plain)
    if first.is_cjk or second.is_cjk:
        return cjk.near_copy(first.plain, second.plain)
    mine, theirs = _gist(first), _gist(second)
    # A detail left out costs less than a word swapped for another.
    factor = 1.5 if mine <= theirs or theirs <= mine else 2
    if not mine & theirs or len(mine & theirs) < factor * len(mine ^ theirs):
        return False
    pairs = product(first.claims[:_MOST_CLAIMS], second.claims[:_MOST_CLAIMS])
    return _denies(first) == _denies(second) and not any(judge.other_way(*pair) for pair in pairs)


def says_the_same(one: str, other: str) -> bool:
    """Looser than a duplicate: one sentence of each may agree, and one may give more detail."""
    first, second = (read(_CONTRAST.sub(", not ", text)) for text in (one, other))
    pairs = product(first.claims[:_MOST_CLAIMS], second.claims[:_MOST_CLAIMS])
    if not (first.plain == second.plain or first.is_cjk or any(starmap(_overlap, pairs))):
        return False
    relation = relate(first, second)
    return relation.check == "duplicate" if relation else not first.is_cjk


def _overlap(one: Claim, other: Claim) -> bool:
    shared = one.terms & other.terms
    # "X, not Y" is settled by its two parts, whatever is said around them.
    if shared and one.rejected & other.rejected and one.stance == other.stance:
        return shared in (one.terms, other.terms)
    if len(shared) < 2 or one.stance != other.stance:
        return False
    apart = len(one.terms ^ other.terms)
    allowed = len(shared) if shared in (one.terms, other.terms) else len(shared) / 1.5
    return apart <= allowed and not judge.other_way(one, other)


def _denies(reading: Reading) -> bool:
    return any(claim.stance in ("never", "optional") for claim in reading.claims)


def _gist(reading: Reading) -> Terms:
    """Line numbers and ids change from run to run, but in "HTTP 404" the number is the message."""
    steady = frozenset(term for term in reading.terms if sum(map(str.isdigit, term)) < 3)
    return steady if len(steady) >= _FEW_TERMS else reading.terms
