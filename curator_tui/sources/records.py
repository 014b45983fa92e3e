"""The vocabulary of importing: a `Source`, and the records and remarks that it yields."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from curator_tui.errors import CuratorError, explain
from curator_tui.model.entry import Entry
from curator_tui.model.names import LaneName, Scope
from curator_tui.progress import Progress

if TYPE_CHECKING:
    from curator_tui.review.memory_files import Removal

Row = dict[str, Any]
"""An object of another tool's JSON, or the values that were read from one."""


class FileLines(NamedTuple):
    """The lines of a Markdown file that hold a memory: `start` to `end`, the end excluded."""

    path: Path
    data: bytes
    """The file as it was read."""
    start: int
    end: int
    is_whole_file: bool = False
    """The file exists only for this memory, so removing the memory deletes it."""
    others: frozenset[int] = frozenset()
    """Lines in the range that are not part of the memory, such as a nested link to another."""
    link: str = ""
    """In a line of an index, the link to the memory. Other memories may be linked beside it."""


class Record(NamedTuple):
    """One future entry, with its values as the source had them."""

    id: str | None
    """Derived from the source's own id, so that a second import finds the same entry. If it is
    None, the id is derived from the values.
    """
    values: Row
    where: str
    """File and line, for messages."""
    source: str | None = None
    """The tool that wrote it; None for Curator's own formats."""
    export_keys: tuple[str, ...] = ()
    """The keys by which it is recognised if Curator exported it, where that is not by its id."""
    spans: tuple[FileLines, ...] = ()
    """For Markdown, the lines to delete if the memory is removed from its file."""
    is_known_by_text: bool = False
    """The source gave it no name, so its id is a hash of its text and changes with any edit."""
    old_ids: tuple[str, ...] = ()
    """The ids that Curator 0.1 gave to the entries that it made from the same text."""
    old_values: Row = {}  # noqa: RUF012
    """The values that Curator 0.1 read differently, which must not look like an edit."""
    reviewed: bool = False
    """A person has already seen and approved this text, so it is not held back for review."""
    earlier_ids: tuple[str, ...] = ()
    """For a followed rule, the ids of the records that it has replaced."""
    made_from: tuple[str, ...] = ()
    """For a followed rule, the entries here that were proposed to its source and became it."""


class Problem(NamedTuple):
    """A record or file that could not be read or written. The others still are."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Notice(NamedTuple):
    """A message about something that was left out on purpose, which is no failure."""

    text: str


class FullyRead(NamedTuple):
    """A promise that a file or folder was read in full, so any record missing was deleted."""

    source: str
    place: str
    unread: tuple[str, ...] = ()
    """The exceptions: places within it, or the source's own ids, that were not read."""
    lanes: tuple[LaneName, ...] = ()
    """If there are any, the promise is only for these."""

    def covers(self, entry: Entry, record_id: str) -> bool:
        """Whether the entry's record would have been read, if it were still there."""
        origin = entry.origin
        return (
            origin.get("source") == self.source
            and f"{origin.get('place', '')}/".startswith(f"{self.place}/")
            and entry.lane in (self.lanes or [entry.lane])
            and all(
                x not in self.unread for x in (origin.get("place"), origin.get("key"), record_id)
            )
        )


Item = Record | Problem | Notice | FullyRead


class Target(NamedTuple):
    """The repo and store that records are being read for."""

    root: Path
    scope: Scope = "project"
    project: str | None = None
    """What this project is called in a store that holds several."""
    progress: Progress | None = None
    runs_programs: bool = True
    """False when reading in the background, which must not start a program such as `bd`."""


class Source(NamedTuple):
    """A format that Curator imports, with the functions that find and read it."""

    name: str
    title: str
    recognise: Callable[[Path], bool]
    read: Callable[[Path, Target], Iterable[Item]]
    find: Callable[[Path], Iterable[Path]] = lambda _: ()
    """The paths at which a repo may have it. Each is then tested with `recognise`."""
    private: bool = False
    """It needs consent to enter a committed store."""
    record_files: str = ""
    """For a tool that deletes a record's file to retire it: a pattern for those files' stems."""
    is_markdown: bool = False
    removable: bool = False
    """Agents read its files, and a memory can be cut out of them."""
    plan_removal: "Callable[[Path, Sequence[Entry], Target], Removal] | None" = None
    """For a tool that goes on serving what was retired here, and whose memory is no Markdown."""


@dataclass
class ExportReport:
    """What an export to another tool wrote, found there already, and could not write."""

    written: int = 0
    known: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {"problems": [problem._asdict() for problem in self.problems]}


_Result = TypeVar("_Result")


def or_problem(where: object, results: Iterable[_Result]) -> Iterator[_Result | Problem]:
    """Run a generator. If it raises, yield a problem so that the caller can go on."""
    try:
        yield from results
    except (CuratorError, OSError) as error:
        yield Problem(str(where), explain(error))
