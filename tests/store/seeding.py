"""Fixed ids and clocks, so that a failure comes again with the same bytes."""

import itertools
import os
import random
from datetime import UTC, datetime, timedelta

from curator_tui.model import times


def fix_the_bytes(monkeypatch, seed):
    ticks, start = itertools.count(), datetime(2020, 1, 1, tzinfo=UTC)
    monkeypatch.setattr(os, "urandom", random.Random(f"ids {seed}").randbytes)
    monkeypatch.setattr(times, "now", lambda: start + timedelta(minutes=next(ticks)))
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, start.isoformat())
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
