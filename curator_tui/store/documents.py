"""TinyDB over the cache: a lane is a table, and filters are TinyDB queries."""

from collections.abc import Sequence
from typing import Any

from tinydb import Query, TinyDB
from tinydb.queries import QueryLike
from tinydb.storages import Storage

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store


class CacheStorage(Storage):
    """Shows TinyDB one slice of a store, so that a query never scans a whole large lane."""

    def __init__(self, store: Store, within: Slice) -> None:
        self._tables: dict[str, dict[str, Any]] = {lane: {} for lane in within.lanes}
        for number, entry in enumerate(store.entries(within), start=1):
            self._tables[entry["lane"]][str(number)] = entry

    def read(self) -> dict[str, dict[str, Any]]:
        return self._tables

    def write(self, data: dict[str, dict[str, Any]]) -> None:
        raise CuratorError("Tables are read-only: every write is a change in the log.")


def database(store: Store, within: Slice) -> TinyDB:
    return TinyDB(store, within, storage=CacheStorage)


def select(store: Store, within: Slice, query: QueryLike) -> list[Entry]:
    """The entries of a slice that match a query, oldest first."""
    tables = database(store, within)
    found = [
        Entry(document)
        for lane in within.lanes
        for document in tables.table(lane, cache_size=0).search(query)
    ]
    return sorted(found, key=lambda entry: entry.rank)


def filter_query(
    tags: Sequence[str] = (), /, actor: str | None = None, **exact: str | None
) -> QueryLike:
    """Match entries that have all of what is given; tags and actor in any letter case."""
    entry = Query()
    query = entry.noop()
    if wanted := {tag.casefold() for tag in tags}:
        query &= entry.tags.test(lambda held: wanted <= {tag.casefold() for tag in held})
    if name := actor and actor.casefold():
        query &= entry.actor.test(lambda held: held.casefold() == name)
    for field, value in exact.items():
        if value:
            query &= entry[field] == value
    return query
