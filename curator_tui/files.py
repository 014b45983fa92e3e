"""Reading and writing files.

`decode` reads text in the encoding that a person saved it in. `rewrite_files` is the only writer
of files that belong to the user or to another tool. `write_atomically` is for Curator's own files.
"""

import codecs
import contextlib
import os
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.file_names import real_path

MEGABYTE = 1024 * 1024
TEMP_SUFFIX = ".curator-tmp"
_RETRY_SECONDS = (0.01, 0.05, 0.1, 0.3, 0.5)

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Encoding(NamedTuple):
    """How a text file was saved: its codec, and the byte order mark that it starts with."""

    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def decode(data: bytes, name: str) -> tuple[str, Encoding]:
    """Return the text and an encoding that gives the same bytes back.

    No detection library is used, as they misread short files. Latin-1 accepts any bytes, so only a
    file that belies its own byte order mark is refused.
    """
    likeliest = encoding_of(data)
    others = () if likeliest.mark else map(Encoding, ("utf-8", "cp1252", "latin-1"))
    for encoding in (likeliest, *others):
        with contextlib.suppress(UnicodeDecodeError):
            return data[len(encoding.mark) :].decode(encoding.codec), encoding
    raise CuratorError(f"{name} is not valid {likeliest.codec} text. Save it as UTF-8.")


def encoding_of(start: bytes) -> Encoding:
    """The likeliest encoding of a file, going by its first bytes."""
    for mark, codec in _MARKS:
        if start.startswith(mark):
            return Encoding(codec, mark)
    # UTF-16 has a zero byte in each ASCII character, and other text has none.
    even, odd = start[:4096:2].count(0), start[1:4096:2].count(0)
    if max(even, odd) * 8 > len(start[:4096]):
        return Encoding("utf-16-le" if odd > even else "utf-16-be")
    return Encoding()


def read_limited(path: Path | str, megabytes: int, what: str) -> bytes:
    """Read a file, refusing an oversized one before it is loaded."""
    limit = megabytes * MEGABYTE
    with open(path, "rb") as stream:
        status = os.fstat(stream.fileno())
        if status.st_size <= limit:
            # A pipe or device reports no size, so the read is bounded too.
            data = stream.read() if stat.S_ISREG(status.st_mode) else stream.read(limit + 1)
            if len(data) <= limit:
                return data
    raise CuratorError(f"{path} is over the limit of {megabytes} MB for {what}. Split it.")


def read_instructions(path: Path) -> bytes:
    return read_limited(path, 4, "an instruction file")


def text_or_nothing(path: Path) -> str:
    """A file's text, or an empty string if it cannot be read."""
    with contextlib.suppress(CuratorError, OSError):
        return decode(read_instructions(path), str(path))[0] if path.is_file() else ""
    return ""


def _temp_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(6).hex()}{TEMP_SUFFIX}")


@contextlib.contextmanager
def _written_beside(
    path: Path, data: bytes, *, durable: bool = True, mode: int | None = None
) -> Iterator[Path]:
    """Put `data` on disk beside `path`, with its mode, ready to be renamed over it."""
    temp = _temp_beside(path)
    try:
        try:
            with temp.open("xb") as stream:
                if path.exists():
                    temp.chmod(path.stat().st_mode)
                elif mode is not None:
                    temp.chmod(mode)
                stream.write(data)
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        yield temp
    finally:
        with contextlib.suppress(OSError):
            temp.unlink()


def _rename_over(temp: Path, path: Path) -> None:
    """Rename a file over another, trying again for a second.

    Windows refuses while a file is open, and editors and virus scanners open one briefly.
    """
    for pause in _RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            temp.replace(path)
            return
        time.sleep(pause)
    try:
        temp.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Leave either the old file or the whole new one, whenever the process dies.

    `durable` makes that hold through a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with _written_beside(path, data, durable=durable) as temp:
        _rename_over(temp, path)
    if not durable:
        return
    # Makes the rename durable. Windows cannot open a folder, and does not need to.
    with contextlib.suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class Rewrite(NamedTuple):
    """A change to one of the user's files. None stands for no file, so it can create and delete."""

    path: Path
    old: bytes | None
    """What the file held when it was read."""
    new: bytes | None
    name: str = ""
    """What to call the file in a message, if not by its path."""
    mode: int | None = None
    """The permissions of a file that is created. An existing file keeps its own."""


def bytes_or_none(path: Path) -> bytes | None:
    """What a file holds, as `Rewrite.old` takes it."""
    return path.read_bytes() if path.exists() else None


def check_rewrites(rewrites: Sequence[Rewrite]) -> None:
    """Refuse if a file has changed since it was read, or is read-only."""
    for rewrite in rewrites:
        if bytes_or_none(rewrite.path) != rewrite.old:
            raise ChangedMeanwhileError(
                f"{rewrite.name or rewrite.path} changed after the preview, so nothing was written."
                " Look again."
            )
        path = _target(rewrite)
        folder = next(parent for parent in path.parents if parent.exists())
        for place in (folder, path) if path.exists() else (folder,):
            # Root may write anywhere, but a file marked read-only is still meant to stay.
            if not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
                raise CuratorError(f"{place} is read-only, so nothing was written. Allow writing.")


def rewrite_files(rewrites: Sequence[Rewrite]) -> None:
    """Change all of the files or none, and never one that has changed since it was read.

    A file keeps its permissions. New content goes through a symbolic link, which stays a link.
    Deleting a link removes only the link.
    """
    check_rewrites(rewrites)
    with contextlib.ExitStack() as rollback, contextlib.ExitStack() as temps:
        ready: list[tuple[Path, Path, bytes | None]] = []
        for rewrite in rewrites:
            if rewrite.new is not None and rewrite.new != rewrite.old:
                path = _target(rewrite)
                for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                    folder.mkdir(exist_ok=True)
                    rollback.callback(_remove_if_empty, folder)
                temp = temps.enter_context(_written_beside(path, rewrite.new, mode=rewrite.mode))
                ready.append((temp, path, rewrite.old))
        # Getting the new content onto the disk took time, in which an editor may have saved.
        check_rewrites(rewrites)
        for temp, path, old in ready:
            _rename_over(temp, path)
            if old is None:
                rollback.callback(path.unlink)
            else:
                rollback.callback(write_atomically, path, old)
        # A file is first renamed, so that it can come back if a later one cannot be deleted.
        deleted = {
            r.path: _temp_beside(r.path) for r in rewrites if r.new is None and r.old is not None
        }
        for path, aside in deleted.items():
            _rename_over(path, aside)
            rollback.callback(_rename_over, aside, path)
        rollback.pop_all()
    for aside in deleted.values():
        aside.unlink()


def _target(rewrite: Rewrite) -> Path:
    return rewrite.path.absolute() if rewrite.new is None else Path(real_path(rewrite.path))


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
