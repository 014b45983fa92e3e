"""What each place lists, and which parts the right pane has. A view adds its line here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui.panes import (
    detail,
    evidence,
    guard,
    lists,
    overview,
    proposal,
    source_change,
    threads,
)
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.tui.panes.browser import Browser

TOPICS: dict[str, Callable[["Browser"], Sequence[lists.Topic]]] = {
    overview.OVERVIEW: overview.topics
}
"""The places whose rows are not entries. They stand at the top of the sidebar."""

BADGES: dict[str, Callable[["Browser"], str]] = {
    overview.OVERVIEW: overview.badge,
    "thread": threads.badge,
}
"""By place, what the sidebar shows after its count."""

GROUPS: dict[str, Callable[[lists.SidebarPlace, Workspace, Unrecorded, Slice], list[Group]]] = {
    "thread": threads.groups,
    "pin": threads.pin_groups,
    "comment": evidence.by_issue,
    "observation": evidence.by_tier,
}
"""By lane, how its entries are grouped, unless that is by status."""

ROWS: dict[str, Callable[[InboxItem, Row, "Browser"], Row]] = {
    "thread": threads.row,
    "comment": evidence.comment_row,
    "outcome": evidence.comment_row,
    "observation": evidence.observation_row,
}
"""By lane, what it changes in the usual row of an entry."""

PARTS: tuple[detail.PanePart, ...] = (
    source_change.words,
    proposal.lookalike,
    proposal.repeats,
    proposal.disputed,
    proposal.cover,
    detail.evidence,
    proposal.closest,
    proposal.verdict,
    guard.guard_part,
    evidence.its_trust,
    evidence.its_issue,
    detail.touches,
    detail.history,
    detail.footnote,
)
"""The parts of an entry's pane, in reading order."""

PANES: dict[str, tuple[detail.PanePart, ...]] = {
    "thread": (threads.conversation, detail.history, detail.footnote),
}
"""By lane, the parts that it has in place of those."""


def groups_of(
    place: lists.SidebarPlace, workspace: Workspace, unrecorded: Unrecorded, *, retired: bool
) -> list[Group]:
    """A lane's entries, in the groups that suit it."""
    grouped = GROUPS.get(place.lane.name if place.lane else "", lists.by_status)
    return grouped(place, workspace, unrecorded, lists.entries_of(place, retired=retired))
