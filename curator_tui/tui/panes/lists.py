"""The left and middle panes: the places, the groups that each lists, and how their rows look."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from curator_tui.inbox.groups import Group, to_review
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane
from curator_tui.model.lanes import COMMENT, LANES, OBSERVATION, RULE, TIERS, Thread, reliability
from curator_tui.model.names import LIVE, STATUSES, LaneName, Status
from curator_tui.model.strings import one_line
from curator_tui.review import describe
from curator_tui.review.describe import bar
from curator_tui.store.pages import Entries, Pages, count_by
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.tui import markdown, text
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.tui.controller import Controller

INBOX, FILES = "inbox", "files"
_BRANCHES: dict[str, str] = {COMMENT.name: "kind", OBSERVATION.name: "tier"}
_FOR_A_PERSON: tuple[LaneName, ...] = ("thread", "note")
_HEADINGS = ("", "In every prompt", "While work lasts", "On request")
"""The sidebar's groups, by how an entry reaches agents."""
_OTHER_TAB = "not bold $foreground 60%"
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

    @property
    def heading(self) -> str:
        if self.lane is None or self.lane.name in _FOR_A_PERSON:
            return ""
        return _HEADINGS[1 if self.lane.standing else 2 if self.lane.name == "pin" else 3]


class Topic(NamedTuple):
    """A row that is no entry. It brings its own look, right pane and keys."""

    key: object
    """Finds it again when the rows change."""
    row: Row
    title: str = ""
    body: Callable[[], Content] = Content
    actions: Mapping[str, tuple[str, Callable[["Controller"], None]]] = {}
    """By action, its label in the footer and what it does here."""


class Topics(list[Topic]):
    """The rows of a place that lists topics."""

    def at(self, index: int) -> Topic | None:
        return self[index] if 0 <= index < len(self) else None

    def index_of(self, wanted: object) -> int | None:
        keys = [topic.key for topic in self]
        return keys.index(wanted.key) if isinstance(wanted, Topic) and wanted.key in keys else None

    def item_after(self, index: int, skipped: Container[str]) -> None:
        return None

    def shown_entries(self) -> Iterator[Entry]:
        return iter(())


def places(
    stores: Sequence[Store],
    inbox: Sequence[Group],
    unfolded: Container[object],
    files: int,
    *,
    threads_elsewhere: int = 0,
) -> list[SidebarPlace]:
    """Every place that lists entries, used or not, in the sidebar's order."""
    counts = count_by(stores, "lane", Slice())
    total = counts.total()
    counts["thread"] += threads_elsewhere
    counts["rule"] -= count_by(stores, "withheld", Slice(["rule"]))["correction"]
    found = [SidebarPlace(INBOX, "Inbox", to_review(inbox))]
    for name in dict.fromkeys([*_FOR_A_PERSON, *LANES]):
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
    found.append(SidebarPlace(FILES, "Files", files))
    found.sort(key=lambda place: _HEADINGS.index(place.heading))
    return [*found, SidebarPlace("all", "Everything", total)]


def sidebar(places: Sequence[SidebarPlace], current: str) -> list[SidebarPlace | str]:
    """The places under their headings. A lane is left out until it is used, or gone to."""
    rows: list[SidebarPlace | str] = []
    heading = ""
    for place in places:
        is_open = current.partition(":")[0] == place.name
        if place.size or place.branch or is_open or not place.lane:
            rows += [place.heading] if place.heading != heading else []
            rows.append(place)
            heading = place.heading
    return rows


def entries_of(place: SidebarPlace, *, retired: bool) -> Slice:
    within = Slice([place.lane.name] if place.lane else list(LANES), STATUSES if retired else LIVE)
    if place.lane is RULE:
        # An audit's corrections are stored in this lane, but are no rules.
        within = within._replace(having={"withheld": [None, "flagged", "harvested"]})
    return within


def by_status(
    place: SidebarPlace, workspace: Workspace, _: Unrecorded, within: Slice
) -> list[Group]:
    stores = workspace.stores
    # Standing entries read best in the order of the files; the rest, newest first.
    in_order = bool(place.lane and place.lane.standing)
    parts: dict[str, Sequence[Status]] = {"Proposed": ["proposed"], "Active": ["active"]}
    if within.statuses == STATUSES:
        parts["Retired"] = _RETIRED
    return [
        _group(title, Pages(stores, within._replace(statuses=statuses, oldest_first=in_order)))
        for title, statuses in parts.items()
    ]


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


