"""How a place, a group and an entry look as a row."""

from curator_tui.inbox.groups import Group
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Thread, reliability
from curator_tui.model.strings import one_line
from curator_tui.review import describe
from curator_tui.review.describe import bar
from curator_tui.tui.panes.sidebar import INBOX, Place
from curator_tui.tui.widgets.row_list import Row

_OWN_INBOX_GROUP = ("followup", "failure", "thread", "done")
_ROLES = {
    **dict.fromkeys(("blocked", "dispute", "failure", "error", "blocker"), "bad"),
    **dict.fromkeys(("success", "done"), "good"),
}


def place_row(place: Place, unfolded: bool) -> Row:
    arrow = (" ▾" if unfolded else " ▸") if place.has_branches else ""
    title = f"  {place.title}" if place.branch else place.title
    cells = [(title, "plain" if place.size else "muted"), (arrow, "muted")]
    return Row(cells, f"{place.size:,}" if place.size else "")


def group_row(group: Group, folded: bool) -> Row:
    arrow = ("▸ " if folded else "▾ ") if group.collapsed else ""
    cells = [(arrow + group.title, "heading"), (f" ({len(group.entries):,})", "muted")]
    return Row(cells, selectable=group.collapsed)


def entry_row(entry: Entry, place: Place, *, marked: bool, new: bool, warned: bool) -> Row:
    cells = [("! ", "warn")] if warned else []
    if (measure := reliability(entry)) and place.lane:
        share = measure[1]
        cells.append((f"{bar(share)} {share:.2f} ", "bad" if share < 0.3 else "good"))
    label = describe.label(entry)
    said_by_heading = (place.lane.name, "plain") if place.lane else _OWN_INBOX_GROUP
    said_by_text = entry.lane == "comment" and f"{label}:" in entry.headline[:24].lower()
    if (label not in said_by_heading or place.name == "all") and not said_by_text:
        cells.append((f"{label} ", _ROLES.get(label, "accent")))
    if not entry.is_live:
        cells.append((f"({entry.status}) ", "muted"))
    elif entry.is_elsewhere:
        cells.append((f"({entry.branch or 'detached'}) ", "warn"))
    elif entry.scope != "project" and not (entry.is_harvested and place.name == INBOX):
        cells.append((f"({entry.scope}) ", "muted"))
    is_memory = entry.title and "file" in entry.origin
    lead, rest = describe.lead_and_rest(entry) if is_memory else (entry.headline, entry.text)
    cells.append((lead, "plain" if entry.is_live else "muted"))
    if entry.title and not entry.text.startswith(entry.title):
        cells.append((f": {one_line(rest)}", "muted"))
    age = times.age(Thread.last_activity.of(entry) or entry.created)
    return Row(cells, f"new {age}" if new and age != "now" else age, marked=marked)
