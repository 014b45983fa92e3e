"""Ranking by words. FTS5 picks a pool cheaply, and the pool is scored here.

FTS5's own BM25 gives no weight to a word that half of the entries hold, which in a small store
is any word, and it knows nothing of relatives, nearness or the other store.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from curator_tui.recall.search.keywords import Keyword
from curator_tui.recall.search.vocabulary import Vocabulary
from curator_tui.store.fulltext import Allowed, Index, any_of

K1 = 0.6
B = 0.3
NEARNESS = 0.3
COVERAGE = 0.5
PLAIN_WORD = 0.5
_WINDOW = 4
_POOL = 80
_MOST_SOUGHT = 24
_ROWS_SCORED = 1500


class Match(NamedTuple):
    score: float
    rank: str
    source: Index
    row: int
    hits: dict[Keyword, float]
    """The keywords that it holds, each with the strength of its best form."""


def matches(
    vocabulary: Vocabulary, keywords: Sequence[Keyword], allowed: Allowed, limit: int
) -> list[Match]:
    """A pool of entries that hold any keyword, best first, and newest first among equals."""
    known = [keyword for keyword in keywords if keyword.forms]
    pool = [
        (index, row, rank, text.split())
        for index in (vocabulary.indexes if known else ())
        for row, rank, text in index.texts(_pool(index, known, allowed, limit, vocabulary.size))
    ]
    if not pool:
        return []
    scorer = _Scorer(known, vocabulary.size, sum(len(terms) for *_, terms in pool) / len(pool))
    found = []
    for index, row, rank, terms in pool:
        score, hits = scorer.score(terms)
        found.append(Match(score, rank, index, row, hits))
    return sorted(found, key=lambda match: (match.score, match.rank), reverse=True)


def _pool(
    index: Index, keywords: Sequence[Keyword], allowed: Allowed, limit: int, size: int
) -> set[int]:
    wanted = _POOL + limit
    budget = max(_ROWS_SCORED + size // 20, wanted)
    rows: set[int] = set()
    for expression, is_filler in _expressions(keywords, budget):
        if not is_filler or len(rows) < wanted:
            rows.update(index.best(expression, allowed, wanted, budget))
    return rows


def _expressions(keywords: Sequence[Keyword], budget: int) -> Iterator[tuple[str, bool]]:
    """What to ask FTS5, so that it never has to score more rows than the budget."""
    by_rarity = sorted(keywords, key=lambda keyword: keyword.frequency)
    rare: list[str] = []
    common: list[str] = []
    for keyword in by_rarity:
        budget -= keyword.frequency
        (rare if budget >= 0 else common).append(any_of(keyword.forms))
    if rare:
        yield " OR ".join(rare), False
    common = common[:_MOST_SOUGHT]
    if rare and common and len(keywords) <= _MOST_SOUGHT:
        yield f"({' OR '.join(rare)}) AND ({' OR '.join(common)})", False
    if len(common) > 1:
        yield " AND ".join(common[:3]), False
    if len(common) > 2:
        yield " AND ".join(common[:2]), True
    if common:
        yield " OR ".join(common), True


class _Scorer:
    def __init__(self, keywords: Sequence[Keyword], size: int, usual_length: float) -> None:
        self._usual_length = usual_length or 1
        self._weights = {
            keyword: keyword.weight
            * (PLAIN_WORD + (1 - PLAIN_WORD) * keyword.salience)
            * math.log((size + 1) / (min(keyword.frequency, size) + 0.5))
            for keyword in keywords
        }
        self._order = {keyword: at for at, keyword in enumerate(keywords)}
        self._by_first_term: dict[str, list[tuple[Keyword, list[str], float]]] = {}
        for keyword in keywords:
            for form, strength in keyword.forms.items():
                self._by_first_term.setdefault(form[0], []).append((keyword, list(form), strength))

    def score(self, terms: list[str]) -> tuple[float, dict[Keyword, float]]:
        """BM25, plus a little for keywords that stand together and for holding more of them."""
        sought, weights = self._by_first_term, self._weights
        places = [
            (at, keyword, strength)
            for at, term in enumerate(terms)
            if term in sought
            for keyword, form, strength in sought[term]
            if len(form) == 1 or terms[at : at + len(form)] == form
        ]
        hits: dict[Keyword, float] = {}
        counts: dict[Keyword, int] = {}
        for _, keyword, strength in places:
            hits[keyword] = max(strength, hits.get(keyword, 0))
            counts[keyword] = counts.get(keyword, 0) + 1
        damping = K1 * (1 - B + B * len(terms) / self._usual_length)
        score = sum(
            weights[keyword] * hits[keyword] * count * (K1 + 1) / (count + damping)
            for keyword, count in counts.items()
        )
        together = {
            frozenset((one, other))
            for (start, one, _), (end, other, _) in pairwise(places)
            if 0 < end - start <= _WINDOW and abs(self._order[one] - self._order[other]) == 1
        }
        score += NEARNESS * math.fsum(min(weights[c] * hits[c] for c in two) for two in together)
        return score * (sum(hits.values()) / len(weights)) ** COVERAGE, hits
