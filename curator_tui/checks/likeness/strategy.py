"""The looser likeness by which approaches and error messages are grouped."""

from curator_tui.checks.likeness import cjk, judge, lexicon
from curator_tui.checks.likeness.claims import Terms
from curator_tui.checks.likeness.reading import Reading
from curator_tui.checks.likeness.words import concepts, families

_MAX_CLAIMS = 8


def alike(one: Reading, other: Reading) -> bool:
    if one.plain == other.plain:
        return bool(one.plain)
    if one.is_cjk or other.is_cjk:
        return cjk.near_copy(one.plain, other.plain)
    if _denies(one) != _denies(other):
        return False
    for first in one.claims[:_MAX_CLAIMS]:
        for second in other.claims[:_MAX_CLAIMS]:
            if judge.other_way(first, second):
                return False
    mine, theirs = _gist(one), _gist(other)
    shared, only_mine, only_theirs = mine & theirs, mine - theirs, theirs - mine
    if any(f.members & only_theirs for term in only_mine for f in families().get(term, ())):
        return False
    if only_mine and only_theirs:
        return len(shared) >= 2 * len(only_mine | only_theirs)
    return bool(shared) and len(shared) >= 2 * len(only_mine | only_theirs)


def _denies(reading: Reading) -> bool:
    return any(claim.stance in ("never", "optional") for claim in reading.claims)


def _gist(reading: Reading) -> Terms:
    """Its terms without numbers and ids, which change from one run to the next."""
    terms = frozenset(term for claim in reading.claims for term in claim.terms)
    steady = frozenset(
        term for term in terms if sum(map(str.isdigit, term)) < 3 and "#" not in term
    )
    core = steady - concepts(lexicon.LIGHT_WORDS)
    return core if len(core) > 1 else steady - concepts("use")
