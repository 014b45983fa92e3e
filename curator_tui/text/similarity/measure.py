"""The one measure of how similar two texts look, whatever they mean."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

K = TypeVar("K")


def similarity(one: str, other: str) -> float:
    """From 0 to 1. Letter case, spacing, punctuation and the order of words do not count."""
    # Commands that agents run import this module, and most of them never measure.
    from rapidfuzz.distance import Indel

    return max(map(Indel.normalized_similarity, _spellings(one), _spellings(other)))


def closest(text: str, candidates: Mapping[K, str], at_least: float) -> K | None:
    """The key of the most similar candidate that scores `at_least`, or the first of equals."""
    scores = {key: similarity(text, candidate) for key, candidate in candidates.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= at_least else None


@lru_cache(maxsize=1 << 12)
def _spellings(text: str) -> tuple[str, str]:
    """The words as they come, and sorted. A text without words keeps its symbols."""
    words = re.findall(r"[^\W_]+", text.casefold()) or text.split()
    return " ".join(words), " ".join(sorted(words))
