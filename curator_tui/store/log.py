"""The log on disk: one file per change, in a folder per day."""

import os
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.text import from_json, to_json
from curator_tui.store.change import Change, parse_change

MAX_FILE_MEGABYTES = 1024


class Log:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, change: Change) -> Path:
        day, clock = change.time[:10], change.time[11:19].replace(":", "")
        path = self.folder / day[:4] / day[5:] / f"{clock}-{change.id}.json"
        if path.parent.is_symlink() or path.parent.parent.is_symlink():
            raise CuratorError(f"{path.parent} is behind a symbolic link. Remove the link.")
        write_atomically(path, (to_json(change.to_record(), indent=2) + "\n").encode())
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
            if item.name.endswith(".json") and not item.name.startswith(".")
        }

    def signature(self, folder: str, name: str) -> str | None:
        """Differs when the file was rewritten; None when it is gone."""
        try:
            status = os.lstat(os.path.join(self.folder, folder, name))
        except OSError:
            return None
        return f"{status.st_size}:{status.st_mtime_ns}"

    def read(self, folder: str, name: str) -> Iterator[Change]:
        path = self.folder / folder / name
        if path.is_symlink() or not path.is_file():
            raise CuratorError("it is not a regular file")
        text, _ = decode(read_limited(path, MAX_FILE_MEGABYTES, "a change file"), name)
        yield parse_change(from_json(text), str(path))


def _listing(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except (FileNotFoundError, NotADirectoryError):
        return []
