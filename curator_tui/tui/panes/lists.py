"""The left and middle panes: the places, the groups that each lists, and how their rows look."""

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from curator_tui.inbox.groups import Group, to_review
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane
from curator_tui.model.lanes import COMMENT, LANES, OBSERVATION, RULE, TIERS, Thread, reliability
from curator_tui.model.names import LIVE, STATUSES, Status
from curator_tui.model.strings import one_line
from curator_tui.review import describe
from curator_tui.review.describe import bar
from curator_tui.store.pages import Entries, Pages, Parts, count_by
from curator_tui.store.store import Slice, Store
from curator_tui.tui.widgets import Row

INBOX, FILES = "inbox", "files"
_BRANCHES: dict[str, str] = {COMMENT.name: "kind", OBSERVATION.name: "tier"}
_RETIRED = tuple(status for status in STATUSES if status not in LIVE)


class SidebarPlace(NamedTuple):
    """A row of the left pane: the inbox, the files, a lane or a part of one, or everything."""

    name: str
    title: str
    size: int = 0
    lane: Lane | None = None
    branch: str | None = None
    """The kind of comment, or the tier of observation, that it is narrowed to."""

    @property
    def has_branches(self) -> bool:
        return self.name in _BRANCHES


def places(
    stores: Sequence[Store], inbox: Sequence[Group], unfolded: Container[object], files: int
) -> list[SidebarPlace]:
    counts = count_by(stores, "lane", Slice())
    total = counts.total()
    counts["rule"] -= count_by(stores, "withheld", Slice(["rule"]))["correction"]
    found = [SidebarPlace(INBOX, "Inbox", to_review(inbox)), SidebarPlace(FILES, "Files", files)]
    for name in sorted(LANES, key=lambda name: name in _BRANCHES):
        lane = LANES[name]
        found.append(SidebarPlace(name, lane.heading, counts[name], lane))
        if name in unfolded:
            branches = count_by(stores, _BRANCHES[name], Slice([name]))
            if lane is COMMENT:
                issues = count_by(stores, "issue", Slice(["outcome"]))
                branches["outcome"] = sum(count for issue, count in issues.items() if issue)
            found += [
                SidebarPlace(f"{name}:{branch}", branch, branches[branch], lane, branch)
                for branch in (TIERS if lane is OBSERVATION else sorted(+branches))
            ]
    return [*found, SidebarPlace("all", "Everything", total)]


def groups_of(place: SidebarPlace, stores: Sequence[Store], *, retired: bool) -> list[Group]:
    """A lane's entries, in the groups that suit it."""
    within = Slice([place.lane.name] if place.lane else list(LANES), STATUSES if retired else LIVE)
    if place.lane is RULE:
        # An audit's corrections are stored in this lane, but are no rules.
        within = within._replace(having={"withheld": [None, "flagged", "harvested"]})
    if place.lane is COMMENT:
        return _comments(stores, within._replace(oldest_first=True), place.branch)
    if place.lane is OBSERVATION:
        return _observations(stores, within, [place.branch] if place.branch else TIERS)
    # Standing entries read best in the order of the files; the rest, newest first.
    in_order = bool(place.lane and place.lane.standing)
    parts: dict[str, Sequence[Status]] = {"Proposed": ["proposed"], "Active": ["active"]}
    if retired:
        parts["Retired"] = _RETIRED
    return [
        _group(title, Pages(stores, within._replace(statuses=statuses, oldest_first=in_order)))
        for title, statuses in parts.items()
    ]


def _comments(stores: Sequence[Store], within: Slice, kind: str | None) -> list[Group]:
    """By issue, each with the outcomes that are tied to it."""
    if kind == "outcome":
        return _grouped(stores, "issue", within._replace(lanes=["outcome"]))
    within = within._replace(having={"kind": [kind]} if kind else {})
    unfiled = Pages(stores, within._replace(having={**within.having, "issue": [None]}))
    filed = within if kind else within._replace(lanes=["comment", "outcome"])
    return [*_grouped(stores, "issue", filed), _group("No issue", unfiled)]


