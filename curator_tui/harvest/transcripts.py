"""Finding a repo's transcripts, and reading one from where the last harvest stopped.

A transcript is the repo's if it began in the repo, in a sub-folder or in a worktree.
"""

import contextlib
import hashlib
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, cast

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.file_names import real_path
from curator_tui.files import MEGABYTE, decode, encoding_of, read_limited
from curator_tui.harvest.events import (
    Event,
    JsonObject,
    UnknownRecordError,
    events_in,
    exported_events,
    is_exported,
    object_in,
    string_in,
)
from curator_tui.instructions.agents.project_folders import claude_slug, gemini_projects
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.store.places import root_of

_SUFFIXES = (".jsonl", ".jsonl.zst", ".json", ".txt")
_ROWS_BEFORE_A_MESSAGE = 200


def under(path: Path) -> list[Path]:
    """The files at a path that may be transcripts, of any project."""
    if path.is_file():
        return [path.absolute()]
    if not path.is_dir():
        raise CuratorError(f"{path} is not a transcript or a folder of them. Check the path.")
    return sorted(_files(path.absolute()))


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # Beside its transcripts, Claude Code keeps the output of tools.
        folders[:] = [name for name in folders if name not in (".git", "tool-results")]
        for name in names:
            is_candidate = name.lower().endswith(_SUFFIXES) and not name.endswith(".meta.json")
            if is_candidate and (file := Path(parent, name)).is_file():
                yield file


class _Checkouts:
    """A repo's folder in each of its worktrees."""

    def __init__(self, root: Path) -> None:
        self.roots = {root, *(Path(real_path(folder)) for _, folder in git.worktrees(root))}

    def holds(self, folder: object) -> bool:
        """Whether a folder is in one of them, and not in another repo that is nested there."""
        named = string_in(folder)
        if not os.path.isabs(named) or "\0" in named:
            return False
        real = Path(real_path(named))
        inside = [root for root in self.roots if real.is_relative_to(root)]
        nearest = Path(root_of(str(real), None))
        is_nested = nearest not in self.roots and os.path.exists(nearest / ".git")
        return any(not (is_nested and nearest.is_relative_to(root)) for root in inside)


_IsOurs = Callable[[_Checkouts, Path], bool]


def of_repo(root: Path, since: datetime | None) -> list[Path]:
    """This repo's transcripts that were written to since a time."""
    repo = _Checkouts(root)
    return sorted({path for path, is_ours in _candidates(repo, since) if is_ours(repo, path)})


def may_have_any(root: Path, since: datetime) -> bool:
    """A guess from names and dates alone, as transcripts are opened only when someone asks."""
    return any(_candidates(_Checkouts(root), since))


def _candidates(repo: _Checkouts, since: datetime | None) -> Iterator[tuple[Path, _IsOurs]]:
    for name, (find, is_ours) in _FINDERS.items():
        for path in find(AGENTS[name].home(), repo):
            with contextlib.suppress(OSError):
                if since is None or path.stat().st_mtime >= since.timestamp():
                    yield path, is_ours


def _claude_files(home: Path, repo: _Checkouts) -> Iterator[Path]:
    for root in repo.roots:
        yield from (home / "projects").glob(f"{claude_slug(root)}*/**/*.jsonl")


def _claude_began_in(repo: _Checkouts, path: Path) -> bool:
    """Ask the transcript itself, as `app-old` and `app/old` have the same slug."""
    rows = _first_records(path, _ROWS_BEFORE_A_MESSAGE)
    return repo.holds(next((row["cwd"] for row in rows if "cwd" in row), None))


def _codex_files(home: Path, _: _Checkouts) -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        for suffix in (".jsonl", ".jsonl.zst"):
            yield from (home / folder).rglob(f"rollout-*{suffix}")


def _codex_began_in(repo: _Checkouts, path: Path) -> bool:
    return any(
        repo.holds(object_in(row.get("payload")).get("cwd")) for row in _first_records(path, 1)
    )


def _gemini_files(home: Path, repo: _Checkouts) -> Iterator[Path]:
    # Older versions name a project's folder by the hash of its path.
    names = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in repo.roots}
    names |= {folder.name for start, folder in gemini_projects(home) if repo.holds(str(start))}
    for project in (home / "tmp").glob("*/"):
        if project.name in names:
            yield from _files(project / "chats")


