"""Hand edits as inbox items, on which a person gives verdicts like on any other proposal."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.hand_edits import HandEdit
from curator_tui.instructions.render.last_render import LastRender
from curator_tui.instructions.render.layout import SHARED_ORDER
from curator_tui.instructions.render.reading import FilePiece
from curator_tui.instructions.render.wording import read_back
from curator_tui.instructions.versions import FileCommit
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.links import inherited
from curator_tui.model.strings import digest, one_line, plural
from curator_tui.model.tree import Piece
from curator_tui.store.format1 import first_hand_edit_id, was_decided_before
from curator_tui.store.store import Store
from curator_tui.text.markdown.blocks import split_bullet
from curator_tui.text.markdown.hashes import Hashes, hashes_of

_LONGEST_DIFF = 15_000
"""In characters, which keeps it under an entry's limit in any script."""


@dataclass(eq=False)
class EditProposal:
    """One inbox item: a hand edit with those that belong to it, or all the edits of a commit."""

    id: str
    """Derived from the edit, so that seeing it again proposes nothing more."""
    values: Values
    file: str
    edits: Sequence[HandEdit] = ()
    stored: Entry | None = None
    parts: "list[EditProposal]" = field(default_factory=list)
    """For a commit, the items that its edits would be by themselves."""
    commit: FileCommit | None = None

    @property
    def is_waiting(self) -> bool:
        return self.stored is None or self.stored.status in ("proposed", "withdrawn")

    @property
    def is_conflict(self) -> bool:
        """Whether both sides changed it. That is recorded, as git forgets it after the merge."""
        was = self.stored and self.stored.hand_edit.get("conflict")
        return bool(was) or any(edit.conflicts_with for edit in self.edits)

    @property
    def parts_or_self(self) -> "list[EditProposal]":
        return self.parts or [self]


