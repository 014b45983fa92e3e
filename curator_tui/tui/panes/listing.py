"""Groups laid out as numbered rows, without loading the entries that are out of view."""

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate

from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry


class Listing:
    """Each group has a heading row, then its entries unless it is folded."""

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
