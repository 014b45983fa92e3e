"""Whether two texts repeat or contradict each other.

Two claims must use the same terms to agree or to clash. In doubt, they do neither.
"""

import re
from functools import cache
from itertools import product, starmap
from typing import Literal, NamedTuple

from curator_tui.model.strings import one_line
from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.reading import (
    Claim,
    Reading,
    Terms,
    cjk_other_value,
    cjk_skeleton,
    is_cjk_copy,
    read,
    term,
    terms_of,
)

_MOST_CLAIMS = 8
"""Longer texts are judged only on the few sentences in which they differ."""
_FEW_TERMS = 3
_CONTRAST = re.compile(r"(?i)[,!;]{1,3} never (?=\S+$)")

TERMS_FOR_ONE_EXTRA = 5
"""With this many terms in common, one text may add a word and still repeat the other."""

_VERBS = {"must": "affirms", "may": "allows", "optional": "waives", "never": "negates"}
_OPPOSED = {("must", "never"), ("may", "never"), ("must", "optional")}
_SEQUENCE = "before after then"


class Relation(NamedTuple):
    """That two texts are duplicates or in conflict, and why."""

    check: Literal["duplicate", "conflict"]
    detail: str
    """One short sentence of evidence."""


SAME_TEXT = Relation("duplicate", "The text is the same.")
_NEARLY = Relation("duplicate", "The text is nearly the same.")


def compare(one: str, other: str) -> Relation | None:
    """Their relation, if they have one. The order of the two does not matter."""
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
        detail = _clash(first, second)
        if detail and _in_one_context(one, first, other, second):
            return Relation("conflict", one_line(detail, 160))
    is_reworded = len(mine) == len(theirs) and all(map(_agree, mine, theirs))
    return _NEARLY if is_reworded and one.code == other.code else None


def _in_one_context(one: Reading, first: Claim, other: Reading, second: Claim) -> bool:
    """Whether two sentences have one subject. A later one takes it from the first of its text."""
    leads = one.claims[0], other.claims[0]
    if leads == (first, second) or leads[0] == leads[1]:
        return True
    # Under "Never:" each item means its opposite.
    if any(lead.stance == "unclear" for lead in leads):
        return False
    is_one_alone = min(len(one.claims), len(other.claims)) == 1
    return is_one_alone and len(first.terms & second.terms) >= _FEW_TERMS


def _relate_cjk(one: str, other: str) -> Relation | None:
    if is_cjk_copy(one, other):
        return _NEARLY
    (mine, my_negations), (theirs, their_negations) = cjk_skeleton(one), cjk_skeleton(other)
    if mine == theirs and abs(my_negations - their_negations) == 1:
        return Relation("conflict", "One negates the other.")
    if my_negations == their_negations and (values := cjk_other_value(mine, theirs)):
        return Relation("conflict", "They give different values: {} and {}.".format(*values))
    return _NEARLY if mine == theirs and my_negations == their_negations == 1 else None


def same_strategy(one: str, other: str) -> bool:
    """Looser than a duplicate: for grouping the approaches or the errors of outcomes."""
    # Approaches are often written as slugs.
    first, second = read(one.replace("_", " ")), read(other.replace("_", " "))
    if first.plain == second.plain:
        return bool(first.plain)
    if first.is_cjk or second.is_cjk:
        return is_cjk_copy(first.plain, second.plain)
    mine, theirs = _gist(first), _gist(second)
    # A detail left out costs less than a word swapped for another.
    factor = 1.5 if mine <= theirs or theirs <= mine else 2
    if not mine & theirs or len(mine & theirs) < factor * len(mine ^ theirs):
        return False
    pairs = product(first.claims[:_MOST_CLAIMS], second.claims[:_MOST_CLAIMS])
    return _denies(first) == _denies(second) and not any(
        _has_roles_swapped(*pair) for pair in pairs
    )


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
    return apart <= allowed and not _has_roles_swapped(one, other)


def _denies(reading: Reading) -> bool:
    return any(claim.stance in ("never", "optional") for claim in reading.claims)


def _gist(reading: Reading) -> Terms:
    """The terms without line numbers and ids, unless a number is the message: "HTTP 404"."""
    steady = frozenset(term for term in reading.terms if sum(map(str.isdigit, term)) < 3)
    return steady if len(steady) >= _FEW_TERMS else reading.terms


class RivalTools(NamedTuple):
    """Tools of which a project picks one."""

    members: Terms
    purpose: Terms


@cache
def rival_tools() -> dict[str, list[RivalTools]]:
    """By tool, the groups of rivals that it belongs to."""
    rows = (line.split("|") for line in lexicon.RIVALS.strip().splitlines())
    every = [RivalTools(terms_of(members), terms_of(purpose)) for members, purpose in rows]
    return {m: [f for f in every if m in f.members] for family in every for m in family.members}


def _agree(one: Claim, other: Claim) -> bool:
    if one.stance != other.stance or not _same_amounts(one, other):
        return False
    if one.rejected and other.rejected and one.rejected != other.rejected:
        return False
    extra = (one.terms ^ other.terms) - _implied(one, other)
    is_long = len(one.terms & other.terms) >= TERMS_FOR_ONE_EXTRA
    is_minor = all(word.isalpha() for word in extra) and not extra & terms_of(lexicon.TELLING)
    return (not extra or (is_long and len(extra) == 1 and is_minor)) and not _has_roles_swapped(
        one, other
    )


