"""Streaming one transcript, from wherever the last reading stopped."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from curator_tui.files import MEGABYTE, decode, encoding_of, read_limited
from curator_tui.harvest.transcripts import claude, codex, exported, gemini
from curator_tui.harvest.transcripts.events import Event, Record, UnknownRecordError

LONGEST_LINE = 16 * MEGABYTE
_LARGEST_DOCUMENT = 24
"""In megabytes, for the formats that have to be loaded whole."""


@dataclass
class Bookmark:
    offset: int = 0
    """After the last whole line. It stays 0 for a file that is not written by appending."""
    known: int = 0
    unknown: int = 0
    broken: int = 0


def read(path: Path, mark: Bookmark, advance: Callable[[int], None]) -> Iterator[Event]:
    """Moves `mark` along, and tells `advance` how many bytes each step took."""
    with path.open("rb") as stream:
        start = stream.read(64 * 1024)
        encoding = encoding_of(start)
        text = start[len(encoding.mark) :].decode(encoding.codec, "replace").lstrip()
        if encoding.codec == "utf-8" and not _is_whole(text):
            mark.offset = stream.seek(mark.offset or len(encoding.mark))
            yield from _by_line(stream, mark, advance)
            mark.offset = mark.offset if mark.known else 0
            return
    data = read_limited(path, _LARGEST_DOCUMENT, "a transcript that is not UTF-8 JSON lines")
    size, text = len(data), decode(data, str(path))[0]
    del data
    if _is_export(text[:65536].lstrip()):
        mark.known += 1
        yield from exported.events(
            line.rstrip("\n").replace("\xa0", " ") for line in io.StringIO(text, newline=None)
        )
    else:
        for part in (
            [text] if _is_document(text[:100].lstrip()) else io.StringIO(text, newline=None)
        ):
            yield from _events(part, mark)
    advance(size)


def _is_export(start: str) -> bool:
    return not start.startswith("{") and exported.recognise(start)


def _is_document(start: str) -> bool:
    return bool(re.match(r"\{\s*[\r\n]", start))


def _is_whole(start: str) -> bool:
    has_old_line_ends = "\r" in start and "\n" not in start
    return _is_document(start) or _is_export(start) or has_old_line_ends


def _by_line(stream: BinaryIO, mark: Bookmark, advance: Callable[[int], None]) -> Iterator[Event]:
    while line := stream.readline(LONGEST_LINE):
        size, broken = len(line), mark.broken
        if size < LONGEST_LINE:
            yield from _events(line.decode(errors="replace"), mark)
        else:
            mark.broken += 1
            while not line.endswith(b"\n") and (line := stream.readline(MEGABYTE)):
                size += len(line)
        # The agent may be in the middle of writing the last line.
        if line.endswith(b"\n") or mark.broken == broken:
            mark.offset += size
        advance(size)


def _events(text: str, mark: Bookmark) -> list[Event]:
    found: list[Event] = []
    if text.isspace():
        return found
    try:
        record = json.loads(text)
        if not isinstance(record, dict):
            raise UnknownRecordError
        reader = codex if codex.owns(record) else gemini if gemini.owns(record) else claude
        found = list(reader.events(record))
    except UnknownRecordError:
        mark.unknown += 1
    except (ValueError, RecursionError):
        mark.broken += 1
    else:
        mark.known += 1
    return found


def first_records(path: Path, most: int) -> Iterator[Record]:
    """For finding out whose a transcript is, without reading on."""
    try:
        with path.open("rb") as stream:
            for _ in range(most):
                try:
                    record = json.loads(stream.readline(LONGEST_LINE))
                except (ValueError, RecursionError):
                    continue
                if isinstance(record, dict):
                    yield record
    except OSError:
        return
