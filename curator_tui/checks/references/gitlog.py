"""Asking git what changed, with every hook for running or fetching something turned off."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from curator_tui import git

# A partial clone would otherwise download the old files that it lacks.
_INERT = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
_RAW = ("--raw", "-z", "--no-abbrev", "--no-color", "--no-ext-diff", "--no-textconv")
_LOG = ("log", "--date-order", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s")
_SUBJECT_LENGTH = 72


class Commit(NamedTuple):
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


class Change(NamedTuple):
    status: str
    path: str
    renamed_to: str | None = None
    old_blob: str = ""
    new_blob: str = ""


Changes = list[tuple[Commit, list[Change]]]


def fields(root: Path, *arguments: str) -> list[str] | None:
    output = git.run(root, *_INERT, *arguments)
    return None if output is None else output.decode(errors="replace").split("\0")


def is_shallow(root: Path) -> bool:
    return fields(root, "rev-parse", "--is-shallow-repository") == ["true\n"]


def log(root: Path, *arguments: str) -> Changes | None:
    """Newest first, or None when git fails."""
    output = fields(root, *_LOG, *_RAW, *arguments)
    return None if output is None else _parse(iter(output))[1:]


def staged(root: Path) -> list[Change]:
    output = fields(root, "diff-index", "--cached", "-M", *_RAW, "HEAD", "--")
    return _parse(iter(output or ()))[0][1]


def _parse(output: Iterator[str]) -> Changes:
    """The first item holds the changes that stand under no commit."""
    found: Changes = [(Commit(), [])]
    for field in output:
        field = field.lstrip("\n")
        if field.startswith(":"):
            *_, old, new, status = field.split()
            path = next(output)
            renamed_to = next(output) if status[0] in "RC" else None
            found[-1][1].append(Change(status[0], path, renamed_to, old, new))
        elif field:
            commit, _, subject = field.partition(" ")
            found.append((Commit(commit, subject), []))
    return found


def blobs(root: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The contents of those of these objects that git has."""
    wanted = [name for name in dict.fromkeys(names) if name.isprintable()]
    request = "".join(f"{name}\n" for name in wanted).encode()
    output = git.run(root, *_INERT, "cat-file", "--batch", stdin=request) or b""
    at = 0
    for name in wanted if output else ():
        end = output.index(b"\n", at)
        size, at = output[at:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            yield name, output[at : at + int(size)]
            at += int(size) + 1
