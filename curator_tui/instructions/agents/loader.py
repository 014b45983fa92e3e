"""Following an agent as it loads its files, starting in some folder."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_instructions
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.loads import Cause, Hidden, LoadedFile, Loads
from curator_tui.model.strings import estimate_tokens
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.document import split_lines
from curator_tui.text.markdown.imports import IMPORT, replace_in_prose


def for_globs(header: dict[str, str]) -> str | None:
    globs = front_matter.globs(header)
    return f"for files matching {', '.join(globs)}" if globs else None


class ImportRules(NamedTuple):
    """How an agent reads `@path`. No two agree."""

    pattern: str = IMPORT
    """Matches from the `@` to the end of the path."""
    path: Callable[[str], str] = lambda written: written.rstrip(".,;:!?)")
    """The path that such a match means, without the `@`."""
    repeat: bool = False
    """A file is expanded again when a second one imports it."""
    refusal: Callable[[Path], str | None] = lambda _: None
    """Why a file of the repo may not import this one."""


class Loader:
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
        self.start = folder
        self.imports = ImportRules()
        self.as_sent: Callable[[str], str] = str
        """What the agent makes of a file's text before it sends it."""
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
            return planned or read_instructions(path)
        except (CuratorError, OSError):
            self.hide(path, "unreadable", "is skipped: it is unreadable or over 4 MB")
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

    def hide(self, path: Path, cause: Cause, why: str, from_line: int | None = None) -> None:
        name = self.name(path)
        self.result.hidden.append(Hidden(name, f"{name} {why}.", cause, from_line))

    def hide_unless_loaded(self, path: Path, cause: Cause, why: str) -> None:
        if self.exists(path) and Path(os.path.realpath(path)) not in self._loaded:
            self.hide(path, cause, why)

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
        again = bool(chain) and self.imports.repeat and len(self.result.files) < 500
        if not self.exists(path) or real in chain or (real in self._loaded and not again):
            return
        self._loaded.add(real)
        data = self.read(path)[:limit]
        text = self.as_sent(self._text(data) if limit is None else data.decode(errors="ignore"))
        source = self.name(chain[-1]) if chain else None
        self.result.files.append(
            LoadedFile(self.name(path), len(data), estimate_tokens(text), source, when, text)
        )
        is_users_own = (chain or [real])[0].is_relative_to(self.result.agent.home())
        for written in self._imported(text):
            target = Path(os.path.normpath(path.parent / written.replace("\0", "")))
            if not self.exists(target):
                if depth and target.suffix == ".md" and target.is_relative_to(self.root):
                    why = f"is imported by {self.name(path)}, but does not exist"
                    self.hide(target, "missing", why)
            elif refusal := self._refusal(target, depth, bool(chain), is_users_own):
                why = f"is named in {self.name(path)}, but {refusal}"
                self.hide_unless_loaded(target, "not-imported", why)
            else:
                self.load(target, depth=depth - 1, chain=(*chain, real))

    def _imported(self, text: str) -> list[str]:
        found: list[str] = []

        def note(match: str) -> str:
            found.append(self.imports.path(match[1:]))
            return match

        if "@" in text:
            replace_in_prose(split_lines(text), self.imports.pattern, note)
        return found

    def _refusal(self, target: Path, depth: int, is_nested: bool, is_users_own: bool) -> str | None:
        if not depth:
            return "that is too many imports deep" if is_nested else "imports are not followed here"
        return None if is_users_own else self.imports.refusal(target.resolve())

    def outside_repo(self, path: Path) -> str | None:
        return None if path.is_relative_to(self.root) else "it is outside the repo"

    def load_rules(
        self,
        folder: Path,
        suffix: str,
        condition: Callable[[dict[str, str]], str | None] = for_globs,
        refusal: Callable[[Path], str | None] = lambda _: None,
    ) -> None:
        """`condition` says from its front matter when a file loads; None means always."""
        planned = (path for path in self._planned if path.is_relative_to(folder))
        looked_at = self.host or folder.is_relative_to(self.root)
        for path in sorted({*folder.rglob("*.md*"), *planned}) if looked_at else ():
            if not path.name.endswith(suffix):
                self.hide_unless_loaded(
                    path, "not-read", f"is ignored: only {suffix} files are read there"
                )
            elif self.exists(path) and path.is_symlink() and (why := refusal(path.resolve())):
                self.hide(path, "not-read", f"is a link that is not followed: {why}")
            elif self.exists(path):
                header = front_matter.read(split_lines(self._text(self.read(path))))
                self.load(path, when=condition(header), depth=self.result.agent.import_depth)


def loads(
    agent: Agent,
    root: Path,
    folder: Path | None = None,
    *,
    planned: Mapping[Path, bytes | None] | None = None,
    host: bool = True,
) -> Loads:
    """`planned` stands in for files on disk. Without `host`, only the repo is read."""
    loader = Loader(agent, root, folder or root, planned or {}, host)
    agent.load(loader)
    loaded = {(root / file.path).resolve() for file in loader.result.files}
    # A file that one route passes over may have arrived by another.
    loader.result.hidden = [
        hidden
        for hidden in loader.result.hidden
        if hidden.cause != "not-imported" or (root / hidden.path).resolve() not in loaded
    ]
    return loader.result
