"""Claude Code."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent, Connection, RuleFiles

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


def _load(loader: "Loader") -> None:
    home, depth = AGENT.home(), AGENT.import_depth
    loader.load(home / AGENT.home_file, depth=depth)
    loader.load_rules(home / "rules", ".md")
    names = (*AGENT.main_files, "CLAUDE.local.md")
    own = [
        path
        for folder in loader.from_top
        for name in names
        if loader.exists(path := folder / name) and path != Path.home() / ".claude/CLAUDE.md"
    ]
    for folder in loader.from_top:
        for name in names if own else [COMMON_FILE]:
            loader.load(folder / name, depth=depth)
        loader.load_rules(folder / ".claude/rules", ".md")
    for folder in loader.in_repo if own else ():
        why = f"is hidden by {loader.name(own[-1])}; a line `@AGENTS.md` would import it"
        loader.hide_unless_loaded(folder / COMMON_FILE, "replaced", why)
    if not own and loader.exists(loader.root / COMMON_FILE):
        loader.result.notes.append("Older versions of Claude Code do not read AGENTS.md.")


AGENT = Agent(
    "claude",
    "Claude Code",
    main_files=("CLAUDE.md", ".claude/CLAUDE.md"),
    files=r"\.claude/rules/.+\.md|(\.claude/)?CLAUDE\.md",
    load=_load,
    home_variable="CLAUDE_CONFIG_DIR",
    home_folder=".claude",
    home_file="CLAUDE.md",
    import_depth=4,
    skill_folders=(".claude/skills",),
    rules=RuleFiles(
        ".claude/rules",
        ".md",
        lambda globs: ["paths:", *(f"  - {json.dumps(glob)}" for glob in globs)] if globs else [],
    ),
    connection=Connection(
        ".mcp.json",
        ".claude/settings.json",
        afterwards="Claude Code asks you to approve the server when it next starts.",
    ),
)
