"""The agents that Curator knows, and which of them a file or a config names."""

import re
from typing import NamedTuple

from curator_tui.agents.claude import CLAUDE
from curator_tui.agents.codex import CODEX
from curator_tui.agents.copilot import COPILOT
from curator_tui.agents.cursor import CURSOR
from curator_tui.agents.declaration import Agent
from curator_tui.agents.gemini import GEMINI
from curator_tui.errors import CuratorError
from curator_tui.store.config import Config

AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, CURSOR, COPILOT)}
DEFAULT_TARGETS = ["claude", "codex", "gemini"]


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
    names = [str(name).lower() for name in config.get("render.targets", DEFAULT_TARGETS)]
    for name in set(names) - AGENTS.keys():
        raise CuratorError(
            f"In {config.path}, render.targets names '{name}'. Choose from {', '.join(AGENTS)}."
        )
    return [agent for agent in AGENTS.values() if agent.name in names]
