"""An entry's fields in words, for the command line and the screen alike."""

from typing import Any

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.fields import DURATION, ID, TIME
from curator_tui.model.lane import BODY, TITLE
from curator_tui.model.lanes import FIELDS
from curator_tui.model.strings import one_line

_LINKS = {"supersedes": "Replaces", "superseded_by": "Replaced by", "removes": "Removes"}
_SAID_ELSEWHERE = (BODY.name, TITLE.name, "notes", "approved", "tier", "supports", "flag")


def facts(entry: Entry) -> list[tuple[str, str]]:
    """Labelled values of the fields that are set."""
    names = [field.name for field in entry.lane.all_fields if field.name not in _SAID_ELSEWHERE]
    if entry["lane"] == "pin":
        names.remove("kind")
    labels = {name: FIELDS[name].label.capitalize() for name in (*names, "snoozed_until")}
    labels |= _LINKS | {"status_why": "Reason", "evidence": "Evidence", "withheld": "Not served"}
    found = [
        (label, _worded(name, entry[name]))
        for name, label in labels.items()
        if entry.get(name) not in (None, "", [])
    ]
    if places := [_place(home) for home in entry.get("homes", ()) if isinstance(home, dict)]:
        found.append(("Shared, from" if entry.get("shared") else "Adopted in", "\n".join(places)))
    for name, sides in entry.get("diverged", {}).items():
        found += [
            (f"{name.capitalize()} in {short(s['change'])}", f"{s['value']} ({s['actor']})")
            for s in sides
        ]
    return found


def byline(entry: Entry) -> str:
    branch = f" on {entry['branch']}" if entry.get("branch") else ""
    where = " · global" if entry["scope"] == "global" else ""
    return f"By {entry['actor']}{branch}, {times.ago(entry['created'])}{where}"


def state(entry: Entry) -> str:
    return "unverified" if entry.status == "active" and not entry.is_verified else entry.status


def label(entry: Entry) -> str:
    """The most telling word about an entry after its text: its kind, result or scope."""
    if entry["lane"] == "outcome" and entry["success"] is not None:
        return "success" if entry["success"] else "failure"
    if entry["lane"] == "pin":
        return _worded("on", entry["on"] or "")
    return str(entry.get("kind") or entry["lane"])


def _worded(name: str, value: Any) -> str:
    kind = FIELDS[name].kind
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(short(word) if name == "evidence" else word for word in value)
    if kind is DURATION:
        return times.span(value)
    if kind is TIME:
        return times.ago(value)
    if name == "on" and value.startswith("thread:") and len(value) == len("thread:") + 16:
        return f"thread:{short(value.removeprefix('thread:'))}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return short(value) if kind is ID else str(value)


def _place(home: dict[str, Any]) -> str:
    headings = home.get("headings")
    trail = headings[-1:] if isinstance(headings, list) else []
    return " > ".join(one_line(str(part), 60) for part in (home.get("path"), *trail))


def bar(share: float, width: int = 5) -> str:
    filled = round(max(0.0, min(share, 1.0)) * width)
    return "█" * filled + "░" * (width - filled)
