"""Whether an entry bears on a task, on a scale that does not depend on the other results."""

import math
from collections.abc import Mapping, Sequence

from curator_tui.search import english
from curator_tui.search.clues import Clue

ENOUGH = 0.35
"""The least that counts: one telling word out of five, or two out of a long prompt."""

# A long prompt is about several things, and an entry need bear on only one of them.
_HEAVIEST_TASK = 14.0
_RARE_SHARE = 0.02


class Relevance:
    def __init__(self, clues: Sequence[Clue], size: int) -> None:
        self._weights = {clue: clue.weight * clue.salience * _rarity(clue, size) for clue in clues}
        self._scale = math.sqrt(min(sum(self._weights.values()), _HEAVIEST_TASK)) or 1.0

    def of(self, hits: Mapping[Clue, float]) -> float:
        """From 0 to 1, for an entry that holds these clues."""
        if all(clue.salience == english.FILLER for clue in hits):
            return 0.0
        evidence = sum(self._weights[clue] * strength for clue, strength in hits.items())
        if all(clue.salience < english.TELLING for clue in hits):
            # Plain words meet by chance, unless they are all that the task has.
            evidence *= evidence / sum(self._weights.values())
        return 1 - math.exp(-evidence / self._scale)


def _rarity(clue: Clue, size: int) -> float:
    """1 until a word is all over the store. The padding keeps a tiny store from deciding that."""
    share = max(clue.frequency / (size + 50), _RARE_SHARE)
    return max(math.log(share) / math.log(_RARE_SHARE), 0.25)
