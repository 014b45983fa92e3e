"""What the checks look at: live entries, and hand-written text that is not in the store."""

from collections.abc import Iterator
from functools import cache
from operator import attrgetter

from curator_tui.checks.findings import is_stored
from curator_tui.errors import CuratorError
from curator_tui.instructions.bootstrap.survey import survey
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.render.positions import positions_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE, LANES, STANDING
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

MOST_STANDING = 2000
"""More than any prompt holds."""
_INBOX_DEPTH = 1000
_CHECKED_FOR_INBOX = [n for n in (*KNOWLEDGE, "observation", "pin", "note") if n not in STANDING]


def stored_entries(workspace: Workspace, *, for_inbox: bool) -> Iterator[Entry]:
    """The inbox gets the first proposals, and the newest of the rest."""
    parts = [
        (Slice(STANDING, ["active"]), MOST_STANDING),
        (Slice(STANDING, ["proposed"], oldest_first=True), _INBOX_DEPTH),
        *((Slice([name]), _INBOX_DEPTH) for name in _CHECKED_FOR_INBOX),
    ]
    for store in workspace.stores:
        pages = (store.page(within, 0, most) for within, most in parts)
        for entries in pages if for_inbox else (store.entries(Slice([name])) for name in LANES):
            yield from sorted((e for e in entries if not e.get("removes")), key=attrgetter("rank"))


def hand_written(workspace: Workspace) -> Iterator[Entry]:
    """Stand-ins for the text outside our markers, and outside other tools' blocks."""
    for number, file in enumerate(survey(workspace, skipped_too=True).files):
        for unit in (unit for unit in file.units if unit.line):
            # Headings and blocks that cannot be adopted are checked, but not compared.
            yield Entry(
                id=f"{file.name}:{unit.line}",
                lane=unit.lane or "comment",
                status="active",
                text=unit.text,
                paths=file.paths,
                shared=False,
                homes=[{"path": file.name, "block": 0}],
                _file=file.name,
                _line=unit.line,
                _rank=f"!{number:05}{unit.line:09}",
            )


class Files:
    """Where entries stand in the repo's instruction files."""

    def __init__(self, workspace: Workspace) -> None:
        self._disk = RepoFiles(workspace.root)
        self._loaded_with = cache(lambda name: self._disk.loaded_with(name, 4))
        self._lines = cache(self._line_numbers)

    def loaded_together(self, one: Entry, other: Entry) -> bool:
        these, those = ({home.path for home in positions_of(entry)} for entry in (one, other))
        if one.get("shared", True) or other.get("shared", True) or not (these and those):
            return True
        return any(
            b in self._loaded_with(a) or a in self._loaded_with(b) or _is_above(a, b)
            for a in these
            for b in those
        )

    def locate(self, entry: Entry, reference: str | None) -> tuple[str | None, int | None]:
        """The file and line of an entry, or of a reference in it."""
        below = entry.text.count("\n", 0, max(entry.text.find(reference or ""), 0))
        if not is_stored(entry):
            return entry["_file"], entry["_line"] + below
        for home in positions_of(entry):
            line = self._lines(home.path).get(home.piece.source.partition("\n")[0])
            return home.path, line and line + below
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


def is_quick_to_render(workspace: Workspace) -> bool:
    return workspace.project.count(Slice(STANDING, ["active"])) <= MOST_STANDING
