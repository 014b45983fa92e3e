"""The pieces of an agent's settings that connect it to Curator."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ONLY_WHERE_USED = "CURATOR_ONLY_WHERE_USED"
"""When this is set, the server offers tools only in a repo that has a store or was connected."""

SERVER: Mapping[str, object] = {"command": "curator", "args": ["mcp"]}
LOCAL_SERVER: Mapping[str, object] = {**SERVER, "env": {ONLY_WHERE_USED: "1"}}
"""For the user's own settings, which start it in every repo."""


class Server(NamedTuple):
    """Our entry in a JSON or TOML file's table of MCP servers."""

    file: str | Path
    settings: Mapping[str, object]
    table: str = "mcpServers"


class Hooks(NamedTuple):
    """The events to hear of, each with a pattern for the tools or triggers that matter."""

    file: str | Path
    matchers: Mapping[str, str]


class Item(NamedTuple):
    """One item of a list in a JSON file."""

    file: str | Path
    path: tuple[str, ...]
    value: object


class OwnFile(NamedTuple):
    file: str | Path
    text: str


Part = Server | Hooks | Item | OwnFile


class Connection(NamedTuple):
    shared: Callable[[], Sequence[Part]]
    """In the repo, to be committed."""
    local: Callable[[Path], Sequence[Part]]
    """In the user's own settings, given the repo's root."""
    steps: tuple[str, ...] = ()
    """What only the person can do."""
    shared_steps: tuple[str, ...] = ()
    """More of the same, which a local connection does not need."""
    has_hooks: bool = True


def hook_groups(agent_name: str, matchers: Mapping[str, str]) -> dict[str, dict[str, object]]:
    """By event, in the form that Claude Code, Codex, Gemini and Copilot all read."""
    command = plain_hook(agent_name)
    # On Windows only Claude Code runs hooks in a POSIX shell.
    if os.name != "nt" or agent_name == "claude":
        command = f"command -v curator >/dev/null || exit 0; {command}"
    hooks = [{"type": "command", "command": command}]
    return {
        event: {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}
        for event, matcher in matchers.items()
    }


def plain_hook(agent_name: str) -> str:
    return f"curator hook --agent {agent_name}"
