"""What a source is, and what it hands to the importer."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from curator_tui.errors import CuratorError, explain
from curator_tui.model.names import Scope
from curator_tui.progress import Progress

Row = dict[str, Any]
"""An object of another tool's JSON, or the values that were read from one."""


class Span(NamedTuple):
    """Lines `start` to `end` of a file, the end excluded."""

    path: Path
    data: bytes
    """The file as it was read."""
    start: int
    end: int
    is_the_file: bool = False
    """The file is there for this one record."""


class Record(NamedTuple):
    """One entry to be, with values as the source had them."""

    id: str | None
    """Derived from the source's own identity, so that a second import finds the same entry.
    With None, the content is the identity."""
    values: Row
    where: str
    """File and line, for messages."""
    source: str | None = None
    """The tool that wrote it; None for Curator's own formats."""
    echo: str | None = None
    """The key that an export would have logged for it, where that is not the id."""
    spans: tuple[Span, ...] = ()
    """In Markdown, the lines that would have to go for it to be forgotten."""
    is_unnamed: bool = False
    """Its id comes from its words, and so changes with them."""
    earlier_ids: tuple[str, ...] = ()
    """Of the entries that an earlier version made of it."""
    earlier_values: Row = {}  # noqa: RUF012
    """Where an earlier version read it differently. That is no change at the source."""
    reviewed: bool = False
    """A person has already seen and approved this text, so it is not held back for review."""


class Problem(NamedTuple):
    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Notice(NamedTuple):
    """Something that was left out on purpose. Unlike a problem, it is no failure."""

    text: str


class Complete(NamedTuple):
    """Every record in this place has been given, so any other that came from it was deleted."""

    source: str
    place: str
    unread: tuple[str, ...] = ()
    """The places within it, or the source's own ids, for which that does not hold."""


Item = Record | Problem | Notice | Complete


class Target(NamedTuple):
    """What the records are read for."""

    root: Path
    scope: Scope = "project"
    project: str | None = None
    """What this project is called in a store that holds several."""
    progress: Progress | None = None
    runs_programs: bool = True
    """False when nobody asked for the reading, so only files may be looked at."""


class Source(NamedTuple):
    name: str
    title: str
    recognise: Callable[[Path], bool]
    read: Callable[[Path, Target], Iterable[Item]]
    find: Callable[[Path], Iterable[Path]] = lambda _: ()
    """Where it may be for the repo at this root. `recognise` has the last word."""
    private: bool = False
    """It needs consent to enter a committed store."""
    own_files: str = ""
    """Set if it retires a record by deleting it: a pattern for files that are named by their id."""
    is_markdown: bool = False
    removable: bool = False
    """Agents read its files, and a memory can be cut out of them."""


_Result = TypeVar("_Result")


def guarded(where: object, results: Iterable[_Result]) -> Iterator[_Result | Problem]:
    """Run a generator, and turn its refusal into a problem so that the rest can go on."""
    try:
        yield from results
    except (CuratorError, OSError) as error:
        yield Problem(str(where), explain(error))
