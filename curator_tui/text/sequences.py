"""Comparing two orders of the same things."""

from bisect import bisect_left
from collections.abc import Sequence


def in_order(ranks: Sequence[str]) -> set[int]:
    """The largest set of indexes whose ranks never fall. The others are what has moved."""
    ends: list[tuple[str, int]] = []
    before: dict[int, int | None] = {}
    for at, rank in enumerate(ranks):
        length = bisect_left(ends, (rank, at))
        before[at] = ends[length - 1][1] if length else None
        ends[length : length + 1] = [(rank, at)]
    kept, last = set(), ends[-1][1] if ends else None
    while last is not None:
        kept.add(last)
        last = before[last]
    return kept
