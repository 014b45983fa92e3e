"""What each place lists, and which parts the right pane has. A view adds its line here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.store.store import Slice, Store
from curator_tui.tui.panes import detail, lists
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.tui.panes.browser import Browser

TOPICS: dict[str, Callable[["Browser"], Sequence[lists.Topic]]] = {}
"""The places whose rows are not entries. They stand at the top of the sidebar."""

BADGES: dict[str, Callable[["Browser"], str]] = {}
"""By place, what the sidebar shows after its count."""

GROUPS: dict[str, Callable[[lists.SidebarPlace, Sequence[Store], Slice], list[Group]]] = {
    "comment": lists.by_issue,
    "observation": lists.by_tier,
}
"""By lane, how its entries are grouped, unless that is by status."""

ROWS: dict[str, Callable[[InboxItem, Row, "Browser"], Row]] = {}
"""By lane, what it changes in the usual row of an entry."""

PARTS: tuple[detail.PanePart, ...] = (
    detail.words,
    detail.closest,
    detail.verdict,
    detail.evidence,
    detail.touches,
    detail.history,
    detail.footnote,
)
"""The parts of an entry's pane, in reading order."""

PANES: dict[str, tuple[detail.PanePart, ...]] = {}
"""By lane, the parts that it has in place of those."""


def groups_of(place: lists.SidebarPlace, stores: Sequence[Store], *, retired: bool) -> list[Group]:
    """A lane's entries, in the groups that suit it."""
    grouped = GROUPS.get(place.lane.name if place.lane else "", lists.by_status)
    return grouped(place, stores, lists.entries_of(place, retired=retired))
