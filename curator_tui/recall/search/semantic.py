"""Search by meaning: how close each entry is to a text, and mixing that into a ranking by words.

It is imported only when `search.semantic` is on, and needs the `semantic` extra.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.recall.search import model as models
from curator_tui.recall.search.keywords import Keyword, Vocabulary
from curator_tui.recall.search.ranking import RankedRow
from curator_tui.store.fulltext import Allowed, Index
from curator_tui.store.workspace import Workspace

_MEANING = 1.5
"""What a closeness of 1 is worth, where the best match by words is worth 1."""
_OTHER_TOKEN = 0.3
"""The weight of a token that belongs to no keyword."""
# How close an entry has to be for its meaning alone to bring it in.
_CLOSE_FOR_QUERY = 0.2
_CLOSE_FOR_TASK = 0.4
_MOST_NEW_AT_ONCE = 64
_SMALL_STORE = 50


class Closeness(NamedTuple):
    """The cosine between a text's vector and an entry's."""

    plain: float
    distinctive: float
    """With what all the entries have in common taken out."""


def blend(
    pool: Sequence[RankedRow],
    close: Mapping[tuple[Index, int], Closeness],
    *,
    as_relevance: bool = False,
) -> list[RankedRow]:
    """A ranking by words with meaning mixed in, best first. Close entries join it.

    Meaning is added to the score by words. With `as_relevance`, scores have to stay between 0 and
    1 and comparable between calls, so the higher of the two counts.
    """
    scale = 1 if as_relevance or not pool else pool[0].score or 1
    found = {(one.source, one.row): one._replace(score=one.score / scale) for one in pool}
    for place, (plain, distinctive) in close.items():
        match = found.get(place) or RankedRow(0, "", *place, {})
        if as_relevance:
            if plain >= _CLOSE_FOR_TASK:
                found[place] = match._replace(score=max(match.score, min(plain, 1)))
        elif place in found or plain >= _CLOSE_FOR_QUERY:
            found[place] = match._replace(score=match.score + _MEANING * distinctive)
    return sorted(found.values(), key=lambda match: (match.score, match.rank), reverse=True)


def closeness(
    workspace: Workspace,
    text: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    *,
    may_wait: bool = False,
) -> dict[tuple[Index, int], Closeness]:
    """How close each allowed entry is to a text, by index and row.

    Without `may_wait`, nothing is downloaded, few new entries are read, and a missing model gives
    an empty result, so that words alone decide.
    """
    try:
        model = models.load(workspace, may_download=may_wait)
    except CuratorError:
        if may_wait:
            raise
        return {}
    import numpy

    from curator_tui.recall.search.vectors import vectors

    text = text.encode(errors="replace").decode()
    tokens, ids = model.tokens(text)
    emphasis = _emphasis(model, keywords, vocabulary.size)
    query = numpy.average(tokens, axis=0, weights=[emphasis.get(i, _OTHER_TOKEN) for i in ids])
    held: dict[tuple[Index, int], Any] = {}
    for index in vocabulary.indexes:
        by_row = vectors(index, model, len(query), None if may_wait else _MOST_NEW_AT_ONCE)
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
    return dict(zip(held, map(Closeness, plain, distinctive), strict=True))


def _emphasis(model: models.Model, keywords: Sequence[Keyword], size: int) -> dict[int, float]:
    """Weights by token id, so that a word which is all over the store does not lead."""
    return {
        token: math.log((size + 2) / (min(keyword.frequency, size) + 1)) / math.log(size + 2)
        for keyword in keywords
        for token in model.token_ids(keyword.word)
    }
