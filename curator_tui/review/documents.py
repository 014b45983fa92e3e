"""Verdicts that change how a file reads: accepting hand edits, and rearranging sections."""

from collections.abc import Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.outline import Section
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import publish
from curator_tui.instructions.render.alignment import Match
from curator_tui.instructions.render.merge import merged
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.proposals import Proposer
from curator_tui.instructions.render.spelling import spelled
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import RULE
from curator_tui.model.names import Scope, Verdict
from curator_tui.review import verdicts
from curator_tui.review.applicability import refuse_injection
from curator_tui.review.follow_up import apply_rearrangement, arrange_as
from curator_tui.review.receipts import Receipt, act_on, receipt
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import swallows_rest
from curator_tui.text.markdown.document import BEGIN, END, MANAGED, split_lines


def rearrange(workspace: Workspace, verdict: Verdict, change: Rearrangement) -> Receipt:
    scope = change.plan.store.scope
    with workspace.change(scope, verdict) as draft:
        publish.refuse_if_stale(change.plan)
        apply_rearrangement(draft, change)
    return receipt(workspace, [draft], [(scope, key) for key in dict.fromkeys(change.about)])


def waiting_edits(plan: Plan, files: Sequence[str] | None = None) -> list[Entry]:
    """Of two copies of an entry that were reworded differently, the second has to wait."""
    found: dict[str, Entry] = {}
    for name in plan.hand_edits if files is None else files:
        for edit_id in plan.waiting(name):
            edit = plan.proposals.get(edit_id) or plan.store.get(edit_id)
            if edit and edit.is_proposed:
                found.setdefault(edit.supersedes or edit.removes or edit.id, edit)
    return list(found.values())


def accept_edits(workspace: Workspace, scope: Scope, files: Sequence[str] | None = None) -> Receipt:
    """Approve the hand edits of these files, or of all. Flagged text needs a verdict of its own."""
    edits = waiting_edits(plan_render(workspace, scope), files)
    return verdicts.approve(workspace, [edit for edit in edits if not edit.flagged])


def section_source(editor: Editor, section: Section) -> str:
    """What a person is given to edit."""
    _, start, end = _lines_of(editor, section)
    return "\n".join(editor.outline(section.file).lines[start - 1 : end - 1])


def _lines_of(editor: Editor, section: Section) -> tuple[int, int, int]:
    """The pair of markers that it starts in, and its lines there."""
    editor.require_settled(section.file)
    for pair, pieces in enumerate(editor.outline(section.file).pieces):
        if inside := [one for one in pieces if section.holds(one.line)]:
            return pair, inside[0].line, inside[-1].line + inside[-1].piece.source.count("\n") + 1
    raise CuratorError(f"That text is not adopted. `curator bootstrap {section.file}` adopts it.")


def rewrite_section(workspace: Workspace, plan: Plan, section: Section, text: str) -> Receipt:
    """Make a section read as the person typed it, as one change."""
    editor, name, scope = Editor(plan), section.file, plan.store.scope
    pair, start, end = _lines_of(editor, section)
    typed = [str(line) for line in split_lines(text.strip("\r\n"))]
    if swallows_rest(typed) or {BEGIN, END} & set(typed):
        raise CuratorError("The text has an unclosed fence or one of Curator's markers.")
    outline, merge = editor.outline(name), plan.merges[name]
    pairs = [
        list(segment.lines) for segment in outline.document.segments if segment.kind == MANAGED
    ]
    first = outline.pieces[pair][0].line - next(
        at for at, line in enumerate(pairs[pair]) if line.strip()
    )
    pairs[pair][start - first : end - first] = typed
    alignment, edits = merge.retyped(pairs)
    proposer = Proposer(name, paths_of(name, outline.document), alignment, plan.entries)
    owners: dict[Match, str] = {}
    with workspace.change(scope, "edit") as draft:
        publish.refuse_if_stale(plan)
        for edit in (edit for edit in edits if edit.kind in ("add", "reword", "delete")):
            (match,), values = edit.matches, proposer.values(edit)
            values["text"] = BODY.parse(values["text"])
            if edit.kind == "delete":
                draft.set(
                    match.piece.owner, status="deprecated", status_why="Deleted from its section."
                )
            elif edit.kind == "reword":
                old = draft[match.piece.owner]
                draft.update(
                    old.id,
                    {k: values[k] for k in ("text", "title", "why", "instead") if k in values},
                )
            else:
                owners[match] = draft.create(RULE, values, status="active")
        for key in draft.edits:
            if draft[key].is_proposed:
                refuse_injection(draft[key])
        pieces = spelled(alignment, merged(alignment, edits, edits), len(pairs), {})
        if edits:
            arrange_as(workspace, draft, {name: (pieces, owners)})
    return receipt(workspace, [draft], [(scope, key) for key in draft.edits])


def place(workspace: Workspace, entries: Sequence[Entry], where: str) -> Receipt:
    """Move entries to FILE#SECTION. A proposal goes there once it is approved."""
    return act_on(workspace, "arrange", entries, lambda d, entry: d.update(entry.id, {"in": where}))
