"""All that the checks know of a repo. Each part is read once, when first needed."""

from functools import cached_property
from pathlib import Path

from curator_tui.checks.references.cache import HistoryCache
from curator_tui.checks.references.declared import Declared
from curator_tui.checks.references.history import History
from curator_tui.checks.references.source import Source
from curator_tui.checks.references.tree import Tree


class Evidence:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._cache = HistoryCache(root)

    @property
    def is_shallow(self) -> bool:
        return self._cache.is_shallow

    @cached_property
    def tree(self) -> Tree:
        return Tree(self._root)

    @cached_property
    def history(self) -> History:
        return History(self.tree, self._cache)

    @cached_property
    def source(self) -> Source:
        return Source(self.tree, self._cache)

    @cached_property
    def declared(self) -> Declared:
        return Declared(self.tree, self._cache)
