"""Blending closeness in meaning into the ranking by words."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.recall.search import model as models
from curator_tui.recall.search.keywords import Keyword
from curator_tui.recall.search.ranking import Match
from curator_tui.recall.search.vocabulary import Vocabulary
from curator_tui.store.fulltext import Allowed, Index
from curator_tui.store.workspace import Workspace

MEANING = 1.5
"""What a similarity of 1 is worth, where the best match by words is worth 1."""
_OTHER_TOKEN = 0.3
_CLOSE_FOR_QUERY = 0.2
_CLOSE_FOR_TASK = 0.4
_MOST_NEW_AT_ONCE = 64

_SMALL_STORE = 50


class _Similarity(NamedTuple):
    plain: float
    distinctive: float
    """With what all the entries have in common taken out."""


def blend_for_query(
    workspace: Workspace,
    words: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    pool: Sequence[Match],
) -> list[Match]:
    model = models.load(workspace, may_download=True)
    return _blend(pool, _similarities(model, words, vocabulary, keywords, allowed, None))


def blend_for_entry(
    workspace: Workspace,
    text: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    pool: Sequence[Match],
) -> list[Match]:
    if not (similar := _similarities_at_once(workspace, text, vocabulary, keywords, allowed)):
        return list(pool)
    # The entry itself is the best match by far, which would flatten the scores of the rest.
    scale = pool[1].score if len(pool) > 1 else 1
    return _blend([match._replace(score=min(match.score, scale)) for match in pool], similar)


def _blend(pool: Sequence[Match], similar: dict[tuple[Index, int], _Similarity]) -> list[Match]:
    best = (pool[0].score if pool else 0) or 1
    found = {(m.source, m.row): m._replace(score=m.score / best) for m in pool}
    for place, similarity in similar.items():
        if place in found or similarity.plain >= _CLOSE_FOR_QUERY:
            match = found.get(place) or Match(0, "", *place, {})
            found[place] = match._replace(score=match.score + MEANING * similarity.distinctive)
    return sorted(found.values(), key=lambda match: (match.score, match.rank), reverse=True)


def blend_for_task(
    workspace: Workspace,
    task: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    pool: Sequence[Match],
) -> list[Match]:
    similar = _similarities_at_once(workspace, task, vocabulary, keywords, allowed)
    found = {(match.source, match.row): match for match in pool}
    for place, similarity in similar.items():
        if similarity.plain >= _CLOSE_FOR_TASK:
            match = found.get(place) or Match(0, "", *place, {})
            found[place] = match._replace(score=max(match.score, min(similarity.plain, 1)))
    return list(found.values())


def _similarities_at_once(
    workspace: Workspace,
    text: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
) -> dict[tuple[Index, int], _Similarity]:
    """An agent is waiting, so this never downloads, and without a model words alone decide."""
    try:
        model = models.load(workspace, may_download=False)
    except CuratorError:
        return {}
    return _similarities(model, text, vocabulary, keywords, allowed, _MOST_NEW_AT_ONCE)


def _similarities(
    model: models.Model,
    text: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    most_new: int | None,
) -> dict[tuple[Index, int], _Similarity]:
    import numpy

    from curator_tui.recall.search.vectors import vectors

    text = text.encode(errors="replace").decode()
    tokens, ids = model.tokens(text)
    emphasis = _emphasis(model, keywords, vocabulary.size)
    query = numpy.average(tokens, axis=0, weights=[emphasis.get(i, _OTHER_TOKEN) for i in ids])
    held: dict[tuple[Index, int], Any] = {}
    for index in vocabulary.indexes:
        by_row = vectors(index, model, len(query), most_new)
        held |= {(index, row): by_row[row] for row in index.newest(allowed, -1) if row in by_row}
    if not held:
        return {}
    matrix = numpy.array(list(held.values()), dtype="float32")
    # A few entries say little about what is usual, so their mean counts for less.
    usual = matrix.sum(axis=0) / (len(matrix) + _SMALL_STORE)
    plain, distinctive = (
        (rows @ one / (numpy.linalg.norm(rows, axis=1) * numpy.linalg.norm(one) + 1e-9)).tolist()
        for rows, one in ((matrix, query), (matrix - usual, query - usual))
    )
    return dict(zip(held, map(_Similarity, plain, distinctive), strict=True))


def _emphasis(model: models.Model, keywords: Sequence[Keyword], size: int) -> dict[int, float]:
    """Weights by token id, so that a word which is all over the store does not lead."""
    return {
        token: math.log((size + 2) / (min(keyword.frequency, size) + 1)) / math.log(size + 2)
        for keyword in keywords
        for token in model.token_ids(keyword.word)
    }
