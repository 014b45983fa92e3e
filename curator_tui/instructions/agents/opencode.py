"""The declaration of opencode."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    ONLY_WHERE_USED,
    Agent,
    AgentSetting,
    AgentSetup,
    OwnFile,
    ServerSetting,
    listed,
)

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader

_SERVER = {"type": "local", "command": ["curator", "mcp"]}


def _load(loader: "Loader") -> None:
    from curator_tui.instructions.connect import jsonc

    for path in (AGENT.home() / AGENT.home_file, Path.home() / ".claude/CLAUDE.md"):
        if loader.exists(path):
            loader.load(path)
            break
    # The first of these names that it finds anywhere is the only one that it reads.
    read = None
    for name in (COMMON_FILE, "CLAUDE.md", "CONTEXT.md"):
        found = [folder / name for folder in loader.in_repo if loader.exists(folder / name)]
        for path in reversed(found):
            if read:
                loader.hide_unless_loaded(path, "replaced", f"is not read: {read} replaces it")
            else:
                loader.load(path)
        read = read or (name if found else None)
    for folder in (AGENT.home(), *loader.in_repo):
        for file in ("opencode.json", "opencode.jsonc"):
            for glob in listed(loader.settings(folder / file, jsonc.loads).get("instructions")):
                for path in _matching(loader, str(glob)):
                    loader.load(path)


def _matching(loader: "Loader", glob: str) -> list[Path]:
    if glob.startswith(("~/", "/")):
        return [Path(glob).expanduser()]
    try:
        return [path for folder in reversed(loader.in_repo) for path in sorted(folder.glob(glob))]
    except (ValueError, IndexError, NotImplementedError):
        return []


def _setup(settings: str | Path, folder: str, server: Mapping[str, object]) -> list[AgentSetting]:
    # It has no hooks that run a command, so a small plugin does that.
    plugin = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
    return [ServerSetting(settings, server, "mcp"), OwnFile(f"{folder}/plugins/curator.js", plugin)]


def _local(_: Path) -> list[AgentSetting]:
    server = {**_SERVER, "environment": {ONLY_WHERE_USED: "1"}}
    return _setup(AGENT.home() / "opencode.json", str(AGENT.home()), server)


AGENT = Agent(
    "opencode",
    "opencode",
    main_files=(COMMON_FILE,),
    files=r"AGENTS\.md",
    load=_load,
    home_variable="XDG_CONFIG_HOME",
    home_folder=".config/opencode",
    home_file=COMMON_FILE,
    under_variable="opencode",
    skill_folders=(".agents/skills", ".claude/skills", ".opencode/skills"),
    connection=AgentSetup(lambda: _setup("opencode.json", ".opencode", _SERVER), _local),
)
