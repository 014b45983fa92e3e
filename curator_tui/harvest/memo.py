"""Remembering how far each transcript was read, so that a second run reads only what is new."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from curator_tui.harvest.events import Called
from curator_tui.harvest.extracts import TranscriptExtract
from curator_tui.harvest.guidance import Turn
from curator_tui.harvest.repairs import Failure, OpenFailure, Repair
from curator_tui.harvest.transcripts import Bookmark, read_events
from curator_tui.model.strings import digest
from curator_tui.store.cache_files import CacheFile

_REVISION = 1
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
    notes: TranscriptExtract


class Memo:
    def __init__(self, folder: Path, *, may_write: bool) -> None:
        self._folder, self._may_write = folder, may_write
        self.tally = Tally()

    def notes_on(self, path: Path, advance: Callable[[int], None]) -> TranscriptExtract:
        status = path.stat()
        stamp, page = [status.st_size, status.st_mtime_ns], self._load(path)
        if page and page.stamp == stamp:
            self.tally.unchanged += bool(page.mark.known)
            advance(status.st_size)
        else:
            if not (page and page.mark.offset and page.seal == _seal(path, page.mark.offset)):
                page = _Page(stamp, "", Bookmark(), TranscriptExtract(digest(str(path))))
            self._read_on(path, page, advance)
            page.stamp, page.seal = stamp, _seal(path, page.mark.offset)
            self._save(path, page)
        self.tally.transcripts += bool(page.mark.known)
        return page.notes

    def _read_on(self, path: Path, page: _Page, advance: Callable[[int], None]) -> None:
        before = replace(page.mark)
        advance(before.offset)
        for event in read_events(path, page.mark, advance):
            page.notes.take(event)
        self.tally.unknown += page.mark.unknown - before.unknown
        self.tally.broken += page.mark.broken - before.broken

    def _file(self, path: Path) -> CacheFile:
        """It holds the transcript's path, and then its page."""
        return CacheFile(self._folder / f"{digest(str(path))}.json", _REVISION)

    def _load(self, path: Path) -> _Page | None:
        if not (values := self._file(path).load(2)):
            return None
        _, page = values
        return _Page(page["stamp"], page["seal"], Bookmark(**page["mark"]), _notes(page["notes"]))

    def _save(self, path: Path, page: _Page) -> None:
        if self._may_write:
            page.notes.redact()
            self._file(path).save(str(path), asdict(page))

    def forget_deleted(self) -> None:
        """Delete the pages of transcripts that are gone, and those that cannot be read."""
        for file in self._folder.glob("*.json") if self._may_write else ():
            transcript = CacheFile(file, _REVISION).load(1)
            if not (transcript and os.path.exists(transcript[0])):
                with contextlib.suppress(OSError):
                    file.unlink()


def _seal(path: Path, offset: int) -> str:
    size = min(offset, _SEAL_BYTES)
    with path.open("rb") as stream:
        first = stream.read(size)
        stream.seek(offset - size)
        return digest(first.hex(), stream.read(size).hex())


def _notes(saved: dict[str, Any]) -> TranscriptExtract:
    parts: dict[str, Any] = {
        "turns": {key: Turn(**turn) for key, turn in saved["turns"].items()},
        "failures": {key: _failure(failure) for key, failure in saved["failures"].items()},
        "calls": {key: Called(*call) for key, call in saved["calls"].items()},
        "pending": [
            OpenFailure(**p | {"failure": _failure(p["failure"])}) for p in saved["pending"]
        ],
    }
    return TranscriptExtract(**saved | parts)


def _failure(saved: dict[str, Any]) -> Failure:
    return replace(Failure(**saved), repair=saved["repair"] and Repair(*saved["repair"]))
