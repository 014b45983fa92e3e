"""Reading git's history, and caching what was read.

Git is run offline, as a partial clone would otherwise download every old file that it lacks.
"""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.store.cache_files import GIT_HISTORY, CacheFile

REVISION = 3
"""Raise it after any change to what a reader of history returns."""

_SMALL_FILES = ("-c", "core.bigFileThreshold=512k")
_PLAIN = ("--no-ext-diff", "--no-textconv")
_RAW = ("--raw", "-z", "--no-abbrev", *_PLAIN)
_PATCH = ("--patch", "--unified=0", "--no-renames", "--no-prefix", *_PLAIN)
_LOG = ("log", "--date-order")
_COMMIT_START = b"\n\x01"
_SUBJECT_LENGTH = 72
_MOST_UNREADABLE_COMMITS = 20


class GitRefusedError(CuratorError):
    """There is a repo, and git cannot or will not read it."""


class Commit(NamedTuple):
    """A commit, which prints as it is cited in a finding."""

    id: str | None = None
    """None for what is not committed yet."""
    subject: str = ""

    def __str__(self) -> str:
        if self.id is None:
            return "the work tree (not committed yet)"
        subject = "".join(filter(str.isprintable, self.subject))
        if len(subject) > _SUBJECT_LENGTH:
            subject = subject[: _SUBJECT_LENGTH - 1] + "…"
        return f'{self.id[:7]} ("{subject}")'


class ChangedFile(NamedTuple):
    """One file that a commit added, deleted, modified or renamed."""

    status: str
    path: str
    renamed_to: str | None = None
    old_blob: str = ""
    new_blob: str = ""
    kept: int = 0
    """How much of a renamed file stayed the same, in percent."""


Log = list[tuple[Commit, list[ChangedFile]]]


