"""What the cache keeps beside an entry's document, to answer without loading it."""

from collections.abc import Callable
from operator import attrgetter, methodcaller
from typing import Any

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import FIELDS
from curator_tui.model.strings import fingerprint

LATEST = "~"
"""Sorts after every time."""


def _failed(entry: Entry) -> str | None:
    """When a task failed, unless its issue is closed. One that was snoozed never grows old."""
    if entry.get("success") is not False or entry.get("origin", {}).get("closed"):
        return None
    return LATEST if "snoozed_until" in entry else entry["created"]


_Column = Callable[[Entry], Any]

INDEXED: dict[str, _Column] = {
    **{name: methodcaller("get", name) for name, field in FIELDS.items() if field.indexed},
    "adopted": lambda entry: bool(entry.get("homes")) or None,
    "diverged": lambda entry: bool(entry.get("diverged")) or None,
    "failed": _failed,
}
COLUMNS: dict[str, _Column] = {
    **{name: methodcaller("get", name) for name in ("id", "lane", "status", "created", "actor")},
    **{name: attrgetter(name) for name in ("rank", "version", "gist")},
    "tags": lambda entry: "\n".join(sorted(entry["tags"], key=str.casefold)),
    "fingerprint": lambda entry: fingerprint(entry.text),
    **INDEXED,
}
TALLIED = ("lane", "status", "kind", "withheld", "removes")
"""Entries are counted by these as they are saved, which spares the inbox counting them."""
