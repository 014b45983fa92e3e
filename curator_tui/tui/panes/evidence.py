"""Comments under their issues, and observations under their product, suite or test."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from textual.content import Content

from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import COMMENT, TIERS, Comment, Observation, Outcome
from curator_tui.model.strings import one_line, plural
from curator_tui.review import describe
from curator_tui.review.comments import without_prefix
from curator_tui.review.issues import Issue, by_activity, issue_named
from curator_tui.store.derived import LEAST_TRUST
from curator_tui.store.pages import Entries, Listed, Pages, Parts
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui import markdown, text
from curator_tui.tui.panes import detail
from curator_tui.tui.panes.lists import SidebarPlace, label_cell, plain_item
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.tui.panes.browser import Browser

_MOST_BESIDE = 8


class _SortedGroup:
    """A group's entries in an order of their own. A filter also finds them by the group's title."""

    def __init__(self, title: str, entries: Entries, order: Callable[[Entry], Any]) -> None:
        self._title, self._entries, self._order = title.casefold(), entries, order

    @cached_property
    def _sorted(self) -> Listed:
        """Only the groups that come into view are loaded."""
        return Listed(sorted(self._entries, key=self._order))

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._sorted)

    def get(self, index: int) -> Entry | None:
        return self._sorted[index] if index < len(self._sorted) else None

    def position(self, entry: Entry) -> int | None:
        return None if self._entries.position(entry) is None else self._sorted.position(entry)

    def column(self, name: str) -> Sequence[tuple[str, Any]]:
        rows = self._entries.column(name)
        return [(key, f"{gist} {self._title}") for key, gist in rows] if name == "gist" else rows


def _group(title: str, entries: Entries, order: Callable[[Entry], Any]) -> Group:
    return Group(title, _SortedGroup(title, entries, order), plain_item)


# Comments


def by_issue(
    place: SidebarPlace, workspace: Workspace, _: Unrecorded, within: Slice
) -> list[Group]:
    """The most recently active issue first, each with its comments and outcomes in order."""
    stores, kind = workspace.stores, place.branch
    within = within._replace(oldest_first=True)
    if kind == "outcome":
        filed = within._replace(lanes=["outcome"])
    else:
        within = within._replace(having={"kind": [kind]} if kind else {})
        filed = within if kind else within._replace(lanes=["comment", "outcome"])
    parts = dict(Parts(stores, filed, "issue").each())
    found = [
        _group(_heading(issue), parts[issue.name], lambda entry: entry.created)
        for issue in by_activity(workspace)
        if issue.name in parts
    ]
    unfiled = Pages(stores, within._replace(having={**within.having, "issue": [None]}))
    return found if kind == "outcome" else [*found, Group("No issue", unfiled, plain_item)]


def _heading(issue: Issue) -> str:
    """The status comes before the title, which a narrow list cuts."""
    status = issue.status.replace("_", " ").replace("tombstone", "deleted")
    return " · ".join(filter(None, (issue.name, status, issue.title)))


def comment_row(item: InboxItem, usual: Row, browser: "Browser") -> Row:
    """Under its issue, a comment goes without its tag, and without the issue's title."""
    entry = item.entry
    if browser.place.lane is not COMMENT:
        return usual
    label = describe.label(entry)
    cells = [cell for cell in usual.cells[:1] if cell[1] == "warn"]
    cells += [] if label == "plain" else [label_cell(label, ":")]
    cells += [] if entry.is_live else [(f"({entry.status}) ", "muted")]
    said = markdown.cells(_gist(entry), "plain" if entry.is_live else "muted")
    return usual._replace(cells=[*cells, *said], byline=one_line(entry.actor, 16))


def _gist(entry: Entry) -> str:
    if isinstance(entry, Outcome) and entry.text.lstrip().startswith("["):
        return ": ".join(filter(None, (entry.strategy, entry.reason))) or entry.text
    return entry.text if Comment.flag.of(entry) else without_prefix(entry.text)


def its_issue(subject: detail.Subject) -> Content | None:
    """The issue's title and status, and what else was said on it."""
    workspace, entry = subject.workspace, subject.entry
    if not (name := Comment.issue.of(entry)):
        return None
    issue = issue_named(workspace, name)
    rows = [text.literal(issue.title, "bold")] if issue.title else []
    found = workspace.entries(Slice(["comment", "outcome"], having={"issue": [name]}))
    others = sorted((one for one in found if one.id != entry.id), key=lambda one: one.created)
    if earlier := len(others[:-_MOST_BESIDE]):
        rows.append(text.literal(plural(earlier, "earlier comment"), text.MUTED))
    for other in others[-_MOST_BESIDE:]:
        label = describe.label(other).replace("plain", "comment").capitalize()
        said = text.fact(label, markdown.words(_gist(other))[:200])
        said += text.literal(f" · {times.age(other.created)}", text.MUTED)
        rows.append(text.hanging(text.literal("• ", text.MUTED), said))
    return text.part(_heading(issue._replace(title="")), *rows) if rows else None


# Observations


def by_tier(place: SidebarPlace, workspace: Workspace, _: Unrecorded, within: Slice) -> list[Group]:
    """Products, suites and tests. A suite's observations stand in the order of its steps."""
    stores, tiers = workspace.stores, [place.branch] if place.branch else TIERS
    found = [
        _group(f"{tier.capitalize()} {name}", part, _by_position)
        for tier in tiers
        for name, part in Parts(stores, within._replace(having={"tier": [tier]}), tier).each()
    ]
    unfiled = within._replace(having={"tier": tiers, **dict.fromkeys(TIERS, (None,))})
    return [*found, Group("No product", Pages(stores, unfiled), plain_item)]


def _by_position(entry: Entry) -> int:
    position = Observation.position.of(entry)
    return -1 if position is None else position


def observation_row(item: InboxItem, usual: Row, _: "Browser") -> Row:
    """Its position in the suite leads, and the row says whether it is approved."""
    entry, position = item.entry, Observation.position.of(item.entry)
    cells = [] if position is None else [(f"#{position} ", "accent")]
    usual = usual._replace(cells=[*cells, *usual.cells])
    if entry.is_active:
        return usual._replace(right=f"approved · {usual.right}")
    return usual._replace(flag="unverified") if entry.is_proposed else usual


def its_trust(subject: detail.Subject) -> Content | None:
    """What its trust rests on, and what follows for agents."""
    entry = subject.entry
    if not isinstance(entry, Observation):
        return None
    is_low = entry.trust < LEAST_TRUST
    measure = f"{describe.bar(entry.trust, 10)} {entry.trust:.2f}"
    rows = [text.literal(measure, text.BAD if is_low else text.GOOD)]
    if entry.confirmed_count:
        last = f", last {times.ago(entry.last_confirmed)}" if entry.last_confirmed else ""
        rows.append(text.literal(f"Confirmed {plural(entry.confirmed_count, 'time')}{last}"))
    if entry.contradicted_count:
        rows.append(text.literal(f"Contradicted {plural(entry.contradicted_count, 'time')}"))
    if is_low and entry.is_live:
        rows.append(text.literal(f"Below {LEAST_TRUST}, so no agent is given it", text.WARN))
    elif entry.is_proposed and not entry.withheld:
        rows.append(text.literal("Not approved, so agents get it as unverified", text.WARN))
    elif entry.is_active:
        rows.append(text.literal("Approved"))
    return text.part("Trust", *rows)