def run(root: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None when it fails."""
    return git.run(root, *_SMALL_FILES, *arguments, stdin=stdin, offline=True)


def required(root: Path, *arguments: str) -> list[str]:
    """Git's NUL-separated output. A failure is an error, as every claim would otherwise pass."""
    try:
        return _fields(git.output(root, *arguments, offline=True))
    except git.GitError as error:
        raise GitRefusedError(
            f"Nothing was checked, as git cannot read this repo: {error}"
        ) from error


def staged(root: Path) -> list[ChangedFile]:
    output = run(root, "diff-index", "--cached", "-M", *_RAW, "HEAD", "--")
    return _parse(iter(_fields(output or b"")))[0][1]


def staged_patch(root: Path, pathspecs: Iterable[str]) -> bytes:
    return run(root, "diff-index", "--cached", *_PATCH, "HEAD", "--", *pathspecs) or b""


def _records(process: Popen[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    while process.stdout and (chunk := process.stdout.read(1 << 20)):
        searched = max(len(pending) - 1, 0)
        pending += chunk
        if (end := pending.rfind(_COMMIT_START, searched)) > 0:
            yield from bytes(pending[:end]).split(_COMMIT_START)[1:]
            del pending[:end]
    yield from bytes(pending).split(_COMMIT_START)[1:]


def _fields(output: bytes) -> list[str]:
    return output.decode(errors="replace").split("\0")


def _parse(output: Iterator[str]) -> Log:
    """The first item holds the changes that stand under no commit."""
    found: Log = [(Commit(), [])]
    for field in output:
        field = field.lstrip("\n")
        if field.startswith(":"):
            *_, old, new, status = field.split()
            path = next(output)
            renamed_to = next(output) if status[0] in "RC" else None
            found[-1][1].append(
                ChangedFile(status[0], path, renamed_to, old, new, int(status[1:] or 0))
            )
        elif field:
            commit, _, subject = field.partition(" ")
            found.append((Commit(commit, subject), []))
    return found


def blobs(root: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The contents of those of these objects that git has."""
    wanted = [name for name in dict.fromkeys(names) if name.isprintable()]
    request = "".join(f"{name}\n" for name in wanted).encode()
    output = (wanted and run(root, "cat-file", "--batch", stdin=request)) or b""
    at = 0
    for name in wanted if output else ():
        end = output.index(b"\n", at)
        size, at = output[at:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            yield name, output[at : at + int(size)]
            at += int(size) + 1


Rows = Sequence[Sequence[str]]
Records = list[tuple[Commit, Rows]]
"""What each commit took away, newest first."""

_UNSAVED: dict[str, tuple[tuple[str, str], Records]] = {}
"""By cache file, what this process read while it was not to write, and at which commits."""


class HistoryReader:
    """Reads history, and keeps what it finds in the git folder so that each commit is read once.

    What was read only in part, as in a partial clone, is used and not kept.
    """

    def __init__(self, root: Path, *, may_write: bool = True) -> None:
        self._root, self._may_write = root, may_write
        self._failures = 0
        self.gaps: list[str] = []
        """The topics that could not be read in full."""

    @cached_property
    def _head(self) -> str:
        return git.text(self._root, "rev-parse", "--verify", "HEAD")

    @cached_property
    def _cut_off_at(self) -> str:
        """The commits at which a shallow clone ends. Fetching more changes them, and not HEAD."""
        folder = git.common_folder(self._root)
        with contextlib.suppress(OSError):
            return (folder / "shallow").read_text("ascii", "replace") if folder else ""
        return ""

    @property
    def is_shallow(self) -> bool:
        return bool(self._cut_off_at)

    def records(self, topic: str, read: Callable[[str], Iterable[tuple[Commit, Rows]]]) -> Records:
        """What history says on a topic. `read` is given the revisions that the cache lacks."""
        folder = git.git_folder(self._root)
        if not self._head or folder is None:
            return []
        file = CacheFile(folder / GIT_HISTORY.name / f"{topic}.json", REVISION, self._cut_off_at)
        if (unsaved := _UNSAVED.get(file.path)) and unsaved[0] == (self._head, self._cut_off_at):
            if self._may_write:
                _UNSAVED.pop(file.path, None)
                file.save(self._head, unsaved[1])
            return unsaved[1]
        last, saved = file.load(2) or ("", [])
        known = [(Commit(*commit), rows) for commit, rows in saved]
        if last == self._head:
            return known
        if last and run(self._root, "merge-base", "--is-ancestor", last, self._head) == b"":
            revisions = f"{last}..{self._head}"
        else:
            revisions, known = self._head, []
        failures = self._failures
        records = [(commit, rows) for commit, rows in read(revisions) if rows] + known
        if self._failures > failures:
            self.gaps.append(topic)
        elif self._may_write:
            file.save(self._head, records)
        else:
            _UNSAVED[file.path] = ((self._head, self._cut_off_at), records)
        return records

    def log(self, *arguments: str) -> Log | None:
        """Newest first, or None when git fails."""
        output = run(self._root, *_LOG, "--format=%H %s", *_RAW, *arguments)
        self._failures += output is None
        return None if output is None else _parse(iter(_fields(output)))[1:]

    def blobs(self, names: Collection[str]) -> dict[str, bytes]:
        found = dict(blobs(self._root, names))
        self._failures += len(found) < len(names)
        return found

    def patches(self, revisions: str, pathspecs: Iterable[str]) -> Iterator[tuple[Commit, bytes]]:
        """Each commit's diff as git prints it, newest first. The caller may stop at any point."""
        listing = (*_SMALL_FILES, *_LOG, "--format=%n%x01%H %s", *_PATCH)
        seen = 0
        for _ in range(_MOST_UNREADABLE_COMMITS):
            arguments = (*listing, f"--skip={seen}", revisions, "--", *pathspecs)
            with git.start(self._root, *arguments, offline=True, quiet=True) as process:
                for record in _records(process):
                    seen += 1
                    title, _, patch = record.partition(b"\n")
                    commit, _, subject = title.decode(errors="replace").partition(" ")
                    yield Commit(commit, subject), patch
            if process.returncode == 0:
                return
            # Git stops at a file that this clone lacks, so go on with the commit after it.
            self._failures += 1
            seen += 1
