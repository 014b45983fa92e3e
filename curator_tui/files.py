"""Reading files as people save them, and replacing them atomically."""

import codecs
import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError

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
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def decode(data: bytes, name: str) -> tuple[str, Encoding]:
    """Return the text and an encoding that gives the same bytes back."""
    for encoding in _likely_encodings(data):
        with contextlib.suppress(UnicodeDecodeError):
            return data[len(encoding.mark) :].decode(encoding.codec), encoding
    raise CuratorError(f"{name} is not valid {encoding.codec} text. Save it as UTF-8.")


def encoding_of(start: bytes) -> Encoding:
    """The likeliest, for a file that is too large to be tried whole."""
    return _likely_encodings(start)[0]


def _likely_encodings(data: bytes) -> list[Encoding]:
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return [Encoding(codec, mark)]
    single_byte = [Encoding(), Encoding("cp1252"), Encoding("latin-1")]
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) * 8 > len(data[:4096]):
        return [Encoding("utf-16-le" if odd > even else "utf-16-be"), *single_byte]
    return single_byte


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
    """Empty for a file that cannot be read."""
    with contextlib.suppress(CuratorError, OSError):
        return decode(read_instructions(path), str(path))[0] if path.is_file() else ""
    return ""


@contextlib.contextmanager
def staged(path: Path, data: bytes, *, durable: bool = True) -> Iterator[Path]:
    """Put `data` on disk beside `path`, with its mode, ready to be renamed over it."""
    temp = path.with_name(f".{os.urandom(6).hex()}{TEMP_SUFFIX}")
    try:
        try:
            with temp.open("xb") as stream:
                if path.exists():
                    temp.chmod(path.stat().st_mode)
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


def replace(temp: Path, path: Path) -> None:
    """Windows refuses while a file is open, and editors and virus scanners open one briefly."""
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
    with staged(path, data, durable=durable) as temp:
        replace(temp, path)
    if not durable:
        return
    # Makes the rename durable. Windows cannot open a folder, and does not need to.
    with contextlib.suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
