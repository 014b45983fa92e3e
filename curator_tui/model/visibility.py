"""Whether an agent may see an entry. Every route to an agent asks here.

`recall/wording.py` then says in what words.
"""

from collections.abc import Callable
from typing import NamedTuple

from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AGENTS, LANES, Outcome, Pin
from curator_tui.model.links import Lookup
from curator_tui.model.names import LIVE, LaneName, Status

OUTCOME_DAYS = 180


class Visible(NamedTuple):
    """An entry that an agent may see. Only this module makes one."""

    entry: Entry
    content: Entry
    """Whose words are delivered: for a pin of another entry, that entry as it is now."""


def served_statuses(lane: LaneName) -> tuple[Status, ...]:
    """The statuses in which a lane's entries are served.

    Standing entries and pins are orders, so proposed ones wait. Other proposals are labelled.
    """
    if LANES[lane].standing or lane == "pin":
        return ("active",)
    return (*LIVE, "resolved") if lane in ("outcome", "note", "thread") else LIVE


def on_request(entry: Entry, lookup: Lookup) -> Visible | None:
    """An entry that someone picked or asked for, in any status. None if it is withheld."""
    content = lookup(entry.entry) if isinstance(entry, Pin) and entry.entry else entry
    if content is None or any(e.withheld or e.is_purged for e in (entry, content)):
        return None
    # A proposal to delete an entry carries a bare copy of that entry's words.
    if entry.removes:
        removed = lookup(entry.removes)
        return Visible(entry, removed) if removed and not removed.withheld else None
    return Visible(entry, content)


def served(
    entry: Entry,
    lookup: Lookup,
    agent: str | None = None,
    is_closed: Callable[[str], bool] = lambda _: False,
) -> Visible | None:
    """An entry that Curator offers by itself, or None if this agent is not to get it.

    `is_closed` says whether an issue is closed.
    """
    if isinstance(entry, Pin) and entry.kind == "issue" and is_closed(entry.target):
        return None
    if entry.status not in served_statuses(entry.lane) or entry.is_placeholder:
        return None
    visible = on_request(entry, lookup)
    if visible is None or not _is_for(visible.content, agent):
        return None
    if isinstance(entry, Pin) and (has_ended(entry, lookup) or not visible.content.is_live):
        return None
    return visible


def is_outdated(entry: Entry) -> bool:
    """Whether it is an old outcome, which a search finds but a task is not offered."""
    return isinstance(entry, Outcome) and times.days_since(entry.created) > OUTCOME_DAYS


def is_rendered(entry: Entry) -> bool:
    return entry.lane_info.standing and entry.is_active and not entry.is_placeholder


def has_ended(pin: Pin, lookup: Lookup) -> bool:
    thread = lookup(pin.target) if pin.kind == "thread" else None
    is_past = pin.until is not None and pin.until < times.today().isoformat()
    return is_past or (thread is not None and not thread.is_live)


def _is_for(entry: Entry, agent: str | None) -> bool:
    return not entry.providers or agent not in AGENTS or agent in entry.providers
