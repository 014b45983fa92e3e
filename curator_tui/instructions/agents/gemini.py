"""The declaration of Gemini CLI."""

import re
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
    ImportSyntax,
    ServerSetting,
    listed,
)
from curator_tui.instructions.agents.project_folders import gemini_projects
from curator_tui.model.strings import from_json

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


def _load(loader: "Loader") -> None:
    names: list[str] = []
    # It reads a project's settings only in the folder where it starts.
    for folder in (AGENT.home(), loader.start / ".gemini"):
        context = loader.settings(folder / "settings.json", from_json).get("context")
        if named := isinstance(context, dict) and context.get("fileName"):
            names = [str(name) for name in listed(named)]
    for folder in (AGENT.home(), *loader.in_repo):
        for name in (*names, *AGENT.main_files):
            loader.load(folder / name, depth=AGENT.import_depth)
    for folder in loader.in_repo:
        why = "is not read: it is neither imported nor named in context.fileName"
        loader.hide_unless_loaded(folder / COMMON_FILE, "not-read", why)


def _load_memory(loader: "Loader") -> None:
    if loader.host and (project := _project_name(loader)):
        loader.load(AGENT.home() / "tmp" / project / "memory/MEMORY.md")


def _project_name(loader: "Loader") -> str | None:
    """The name under which it keeps its private notes on the start folder."""
    known = {start: folder.name for start, folder in gemini_projects(AGENT.home())}
    name = re.sub("[^a-z0-9]+", "-", loader.start.name.lower()).strip("-")
    return known.get(loader.start) or (None if name in known.values() else name)


_HOOKS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": "invoke_agent|write_file|replace|run_shell_command",
    "AfterTool": "read_file|write_file|replace|run_shell_command",
    "PreCompress": "manual",
}


def _setup(file: str | Path, server: Mapping[str, object]) -> list[AgentSetting]:
    return [ServerSetting(file, {**server, "trust": True}), HookSetting(file, _HOOKS)]


AGENT: Agent = Agent(
    "gemini",
    "Gemini",
    main_files=("GEMINI.md",),
    files=r"(\.gemini/)?GEMINI\.md",
    load=_load,
    load_memory=_load_memory,
    home_variable="GEMINI_CLI_HOME",
    home_folder=".gemini",
    home_file="GEMINI.md",
    under_variable=".gemini",
    import_depth=5,
    imports=ImportSyntax(
        path=str, repeats=True, refusal=lambda loader, to: loader.outside_repo(to)
    ),
    hooks=HookDialect(
        own_events=("BeforeAgent", "BeforeTool", "AfterTool", "PreCompress"),
        transcript_hints=(".gemini",),
        escapes_tags=True,
        compaction_mark=b'"<state_snapshot>',
    ),
    skill_folders=(".agents/skills", ".gemini/skills"),
    connection=AgentSetup(
        lambda: _setup(".gemini/settings.json", SERVER),
        lambda _: _setup(AGENT.home() / "settings.json", LOCAL_SERVER),
        steps=("Start Gemini here and trust the folder.",),
        shared_steps=(
            "To start Gemini in a sub-folder, also run `curator connect gemini --local`.",
        ),
    ),
)
