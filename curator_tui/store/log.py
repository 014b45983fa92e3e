"""The log on disk: one JSON file for each change, in a folder for each day, and packs of many."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.strings import digest, from_json, to_json
from curator_tui.store.change import Change, NewerFormatError, salvage_change

MAX_FILE_MEGABYTES = 1024
PACKS = "packs/1"
"""The folder of packs. It has two levels, like a day's folder."""
HAS_CONFLICT = "it has git's conflict markers, which `curator doctor` removes"
"""The problem that is reported for such a file. The changes on both sides are still read."""

# Git makes the markers longer after a rename, and for a conflict inside a conflict.
_CONFLICT = (
    r"(?ms)^<{%(n)d}(?: [^\n]*)?\r?\n(.*?)"
    r"(?:^\|{%(n)d}(?: [^\n]*)?\r?\n.*?)?"
    r"^={%(n)d}\r?\n(.*?)^>{%(n)d}(?: [^\n]*)?\r?(?:\n|\Z)"
)


def place_of(change: Change) -> tuple[str, str]:
    """The folder and the file name of a change that is not packed."""
    day, clock = change.time[:10], change.time[11:19].replace(":", "")
    return f"{day[:4]}/{day[5:]}", f"{clock}-{change.id}.json"


def place_of_pack(text: str) -> tuple[str, str]:
    """The folder and the file name of a pack.

    It is named by its content, so two branches that pack the same changes add one file.
    """
    return PACKS, f"{digest(text)}.jsonl"


def change_text(change: Change) -> str:
    return f"{to_json(change.to_record())}\n"


def pack_text(changes: Sequence[Change]) -> str:
    """One change a line, without spaces, so git rarely takes a pack for a renamed change file."""
    return "".join(f"{to_json(change.to_record(), gap='')}\n" for change in changes)


class Log:
    """A folder of change files. A file is addressed by its sub-folder and its name."""

    SOME_PACK = f"{PACKS}/0.jsonl"
    """A name to use when asking git whether it would ignore a pack."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, change: Change) -> Path:
        return self.write(*place_of(change), change_text(change))

    def write_pack(self, changes: Sequence[Change]) -> Path:
        text = pack_text(changes)
        return self.write(*place_of_pack(text), text)

    def rewrite(self, folder: str, name: str, changes: Sequence[Change]) -> None:
        """Replace a file's changes. A pack gets a new name, as its content differs."""
        if name.endswith(".json"):
            self.write(folder, name, change_text(changes[0]))
        elif self.write_pack(changes) != self.folder / folder / name:
            (self.folder / folder / name).unlink()

    def write(self, folder: str, name: str, text: str) -> Path:
        path = self.folder / folder / name
        if path.parent.is_symlink() or path.parent.parent.is_symlink():
            raise CuratorError(f"{path.parent} is behind a symbolic link. Remove the link.")
        write_atomically(path, text.encode())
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
        """The file's size and time, which differ once it is rewritten. None when it is gone."""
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
    """The changes in a file. If it is damaged, this raises after giving all that can be read."""
    if len(sides := conflict_sides(text)) == 1:
        yield from _parse(text, path, is_pack=path.endswith(".jsonl"))
        return
    for side in sides:
        yield from parse_side(side, path)
    raise CuratorError(HAS_CONFLICT)


def conflict_sides(text: str) -> list[str]:
    """Each branch's version of a file that has conflict markers, else just the text."""
    if "<<<<<<<" not in text or not (marker := re.search(r"(?m)^<{7,}", text)):
        return [text]
    conflict = re.compile(_CONFLICT % {"n": len(marker[0])})
    if not conflict.search(text):
        return [text]
    return [side for group in (r"\1", r"\2") for side in conflict_sides(conflict.sub(group, text))]


def parse_side(text: str, path: str) -> Iterator[Change]:
    """The changes on one side of a conflict, which may be a pack whatever the file is called."""
    if text.strip():
        yield from _parse(text, path, is_pack="\n{" in text)


def _parse(text: str, path: str, *, is_pack: bool) -> Iterator[Change]:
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
