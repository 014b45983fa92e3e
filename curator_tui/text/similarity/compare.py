"""How two texts stand to each other."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from curator_tui.model.strings import one_line
from curator_tui.text.similarity import cjk, judge, strategy, topic
from curator_tui.text.similarity.claims import Claim
from curator_tui.text.similarity.reading import Reading, read

# Longer texts are judged only on the few sentences in which they differ.
MAX_CLAIMS = 8


class Relation(NamedTuple):
    check: Literal["duplicate", "conflict"]
    detail: str
    """One short sentence of evidence."""


SAME_TEXT = Relation("duplicate", "The text is the same.")
_NEARLY = Relation("duplicate", "The text is nearly the same.")


def compare(one: str, other: str) -> Relation | None:
    """The same result whichever comes first."""
    return relate(read(one), read(other))


def same_strategy(one: str, other: str) -> bool:
    """Looser than a duplicate: for grouping the approaches or the errors of outcomes."""
    # Approaches are often written as slugs.
    return strategy.alike(read(one.replace("_", " ")), read(other.replace("_", " ")))


def relate(one: Reading, other: Reading) -> Relation | None:
    if one.plain == other.plain:
        return SAME_TEXT if one.plain else None
    if one.plain > other.plain:
        one, other = other, one
    if one.is_cjk or other.is_cjk:
        return _relate_cjk(one.plain, other.plain)
    if not (one.claims and other.claims):
        return _NEARLY if one.code and one.code == other.code else None
    mine, theirs = _unshared(one.claims, other.claims), _unshared(other.claims, one.claims)
    if max(len(mine), len(theirs)) > MAX_CLAIMS:
        return None
    close = [(a, b) for a in mine for b in theirs if not topic.far_apart(a, b)]
    for first, second in close:
        detail = judge.clash(first, second)
        if detail and _in_one_context(one, first, other, second):
            return Relation("conflict", one_line(detail, 160))
    if one.code != other.code:
        return None
    if not mine and not theirs:
        return _NEARLY
    return _reworded(one, mine, other, theirs, [pair for pair in close if judge.agree(*pair)])


def _relate_cjk(one: str, other: str) -> Relation | None:
    if cjk.near_copy(one, other):
        return _NEARLY
    (mine, my_negations), (theirs, their_negations) = cjk.skeleton(one), cjk.skeleton(other)
    if mine == theirs and abs(my_negations - their_negations) == 1:
        return Relation("conflict", "One negates the other.")
    if my_negations == their_negations and (values := cjk.other_value(mine, theirs)):
        return Relation("conflict", "They give different values: {} and {}.".format(*values))
    return _NEARLY if mine == theirs and my_negations == their_negations == 1 else None


def _unshared(claims: Sequence[Claim], others: Sequence[Claim]) -> list[Claim]:
    if len(claims) == len(others) == 1:
        return list(claims)
    known = set(others)
    return [claim for claim in claims if claim not in known]


def _in_one_context(one: Reading, first: Claim, other: Reading, second: Claim) -> bool:
    """A later sentence speaks of whatever its text opened with."""
    my_lead, their_lead = one.claims[0], other.claims[0]
    if first is my_lead and second is their_lead:
        return True
    # Under "Never:" each item means its opposite.
    if any(lead.introduces and lead.stance != "must" for lead in (my_lead, their_lead)):
        return False
    if first is not my_lead and second is not their_lead:
        return my_lead.core == their_lead.core
    lead, later, alone = (their_lead, second, one) if first is my_lead else (my_lead, first, other)
    context = lead.core if lead.introduces else lead.names | lead.limits
    return context <= alone.core | later.core


def _reworded(
    one: Reading,
    mine: list[Claim],
    other: Reading,
    theirs: list[Claim],
    matches: list[tuple[Claim, Claim]],
) -> Relation | None:
    if mine and theirs and not matches:
        return None
    left = [claim for claim in mine if all(claim is not a for a, _ in matches)]
    right = [claim for claim in theirs if all(claim is not b for _, b in matches)]
    # One text may add a remark, but not a different opening, which would set another scene.
    extra, longer = (left, one) if left else (right, other)
    if (left and right) or len(extra) > 1 + len(longer.claims) // 10:
        return None
    if (
        extra
        and extra[0] is longer.claims[0]
        and (extra[0].introduces or extra[0].stance != "never")
    ):
        return None
    claim = matches[0][0] if matches else one.claims[0]
    shared = claim.written(claim.core & other.core or claim.terms)
    return Relation("duplicate", one_line(f"Both say the same about: {shared}.", 160))
