"""Approving an audit's corrections: changing their words in the store, and nothing else.

The words are looked for in the file as the next render will leave it. The entry or the heading
that has them is reworded in place, as a part of the approval, so one undo takes back both.
"""

from collections.abc import Sequence
from itertools import groupby

from curator_tui.errors import CuratorError, NotAdoptedError
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.render.layout import rendered_pieces
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.wording import read_back, source_at
from curator_tui.model.correction import Correction, Occurrence, correction_of
from curator_tui.model.entry import Entry
from curator_tui.model.links import Lookup, latest
from curator_tui.model.strings import canonical, one_line
from curator_tui.model.tree import Piece
from curator_tui.review.tree_edits import apply_rearrangement, plan_for_draft, retype
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import split_bullet, swallows_rest, units
from curator_tui.text.markdown.hashes import hashes_of

_REMOVED = "Removed by an audit's correction."


class WordsGoneError(CuratorError):
    """The words that a correction would change are no longer there."""

    def __init__(self, correction: Correction) -> None:
        super().__init__(
            f"“{one_line(correction.old, 40)}” is no longer in {correction.file or correction.at},"
            " so there is nothing to change. Reject that correction."
        )


def made_corrections(workspace: Workspace) -> list[Correction]:
    """Those that a person has approved or resolved."""
    closed = workspace.project.entries(Slice(["rule"], ["resolved"], {"withheld": ["correction"]}))
    return [one for one in map(correction_of, closed) if one]


def locate(workspace: Workspace, correction: Correction, outline: Outline | None) -> Correction:
    """The correction as its entry or its file has it now. `outline` is that file's, if at hand."""
    made = made_corrections(workspace)
    if not correction.file:
        return correction.seen_at(*locate_in_entry(correction, workspace.get, made)[1:])
    if outline is None:
        plan = plan_render(workspace, thorough=False)
        outline = Outline(plan, plan.disk.check(correction.file))
    return locate_in_file(correction, outline, made)


def locate_in_file(
    correction: Correction, outline: Outline, made: Sequence[Correction] = ()
) -> Correction:
    """The correction with its lines as they are now. Raises if it cannot be made there."""
    text = "\n".join(outline.lines)
    if (place := correction.find(text, made)) is None:
        raise WordsGoneError(correction)
    _pieces_at(outline, place)
    return correction.seen_at(text, place)


def _pieces_at(outline: Outline, place: Occurrence) -> dict[range, Piece]:
    """The pieces that hold some words, by their lines. Raises if Curator does not write there."""
    if place.lines.start <= front_matter.length(outline.lines):
        raise CuratorError(
            f"That is in the front matter of {outline.name}, which Curator never writes."
            " Edit the file, and resolve the correction."
        )
    found = {}
    for pair in outline.pieces:
        for line, piece in pair:
            lines = range(line, line + piece.source.count("\n") + 1)
            if lines.start < place.lines.stop and place.lines.start < lines.stop:
                found[lines] = piece
    for end in (place.lines[0], place.lines[-1]):
        if not any(end in lines for lines in found):
            raise NotAdoptedError(outline.name)
    return found


def locate_in_entry(
    correction: Correction, lookup: Lookup, made: Sequence[Correction]
) -> tuple[Entry, str, Occurrence]:
    """The entry that has the words now, the text of its field, and their place in that."""
    if (named := lookup(correction.entry)) and (entry := latest(named, lookup)).is_live:
        text = entry.prose.get(correction.field, "")
        if place := correction.find(text, made):
            return entry, text, place
    raise WordsGoneError(correction)


def apply_corrections(workspace: Workspace, draft: Draft, entries: Sequence[Entry]) -> None:
    """Make all of these corrections in the draft, or raise. One that only reports does nothing."""
    wanted = [one for one in map(correction_of, entries) if one and one.new is not None]
    made = made_corrections(workspace)
    wanted.sort(key=lambda correction: correction.file)
    for name, group in groupby(wanted, lambda correction: correction.file):
        file = _CorrectedFile(workspace, draft, name) if name else None
        for correction in group:
            try:
                if file:
                    file.correct(correction, made)
                else:
                    _correct_entry(draft, correction, made)
            except WordsGoneError:
                if not _is_made_already(correction, made, file.text if file else ""):
                    raise
            made.append(correction)
        if file:
            file.save()


def _is_made_already(correction: Correction, made: Sequence[Correction], text: str) -> bool:
    """Whether the change is there already, as when it was made to a file that shares the entry."""
    change = (correction.old_lines, correction.new_lines)
    if any(c.file != correction.file and (c.old_lines, c.new_lines) == change for c in made):
        return True
    new_lines = canonical(correction.new_lines or "")
    return bool(new_lines) and new_lines in map(canonical, text.split("\n"))


