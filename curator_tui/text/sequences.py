"""Comparing two orders of the same things."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher


def paired(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """By index in `new`, the equal item of `old`. Repeated items go with their neighbours."""
    if list(old) == list(new):
        return {at: at for at in range(len(new))}
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    pairs = {b + step: a + step for a, b, size in blocks for step in range(size)}
    free: dict[Hashable, deque[int]] = defaultdict(deque)
    for at in sorted(set(range(len(old))) - set(pairs.values())):
        free[old[at]].append(at)
    for at, item in enumerate(new):
        if at not in pairs and free[item]:
            pairs[at] = free[item].popleft()
    return pairs


def in_order(ranks: Sequence[float], weight: Callable[[int], float] = lambda _: 1) -> set[int]:
    """The heaviest set of indexes whose ranks rise. The others are what has moved."""
    place = {rank: at for at, rank in enumerate(sorted(set(ranks)))}
    runs: list[list[int]] = []
    for at, rank in enumerate(ranks):
        if runs and place[rank] == place[ranks[at - 1]] + 1:
            runs[-1].append(at)
        else:
            runs.append([at])
    # For each run, the best total of a rising series that ends with it, and the run before.
    best: list[tuple[float, int]] = []
    for run in runs:
        earlier = ((best[n][0], n) for n in range(len(best)) if ranks[runs[n][-1]] < ranks[run[0]])
        total, previous = max(earlier, default=(0, -1))
        best.append((total + sum(map(weight, run)), previous))
    kept: set[int] = set()
    last = max(range(len(runs)), key=lambda n: best[n][0], default=-1)
    while last >= 0:
        kept.update(runs[last])
        last = best[last][1]
    return kept
