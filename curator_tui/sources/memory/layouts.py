"""The places in which agents and people keep Markdown memory, and how each is recognised."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from curator_tui.git import main_checkout
from curator_tui.instructions.agents.project_folders import (
    claude_memory,
    gemini_projects,
    settings_in,
)
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.names import LaneName
from curator_tui.sources.reading import files_in, head
from curator_tui.sources.records import Item, Row, Source, Target
from curator_tui.text.markdown import front_matter

Split = Literal[
    "statements", "topics", "lessons", "learnings", "jules", "indexed", "subagents", "codex", "adr"
]

CLAUDE_MEMORY = "claude-memory"
CLAUDE_TYPES: dict[str, Row] = {
    "user": {"lane": "preference", "source": "inferred"},
    "feedback": {"lane": "rule"},
    "project": {"lane": "fact", "domain": "project"},
    "reference": {"lane": "fact", "domain": "reference"},
}
"""What each `type` in the front matter of Claude's memory files becomes."""

_DEEPEST = 4
_INDEX = r"(?i)memory\.md"
_ADR_FOLDERS = [
    f"{above}{name}"
    for above in ("", "doc*/", "doc*/*/", "doc*/*/*/", "doc*/*/*/*/", "architecture/")
    for name in ("adr", "adrs", "decisions")
]


class MemoryLayout(NamedTuple):
    """One convention for keeping memory in Markdown, such as Serena's `.serena/memories`."""

    name: str
    title: str
    locate: Callable[[Path], Path | None]
    """The layout's folder or file, if a path is that or lies in it."""
    find: Callable[[Path], Iterable[Path]]
    """Where the repo at this root may have it."""
    split: Split
    """How `reader` cuts its files into memories."""
    lane: LaneName = "fact"
    """The lane of a memory that names none."""
    actor: str | None = None
    private: bool = False
    removable: bool = True
    files: str = ".*"
    """A pattern for the names of the Markdown files that hold memory."""
    status_files: str = "(?!)"
    """A pattern for those that only say how the work stands. They are read only when named."""
    index_file: str = "(?!)"
    """A pattern for the index. Importing that imports its whole folder."""

    @property
    def source(self) -> Source:
        return Source(
            *(self.name, self.title, self._recognise, self._read, self.find, self.private),
            is_markdown=True,
            removable=self.removable,
        )

    def files_at(self, top: Path) -> dict[Path, str]:
        """The memory files in the layout's folder, each with its path within that."""
        if not top.is_dir():
            return {top: top.name} if top.is_file() else {}
        found = (p for p in top.rglob("*.[mM][dD]") if p.is_file() and not p.is_symlink())
        names = {path: path.relative_to(top).as_posix() for path in sorted(found)}
        return {path: name for path, name in names.items() if re.fullmatch(self.files, name)}

    def _recognise(self, path: Path) -> bool:
        path = _absolute(path)
        if not (path.is_dir() or path.suffix.lower() == ".md") or not (top := self.locate(path)):
            return False
        # An empty folder counts, so that an import retires the memories that were in it.
        is_emptied = path == top and not self.private and path.is_dir() and not any(path.iterdir())
        return is_emptied or any(file.is_relative_to(path) for file in self.files_at(top))

    def _read(self, path: Path, target: Target) -> Iterator[Item]:
        from curator_tui.sources.memory.reader import read  # It loads the Markdown parser.

        return read(self, _absolute(path), target)


def _absolute(path: Path) -> Path:
    return path.absolute().parent.resolve() / path.name if path.is_file() else path.resolve()


def _named(pattern: str) -> Callable[[Path], Path | None]:
    """A `locate` that finds the folder or file, at or above a path, whose path ends so."""

    def locate(path: Path) -> Path | None:
        for place in (path, *path.parents[:_DEEPEST]):
            # A repo may itself be called "decisions", or lie in such a folder.
            if (place / ".git").exists():
                break
            if re.search(rf"(?i)/(?:{pattern})$", place.as_posix()):
                return place
        return None

    return locate


def _in_repo(*patterns: str) -> Callable[[Path], Iterator[Path]]:
    """A `find` for these globs, in any letter case. Links are skipped: they could lead anywhere."""

    def find(root: Path) -> Iterator[Path]:
        for pattern in patterns:
            caseless = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
            yield from (path for path in sorted(root.glob(caseless)) if path.resolve() == path)

    return find


def is_index(path: Path) -> bool:
    return path.name.lower() == "memory.md"


def _is_typed(path: Path) -> bool:
    """Whether its front matter is that of one of Claude's memories."""
    header = front_matter.read(head(path).splitlines()) if path.suffix.lower() == ".md" else {}
    return header.get("type", "").strip("\"'").lower() in CLAUDE_TYPES


