"""Reading a typed query: the words to rank by, and the entries that its filters allow."""

from typing import NamedTuple

from curator_tui.model.lanes import LANES
from curator_tui.model.names import LIVE, STATUSES, LaneName, Status
from curator_tui.model.visibility import served_statuses
from curator_tui.store.fulltext import Allowed, Phrase
from curator_tui.store.store import Slice
from curator_tui.text.filters import Condition, parse_filter
from curator_tui.text.terms import terms

# Keeps the SQL within SQLite's limits, whatever is pasted in.
_MOST_OF_A_KIND = 32
_LONGEST_PHRASE = 64
_CHOICES = {"lane": tuple(LANES), "status": STATUSES}


class Query(NamedTuple):
    """A typed query, as search uses it."""

    words: str
    """What to rank by, the words of phrases included."""
    allowed: Allowed
    is_narrowed: bool
    """True if it has a filter, a phrase or a word to leave out."""


def parse(query: str, everything: bool) -> Query:
    """A filter that names no real lane or status is taken as plain words."""
    found = parse_filter(query)
    words, conditions = [*found.words, *found.phrases], []
    for condition in found.conditions:
        if _is_known(condition):
            conditions.append(condition)
        elif not condition.negated:
            words += [condition.key, *condition.values]
    by_status = everything or any(c.key == "status" and not c.negated for c in conditions)
    allowed = Allowed(
        _slices(conditions, everything, by_status),
        by_status,
        [c for c in conditions if c.key not in _CHOICES][:_MOST_OF_A_KIND],
        _phrases(found.phrases),
        _phrases(found.excluded),
    )
    return Query(" ".join(words), allowed, bool(conditions or allowed.required or allowed.excluded))


def misread_filter(query: str) -> str:
    """A hint about the first `lane:` or `status:` that was taken as plain words, if any."""
    keys = (one.key for one in parse_filter(query).conditions if not _is_known(one))
    return next((f"A {key} is one of {', '.join(_CHOICES[key])}." for key in keys), "")


def _is_known(condition: Condition) -> bool:
    """False if it names a lane or a status that does not exist."""
    return set(condition.values) <= set(_CHOICES.get(condition.key, condition.values))


def _phrases(texts: tuple[str, ...]) -> list[Phrase]:
    phrases = (tuple(terms(text)[:_LONGEST_PHRASE]) for text in texts)
    return list(filter(None, phrases))[:_MOST_OF_A_KIND]


def _slices(conditions: list[Condition], everything: bool, by_status: bool) -> list[Slice]:
    def passes(key: str, value: str) -> bool:
        return all((value in c.values) != c.negated for c in conditions if c.key == key)

    with_pins = everything or any(c.key == "lane" and not c.negated for c in conditions)
    lanes: dict[tuple[Status, ...], list[LaneName]] = {}
    for lane in LANES:
        if passes("lane", lane) and (with_pins or lane != "pin"):
            usual = STATUSES if by_status else [s for s in served_statuses(lane) if s in LIVE]
            lanes.setdefault(tuple(s for s in usual if passes("status", s)), []).append(lane)
    return [Slice(some, statuses) for statuses, some in lanes.items()]
