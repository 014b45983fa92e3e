"""Remembering how far each transcript was read, so that a second run reads only what is new."""

import contextlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from curator_tui import __version__
from curator_tui.files import write_atomically
from curator_tui.harvest.commands.attempt import Repair
from curator_tui.harvest.commands.watching import Failure, Open
from curator_tui.harvest.notes import Notes, Turn
from curator_tui.harvest.transcripts.events import Called
from curator_tui.harvest.transcripts.reading import Bookmark, read
from curator_tui.model.strings import digest

_SHAPE = f"{__version__}.1"
"""Raise it with any change to what is noted, so that the transcripts are read again."""
_SEAL_BYTES = 4096


@dataclass
class Tally:
    transcripts: int = 0
    unchanged: int = 0
    unknown: int = 0
    broken: int = 0


@dataclass
class _Page:
    stamp: list[int]
    seal: str
    """Of bytes that were read, to tell a file that grew from one that was rewritten."""
    mark: Bookmark
    notes: Notes


class Memo:
    def __init__(self, folder: Path, *, may_write: bool) -> None:
        self._folder, self._may_write = folder, may_write
        self.tally = Tally()

    def notes_on(self, path: Path, advance: Callable[[int], None]) -> Notes:
        status = path.stat()
        stamp, page = [status.st_size, status.st_mtime_ns], self._load(path)
        if page and page.stamp == stamp:
            self.tally.unchanged += bool(page.mark.known)
            advance(status.st_size)
        else:
            if not (page and page.mark.offset and page.seal == _seal(path, page.mark.offset)):
                page = _Page(stamp, "", Bookmark(), Notes(digest(str(path))))
            self._read_on(path, page, advance)
            page.stamp, page.seal = stamp, _seal(path, page.mark.offset)
            self._save(path, page)
        self.tally.transcripts += bool(page.mark.known)
        return page.notes

    def _read_on(self, path: Path, page: _Page, advance: Callable[[int], None]) -> None:
        before = replace(page.mark)
        advance(before.offset)
        for event in read(path, page.mark, advance):
            page.notes.take(event)
        self.tally.unknown += page.mark.unknown - before.unknown
        self.tally.broken += page.mark.broken - before.broken

    def _file(self, path: Path) -> Path:
        return self._folder / f"{digest(str(path))}.json"

    def _load(self, path: Path) -> _Page | None:
        # A page that is missing or damaged only costs reading the transcript again.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            saved = json.loads(self._file(path).read_bytes().partition(b"\n")[2])
            if saved["shape"] == _SHAPE:
                mark, notes = Bookmark(**saved["mark"]), _notes(saved["notes"])
                return _Page(saved["stamp"], saved["seal"], mark, notes)
        return None

    def _save(self, path: Path, page: _Page) -> None:
        if self._may_write:
            file = self._file(path)
            page.notes.redact()
            lines = (json.dumps(str(path)), json.dumps({"shape": _SHAPE, **asdict(page)}))
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, "\n".join(lines).encode(), durable=False)

    def forget_deleted(self) -> None:
        """What an agent or a person has deleted is not kept here either."""
        for file in self._folder.glob("*.json") if self._may_write else ():
            with contextlib.suppress(OSError, ValueError, TypeError):
                with file.open("rb") as stream:
                    is_gone = not os.path.exists(json.loads(stream.readline()))
                if is_gone:
                    file.unlink()


def _seal(path: Path, offset: int) -> str:
    size = min(offset, _SEAL_BYTES)
    with path.open("rb") as stream:
        first = stream.read(size)
        stream.seek(offset - size)
        return digest(first.hex(), stream.read(size).hex())


def _notes(saved: dict[str, Any]) -> Notes:
    parts: dict[str, Any] = {
        "turns": {key: Turn(**turn) for key, turn in saved["turns"].items()},
        "failures": {key: _failure(failure) for key, failure in saved["failures"].items()},
        "calls": {key: Called(*call) for key, call in saved["calls"].items()},
        "pending": [Open(**p | {"failure": _failure(p["failure"])}) for p in saved["pending"]],
    }
    return Notes(**saved | parts)


def _failure(saved: dict[str, Any]) -> Failure:
    return replace(Failure(**saved), repair=saved["repair"] and Repair(*saved["repair"]))
