"""The agents that Curator knows, and which of them a file or a config names."""

import re
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.model import lanes
from curator_tui.store.config import Config

AGENTS: dict[str, Agent] = {
    name: import_module(f"curator_tui.instructions.agents.{name}").AGENT for name in lanes.AGENTS
}


OTHER_TOOLS = {
    "Kiro": r"\.kiro/steering/.+\.md",
    "Cline": r"\.clinerules(/.+\.md)?",
    "Windsurf": r"\.windsurfrules|\.windsurf/rules/.+\.md",
    "Junie": r"\.junie/guidelines\.md",
    "Roo": r"\.roorules|\.roo/rules(-[\w-]+)?/.+\.md",
}


class Kind(NamedTuple):
    agent: Agent | None
    """None for a tool whose files are adopted, but that gets no shared entries."""
    folder: str
    """The folder that the file speaks for, with a final slash; empty at the root."""
    tool: str


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """Whose instruction file a repo-relative path is. Agents match letter case exactly."""
    if re.search(r"(?i)\.local\.[a-z]+$", name):
        return None
    readers = [(agent, agent.title, agent.files) for agent in AGENTS.values()]
    found = [
        Kind(agent, match[1], tool)
        for agent, tool, files in (*readers, *((None, *other) for other in OTHER_TOOLS.items()))
        if (match := re.fullmatch(f"((?:[^/]+/)*?)(?:{files})", name))
    ]
    return min(found, key=lambda kind: len(kind.folder), default=None)


def targets(config: Config) -> list[Agent]:
    names = [str(name).lower() for name in config.settings.targets]
    for name in set(names) - AGENTS.keys():
        raise CuratorError(
            f"In {config.path}, render.targets names '{name}'. Choose from {', '.join(AGENTS)}."
        )
    return [agent for agent in AGENTS.values() if agent.name in names]
