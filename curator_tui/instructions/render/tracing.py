"""Where a difference came from: which commit made it, and whether anybody typed it at all.

A merge of two renders can leave text that nobody typed. Each commit also has its own log, and so
its own last render, against which it is plain what had been typed by then.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cache

from curator_tui.errors import CuratorError
from curator_tui.instructions.render.hand_edits import Comparison, EditSignature, HandEdit
from curator_tui.instructions.render.reading import MergeInputs
from curator_tui.instructions.versions import OURS, THEIRS, WORK_TREE, Versions, is_commit
from curator_tui.text.markdown.document import Document

_MOST_COMMITS = 50


class FileHistory:
    """A file's earlier versions in git, each as a `Comparison`, or None if it has no markers."""

    def __init__(self, versions: Versions, inputs: MergeInputs) -> None:
        self.versions, self.inputs = versions, inputs
        self.comparison_at = cache(self._comparison_at)

    def _comparison_at(self, version: str) -> Comparison | None:
        """Compare this git version of the file with the last render in that version's own log."""
        changes, inputs = self.versions.changes(version), self.inputs
        return self.compare(
            version, inputs.with_last(inputs.last.as_of(changes)) if changes else inputs
        )

    def compare(
        self, version: str, inputs: MergeInputs, may_miss: Container[str] | None = None
    ) -> Comparison | None:
        try:
            pairs = Document(self.versions.name, self.versions.data(version) or b"").pairs
        except CuratorError:
            return None
        resolved = [inputs.sides(lines)[0] for lines in pairs]
        return Comparison(self.versions.name, resolved, inputs, may_miss) if pairs else None

    def signatures(self, version: str) -> set[EditSignature]:
        return found.signatures if (found := self.comparison_at(version)) else set()

    def was_typed_by(self, version: str, edit: HandEdit) -> bool:
        """Whether it has new words, or that version had it against its own last render."""
        return edit.is_new_text or edit.signature in self.signatures(version)


def merge_sides(
    sides: Sequence[Comparison], history: FileHistory | None
) -> tuple[list[HandEdit], list[Comparison]]:
    """The hand edits of a file that is in conflict, and the versions that were read for them.

    `sides` are the two sides of its conflict markers. Each lacks the other's render, so not all of
    its differences were typed. Git's stages tell: the edits are merged as git merges lines.
    """
    both = sides[0].signatures & sides[1].signatures
    in_file = [edit for side in sides for edit in side.edits]
    if history is None or None in map(history.versions.data, (OURS, THEIRS)):
        return _once(edit for edit in in_file if edit.is_new_text or edit.signature in both), []
    ours, theirs, ancestors = (
        history.signatures(OURS),
        history.signatures(THEIRS),
        history.versions.ancestors(),
    )
    before = {signature for ancestor in ancestors for signature in history.signatures(ancestor)}
    typed = (ours & theirs) | (ours | theirs) - before
    stages = list(filter(None, map(history.comparison_at, (OURS, THEIRS))))
    edits = [edit for stage in stages for edit in stage.edits if edit.signature in typed]
    # What was typed or deleted after git stopped is in neither stage.
    # Only the kind of edit and its subject are compared, as git may have moved the line.
    staged = {signature[:2] for signature in ours | theirs}
    held = [{one.key for one in stage.file_pieces} for stage in stages]
    for edit in (edit for edit in in_file if edit.signature[:2] not in staged):
        is_gone = edit.kind == "delete" and edit.signature in both
        if edit.is_new_text or (is_gone and any(edit.piece.key in keys for keys in held)):
            edits.append(edit)
    return _once(edits), stages


def _once(edits: Iterable[HandEdit]) -> list[HandEdit]:
    """Without repeats. Where one side reworded what the other deleted, the words stay."""
    found = list({edit.signature: edit for edit in reversed(list(edits))}.values())[::-1]
    reworded = {edit.piece.key for edit in found if edit.kind == "reword"}
    return [edit for edit in found if edit.kind != "delete" or edit.piece.key not in reworded]


class Tracer:
    """Follows hand edits back through a file's versions, to the commit that made each."""

    def __init__(self, history: FileHistory, edits: Sequence[HandEdit]) -> None:
        self._history, self._versions, self._steps = history, history.versions, 0
        may_miss = {edit.piece.key for edit in edits}
        self._at = cache(lambda version: history.compare(version, history.inputs, may_miss))
        self._commit = cache(history.versions.commit)
        self._edits = edits
        self._kept: dict[EditSignature, HandEdit | None] = {edit.signature: edit for edit in edits}

    def typed(self, data: bytes | None) -> list[HandEdit]:
        """The edits without those that a merge has caused.

        `data` is the file as it is now. It is None for edits that `merge_sides` has sorted out.
        """
        self._follow(WORK_TREE, data, self._edits)
        return [edit for edit in self._kept.values() if edit]

    def _follow(self, version: str, data: bytes | None, edits: Sequence[HandEdit]) -> None:
        versions, parents = self._versions, self._versions.parents(version)
        last_change, was_typed_by = (
            self._history.inputs.last.last_change,
            self._history.was_typed_by,
        )
        self._steps += 1
        earlier = {parent: found for parent in parents if (found := self._at(parent))}
        signatures = {parent: found.signatures for parent, found in earlier.items()}
        is_merge = len(parents) > 1 and bool(earlier) and data is not None
        # Once a render has followed the merge, what is still there was typed.
        is_unrendered_merge = is_merge and any(last_change in versions.changes(p) for p in parents)
        inherited: dict[str, list[HandEdit]] = defaultdict(list)
        for edit in edits:
            having = [parent for parent in earlier if edit.signature in signatures[parent]]
            source = [p for p in having if len(parents) == 1 or was_typed_by(p, edit)]
            if is_unrendered_merge and edit.kind == "delete" and edit.is_copy:
                # Both sides added the same line, for two entries, and git kept it once.
                self._kept[edit.signature] = None
            elif source:
                if is_unrendered_merge and edit.kind == "add":
                    edit = self._as_typed(edit, earlier[source[0]])
                inherited[source[0]].append(edit)
            elif is_unrendered_merge and self._is_from_git(edit, having, data):
                self._kept[edit.signature] = None
            elif is_commit(version) and (earlier or not parents):
                edit.commit = self._commit(version) if was_typed_by(version, edit) else None
        for parent, own in inherited.items() if self._steps < _MOST_COMMITS else ():
            self._follow(parent, versions.data(parent), own)

    def _is_from_git(self, edit: HandEdit, having: Sequence[str], data: bytes | None) -> bool:
        """Whether git caused an edit that neither side of a merge had typed.

        `having` are the parents whose files differ in the same way.
        """
        if edit.kind == "delete":
            # If the merge took one parent's file unchanged, nobody chose to delete this line.
            return any(self._versions.data(parent) == data for parent in having)
        return edit.is_copy or (not edit.is_new_text and bool(having or edit.kind == "move"))

    def _as_typed(self, edit: HandEdit, side: Comparison) -> HandEdit:
        """The edit as its own side had it, if git has since put the line under another heading."""
        typed = next(
            (e for e in side.edits if e.signature == edit.signature and e.kind == "add"), edit
        )
        if typed.piece.parent != edit.piece.parent:
            self._kept[edit.signature] = edit = typed
        return edit
