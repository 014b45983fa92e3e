"""Exact signals: a file that an agent touches, or an error that it meets.

This runs after every tool call and mostly finds nothing, so it reads one small index and imports
nothing of the store. `signal_index.py` writes that index.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from curator_tui.store.cache_files import FOLDER, SIGNALS, CacheFile
from curator_tui.store.places import STORE_FOLDER, global_store, private_store

UNFINISHED = "unfinished"
"""In place of the state of a log, so that the index never counts as current."""
_REVISION = 2
_SETTINGS = ("CURATOR_HOME", "XDG_DATA_HOME", "HOME")
_LONGEST_OUTPUT = 20_000


class Signal(NamedTuple):
    entry_id: str
    file: str | None
    """None for an error."""

    @property
    def key(self) -> str:
        return f"{self.entry_id} on {self.file or 'an error'}"


class SignalIndex(NamedTuple):
    """Each table leads to the ids of entries."""

    logs: dict[str, object]
    """By folder, the state of each log when this was made."""
    ledger: str | None
    cited: dict[str, list[str]]
    """By path, or by the end of one after a slash."""
    scoped: dict[str, list[str]]
    """By a regular expression for paths."""
    errors: dict[str, list[str]]

    def signals(self, files: Iterable[str], failure: str) -> list[Signal]:
        found = [Signal(entry_id, file) for file in files for entry_id in self._for_file(file)]
        if failure and self.errors:
            if len(failure) > _LONGEST_OUTPUT:
                failure = f"{failure[: _LONGEST_OUTPUT // 4]} {failure[-_LONGEST_OUTPUT:]}"
            words = f" {error_words(failure)} "
            met = (ids for error, ids in self.errors.items() if f" {error} " in words)
            found[:0] = [Signal(entry_id, None) for ids in met for entry_id in ids]
        return found

    def _for_file(self, file: str) -> Iterator[str]:
        parts = file.split("/")
        for key in (file, *("/" + "/".join(parts[at:]) for at in range(len(parts)))):
            yield from self.cited.get(key, ())
        for pattern, ids in self.scoped.items():
            if re.match(pattern, file):
                yield from ids


def error_words(text: str) -> str:
    """Without what differs from run to run: colours, folders, numbers and punctuation."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text.lower())
    names = (word.rstrip("/").replace("\\", "/").rpartition("/")[2] for word in text.split())
    words = re.findall(r"\w+", " ".join(names))
    return " ".join(word for word in words if not word[0].isdigit())


def index_folder(root: str) -> str | None:
    """The project's store, else the private one, else the global one, else None."""
    if os.path.isdir(folder := os.path.join(root, STORE_FOLDER)):
        return folder
    if (private := private_store(root)) and os.path.isdir(private):
        return private
    return folder if os.path.isdir(folder := global_store()) else None


def index_file(folder: str, root: str) -> CacheFile:
    """It holds the index, and then the version of each entry that the index covers."""
    path = os.path.join(folder, FOLDER, SIGNALS.name)
    return CacheFile(path, _REVISION, root, *map(os.environ.get, _SETTINGS))


def log_state(log: str) -> object:
    """Differs when a change file comes or goes."""
    try:
        years = [year.path for year in os.scandir(log) if year.is_dir()]
        return sum(day.stat().st_mtime_ns for year in years for day in os.scandir(year))
    except OSError:
        return None


def current_index(folder: str, root: str) -> SignalIndex | None:
    """The saved index, unless a log has changed since."""
    if not (saved := index_file(folder, root).load(1)):
        return None
    index = SignalIndex(*saved[0])
    return index if all(log_state(log) == state for log, state in index.logs.items()) else None
