"""Whether two claims agree or clash. They must use the same terms; in doubt, they do neither."""

from functools import cache
from typing import NamedTuple

from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.claims import Claim, Terms, term, terms_of

TERMS_FOR_ONE_EXTRA = 5
"""With this many terms in common, one text may add a word and still repeat the other."""

_VERBS = {"must": "affirms", "may": "allows", "optional": "waives", "never": "negates"}
_OPPOSED = {("must", "never"), ("may", "never"), ("must", "optional")}
_SEQUENCE = "before after then"


class Family(NamedTuple):
    """Tools of which a project picks one."""

    members: Terms
    purpose: Terms


@cache
def families() -> dict[str, list[Family]]:
    """By member."""
    rows = (line.split("|") for line in lexicon.RIVALS.strip().splitlines())
    every = [Family(terms_of(members), terms_of(purpose)) for members, purpose in rows]
    return {m: [f for f in every if m in f.members] for family in every for m in family.members}


def agree(one: Claim, other: Claim) -> bool:
    if one.stance != other.stance or not _same_amounts(one, other):
        return False
    if one.rejected and other.rejected and one.rejected != other.rejected:
        return False
    extra = (one.terms ^ other.terms) - _implied(one, other)
    is_long = len(one.terms & other.terms) >= TERMS_FOR_ONE_EXTRA
    is_minor = all(word.isalpha() for word in extra) and not extra & terms_of(lexicon.TELLING)
    return (not extra or (is_long and len(extra) == 1 and is_minor)) and not other_way(one, other)


def other_way(one: Claim, other: Claim) -> bool:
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


def clash(one: Claim, other: Claim) -> str | None:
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
    if is_same_topic and _same_amounts(yes, no) and not other_way(yes, no):
        about = _written(no, no.terms)
        return f"One {_VERBS[yes.stance]} what the other {_VERBS[no.stance]}: {about}."
    return None


def _turned_down(chooser: Claim, other: Claim) -> str | None:
    """One says "X instead of Y", and the other asks for Y in the same place."""
    asked = chooser.rejected & other.terms - chooser.terms
    chosen = chooser.terms - other.terms
    purposes = frozenset(t for name in asked for f in families().get(name, ()) for t in f.purpose)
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
        and not other_way(one, other)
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
    for family in (f for name in sorted(one.terms - other.terms) for f in families().get(name, ())):
        mine, theirs = one.terms & family.members, other.terms & family.members
        is_one_each = len(mine) == len(theirs) == 1 and difference - family.purpose == mine | theirs
        if is_one_each and _picks(one, mine) and _picks(other, theirs):
            return (
                f"They make different choices: {_written(one, mine)} and {_written(other, theirs)}."
            )
    return None


def _picks(claim: Claim, tool: Terms) -> bool:
    """In "Redis is fast" and "With npm, pin versions" the tool is the topic, and not a choice."""
    at = next(at for at, word in enumerate(claim.words) if term(word) in tool)
    earlier = set(claim.words[:at])
    return at > 1 or bool(earlier & {"use", "prefer", "run"})


def _implied(one: Claim, other: Claim) -> Terms:
    """What goes without saying once both name a tool: pnpm installs dependencies."""
    shared = (family for name in one.terms & other.terms for family in families().get(name, ()))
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
