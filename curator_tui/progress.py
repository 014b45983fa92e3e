"""Letting a front end show how far long work has come."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much is done, and how much there is."""

_Item = TypeVar("_Item")
_EVERY = 500


def reporting(progress: Progress | None, doing: str, items: Collection[_Item]) -> Iterator[_Item]:
    """Go through `items`, reporting only when there are enough to make someone wait."""
    total = len(items)
    report = progress if total > _EVERY else None
    for done, item in enumerate(items):
        if report and done % _EVERY == 0:
            report(doing, done, total)
        yield item
    if report:
        report(doing, total, total)
