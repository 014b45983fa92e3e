"""Changes that concern whole instruction files: a render, accepting hand edits, and rearranging."""

from collections.abc import Sequence
from dataclasses import replace

from curator_tui.errors import CuratorError
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.outline import Section
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import publish
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope, Verdict
from curator_tui.review import verdicts
from curator_tui.review.applicability import refuse_injection
from curator_tui.review.receipts import Receipt, act_on, receipt
from curator_tui.review.tree_edits import apply_rearrangement, retype
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import swallows_rest
from curator_tui.text.markdown.document import BEGIN, END, split_lines


def rearrange(workspace: Workspace, verdict: Verdict, change: Rearrangement) -> Receipt:
    scope = change.plan.store.scope
    with workspace.change(scope, verdict) as draft:
        publish.refuse_if_stale(change.plan)
        apply_rearrangement(draft, change)
        # An agent's verdict waits for a person on the entries that it is about.
        for key in change.about if workspace.agent else ():
            draft.edits.setdefault(key, {"entry": key})
    return receipt(workspace, [draft], [(scope, key) for key in dict.fromkeys(change.about)])


def accept_edits(workspace: Workspace, scope: Scope, files: Sequence[str] | None = None) -> Receipt:
    """Approve the hand edits of these files, or of all. Flagged text and conflicts still wait."""
    plan, found = plan_render(workspace, scope), dict[str, Entry]()
    listed = plan.unrecorded | {entry.id: entry for entry in plan.accepted}
    for name in plan.merges if files is None else files:
        for proposal in plan.proposals_in(name):
            edit = listed.get(proposal.id) or proposal.stored
            if edit and edit.is_proposed and not (edit.flagged or proposal.is_conflict):
                # Of two copies of an entry that were reworded differently, the second has to wait.
                found.setdefault(edit.supersedes or edit.removes or edit.id, edit)
    return verdicts.approve(workspace, list(found.values()))


def render(workspace: Workspace, plans: Sequence[Plan]) -> None:
    """Write planned renders, and record the committed hand edits that count as approved."""
    publish.publish(workspace, *plans)
    for plan in plans:
        # An agent's approval would only wait for a person again.
        if plan.accepted and not workspace.agent:
            edits = {e.supersedes or e.removes or e.id: e for e in reversed(plan.accepted)}
            verdicts.approve(workspace, list(edits.values()))
            publish.publish(workspace, later := plan_render(workspace, plan.store.scope))
            # The caller reports from its own plan, and another file may have had a copy to update.
            new = {file.name: file for file in later.changes}
            old = {file.name: file for file in plan.files}
            new |= {name: replace(new[name], old=old[name].old) for name in new.keys() & old}
            plan.files[:] = (old | new).values()


def section_source(editor: Editor, section: Section) -> str:
    """What a person is given to edit."""
    lines = _lines_of(editor, section)
    return "\n".join(editor.outline(section.file).lines[lines.start - 1 : lines.stop - 1])


def _lines_of(editor: Editor, section: Section) -> range:
    """Its lines within the first pair of markers that has any."""
    editor.require_settled(section.file)
    for pieces in editor.outline(section.file).pieces:
        if inside := [one for one in pieces if section.holds(one.line)]:
            last = inside[-1]
            return range(inside[0].line, last.line + last.piece.source.count("\n") + 1)
    raise CuratorError(f"That text is not adopted. `curator bootstrap {section.file}` adopts it.")


def rewrite_section(workspace: Workspace, plan: Plan, section: Section, text: str) -> Receipt:
    """Make a section read as the person typed it, as one change."""
    editor, scope = Editor(plan), plan.store.scope
    lines = _lines_of(editor, section)
    typed = [str(line) for line in split_lines(text.strip("\r\n"))]
    if swallows_rest(typed) or {BEGIN, END} & set(typed):
        raise CuratorError("The text has an unclosed fence or one of Curator's markers.")
    with workspace.change(scope, "edit") as draft:
        publish.refuse_if_stale(plan)
        retype(draft, editor, section.file, lines, typed, why="Deleted from its section.")
        for key in draft.edits:
            if draft[key].is_proposed:
                refuse_injection(draft[key])
    return receipt(workspace, [draft], [(scope, key) for key in draft.edits])


def place(workspace: Workspace, entries: Sequence[Entry], where: str) -> Receipt:
    """Move entries to FILE#SECTION. A proposal goes there once it is approved."""
    return act_on(workspace, "arrange", entries, lambda d, entry: d.update(entry.id, {"in": where}))