def _locate_indexed(path: Path) -> Path | None:
    """The folder of Claude's memory files that a path is or lies in, but never a repo's root."""
    for folder in [path] if path.is_dir() else path.parents[:3]:
        files = files_in(folder, "*.[mM][dD]")
        has_index = any(map(is_index, files))
        has_git = (folder / ".git").exists()
        has_readme = "README" in {f.stem.upper() for f in files}
        is_named = folder.name == "memory" and not (has_git and has_readme)
        if is_named and (has_index or any(map(_is_typed, files))):
            return folder
        if has_git or has_readme:
            break
        if has_index and (folder == path or any(map(_is_typed, files))):
            return folder
    return path if _is_typed(path) else None


def _locate_codex(path: Path) -> Path | None:
    for folder in (path, *path.parents[:4]):
        if folder == _codex_folder() or (folder / "memory_summary.md").is_file():
            return folder
    return None


def _claude_folders(root: Path) -> list[Path]:
    home = AGENTS["claude"].home()
    # The committed settings are not asked, as a cloned repo could point them at any folder.
    files = (root / ".claude/settings.local.json", home / "settings.json")
    settings = (settings_in(file).get("automemorydirectory") for file in files)
    moved = next((value for value in settings if value is not None), None)
    if moved and isinstance(moved, str):
        return [root / os.path.expanduser(moved)]
    return claude_memory(home, root)


def _gemini_folders(root: Path) -> Iterator[Path]:
    """Gemini keeps a memory for each sub-folder and worktree that it was started in."""
    roots = {root, main_checkout(root)}
    for start, folder in gemini_projects(AGENTS["gemini"].home()):
        if any(map(start.is_relative_to, roots)):
            yield folder / "memory"


def _codex_folder() -> Path:
    return AGENTS["codex"].home() / "memories"


def _itself(path: Path) -> Path | None:
    return path if path.is_file() else None


_CLAUDE = MemoryLayout(
    CLAUDE_MEMORY,
    "Claude Code auto-memory",
    _locate_indexed,
    _claude_folders,
    "indexed",
    actor="claude",
    private=True,
    index_file=_INDEX,
)
_SUBAGENTS = MemoryLayout(
    "claude-agents",
    "Claude's subagents",
    _named(r"\.claude/agent-memory"),
    _in_repo(".claude/agent-memory"),
    "subagents",
    actor="claude",
    index_file=_INDEX,
)

# The first to recognise a path reads it, so those that go by a folder's name lead.
LAYOUTS = (
    MemoryLayout(
        "serena",
        "Serena",
        _named(r"\.serena/memories"),
        _in_repo(".serena/memories"),
        "topics",
    ),
    MemoryLayout(
        "memory-bank",
        "Memory bank",
        _named("memory[-_]bank"),
        _in_repo("memory[-_]bank", "docs/memory[-_]bank", ".*/memory[-_]bank", ".*/*/memory-bank"),
        "topics",
        status_files=r"(?i)(active[-_]?context|progress)\.md",
    ),
    MemoryLayout(
        "lessons",
        "Lessons",
        _named(r"tasks/lessons\.md"),
        _in_repo("tasks/lessons.md"),
        "lessons",
        lane="rule",
    ),
    MemoryLayout(
        "learnings",
        "Learnings",
        _named(r"\.learnings"),
        _in_repo(".learnings"),
        "learnings",
        files=r"(?i)(?!readme\.md).*",
        status_files=r"(?i)feature_requests\.md",
    ),
    MemoryLayout(
        "jules",
        "Jules",
        _named(r"\.jules"),
        _in_repo(".jules"),
        "jules",
        lane="heuristic",
    ),
    _CLAUDE._replace(
        name="claude-committed",
        title="Claude's repo memory",
        locate=_named(r"\.claude/memory"),
        find=_in_repo(".claude/memory"),
        private=False,
    ),
    _SUBAGENTS,
    _SUBAGENTS._replace(
        name="claude-agents-local",
        title="Claude's local subagents",
        locate=_named(r"\.claude/agent-memory-local"),
        find=_in_repo(".claude/agent-memory-local"),
        private=True,
    ),
    _CLAUDE._replace(
        name="gemini-memory",
        title="Gemini's memory",
        locate=_named(r"\.gemini/tmp/[^/]+/memory"),
        find=_gemini_folders,
        actor="gemini",
    ),
    MemoryLayout(
        "codex-memory",
        "Codex's memory",
        _locate_codex,
        lambda _: [_codex_folder()],
        "codex",
        actor="codex",
        private=True,
        # Its other files are the raw material that these were made from.
        files=r"(?i)memory(_summary)?\.md|extensions/ad_hoc/notes/.*",
    ),
    _CLAUDE,
    MemoryLayout(
        "adr",
        "Decision records",
        _named("adrs?|decisions"),
        _in_repo(*_ADR_FOLDERS),
        "adr",
        removable=False,
        files=r"(?i)(?!(.*/)?(readme|index|_\w*|(adr|[\W\d])*template)\.md$).*",
    ),
    MemoryLayout(
        "memory-file",
        "MEMORY.md",
        lambda path: _itself(path) if is_index(path) else None,
        _in_repo("memory.md"),
        "statements",
    ),
)

ANY_FILE = MemoryLayout("markdown", "Markdown", _itself, _in_repo(), "statements")
"""Any other Markdown file. It has to be named, as most Markdown in a folder is not memory."""
