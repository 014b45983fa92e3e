"""The agents that Curator renders for, and which files are theirs."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.text import digest
from curator_tui.store.config import Config

COMMON_FILE = "AGENTS.md"
DEFAULT_TARGETS = ["claude", "codex", "gemini"]


class RuleFiles(NamedTuple):
    """An agent's folder of rule files, each with front matter that says where it applies."""

    folder: str
    suffix: str
    header: Callable[[Sequence[str]], list[str]]

    def name_for(self, globs: Sequence[str]) -> str:
        words = "-".join(re.findall("[a-z0-9]+", " ".join(globs).lower()))[:32].strip("-")
        stem = "-".join(filter(None, ["curator", words, digest(*globs)[:6] if globs else ""]))
        return f"{self.folder}/{stem}{self.suffix}"

    def is_ours(self, name: str) -> bool:
        stem = r"curator(-[a-z0-9-]*[0-9a-f]{6})?"
        return bool(re.fullmatch(f"{re.escape(self.folder)}/{stem}{re.escape(self.suffix)}", name))


class Agent(NamedTuple):
    name: str
    title: str
    main_files: tuple[str, ...]
    """Where entries for everyone go: the first that exists, else the first."""
    files: str
    """A pattern for the ends of the paths that it reads."""
    home_variable: str = ""
    home_folder: str = ""
    home_file: str = ""
    import_depth: int = 0
    rules: RuleFiles | None = None
    byte_limit: int | None = None

    def home(self) -> Path:
        moved = os.environ.get(self.home_variable)
        if moved and self.name != "gemini":  # Gemini's variable stands in for the home folder.
            return Path(moved).expanduser().absolute()
        return (Path(moved).expanduser().absolute() if moved else Path.home()) / self.home_folder


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(
            "claude",
            "Claude Code",
            ("CLAUDE.md", ".claude/CLAUDE.md"),
            r"\.claude/rules/.+\.md|(\.claude/)?CLAUDE\.md",
            *("CLAUDE_CONFIG_DIR", ".claude", "CLAUDE.md"),
            import_depth=4,
            rules=RuleFiles(
                ".claude/rules",
                ".md",
                lambda globs: ["paths:", *(f"  - {json.dumps(glob)}" for glob in globs)],
            ),
        ),
        Agent(
            "codex",
            "Codex",
            (COMMON_FILE,),
            r"AGENTS\.md",
            *("CODEX_HOME", ".codex", "AGENTS.md"),
            byte_limit=32768,
        ),
        Agent(
            "gemini",
            "Gemini",
            ("GEMINI.md",),
            r"(\.gemini/)?GEMINI\.md",
            *("GEMINI_CLI_HOME", ".gemini", "GEMINI.md"),
            import_depth=5,
        ),
        Agent(
            "cursor",
            "Cursor",
            (COMMON_FILE,),
            r"\.cursor/rules/.+\.mdc|\.cursorrules",
            rules=RuleFiles(
                ".cursor/rules",
                ".mdc",
                # Cursor writes its globs unquoted, and may not match quoted ones.
                lambda globs: [
                    "description:",
                    f"globs: {','.join(globs)}".rstrip(),
                    f"alwaysApply: {json.dumps(not globs)}",
                ],
            ),
        ),
        Agent(
            "copilot",
            "Copilot",
            (COMMON_FILE,),
            r"\.github/copilot-instructions\.md|\.github/instructions/.+\.md",
            *("COPILOT_HOME", ".copilot", "copilot-instructions.md"),
            rules=RuleFiles(
                ".github/instructions",
                ".instructions.md",
                lambda globs: [f"applyTo: {json.dumps(','.join(globs) or '**')}"],
            ),
        ),
    )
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
    names = [str(name).lower() for name in config.get("render.targets", DEFAULT_TARGETS)]
    for name in set(names) - AGENTS.keys():
        raise CuratorError(
            f"In {config.path}, render.targets names '{name}'. Choose from {', '.join(AGENTS)}."
        )
    return [agent for agent in AGENTS.values() if agent.name in names]