def _has_roles_swapped(one: Claim, other: Claim) -> bool:
    """The same parts in other roles: "A calls B" and "B calls A", or steps in another order."""
    if one.rejected & other.terms or other.rejected & one.terms:
        return True
    if one.order == other.order:
        return False
    if (mine := _steps(one)) and (theirs := _steps(other)):
        crossed = len(mine[0] & theirs[1]) + len(mine[1] & theirs[0])
        return crossed > len(mine[0] & theirs[0]) + len(mine[1] & theirs[1])
    if sorted(one.order) != sorted(other.order):
        return False
    moved = [at for at, word in enumerate(one.order) if word != other.order[at]]
    is_a_swap = len(moved) == 2 and moved[1] - moved[0] > 1
    # A rewording changes the small words too.
    return (is_a_swap or sorted(one.words) == sorted(other.words)) and "and" not in one.words


def _clash(one: Claim, other: Claim) -> str | None:
    """The evidence, if both cannot hold."""
    if one.stance != other.stance:
        return _negated(one, other) or _negated(other, one)
    if one.stance != "must" or set(lexicon.INCLUSIVE.split()) & {*one.words, *other.words}:
        return None
    if terms_of("support") & one.terms:
        return None
    if _in_opposite_order(one, other):
        return "They ask for opposite orders."
    return _turned_down(one, other) or _turned_down(other, one) or _other_answer(one, other)


def _in_opposite_order(one: Claim, other: Claim) -> bool:
    mine, theirs = _steps(one), _steps(other)
    return mine is not None and mine[::-1] == theirs and mine[0] != mine[1]


def _negated(yes: Claim, no: Claim) -> str | None:
    if (yes.stance, no.stance) not in _OPPOSED or not yes.terms:
        return None
    is_same_topic = not (yes.terms ^ no.terms) - _implied(yes, no)
    if is_same_topic and _same_amounts(yes, no) and not _has_roles_swapped(yes, no):
        about = _written(no, no.terms)
        return f"One {_VERBS[yes.stance]} what the other {_VERBS[no.stance]}: {about}."
    return None


def _turned_down(chooser: Claim, other: Claim) -> str | None:
    """One says "X instead of Y", and the other asks for Y in the same place."""
    asked = chooser.rejected & other.terms - chooser.terms
    chosen = chooser.terms - other.terms
    purposes = frozenset(
        t for name in asked for f in rival_tools().get(name, ()) for t in f.purpose
    )
    if not asked or not chosen or other.terms - chooser.terms - chooser.rejected - purposes:
        return None
    is_the_same_choice = chosen <= other.rejected or len(chosen - purposes) == len(asked) == 1
    if is_the_same_choice and chooser.rejected - purposes <= other.terms:
        return f"One asks for {_written(other, asked)}, which the other turns down."
    return None


def _other_answer(one: Claim, other: Claim) -> str | None:
    """Two values for one setting, or two tools for one purpose."""
    if (
        one.terms == other.terms != frozenset()
        and not _has_roles_swapped(one, other)
        and len(one.amounts) == len(other.amounts)
    ):
        pairs = zip(one.amounts, other.amounts, strict=True)
        differing = [(mine, theirs) for mine, theirs in pairs if not mine.matches(theirs)]
        # With two changes, one is likely the condition for the other.
        if len(differing) == 1 and differing[0][0].dimension == differing[0][1].dimension:
            first, second = differing[0]
            return f"They give different values: {first.written} and {second.written}."
    if one.amounts and other.amounts and not _same_amounts(one, other):
        return None
    difference = one.terms ^ other.terms
    for family in (
        f for name in sorted(one.terms - other.terms) for f in rival_tools().get(name, ())
    ):
        mine, theirs = one.terms & family.members, other.terms & family.members
        is_one_each = len(mine) == len(theirs) == 1 and difference - family.purpose == mine | theirs
        if is_one_each and _picks(one, mine) and _picks(other, theirs):
            return (
                f"They make different choices: {_written(one, mine)} and {_written(other, theirs)}."
            )
    return None


def _picks(claim: Claim, tool: Terms) -> bool:
    """Whether the claim chooses the tool. In "Redis is fast" it is only the topic."""
    at = next(at for at, word in enumerate(claim.words) if term(word) in tool)
    earlier = set(claim.words[:at])
    return at > 1 or bool(earlier & {"use", "prefer", "run"})


def _implied(one: Claim, other: Claim) -> Terms:
    """What goes without saying once both name a tool: pnpm installs dependencies."""
    shared = (family for name in one.terms & other.terms for family in rival_tools().get(name, ()))
    purposes = frozenset(word for family in shared for word in family.purpose)
    is_one_sided = one.terms <= other.terms or other.terms <= one.terms
    return purposes if is_one_sided else frozenset()


def _same_amounts(one: Claim, other: Claim) -> bool:
    if len(one.amounts) != len(other.amounts):
        return False
    return all(a.matches(b) for a, b in zip(one.amounts, other.amounts, strict=True))


def _steps(claim: Claim) -> tuple[Terms, Terms] | None:
    """What comes earlier, and what comes later."""
    for at, word in enumerate(claim.order):
        if at and word in terms_of(_SEQUENCE):
            left, right = frozenset(claim.order[:at]), frozenset(claim.order[at + 1 :])
            return (right, left) if word == "after" else (left, right)
    return None


def _written(claim: Claim, terms: Terms) -> str:
    return " ".join(dict.fromkeys(word for word in claim.words if term(word) in terms))
