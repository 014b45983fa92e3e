"""Where passages stand in the repo's instruction files."""

import re
from collections.abc import Sequence
from functools import cache

from curator_tui.checks.findings import Finding
from curator_tui.checks.passage import Passage
from curator_tui.errors import CuratorError
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.store.workspace import Workspace

_IGNORE = re.compile(r"(?i)<!-- *curator-ignore\b([\w ,:-]*?) *-->")


class Files:
    def __init__(self, workspace: Workspace) -> None:
        self._disk = RepoFiles(workspace.root)
        self._loaded_with = cache(lambda name: self._disk.loaded_with(name, 4))
        self._lines = cache(self._read_lines)
        self._numbers = cache(self._line_numbers)

    def loaded_together(self, one: Passage, other: Passage) -> bool:
        these, those = one.files, other.files
        if one.is_shared or other.is_shared or not (these and those) or set(these) & set(those):
            return True
        return any(
            b in self._loaded_with(a) or a in self._loaded_with(b) or _is_above(a, b)
            for a in these
            for b in those
        )

    def locate(self, passage: Passage, below: int) -> tuple[str | None, int | None]:
        """The file in which a passage stands, and the number of one of its lines."""
        if passage.line:
            return passage.files[0], passage.line + below
        for position in passage.entry.positions if passage.entry else ():
            line = self._numbers(position.path).get(position.piece.source.partition("\n")[0])
            return position.path, line and line + below
        return None, None

    def is_ignored(self, finding: Finding) -> bool:
        """Whether a comment dismisses it: on its line, or alone above that line or its block."""
        if not (finding.file and finding.line):
            return False
        lines = self._lines(finding.file)
        comments = _IGNORE.findall("".join(lines[finding.line - 1 : finding.line]))
        for start in {finding.line, finding.line - finding.below[0]}:
            above = [line.strip() for line in lines[max(start - 3, 0) : start - 1] if line.strip()]
            if above and (alone := _IGNORE.fullmatch(above[-1])):
                comments.append(alone[1])
        named = [set(re.findall(r"[\w-]+", comment.lower())) for comment in comments]
        return any(not names or names & {finding.check, finding.kind} for names in named)

    def _read_lines(self, name: str) -> Sequence[str]:
        try:
            return self._disk.document(self._disk.check(name)).lines
        except (CuratorError, OSError):
            return ()

    def _line_numbers(self, name: str) -> dict[str, int]:
        numbered = list(enumerate(self._lines(name), start=1))
        return {line: number for number, line in reversed(numbered)}


def _is_above(one: str, other: str) -> bool:
    """The same kind of file, one in a folder on the way to the other."""
    (folder, _, name), (other_folder, _, other_name) = one.rpartition("/"), other.rpartition("/")
    outer, inner = sorted((folder, other_folder), key=len)
    return name == other_name and (not outer or inner.startswith(outer + "/"))
