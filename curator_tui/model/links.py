"""Following the links between entries: supersession, and a move from another store."""

from collections.abc import Callable
from typing import Literal

from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import AntiPattern

Lookup = Callable[[str | None], Entry | None]
MOVED_FROM = "moved_from"


def predecessors(entry: Entry, lookup: Lookup) -> list[Entry]:
    """What the entry replaced, what that replaced, and so on."""
    return _follow(entry, "supersedes", lookup)


def successors(entry: Entry, lookup: Lookup) -> list[Entry]:
    """What replaced the entry, what replaced that, and so on."""
    return _follow(entry, "superseded_by", lookup)


def latest(entry: Entry, lookup: Lookup) -> Entry:
    """The last of its successors, or the entry itself."""
    return (successors(entry, lookup) or [entry])[-1]


def as_imported(entry: Entry, lookup: Lookup) -> Entry:
    """For a copy from another store, the original, which knows the file that it was read from."""
    original = lookup(str(entry.origin[MOVED_FROM])) if MOVED_FROM in entry.origin else None
    return original if original and original.text == entry.text else entry


def _follow(
    entry: Entry, link: Literal["supersedes", "superseded_by"], lookup: Lookup
) -> list[Entry]:
    found = {entry.id: entry}
    while (following := lookup(getattr(entry, link))) and following.id not in found:
        found[following.id] = entry = following
    return list(found.values())[1:]


def inherited(old: Entry) -> Values:
    """The fields that a successor takes over.

    A title and a reason belong to the old wording, so they are left out. An anti-pattern's reason
    is part of what it says, so it is kept.
    """
    left = ("text", "title", "in", *(() if isinstance(old, AntiPattern) else ("why",)))
    return old.fields(field for field in old.lane_info.asked_fields if field.name not in left)
