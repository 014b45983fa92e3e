"""Rendered files that come near what an agent will read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.checks.findings import Finding, Fix
from curator_tui.checks.passage import Passage
from curator_tui.instructions.agents.codex import BYTE_LIMIT
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.plan import Plan
from curator_tui.model.lanes import STANDING

NEAR = 0.9
_CANDIDATES = 5


def over_budget(root: Path, plan: Plan | None, passages: Sequence[Passage]) -> Iterator[Finding]:
    """Codex's limit is the one that cuts text off: it counts every AGENTS.md down to a folder."""
    names = (name for name in repo_files(root, COMMON_FILE) if Path(name).name == COMMON_FILE)
    sizes = {name: (root / name).stat().st_size for name in names if (root / name).is_file()}
    planned = (file for file in (plan.files if plan else ()) if file.name.endswith(COMMON_FILE))
    sizes |= {file.name: len(file.new or b"") for file in planned}
    reported: set[str] = set()
    for name in sorted(sizes, key=len):
        chain = {other for other in sizes if name.startswith(other.removesuffix(COMMON_FILE))}
        total = sum(sizes[other] for other in chain)
        if total < NEAR * BYTE_LIMIT or chain & reported:
            continue
        reported.add(name)
        inside = (passage for passage in passages if _is_in(passage, chain))
        largest = sorted(inside, key=lambda passage: -len(passage.text))[:_CANDIDATES]
        listed = ", ".join(f"{e.name} ({len(e.text.encode()):,} bytes)" for e in largest)
        state = "passes" if total > BYTE_LIMIT else "is near"
        yield Finding(
            "budget",
            next(iter(largest), None),
            f"At {total:,} bytes, {name} {state} the {BYTE_LIMIT:,} that Codex reads."
            + (
                f" The largest entries, which as facts would leave the prompt: {listed}."
                if listed
                else ""
            ),
            tuple(largest[1:]),
            fix=Fix("make it a fact", lane="fact"),
            file=name,
        )


def _is_in(passage: Passage, files: set[str]) -> bool:
    entry = passage.entry
    if passage.lane not in STANDING or (entry and (entry.is_proposed or entry.scope == "global")):
        return False
    return not files.isdisjoint(passage.files) or (passage.is_shared and COMMON_FILE in files)
