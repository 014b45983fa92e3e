"""Finding a repo's instruction files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.file_names import name_on_disk
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.store.places import STORE_FOLDER
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.document import Document

_NEVER_ENTERED = {".git", STORE_FOLDER, "node_modules", ".venv"}


def repo_files(root: Path, *endings: str) -> list[str]:
    """The files with these endings, in any letter case, that `.gitignore` lets through."""
    patterns = [f":(icase)*{ending}" for ending in endings]
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    names = git.paths(root, *listing) if (root / ".git").exists() else None
    if names is None:
        wanted = tuple(ending.lower() for ending in endings)
        names = [name for name in _walk(root) if name.lower().endswith(wanted)]
    present = (name for name in set(names) if os.path.lexists(root / name))
    return sorted(name for name in present if _NEVER_ENTERED.isdisjoint(name.split("/")))


def instruction_files(root: Path) -> list[str]:
    """The repo's instruction files, nearest to the root first."""
    listed = repo_files(root, ".md", ".mdc", "rules")
    names = filter(kind_of, (_as_agents_spell_it(root, name) for name in listed))
    return sorted(names, key=lambda name: (name.count("/"), name.startswith("."), name))


def _as_agents_spell_it(root: Path, name: str) -> str:
    """The name as agents spell it: on a disk that ignores letter case, `agents.md` is AGENTS.md."""
    folder, slash, file = name.rpartition("/")
    usual = f"{folder}{slash}{file[:-3].upper()}.md"
    is_same_file = usual != name and kind_of(usual) and name_on_disk(root, usual) == name
    return usual if is_same_file else name


def skill_files(root: Path) -> list[str]:
    return [name for name in repo_files(root, "/SKILL.md") if skill_readers(root, name)]


def skill_readers(root: Path, name: str) -> list[Agent]:
    """The agents that find this SKILL.md in one of their folders, be it through a link."""
    real, skill = os.path.realpath(root / name), "/".join(name.split("/")[-2:])
    return [
        agent
        for agent in AGENTS.values()
        if any(os.path.realpath(root / folder / skill) == real for folder in agent.skill_folders)
    ]


def other_documents(disk: RepoFiles, instructions: Sequence[str]) -> list[str]:
    """Skills, and the documents that instruction files import. They get markers only on request."""
    imported = {other for name in instructions for other in disk.loaded_with(name)}
    public = set(repo_files(disk.root, ".md")) if imported - set(instructions) else set()
    return [*sorted((imported & public) - set(instructions)), *skill_files(disk.root)]


def personal_files() -> list[str]:
    """The instruction files in the agents' home folders."""
    paths = (path for agent in AGENTS.values() for path in agent.personal_files())
    return [str(path) for path in paths if path.is_file()]


def paths_of(name: str, document: Document) -> list[str]:
    """The globs that a file speaks for; empty for the whole repo."""
    kind = kind_of(name)
    folder = kind.folder if kind else ""
    try:
        globs = front_matter.globs(front_matter.read(document.lines))
    except CuratorError:
        globs = []
    return [folder + glob for glob in globs or (["**"] if folder else [])]


def is_on_request(name: str, document: Document) -> bool:
    """Whether it is loaded only when the agent, or the person, asks for it."""
    header = front_matter.read(document.lines)
    mode = header.get("inclusion", header.get("trigger", "")).strip("\"'").lower()
    if name.endswith(".mdc"):
        is_always = header.get("alwaysapply", "").strip("\"'").lower() == "true"
        return bool(header) and not (is_always or header.get("globs", "").strip("\"'[] "))
    return name.endswith("/SKILL.md") or mode in ("manual", "auto", "model_decision")


def _walk(root: Path) -> Iterator[str]:
    """The files that the ignore files let through, for a folder where git cannot be asked."""
    from pathspec import GitIgnoreSpec

    specs: dict[Path, GitIgnoreSpec] = {}

    def is_ignored(path: Path, slash: str = "") -> bool:
        return any(
            specs[folder].match_file(path.relative_to(folder).as_posix() + slash)
            for folder in path.parents
            if folder in specs
        )

    for current, folders, files in os.walk(root):
        here = Path(current)
        if (here / ".gitignore").is_file():
            rules = (here / ".gitignore").read_text(encoding="utf-8-sig", errors="replace")
            specs[here] = GitIgnoreSpec.from_lines(rules.splitlines())
        folders[:] = [
            name
            for name in folders
            if not (name in _NEVER_ENTERED or (here / name / ".git").exists())
            and not is_ignored(here / name, "/")
        ]
        for name in files:
            if not is_ignored(here / name):
                yield (here / name).relative_to(root).as_posix()