_FINDERS: dict[str, tuple[Callable[[Path, _Checkouts], Iterator[Path]], _IsOurs]] = {
    "claude": (_claude_files, _claude_began_in),
    "codex": (_codex_files, _codex_began_in),
    "gemini": (_gemini_files, lambda _repo, _path: True),
}


# Reading

LONGEST_LINE = 16 * MEGABYTE
_LARGEST_DOCUMENT = 24
"""In megabytes, for the formats that have to be loaded whole."""


@dataclass
class Bookmark:
    """How far a transcript has been read, with counts of its records so far."""

    offset: int = 0
    """After the last whole line. It stays 0 for a file that is not written by appending."""
    known: int = 0
    unknown: int = 0
    broken: int = 0


def read_events(path: Path, mark: Bookmark, advance: Callable[[int], None]) -> Iterator[Event]:
    """The events after `mark`, which is moved along. `advance` is told of each step's bytes."""
    if _is_compressed(path):
        with _opened(path) as stream:
            yield from _by_line(stream, mark, lambda _: None)
        # The library gives nothing of a block that is cut short, and raises no error.
        if not (mark.known or mark.unknown or mark.broken):
            raise CuratorError(f"Cannot read {path}: it is empty, or was cut short.")
        mark.offset = 0
        advance(path.stat().st_size)
        return
    with path.open("rb") as stream:
        start = stream.read(64 * 1024)
        encoding = encoding_of(start)
        text = start[len(encoding.mark) :].decode(encoding.codec, "replace").lstrip()
        if encoding.codec == "utf-8" and not _must_be_read_whole(text):
            mark.offset = stream.seek(mark.offset or len(encoding.mark))
            yield from _by_line(stream, mark, advance)
            mark.offset = mark.offset if mark.known else 0
            return
    data = read_limited(path, _LARGEST_DOCUMENT, "a transcript that is not UTF-8 JSON lines")
    size, text = len(data), decode(data, str(path))[0]
    del data
    if is_exported(text[:65536].lstrip()):
        mark.known += 1
        lines = io.StringIO(text, newline=None)
        yield from exported_events(line.rstrip("\n").replace("\xa0", " ") for line in lines)
    elif _is_document(text[:100].lstrip()):
        yield from _events(text, mark)
    else:
        for line in io.StringIO(text, newline=None):
            yield from _events(line, mark)
    advance(size)


def _is_compressed(path: Path) -> bool:
    """Codex compresses its older transcripts."""
    return path.suffix.lower() == ".zst"


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with path.open("rb") as stream:
        if not _is_compressed(path):
            yield stream
            return
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        try:
            yield io.BufferedReader(cast("io.RawIOBase", reader))
        except zstandard.ZstdError as error:
            raise CuratorError(f"Cannot read {path}: {error}.") from None


def _is_document(start: str) -> bool:
    """Whether it is one indented JSON document, and not JSON lines."""
    return bool(re.match(r"\{\s*[\r\n]", start))


def _must_be_read_whole(start: str) -> bool:
    has_old_line_ends = "\r" in start and "\n" not in start
    return _is_document(start) or is_exported(start) or has_old_line_ends


def _by_line(stream: BinaryIO, mark: Bookmark, advance: Callable[[int], None]) -> Iterator[Event]:
    while line := stream.readline(LONGEST_LINE):
        size, broken = len(line), mark.broken
        if size < LONGEST_LINE:
            yield from _events(line.decode(errors="replace"), mark)
        else:
            mark.broken += 1
            while not line.endswith(b"\n") and (line := stream.readline(MEGABYTE)):
                size += len(line)
        # The agent may be in the middle of writing the last line.
        if line.endswith(b"\n") or mark.broken == broken:
            mark.offset += size
        advance(size)


def _events(text: str, mark: Bookmark) -> list[Event]:
    """The events of one JSON record, which is counted in `mark` as known, unknown or broken."""
    if text.isspace():
        return []
    try:
        if not isinstance(record := json.loads(text), dict):
            raise UnknownRecordError
        found = list(events_in(record))
    except UnknownRecordError:
        mark.unknown += 1
    except (ValueError, RecursionError):
        mark.broken += 1
    else:
        mark.known += 1
        return found
    return []


def _first_records(path: Path, most: int) -> Iterator[JsonObject]:
    """The first lines of a transcript, which say in which folder it began."""
    with contextlib.suppress(OSError, CuratorError), _opened(path) as stream:
        for _ in range(most):
            with contextlib.suppress(ValueError, RecursionError):
                yield object_in(json.loads(stream.readline(LONGEST_LINE)))
