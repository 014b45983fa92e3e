"""What the work tree holds now."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.index import PathIndex, parents
from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_LISTING = ("ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        listed = [(line[0], line[2:]) for line in gitlog.required(root, *_LISTING) if line]
        self.deleted = {path for tag, path in listed if tag == "R"}
        self.untracked = {path for tag, path in listed if tag == "?"}
        self.files = {path.rstrip("/") for _, path in listed} - self.deleted
        self.index = PathIndex(self.files.union(*map(parents, self.files)))
        self._ignore_files: dict[str, GitIgnoreSpec | None] = {}

    @cached_property
    def staged(self) -> list[gitlog.Change]:
        return gitlog.staged(self.root)

    def has(self, path: str) -> bool:
        """Ignored files count, as does all beneath a submodule, which git does not list."""
        if path in self.index or f"{path}/" in self.index:
            return True
        if any(folder[:-1] in self.files for folder in parents(f"{path}.")):
            return True
        place = os.path.join(self.root, path)
        if not os.path.isdir(place):
            return os.path.lexists(place)
        # Removing a folder's files often leaves its shell behind.
        return any(names and "__pycache__" not in folder for folder, _, names in os.walk(place))

    def ignores(self, path: str) -> bool:
        rules = [(folder, f"{folder}.gitignore") for folder in (*parents(path), "")]
        for folder, name in (*rules, ("", ".git/info/exclude")):
            spec = self._ignore_file(name)
            if spec and (verdict := spec.check_file(path[len(folder) :]).include) is not None:
                return verdict
        return False

    def read(self, name: str) -> bytes:
        """Nothing, for a file that cannot be read, and for a link that leads out of the repo."""
        path = os.path.join(self.root, name)
        try:
            if os.path.islink(path) and not Path(path).resolve().is_relative_to(
                self.root.resolve()
            ):
                return b""
            return read_limited(path, 4, "a source file") if os.path.isfile(path) else b""
        except (OSError, ValueError, RuntimeError, CuratorError):
            return b""

    def _ignore_file(self, name: str) -> "GitIgnoreSpec | None":
        if name not in self._ignore_files:
            lines = text_of(self.read(name)).splitlines()
            self._ignore_files[name] = _compile(lines) if lines else None
        return self._ignore_files[name]


def text_of(data: bytes) -> str:
    """With plain line ends; nothing for bytes that are not text."""
    try:
        return decode(data, "")[0].replace("\r\n", "\n")
    except CuratorError:
        return ""


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    import re

    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):  # Git passes over a pattern that it cannot read.
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines))
