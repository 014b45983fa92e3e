"""Claude Code."""

import json
import os
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent, RuleFiles, listed
from curator_tui.instructions.agents.project_folders import claude_memory
from curator_tui.instructions.agents.setup import (
    LOCAL_SERVER,
    SERVER,
    Connection,
    Hooks,
    Item,
    OwnFile,
    Part,
    Server,
)
from curator_tui.model.json_text import from_json

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


_IMPORT = r"(?:(?<!\S)|(?<=\*))@[\w./~-](?:\\ |[^\s*])*"
_MEMORY_LINES, _MEMORY_BYTES = 200, 25_000


def _load(loader: "Loader") -> None:
    from curator_tui.instructions.agents.loader import ImportRules

    home, depth, outside = AGENT.home(), AGENT.import_depth, partial(_needs_approval, loader)
    loader.imports = ImportRules(_IMPORT, _imported_path, refusal=outside)
    loader.as_sent = _without_comments
    loader.load(home / AGENT.home_file, depth=depth)
    loader.load_rules(home / "rules", ".md", for_paths)
    names = (*AGENT.main_files, "CLAUDE.local.md")
    own = [
        path
        for folder in loader.from_top
        for name in names
        if loader.exists(path := folder / name) and path != Path.home() / ".claude/CLAUDE.md"
    ]
    settings = _settings(loader)
    excluded = [str(glob) for one in settings for glob in listed(one.get("claudeMdExcludes"))]
    for folder in loader.from_top:
        for name in names if own else [COMMON_FILE, f".claude/{COMMON_FILE}"]:
            if any(fnmatchcase((folder / name).as_posix(), glob) for glob in excluded):
                loader.hide_unless_loaded(folder / name, "not-read", "is in claudeMdExcludes")
            else:
                loader.load(folder / name, depth=depth)
        loader.load_rules(folder / ".claude/rules", ".md", for_paths, outside)
    explained = {hidden.path for hidden in loader.result.hidden}
    for path in (folder / COMMON_FILE for folder in loader.in_repo if own):
        if loader.name(path) not in explained:
            why = f"is hidden by {loader.name(own[-1])}; a line `@AGENTS.md` would import it"
            loader.hide_unless_loaded(path, "replaced", why)
    if not own and loader.exists(loader.root / COMMON_FILE):
        loader.result.notes.append("Older versions of Claude Code do not read AGENTS.md.")
    _load_memory(loader, {key: value for one in settings for key, value in one.items()})


def for_paths(header: dict[str, str]) -> str | None:
    """Only `paths:` limits a rule. One with `globs:` is always loaded."""
    from curator_tui.instructions.agents.loader import for_globs

    return for_globs({"paths": header.get("paths", "")})


def _settings(loader: "Loader") -> list[dict[str, object]]:
    """From a sub-folder, it reads the root's local settings but not the shared ones."""
    paths = (
        AGENT.home() / "settings.json",
        loader.start / ".claude/settings.json",
        loader.root / ".claude/settings.local.json",
    )
    return [loader.settings(path, from_json) for path in paths]


def _imported_path(written: str) -> str:
    return os.path.expanduser(written.partition("#")[0].replace("\\ ", " ").rstrip(".,;:!?)"))


def _without_comments(text: str) -> str:
    from curator_tui.text.markdown.blocks import blocks
    from curator_tui.text.markdown.document import split_lines

    if "<!--" not in text:
        return text
    lines = split_lines(text)
    for block in reversed(list(blocks(lines))):
        source = "\n".join(lines[block.start : block.end])
        if block.kind == "html" and source.lstrip().startswith("<!--") and "-->" in source:
            lines[block.start : block.end] = split_lines(source.partition("-->")[2].strip())
    return "".join(f"{line}\n" for line in lines)


def _needs_approval(loader: "Loader", path: Path) -> str | None:
    if path.is_relative_to(loader.start):
        return None
    folder = AGENT.home() if os.environ.get(AGENT.home_variable) else Path.home()
    projects = loader.settings(folder / ".claude.json", from_json).get("projects")
    project = projects.get(str(loader.root)) if isinstance(projects, dict) else None
    if isinstance(project, dict) and project.get("hasClaudeMdExternalIncludesApproved"):
        return None
    return "it is outside the start folder, and such imports have not been approved"


def _load_memory(loader: "Loader", settings: dict[str, object]) -> None:
    if settings.get("autoMemoryEnabled") is False:
        return
    moved = settings.get("autoMemoryDirectory")
    for folder in [str(moved)] if moved else claude_memory(AGENT.home(), loader.root):
        if loader.exists(index := loader.root / os.path.expanduser(folder) / "MEMORY.md"):
            head = b"".join(loader.read(index).splitlines(keepends=True)[:_MEMORY_LINES])
            loader.load(index, limit=min(len(head), _MEMORY_BYTES))


_HOOKS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "SubagentStart": "",
    "PostToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash",
    "PostToolUseFailure": "Bash",
}


def _shared() -> list[Part]:
    settings = ".claude/settings.json"
    return [
        Server(".mcp.json", SERVER),
        Hooks(settings, _HOOKS),
        Item(settings, ("permissions", "allow"), "mcp__curator"),
    ]


def _local(_: Path) -> list[Part]:
    # A plugin in this folder needs no installing. Claude drops its server if the repo has one too.
    plugin, settings = AGENT.home() / "skills/curator", AGENT.home() / "settings.json"
    return [
        Server(plugin / ".mcp.json", LOCAL_SERVER),
        OwnFile(plugin / ".claude-plugin/plugin.json", '{"name": "curator"}\n'),
        Hooks(settings, _HOOKS),
        Item(settings, ("permissions", "allow"), "mcp__plugin_curator_curator"),
        Item(settings, ("permissions", "allow"), "mcp__curator"),
    ]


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
        _shared,
        _local,
        steps=("Start Claude Code here and trust the folder.",),
        shared_steps=(
            "Approve the curator server when Claude Code asks. The default answer is no.",
            "To start Claude Code in a sub-folder, also run `curator connect claude --local`.",
        ),
    ),
)
