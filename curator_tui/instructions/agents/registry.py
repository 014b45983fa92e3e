"""The agents that Curator knows: which a file or a config names, and which are connected here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.model import lanes
from curator_tui.store.config import Config

AGENTS: dict[str, Agent] = {
    name: import_module(f"curator_tui.instructions.agents.{name}").AGENT for name in lanes.AGENTS
}


_OTHER_TOOLS = {
    "Kiro": r"\.kiro/steering/.+\.md",
    "Cline": r"\.clinerules(/.+\.md)?",
    "Windsurf": r"\.windsurfrules|\.windsurf/rules/.+\.md",
    "Junie": r"\.junie/guidelines\.md",
    "Roo": r"\.roorules|\.roo/rules(-[\w-]+)?/.+\.md",
}


class FileKind(NamedTuple):
    """Whose instruction file a path is."""

    agent: Agent | None
    """None for a tool whose files are adopted, but that gets no shared entries."""
    folder: str
    """The folder that the file speaks for, with a final slash; empty at the root."""
    tool: str


def agent_named(name: str) -> Agent:
    """An agent that Curator does not know is taken to read the root's AGENTS.md, as most do."""
    return AGENTS.get(name) or Agent(
        name, name, (COMMON_FILE,), "", lambda loader: loader.load(loader.root / COMMON_FILE)
    )


@lru_cache(maxsize=4096)
def kind_of(name: str) -> FileKind | None:
    """Whose instruction file a repo-relative path is. Agents match letter case exactly."""
    if re.search(r"(?i)\.local\.[a-z]+$", name):
        return None
    readers = [(agent, agent.title, agent.files) for agent in AGENTS.values()]
    found = [
        FileKind(agent, match[1], tool)
        for agent, tool, files in (*readers, *((None, *other) for other in _OTHER_TOOLS.items()))
        if (match := re.fullmatch(f"((?:[^/]+/)*?)(?:{files})", name))
    ]
    return min(found, key=lambda kind: len(kind.folder), default=None)


def tightest_limit(agents: Iterable[Agent]) -> Agent | None:
    """The agent that reads the fewest bytes of a project's files, if any has a limit."""
    limited = (agent for agent in agents if agent.byte_limit)
    return min(limited, key=lambda agent: agent.byte_limit or 0, default=None)


def targets(config: Config) -> list[Agent]:
    """The agents that a store renders for."""
    names = [str(name).lower() for name in config.settings.targets]
    for name in set(names) - AGENTS.keys():
        raise CuratorError(
            f"In {config.path}, render.targets names '{name}'. Choose from {', '.join(AGENTS)}."
        )
    return [agent for agent in AGENTS.values() if agent.name in names]


# `connect --local` starts the server in every repo, so it leaves a marker in the one where it was
# run. The server offers its tools only where there is a store or a marker.


def connection_markers(root: Path) -> Path | None:
    """The folder, inside git's own, with a file for each agent that was connected here."""
    common = git.common_folder(root)
    return common.resolve() / "curator" / "connected" if common else None


def is_connected_locally(root: Path) -> bool:
    return (folder := connection_markers(root)) is not None and any(folder.glob("*"))
