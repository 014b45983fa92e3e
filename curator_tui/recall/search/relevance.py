"""Whether an entry bears on a task, on a scale that does not depend on the other results."""

import math
from collections.abc import Mapping, Sequence

from curator_tui.recall.search.keywords import Keyword
from curator_tui.text import english

ENOUGH = 0.35
"""The least that counts: one telling word out of five, or two out of a long prompt."""

# A long prompt is about several things, and an entry need bear on only one of them.
_HEAVIEST_TASK = 14.0
_RARE_SHARE = 0.02


class Relevance:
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
            # Plain words meet by chance, unless they are all that the task has.
            evidence *= evidence / sum(self._weights.values())
        return 1 - math.exp(-evidence / self._scale)


def _rarity(keyword: Keyword, size: int) -> float:
    """1 until a word is all over the store. The padding keeps a tiny store from deciding that."""
    share = max(keyword.frequency / (size + 50), _RARE_SHARE)
    return max(math.log(share) / math.log(_RARE_SHARE), 0.25)
