"""The log on disk: one file per change, in a folder per day, and packs of older ones."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.json_text import from_json
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, NewerFormatError, salvage_change
from curator_tui.store.layout import change_file, pack_file

MAX_FILE_MEGABYTES = 1024
PACKS = "packs/1"
"""The folder of packs. It is as deep as a day's, and numbered by its format."""


def place_of(change: Change) -> tuple[str, str]:
    """The folder and the name of a change that is not packed."""
    day, clock = change.time[:10], change.time[11:19].replace(":", "")
    return f"{day[:4]}/{day[5:]}", f"{clock}-{change.id}.json"


class Log:
    SOME_PACK = f"{PACKS}/0.jsonl"
    """For asking git whether it would ignore a pack."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, change: Change) -> Path:
        return self._write(*place_of(change), change_file(change))

    def write_pack(self, changes: Sequence[Change]) -> Path:
        """Named by its content, so two branches that pack the same changes add the same file."""
        lines = pack_file(changes)
        return self._write(PACKS, f"{digest(lines.decode())}.jsonl", lines)

    def rewrite(self, folder: str, name: str, changes: Sequence[Change]) -> None:
        if name.endswith(".json"):
            self._write(folder, name, change_file(changes[0]))
        elif self.write_pack(changes) != self.folder / folder / name:
            (self.folder / folder / name).unlink()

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
        yield from parse_file(self.text(folder, name), f"{self.folder}/{folder}/{name}")


def parse_file(text: str, path: str) -> Iterator[Change]:
    """A damaged line or edit raises, but only after the others have been given."""
    is_pack = path.endswith(".jsonl")
    named_id = None if is_pack else path.removesuffix(".json")[-16:]
    problem = None if text.strip() else "it is empty"
    for number, line in enumerate(text.split("\n") if is_pack else [text], start=1):
        if not line.strip():
            continue
        try:
            change, damage = salvage_change(from_json(line), path, named_id)
        except NewerFormatError:
            raise
        except CuratorError as error:
            damage = str(error)
        else:
            yield change
        if damage and not problem:
            problem = f"line {number}: {damage}" if is_pack else damage
    if problem:
        raise CuratorError(problem)


def _listing(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except (FileNotFoundError, NotADirectoryError):
        return []
