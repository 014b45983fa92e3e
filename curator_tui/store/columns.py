"""What the cache keeps beside an entry's document, to answer without loading it."""

from collections.abc import Callable
from operator import itemgetter, methodcaller

from curator_tui.model.entry import SECTION_SEPARATOR, is_import
from curator_tui.model.lanes import FIELDS, LANES
from curator_tui.model.strings import fingerprint
from curator_tui.store.change import Document

LATEST = "~"
"""Sorts after every time."""


def searchable_text(entry: Document) -> str:
    headings = (title for title in entry.get("_headings") or () if not title.endswith(".md"))
    prose = LANES[entry["lane"]].prose(entry).values()
    return "\n".join([*prose, *headings, *filter(None, [_description(entry), _issue_title(entry)])])


def _description(entry: Document) -> str:
    """What an imported memory's own file says that it is about."""
    return said if isinstance(said := entry.get("description"), str) else ""


def _issue_title(entry: Document) -> str:
    """The title of the issue that an imported comment is on."""
    return str((entry.get("origin") or {}).get("issue_title") or "")


def _imported(entry: Document) -> str | None:
    """The tool that it was read from."""
    origin = entry.get("origin") or {}
    return str(origin.get("source")) if is_import(origin) else None


def _gist(entry: Document) -> str:
    """What the app's filter matches against."""
    parts = (entry.get(name) or "" for name in ("title", "text", "why", "instead"))
    return " ".join(
        " ".join([*parts, *(entry.get("tags") or ()), _description(entry)]).casefold().split()
    )


def _failed(entry: Document) -> str | None:
    """When a task failed, unless its issue is closed. One that was snoozed never grows old."""
    if entry.get("success") is not False or entry.get("origin", {}).get("closed"):
        return None
    return LATEST if "snoozed_until" in entry else entry["created"]


def _guarded(entry: Document) -> str | None:
    """Whether its guard was chosen for the words that it has now."""
    if not (guard := entry.get("guard")):
        return None
    return "fitting" if guard.get("wording") == fingerprint(entry["text"]) else "reworded"


_Column = Callable[[Document], object]

INDEXED: dict[str, _Column] = {
    **{name: methodcaller("get", name) for name, field in FIELDS.items() if field.indexed},
    "adopted": lambda entry: bool(entry.get("homes")) or None,
    "by_hand": lambda entry: "hand_edit" in entry or None,
    "diverged": lambda entry: bool(entry.get("diverged")) or None,
    "rival": lambda entry: "_rival" in entry or None,
    "linked": lambda entry: bool(entry.get("links")) or None,
    "failed": _failed,
    "imported": _imported,
    "guarded": _guarded,
    "agent_verdict": lambda entry: "_agent_verdict" in entry or None,
}

COLUMNS: dict[str, _Column] = {
    **{name: methodcaller("get", name) for name in ("id", "lane", "status", "created", "actor")},
    "rank": itemgetter("_rank"),
    "version": lambda entry: f"{entry['_version']}:{entry['status']}",
    "gist": _gist,
    "tags": lambda entry: "\n".join(sorted(entry["tags"], key=str.casefold)),
    "file": lambda entry: "\n".join(entry.get("_files", ())),
    "section": lambda entry: SECTION_SEPARATOR.join(entry.get("_headings", ())),
    "fingerprint": lambda entry: fingerprint(entry["text"]),
    **INDEXED,
}

TALLIED = ("lane", "status", "kind", "withheld", "by_hand", "imported")
"""Entries are counted by these as they are saved, which spares the inbox counting them."""
