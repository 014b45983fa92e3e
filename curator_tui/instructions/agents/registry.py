"""The agents that Curator knows, and which of them a file or a config names."""

import re
from importlib import import_module
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.model import lanes
from curator_tui.store.config import Config

AGENTS: dict[str, Agent] = {
    name: import_module(f"curator_tui.instructions.agents.{name}").AGENT for name in lanes.AGENTS
}


class Kind(NamedTuple):
    agent: Agent
    folder: str
    """The folder that the file speaks for, with a final slash; empty at the root."""


def kind_of(name: str) -> Kind | None:
    """Whose instruction file a repo-relative path is, in any letter case. None if nobody's."""
    if re.search(r"(?i)\.local\.[a-z]+$", name):
        return None
    found = [
        Kind(agent, match[1])
        for agent in AGENTS.values()
        if (match := re.fullmatch(f"(?i)((?:[^/]+/)*?)(?:{agent.files})", name))
    ]
    return min(found, key=lambda kind: len(kind.folder), default=None)


def targets(config: Config) -> list[Agent]:
    names = [str(name).lower() for name in config.settings.targets]
    for name in set(names) - AGENTS.keys():
        raise CuratorError(
            f"In {config.path}, render.targets names '{name}'. Choose from {', '.join(AGENTS)}."
        )
    return [agent for agent in AGENTS.values() if agent.name in names]
