"""Checks on whole files: whether an agent loads them, and loads all of them."""

from collections.abc import Iterator
from pathlib import Path

from curator_tui.checks.findings import Finding, Fix
from curator_tui.checks.passage import passage_of
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.codex import BYTE_LIMIT
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.editing.suggestions import suggestions
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.plan import Plan

NEAR = 0.9
_NAMED = 5


def over_budget(root: Path, plan: Plan) -> Iterator[Finding]:
    """Codex's limit is the one that cuts text off: it counts every AGENTS.md down to a folder."""
    planned = {file.name: len(file.new or b"") for file in plan.files}
    names = {*repo_files(root, COMMON_FILE), *planned}
    real = {name: plan.disk.real_name(name) for name in names if Path(name).name == COMMON_FILE}
    sizes = {
        name: planned[file] if file in planned else (root / file).stat().st_size
        for name, file in real.items()
        if file in planned or (root / file).is_file()
    }
    reported: set[str] = set()
    for name in sorted(sizes, key=lambda name: (len(name), name)):
        chain = {other for other in sizes if name.startswith(other.removesuffix(COMMON_FILE))}
        total = sum(sizes[other] for other in chain)
        if total >= NEAR * BYTE_LIMIT and not chain & reported:
            reported.add(name)
            state = "passes" if total > BYTE_LIMIT else "is near"
            detail = f"At {total:,} bytes, {name} {state} the {BYTE_LIMIT:,} that Codex reads."
            largest = real[max(sorted(chain), key=sizes.__getitem__)]
            yield _with_advice(Finding("budget", None, detail, file=name), plan, largest)


def _with_advice(finding: Finding, plan: Plan, name: str) -> Finding:
    try:
        outline = Outline(plan, name)
    except CuratorError:
        return finding
    sections = [one.extraction.section for one in suggestions(plan, outline)[:_NAMED]]
    listed = ", ".join(f"“{section.title}” ({section.size:,} bytes)" for section in sections)
    advice = f"Sections of {name} that `curator extract` could take out of every prompt: {listed}."
    if not sections:
        advice = "It has no large section that is not one of rules. Shorten it, or add headings."
    # The inbox lists entries, so the finding is filed under the first of the largest section.
    about = sections[0] if sections else outline.whole
    inside = (plan.entries.get(one.piece.owner) for one in outline.entries(about.line, about.end))
    entry = next(filter(None, inside), None)
    return finding._replace(
        passage=passage_of(entry) if entry else None,
        detail=f"{finding.detail} {advice}",
        fix=Fix("extract sections", extract_from=name) if sections else None,
    )
