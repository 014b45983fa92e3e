"""The lock that agent-qa's own writer takes on its memory folder."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model import times

FILE = ".curator.lock"
WAIT_SECONDS = 120
_STALE_SECONDS = 240
_POLL_SECONDS = 0.2


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    path = folder / FILE
    folder.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + WAIT_SECONDS
    while not _take(path):
        if _is_stale(path):
            path.unlink(missing_ok=True)
        elif time.monotonic() >= deadline:
            raise CuratorError(f"agent-qa still holds {path}. Repeat when its run has finished.")
        else:
            time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        if _holder(path)[0] in (os.getpid(), None):
            path.unlink(missing_ok=True)


def _take(path: Path) -> bool:
    try:
        with path.open("x") as stream:
            json.dump({"pid": os.getpid(), "timestamp": times.stamp(times.now())}, stream)
    except FileExistsError:
        return False
    # A rival may have found the file still empty, and replaced it as stale.
    return _holder(path)[0] == os.getpid()


def _holder(path: Path) -> tuple[int | None, float]:
    """Who holds the lock, and for how many seconds."""
    try:
        held = json.loads(path.read_bytes())
        return int(held["pid"]), (times.now() - times.parse_time(held["timestamp"])).total_seconds()
    except (OSError, ValueError, LookupError, TypeError, OverflowError, CuratorError):
        return None, 0


def _is_stale(path: Path) -> bool:
    pid, age = _holder(path)
    if pid is None or pid <= 0 or age > _STALE_SECONDS:
        return True
    if os.name == "nt":  # There, signal 0 is a Ctrl+C and no probe.
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return True
    return False
