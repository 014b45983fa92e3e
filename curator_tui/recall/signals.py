"""Signals: the files and errors that entries name, looked up after an agent's tool call.

An entry that names `src/fares.py` is served when the agent touches that file, and one that quotes
an error when a command prints it. The lookup mostly finds nothing, so it reads one small index and
opens no store. `signal_index.py` builds that index.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from curator_tui.store.cache_files import FOLDER, SIGNALS, CacheFile
from curator_tui.store.places import STORE_FOLDER, global_store, private_store

UNFINISHED = "unfinished"
"""Stands for a log's state in an index that is half built, so that it never counts as current."""
_REVISION = 3
SETTINGS = ("CURATOR_HOME", "XDG_DATA_HOME", "HOME")
"""The variables that decide which stores there are."""
_LONGEST_OUTPUT = 20_000


class Signal(NamedTuple):
    """An entry whose file or error has come up."""

    entry_id: str
    file: str | None
    """None for an error."""

    @property
    def key(self) -> str:
        """How the ledger knows it."""
        return f"{self.entry_id} on {self.file or 'an error'}"


class SignalIndex(NamedTuple):
    """The ids of entries, by the files and errors that they name."""

    logs: dict[str, object]
    """By folder, the state of each log when this was made."""
    ledger: str | None
    """The path of the ledger, which says what a conversation has had."""
    cited: dict[str, list[str]]
    """By a path that the text names. A key that starts with a slash is the end of a path."""
    scoped: dict[str, list[str]]
    """By a regular expression for the entry's `--path` globs."""
    errors: dict[str, list[str]]
    """By the `error_words` of a quoted error."""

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
    """An error without what differs between runs: colours, folders, numbers and punctuation."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text.lower())
    names = (word.rstrip("/").replace("\\", "/").rpartition("/")[2] for word in text.split())
    words = re.findall(r"\w+", " ".join(names))
    return " ".join(word for word in words if not word[0].isdigit())


def index_folder(root: str) -> str | None:
    """The store that keeps the index: the project's, else the private or the global one."""
    if os.path.isdir(folder := os.path.join(root, STORE_FOLDER)):
        return folder
    if (private := private_store(root)) and os.path.isdir(private):
        return private
    return folder if os.path.isdir(folder := global_store()) else None


def index_file(folder: str, root: str) -> CacheFile:
    """It holds the index, and then the version of each entry that the index covers."""
    path = os.path.join(folder, FOLDER, SIGNALS.name)
    return CacheFile(path, _REVISION, root, *map(os.environ.get, SETTINGS))


def log_state(log: str) -> object:
    """A value that differs whenever a change file comes or goes."""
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
