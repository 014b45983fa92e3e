"""What the checks found last time, so that the next process need not look again."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from curator_tui import git
from curator_tui.checks.findings import Passage
from curator_tui.model.strings import digest
from curator_tui.store.cache_files import CHECKS, FOLDER, CacheFile
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Store
from curator_tui.text.similarity.compare import SAME_TEXT, Relation

REVISION = 2
"""Raise it after any change to what a check finds."""

Related = dict[tuple[str, str], Relation]


def cache_key(passage: Passage) -> str:
    """A key that differs for each version of a passage."""
    return f"{passage.key} {passage.entry.version if passage.entry else digest(passage.text)}"


def _tree_state(root: Path) -> str:
    """A digest that changes with each commit, and with any file that git does not ignore."""
    asked = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "-z")
    rows = git.paths(root, *asked, "--", ":/", f":!{STORE_FOLDER}")
    times, top = [], git.top_of(str(root)) or root
    for row in rows or ():
        with contextlib.suppress(OSError):
            times.append(os.lstat(os.path.join(top, row[3:])).st_mtime_ns)
    return digest(ascii((git.state(root), rows, times)))


class CheckCache:
    """The cached results of the checks, kept in the first of the stores that were checked."""

    def __init__(self, stores: Sequence[Store]) -> None:
        self._stores = [store.folder for store in stores]
        self._file = CacheFile(self._stores[0] / FOLDER / CHECKS.name, REVISION)
        self._saved = self._file.load(4)
        tree, clean, compared, rows = self._saved or ["", [], "", []]
        self._tree: str = tree
        self.clean: set[str] = set(clean)
        """The cache keys of the passages that had no finding of their own."""
        self.compared: str = compared
        """A digest of all that `related` was found among."""
        self.related: Related = {}
        for one, other, *fields in rows:
            relation = Relation(*fields)
            self.related[one, other] = SAME_TEXT if relation == SAME_TEXT else relation

    def look_at(self, root: Path) -> None:
        """Forget which passages were clean if the checkout has changed since."""
        if (tree := _tree_state(root)) != self._tree:
            self._tree, self.clean = tree, set()

    def save(self, keys: Iterable[str]) -> None:
        """Save the results for these keys, which are those of the passages still there."""
        rows = [[*pair, *relation] for pair, relation in self.related.items()]
        self.clean.intersection_update(keys)
        if (values := [self._tree, sorted(self.clean), self.compared, rows]) != self._saved:
            self._file.save(*values, quoting=self._stores)
            self._saved = values
