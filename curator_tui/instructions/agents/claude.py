"""The declaration of Claude Code."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    LOCAL_SERVER,
    SERVER,
    Agent,
    AgentSetting,
    AgentSetup,
    HookSetting,
    ImportSyntax,
    ListSetting,
    OwnFile,
    RuleFiles,
    ServerSetting,
    listed,
)
from curator_tui.instructions.agents.project_folders import claude_memory
from curator_tui.model.globs import with_literal_names
from curator_tui.model.strings import from_json

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


_IMPORT = r"(?:(?<!\S)|(?<=\*))@[\w./~-](?:\\ |[^\s*])*"
_MEMORY_LINES, _MEMORY_CHARACTERS = 200, 25_000


def _load(loader: "Loader") -> None:
    home, depth = AGENT.home(), AGENT.import_depth
    loader.load(home / AGENT.home_file, depth=depth)
    loader.load_rules(home / AGENT.home_rules, ".md", for_paths, depth=depth)
    names = (*AGENT.main_files, "CLAUDE.local.md")
    own = [
        path
        for folder in loader.from_top
        for name in names
        if loader.exists(path := folder / name) and path != Path.home() / ".claude/CLAUDE.md"
    ]
    excluded = (glob for one in _settings(loader) for glob in listed(one.get("claudeMdExcludes")))
    loader.exclude(list(map(str, excluded)), "is in claudeMdExcludes")
    for folder in loader.from_top:
        for name in names if own else [COMMON_FILE, f".claude/{COMMON_FILE}"]:
            loader.load(folder / name, depth=depth)
        loader.load_rules(
            folder / ".claude/rules", ".md", for_paths, depth=depth, link_refusal=_needs_approval
        )
    loader.exclude((), "")
    explained = {hidden.path for hidden in loader.result.hidden}
    for path in (folder / COMMON_FILE for folder in loader.in_repo if own):
        if loader.name(path) not in explained:
            why = f"is hidden by {loader.name(own[-1])}; a line `@AGENTS.md` would import it"
            loader.hide_unless_loaded(path, "replaced", why)
    if not own and loader.exists(loader.root / COMMON_FILE):
        loader.result.notes.append("Older versions of Claude Code do not read AGENTS.md.")


def for_paths(header: dict[str, str]) -> str | None:
    """When one of Claude's rule files loads. Only `paths:` limits it; `globs:` does not."""
    from curator_tui.instructions.agents.loader import Loader

    return Loader.for_globs({"paths": header.get("paths", "")})


def _header(globs: Sequence[str]) -> list[str]:
    # It expands braces, and then matches as `.gitignore` does.
    items = (f"  - {json.dumps(with_literal_names(glob))}" for glob in globs)
    return ["paths:", *items] if globs else []


def _settings(loader: "Loader") -> list[dict[str, object]]:
    """Weakest first. From a sub-folder it reads the root's local settings, but not the shared."""
    paths = (
        AGENT.home() / "settings.json",
        loader.start / ".claude/settings.json",
        loader.root / ".claude/settings.local.json",
    )
    return [loader.settings(path, from_json) for path in paths]


def _imported_path(written: str) -> str:
    return os.path.expanduser(written.partition("#")[0].replace("\\ ", " ").rstrip(".,;:!?)"))


def _without_comments(text: str) -> str:
    """Claude Code strips the HTML comments that stand as blocks of their own."""
    if "<!--" not in text:
        return text
    from curator_tui.text.prose import fences

    code = fences(text)

    def kept(comment: re.Match[str]) -> str:
        return comment[0] if any(one.start <= comment.start() < one.end for one in code) else ""

    return re.sub(r"(?ms)^<!--.*?-->", kept, text)


def _needs_approval(loader: "Loader", path: Path) -> str | None:
    if path.is_relative_to(loader.start):
        return None
    folder = AGENT.home() if os.environ.get(AGENT.home_variable) else Path.home()
    projects = loader.settings(folder / ".claude.json", from_json).get("projects")
    project = projects.get(str(loader.root)) if isinstance(projects, dict) else None
    if isinstance(project, dict) and project.get("hasClaudeMdExternalIncludesApproved"):
        return None
    return "it is outside the start folder, and such imports have not been approved"


def _load_memory(loader: "Loader") -> None:
    for folder in _memory_folders(loader):
        if loader.exists(index := folder / "MEMORY.md"):
            text = loader.text(index)
            head = "".join(text.splitlines(keepends=True)[:_MEMORY_LINES])[:_MEMORY_CHARACTERS]
            loader.load(index, cut_to=head.encode())
            if text[len(head) :].strip():
                line = head.count("\n") + 1
                why = (
                    f"is not seen by Claude Code from line {line} on: it reads {_MEMORY_LINES}"
                    f" lines, and at most {_MEMORY_CHARACTERS:,} characters"
                )
                loader.hide(index, "over-limit", why, from_line=line)


def _memory_folders(loader: "Loader") -> list[Path]:
    if loader.subagent is not None:
        kinds = ("agent-memory", "agent-memory-local")
        return [loader.root / ".claude" / kind / loader.subagent for kind in kinds]
    settings = {key: value for one in _settings(loader) for key, value in one.items()}
    if settings.get("autoMemoryEnabled") is False:
        return []
    if moved := settings.get("autoMemoryDirectory"):
        return [loader.root / os.path.expanduser(str(moved))]
    return claude_memory(AGENT.home(), loader.root)


_HOOKS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "SubagentStart": "",
    "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
    "PostToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
    "PostToolUseFailure": "Bash|PowerShell",
}


def _shared() -> list[AgentSetting]:
    settings = ".claude/settings.json"
    return [
        ServerSetting(".mcp.json", SERVER),
        HookSetting(settings, _HOOKS),
        ListSetting(settings, ("permissions", "allow"), "mcp__curator"),
    ]


def _local(_: Path) -> list[AgentSetting]:
    # A plugin in this folder needs no installing. Claude drops its server if the repo has one too.
    plugin, settings = AGENT.home() / "skills/curator", AGENT.home() / "settings.json"
    return [
        ServerSetting(plugin / ".mcp.json", LOCAL_SERVER),
        OwnFile(plugin / ".claude-plugin/plugin.json", '{"name": "curator"}\n'),
        HookSetting(settings, _HOOKS),
        ListSetting(settings, ("permissions", "allow"), "mcp__plugin_curator_curator"),
        ListSetting(settings, ("permissions", "allow"), "mcp__curator"),
    ]


AGENT: Agent = Agent(
    "claude",
    "Claude Code",
    main_files=("CLAUDE.md", ".claude/CLAUDE.md"),
    files=r"\.claude/rules/.+\.md|(\.claude/)?CLAUDE\.md",
    load=_load,
    load_memory=_load_memory,
    as_sent=_without_comments,
    home_variable="CLAUDE_CONFIG_DIR",
    home_folder=".claude",
    home_file="CLAUDE.md",
    home_rules="rules",
    import_depth=4,
    imports=ImportSyntax(_IMPORT, _imported_path, refusal=_needs_approval),
    needs_subfolder_link=True,
    has_bash_on_windows=True,
    skill_folders=(".claude/skills",),
    rules=RuleFiles(".claude/rules", ".md", _header),
    connection=AgentSetup(
        _shared,
        _local,
        steps=("Start Claude Code here and trust the folder.",),
        shared_steps=(
            "Approve the curator server when Claude Code asks. The default answer is no.",
            "To start Claude Code in a sub-folder, also run `curator connect claude --local`.",
        ),
    ),
)
