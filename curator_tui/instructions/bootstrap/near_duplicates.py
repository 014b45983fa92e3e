"""Units in different files that say nearly the same, and would both reach an agent if shared."""

import re
from collections import defaultdict
from typing import NamedTuple

from curator_tui.instructions.bootstrap.survey import FoundFile, Survey, Unit
from curator_tui.text.similarity.measure import closest

_ALIKE = 0.8
_RARE_WORDS = 4


class Side(NamedTuple):
    file: FoundFile
    unit: Unit


def near_duplicates(survey: Survey) -> list[tuple[Side, Side]]:
    """Each unit is in at most one pair. Only units that share a rare word are compared."""
    accepted = [Side(file, unit) for file, unit in survey.offered() if unit.accepted]
    sides = list({side.unit.key: side for side in reversed(accepted)}.values())[::-1]
    texts = [" ".join(re.findall(r"\w+", side.unit.text.casefold())) for side in sides]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, text in enumerate(texts):
        for word in dict.fromkeys(re.findall(r"\w+", text)):
            holders[word].append(at)
    pairs, taken = [], set()
    for at, side in enumerate(sides):
        shared = sorted((len(holders[w]), w) for w in set(texts[at].split()) if len(holders[w]) > 1)
        candidates = {
            other: texts[other]
            for _, word in shared[:_RARE_WORDS]
            for other in holders[word][:200]
            if other > at
            and other not in taken
            and sides[other].file is not side.file
            and sides[other].file.paths == side.file.paths
        }
        best = None if at in taken else closest(texts[at], candidates, _ALIKE)
        if best is not None:
            taken.add(best)
            pairs.append((side, sides[best]))
    return pairs
