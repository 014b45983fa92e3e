"""What an agent loads: the one place that works it out, for `loads`, render, lint and the hook.

An agent's declaration walks through its files in its own order and hands each to a `Loader`, which
reads them, follows their imports and records what is passed over.
"""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_instructions
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.strings import estimate_tokens, fingerprint, one_line, plural
from curator_tui.text.markdown import front_matter
from curator_tui.text.prose import without_code

# The report, which `curator loads` prints

_SHORTEST_REPEAT = 8


class LoadedFile(NamedTuple):
    """A file that an agent loads."""

    path: str
    bytes: int
    tokens: int
    imported_by: str | None
    when: str | None
    """The condition on which it loads; None if it always does."""
    text: str
    """As the model gets it: cut at any limit, and without what the agent strips."""


Cause = Literal["over-limit", "replaced", "not-read", "not-imported", "missing", "unreadable"]


class Hidden(NamedTuple):
    """A file that an agent passes over or cuts off."""

    path: str
    detail: str
    """A sentence that says so."""
    cause: Cause
    from_line: int | None = None
    """The first line that is lost, when the agent stops reading at a limit."""


class Repeat(NamedTuple):
    """A passage that reaches an agent more than once."""

    text: str
    files: list[str]


class Loads(NamedTuple):
    """What one agent loads, in its order, and what it passes over."""

    agent: Agent
    files: list[LoadedFile]
    hidden: list[Hidden]
    notes: list[str]
    memory: Sequence[LoadedFile] = ()
    """Those of the files that hold the agent's own notes."""

    @property
    def at_start(self) -> list[LoadedFile]:
        return [file for file in self.files if file.when is None]

    def paragraphs(self) -> Iterator[tuple[str, str]]:
        """Each passage of text, with the path of its file."""
        from curator_tui.text.markdown.blocks import blocks
        from curator_tui.text.markdown.document import split_lines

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
                # A rule for some paths has this prefix in AGENTS.md, but not in a rule file.
                bare = text.partition("`: ")[2] if text.startswith("In files matching") else text
                seen[fingerprint(bare)].append((path, text))
        paths = [file.path for file in self.files]
        return [
            Repeat(one_line(copies[0][1]), [path for path, _ in copies])
            for copies in seen.values()
            if len({path for path, _ in copies}) > 1 or paths.count(copies[0][0]) > 1
        ]

    def to_dict(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "bytes": sum(file.bytes for file in self.at_start),
            "tokens": sum(file.tokens for file in self.at_start),
            "files": [file._asdict() for file in self.files],
            "twice": [repeat._asdict() for repeat in self.repeats()],
            "hidden": [hidden._asdict() for hidden in self.hidden],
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
        hidden = [hidden.detail for hidden in self.hidden]
        sections = {"Arrives twice": repeats, "Hidden or cut off": hidden, "Notes": self.notes}
        for heading, rows in sections.items():
            lines += ["", heading, *(f"  {row}" for row in rows)] if rows else []
        return lines


# Making the report

Planned = Mapping[Path, bytes | None]
"""Contents that stand in for files on disk, by real path. None is a file to be deleted."""

_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\r?\n).)+?(?<!`)(?P=ticks)(?!`)"
_MOST_FILES = 500
"""Where an agent repeats imports, a few files that import each other could expand without end."""


def loads(
    agent: Agent,
    root: Path,
    folder: Path | None = None,
    *,
    planned: Planned | None = None,
    host: bool = True,
    subagent: str | None = None,
) -> Loads:
    """All that an agent loads when it starts in `folder`, or at the root.

    Without `host`, only the repo is read, so the result is the same on every machine. `subagent`
    is the type of a subagent, which gets a memory of its own in place of its parent's.
    """
    loader = Loader(agent, root, folder or root, planned or {}, host, subagent)
    agent.load(loader)
    instructions = len(loader.result.files)
    agent.load_memory(loader)
    report = loader.result
    loaded = {(root / file.path).resolve() for file in report.files}
    # A file that one route passes over may have arrived by another.
    hidden = [
        one
        for one in report.hidden
        if one.cause != "not-imported" or (root / one.path).resolve() not in loaded
    ]
    return report._replace(hidden=hidden, memory=report.files[instructions:])


