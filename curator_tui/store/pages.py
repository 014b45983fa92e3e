"""A slice as a sequence that loads only the pages that are looked at."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from curator_tui.model.entry import Entry
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store

PAGE_SIZE = 100


class Entries(Protocol):
    """Entries in an order, which a list can show without loading them all."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Entry]: ...
    def get(self, index: int) -> Entry | None: ...
    def position(self, entry: Entry) -> int | None: ...
    def gists(self) -> Sequence[tuple[str, str]]: ...


class Listed(list[Entry]):
    """Entries that are loaded already."""

    def get(self, index: int) -> Entry:
        return self[index]

    def position(self, entry: Entry) -> int | None:
        return next((at for at, held in enumerate(self) if held["id"] == entry["id"]), None)

    def gists(self) -> list[tuple[str, str]]:
        return [(entry.id, entry.gist) for entry in self]


class Pages:
    """One store's entries after another's. Make a new one after the stores change."""

    def __init__(
        self, stores: Sequence[Store], within: Slice, counts: Sequence[int] | None = None
    ) -> None:
        self._within = within
        counts = counts or [store.count(within) for store in stores]
        self._counts = list(zip(stores, counts, strict=True))
        self._loaded: dict[tuple[str, int], list[Entry]] = {}

    def __len__(self) -> int:
        return sum(count for _, count in self._counts)

    def __iter__(self) -> Iterator[Entry]:
        for store, _ in self._counts:
            yield from store.entries(self._within)[:: 1 if self._within.oldest_first else -1]

    def get(self, index: int) -> Entry | None:
        """None if the slice has shrunk since it was counted."""
        for store, count in self._counts:
            if index < count:
                number, offset = divmod(index, PAGE_SIZE)
                key = (store.scope, number)
                if key not in self._loaded:
                    self._loaded[key] = store.page(self._within, number * PAGE_SIZE, PAGE_SIZE)
                return next(iter(self._loaded[key][offset:]), None)
            index -= count
        return None

    def position(self, entry: Entry) -> int | None:
        before = 0
        for store, count in self._counts:
            if store.scope == entry["scope"] and self._within.may_hold(entry):
                earlier = store.position(self._within, entry)
                return None if earlier is None else before + earlier
            before += count
        return None

    def gists(self) -> list[tuple[str, str]]:
        return [row for store, _ in self._counts for row in store.gists(self._within)]
