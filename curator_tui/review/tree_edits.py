"""Editing the tree as a part of a verdict's change: placing entries and approved hand edits.

`review/places.py` says whether there is anything to do, so that most writes need not load this.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing import placement
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.hand_edits import Comparison, HandEdit
from curator_tui.instructions.render.last_render import Spot, marks
from curator_tui.instructions.render.planner import Planner, file_access, plan_render
from curator_tui.instructions.render.proposals import EditProposal, Proposer
from curator_tui.instructions.render.publish import note_renames
from curator_tui.instructions.render.reading import spots_in
from curator_tui.instructions.render.wording import source_at
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import RULE, STANDING, Standing, lane_named
from curator_tui.model.names import Scope
from curator_tui.review.applicability import refuse_injection
from curator_tui.review.succession import retire_for
from curator_tui.review.verdicts import approve_in
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import split_bullet
from curator_tui.text.markdown.hashes import hashes_of

ApprovedEdits = Sequence[tuple[HandEdit, str]]
"""Hand edits, each with the id of the entry that has its words. Only typed text has one."""


def plan_for_draft(workspace: Workspace, draft: Draft, *, with_edits: bool = True) -> Plan:
    """The render that would follow the draft. Without `with_edits`, the one before it."""
    store, disk = workspace.store(draft.scope), file_access(workspace, draft.scope)
    edited = (draft[key] for key in list(draft.edits) if with_edits)
    pending = {entry.id: entry for entry in edited if entry.lane_info.standing or entry.positions}
    tree_edit = draft.tree if with_edits else None
    return Planner(store, disk, targets(store.config), pending, tree_edit).plan()


def apply_rearrangement(draft: Draft, change: Rearrangement) -> None:
    """Write a rearrangement to the draft. Moved entries stay approved, and new text is screened."""
    note_renames(draft, change.plan)
    for entry_id, values in change.created.items():
        refuse_injection(draft[draft.create(RULE, values, entry_id)])
    for entry_id, values in change.updated.items():
        draft.update(entry_id, values, reviewed=True)
    draft.edit_tree(change.tree)


def place_hand_edits(workspace: Workspace, draft: Draft, approved: Sequence[Entry]) -> None:
    """Put approved hand edits where they were typed, and record that the files now have them."""
    plan, ids = plan_for_draft(workspace, draft, with_edits=False), {entry.id for entry in approved}
    found = [proposal for proposal in plan.edit_proposals if proposal.id in ids]
    made: dict[str, list[tuple[HandEdit, str]]] = defaultdict(list)
    for proposal in found:
        for part in proposal.parts_or_self:
            if _approve_part(draft, part):
                made[part.file] += ((edit, part.id) for edit in part.edits)
                draft.note_rendered(part.file, dict.fromkeys([f"!{part.id}", f"!{proposal.id}"], 1))
    _reject_rivals(draft, plan, found)
    _reject_merged_rivals(draft, plan, [edit for pairs in made.values() for edit, _ in pairs])
    apply_hand_edits(draft, Editor(plan), [pair for pairs in made.values() for pair in pairs])
    for name, pairs in made.items():
        merge = plan.merges[name]
        touched = [edit.in_file.key if edit.in_file else edit.piece.key for edit, _ in pairs]
        draft.note_rendered(
            name, merge.inputs.last.change_to(_marks_of_edits(merge, pairs), touched)
        )
    ids -= {proposal.id for proposal in found}
    for entry in (entry for entry in approved if entry.id in ids):
        if entry.edit_kind == "commit":
            raise ChangedMeanwhileError(
                f"The files have changed since {entry.short_id} was made. Render, and look again."
            )
        # What is no longer in its file goes back to the section that it was typed in.
        if entry.edit_kind == "add" and not (entry.shared or entry.positions):
            draft.update(entry.id, {"in": f"{entry.edited_file}#{entry.edited_section}"})


def _approve_part(draft: Draft, part: EditProposal) -> bool:
    """Finish approving one edit, which may be a part of a commit's. False if another came first."""
    old = draft.get(part.edits[0].rewords or None)
    if old and old.superseded_by not in (None, part.id):
        return False
    if draft.get(part.id) is None:
        draft.create(lane_named(str(part.values["lane"])), part.values, part.id)
    if (entry := draft[part.id]).status in ("proposed", "withdrawn"):
        approve_in(draft, entry)
    elif old and old.is_live:
        retire_for(draft, old, part.id)  # The edit was superseded, and so never approved itself.
    return True


