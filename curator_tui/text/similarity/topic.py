"""Whether two claims speak of the same thing, whatever each says about it."""

from functools import cache

from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.claims import NOTHING, Claim, Terms
from curator_tui.text.similarity.words import concepts, families


@cache
def _rivals_and_purposes() -> Terms:
    return NOTHING.union(*(f.members | f.purpose for row in families().values() for f in row))


def far_apart(one: Claim, other: Claim) -> bool:
    """A cheap test that settles most pairs."""
    if any("#" in name for name in one.names ^ other.names):
        return True
    mine = one.core - other.terms - other.rejected - _rivals_and_purposes()
    theirs = other.core - one.terms - one.rejected - _rivals_and_purposes()
    if one.rejected or other.rejected:
        return bool(mine and theirs)
    return len(mine) > 1 and len(theirs) > 1


def implied(one: Claim, other: Claim) -> Terms:
    """What goes without saying once both name a tool: pnpm installs dependencies."""
    shared = one.core & other.core
    return NOTHING.union(*(f.purpose for term in shared for f in families().get(term, ())))


def same_topic(one: Claim, other: Claim, aside: Terms = NOTHING, given: int = 0) -> bool:
    """Nothing is swapped for something else, and neither narrows the other.

    Terms in `aside` are not held against them. `given` is the evidence that the caller already
    has, counted in shared terms.
    """
    mine, theirs = one.terms - other.terms - aside, other.terms - one.terms - aside
    my_core, their_core = mine & one.core, theirs & other.core
    core = len(one.core & other.core)
    weight = given + (core + len((one.terms & other.terms) - {"use"})) / 2
    extra = len(my_core | their_core)
    # Rewordings rebuild the sentence, whereas near misses keep it and swap one word.
    if extra and weight < 2 * extra + (0 if my_core and their_core else 0.5):
        return False
    nouns, acts = concepts(lexicon.LIGHT_NOUNS), concepts(lexicon.LIGHT_ACTS)
    if _one_slot(one, my_core | (mine & nouns), other, their_core | (theirs & nouns)):
        return False
    for claim, own, others in ((one, mine, theirs), (other, theirs, mine)):
        if _narrows(claim, own & claim.core):
            return False
        verbs = own & (claim.core | concepts("change"))
        if verbs and _leads(claim, verbs) and (others & acts or weight < 3.5):
            return False
    if extra and (_modifies(one, my_core) or _modifies(other, their_core)):
        return not (my_core and their_core) and weight >= 2 * extra + 1.5
    # Among few words the light ones are the message: "write tests" is not "run tests".
    if mine & acts and theirs & acts and weight < 3:
        return False
    return weight >= 1.5 or not (mine | theirs) & (nouns | acts) or bool(aside and core)


def _narrows(claim: Claim, extra: Terms) -> bool:
    """Whether an extra term is a name, a condition or one more item of a list."""
    if not extra:
        return False
    if extra & (claim.names | claim.limits | concepts("after unless")):
        return True
    return bool(extra & listed(claim, "and", "or")) or any(
        word.literal and word.concept in extra for word in claim.words
    )


def listed(claim: Claim, *conjunctions: str) -> Terms:
    """The terms that stand as items of a list."""
    if claim.find(*conjunctions) is None:
        return NOTHING
    spoken = [word.concept for word in claim.words if word.concept not in ("the", "a")]
    joints = (at for at, concept in enumerate(spoken) if concept in (*conjunctions, ","))
    return frozenset(term for at in joints for term in spoken[max(at - 1, 0) : at + 2])


def _slots(claim: Claim, terms: Terms) -> set[tuple[str, str]]:
    """The terms' neighbours, tagged by side."""
    spoken = ["^", *(w.concept for w in claim.words if w.concept in claim.terms), "$"]
    places = [at for at, concept in enumerate(spoken[:-1]) if at and concept in terms]
    return {(side, spoken[at + step]) for at in places for side, step in (("<", -1), (">", 1))}


def _one_slot(one: Claim, mine: Terms, other: Claim, theirs: Terms) -> bool:
    if not (mine and theirs):
        return False
    shared = _slots(one, mine) & _slots(other, theirs)
    return bool(shared - {("<", "^"), (">", "$")})


def _leads(claim: Claim, terms: Terms) -> bool:
    """Whether one of them is the verb of an order."""
    first = next(word for word in claim.words if word.kind != "mark" and word.concept != "do")
    return first.concept in terms


def _modifies(claim: Claim, terms: Terms) -> bool:
    """Whether one of them is part of a compound, such as "refresh" in "refresh token"."""
    words = claim.words
    return any(
        words[at].concept in terms and words[at + 1].concept in claim.core - terms
        for at in range(len(words) - 1)
    )


def _steps(claim: Claim) -> tuple[Terms, Terms] | None:
    """What comes earlier and what comes later."""
    before = concepts("before")
    at = claim.find(*before, "after")
    if at is None:
        return None
    left, right = claim.around(at)
    if not left and (comma := claim.find(",")):
        right, left = claim.around(comma)
    return (left, right) if claim.words[at].concept in before else (right, left)


def both_ordered(one: Claim, other: Claim) -> bool:
    order = concepts("before after")
    return bool(one.terms & order and other.terms & order)


def opposite_order(one: Claim, other: Claim) -> bool:
    if not both_ordered(one, other):
        return False
    mine, theirs = _steps(one), _steps(other)
    if not (mine and theirs):
        return False
    crossed = len(mine[0] & theirs[1]) + len(mine[1] & theirs[0])
    return crossed > len(mine[0] & theirs[0]) + len(mine[1] & theirs[1])


def exchanged(one: Claim, other: Claim) -> bool:
    """The same sentence with two parts exchanged: "A calls B" and "B calls A"."""
    if one.terms != other.terms:
        return False
    mine, theirs = ([w.concept for w in c.words if w.concept != "the"] for c in (one, other))
    if sorted(mine) != sorted(theirs):
        return False
    moved = [at for at, pair in enumerate(zip(mine, theirs, strict=True)) if pair[0] != pair[1]]
    between = set(mine[moved[0] : moved[-1]]) if moved else set()
    return len(moved) > 1 and len(moved) <= moved[-1] - moved[0] and not between & {"and", "or"}


def roles_exchanged(one: Claim, other: Claim) -> bool:
    """As `exchanged`, whatever small words differ: "A may import B", "B must not import A"."""
    common = one.terms & other.terms
    mine, theirs = ([w.concept for w in c.words if w.concept in common] for c in (one, other))
    if len(mine) != len(theirs) or len(mine) < 3 or mine[0] == theirs[0]:
        return False
    passive = any(w.written in ("is", "are", "be") for w in one.words + other.words)
    return not passive and any(
        set(mine[:at]) == set(theirs[-at:])
        and set(mine[at + 1 :]) == set(theirs[: -at - 1])
        and mine[at] in concepts(lexicon.DIRECTED_VERBS)
        for at in range(1, min(len(mine) - 1, 6))
    )
