"""Whether two claims agree or clash. In doubt, they do neither."""

from curator_tui.text.similarity import lexicon, topic
from curator_tui.text.similarity.choices import other_choice
from curator_tui.text.similarity.claims import NOTHING, Claim
from curator_tui.text.similarity.topic import implied, opposite_order, same_topic
from curator_tui.text.similarity.words import concepts, families

_VERBS = {"must": "affirms", "may": "allows", "optional": "waives", "never": "negates"}
_OPPOSED = {("must", "never"), ("may", "never"), ("must", "optional")}
_REPORTING = frozenset({"took", "was", "were", "had"})


def agree(one: Claim, other: Claim) -> bool:
    if one.stance != other.stance or not _same_amounts(one, other):
        return False
    if {one.bound, other.bound} == {"most", "least"}:
        return False
    if one.stance == "never" and ("!only" in one.marks) != ("!only" in other.marks):
        return False
    # "Enums over flags" and "enums over strings" settle different questions.
    if one.rejected and other.rejected and not one.rejected & other.rejected:
        return False
    aside = implied(one, other)
    if topic.both_ordered(one, other):
        aside |= concepts("before after")
    if not (one.terms & other.terms and same_topic(one, other, aside, given=bool(one.amounts))):
        return False
    return not other_way(one, other)


def other_way(one: Claim, other: Claim) -> bool:
    """The same parts, in the opposite order or with the opposite choice."""
    if one.rejected & other.core or other.rejected & one.core or opposite_order(one, other):
        return True
    theirs = other.terms - one.terms
    rivals = (f.members for term in one.terms - other.terms for f in families().get(term, ()))
    if any(members & theirs for members in rivals):
        return True
    return topic.exchanged(one, other) or topic.roles_exchanged(one, other)


def clash(one: Claim, other: Claim) -> str | None:
    """The evidence, if both cannot hold."""
    if one.stance != other.stance:
        return _negated(one, other) or _negated(other, one)
    if one.stance != "must":
        return None
    if detail := _turned_down(one, other) or _turned_down(other, one) or _other_value(one, other):
        return detail
    if opposite_order(one, other) and same_topic(one, other, concepts("before after")):
        return "They ask for opposite orders."
    if _deletes_and_keeps(one, other) or _deletes_and_keeps(other, one):
        return "One deletes what the other keeps."
    if picks := other_choice(one, other):
        return (
            f"They make different choices: {one.written(picks[0])} and {other.written(picks[1])}."
        )
    return None


def _same_amounts(one: Claim, other: Claim) -> bool:
    if len(one.amounts) != len(other.amounts):
        return False
    return all(a.matches(b) for a, b in zip(one.amounts, other.amounts, strict=True))


def _negated(yes: Claim, no: Claim) -> str | None:
    if (yes.stance, no.stance) not in _OPPOSED or not yes.terms & no.terms:
        return None
    if "!without" in yes.marks and "!without" not in no.marks and no.core < yes.core:
        return None
    # A ban on "npm or yarn" is a ban on each.
    banned = topic.listed(no, "or")
    aside = implied(yes, no) | (banned - yes.terms if banned & yes.core else NOTHING)
    # A narrower ban is an exception to a rule, or is about something else.
    narrower = no.core - yes.terms - aside
    if narrower and len(yes.core & no.core) < 3:
        return None
    if not (_same_amounts(yes, no) and same_topic(yes, no, aside)):
        return None
    if other_way(yes, no._replace(terms=no.terms - banned | (banned & yes.terms))):
        return None
    about = no.written(no.terms & yes.terms)
    return f"One {_VERBS[yes.stance]} what the other {_VERBS[no.stance]}: {about}."


def _deletes_and_keeps(one: Claim, other: Claim) -> bool:
    # With amounts they may well agree: "delete after a week" and "keep for a week".
    if one.amounts or other.amounts or one.terms - other.terms != concepts("delete"):
        return False
    return other.terms - one.terms == {"keep"} and other.written(["keep"]).lower() == "keep"


def _turned_down(chooser: Claim, other: Claim) -> str | None:
    """One says "X instead of Y", and the other asks for Y."""
    rejected = chooser.rejected - concepts(lexicon.LIGHT_WORDS) - concepts(lexicon.LIGHT_NOUNS)
    asked = rejected & other.core
    if not asked or (asked != rejected and not asked <= families().keys()):
        return None
    purposes = NOTHING.union(*(f.purpose for t in asked for f in families().get(t, ())))
    chosen = chooser.core - other.core
    if not chosen or other.core - chooser.core - rejected - purposes:
        return None
    if (chosen - other.rejected) & (chooser.conditions | concepts(lexicon.SCOPES)):
        return None
    return f"One asks for {other.written(asked)}, which the other turns down."


def _other_value(one: Claim, other: Claim) -> str | None:
    if not one.amounts or len(one.amounts) != len(other.amounts):
        return None
    differing = [
        (a, b) for a, b in zip(one.amounts, other.amounts, strict=True) if not a.matches(b)
    ]
    # With two changes, one is likely the condition for the other.
    if len(differing) != 1 or not differing[0][0].comparable(differing[0][1]):
        return None
    mine, theirs = differing[0]
    if one.bound != other.bound and "least" in (one.bound, other.bound):
        floor, value = (mine, theirs) if one.bound == "least" else (theirs, mine)
        if floor.value <= value.value:
            return None
    if not one.terms & other.terms or not same_topic(one, other, implied(one, other), given=1):
        return None
    # Two measurements can both be true.
    if any(w.written in _REPORTING for w in one.words + other.words) or other_way(one, other):
        return None
    if one.terms & other.terms & concepts(lexicon.INCLUSIVE_WORDS) and not one.bound:
        return None
    return f"They give different values: {mine.written} and {theirs.written}."