def _reject_rivals(draft: Draft, plan: Plan, chosen: Sequence[EditProposal]) -> None:
    """Choosing one side of a conflict rejects the other."""
    settled = {(p.file, p.edits[0].piece.key): p.id for p in chosen if p.is_conflict}
    for other in (p for p in plan.edit_proposals if settled and p.edits and p.is_waiting):
        winner = settled.get((other.file, other.edits[0].piece.key), other.id)
        if winner != other.id and other.edits[0].kind == "reword":
            if other.id in plan.unrecorded:
                draft.propose(plan.unrecorded[other.id])
            draft.set(other.id, status="rejected", status_why="The other wording was chosen.")


def _reject_merged_rivals(draft: Draft, plan: Plan, edits: Sequence[HandEdit]) -> None:
    """Reject a rewording whose new lines an approved hand edit has already.

    That happens when two branches reword different lines of one entry, and git merges both.
    """
    typed = {
        edit.rewords: edit.in_file.piece.source for edit in edits if edit.in_file and edit.rewords
    }
    losers = Slice(STANDING, ["proposed"], {"rival": [True]})
    for loser in plan.store.entries(losers) if typed else ():
        if (old := draft.get(loser.supersedes)) and loser.rival in typed:
            added = set(loser.text.split("\n")).difference(old.text.split("\n"))
            if added and added.issubset(split_bullet(typed[loser.rival])[1].split("\n")):
                draft.set(loser.id, status="rejected", status_why="Its lines were merged.")


def apply_hand_edits(draft: Draft, editor: Editor, made: ApprovedEdits) -> None:
    """Make the tree say what was typed."""
    for edit, owner in made:
        piece, fields = edit.piece, edit.fields
        for new in (new for new in edit.new_pieces if new.id not in editor.tree.pieces):
            editor.add(new)
        if edit.kind == "move" or not edit.is_entry:
            if piece.id not in editor.tree.pieces:
                editor.add(piece)
            editor.change_piece(
                piece, **fields, **({"keep": False} if edit.kind == "delete" else {})
            )
        elif edit.kind == "add" and not edit.rewords:
            editor.add(piece._replace(id=editor.tree.unused_id(owner), owner=owner))
        elif edit.kind == "reword":
            inherited = source_at(draft[owner], piece, " ".join(draft[piece.owner].headings))
            # It needs a piece of its own only if its words alone do not give what was typed.
            if hashes_of(inherited) != hashes_of(fields["source"]):
                editor.change_piece(piece, owner=owner, source=fields["source"])
    pending = {key: draft[key] for key in draft.edits}
    apply_rearrangement(draft, editor.finish(relink=False, pending=pending))


def retype(
    draft: Draft,
    editor: Editor,
    name: str,
    lines: range,
    new: Sequence[str],
    *,
    why: str,
    reviewed: bool = False,
) -> None:
    """Put new lines in place of these, as if they were hand edits that a person has approved.

    The lines are those of the file's outline. `why` is recorded on the entries that go.
    New words are screened for injections, unless they are `reviewed`.
    """
    editor.require_settled(name)
    outline, merge = editor.outline(name), editor.plan.merges[name]
    pairs = [list(pair) for pair in outline.document.pairs]
    for pair, located in zip(pairs, outline.pieces, strict=True):
        if any(one.line == lines.start for one in located):
            top = located[0].line - next(at for at, line in enumerate(pair) if line.strip())
            start, end = lines.start - top, lines.stop - top
            if not new and all(not "".join(pair[at : at + 1]) for at in (start - 1, end)):
                end += 1  # What is removed takes one of the blank lines around it along.
            pair[start:end] = new
    edits = Comparison(name, pairs, merge.once_rendered()).edits
    proposer = Proposer(merge, paths_of(name, outline.document), editor.plan.entries)
    made: list[tuple[HandEdit, str]] = []
    for proposal in proposer.proposals(edits):
        edit, values, owner = proposal.edits[0], proposal.values, proposal.edits[0].rewords
        words = {"text": BODY.parse(values["text"])}
        if owner:
            words |= {key: values[key] for key in ("title", "why", "instead") if key in values}
            draft.update(owner, words, reviewed=reviewed)
        elif edit.is_entry and edit.kind == "add":
            words |= {key: values[key] for key in ("paths", "shared") if key in values}
            owner = draft.create(RULE, words, status="active", reviewed=reviewed)
        elif edit.piece.owner and edit.kind == "delete":
            draft.set(edit.piece.owner, status="deprecated", status_why=why)
        made += [(one, owner) for one in proposal.edits]
    apply_hand_edits(draft, editor, made)


