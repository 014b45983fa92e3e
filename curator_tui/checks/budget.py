"""Rendered files that come near what an agent will read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.checks.findings import Finding, Fix, name_of
from curator_tui.instructions.agents.codex import BYTE_LIMIT
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.positions import positions_of
from curator_tui.model.entry import Entry

NEAR = 0.9
_CANDIDATES = 5


def over_budget(root: Path, plan: Plan | None, entries: Sequence[Entry]) -> Iterator[Finding]:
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
        inside = (entry for entry in entries if _is_in(entry, chain))
        largest = sorted(inside, key=lambda entry: -len(entry.text))[:_CANDIDATES]
        listed = ", ".join(f"{name_of(e)} ({len(e.text.encode()):,} bytes)" for e in largest)
        state = "passes" if total > BYTE_LIMIT else "is near"
        yield Finding(
            "budget",
            next(iter(largest), None),
            f"At {total:,} bytes, {name} {state} the {BYTE_LIMIT:,} that Codex reads."
            + f" The largest entries, which as facts would leave the prompt: {listed}."
            * bool(listed),
            tuple(largest[1:]),
            fix=Fix("make it a fact", lane="fact"),
            file=name,
        )


def _is_in(entry: Entry, files: set[str]) -> bool:
    if entry.status != "active" or not entry.lane.standing or entry.get("scope") == "global":
        return False
    homes = {home.path for home in positions_of(entry)}
    return bool(homes & files) or (entry.get("shared", True) and COMMON_FILE in files)
