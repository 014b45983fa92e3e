"""Ranking entries by their words.

SQLite's full-text index (FTS5) picks a pool of candidates cheaply, and a `Scorer` orders the pool.
FTS5's own BM25 would not do for that. It gives no weight to a word that half of the entries hold,
which in a small store is any word, and it knows nothing of relatives, nearness or other stores.
"""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from curator_tui.recall.search.keywords import Keyword, Vocabulary
from curator_tui.store.fulltext import Allowed, SearchIndex, any_of
from curator_tui.text import english
from curator_tui.text.terms import terms as terms_of


class Tuning(NamedTuple):
    """The constants of BM25 and of what is added to it."""

    k1: float
    b: float
    short: int
    """Entries with up to this many terms count as equally long."""
    usual_length: int | None
    """In terms. None takes the mean of the entries that match."""
    opening: int
    """How many terms at an entry's start tell what it is about."""
    opening_count: int
    """A keyword there counts as this many more occurrences."""
    nearness: float
    """For two keywords that stand close together in the query and in the entry."""
    same_wording: float
    """For two words, however plain, that follow each other in both."""


_FOR_QUERY = Tuning(2.0, 1.0, 80, None, 12, 1, 0.3, 0.7)
_FOR_PROMPT = Tuning(1.2, 0.5, 0, 40, 8, 2, 1.0, 0.0)

ENOUGH = 0.35
"""The least relevance that counts: one telling word out of five, or two out of a long prompt."""

_WINDOW = 4
"""Keywords up to this many terms apart stand close together."""
_POOL = 80
"""How many more candidates are scored than results are wanted."""
_MOST_SOUGHT = 24
_ROWS_SCORED = 1500
"""About how many rows FTS5 may score for one expression."""
_LONGEST_QUERY = 2000
_PADDING = 50
"""Added to the number of entries, so that no word counts as common in a tiny store."""
_RARE_SHARE = 0.02
# A long text is about several things, and an entry need bear on only one of them. So the total
# weight that a match is measured against is capped.
_HEAVIEST_PROMPT = 8.0
_HEAVIEST_TASK = 14.0


class RankedRow(NamedTuple):
    """A row of one store's index, with its score."""

    score: float
    rank: str
    """Sorts in the order in which entries were created."""
    source: SearchIndex
    row: int
    hits: dict[Keyword, float]
    """The keywords that it holds, each with the strength of its best form."""


def matches(
    vocabulary: Vocabulary, scorer: "Scorer", allowed: Allowed, limit: int
) -> list[RankedRow]:
    """A pool of entries that hold any keyword, best first, and newest first among equals."""
    known = [keyword for keyword in scorer.weights if keyword.forms]
    pool = [
        (index, row, rank, text.split())
        for index in (vocabulary.indexes if known else ())
        for row, rank, text in index.texts(_pool(index, known, allowed, limit, vocabulary.size))
    ]
    if not pool:
        return []
    mean_length = sum(len(terms) for *_, terms in pool) / len(pool)
    found = []
    for index, row, rank, terms in pool:
        score, hits = scorer.score(terms, mean_length)
        found.append(RankedRow(score, rank, index, row, hits))
    return sorted(found, key=lambda match: (match.score, match.rank), reverse=True)


