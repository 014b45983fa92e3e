"""What skills cost in every prompt: an agent is told of each, and reads it only on demand."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_instructions
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.model.strings import estimate_tokens
from curator_tui.text.markdown import front_matter


class ListedSkill(NamedTuple):
    """A skill, and the tokens of the line that tells an agent of it."""

    name: str
    tokens: int


def listed_skills(agent: Agent, root: Path) -> list[ListedSkill]:
    """The skills in the repo and in the person's home that this agent is told of."""
    folders = [base / folder for base in (root, Path.home()) for folder in agent.skill_folders]
    folders += [agent.home() / "skills"] if agent.skill_folders else []
    found: dict[str, ListedSkill] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*/SKILL.md"))):
        with contextlib.suppress(CuratorError, OSError):
            if line := _listing(agent, path):
                name = path.parent.name
                found.setdefault(name, ListedSkill(name, estimate_tokens(line)))
    return list(found.values())


def _listing(agent: Agent, path: Path) -> str | None:
    """The line that tells an agent of a skill. None if it is not told."""
    # It brings the checks with it, which the first screen should not wait for.
    from curator_tui.checks.loading import skill_fault

    lines = decode(read_instructions(path), path.name)[0].splitlines()
    fault = skill_fault(lines) if agent.refused_skills else None
    if fault and fault.name in agent.refused_skills:
        return None
    if not agent.lists_skill_descriptions:
        return f"{path.parent.name} {path}"
    if front_matter.read(lines).get("disable-model-invocation", "").lower() == "true":
        return None
    return f"{path.parent.name}: {front_matter.description(lines)}"
