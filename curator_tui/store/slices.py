"""A slice: the entries that the cache can pick out by its indexes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import FIELDS, LANES, LIVE, STATUSES
from curator_tui.store.schema import ENTRY_COLUMNS, INDEXED


class Slice(NamedTuple):
    lanes: Sequence[str] = tuple(LANES)
    statuses: Sequence[str] = LIVE
    having: Mapping[str, Sequence[object]] = {}
    """By indexed field, the values that it may have; None stands for having none."""
    awake_on: str | None = None
    """Leaves out what is snoozed past this day."""
    oldest_first: bool = False
    """The order of its pages."""

    @property
    def order(self) -> str:
        return "rank" if self.oldest_first else "rank DESC"

    @property
    def is_whole_lanes(self) -> bool:
        """It narrows by lane and status alone, so the cache's tallies can count it."""
        return not (self.having or self.awake_on)

    def may_hold(self, entry: Entry) -> bool:
        """A quick test that spares a query when the answer is no."""
        fields = (name for name in self.having if name in FIELDS)
        fits = all(entry.get(name) in self.having[name] for name in fields)
        return fits and entry["lane"] in self.lanes and entry.status in self.statuses

    def condition(self) -> tuple[str, list[object]]:
        clauses: list[str] = []
        parameters: list[object] = []
        wanted = {"lane": self.lanes, "status": self.statuses, **self.having}
        for column, values in wanted.items():
            if column not in (*ENTRY_COLUMNS, *INDEXED):
                raise KeyError(f"{column} is not an indexed field")
            given = [value for value in values if value is not None]
            clause = f'"{column}" IN ({", ".join("?" * len(given))})'
            if None in values:
                clause = f'({clause} OR "{column}" IS NULL)'
            elif column in INDEXED:
                clause += f' AND "{column}" IS NOT NULL'
            clauses.append(clause)
            parameters += given
        if self.awake_on:
            clauses.append("coalesce(snoozed_until, '') <= ?")
            parameters.append(self.awake_on)
        return " AND ".join(clauses), parameters


EVERYTHING = Slice(statuses=STATUSES)
