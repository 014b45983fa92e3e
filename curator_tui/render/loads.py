"""What an agent will load when it starts in a folder."""

import contextlib
import os
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.markup import front_matter
from curator_tui.markup.blocks import blocks
from curator_tui.markup.document import split_lines
from curator_tui.markup.imports import imports
from curator_tui.model.text import estimate_tokens, fingerprint, from_json, one_line, plural
from curator_tui.render.agents import AGENTS, COMMON_FILE, Agent
from curator_tui.render.sites import MAX_FILE_MEGABYTES

_SHORTEST_REPEAT = 8


class LoadedFile(NamedTuple):
    path: str
    bytes: int
    tokens: int
    imported_by: str | None
    when: str | None
    """The condition on which it loads; None if it always does."""
    text: str


class Repeat(NamedTuple):
    text: str
    files: list[str]


@dataclass
class Loads:
    agent: Agent
    files: list[LoadedFile] = field(default_factory=list)
    hidden: list[tuple[str, str]] = field(default_factory=list)
    """Files that are passed over or cut off, each with a sentence that says so."""
    notes: list[str] = field(default_factory=list)

    @property
    def at_start(self) -> list[LoadedFile]:
        return [file for file in self.files if file.when is None]

    def paragraphs(self) -> Iterator[tuple[str, str]]:
        for file in self.files:
            lines = split_lines(file.text)
            lines = lines[front_matter.length(lines) :]
            for block in blocks(lines):
                text = "\n".join(lines[block.start : block.end]).strip().lstrip("-*+ ")
                if block.kind not in ("heading", "divider", "html") and not text.startswith("@"):
                    yield file.path, text

    def repeats(self) -> list[Repeat]:
        seen: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path, text in self.paragraphs():
            if len(text) >= _SHORTEST_REPEAT:
                # A rule for some paths says so in one file, and not in a file for those paths.
                bare = text.partition("`: ")[2] if text.startswith("In files matching") else text
                seen[fingerprint(bare)].append((path, text))
        paths = [file.path for file in self.files]
        return [
            Repeat(one_line(copies[0][1]), [path for path, _ in copies])
            for copies in seen.values()
            if len({path for path, _ in copies}) > 1 or paths.count(copies[0][0]) > 1
        ]

    def public(self) -> dict[str, Any]:
        return {
            "agent": self.agent.name,
            "bytes": sum(file.bytes for file in self.at_start),
            "tokens": sum(file.tokens for file in self.at_start),
            "files": [file._asdict() for file in self.files],
            "twice": [repeat._asdict() for repeat in self.repeats()],
            "hidden": [{"path": path, "detail": detail} for path, detail in self.hidden],
            "notes": self.notes,
        }

    def summary(self) -> list[str]:
        """The report as lines of plain text."""
        lines = [f"{'bytes':>8} {'tokens':>7}  file, in load order"]
        for file in self.files:
            how = f", imported by {file.imported_by}" if file.imported_by else ""
            when = f" ({file.when})" if file.when else ""
            lines.append(f"{file.bytes:>8,} {file.tokens:>7,}  {file.path}{how}{when}")
        totals = (sum(f.bytes for f in self.at_start), sum(f.tokens for f in self.at_start))
        lines.append("{:>8,} {:>7,}  in every prompt (tokens are estimated)".format(*totals))
        repeats = [f"{one_line(r.text, 60)} ({', '.join(r.files)})" for r in self.repeats()]
        if len(repeats) > 10:
            repeats[10:] = [f"and {plural(len(repeats) - 10, 'more passage')}"]
        hidden = [detail for _, detail in self.hidden]
        sections = {"Arrives twice": repeats, "Hidden or cut off": hidden, "Notes": self.notes}
        for heading, rows in sections.items():
            lines += ["", heading, *(f"  {row}" for row in rows)] if rows else []
        return lines