def _pool(
    index: SearchIndex, keywords: Sequence[Keyword], allowed: Allowed, limit: int, size: int
) -> set[int]:
    wanted = _POOL + limit
    budget = max(_ROWS_SCORED + size // 20, wanted)
    rows: set[int] = set()
    for expression, is_broad in _expressions(keywords, budget):
        if not is_broad or len(rows) < wanted:
            rows.update(index.best(expression, allowed, wanted, budget))
    return rows


def _expressions(keywords: Sequence[Keyword], budget: int) -> Iterator[tuple[str, bool]]:
    """The FTS5 expressions that fill the pool, so that none scores more rows than the budget.

    The flag marks a broad one, which is worth asking only while the pool is not full.
    """
    by_rarity = sorted(keywords, key=lambda keyword: keyword.frequency)
    rare: list[str] = []
    common: list[str] = []
    for keyword in by_rarity:
        budget -= keyword.frequency
        (rare if budget >= 0 else common).append(any_of(keyword.forms))
    common = common[:_MOST_SOUGHT]
    if rare and common and len(keywords) <= _MOST_SOUGHT:
        # The second half narrows nothing. It makes the common keywords count in the order.
        yield f"({' OR '.join(rare)}) AND ({' OR '.join(rare + common)})", False
    elif rare:
        yield " OR ".join(rare), False
    if len(common) > 1:
        yield " AND ".join(common[:3]), False
    if len(common) > 2:
        yield " AND ".join(common[:2]), True
    if common:
        yield " OR ".join(common), True


def query_scorer(query: str, keywords: Sequence[Keyword], size: int) -> "Scorer":
    """For a typed query, where only the order matters. `size` is the number of entries."""
    weights = {
        keyword: (1 + keyword.salience)
        / 2
        * math.log((size + 1) / (min(keyword.frequency, size) + 0.5))
        for keyword in keywords
    }
    return Scorer(weights, _FOR_QUERY, set(pairwise(terms_of(query[:_LONGEST_QUERY]))))


def prompt_scorer(keywords: Sequence[Keyword], size: int) -> "Scorer":
    """For a task. Its scores mean the same for any task and store, so one floor suits all."""
    padded = size + _PADDING
    weights = {
        keyword: keyword.weight
        * keyword.salience
        * math.log(padded / (min(max(keyword.frequency, 1), size) + 0.5))
        / math.log(padded / 1.5)
        for keyword in keywords
    }
    scale = math.sqrt(min(sum(weights.values()), _HEAVIEST_PROMPT)) or 1.0
    return Scorer({keyword: weight / scale for keyword, weight in weights.items()}, _FOR_PROMPT)


class Scorer:
    """BM25 for one text, with bonuses for keywords that come early, close together or in order."""

    def __init__(
        self,
        weights: Mapping[Keyword, float],
        tuning: Tuning,
        word_pairs: Set[tuple[str, str]] = frozenset(),
    ) -> None:
        self.weights, self._tuning, self._word_pairs = weights, tuning, word_pairs
        known = [keyword for keyword in weights if keyword.forms]
        self._order = {keyword: at for at, keyword in enumerate(known)}
        self._by_first_term: dict[str, list[tuple[Keyword, list[str], float]]] = {}
        for keyword in known:
            for form, strength in keyword.forms.items():
                self._by_first_term.setdefault(form[0], []).append((keyword, list(form), strength))

    def score(self, terms: list[str], mean_length: float) -> tuple[float, dict[Keyword, float]]:
        """The score of an entry with these terms, and the keywords that it holds."""
        sought, weights, tuning = self._by_first_term, self.weights, self._tuning
        places = [
            (at, keyword, strength)
            for at, term in enumerate(terms)
            if term in sought
            for keyword, form, strength in sought[term]
            if len(form) == 1 or terms[at : at + len(form)] == form
        ]
        hits: dict[Keyword, float] = {}
        counts: dict[Keyword, int] = {}
        for at, keyword, strength in places:
            hits[keyword] = max(strength, hits.get(keyword, 0))
            head_start = tuning.opening_count if at < tuning.opening else 0
            counts[keyword] = counts.get(keyword, head_start) + 1
        usual_length = max(tuning.usual_length or mean_length, tuning.short, 1)
        length = max(len(terms), tuning.short) / usual_length
        damping = tuning.k1 * (1 - tuning.b + tuning.b * length)
        score = sum(
            weights[keyword] * hits[keyword] * count * (tuning.k1 + 1) / (count + damping)
            for keyword, count in counts.items()
        )
        together = {
            frozenset((one, other))
            for (start, one, _), (end, other, _) in pairwise(places)
            if 0 < end - start <= _WINDOW and abs(self._order[one] - self._order[other]) == 1
        }
        near = math.fsum(min(weights[k] * hits[k] for k in two) for two in together)
        alike = len(self._word_pairs & set(pairwise(terms))) if self._word_pairs else 0
        return score + tuning.nearness * near + tuning.same_wording * alike, hits


class Relevance:
    """How far an entry bears on a task, on a scale that does not depend on the other results."""

    def __init__(self, keywords: Sequence[Keyword], size: int) -> None:
        self._weights = {
            keyword: keyword.weight * keyword.salience * _rarity(keyword, size)
            for keyword in keywords
        }
        self._scale = math.sqrt(min(sum(self._weights.values()), _HEAVIEST_TASK)) or 1.0

    def of(self, hits: Mapping[Keyword, float]) -> float:
        """From 0 to 1, for an entry that holds these keywords."""
        if all(keyword.salience == english.FILLER for keyword in hits):
            return 0.0
        evidence = sum(self._weights[keyword] * strength for keyword, strength in hits.items())
        if all(keyword.salience < english.TELLING for keyword in hits):
            # A match on common words alone is often an accident, so weigh it by how much of the
            # task it covers.
            evidence *= evidence / sum(self._weights.values())
        return 1 - math.exp(-evidence / self._scale)


def _rarity(keyword: Keyword, size: int) -> float:
    """1 for most words, falling to 0.25 for one that is all over the store."""
    share = max(keyword.frequency / (size + _PADDING), _RARE_SHARE)
    return max(math.log(share) / math.log(_RARE_SHARE), 0.25)
