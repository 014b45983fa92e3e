"""Where passages stand in the repo's instruction files."""

from functools import cache

from curator_tui.checks.passage import Passage
from curator_tui.errors import CuratorError
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.store.workspace import Workspace


class Files:
    def __init__(self, workspace: Workspace) -> None:
        self._disk = RepoFiles(workspace.root)
        self._loaded_with = cache(lambda name: self._disk.loaded_with(name, 4))
        self._lines = cache(self._line_numbers)

    def loaded_together(self, one: Passage, other: Passage) -> bool:
        these, those = one.files, other.files
        if one.is_shared or other.is_shared or not (these and those):
            return True
        return any(
            b in self._loaded_with(a) or a in self._loaded_with(b) or _is_above(a, b)
            for a in these
            for b in those
        )

    def locate(self, passage: Passage, reference: str | None) -> tuple[str | None, int | None]:
        """The file and line of a passage, or of a reference in it."""
        below = passage.text.count("\n", 0, max(passage.text.find(reference or ""), 0))
        if passage.line:
            return passage.files[0], passage.line + below
        for position in passage.entry.positions if passage.entry else ():
            line = self._lines(position.path).get(position.piece.source.partition("\n")[0])
            return position.path, line and line + below
        return None, None

    def _line_numbers(self, name: str) -> dict[str, int]:
        try:
            lines = self._disk.document(self._disk.check(name)).lines
        except (CuratorError, OSError):
            return {}
        return {line: number for number, line in reversed(list(enumerate(lines, start=1)))}


def _is_above(one: str, other: str) -> bool:
    """The same kind of file, one in a folder on the way to the other."""
    (folder, _, name), (other_folder, _, other_name) = one.rpartition("/"), other.rpartition("/")
    outer, inner = sorted((folder, other_folder), key=len)
    return name == other_name and (not outer or inner.startswith(outer + "/"))
