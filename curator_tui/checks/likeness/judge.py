"""Whether two claims agree or clash. In doubt, they do neither."""

import re

from curator_tui.checks.likeness import lexicon
from curator_tui.checks.likeness.claims import Claim, Terms
from curator_tui.checks.likeness.words import concepts, families

_NONE: Terms = frozenset()
_SERIAL = re.compile(r"\d+|(?<![a-z])[a-z](?![a-z])")
_VERBS = {"must": "asks for", "may": "allows", "optional": "waives", "never": "rules out"}
_OPPOSED = {("must", "never"), ("may", "never"), ("must", "optional")}


def agree(one: Claim, other: Claim) -> bool:
    if one.stance != other.stance or not _same_amounts(one, other):
        return False
    if {one.bound, other.bound} == {"most", "least"} or _reversed(one, other):
        return False
    if one.rejected & other.core or other.rejected & one.core or _order_clash(one, other):
        return False
    if one.stance == "never" and ("!only" in one.marks) != ("!only" in other.marks):
        return False
    return _same_topic(one, other, _implied(one.core & other.core))


def clash(one: Claim, other: Claim) -> str | None:
    """The evidence, if both cannot hold."""
    for first, second in ((one, other), (other, one)):
        if detail := _negated(first, second) or _turned_down(first, second):
            return detail
    if one.stance != "must" or other.stance != "must":
        return None
    if _order_clash(one, other) and _same_topic(one, other, concepts("before after")):
        return "They ask for opposite orders."
    return _other_value(one, other) or _other_rival(one, other) or _other_name(one, other)


def _implied(shared: Terms) -> Terms:
    """What goes without saying once a tool is named: pnpm installs dependencies."""
    found = [f.purpose for term in shared for f in families().get(term, ())]
    return _NONE.union(*found)


def _same_topic(one: Claim, other: Claim, aside: Terms = _NONE, given: int = 0) -> bool:
    """Nothing is swapped for something else, and neither narrows the other.

    `given` is the evidence that the caller already has, counted in shared terms.
    """
    mine, theirs = one.core - other.terms - aside, other.core - one.terms - aside
    shared = len(one.core & other.core) + given
    if mine and theirs:
        return False
    extra, wider = (mine, one) if mine else (theirs, other)
    if extra & (wider.names | wider.limits) or extra & concepts("after unless"):
        return False
    if extra and (shared < 2 * len(extra) + 1 or _lists(wider, extra)):
        return False
    # Among few words the light ones are the message: "write tests" is not "run tests".
    acts = concepts(lexicon.DISTINCT_LIGHT_WORDS)
    swapped = (one.terms - other.terms) & acts, (other.terms - one.terms) & acts
    if all(swapped) and shared < 3:
        return False
    if one.core & other.core or given:
        return shared > 1 or bool(aside) or one.terms - _filler() == other.terms - _filler()
    return one.terms == other.terms


def _filler() -> Terms:
    return concepts("use code project repo direct")


def _lists(claim: Claim, extra: Terms) -> bool:
    """Whether an extra term is one more item of a list, or narrows a noun that follows it."""
    words = claim.words
    for at, word in enumerate(words):
        near = {w.concept for w in words[max(at - 1, 0) : at + 2]}
        if word.concept in extra and (near & {"and", "or"} or word.literal):
            return True
    return False


def _same_amounts(one: Claim, other: Claim) -> bool:
    if len(one.amounts) != len(other.amounts):
        return False
    mine, theirs = (sorted(c.amounts, key=lambda amount: amount.dimension) for c in (one, other))
    return all(a.matches(b) for a, b in zip(mine, theirs, strict=True))


def _steps(claim: Claim) -> tuple[Terms, Terms] | None:
    """What comes earlier and what comes later."""
    before, after = concepts("before"), concepts("after")
    at = claim.find(*before, *after)
    if at is None:
        return None
    left, right = claim.around(at)
    if not left and (comma := claim.find(",")):
        right, left = claim.around(comma)
    return (left, right) if claim.words[at].concept in before else (right, left)


def _order_clash(one: Claim, other: Claim) -> bool:
    mine, theirs = _steps(one), _steps(other)
    if not (mine and theirs):
        return False
    crossed = len(mine[0] & theirs[1]) + len(mine[1] & theirs[0])
    return crossed > len(mine[0] & theirs[0]) + len(mine[1] & theirs[1])


def _reversed(one: Claim, other: Claim) -> bool:
    """The same sentence with two parts exchanged: "A calls B" and "B calls A"."""
    mine, theirs = ([w.concept for w in c.words if w.concept != "the"] for c in (one, other))
    if len(mine) != len(theirs) or sorted(mine) != sorted(theirs):
        return False
    moved = [at for at, pair in enumerate(zip(mine, theirs, strict=True)) if pair[0] != pair[1]]
    between = set(mine[moved[0] : moved[-1]]) if moved else set()
    return len(moved) > 1 and len(moved) <= moved[-1] - moved[0] and not between & {"and", "or"}


def _negated(yes: Claim, no: Claim) -> str | None:
    if (yes.stance, no.stance) not in _OPPOSED or yes.names != no.names:
        return None
    if _reversed_roles(yes, no) or _order_clash(yes, no) or not _same_amounts(yes, no):
        return None
    if "!without" in yes.marks and "!without" not in no.marks and no.core < yes.core:
        return None
    aside = _implied(yes.core & no.core)
    # A narrower ban is an exception to a rule, unless that rule says "always".
    narrower = no.core - yes.terms - aside
    if narrower and not ("!all" in yes.marks and len(yes.core) > 2 and not narrower & no.limits):
        return None
    if not _same_topic(yes, no, aside):
        return None
    topic = no.written(no.terms & yes.terms)
    return f"One {_VERBS[yes.stance]} what the other {_VERBS[no.stance]}: {topic}."


