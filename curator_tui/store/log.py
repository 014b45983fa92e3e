"""The log on disk: one file per change, in a folder per day, and packs of older ones."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.json_text import from_json, to_json
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, NewerFormatError, parse_change

MAX_FILE_MEGABYTES = 1024
_LARGEST_PADDED = 64 * 1024
PACKS = "packs/1"
"""The folder of packs. It is as deep as a day's, and numbered by its format."""


def pack_line(change: Change) -> bytes:
    """Unindented, so that git finds it unlike the file that it came from and sees no rename."""
    return (to_json(change.to_record()) + "\n").encode()


class Log:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, change: Change) -> Path:
        day, clock = change.time[:10], change.time[11:19].replace(":", "")
        return self._write_change(f"{day[:4]}/{day[5:]}", f"{clock}-{change.id}.json", change)

    def write_pack(self, lines: bytes) -> Path:
        """Named by its content, so two branches that pack the same changes add the same file."""
        return self._write(PACKS, f"{digest(lines.decode())}.jsonl", lines)

    def rewrite(self, folder: str, name: str, changes: Sequence[Change]) -> None:
        if name.endswith(".json"):
            self._write_change(folder, name, changes[0])
        elif self.write_pack(b"".join(map(pack_line, changes))) != self.folder / folder / name:
            (self.folder / folder / name).unlink()

    def _write_change(self, folder: str, name: str, change: Change) -> Path:
        record = change.to_record()
        text = to_json(record, indent=2)
        # Change files look alike, and git takes a packed one for renamed to any new one that
        # shares half its bytes; merges then conflict. Padding keeps every pair under half.
        if (size := len(text.encode())) <= _LARGEST_PADDED:
            padding = "".join(digest(change.id, str(n)) for n in range(size // 16 + 1))
            text = to_json(record | {"padding": padding}, indent=2)
        return self._write(folder, name, (text + "\n").encode())

    def _write(self, folder: str, name: str, data: bytes) -> Path:
        path = self.folder / folder / name
        if path.parent.is_symlink() or path.parent.parent.is_symlink():
            raise CuratorError(f"{path.parent} is behind a symbolic link. Remove the link.")
        write_atomically(path, data)
        return path

    def folder_times(self) -> dict[str, int]:
        """When each folder of changes last gained or lost a file."""
        return {
            f"{year.name}/{day.name}": day.stat().st_mtime_ns
            for year in _listing(self.folder)
            if year.is_dir(follow_symlinks=False)
            for day in _listing(year.path)
            if day.is_dir(follow_symlinks=False)
        }

    def names(self, folder: str) -> set[str]:
        return {
            item.name
            for item in _listing(self.folder / folder)
            if item.name.endswith((".json", ".jsonl")) and not item.name.startswith(".")
        }

    def signature(self, folder: str, name: str) -> str | None:
        """Differs when the file was rewritten; None when it is gone."""
        try:
            status = os.lstat(os.path.join(self.folder, folder, name))
        except OSError:
            return None
        return f"{status.st_size}:{status.st_mtime_ns}"

    def text(self, folder: str, name: str) -> str:
        path = os.path.join(self.folder, folder, name)  # A `Path` takes longer than the read.
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise CuratorError("it is not a regular file")
        return decode(read_limited(path, MAX_FILE_MEGABYTES, "a change file"), name)[0]

    def read(self, folder: str, name: str) -> Iterator[Change]:
        """A damaged line of a pack raises, but only after the others have been given."""
        text, where = self.text(folder, name), f"{self.folder}/{folder}/{name}"
        if name.endswith(".json"):
            yield parse_change(from_json(text), where)
            return
        problem = None if text.strip() else "it is empty"
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                if line.strip():
                    yield parse_change(from_json(line), where)
            except NewerFormatError:
                raise
            except CuratorError as error:
                problem = problem or f"line {number}: {error}"
        if problem:
            raise CuratorError(problem)


def _listing(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except (FileNotFoundError, NotADirectoryError):
        return []
