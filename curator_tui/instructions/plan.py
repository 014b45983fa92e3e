"""A plan: each file's bytes before and after, to preview and then to carry out."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.proposals import EditProposal
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.tree import Piece, Tree, TreeEdit
from curator_tui.store.store import Store
from curator_tui.text.markdown.document import BEGIN, END, split_lines


@dataclass
class FileChange:
    """One file's bytes before and after."""

    name: str
    old: bytes | None
    new: bytes | None
    """None for a file that is not there, before or after."""
    marks: Counter[str] = field(default_factory=Counter)
    """What to add to the log's account of its last render."""

    @property
    def differs(self) -> bool:
        return self.old != self.new

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "update"

    @property
    def changes_only_markers(self) -> bool:
        changed = (line[1:].strip() for line in split_lines(self.diff())[2:] if line[:1] in "+-")
        return all(line in ("", BEGIN, END) for line in changed)

    def diff(self) -> str:
        old, new = (split_lines(decode(data or b"", self.name)[0]) for data in (self.old, self.new))
        old_name, new_name = [
            "/dev/null" if data is None else f"{side}/{self.name.lstrip('/')}"
            for side, data in (("a", self.old), ("b", self.new))
        ]
        return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))


@dataclass
class Plan:
    """All that a render would do. Adopting, ejecting and connecting fill in only `files`."""

    store: Store
    disk: FileAccess
    files: list[FileChange] = field(default_factory=list)
    unrecorded: dict[str, Entry] = field(default_factory=dict)
    """By id, an inbox entry for each of `edit_proposals` that is not in the store yet."""
    held: dict[str, str] = field(default_factory=dict)
    """Why a file needs a person: it cannot be written, or has hand edits waiting."""
    warnings: list[str] = field(default_factory=list)
    agents: Sequence[Agent] = ()
    store_fingerprint: object = None
    """The state of the store that it was made from."""
    entries: dict[str, Entry] = field(default_factory=dict)
    tree: Tree = field(default_factory=Tree)
    merges: dict[str, FileMerge] = field(default_factory=dict)
    pieces: dict[str, list[list[Piece]]] = field(default_factory=dict)
    """By file, what will stand between each pair of markers."""
    edit_proposals: list[EditProposal] = field(default_factory=list)
    """All hand edits, also those that are recorded or have a verdict."""
    accepted: list[Entry] = field(default_factory=list)
    """Committed hand edits that count as approved, which the next render records."""

    # What follows from a renamed file, and has yet to be logged. `entries` and `tree` include it.
    updates: dict[str, Values] = field(default_factory=dict)
    tree_updates: TreeEdit = field(default_factory=TreeEdit)
    moved_marks: dict[str, Counter[str]] = field(default_factory=dict)

    @property
    def changes(self) -> list[FileChange]:
        return [file for file in self.files if file.differs]

    @property
    def edited_by_hand(self) -> set[str]:
        return {entry.edited_file or "" for entry in self.unrecorded.values()}

    def proposals_in(self, name: str) -> list[EditProposal]:
        return [
            p for p in self.edit_proposals if any(part.file == name for part in p.parts_or_self)
        ]

    def waiting(self, name: str) -> list[str]:
        """The ids of a file's hand edits that have no verdict yet."""
        return [proposal.id for proposal in self.proposals_in(name) if proposal.is_waiting]

    def to_dict(self) -> dict[str, object]:
        return {
            "scope": self.store.scope,
            "files": [{"path": f.name, "action": f.action, "diff": f.diff()} for f in self.changes],
            "held": [{"path": name, "detail": why} for name, why in self.held.items()],
            "warnings": self.warnings,
        }