def _marks_of_edits(merge: FileMerge, made: ApprovedEdits) -> Iterator[str]:
    """The marks that a render would have logged, had it written these edits into the file.

    An edit changes a piece's words or its spot. For the other, the last render still holds.
    """
    last, edits = merge.inputs.last, [edit for edit, _ in made]
    tree, pairs = merge.with_edits(edits)
    spots = spots_in(pairs, tree)
    with_new_words = {edit.in_file for edit in edits if edit.kind != "move"}
    with_new_spot = {edit.in_file for edit in edits if edit.kind != "reword"}
    owners = {edit.in_file: owner for edit, owner in made if edit.kind != "move" and edit.is_entry}
    in_tree = {edit.in_file: edit.piece for edit in edits if edit.in_file}
    for edit in edits:
        heading_pieces = [piece for piece in edit.new_pieces if piece.level]
        in_tree |= dict(zip(edit.new_headings, heading_pieces, strict=True))
    for in_file, piece in in_tree.items():
        heading = in_file.parent and in_tree.get(in_file.parent, in_file.parent)
        spot = Spot((heading and heading.key) or spots[piece.key].parent, spots[piece.key].order)
        old_words, old_spots = last.words.get(in_file.key), last.spots.get(in_file.key)
        words = old_words if old_words and in_file not in with_new_words else {in_file.hashes}
        where = old_spots if old_spots and in_file not in with_new_spot else {spot}
        for hashes, one in product(words, where):
            yield from marks(owners.get(in_file, piece.key), hashes, one)


def place_entries(
    workspace: Workspace, draft: Draft, entries: Sequence[Entry], beside: Mapping[str, str]
) -> None:
    """Put each entry where its field `in` says, or else in the files that suit its paths."""
    editor = Editor(plan_for_draft(workspace, draft))
    for entry in entries if editor.plan.agents else ():
        folder = None if entry.providers else placement.folder_of(editor.plan, entry.paths)
        if where := Standing.place.of(entry):
            editor.set(entry.id, **{"in": None})
            _put_in(editor, entry, where, beside.get(entry.id))
        elif folder:
            placement.put_in_folder(editor, entry, folder)
        else:
            placement.share_by_paths(editor, entry)
    apply_rearrangement(draft, editor.finish())


def _put_in(editor: Editor, entry: Entry, where: str, after: str | None) -> None:
    """Put an entry at FILE#SECTION.

    If that has gone since it was named, the entry goes to the file alone or is shared, as that is
    not worth refusing an approval for.
    """
    for attempt in (where, *([] if entry.shared else [where.partition("#")[0]])):
        try:
            place = placement.find_place(editor, attempt)
        except CuratorError:
            continue
        placement.put_in(editor, entry, place, after)
        return
    if not entry.files:
        editor.set(entry.id, shared=True)


def check_place(workspace: Workspace, scope: Scope, where: str) -> None:
    """Raise unless FILE#SECTION is a place that entries of this scope can go to."""
    if scope == "private":
        raise CuratorError("A private entry is never rendered, so it has no place in a file.")
    placement.find_place(Editor(plan_render(workspace, scope, thorough=False)), where)
