"""What was read from history, kept by commit in the git folder so that it is read only once."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from curator_tui import git
from curator_tui.checks.references import gitlog
from curator_tui.checks.references.gitlog import Commit
from curator_tui.store.cache_files import GIT_HISTORY, CacheFile

REVISION = 2
"""Raise it after any change to what a reader of history returns."""

Rows = Sequence[Sequence[str]]
Records = list[tuple[Commit, Rows]]
"""What each commit took away, newest first."""


class HistoryCache:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _head(self) -> str | None:
        return gitlog.head(self._root)

    @cached_property
    def _cut_off_at(self) -> str:
        """The commits at which a shallow clone ends. Fetching more changes them, and not HEAD."""
        folder = git.common_folder(self._root)
        with contextlib.suppress(OSError):
            return (folder / "shallow").read_text("ascii", "replace") if folder else ""
        return ""

    @property
    def is_shallow(self) -> bool:
        return bool(self._cut_off_at)

    def records(self, topic: str, read: Callable[[str], Iterable[tuple[Commit, Rows]]]) -> Records:
        """`read` gets the revisions that the cache lacks: all of them, or those since last time."""
        folder = git.git_folder(self._root)
        if self._head is None or folder is None:
            return []
        file = CacheFile(folder / GIT_HISTORY.name / f"{topic}.json", REVISION, self._cut_off_at)
        last, saved = file.load(2) or ("", [])
        known = [(Commit(*commit), rows) for commit, rows in saved]
        if last == self._head:
            return known
        if last and gitlog.run(self._root, "merge-base", "--is-ancestor", last, self._head) == b"":
            revisions = f"{last}..{self._head}"
        else:
            revisions, known = self._head, []
        records = [(commit, rows) for commit, rows in read(revisions) if rows] + known
        file.save(self._head, records)
        return records
