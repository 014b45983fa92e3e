"""A slice as a sequence that loads only the pages that are looked at."""

from collections.abc import Iterator, Sequence

from curator_tui.model.entry import Entry
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store

PAGE_SIZE = 100


class Pages:
    """Newest first within each store. Make a new one after the stores change."""

    def __init__(self, stores: Sequence[Store], within: Slice) -> None:
        self._within = within
        self._counts = [(store, store.count(within)) for store in stores]
        self._loaded: dict[tuple[str, int], list[Entry]] = {}

    def __len__(self) -> int:
        return sum(count for _, count in self._counts)

    def __iter__(self) -> Iterator[Entry]:
        for store, _ in self._counts:
            yield from reversed(store.entries(self._within))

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
            if store.scope == entry["scope"]:
                newer = store.position(self._within, entry)
                return None if newer is None else before + newer
            before += count
        return None

    def headlines(self) -> list[tuple[str, str]]:
        return [row for store, _ in self._counts for row in store.headlines(self._within)]
