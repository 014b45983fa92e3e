"""What the checks found last time, so that the next process need not look again."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from curator_tui import __version__, git
from curator_tui.checks.passage import Passage
from curator_tui.files import write_atomically
from curator_tui.model.strings import digest
from curator_tui.store.places import STORE_FOLDER
from curator_tui.text.similarity.compare import SAME_TEXT, Relation

REVISION = 1
"""Raise it after any change to what a check finds."""

Related = dict[tuple[str, str], Relation]


def mark_of(passage: Passage) -> str:
    return f"{passage.key} {passage.entry.version if passage.entry else digest(passage.text)}"


def _tree_state(root: Path) -> str:
    """Differs after a commit, and after any change to a file that git does not ignore."""
    asked = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "-z")
    rows = git.paths(root, *asked, "--", ".", f":!{STORE_FOLDER}")
    times = []
    for row in rows or ():
        with contextlib.suppress(OSError):
            times.append(os.lstat(root / row[3:]).st_mtime_ns)
    return digest(ascii((git.state(root), rows, times)))


class Memo:
    def __init__(self, cache_folder: Path) -> None:
        self._path = cache_folder / "checks.json"
        self._tree = ""
        self.clean: set[str] = set()
        """The marks of the passages that had no finding of their own."""
        self.compared = ""
        """A digest of all that `related` was found among."""
        self.related: Related = {}
        self._saved = ""
        with contextlib.suppress(OSError, ValueError):
            checksum, _, body = self._path.read_text("ascii").partition("\n")
            if checksum == self._checksum(body):
                self._load(body)

    def _load(self, body: str) -> None:
        self._tree, clean, self.compared, rows = json.loads(body)
        self.clean, self._saved = set(clean), body
        for one, other, fields in rows:
            relation = Relation(*fields)
            self.related[one, other] = SAME_TEXT if relation == SAME_TEXT else relation

    def look_at(self, root: Path) -> None:
        """A reference that held may not hold in another tree."""
        if (tree := _tree_state(root)) != self._tree:
            self._tree, self.clean = tree, set()

    def _checksum(self, body: str) -> str:
        # The inode ties it to this disk: a file that came with a clone must not hide a finding.
        return digest(__version__, str(REVISION), str(self._path.parent.stat().st_ino), body)

    def save(self, marks: Iterable[str]) -> None:
        """`marks` are those of the passages that are still there."""
        rows = [(*pair, relation) for pair, relation in self.related.items()]
        self.clean.intersection_update(marks)
        body = json.dumps([self._tree, sorted(self.clean), self.compared, rows])
        if body != self._saved and not self._path.parent.is_symlink():
            with contextlib.suppress(OSError):
                data = f"{self._checksum(body)}\n{body}".encode()
                write_atomically(self._path, data, durable=False)