_UNLABELLED = ("rule", "followup", "failure", "thread", "done", "correction")
"""In the inbox, the usual kind of proposal, and the kinds that have a group to themselves."""
_ROLES = {
    **dict.fromkeys(("blocked", "dispute", "failure", "error", "blocker"), "bad"),
    **dict.fromkeys(("success", "done"), "good"),
}


def place_row(place: SidebarPlace | str, badge: str = "", *, unfolded: bool = False) -> Row:
    if isinstance(place, str):
        return Row([(place, "muted")], selectable=False, spaced=bool(place))
    arrow = (" ▾" if unfolded else " ▸") if place.has_branches else ""
    title = f"  {place.title}" if place.branch else place.title
    cells = [(title, "muted" if place.lane and not place.size else "plain"), (arrow, "muted")]
    size = f"{place.size:,}" if place.size else ""
    return Row(cells, flag=f"{size} · {badge}".lstrip(" ·")) if badge else Row(cells, size)


def with_tabs(title: Content, rows: Sequence[Row], current: int) -> Content:
    """A list's title among the sidebar's other places, where there is no room for the sidebar."""

    def tabs(some: Sequence[Row]) -> list[Content]:
        words = ((row.cells[0][0], row.right, row.flag) for row in some if row.selectable)
        return [text.literal(" ".join(filter(None, parts)), _OTHER_TAB) for parts in words]

    return Content("  ").join([*tabs(rows[:current])[-2:], title, *tabs(rows[current + 1 :])])


def group_row(group: Group, folded: bool) -> Row:
    arrow = ("▸ " if folded else "▾ ") if group.collapsed else ""
    cells = [(arrow + group.title, "heading"), (f" ({len(group.entries):,})", "muted")]
    return Row(cells, selectable=group.collapsed, spaced=True)


def entry_row(
    entry: Entry, place: SidebarPlace, *, marked: bool, new: bool, warned: bool, branch: str | None
) -> Row:
    """`branch` is the one that is checked out, which goes without saying."""
    cells = [("! ", "warn")] if warned else []
    if (measure := reliability(entry)) and place.lane:
        share = measure[1]
        cells.append((f"{bar(share)} {share:.2f} ", "bad" if share < 0.3 else "good"))
    label = describe.label(entry)
    said_by_heading = (place.lane.name, "plain") if place.lane else _UNLABELLED
    said_by_text = entry.lane == "comment" and f"{label}:" in entry.headline[:24].lower()
    if (label not in said_by_heading or place.name == "all") and not said_by_text:
        cells.append(label_cell(label))
    if not entry.is_live:
        cells.append((f"({entry.status}) ", "muted"))
    is_memory = entry.title and "file" in entry.origin
    lead, rest = describe.lead_and_rest(entry) if is_memory else (entry.title, entry.text)
    cells += markdown.cells(lead or rest, "plain" if entry.is_live else "muted")
    if entry.title and not (entry.text.startswith(entry.title) or entry.edit_kind == "commit"):
        cells += [(": ", "muted"), *markdown.cells(rest, "muted")]
    age = times.age(Thread.last_activity.of(entry) or entry.created)
    right = f"new {age}" if new and age != "now" else age
    if entry.is_elsewhere:
        right = f"{one_line(entry.branch or 'detached', 16)} · {right}"
    return Row(cells, right, marked=marked, byline=_who_and_where(entry, branch), wraps=True)


def label_cell(label: str, ending: str = "") -> tuple[str, str]:
    return f"{label}{ending} ", _ROLES.get(label, "kind")


def _who_and_where(entry: Entry, branch: str | None) -> str:
    """An adopted entry is known by its section, as whoever adopted it did not write it."""
    if entry.origin.get("source") == "bootstrap":
        return one_line(markdown.words(entry.headings[-1]), 18) if entry.headings else ""
    where = "" if entry.branch == branch or entry.is_elsewhere else entry.branch
    where = where if entry.scope == "project" else entry.scope
    return " · ".join(one_line(words, 16) for words in (entry.actor, where) if words)