class Proposer:
    """Makes the inbox items of one file. `paths` are the globs that it speaks for."""

    def __init__(self, merge: FileMerge, paths: list[str], entries: Mapping[str, Entry]) -> None:
        self._merge, self._name, self._paths, self._entries = merge, merge.name, paths, entries

    def proposals(self, edits: Sequence[HandEdit]) -> Iterator[EditProposal]:
        """The inbox items for these edits. `find_stored` changes an id that was used before."""
        for own in self._grouped(edits):
            first = own[0]
            kind, identity, values = self._described(own)
            note: Values = {"path": self._name, "kind": kind, "section": self._section(first)}
            if first.is_entry and kind != "move":
                note["reads"] = [_reading_of(first)]
            if first.conflicts_with:
                note["conflict"] = split_bullet(first.conflicts_with)[1]
            values |= {"status": "proposed", "actor": "hand edit", "hand_edit": note}
            if commit := first.commit:
                values |= {"actor": commit.author, "hand_edit": note | {"commit": commit.id}}
            edit_id = digest("hand edit", kind, *identity)
            yield EditProposal(edit_id, values, self._name, own, commit=commit)

    def _grouped(self, edits: Sequence[HandEdit]) -> Iterable[list[HandEdit]]:
        """The edits of each inbox item. A move joins the heading or neighbour that caused it."""
        groups = {edit: [edit] for edit in edits}
        headings = {e.piece.id: e for e in edits if e.piece.level and e.kind != "move"}
        moved: dict[FilePiece | None, HandEdit] = {}
        for edit in (edit for edit in edits if edit.kind == "move" and edit.in_file):
            causes = (edit.fields["parent"], edit.piece.id, edit.piece.parent)
            cause = next((headings[key] for key in causes if key in headings), None)
            if cause and cause.kind == "reword" and cause.fields["level"] == cause.piece.level:
                cause = None
            previous = edit.in_file.previous if edit.in_file else None
            if (
                cause is None
                and previous
                and edit.in_file
                and previous.parent is edit.in_file.parent
            ):
                cause = moved.get(previous)
            moved[edit.in_file] = cause or edit
            if cause:
                groups[cause] += groups.pop(edit)
        return groups.values()

    def _section(self, edit: HandEdit) -> str:
        if edit.in_file:
            return _name(edit.in_file.parent.piece) if edit.in_file.parent else ""
        return self._section_in_store(edit.piece)

    def _section_in_store(self, piece: Piece) -> str:
        spot = self._merge.spots.get(piece.key)
        heading = self._merge.inputs.wanted.get(spot.parent) if spot else None
        return _name(heading) if heading else ""

    def _described(self, edits: Sequence[HandEdit]) -> tuple[str, list[str], Values]:
        """The item's kind, what tells it from others, and its fields."""
        first = edits[0]
        typed = first.in_file.piece.source if first.in_file else first.piece.source
        text, hashes = split_bullet(typed)[1], hashes_of(typed)
        if first.rewords:
            old = self._entries[first.rewords]
            values = inherited(old) | {"why": old.why, "shared": old.field("shared")}
            values |= read_back(old, text) | {"lane": old.lane, "supersedes": old.id}
            return "reword", [old.id, *hashes], values
        if first.is_entry and first.kind == "add":
            # Text typed among the shared entries is shared too.
            above = self._merge.inputs.tree.ancestry((first.new_pieces or [first.piece])[0].parent)
            is_shared = any(piece.collects or piece.order == SHARED_ORDER for piece in above)
            values = {"lane": "rule", "text": text, "paths": self._paths}
            values |= {} if is_shared else {"shared": False}
            return "add", [self._name, self._section(first), *hashes], values
        if first.piece.owner and first.kind == "delete":
            old = self._entries[first.piece.owner]
            values = {"lane": old.lane, "text": old.text, "title": f"Remove: {old.headline}"}
            return "delete", [old.id], values | {"removes": old.id}
        is_move = first.kind == "move"
        sources = (
            [edit.in_file.piece.source for edit in edits if edit.in_file] if is_move else [typed]
        )
        identity = [self._name, self._section(first), *(h for s in sources for h in hashes_of(s))]
        quoted = [edit.piece.owner for edit in edits[:1] if edit.piece.owner]
        text = self._move(edits) if is_move else _line_change(first)
        values = {"lane": "rule", "text": text, "evidence": quoted}
        return "move" if is_move else "heading", identity, values

    def _move(self, edits: Sequence[HandEdit]) -> str:
        first, more = edits[0], len(edits) - 1
        before = first.in_file.previous if first.in_file else None
        if first.piece.level:
            above = before if before is None or before.piece.level else before.parent
            where = f"below “{_name(above.piece)}”" if above else "to the top"
            return f"Move the section “{_name(first.piece)}” {where}"
        what = f"“{_name(first.piece)}”" + (f" and {more} more" if more else "")
        if first.fields["parent"] == first.piece.parent:
            return f"Move {what} " + (f"below “{_name(before.piece)}”" if before else "to the top")
        titles = (self._section_in_store(first.piece), self._section(first))
        return f"Move {what} from " + " to ".join(f"“{t}”" if t else "the top" for t in titles)


def _reading_of(edit: HandEdit) -> str:
    """`HASHES>ENTRY`: the words typed, and the entry that they replace. Either may be empty."""
    return (
        f"{','.join(edit.in_file.hashes)}>{edit.rewords}"
        if edit.in_file
        else f">{edit.piece.owner}"
    )


def readings_in(proposal: Entry) -> Iterator[tuple[Hashes, str]]:
    """How a recorded proposal's edits were read."""
    reads = proposal.hand_edit.get("reads")
    for hashes, _, key in (
        (str(one).partition(">") for one in reads) if isinstance(reads, list) else ()
    ):
        yield tuple(filter(None, hashes.split(","))), key


def _line_change(edit: HandEdit) -> str:
    noun = "heading" if edit.piece.level else "line"
    if edit.in_file and edit.kind == "reword":
        old, new = one_line(edit.piece.source, 80), one_line(edit.in_file.piece.source, 80)
        return f"Change the {noun} “{old}” to “{new}”"
    return f"{'Add' if edit.in_file else 'Remove'} the {noun} “{_name(edit.piece)}”"


