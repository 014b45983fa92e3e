"""Where people and agents keep Markdown memory, and how each place is read."""

from collections.abc import Iterator
from pathlib import Path

from curator_tui.sources.memory import adr, codex, homes, indexed, journals, released
from curator_tui.sources.memory.layout import Folder, Layout, each_page, in_repo, named
from curator_tui.sources.memory.page import Memory
from curator_tui.sources.memory.splitting import lessons, statements, topics
from curator_tui.sources.records import Problem

_INDEX = r"(?i)memory\.md"
_ADR_FOLDERS = [
    f"{above}{name}"
    for above in ("", "doc*/", "doc*/*/", "doc*/*/*/", "doc*/*/*/*/", "architecture/")
    for name in ("adr", "adrs", "decisions")
]


def _indexed(folder: Folder) -> Iterator[Memory | Problem]:
    return indexed.memories(folder.pages)


def _by_subagent(folder: Folder) -> Iterator[Memory | Problem]:
    for found in _indexed(folder):
        if isinstance(found, Memory):
            agent, *below = found.spans[0].path.relative_to(folder.path).parts
            found.values.update({"actor": agent, "tags": [agent]} if below else {})
        yield found


def _itself(path: Path) -> Path | None:
    return path if path.is_file() else None


_CLAUDE = Layout(
    released.NAME,
    "Claude Code auto-memory",
    indexed.folder_of,
    homes.claude_folders,
    _indexed,
    actor="claude",
    private=True,
    whole=_INDEX,
)
_SUBAGENTS = Layout(
    "claude-agents",
    "Claude's subagents",
    named(r"\.claude/agent-memory"),
    in_repo(".claude/agent-memory"),
    _by_subagent,
    actor="claude",
    whole=_INDEX,
)

# The first to recognise a path reads it, so those that go by a folder's name lead.
LAYOUTS = (
    Layout(
        "serena",
        "Serena",
        named(r"\.serena/memories"),
        in_repo(".serena/memories"),
        each_page(topics),
    ),
    Layout(
        "memory-bank",
        "Memory bank",
        named("memory[-_]bank"),
        in_repo("memory[-_]bank", "docs/memory[-_]bank", ".*/memory[-_]bank", ".*/*/memory-bank"),
        each_page(topics),
        passing=r"(?i)(active[-_]?context|progress)\.md",
    ),
    Layout(
        "lessons",
        "Lessons",
        named(r"tasks/lessons\.md"),
        in_repo("tasks/lessons.md"),
        each_page(lessons),
        lane="rule",
    ),
    Layout(
        "learnings",
        "Learnings",
        named(r"\.learnings"),
        in_repo(".learnings"),
        each_page(journals.learnings),
        files=r"(?i)(?!readme\.md).*",
        passing=r"(?i)feature_requests\.md",
    ),
    Layout(
        "jules",
        "Jules",
        named(r"\.jules"),
        in_repo(".jules"),
        each_page(journals.jules),
        lane="heuristic",
    ),
    _CLAUDE._replace(
        name="claude-committed",
        title="Claude's repo memory",
        locate=named(r"\.claude/memory"),
        find=in_repo(".claude/memory"),
        private=False,
    ),
    _SUBAGENTS,
    _SUBAGENTS._replace(
        name="claude-agents-local",
        title="Claude's local subagents",
        locate=named(r"\.claude/agent-memory-local"),
        find=in_repo(".claude/agent-memory-local"),
        private=True,
    ),
    _CLAUDE._replace(
        name="gemini-memory",
        title="Gemini's memory",
        locate=named(r"\.gemini/tmp/[^/]+/memory"),
        find=homes.gemini_folders,
        actor="gemini",
    ),
    Layout(
        "codex-memory",
        "Codex's memory",
        codex.folder_of,
        lambda _: [homes.codex_folder()],
        lambda folder: codex.memories(folder.pages, folder.target),
        actor="codex",
        private=True,
        files=codex.FILES,
    ),
    _CLAUDE,
    Layout(
        "adr",
        "Decision records",
        named("adrs?|decisions"),
        in_repo(*_ADR_FOLDERS),
        lambda folder: adr.decisions(folder.pages, folder.id_of, folder.shown),
        removable=False,
        files=adr.FILES,
    ),
    Layout(
        "memory-file",
        "MEMORY.md",
        lambda path: _itself(path) if indexed.is_index(path) else None,
        in_repo("memory.md"),
        each_page(statements),
    ),
)

ANY_FILE = Layout("markdown", "Markdown", _itself, in_repo(), each_page(statements))
"""Only for a file that is named: in a folder, most Markdown is not memory."""
