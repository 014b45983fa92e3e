"""What a check looks at: an entry's text, or hand-written text that is not in the store."""

from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AntiPattern
from curator_tui.model.names import LaneName


class Passage(NamedTuple):
    """A piece of text to check, with the headings, paths and files that give it its scope."""

    key: str
    """The entry's id, or `file:line`."""
    text: str
    lane: LaneName | None
    """For hand-written text, the lane that it would be adopted in; None for a heading."""
    headings: tuple[str, ...]
    paths: tuple[str, ...]
    files: tuple[str, ...]
    """The instruction files that it stands in."""
    rank: str
    """Sorts older text first."""
    entry: Entry | None = None
    line: int | None = None
    """Where hand-written text starts in its file."""

    @property
    def name(self) -> str:
        return self.entry.short_id if self.entry else self.key

    @property
    def prose(self) -> dict[str, str]:
        return self.entry.prose if self.entry else {"text": self.text}

    @property
    def claim(self) -> str:
        """The text as it is meant. An anti-pattern that names only the mistake gets "Avoid"."""
        is_reversed = isinstance(self.entry, AntiPattern) and self.entry.names_the_mistake
        return f"Avoid {self.text}" if is_reversed else self.text

    @property
    def is_proposal(self) -> bool:
        return self.entry is not None and self.entry.is_proposed

    @property
    def is_shared(self) -> bool:
        return self.entry is not None and self.entry.shared


def passage_of(entry: Entry) -> Passage:
    files = tuple(position.path for position in entry.positions)
    return Passage(
        entry.id, entry.text, entry.lane, entry.headings, entry.paths, files, entry.rank, entry
    )
