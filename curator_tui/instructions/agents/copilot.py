"""The declaration of GitHub Copilot, as its command line loads files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.claude import for_paths
from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    LOCAL_SERVER,
    SERVER,
    Agent,
    AgentSetting,
    AgentSetup,
    HookDialect,
    ImportSyntax,
    ListSetting,
    OwnFile,
    RuleFiles,
    ServerSetting,
    hook_groups,
)
from curator_tui.model.globs import from_the_root

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


_SUFFIX = ".instructions.md"


def _load(loader: "Loader") -> None:
    loader.load(AGENT.home() / AGENT.home_file)
    loader.load_rules(AGENT.home() / "instructions", _SUFFIX)
    for folder in loader.in_repo:
        for name in (".github/copilot-instructions.md", COMMON_FILE, "CLAUDE.md", "GEMINI.md"):
            path = folder / name
            # It drops a file that is a copy of one that it has.
            copies = {file.text for file in loader.result.files}
            if loader.exists(path) and loader.read(path).decode(errors="replace") not in copies:
                loader.load(path, depth=0 if name == "GEMINI.md" else AGENT.import_depth)
        loader.load_rules(folder / ".github/instructions", _SUFFIX)
        loader.load_rules(folder / ".claude/rules", ".md", for_paths)
    loader.result.notes.append("This is Copilot's command line; its editors may differ.")


def _hooks_file(file: str | Path) -> OwnFile:
    # A subagent's task comes as a prompt of a new conversation, so it needs no event of its own.
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact")
    groups = hook_groups(AGENT, dict.fromkeys(events, ""))
    hooks = {event: [group] for event, group in groups.items()}
    return OwnFile(file, json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n")


def _local(root: Path) -> list[AgentSetting]:
    return [
        ServerSetting(AGENT.home() / "mcp-config.json", {**LOCAL_SERVER, "tools": ["*"]}),
        _hooks_file(AGENT.home() / "hooks/curator.json"),
        ListSetting(
            AGENT.home() / "permissions-config.json",
            ("locations", str(root), "tool_approvals"),
            {"kind": "mcp", "serverName": "curator", "toolName": None},
        ),
    ]


AGENT: Agent = Agent(
    "copilot",
    "Copilot",
    main_files=(COMMON_FILE,),
    files=r"\.github/copilot-instructions\.md|\.github/instructions/.+\.md",
    load=_load,
    import_depth=8,
    imports=ImportSyntax(
        r"(?<![^\s(])@[\w./]\S*", repeats=True, refusal=lambda loader, to: loader.outside_repo(to)
    ),
    hooks=HookDialect(runs_hooks_of="claude", names_every_event=False, wraps_reply=False),
    home_variable="COPILOT_HOME",
    home_folder=".copilot",
    home_file="copilot-instructions.md",
    skill_folders=(".agents/skills", ".claude/skills", ".github/skills"),
    refused_skills=("no front matter", "invalid YAML", "long description"),
    rules=RuleFiles(
        ".github/instructions",
        _SUFFIX,
        lambda globs: [f"applyTo: {json.dumps(','.join(from_the_root(globs)) or '**')}"],
    ),
    connection=AgentSetup(
        lambda: [
            ServerSetting(".github/mcp.json", SERVER),
            _hooks_file(".github/hooks/curator.json"),
        ],
        _local,
        steps=("Start Copilot here and trust the folder.",),
        shared_steps=(
            "Allow the curator tools when Copilot asks, or run `curator connect copilot --local`.",
        ),
    ),
)
