"""A plan: each file's bytes before and after, to preview and then to carry out."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field

from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.render.alignment import Match
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.merge import HandEdit
from curator_tui.instructions.render.proposals import Proposal
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.positions import Piece
from curator_tui.store.store import Store
from curator_tui.text.markdown.document import split_lines


@dataclass
class FileChange:
    name: str
    old: bytes | None
    new: bytes | None
    """None for a file that is not there, before or after."""
    record: dict[str, object] | None = None
    """What to note in the log, if it does not hold that already."""

    @property
    def differs(self) -> bool:
        return self.old != self.new

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "update"

    def diff(self) -> str:
        old, new = (split_lines(decode(data or b"", self.name)[0]) for data in (self.old, self.new))
        old_name, new_name = [
            "/dev/null" if data is None else f"{side}/{self.name.lstrip('/')}"
            for side, data in (("a", self.old), ("b", self.new))
        ]
        return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))


@dataclass
class Plan:
    store: Store
    disk: FileAccess
    files: list[FileChange] = field(default_factory=list)
    proposals: dict[str, Entry] = field(default_factory=dict)
    """Hand edits that are not in the store yet."""
    held: dict[str, str] = field(default_factory=dict)
    """Why a file needs a person: it cannot be written, or has hand edits waiting."""
    warnings: list[str] = field(default_factory=list)
    agents: Sequence[Agent] = ()
    basis: frozenset[str] = frozenset()
    """The versions of the entries that it was made from."""
    entries: dict[str, Entry] = field(default_factory=dict)
    updates: dict[str, Values] = field(default_factory=dict)
    """By entry, what follows from a renamed file."""
    renamed_records: dict[str, dict[str, object]] = field(default_factory=dict)
    """By its new name, a renamed file's last render. Whoever writes the updates notes these."""
    merges: dict[str, FileMerge] = field(default_factory=dict)
    hand_edits: dict[str, dict[HandEdit, Proposal]] = field(default_factory=dict)
    pieces: dict[str, list[list[tuple[Match, Piece]]]] = field(default_factory=dict)
    """By file, what will stand between each pair of markers."""

    @property
    def changes(self) -> list[FileChange]:
        return [file for file in self.files if file.differs]

    @property
    def edited_by_hand(self) -> set[str]:
        return {proposal.edited_file or "" for proposal in self.proposals.values()}

    def waiting(self, name: str) -> list[str]:
        """The ids of a file's hand edits that have no verdict yet."""
        return [p.id for p in self.hand_edits.get(name, {}).values() if p.is_waiting]

    def to_dict(self) -> dict[str, object]:
        return {
            "scope": self.store.scope,
            "files": [{"path": f.name, "action": f.action, "diff": f.diff()} for f in self.changes],
            "held": [{"path": name, "detail": why} for name, why in self.held.items()],
            "warnings": self.warnings,
        }
