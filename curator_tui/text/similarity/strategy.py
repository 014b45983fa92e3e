"""The looser likeness by which approaches and error messages are grouped."""

from itertools import product

from curator_tui.text.similarity import cjk, judge, lexicon
from curator_tui.text.similarity.claims import Terms
from curator_tui.text.similarity.reading import Reading
from curator_tui.text.similarity.words import concepts

_MAX_CLAIMS = 8
_FEW_TERMS = 3


def alike(one: Reading, other: Reading) -> bool:
    if one.plain == other.plain:
        return bool(one.plain)
    if one.is_cjk or other.is_cjk:
        return cjk.near_copy(one.plain, other.plain)
    mine, theirs = _gist(one, other), _gist(other, one)
    # A detail left out costs less than a word swapped for another.
    factor = 1.5 if mine <= theirs or theirs <= mine else 2
    if not mine & theirs or len(mine & theirs) < factor * len(mine ^ theirs):
        return False
    if _denies(one) != _denies(other) or _steps_differ(one, other):
        return False
    pairs = product(one.claims[:_MAX_CLAIMS], other.claims[:_MAX_CLAIMS])
    return not any(judge.other_way(*pair) for pair in pairs)


def _denies(reading: Reading) -> bool:
    return any(claim.stance in ("never", "optional") for claim in reading.claims)


def _terms(reading: Reading) -> Terms:
    return frozenset(term for claim in reading.claims for term in claim.terms)


def _gist(reading: Reading, other: Reading) -> Terms:
    terms = _terms(reading)
    # Line numbers and ids change from run to run, but in "HTTP 404" the number is the message.
    steady = frozenset(t for t in terms if sum(map(str.isdigit, t)) < 3 and "#" not in t)
    if len(steady) < _FEW_TERMS:
        steady = terms
    core = steady & reading.core
    # A light word counts when the other text has one of its kind in its place.
    for kind in (concepts(lexicon.LIGHT_ACTS), concepts("first last")):
        if _terms(other) & kind and len(core) < _FEW_TERMS:
            core |= terms & kind
    return core or steady


def _steps_differ(one: Reading, other: Reading) -> bool:
    """Whether "A, then B" has become "B, then A"."""
    mine, theirs = _halves(one), _halves(other)
    crossed = len(mine[0] & theirs[1]) + len(mine[1] & theirs[0])
    return crossed > len(mine[0] & theirs[0]) + len(mine[1] & theirs[1])


def _halves(reading: Reading) -> tuple[Terms, Terms]:
    for claim in reading.claims:
        if at := claim.find("then"):
            return claim.around(at)
    return frozenset(), frozenset()
