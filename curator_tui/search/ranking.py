"""Ranking by words. FTS5 picks a pool cheaply, and the pool is scored here.

FTS5's own BM25 gives no weight to a word that half of the entries hold, which in a small store
is any word, and it knows nothing of relatives, nearness or the other store.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from curator_tui.search.clues import Clue
from curator_tui.search.vocabulary import Vocabulary
from curator_tui.store.fulltext import Filter, Index, any_of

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
    hits: dict[Clue, float]
    """The clues that it holds, each with the strength of its best form."""


def matches(
    vocabulary: Vocabulary, clues: Sequence[Clue], allowed: Filter, limit: int
) -> list[Match]:
    """A pool of entries that hold any clue, best first, and newest first among equals."""
    known = [clue for clue in clues if clue.forms]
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


def _pool(index: Index, clues: Sequence[Clue], allowed: Filter, limit: int, size: int) -> set[int]:
    wanted = _POOL + limit
    budget = max(_ROWS_SCORED + size // 20, wanted)
    rows: set[int] = set()
    for expression, is_filler in _expressions(clues, budget):
        if not is_filler or len(rows) < wanted:
            rows.update(index.best(expression, allowed, wanted, budget))
    return rows


def _expressions(clues: Sequence[Clue], budget: int) -> Iterator[tuple[str, bool]]:
    """What to ask FTS5, so that it never has to score more rows than the budget."""
    by_rarity = sorted(clues, key=lambda clue: clue.frequency)
    rare: list[str] = []
    common: list[str] = []
    for clue in by_rarity:
        budget -= clue.frequency
        (rare if budget >= 0 else common).append(any_of(clue.forms))
    if rare:
        yield " OR ".join(rare), False
    common = common[:_MOST_SOUGHT]
    if rare and common and len(clues) <= _MOST_SOUGHT:
        yield f"({' OR '.join(rare)}) AND ({' OR '.join(common)})", False
    if len(common) > 1:
        yield " AND ".join(common[:3]), False
    if len(common) > 2:
        yield " AND ".join(common[:2]), True
    if common:
        yield " OR ".join(common), True


class _Scorer:
    def __init__(self, clues: Sequence[Clue], size: int, usual_length: float) -> None:
        self._usual_length = usual_length or 1
        self._weights = {
            clue: clue.weight
            * (PLAIN_WORD + (1 - PLAIN_WORD) * clue.salience)
            * math.log((size + 1) / (min(clue.frequency, size) + 0.5))
            for clue in clues
        }
        self._order = {clue: at for at, clue in enumerate(clues)}
        self._by_first_term: dict[str, list[tuple[Clue, list[str], float]]] = {}
        for clue in clues:
            for form, strength in clue.forms.items():
                self._by_first_term.setdefault(form[0], []).append((clue, list(form), strength))

    def score(self, terms: list[str]) -> tuple[float, dict[Clue, float]]:
        """BM25, plus a little for clues that stand together and for holding more of them."""
        sought, weights = self._by_first_term, self._weights
        places = [
            (at, clue, strength)
            for at, term in enumerate(terms)
            if term in sought
            for clue, form, strength in sought[term]
            if len(form) == 1 or terms[at : at + len(form)] == form
        ]
        hits: dict[Clue, float] = {}
        counts: dict[Clue, int] = {}
        for _, clue, strength in places:
            hits[clue] = max(strength, hits.get(clue, 0))
            counts[clue] = counts.get(clue, 0) + 1
        damping = K1 * (1 - B + B * len(terms) / self._usual_length)
        score = sum(
            weights[clue] * hits[clue] * count * (K1 + 1) / (count + damping)
            for clue, count in counts.items()
        )
        together = {
            frozenset((one, other))
            for (start, one, _), (end, other, _) in pairwise(places)
            if 0 < end - start <= _WINDOW and abs(self._order[one] - self._order[other]) == 1
        }
        score += NEARNESS * math.fsum(min(weights[c] * hits[c] for c in two) for two in together)
        return score * (sum(hits.values()) / len(weights)) ** COVERAGE, hits
