"""What the left pane offers, and the groups that each place lists."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from curator_tui.inbox.groups import Group, to_review
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane
from curator_tui.model.lanes import COMMENT, LANES, OBSERVATION, TIERS
from curator_tui.model.names import LIVE, STATUSES, Status
from curator_tui.store.pages import Entries, Pages, Parts, count_by
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store

INBOX, FILES = "inbox", "files"
_BRANCHES: dict[str, str] = {COMMENT.name: "kind", OBSERVATION.name: "tier"}
_RETIRED = tuple(status for status in STATUSES if status not in LIVE)


class Place(NamedTuple):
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
) -> list[Place]:
    counts = count_by(stores, "lane", Slice())
    found = [Place(INBOX, "Inbox", to_review(inbox)), Place(FILES, "Files", files)]
    for name in sorted(LANES, key=lambda name: name in _BRANCHES):
        lane = LANES[name]
        found.append(Place(name, lane.heading, counts[name], lane))
        if name in unfolded:
            branches = count_by(stores, _BRANCHES[name], Slice([name]))
            if lane is COMMENT:
                issues = count_by(stores, "issue", Slice(["outcome"]))
                branches["outcome"] = sum(count for issue, count in issues.items() if issue)
            found += [
                Place(f"{name}:{branch}", branch, branches[branch], lane, branch)
                for branch in (TIERS if lane is OBSERVATION else sorted(+branches))
            ]
    return [*found, Place("all", "Everything", counts.total())]


def groups_of(place: Place, stores: Sequence[Store], *, retired: bool) -> list[Group]:
    """A lane's entries, in the groups that suit it."""
    within = Slice([place.lane.name] if place.lane else list(LANES), STATUSES if retired else LIVE)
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
