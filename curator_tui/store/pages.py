"""Sequences of entries that load only the pages that are looked at."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, Protocol

from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope
from curator_tui.store.columns import COLUMNS, LATEST
from curator_tui.store.derived import document_of
from curator_tui.store.store import Slice, Store

PAGE_SIZE = 50


class Entries(Protocol):
    """Entries in an order, which a list can show without loading them all."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Entry]: ...
    def get(self, index: int) -> Entry | None: ...
    def position(self, entry: Entry) -> int | None: ...
    def column(self, name: str) -> Sequence[tuple[str, Any]]:
        """Ids with their scope, or with one of the cache's columns."""


class Listed(list[Entry]):
    """Entries that are loaded already."""

    def get(self, index: int) -> Entry:
        return self[index]

    def position(self, entry: Entry) -> int | None:
        return next((at for at, held in enumerate(self) if held.id == entry.id), None)

    def column(self, name: str) -> list[tuple[str, Any]]:
        value = COLUMNS.get(name, itemgetter(name))
        return [(entry.id, value(document_of(entry))) for entry in self]


class Pages:
    """A slice of several stores, loaded a page at a time. Make a new one after they change."""

    def __init__(self, stores: Sequence[Store], within: Slice) -> None:
        self._within = within
        self._counts = [(store, store.count(within)) for store in stores]
        self._loaded: dict[tuple[Scope, int], list[Entry]] = {}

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
            if store.scope == entry.scope and self._within.may_hold(entry):
                earlier = store.position(self._within, entry)
                return None if earlier is None else before + earlier
            before += count
        return None

    def column(self, name: str) -> list[tuple[str, Any]]:
        return [row for store, _ in self._counts for row in store.column(name, self._within)]

    def holding(self, ids: Collection[str]) -> set[str]:
        """Those of the ids that are among these entries."""
        stores = (store for store, count in self._counts if count and ids)
        return {key for store in stores for key, _ in store.column("id", self._within, ids)}

    def created_after(self, time: str) -> "Pages":
        # The added space sorts just after `time`, which leaves that moment out.
        between = {**self._within.between, "created": (f"{time} ", LATEST)}
        return Pages([store for store, _ in self._counts], self._within._replace(between=between))


class Joined:
    """Some loaded entries, and then a slice."""

    def __init__(self, first: Listed, rest: Pages) -> None:
        self.first, self.rest = first, rest

    def __len__(self) -> int:
        return len(self.first) + len(self.rest)

    def __iter__(self) -> Iterator[Entry]:
        yield from self.first
        yield from self.rest

    def get(self, index: int) -> Entry | None:
        size = len(self.first)
        return self.first[index] if index < size else self.rest.get(index - size)

    def position(self, entry: Entry) -> int | None:
        if (at := self.first.position(entry)) is not None:
            return at
        return None if (at := self.rest.position(entry)) is None else len(self.first) + at

    def column(self, name: str) -> list[tuple[str, Any]]:
        return [*self.first.column(name), *self.rest.column(name)]


class Parts:
    """A slice, split by the values of a field."""

    def __init__(self, stores: Sequence[Store], within: Slice, field: str) -> None:
        self.field = field
        self._stores, self._within = stores, within
        self._columns: dict[str, dict[str, list[tuple[str, Any]]]] = {}

    def each(self) -> Iterator[tuple[str, Entries]]:
        sizes = count_by(self._stores, self.field, self._within)
        return ((value, _Part(self, value, sizes[value])) for value in sorted(filter(None, sizes)))

    def pages(self, value: str) -> Pages:
        having = {**self._within.having, self.field: [value]}
        return Pages(self._stores, self._within._replace(having=having))

    def column(self, name: str) -> dict[str, list[tuple[str, Any]]]:
        """A column's rows for each value of the field, read for all parts at once."""
        if name not in self._columns:
            whole = Pages(self._stores, self._within)
            values, rows = dict(whole.column(self.field)), defaultdict(list)
            for row in whole.column(name):
                rows[values.get(row[0], "")].append(row)
            self._columns[name] = rows
        return self._columns[name]


class _Part:
    """The entries with one value. There may be thousands of parts, so each loads on demand."""

    def __init__(self, parts: Parts, value: str, size: int) -> None:
        self._parts, self._value, self._size = parts, value, size

    @cached_property
    def _pages(self) -> Pages:
        return self._parts.pages(self._value)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._pages)

    def get(self, index: int) -> Entry | None:
        return self._pages.get(index)

    def position(self, entry: Entry) -> int | None:
        return (
            self._pages.position(entry) if entry.field(self._parts.field) == self._value else None
        )

    def column(self, name: str) -> Sequence[tuple[str, Any]]:
        return self._parts.column(name)[self._value]


def count_by(stores: Sequence[Store], field: str, within: Slice) -> Counter[str]:
    """How many entries of the slice have each value of the field."""
    counts: Counter[str] = Counter()
    for store in stores:
        counts.update(store.count_by(field, within))
    return counts