def _correct_entry(draft: Draft, correction: Correction, made: Sequence[Correction]) -> None:
    entry, text, place = locate_in_entry(correction, draft.get, made)
    words, name = correction.applied(text, place), correction.field
    if name == "text" and not words.strip():
        status = "rejected" if entry.is_proposed else "deprecated"
        draft.update(entry.id, {"status": status, "status_why": _REMOVED})
        return
    values = entry.lane_info.parse({name: words})
    entry.lane_info.require(entry.to_dict() | values, only=values)
    draft.update(entry.id, values)


class _CorrectedFile:
    """One file while it is being corrected. Planning a render is slow, so changes are collected."""

    def __init__(self, workspace: Workspace, draft: Draft, name: str) -> None:
        self._workspace, self._draft, self._name = workspace, draft, name
        self._read()

    def _read(self) -> None:
        self._editor = Editor(plan_for_draft(self._workspace, self._draft))
        self._outline = self._editor.outline(self._editor.plan.disk.check(self._name))
        self._reworded: dict[str, str] = {}
        """By piece, its new Markdown."""
        self.text = "\n".join(self._outline.lines)

    def correct(self, correction: Correction, made: Sequence[Correction]) -> None:
        place = correction.find(self.text, made)
        if place is None:
            raise WordsGoneError(correction)
        touched = _pieces_at(self._outline, place)
        spans, pieces = list(touched), list(touched.values())
        for piece in pieces:
            self._require_no_hand_edit(piece)
        lines, whole = range(spans[0].start, spans[-1].stop), self.text.split("\n")
        above, below = whole[: lines.start - 1], whole[lines.stop - 1 :]
        old = "\n".join(whole[lines.start - 1 : lines.stop - 1])
        new = correction.applied(old, place.without(above))
        if swallows_rest(new.split("\n")):
            raise CuratorError("That correction would leave a fence unclosed. Edit it first.")
        if len(pieces) == 1 and _shape(new) == _shape(old):
            self._reworded[pieces[0].id] = new
            self.text = "\n".join([*above, new, *below])
            if new.count("\n") != old.count("\n"):  # The outline's line numbers no longer hold.
                self._save_and_read()
        elif not new.strip() and all(piece.owner for piece in pieces):
            self._remove(pieces)
            self._save_and_read()
        else:
            self._save_and_read()
            typed, name = new.split("\n") if new else [], self._outline.name
            retype(self._draft, self._editor, name, lines, typed, why=_REMOVED, reviewed=True)
            self._read()

    def _save_and_read(self) -> None:
        self.save()
        self._read()

    def _require_no_hand_edit(self, piece: Piece) -> None:
        """Raise if a hand edit waits, as approving the correction would approve that too."""
        stored = self._editor.tree.pieces.get(piece.id)
        if stored is None or hashes_of(stored.source) != hashes_of(piece.source):
            raise CuratorError(
                f"Those lines of {self._name} have a hand edit waiting. Decide on that first."
            )

    def save(self) -> None:
        editor, draft = self._editor, self._draft
        for piece_id, source in self._reworded.items():
            piece = editor.tree.pieces[piece_id]
            if piece.owner:
                entry = draft[piece.owner]
                values = read_back(entry, split_bullet(source)[1])
                # The person has seen the new words, and the others were approved before.
                draft.update(entry.id, values, reviewed=True)
                stored = editor.plan.tree.pieces.get(piece_id, piece)
                if source_at(draft[entry.id], stored, " ".join(entry.headings)) == source:
                    continue
            editor.change_piece(piece, source=source)
        self._reworded = {}
        pending = {key: draft[key] for key in draft.edits}
        apply_rearrangement(draft, editor.finish(relink=False, pending=pending))

    def _remove(self, pieces: Sequence[Piece]) -> None:
        """Take entries out of this file. Other files keep them, and an emptied heading stays."""
        editor, tree = self._editor, self._editor.tree
        for piece in pieces:
            self._reworded.pop(piece.id, None)
            if self._draft[piece.owner].shared or len(editor.pieces_of(piece.owner)) == 1:
                self._draft.set(piece.owner, status="deprecated", status_why=_REMOVED)
                tree.put(tree.pieces[piece.id]._replace(gone=True))
            else:
                editor.change_piece(piece, gone=True)
            parent, block = tree.pieces[piece.parent], tree.ancestry(piece.parent)[-1]
            is_emptied = all(one.id != parent.id for one in rendered_pieces(tree, block.id))
            if is_emptied and parent.level and piece.id in editor.plan.tree.pieces:
                editor.change_piece(parent, keep=True)


def _shape(source: str) -> list[tuple[str, int]]:
    """What some Markdown is to the tree of sections: so many entries, headings and dividers."""
    return [(unit.kind, unit.level) for unit in units(source.split("\n"))]
