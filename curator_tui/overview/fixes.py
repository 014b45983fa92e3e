"""A fix to files that need not be adopted yet: adopting, editing and rendering, under one diff."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.bootstrap.adopt import Adoption, adopt, prepare
from curator_tui.instructions.bootstrap.survey import survey
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.editing.extract import Extraction, extract
from curator_tui.instructions.editing.suggestions import order_warning
from curator_tui.instructions.file_list import tokens_before_and_after
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import preview
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.names import Verdict
from curator_tui.review import documents
from curator_tui.review.receipts import Receipt
from curator_tui.store.workspace import Workspace


class PlannedFix(NamedTuple):
    """An adoption, and an edit that follows it."""

    adoption: Adoption
    verdict: Verdict
    change: Rearrangement
    plan: Plan
    """The files as they are now, and after both."""
    tokens: dict[str, tuple[int, int]]
    """By agent, what it loads from the repo in every prompt, before and after."""


def root_files(root: Path) -> list[str]:
    """The instruction files that some agent has in every prompt."""
    views = (loads(agent, root, host=False) for agent in AGENTS.values())
    return list(dict.fromkeys(f.path for v in views for f in v.at_start if kind_of(f.path)))


def adoption_of(workspace: Workspace, names: Collection[str] | None = None) -> Adoption:
    """Adopting only these files, or those in every prompt. Text that was skipped stays."""
    found = survey(workspace, everything=True)
    real_name = found.disk.real_name
    wanted = set(map(real_name, root_files(workspace.root) if names is None else names))
    found.files = [file for file in found.files if real_name(file.name) in wanted]
    return prepare(workspace, found)


def planned(adoption: Adoption, verdict: Verdict, editor: Editor) -> PlannedFix:
    """The fix that an editor's edits make. The editor was made from the adoption's plan."""
    change = editor.finish()
    plan = adoption.preview(change.entries(), change.tree)
    plan.warnings = [*change.warnings, *preview.warnings(plan)]
    tokens = tokens_before_and_after(replace(plan, files=[]), plan)
    return PlannedFix(adoption, verdict, change, plan, tokens)


def carry_out(workspace: Workspace, fix: PlannedFix) -> list[Receipt]:
    """Adopt, edit and render. The first two are changes of their own, to be undone one by one."""
    adopted = adopt(workspace, fix.adoption)
    change = replace(fix.change, plan=plan_render(workspace))
    edited = documents.rearrange(workspace, fix.verdict, change)
    documents.render(workspace, [plan_render(workspace)])
    return [
        Receipt([], {"project": adopted.id} if adopted and fix.adoption.adopted else {}),
        edited,
    ]


def plan_corrections(adoption: Adoption, findings: Sequence[Finding]) -> PlannedFix:
    """Give each passage the text that its findings suggest."""
    editor = Editor(adoption.plan)
    suggested: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        if not (finding.passage and finding.fix and finding.fix.text):
            raise CuratorError(f"There is no correction to offer for this: {finding.detail}")
        owners = [finding.entry.id] if finding.entry else _owners(editor, finding)
        texts = {key: editor.plan.entries[key].text for key in owners if key in editor.plan.entries}
        if not (owners := [key for key, text in texts.items() if text == finding.passage.text]):
            raise CuratorError(f"{finding.file} has changed, or that line was not adopted.")
        for key in owners:
            suggested[key].append(finding.fix.text)
    for key, texts_for_it in suggested.items():
        editor.set(key, text=_combined(editor.plan.entries[key].text, texts_for_it))
    editor.change.about += suggested
    return planned(adoption, "edit", editor)


def _owners(editor: Editor, finding: Finding) -> list[str]:
    """The entries that stand in a finding's file."""
    outline = editor.outline_named(finding.file or "")
    return [one.piece.owner for one in outline.entries(1, outline.whole.end)]


def _combined(text: str, corrected: Sequence[str]) -> str:
    """Each corrected text differs in one line. Of two for the same line, the first is taken."""
    versions = zip(*(one.split("\n") for one in (text, *corrected)), strict=True)
    return "\n".join(next((n for n in new if n != old), old) for old, *new in versions)


def plan_extractions(adoption: Adoption, chosen: Sequence[Extraction]) -> PlannedFix:
    """Take these sections, as the adoption's plan has them, out of every prompt."""
    editor = Editor(adoption.plan)
    for extraction in chosen:
        section = extraction.section
        editor.change.warnings += order_warning(editor.outline(section.file), section)
        extract(editor, extraction)
    return planned(adoption, "extract", editor)