class _Loader:
    def __init__(
        self,
        agent: Agent,
        root: Path,
        folder: Path,
        planned: Mapping[Path, bytes | None],
        host: bool,
    ) -> None:
        self.result = Loads(agent)
        self.root = root
        self.host = host
        """Whether to look outside the repo as well."""
        self.in_repo = [f for f in (*reversed(folder.parents), folder) if f.is_relative_to(root)]
        self.from_top = [*reversed(folder.parents), folder] if host else self.in_repo
        self._planned = planned
        self._loaded: set[Path] = set()

    def name(self, path: Path) -> str:
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        home = Path.home()
        return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)

    def exists(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if not (self.host or real.is_relative_to(self.root)):
            return False
        return self._planned[real] is not None if real in self._planned else os.path.isfile(real)

    def read(self, path: Path) -> bytes:
        planned = self._planned.get(Path(os.path.realpath(path)))
        try:
            return planned or read_limited(path, MAX_FILE_MEGABYTES, "an instruction file")
        except (CuratorError, OSError):
            self.hide(path, "is skipped: it is unreadable or over 4 MB")
            return b""

    def settings(self, path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
        with contextlib.suppress(CuratorError, ValueError):
            if self.exists(path) and isinstance(found := parse(self._text(self.read(path))), dict):
                return found
        return {}

    def _text(self, data: bytes) -> str:
        try:
            return decode(data, "")[0]
        except CuratorError:
            return data.decode(errors="replace")

    def hide(self, path: Path, why: str) -> None:
        self.result.hidden.append((self.name(path), f"{self.name(path)} {why}."))

    def hide_unless_loaded(self, path: Path, why: str) -> None:
        if self.exists(path) and Path(os.path.realpath(path)) not in self._loaded:
            self.hide(path, why)

    def load(
        self,
        path: Path,
        *,
        depth: int = 0,
        when: str | None = None,
        limit: int | None = None,
        chain: tuple[Path, ...] = (),
    ) -> None:
        """Add a file if it exists, then what it imports, `depth` hops deep."""
        real = Path(os.path.realpath(path))
        # Only Gemini expands a file again when a second one imports it.
        again = bool(chain) and self.result.agent.name == "gemini" and len(self.result.files) < 500
        if not self.exists(path) or real in chain or (real in self._loaded and not again):
            return
        self._loaded.add(real)
        data = self.read(path)[:limit]
        text = self._text(data) if limit is None else data.decode(errors="ignore")
        source = self.name(chain[-1]) if chain else None
        self.result.files.append(
            LoadedFile(self.name(path), len(data), estimate_tokens(text), source, when, text)
        )
        for written in imports(split_lines(text)):
            target = path.parent / os.path.expanduser(written.rstrip(".,;:!?)").replace("\0", ""))
            target = Path(os.path.normpath(target))
            if self.exists(target) and depth:
                self.load(target, depth=depth - 1, when=when, chain=(*chain, real))
            elif self.exists(target):
                why = "that is too many imports deep" if chain else "imports are not followed here"
                self.hide_unless_loaded(target, f"is named in {self.name(path)}, but {why}")
            elif depth and target.suffix == ".md" and target.is_relative_to(self.root):
                self.hide(target, f"is imported by {self.name(path)}, but does not exist")

    def load_rules(
        self, folder: Path, suffix: str, condition: Callable[[dict[str, str]], str | None]
    ) -> None:
        planned = (path for path in self._planned if path.is_relative_to(folder))
        looked_at = self.host or folder.is_relative_to(self.root)
        for path in sorted({*folder.rglob("*.md*"), *planned}) if looked_at else ():
            if not path.name.endswith(suffix):
                self.hide_unless_loaded(path, f"is ignored: only {suffix} files are read there")
            elif self.exists(path):
                header = front_matter.read(split_lines(self._text(self.read(path))))
                self.load(path, when=condition(header), depth=self.result.agent.import_depth)


def _for_globs(header: dict[str, str]) -> str | None:
    globs = front_matter.globs(header)
    return f"for files matching {', '.join(globs)}" if globs else None


def _claude(loader: _Loader, agent: Agent) -> None:
    home, depth = agent.home(), agent.import_depth
    loader.load(home / agent.home_file, depth=depth)
    loader.load_rules(home / "rules", ".md", _for_globs)
    names = (*agent.main_files, "CLAUDE.local.md")
    own = [
        path
        for folder in loader.from_top
        for name in names
        if loader.exists(path := folder / name) and path != Path.home() / ".claude/CLAUDE.md"
    ]
    for folder in loader.from_top:
        for path in (folder / name for name in (names if own else [COMMON_FILE])):
            loader.load(path, depth=depth)
        loader.load_rules(folder / ".claude/rules", ".md", _for_globs)
    for folder in loader.in_repo if own else ():
        why = f"is hidden by {loader.name(own[-1])}; a line `@AGENTS.md` would import it"
        loader.hide_unless_loaded(folder / COMMON_FILE, why)
    if not own and loader.result.files:
        loader.result.notes.append("Older versions of Claude Code do not read AGENTS.md.")


def _codex(loader: _Loader, agent: Agent) -> None:
    settings = loader.settings(agent.home() / "config.toml", tomllib.loads)
    limit = settings.get("project_doc_max_bytes")
    left = cap = limit if isinstance(limit, int) else agent.byte_limit or 0
    fallbacks = settings.get("project_doc_fallback_filenames")
    names = ["AGENTS.override.md", COMMON_FILE]
    for folder in (agent.home(), *loader.in_repo):
        is_home = folder not in loader.in_repo
        extra = map(str, fallbacks) if isinstance(fallbacks, list) and not is_home else ()
        found = [folder / name for name in (*names, *extra) if loader.exists(folder / name)]
        found = [path for path in found if not is_home or loader.read(path).strip()]
        for path in found[1:2]:
            loader.hide(path, f"is not seen by Codex: {found[0].name} replaces it")
        for path in found[:1]:
            data = loader.read(path)
            if is_home or left > 0:
                loader.load(path, limit=len(data) if is_home else left)
            if not is_home and len(data) > left:
                line = data[: max(left, 0)].count(b"\n")
                start = one_line(data.split(b"\n")[line].decode(errors="replace"), 40)
                loader.hide(
                    path,
                    f'is not seen by Codex from line {line + 1} ("{start}") on: its last'
                    f" {len(data) - max(left, 0):,} bytes pass the limit of {cap:,}",
                )
            left -= 0 if is_home else len(data)


def _gemini(loader: _Loader, agent: Agent) -> None:
    names = list(agent.main_files)
    for folder in (agent.home(), loader.root / ".gemini"):
        context = loader.settings(folder / "settings.json", from_json).get("context")
        if named := isinstance(context, dict) and context.get("fileName"):
            names = [str(name) for name in (named if isinstance(named, list) else [named])]
    for folder in (agent.home(), *loader.in_repo):
        for name in names:
            loader.load(folder / name, depth=agent.import_depth)
    for folder in loader.in_repo:
        for name in (COMMON_FILE, *agent.main_files):
            why = "is not read: it is neither imported nor named in context.fileName"
            loader.hide_unless_loaded(folder / name, why)


def _cursor(loader: _Loader, _: Agent) -> None:
    def condition(header: dict[str, str]) -> str | None:
        if header.get("alwaysapply", "").lower() == "true":
            return None
        asked = "when the agent asks for it" if header.get("description") else "when mentioned"
        return _for_globs(header) or ("for any file" if header.get("globs") else asked)

    loader.load(loader.root / ".cursorrules")
    for folder in loader.in_repo:
        loader.load_rules(folder / ".cursor/rules", ".mdc", condition)
        loader.load(folder / COMMON_FILE)
    if loader.exists(loader.root / "CLAUDE.md"):
        loader.result.notes.append("Cursor may read CLAUDE.md too. That is unconfirmed.")


def _copilot(loader: _Loader, agent: Agent) -> None:
    loader.load(agent.home() / agent.home_file)
    loader.load_rules(agent.home() / "instructions", ".instructions.md", _for_globs)
    for folder in loader.in_repo:
        for name in (".github/copilot-instructions.md", COMMON_FILE, "CLAUDE.md", "GEMINI.md"):
            path = folder / name
            copies = {file.text for file in loader.result.files}
            if loader.exists(path) and loader.read(path).decode(errors="replace") not in copies:
                loader.load(path, depth=0 if name == "GEMINI.md" else 4)
        loader.load_rules(folder / ".github/instructions", ".instructions.md", _for_globs)
    loader.result.notes.append("This is Copilot's command line; its editors may differ.")


_LOADERS = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "cursor": _cursor,
    "copilot": _copilot,
}


def loads(
    agent: str,
    root: Path,
    folder: Path | None = None,
    *,
    planned: Mapping[Path, bytes | None] | None = None,
    host: bool = True,
) -> Loads:
    """`planned` stands in for files on disk. Without `host`, only the repo is read."""
    loader = _Loader(AGENTS[agent], root, folder or root, planned or {}, host)
    _LOADERS[agent](loader, AGENTS[agent])
    return loader.result