def _observations(stores: Sequence[Store], within: Slice, tiers: Sequence[str]) -> list[Group]:
    groups = []
    for tier in tiers:
        of_tier = within._replace(having={"tier": [tier]})
        groups += _grouped(stores, tier, of_tier, f"{tier.capitalize()} ")
    unfiled = within._replace(having={"tier": tiers, **dict.fromkeys(TIERS, (None,))})
    return [*groups, _group("No product", Pages(stores, unfiled))]


def _grouped(stores: Sequence[Store], field: str, within: Slice, prefix: str = "") -> list[Group]:
    return [_group(prefix + value, part) for value, part in Parts(stores, within, field).each()]


def _group(title: str, entries: Entries) -> Group:
    return Group(title, entries, plain_item)


def plain_item(entry: Entry) -> InboxItem:
    return InboxItem("", entry, "")


class Listing:
    """Groups laid out as numbered rows, without loading the entries that are out of view.

    Each group has a heading row, then its entries unless it is folded.
    """

    def __init__(self, groups: Sequence[Group] = (), unfolded: Container[object] = ()) -> None:
        self.groups = [group for group in groups if len(group.entries)]
        self._folded = {g.title for g in self.groups if g.collapsed and g.title not in unfolded}
        sizes = (1 if self.is_folded(g) else 1 + len(g.entries) for g in self.groups)
        self._starts = list(accumulate(sizes, initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def is_folded(self, group: Group) -> bool:
        return group.title in self._folded

    def at(self, index: int) -> Group | InboxItem | None:
        if not 0 <= index < len(self):
            return None
        number = bisect_right(self._starts, index) - 1
        group, offset = self.groups[number], index - self._starts[number]
        if offset == 0:
            return group
        entry = group.entries.get(offset - 1)
        return group.explain(entry) if entry else None

    def index_of(self, wanted: object) -> int | None:
        """Where a row of an earlier listing is now, in its own group if it is in several."""
        if not isinstance(wanted, (Group, InboxItem)):
            return None
        found = []
        for group, start in zip(self.groups, self._starts, strict=False):
            if isinstance(wanted, Group):
                if group.title == wanted.title:
                    return start
                continue
            at = None if self.is_folded(group) else group.entries.position(wanted.entry)
            if at is not None:
                if group.explain(wanted.entry).reason == wanted.reason:
                    return start + 1 + at
                found.append(start + 1 + at)
        return found[0] if found else None

    def item_after(self, index: int, skipped: Container[str]) -> InboxItem | None:
        rows = map(self.at, range(index + 1, len(self)))
        return next(
            (r for r in rows if isinstance(r, InboxItem) and r.entry.id not in skipped), None
        )

    def shown_entries(self) -> Iterator[Entry]:
        return (e for group in self.groups if not self.is_folded(group) for e in group.entries)


_OWN_INBOX_GROUP = ("followup", "failure", "thread", "done", "correction")
_ROLES = {
    **dict.fromkeys(("blocked", "dispute", "failure", "error", "blocker"), "bad"),
    **dict.fromkeys(("success", "done"), "good"),
}


def place_row(place: SidebarPlace, unfolded: bool) -> Row:
    arrow = (" ▾" if unfolded else " ▸") if place.has_branches else ""
    title = f"  {place.title}" if place.branch else place.title
    cells = [(title, "plain" if place.size else "muted"), (arrow, "muted")]
    return Row(cells, f"{place.size:,}" if place.size else "")


def group_row(group: Group, folded: bool) -> Row:
    arrow = ("▸ " if folded else "▾ ") if group.collapsed else ""
    cells = [(arrow + group.title, "heading"), (f" ({len(group.entries):,})", "muted")]
    return Row(cells, selectable=group.collapsed)


def entry_row(entry: Entry, place: SidebarPlace, *, marked: bool, new: bool, warned: bool) -> Row:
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
    if entry.title and not (entry.text.startswith(entry.title) or entry.edit_kind == "commit"):
        cells.append((f": {one_line(rest)}", "muted"))
    age = times.age(Thread.last_activity.of(entry) or entry.created)
    return Row(cells, f"new {age}" if new and age != "now" else age, marked=marked)
