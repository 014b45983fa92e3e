"""Telling what an agent has in its instruction files already."""

import contextlib
import re
from collections.abc import Callable
from functools import cache

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_instructions
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AntiPattern
from curator_tui.store.workspace import Workspace

_BLOCK_EDGE = r"(?m)^[ \t\r]*$|^[ \t]*(?:[-*+] |(?=Why:|Instead:)|<!--.*|#+ .*)"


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
        return _blocks(f"{own}\n\n{read(*home, *([COMMON_FILE] if common else []))}")

    def is_news(entry: Entry) -> bool:
        if not entry.lane_info.standing:
            return True
        words = _blocks(entry.text)
        if isinstance(entry, AntiPattern) and entry.instead:
            words += _blocks(f"Why: {entry.why}\nInstead: {entry.instead}")[1:]
        # Rendering may put a title, a scope or a DON'T before the text.
        may_be_prefixed = entry.title or entry.paths or isinstance(entry, AntiPattern)
        return words not in loaded() and not (may_be_prefixed and f": {words[1:]}" in loaded())

    return is_news


def _blocks(text: str) -> str:
    """A NUL goes around each paragraph and list item, so that only whole ones match."""
    parts = (bare(part) for part in re.split(_BLOCK_EDGE, f"\n{text}\n"))
    return "\0" + "".join(f"{part}\0" for part in parts if part)


def bare(text: str) -> str:
    """Without what rendering adds: indentation, backticks and escapes."""
    return " ".join(text.replace("`", "").replace("\\", "").split())
