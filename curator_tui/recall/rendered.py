"""Telling what an agent has in its instruction files already."""

import contextlib
from collections.abc import Callable
from functools import cache

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_instructions
from curator_tui.model.entry import Entry
from curator_tui.store.workspace import Workspace


def not_rendered_for(agent_name: str, workspace: Workspace) -> Callable[[Entry], bool]:
    """The files are read, not the log: an entry that is approved but unrendered is still news."""

    @cache
    def loaded() -> str:
        from curator_tui.instructions.agents.declaration import COMMON_FILE
        from curator_tui.instructions.agents.registry import AGENTS

        agent = AGENTS.get(agent_name, AGENTS["codex"])

        def read(*paths: object) -> str:
            texts = []
            for path in paths:
                with contextlib.suppress(CuratorError, OSError):
                    texts.append(decode(read_instructions(workspace.root / str(path)), "")[0])
            return "\n".join(texts)

        own = read(*agent.main_files)
        common = f"@{COMMON_FILE}" in own.replace("../", "") or (not own and agent.name == "claude")
        home = [agent.home() / agent.home_file] if agent.home_file else []
        return bare(f"{own}\n{read(*home, *[COMMON_FILE] * common)}")

    return lambda entry: not (entry.lane.standing and bare(entry.text) in loaded())


def bare(text: str) -> str:
    """Without what rendering adds: indentation, backticks and escapes."""
    return " ".join(text.replace("`", "").replace("\\", "").split())
