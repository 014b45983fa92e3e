"""TinyDB over the cache: a lane is a read-only table, and a selection is a TinyDB query."""

from collections.abc import Iterable, Sequence
from typing import Any

from tinydb.queries import QueryLike
from tinydb.storages import Storage
from tinydb.table import Document, Table

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.names import SCOPES, STATUSES, LaneName
from curator_tui.store.store import Slice, Store

_Tables = dict[str, dict[str, Any]]


class _CacheStorage(Storage):
    """TinyDB's storage. It reads the cache for each query, so a table never goes stale."""

    def __init__(self, stores: Sequence[Store], within: Slice, refresh: bool = False) -> None:
        self._stores, self._within, self._refresh = stores, within, refresh
        self.entries: dict[int, Entry] = {}

    def narrowed(self, query: QueryLike) -> "_CacheStorage":
        within = _narrowed(self._within, getattr(query, "_hash", None))
        return _CacheStorage(self._stores, within, self._refresh)

    def read(self) -> _Tables:
        for store in self._stores if self._refresh else ():
            store.refresh()
        self.entries = {
            row * len(SCOPES) + SCOPES.index(store.scope): entry
            for store in self._stores
            if store.exists
            for row, entry in store.numbered(self._within).items()
        }
        documents = {str(number): entry.to_dict() for number, entry in self.entries.items()}
        return {self._within.lanes[0]: documents}

    def write(self, data: _Tables) -> None:
        raise CuratorError("Tables are read-only. Use Curator.write, or a verdict.")


class LaneTable(Table):
    """One lane as a TinyDB table. The cache's indexes rule entries out before TinyDB looks."""

    def __init__(self, stores: Sequence[Store], lane: LaneName, *, refresh: bool = False) -> None:
        self._lane = _CacheStorage(stores, Slice([lane], STATUSES), refresh)
        super().__init__(self._lane, lane, cache_size=0)

    def search(self, cond: QueryLike) -> list[Document]:
        return Table(self._lane.narrowed(cond), self.name, cache_size=0).search(cond)

    def entries(self, query: QueryLike) -> list[Entry]:
        """What `search` finds, as typed entries."""
        storage = self._lane.narrowed(query)
        found = Table(storage, self.name, cache_size=0).search(query)
        return [storage.entries[document.doc_id] for document in found]


def select(store: Store, lanes: Iterable[LaneName], query: QueryLike) -> list[Entry]:
    """The entries of these lanes that match a query, oldest first."""
    found = (entry for lane in lanes for entry in LaneTable([store], lane).entries(query))
    return sorted(found, key=lambda entry: entry.rank)


def _narrowed(within: Slice, shape: object) -> Slice:
    """The slice, narrowed by the statuses that a query asks for. `shape` is TinyDB's hash of it."""
    match shape:
        case ("and", frozenset() as parts):
            for part in parts:
                within = _narrowed(within, part)
        case ("==", ("status",), wanted):
            return within._replace(statuses=[s for s in within.statuses if s == wanted])
        case ("!=", ("status",), unwanted):
            return within._replace(statuses=[s for s in within.statuses if s != unwanted])
        case ("one_of", ("status",), tuple() as wanted):
            return within._replace(statuses=[s for s in within.statuses if s in wanted])
    return within
