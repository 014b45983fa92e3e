"""Codex."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.setup import (
    LOCAL_SERVER,
    SERVER,
    Connection,
    Hooks,
    Part,
    Server,
)
from curator_tui.model.strings import one_line

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


BYTE_LIMIT = 32768
"""For the whole chain of project files; the global file does not count."""


def _load(loader: "Loader") -> None:
    import tomllib

    settings = loader.settings(AGENT.home() / "config.toml", tomllib.loads)
    for folder in loader.in_repo:
        settings |= loader.settings(folder / ".codex/config.toml", tomllib.loads)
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
                loader.load(path, limit=left)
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


def _first(loader: "Loader", found: list[Path]) -> Path | None:
    """Codex takes one file from a folder."""
    for path in found[1:2]:
        loader.hide(path, "replaced", f"is not seen by Codex: {found[0].name} replaces it")
    return found[0] if found else None


_HOOKS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "SubagentStart": "",
    "PostToolUse": "Bash|apply_patch",
}


def _parts(folder: str, server: Mapping[str, object]) -> list[Part]:
    settings = {
        **server,
        "default_tools_approval_mode": "approve",
        # Codex gives a server only the variables that are named.
        "env_vars": ["CURATOR_ACTOR", "CURATOR_HOME", "XDG_DATA_HOME"],
    }
    return [
        Server(f"{folder}/config.toml", settings, "mcp_servers"),
        Hooks(f"{folder}/hooks.json", _HOOKS),
    ]


AGENT: Agent = Agent(
    "codex",
    "Codex",
    main_files=(COMMON_FILE,),
    files=r"AGENTS\.md",
    load=_load,
    home_variable="CODEX_HOME",
    home_folder=".codex",
    home_file="AGENTS.md",
    skill_folders=(".agents/skills", ".codex/skills"),
    connection=Connection(
        lambda: _parts(".codex", SERVER),
        lambda _: _parts(str(AGENT.home()), LOCAL_SERVER),
        steps=(
            "Start Codex here and trust the folder.",
            'Accept the hooks when Codex says "Hooks need review". Until then it skips them.',
        ),
    ),
)
