"""Telling which imported memories an agent loads from their own files anyway."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from curator_tui.files import text_or_nothing
from curator_tui.model.entry import Entry
from curator_tui.model.links import as_imported
from curator_tui.recall.rendered import bare
from curator_tui.store.workspace import Workspace

_CLAUDE_LINES, _CLAUDE_CHARACTERS = 200, 25_000
_IMPORT_DEPTH = 4


def not_remembered_by(
    agent: str, workspace: Workspace, subagent: str | None = None
) -> Callable[[Entry], bool]:
    """The files are read, so what was reworded here or deleted there is news again.

    `subagent` is the type of a subagent, which is given its own memory and not its parent's.
    """

    @cache
    def indexes() -> dict[Path, str]:
        return _indexes(agent, workspace, subagent)

    @cache
    def loaded() -> str:
        return _plain("\n".join([*indexes().values(), *_imported(agent, workspace)]), workspace)

    def is_news(entry: Entry) -> bool:
        entry = as_imported(entry, workspace.get)
        if "file" not in entry.origin and entry.origin.get("source") != "claude-memory":
            return True
        if _says(loaded(), entry):
            return False
        # An index tells the agent of each memory that it links, and the agent opens it by itself.
        name = Path(str(entry.origin.get("file") or "")).name
        links = (
            index.parent / link
            for index, text in indexes().items()
            for link in re.findall(r"\]\(<?([^)>#]+)", text)
            if link.endswith(name or ".md")
        )
        return not any(_says(_plain(text_or_nothing(link), workspace), entry) for link in links)

    return is_news


def _plain(text: str, workspace: Workspace) -> str:
    from curator_tui.sources.local_paths import localiser

    return bare(localiser(workspace.root)(text))


def _says(loaded: str, entry: Entry) -> bool:
    """With its heading: the same words under another one say something else."""
    heading = (entry.title or "").rpartition(" > ")[2] if entry.origin.get("file") else ""
    return all(bare(line) in loaded for line in (heading, *entry.text.split("\n")))


def _indexes(agent: str, workspace: Workspace, subagent: str | None) -> dict[Path, str]:
    """What the agent is sent of its own memory at the start of a conversation."""
    from curator_tui.sources.memory import folders

    root, files = workspace.root, []
    if agent == "claude" and subagent is not None:
        kinds = ("agent-memory", "agent-memory-local")
        files = [root / ".claude" / kind / subagent / folders.INDEX for kind in kinds]
    elif agent == "claude":
        is_on = folders.claude_setting(root, "autoMemoryEnabled", shared=True) is not False
        files = [folder / folders.INDEX for folder in folders.claude_folders(root) if is_on]
    elif agent == "gemini" and (folder := folders.gemini_folder(workspace.start)):
        files = [folder / folders.INDEX]
    elif agent == "codex" and subagent is None:
        settings = text_or_nothing(folders.codex_folder().with_name("config.toml"))
        is_off = re.search(r"(?m)^\s*(features\.|use_)?memories\s*=\s*false", settings)
        files = [] if is_off else [folders.codex_folder() / folders.CODEX_SUMMARY]
    texts = {file: text_or_nothing(file) for file in files}
    if agent != "claude":
        return texts
    heads = (text.splitlines(keepends=True)[:_CLAUDE_LINES] for text in texts.values())
    return {f: "".join(head)[:_CLAUDE_CHARACTERS] for f, head in zip(texts, heads, strict=True)}


def _imported(agent: str, workspace: Workspace) -> list[str]:
    """The files that its instructions draw in, with a line such as `@tasks/lessons.md`."""
    from curator_tui.instructions.agents.registry import AGENTS

    if agent not in AGENTS or not AGENTS[agent].import_depth:
        return []
    texts = {
        (file := workspace.root / name): text_or_nothing(file) for name in AGENTS[agent].main_files
    }
    own, last = len(texts), dict(texts)
    for _ in range(_IMPORT_DEPTH):
        named = (
            file.parent / name
            for file, text in last.items()
            for name in re.findall(r"(?<!\S)@([\w./-]+\.md)\b", re.sub(r"(?s)```.*?```", "", text))
        )
        last = {file: text_or_nothing(file) for file in named if file not in texts}
        texts |= last
    return list(texts.values())[own:]
