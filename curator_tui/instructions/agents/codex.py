"""The declaration of Codex."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    LOCAL_SERVER,
    SERVER,
    Agent,
    AgentSetting,
    AgentSetup,
    HookDialect,
    HookSetting,
    ServerSetting,
)
from curator_tui.model.strings import one_line

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


BYTE_LIMIT = 32768
"""For the whole chain of project files; the global file does not count."""


def _load(loader: "Loader") -> None:
    settings = _settings(loader)
    limit = settings.get("project_doc_max_bytes")
    left = cap = limit if isinstance(limit, int) else BYTE_LIMIT
    fallbacks = settings.get("project_doc_fallback_filenames")
    names = ["AGENTS.override.md", COMMON_FILE]
    in_home = (AGENT.home() / name for name in names)
    found = [path for path in in_home if loader.exists(path) and loader.read(path).strip()]
    if path := _first(loader, found):
        loader.load(path)
    names += map(str, fallbacks) if isinstance(fallbacks, list) else ()
    for folder in loader.in_repo:
        if path := _first(loader, [folder / n for n in names if loader.exists(folder / n)]):
            data = loader.read(path)
            if left:
                loader.load(path, cut_to=data[:left] if len(data) > left else None)
            if len(data) > left:
                line = data[:left].count(b"\n")
                start = one_line(data.split(b"\n")[line].decode(errors="replace"), 40)
                loader.hide(
                    path,
                    "over-limit",
                    f'is not seen by Codex from line {line + 1} ("{start}") on: its last'
                    f" {len(data) - left:,} bytes pass the limit of {cap:,}",
                    from_line=line + 1,
                )
            left = max(left - len(data), 0)


def _load_memory(loader: "Loader") -> None:
    summary = AGENT.home() / "memories/memory_summary.md"
    if loader.subagent is not None or not loader.exists(summary):
        return
    settings = _settings(loader)
    switches = ((settings.get("features"), "memories"), (settings.get("memories"), "use_memories"))
    if not any(isinstance(table, dict) and table.get(key) is False for table, key in switches):
        loader.load(summary)


def _settings(loader: "Loader") -> dict[str, object]:
    """The user's settings, with those of each folder of the project laid over them."""
    settings: dict[str, object] = {}
    for folder in (AGENT.home(), *(folder / ".codex" for folder in loader.in_repo)):
        if loader.exists(path := folder / "config.toml"):
            import tomllib

            settings |= loader.settings(path, tomllib.loads)
    return settings


def _first(loader: "Loader", found: list[Path]) -> Path | None:
    """Codex takes one file from a folder."""
    for path in found[1:2]:
        loader.hide(path, "replaced", f"is not seen by Codex: {found[0].name} replaces it")
    return found[0] if found else None


_HOOKS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "SubagentStart": "",
    "PreToolUse": "Bash|apply_patch",
    "PostToolUse": "Bash|apply_patch",
}


def _setup(folder: str, server: Mapping[str, object]) -> list[AgentSetting]:
    settings = {
        **server,
        "default_tools_approval_mode": "approve",
        # Codex gives a server only the variables that are named.
        "env_vars": ["CURATOR_ACTOR", "CURATOR_HOME", "XDG_DATA_HOME"],
    }
    return [
        ServerSetting(f"{folder}/config.toml", settings, "mcp_servers"),
        HookSetting(f"{folder}/hooks.json", _HOOKS),
    ]


AGENT: Agent = Agent(
    "codex",
    "Codex",
    main_files=(COMMON_FILE,),
    files=r"AGENTS\.md",
    load=_load,
    load_memory=_load_memory,
    byte_limit=BYTE_LIMIT,
    hooks=HookDialect(transcript_hints=(".codex", "rollout-"), windows_key="commandWindows"),
    home_variable="CODEX_HOME",
    home_folder=".codex",
    home_file="AGENTS.md",
    skill_folders=(".agents/skills", ".codex/skills"),
    lists_skill_descriptions=False,
    refused_skills=("no front matter", "no description"),
    connection=AgentSetup(
        lambda: _setup(".codex", SERVER),
        lambda _: _setup(str(AGENT.home()), LOCAL_SERVER),
        steps=(
            "Start Codex here and trust the folder.",
            'Accept the hooks when Codex says "Hooks need review". Until then it skips them.',
        ),
    ),
)
