"""Giving entries their positions after a verdict, as a part of the same change.

`review/places.py` says whether there is anything to do, so that most writes need not load this.
"""

from collections.abc import Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.editing import placement
from curator_tui.instructions.editing.editor import Editor, Item, Rearrangement
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.alignment import Match
from curator_tui.instructions.render.merge import merged
from curator_tui.instructions.render.planner import Planner, file_access, plan_render
from curator_tui.instructions.render.records import Mark, Records, record_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import RULE, Standing
from curator_tui.model.names import Scope
from curator_tui.model.positions import Piece
from curator_tui.review.applicability import refuse_injection
from curator_tui.store.draft import Draft
from curator_tui.store.workspace import Workspace

Arranged = tuple[Sequence[Sequence[tuple[Match, Piece]]], Mapping[Match, str]]
"""A file's pieces for each pair of markers, and the entries that its typed pieces have become."""


def plan_in(workspace: Workspace, draft: Draft, *, with_edits: bool = True) -> Plan:
    """The render that would follow the draft, or else one without it."""
    store = workspace.store(draft.scope)
    edited = (draft[key] for key in list(draft.edits) if with_edits)
    pending = {
        entry.id: entry for entry in edited if entry.lane_info.standing or entry.all_positions
    }
    return Planner(
        store, file_access(workspace, draft.scope), targets(store.config), pending
    ).plan()


def apply_rearrangement(draft: Draft, change: Rearrangement) -> None:
    """The words were approved where they stood. What a person has typed for it is screened."""
    for entry_id, values in change.created.items():
        refuse_injection(draft[draft.create(RULE, values, entry_id)])
    for entry_id, values in change.updated.items():
        draft.update(entry_id, values, reviewed=True)
    _note_records(draft, change.plan.renamed_records)


def _note_records(draft: Draft, records: Mapping[str, object]) -> None:
    if records:
        noted = draft.details.get("files")
        draft.details["files"] = (noted if isinstance(noted, dict) else {}) | dict(records)


def arrange_as(workspace: Workspace, draft: Draft, files: Mapping[str, Arranged]) -> None:
    editor = Editor(plan_in(workspace, draft))
    for name, (pairs, owners) in files.items():
        editor.edit(name)[:] = [
            [
                Item(piece._replace(owner=owners.get(match, piece.owner)), name)
                for match, piece in pair
            ]
            for pair in pairs
        ]
    apply_rearrangement(draft, editor.finish(relink=False))


def place_hand_edits(workspace: Workspace, draft: Draft, approved: Sequence[Entry]) -> None:
    """Put approved hand edits where they were typed, and record that the files now have them."""
    plan, ids = plan_in(workspace, draft, with_edits=False), {entry.id for entry in approved}
    records, arranged, recorded = Records(plan.store), dict[str, Arranged](), {}
    for name, proposals in plan.hand_edits.items():
        merge = plan.merges[name]
        if not (kept := {edit: p.id for edit, p in proposals.items() if p.id in ids}):
            continue
        owners = {e.matches[0]: key for e, key in kept.items() if e.kind in ("add", "reword")}
        arranged[name] = (merge.pieces(kept, {}), owners)
        marks = [
            Mark(owners.get(match, match.piece.owner), match.found.hashes)
            if match.found
            and (
                match.base is None
                or any(match in edit.matches for edit in kept if edit.kind != "move")
            )
            else match.base
            for match, _ in merged(merge.alignment, merge.edits, kept, into_base=True)
        ]
        made = any(head.made for head in merge.history.heads)
        recorded[name] = record_of(list(filter(None, marks)), records.heads(name), made=made)
    if arranged:
        arrange_as(workspace, draft, arranged)
        _note_records(draft, recorded)
    # What is no longer in its file goes back to the section that it was typed in.
    placed = {p.id for proposals in plan.hand_edits.values() for p in proposals.values()}
    for entry in approved:
        if (
            entry.edit_kind == "add"
            and entry.id not in placed
            and not (entry.shared or entry.positions)
        ):
            draft.update(entry.id, {"in": f"{entry.edited_file}#{entry.edited_section}"})


def place_entries(
    workspace: Workspace, draft: Draft, entries: Sequence[Entry], beside: Mapping[str, str]
) -> None:
    """Each entry goes where its `in` says, or else where its paths do."""
    editor = Editor(plan_in(workspace, draft))
    for entry in entries if editor.plan.agents else ():
        folder = None if entry.providers else placement.folder_of(editor.plan, entry.paths)
        if typed := Standing.place.of(entry):
            editor.set(entry.id, **{"in": None})
            _put_in(editor, entry, typed, beside.get(entry.id))
        elif folder:
            placement.put_in_folder(editor, entry, folder)
        else:
            placement.share_by_paths(editor, entry)
    apply_rearrangement(draft, editor.finish())


def _put_in(editor: Editor, entry: Entry, typed: str, after: str | None) -> None:
    """A place that has gone since it was named is not worth refusing an approval for."""
    for attempt in (typed, *([] if entry.shared else [typed.partition("#")[0]])):
        try:
            place = placement.find_place(editor, attempt)
        except CuratorError:
            continue
        placement.put_in(editor, entry, place, after)
        return
    if not entry.files:
        editor.set(entry.id, shared=True)


def check_place(workspace: Workspace, scope: Scope, typed: str) -> None:
    if scope == "private":
        raise CuratorError("A private entry is never rendered, so it has no place in a file.")
    placement.find_place(Editor(plan_render(workspace, scope, thorough=False)), typed)
