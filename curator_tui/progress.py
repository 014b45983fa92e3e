"""Letting a front end show how far long work has come."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much is done, and how much there is."""

_Item = TypeVar("_Item")
_EVERY = 10
_WORTH_SHOWING = 500


def reporting(progress: Progress | None, doing: str, items: Collection[_Item]) -> Iterator[_Item]:
    """The items, one by one, with `progress` told how far along they are."""
    total = len(items)
    for done, item in enumerate(items):
        if progress and done % _EVERY == 0:
            progress(doing, done, total)
        yield item
    if progress:
        progress(doing, total, total)


def as_lines(show: Callable[[str], object]) -> Progress:
    """Turn progress into lines of text for `show`. Short work gives none; "" means it is over."""
    shown = ""

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal shown
        is_long = total > _WORTH_SHOWING and done < total
        line = f"{doing}: {100 * done // total}% of {total:,}" if is_long else ""
        if line != shown:
            shown = line
            show(line)

    return progress