def _reversed_roles(one: Claim, other: Claim) -> bool:
    """ "A may import B" does not contradict "B must not import A"."""
    mine, theirs = (
        [w.concept for w in c.words if w.concept in one.terms & other.terms] for c in (one, other)
    )
    if len(mine) != len(theirs) or len(mine) < 3 or mine[0] == theirs[0]:
        return False
    passive = any(w.written in ("is", "are", "be") for w in one.words + other.words)
    return not passive and any(
        set(mine[:at]) == set(theirs[-at:]) and set(mine[at + 1 :]) == set(theirs[: -at - 1])
        for at in range(1, min(len(mine) - 1, 6))
    )


def _turned_down(chooser: Claim, other: Claim) -> str | None:
    """One says "X instead of Y", and the other asks for Y."""
    rejected = chooser.rejected - concepts(lexicon.LIGHT_WORDS)
    if not rejected or {chooser.stance, other.stance} != {"must"} or not rejected <= other.core:
        return None
    chosen = chooser.core - other.core
    if not chosen or other.core - chooser.core - rejected - _implied(rejected):
        return None
    if (chosen - other.rejected) & chooser.limits & concepts(lexicon.SCOPES):
        return None
    return f"One asks for {other.written(rejected)}, which the other turns down."


def _other_value(one: Claim, other: Claim) -> str | None:
    if not one.amounts or len(one.amounts) != len(other.amounts):
        return None
    pairs = zip(*(sorted(c.amounts, key=lambda a: a.dimension) for c in (one, other)), strict=True)
    differing = [(a, b) for a, b in pairs if not a.matches(b)]
    # With two changes, one is likely the condition for the other.
    if len(differing) != 1 or differing[0][0].dimension != differing[0][1].dimension:
        return None
    mine, theirs = differing[0]
    if one.bound != other.bound and "least" in (one.bound, other.bound):
        floor, value = (mine, theirs) if one.bound == "least" else (theirs, mine)
        if floor.value <= value.value:
            return None
    if not (
        one.terms & other.terms and _same_topic(one, other, _implied(one.core & other.core), 1)
    ):
        return None
    return f"They give different values: {mine.written} and {theirs.written}."


def _other_rival(one: Claim, other: Claim) -> str | None:
    if (one.terms | other.terms) & concepts(lexicon.INCLUSIVE_WORDS):
        return None
    for term in sorted(one.core - other.terms):
        for family in families().get(term, ()):
            mine, theirs = one.core & family.members, other.core & family.members
            if not theirs - mine or not (_chooses(one, mine) and _chooses(other, theirs)):
                continue
            mine, theirs = mine - theirs, theirs - mine
            values = one.is_value(term) and other.is_value(min(theirs))
            if (family.only_as_value and not values) or len(mine) + len(theirs) > 2:
                continue
            if _same_topic(one, other, family.members | family.purpose, 1):
                return (
                    f"They make different choices: {one.written(mine)} and {other.written(theirs)}."
                )
    return None


def _chooses(claim: Claim, members: Terms) -> bool:
    """Whether the rival is what is picked, rather than what the sentence is about."""
    at = claim.find(*members) or 0
    following = claim.words[at + 1 :]
    if claim.words[0].concept in concepts(f"{lexicon.CONDITION_OPENERS} {lexicon.PLACE_OPENERS}"):
        comma = claim.find(",")
        if comma and at < comma:
            return False
    if any(w.concept in concepts(lexicon.CONDITION_OPENERS) for w in claim.words[1:at]):
        return False
    if any(word.kind == "word" for word in claim.words[:at]):
        return claim.words[at - 1].concept != "for"
    # As the subject it is a choice only in "Redis is our cache" or "Redis holds the cache".
    spoken = {word.written.lower() for word in following}
    choosing = claim.terms & concepts("use keep handle manage") or spoken & {"the", "our", "for"}
    return bool(choosing) or len(following) < 2


def _other_name(one: Claim, other: Claim) -> str | None:
    """Two names that no list knows, each given as the one answer to the same question."""
    mine, theirs = one.core - other.terms, other.core - one.terms
    if len(mine) != 1 or len(theirs) != 1 or not one.core & other.core:
        return None
    (first,), (second,) = mine, theirs
    numbered = _SERIAL.sub("", first) == _SERIAL.sub("", second)
    if numbered or "#" in first + second or not _same_amounts(one, other):
        return None
    if not (_answers(one, first) and _answers(other, second)):
        return None
    return f"They make different choices: {one.written(mine)} and {other.written(theirs)}."


def _answers(claim: Claim, term: str) -> bool:
    at = claim.find(term) or 0
    if not at or not claim.words[at].literal or term in concepts(lexicon.SCOPES):
        return False
    earlier = [w for w in claim.words[:at] if w.concept not in ("the", "a")]
    later = [w.concept for w in claim.words[at + 1 :] if w.concept != "folder"]
    if not earlier:
        return False
    if earlier[-1].concept == "use":
        return later[:1] in (["for"], ["as"], ["to"])
    if later:
        return False
    kept = "keep" in claim.terms and earlier[-1].concept in ("keep", "in", "under", "at", "on")
    return kept or (claim.is_value(term) and claim.words[0].concept == "the")


def other_way(one: Claim, other: Claim) -> bool:
    """The same parts, in the opposite order or with the opposite choice."""
    swapped = one.rejected & other.core or other.rejected & one.core
    return bool(swapped) or _order_clash(one, other) or _reversed(one, other)
