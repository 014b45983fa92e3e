"""The list of Curator's caches, and the one way in which they go stale.

A cache file carries a stamp: Curator's version and the identity of its folder. It also records
the inputs that it was made from. It is ignored unless both still match, so neither another
version's file nor one that came with a clone is believed. `purge` and `doctor` walk `KINDS`.

The hook reads a cache after every tool call, so reading imports nothing else of Curator.
"""

import contextlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from curator_tui import __version__

FOLDER = "cache"
"""The folder of caches inside a store."""

Home = Literal["own store", "any store", "git folder", "local folder"]


class CacheKind:
    """One of Curator's caches: a SQLite file, a JSON file, or a folder of JSON files."""

    def __init__(self, name: str, home: Home) -> None:
        self.name = name
        self.home = home
        """Where it is. One in "any store" may quote the entries of every store."""


INDEX = CacheKind("index.sqlite", "own store")
VECTORS = CacheKind("vectors.sqlite", "own store")
SIGNALS = CacheKind("signals.json", "any store")
GUARDS = CacheKind("guards.json", "any store")
CHECKS = CacheKind("checks.json", "any store")
GIT_HISTORY = CacheKind("curator-lint", "git folder")
TRANSCRIPTS = CacheKind("transcripts", "local folder")
USER_NAME = CacheKind("curator-user.json", "git folder")
KINDS = (INDEX, VECTORS, SIGNALS, GUARDS, CHECKS, GIT_HISTORY, TRANSCRIPTS, USER_NAME)

_QUOTED_IN = "quoted-in"
"""In a store's cache folder: a pointer to each other cache folder that may quote its entries."""


def stamp(path: str | os.PathLike[str], *inputs: object) -> int:
    """The number that a cache file at this path must carry. It fits SQLite's `user_version`."""
    inode = os.stat(os.path.dirname(path)).st_ino
    return zlib.crc32(ascii((__version__, inode, inputs)).encode()) >> 1 or 1


class CacheFile:
    """A few JSON values on disk, valid while `inputs` are the same. Failures only cost time.

    The first line is the stamp. Each further line is a checksum and a value, so a reader can stop
    before a long one. Give a revision number among the inputs, and raise it when the code changes.
    """

    def __init__(self, path: str | os.PathLike[str], *inputs: object) -> None:
        self.path = os.fspath(path)
        self._inputs = ascii(inputs)

    def load(self, count: int) -> list[Any] | None:
        """The first `count` values. None if the file is missing, stale or damaged."""
        with contextlib.suppress(OSError, ValueError), open(self.path, "rb") as file:
            if file.readline() == self._heading() and _value(file.readline()) == self._inputs:
                return [_value(file.readline()) for _ in range(count)]
        return None

    def save(self, *values: object, quoting: Iterable[str | os.PathLike[str]] = ()) -> None:
        """`quoting` has the folders of the stores whose text the values may hold."""
        from pathlib import Path

        from curator_tui.files import write_atomically

        path = Path(self.path)
        with contextlib.suppress(OSError):
            # A link in a cloned repo could lead the write out of it.
            if path.parent.is_symlink() or path.parent.parent.is_symlink():
                return
            # A store's cache folder is made by its index, together with a `.gitignore`.
            if path.parent.name != FOLDER:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if all(_leave_pointer(store, str(path.parent)) for store in quoting):
                lines = (json.dumps(value).encode() for value in (self._inputs, *values))
                body = b"".join(b"%08x %b\n" % (zlib.crc32(line), line) for line in lines)
                write_atomically(path, self._heading() + body, durable=False)

    def condition(self) -> Literal["sound", "foreign", "damaged"]:
        """Whatever its inputs. A foreign file is from another version or another place."""
        try:
            with open(self.path, "rb") as file:
                if file.readline() != self._heading():
                    return "foreign"
                for line in file:
                    _value(line)
        except ValueError:
            return "damaged"
        return "sound"

    def _heading(self) -> bytes:
        return b"curator cache %08x\n" % stamp(self.path)


def _value(line: bytes) -> Any:
    text = line[9:].removesuffix(b"\n")
    if int(line[:8], 16) != zlib.crc32(text):
        raise ValueError("the checksum is wrong")
    return json.loads(text)


def _leave_pointer(store: str | os.PathLike[str], folder: str) -> bool:
    """Let a purge in `store` find the caches in `folder`, from any repo. False on failure."""
    if (own := os.path.join(store, FOLDER)) == folder:
        return True
    name = f"{zlib.crc32(os.fsencode(folder)):08x}.json"
    pointer = CacheFile(os.path.join(own, _QUOTED_IN, name))
    if pointer.load(1) != [folder] and os.path.isdir(own):
        pointer.save(folder)
    return pointer.load(1) == [folder]


def folders_quoting(store: str | os.PathLike[str]) -> Iterator[str]:
    """The cache folders, also of other repos and worktrees, that may quote this store."""
    pointers = os.path.join(store, FOLDER, _QUOTED_IN)
    for name in os.listdir(pointers) if os.path.isdir(pointers) else ():
        yield from CacheFile(os.path.join(pointers, name)).load(1) or ()
