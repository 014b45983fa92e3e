"""What is shown beside a proposal: the entries that are like it, and where it would land."""

import threading
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from textual.widget import Widget

from curator_tui.model.entry import Entry
from curator_tui.recall.landing import suggested_landing
from curator_tui.recall.similar import Similar, similar
from curator_tui.review.verdicts import Landing
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui.background import in_background

_MOST_SEARCHED_AT_ONCE = 500
_REST_SECONDS = 0.3


class Neighbours(NamedTuple):
    similar: tuple[Similar, ...] = ()
    landing: Landing | None = None


def _neighbours(workspace: Workspace, entry: Entry) -> Neighbours:
    return Neighbours(tuple(similar(workspace, entry)), suggested_landing(workspace, entry))


class NeighbourFinder:
    """Searching a large store would hold up the keys, so it waits for the cursor to rest."""

    def __init__(self, owner: Widget, workspace: Workspace, arrived: Callable[[], None]) -> None:
        self._owner, self._workspace, self._arrived = owner, workspace, arrived
        self._asked: object = None
        self._found = Neighbours()
        self._searching = threading.Lock()

    def of(self, entry: Entry) -> Neighbours:
        """Empty until they are found, which `arrived` is then told."""
        asked = (entry.id, entry.version, self._workspace.generations)
        if entry.is_proposed and asked != self._asked:
            if self._is_quick():
                self._found = _neighbours(self._workspace, entry)
            else:
                self._found = Neighbours()
                self._owner.set_timer(_REST_SECONDS, partial(self._ask, asked, entry))
        self._asked = asked
        return self._found if entry.is_proposed else Neighbours()

    def _is_quick(self) -> bool:
        stores = self._workspace.stores
        is_small = sum(store.count(Slice()) for store in stores) <= _MOST_SEARCHED_AT_ONCE
        return is_small and not any(store.settings.semantic for store in stores)

    @cached_property
    def _twin(self) -> Workspace:
        return self._workspace.twin()

    def _ask(self, asked: object, entry: Entry) -> None:
        def search() -> Neighbours:
            with self._searching:
                self._twin.refresh()
                return _neighbours(self._twin, entry)

        def found(neighbours: Neighbours) -> None:
            if asked == self._asked:
                self._found = neighbours
                self._arrived()

        if asked == self._asked:
            # The next verdict will report a store that cannot be read.
            in_background(self._owner, search, found, lambda _: None, group="neighbours")