def _name(piece: Piece) -> str:
    return one_line(piece.title if piece.level else split_bullet(piece.source)[1], 80)


def find_stored(proposal: EditProposal, store: Store, last: LastRender) -> None:
    """Set the proposal's `stored` entry, if the log has one.

    An edit that is made again, after its verdict was carried out, is a new one and gets a new id.
    """
    typed = proposal.edits[0].in_file if proposal.edits else None
    is_old = last.format_1_number >= 0
    if (
        is_old
        and typed
        and (earlier := store.get(first_hand_edit_id(proposal.file, typed.piece.source)))
    ):
        proposal.id = earlier.id
    proposal.stored = store.get(proposal.id)
    while not proposal.is_waiting and (
        last.is_carried_out(proposal.id)
        or (is_old and was_decided_before(store.history.steps(proposal.id), last.format_1_number))
    ):
        proposal.id = digest(proposal.id)
        proposal.stored = store.get(proposal.id)


def by_commit(
    proposals: Sequence[EditProposal], needs_its_own: Callable[[EditProposal], bool]
) -> Iterator[EditProposal]:
    """The items, with one in place of all those that the same commit made."""
    commits: dict[FileCommit, list[EditProposal]] = defaultdict(list)
    for proposal in proposals:
        is_recorded = proposal.stored and proposal.stored.status != "withdrawn"
        if proposal.commit and not (is_recorded or needs_its_own(proposal)):
            commits[proposal.commit].append(proposal)
        else:
            yield proposal
    for commit, parts in commits.items():
        yield parts[0] if len(parts) == 1 else _of_commit(commit, parts)


def _of_commit(commit: FileCommit, parts: list[EditProposal]) -> EditProposal:
    lines, last_place = [], ""
    for part in parts:
        note = part.values["hand_edit"]
        section = note["section"] if isinstance(note, dict) else ""
        if (place := " > ".join(filter(None, (part.file, section)))) != last_place:
            lines.append(f"@@ {(last_place := place)}")
        lines += (line for line in _diff(part) if line[:2] != "+#" or line not in lines)
    diff = "\n".join(lines)
    diff = diff if len(diff) <= _LONGEST_DIFF else f"{diff[:_LONGEST_DIFF]}\n…"
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+", diff + "`")))
    files = ", ".join(dict.fromkeys(part.file for part in parts))
    quoted = (key for p in parts for key in (p.edits[0].rewords or p.edits[0].piece.owner, p.id))
    reads = [
        _reading_of(p.edits[0]) for p in parts if p.edits[0].is_entry and p.edits[0].kind != "move"
    ]
    values: Values = {
        "lane": "rule",
        "status": "proposed",
        "actor": commit.author,
        "title": f"{plural(len(parts), 'edit')} to {files}: {one_line(commit.subject, 100)}",
        "text": f"{fence}diff\n{diff}\n{fence}",
        "evidence": list(dict.fromkeys(filter(None, quoted))),
        "hand_edit": {"path": parts[0].file, "kind": "commit", "commit": commit.id, "reads": reads},
    }
    # Not from the commit's id, which a rebase changes.
    edit_id = digest("hand edit", "commit", *sorted(part.id for part in parts))
    return EditProposal(edit_id, values, parts[0].file, parts=parts, commit=commit)


def _diff(part: EditProposal) -> Iterator[str]:
    edit = part.edits[0]
    if edit.kind == "move":
        yield f"! {part.values['text']}"
        return
    yield from (f"+{heading.piece.source}" for heading in edit.new_headings)
    old = edit.piece.source.split("\n") if edit.kind != "add" else []
    yield from (f"-{line}" for line in old)
    yield from (
        f"+{line}" for line in (edit.in_file.piece.source.split("\n") if edit.in_file else [])
    )