def with_imports(
    path: Path, root: Path | None, agent: Agent | None = None, planned: Planned | None = None
) -> set[Path]:
    """The real paths of a file and of all that it imports, including what does not exist yet.

    Without `agent`, an import counts if any agent follows it. `root` is the repo that the file
    is in, or None for one of the user's own files.
    """
    top, found = root or Path(path.anchor), {_real(path)}
    for reader in [agent] if agent else AGENTS.values():
        if reader.import_depth:
            loader = Loader(reader, top, top, planned or {}, host=False)
            loader.load(path, depth=reader.import_depth)
            found |= loader.loaded | loader.missing
    return found


def _real(path: Path) -> Path:
    # Unlike `Path.resolve`, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _decoded(data: bytes) -> str:
    try:
        return decode(data, "")[0]
    except CuratorError:
        return data.decode(errors="replace")


def _is_in_indented_code(text: str, line: int) -> bool:
    """Whether a line is in an indented code block. It needs the slow parser, so ask it last."""
    lines = text.replace("\r", "").split("\n", line + 1)[: line + 1]
    if not lines[line].startswith(("    ", "\t")):
        return False
    from curator_tui.text.markdown.blocks import code_lines

    return line in code_lines(lines)


class Loader:
    """Follows one agent as it loads its files, and builds the report in `result`."""

    def __init__(
        self,
        agent: Agent,
        root: Path,
        start: Path,
        planned: Planned,
        host: bool,
        subagent: str | None = None,
    ) -> None:
        self.agent, self.root, self.start, self.subagent = agent, root, start, subagent
        self.host = host
        """Whether to look outside the repo as well."""
        self.in_repo = [f for f in (*reversed(start.parents), start) if f.is_relative_to(root)]
        """The folders from the repo's root down to the one in which the agent starts."""
        self.from_top = [*reversed(start.parents), start] if host else self.in_repo
        self.result = Loads(agent, [], [], [])
        self.loaded: set[Path] = set()
        self.missing: set[Path] = set()
        """Markdown files that are imported, but do not exist."""
        self._planned = planned
        self._excluded: Sequence[str] = ()
        self._why_excluded = ""

    # Looking at files

    def name(self, path: Path) -> str:
        """A path as the report shows it."""
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        home = Path.home()
        return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)

    def exists(self, path: Path) -> bool:
        if self.host and not self._planned:
            return os.path.isfile(path)
        real = _real(path)
        if not (self.host or real.is_relative_to(self.root)):
            return False
        return self._planned[real] is not None if real in self._planned else os.path.isfile(real)

    def read(self, path: Path) -> bytes:
        if self._planned and (planned := self._planned.get(_real(path))) is not None:
            return planned
        try:
            return read_instructions(path)
        except (CuratorError, OSError):
            self.hide(path, "unreadable", "is skipped: it is unreadable or over 4 MB")
            return b""

    def text(self, path: Path) -> str:
        return _decoded(self.read(path))

    def settings(self, path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
        """An agent's settings file, or nothing if it is absent or broken."""
        with contextlib.suppress(CuratorError, ValueError):
            if self.exists(path) and isinstance(found := parse(self.text(path)), dict):
                return found
        return {}

    # Recording what the agent does not get

    def hide(self, path: Path, cause: Cause, why: str, from_line: int | None = None) -> None:
        """Record that a file is passed over. `why` ends a sentence that starts with its name."""
        name = self.name(path)
        self.result.hidden.append(Hidden(name, f"{name} {why}.", cause, from_line))

    def hide_unless_loaded(self, path: Path, cause: Cause, why: str) -> None:
        if self.exists(path) and _real(path) not in self.loaded:
            self.hide(path, cause, why)

    def exclude(self, globs: Sequence[str], why: str) -> None:
        """From here on, hide the files whose whole path matches, instead of loading them."""
        self._excluded, self._why_excluded = globs, why

    # Loading

    def load(
        self,
        path: Path,
        *,
        depth: int = 0,
        when: str | None = None,
        cut_to: bytes | None = None,
        chain: tuple[Path, ...] = (),
    ) -> None:
        """Add a file if it exists, then what it imports, `depth` imports deep.

        `cut_to` is the start of the file, if the agent reads no more. `chain` holds the files
        through which this one was imported.
        """
        if not self.exists(path):
            return
        if not chain and any(fnmatchcase(path.as_posix(), glob) for glob in self._excluded):
            self.hide_unless_loaded(path, "not-read", self._why_excluded)
            return
        real = _real(path)
        repeats = chain and self.agent.imports.repeats and len(self.result.files) < _MOST_FILES
        if real in chain or (real in self.loaded and not repeats):
            return
        self.loaded.add(real)
        data = self.read(path) if cut_to is None else cut_to
        # A cut may fall inside a character.
        text = _decoded(data) if cut_to is None else data.decode("utf-8-sig", "ignore")
        text = self.agent.as_sent(text)
        importer = self.name(chain[-1]) if chain else None
        self.result.files.append(
            LoadedFile(self.name(path), len(data), estimate_tokens(text), importer, when, text)
        )
        for target in self._imports_in(path, text):
            self._follow(target, path, depth, (*chain, real))

    def load_rules(
        self,
        folder: Path,
        suffix: str,
        condition: Callable[[dict[str, str]], str | None] | None = None,
        *,
        depth: int = 0,
        link_refusal: Callable[["Loader", Path], str | None] | None = None,
    ) -> None:
        """Add a folder of rule files.

        `condition` says from a file's front matter when it loads, or None for always. The default
        is `for_globs`. `link_refusal` says why a link to a path is not followed.
        """
        if not (self.host or folder.is_relative_to(self.root)):
            return
        planned = (path for path in self._planned if path.is_relative_to(folder))
        on_disk = folder.rglob("*.md*") if os.path.isdir(folder) else ()
        for path in filter(self.exists, sorted({*on_disk, *planned})):
            if not path.name.endswith(suffix):
                why = f"is ignored: only {suffix} files are read there"
                self.hide_unless_loaded(path, "not-read", why)
            elif link_refusal and path.is_symlink() and (no := link_refusal(self, _real(path))):
                self.hide(path, "not-read", f"is a link that is not followed: {no}")
            else:
                header = front_matter.read(self.text(path).splitlines())
                self.load(path, when=(condition or self.for_globs)(header), depth=depth)

    @staticmethod
    def for_globs(header: dict[str, str]) -> str | None:
        """When a rule file with this front matter loads, or None if it names no paths."""
        globs = front_matter.globs(header)
        return f"for files matching {', '.join(globs)}" if globs else None

    def outside_repo(self, path: Path) -> str | None:
        """The refusal of the agents that import nothing from outside the repo."""
        return None if path.is_relative_to(self.root) else "it is outside the repo"

    def _imports_in(self, path: Path, text: str) -> list[Path]:
        """The files that a text imports: those that exist, and Markdown files that do not."""
        if "@" not in text:
            return []
        syntax, prose, found = self.agent.imports, without_code(text), []
        for match in re.finditer(f"(?s){_CODE_SPAN}|(?P<import>{syntax.pattern})", prose):
            if match["import"]:
                written = syntax.path(match[0][1:].replace("\0", ""))
                target = Path(os.path.normpath(path.parent / written))
                is_a_file = target.suffix == ".md" or self.exists(target)
                if is_a_file and not _is_in_indented_code(
                    text, prose.count("\n", 0, match.start())
                ):
                    found.append(target)
        return found

    def _follow(self, target: Path, importer: Path, depth: int, chain: tuple[Path, ...]) -> None:
        """Load an import, or record why the agent does not."""
        if not self.exists(target):
            if depth and target.is_relative_to(self.root):
                self.missing.add(_real(target))
                why = f"is imported by {self.name(importer)}, but does not exist"
                self.hide(target, "missing", why)
        elif refusal := self._refusal(target, depth, chain):
            why = f"is named in {self.name(importer)}, but {refusal}"
            self.hide_unless_loaded(target, "not-imported", why)
        else:
            self.load(target, depth=depth - 1, chain=chain)

    def _refusal(self, target: Path, depth: int, chain: tuple[Path, ...]) -> str | None:
        if not depth:
            is_nested = len(chain) > 1
            return "that is too many imports deep" if is_nested else "imports are not followed here"
        is_users_own = chain[0].is_relative_to(self.agent.home())
        return None if is_users_own else self.agent.imports.refusal(self, _real(target))
