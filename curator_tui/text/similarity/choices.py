"""Two claims that pick different things for one purpose."""

import re

from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.claims import Claim, Terms
from curator_tui.text.similarity.topic import implied, same_topic
from curator_tui.text.similarity.words import concepts, families

_SERIAL = re.compile(r"\d+|(?<![a-z])[a-z](?![a-z])")
_ARTICLES = ("the", "a", "an")


def other_choice(one: Claim, other: Claim) -> tuple[Terms, Terms] | None:
    """What each picks."""
    if (one.terms | other.terms) & concepts(lexicon.INCLUSIVE_WORDS):
        return None
    return _rivals(one, other) or _names(one, other)


def _rivals(one: Claim, other: Claim) -> tuple[Terms, Terms] | None:
    for term in sorted(one.core - other.terms):
        for family in families().get(term, ()):
            mine = one.core & family.members - other.core
            theirs = other.core & family.members - one.core
            if len(mine) != 1 or len(theirs) != 1:
                continue
            (rival,) = theirs
            test = Claim.is_value if family.only_as_value else _picks
            aside = family.members | family.purpose | implied(one, other)
            if test(one, term) and test(other, rival) and same_topic(one, other, aside, 1):
                return mine, theirs
    return None


def _picks(claim: Claim, term: str) -> bool:
    """Whether the rival is what is picked, rather than what the sentence is about."""
    if term in claim.conditions:
        return False
    at = claim.find(term) or 0
    earlier = [word for word in claim.words[:at] if word.concept not in _ARTICLES]
    later = claim.words[at + 1 :]
    if not any(word.kind in ("word", "name") for word in earlier):
        if earlier and earlier[0].concept in concepts(lexicon.PLACE_OPENERS):
            return False
        # As the subject it is a choice only in "Redis is our cache" or "Redis holds the cache".
        spoken = {word.written.lower() for word in later[:2]}
        picking = claim.terms & concepts("use keep handle manage") or spoken & {"the", "our", "for"}
        return bool(picking) or len(later) < 2 or term in concepts(lexicon.RIVAL_VERBS)
    before = earlier[-1]
    ends_phrase = not later or later[0].kind != "word"
    if term in concepts(lexicon.SCOPES) and not ends_phrase:
        return False
    if before.concept in ("in", "on"):
        # In "use type hints in Python" the choice has been made already.
        return not any(word.concept == "use" for word in earlier[:-2])
    if before.kind == "mark" or before.concept in concepts(lexicon.BEFORE_A_CHOICE):
        return True
    return before.concept != "for" and ends_phrase and term in concepts(lexicon.MANNERS)


def _names(one: Claim, other: Claim) -> tuple[Terms, Terms] | None:
    """Two names that no list knows, each given as the one answer to the same question."""
    mine, theirs = one.core - other.terms, other.core - one.terms
    if len(mine) != 1 or len(theirs) != 1 or not (one.terms & other.terms) - concepts("use keep"):
        return None
    (first,), (second,) = mine, theirs
    if _SERIAL.sub("", first) == _SERIAL.sub("", second) or one.amounts != other.amounts:
        return None
    nouns = concepts(lexicon.LIGHT_NOUNS) - {"folder"}
    if (one.terms - other.terms) & nouns and (other.terms - one.terms) & nouns:
        return None
    return (mine, theirs) if _answers(one, first) and _answers(other, second) else None


def _answers(claim: Claim, term: str) -> bool:
    at = claim.find(term) or 0
    earlier = [word.concept for word in claim.words[:at] if word.concept not in _ARTICLES]
    if not earlier or not claim.words[at].literal or term in concepts(lexicon.SCOPES):
        return False
    later = [word.concept for word in claim.words[at + 1 :] if word.concept != "folder"]
    if earlier[-1] == "use":
        return later[:1] in (["for"], ["as"], ["to"])
    if later:
        return False
    kept = "keep" in claim.terms and earlier[-1] in ("keep", "in", "under", "at", "on")
    return kept or (claim.is_value(term) and claim.words[0].concept == "the")
