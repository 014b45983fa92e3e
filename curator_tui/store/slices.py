"""Slices: selections of entries that the cache can answer from its indexes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import FIELDS, LANES
from curator_tui.model.names import LIVE, STATUSES, LaneName, Status
from curator_tui.store.columns import COLUMNS, INDEXED, TALLIED


class Slice(NamedTuple):
    """A selection of entries by lane, status and indexed fields. The default is all live ones."""

    lanes: Sequence[LaneName] = tuple(LANES)
    statuses: Sequence[Status] = LIVE
    having: Mapping[str, Sequence[object]] = {}
    """By indexed field, the values that it may have; None stands for having none."""
    awake_on: str | None = None
    """Leaves out what is snoozed past this day."""
    oldest_first: bool = False
    """The order of its pages."""
    between: Mapping[str, tuple[str, str]] = {}
    """By column of times, the first and the last that it may have."""

    @property
    def order(self) -> str:
        return "rank" if self.oldest_first else "rank DESC"

    @property
    def is_tallied(self) -> bool:
        """Whether its size can be read from the cache's running counts."""
        return not (self.between or self.awake_on) and all(name in TALLIED for name in self.having)

    def may_hold(self, entry: Entry) -> bool:
        """A quick test that spares a query when the answer is no."""
        fields = (name for name in self.having if name in FIELDS)
        fits = all(entry.field(name) in self.having[name] for name in fields)
        return fits and entry.lane in self.lanes and entry.status in self.statuses

    def condition(self) -> tuple[str, list[object]]:
        """The SQL condition, with its parameters."""
        clauses: list[str] = []
        parameters: list[object] = []
        wanted = {"lane": self.lanes, "status": self.statuses, **self.having}
        # SQLite would take the lane's index over a range's, and then read every entry.
        unindexed = "+" if any(column in INDEXED for column in self.between) else ""
        for column, values in wanted.items():
            if column not in COLUMNS:
                raise KeyError(f"{column} is not a column of the cache")
            given = [value for value in values if value is not None]
            clause = f'{unindexed}"{column}" IN ({", ".join("?" * len(given))})'
            if None in values:
                clause = f'({clause} OR "{column}" IS NULL)'
            elif column in INDEXED:
                clause += f' AND "{column}" IS NOT NULL'
            clauses.append(clause)
            parameters += given
        for column, ends in self.between.items():
            clauses.append(f'"{column}" BETWEEN ? AND ?')
            parameters += ends
        if self.awake_on:
            clauses.append("coalesce(snoozed_until, '') <= ?")
            parameters.append(self.awake_on)
        return " AND ".join(clauses), parameters


EVERYTHING = Slice(statuses=STATUSES)
