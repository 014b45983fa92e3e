"""Full-text queries on a store's SQLite FTS5 index."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope
from curator_tui.store.schema import EACH
from curator_tui.store.store import Slice, Store

if TYPE_CHECKING:
    from curator_tui.text.filters import Condition

Phrase = tuple[str, ...]
"""Terms that follow each other."""

_HOLDS = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr({}, {}))"
_TAGGED = f"EXISTS (SELECT 1 FROM json_each(document, '$.tags') WHERE casefold(value) IN {EACH})"
_MATCHES = {
    "tag": _TAGGED,
    "file": _HOLDS.format("char(10) || casefold(file)", "char(10) || value"),
    "section": _HOLDS.format("casefold(section)", "value"),
}
"""A file may be given by the start of its path, and a section by any part of its headings."""
_MATCHING = "search CROSS JOIN entries ON row = search.rowid WHERE search MATCH ?"
_BEST_OF_ALL = (
    "SELECT row FROM (SELECT rowid AS row, bm25(search) AS score FROM search WHERE search MATCH ?"
    " ORDER BY rowid DESC LIMIT ?) ORDER BY score, row DESC LIMIT ?"
)
_SPARE = 4
"""How many times more rows are ranked than wanted, as the filters may drop some."""


class Allowed(NamedTuple):
    """The filters of a search, which decide what may be found at all."""

    within: Sequence[Slice]
    with_withheld: bool = False
    conditions: Sequence["Condition"] = ()
    """On anything but the lane and the status, which are in the slices."""
    required: Sequence[Phrase] = ()
    excluded: Sequence[Phrase] = ()

    def condition(self, scope: Scope) -> tuple[str, list[object]]:
        slices = [within.condition() for within in self.within]
        clauses = [" OR ".join(f"({clause})" for clause, _ in slices) or "0"]
        parameters = [value for _, values in slices for value in values]
        for key, wanted, negated in self.conditions:
            column = f"'{scope}'" if key == "scope" else f'"{key}"'
            holds = _MATCHES.get(key, f"casefold({column}) IN {EACH}")
            clauses.append(f"NOT {holds}" if negated else holds)
            parameters.append(json.dumps(wanted))
        for phrases, test in ((self.required, "IN"), (self.excluded, "NOT IN")):
            if phrases:
                clauses.append(f"+row {test} (SELECT rowid FROM search(?))")
                parameters.append(all_of(phrases) if test == "IN" else any_of(phrases))
        if not self.with_withheld:
            clauses.append("withheld IS NULL")
        return " AND ".join(f"({clause})" for clause in clauses), parameters


def any_of(phrases: Iterable[Phrase]) -> str:
    return f"({' OR '.join(map(_quoted, phrases))})"


def all_of(phrases: Iterable[Phrase]) -> str:
    return f"({' AND '.join(map(_quoted, phrases))})"


def _quoted(phrase: Phrase) -> str:
    # A term holds only letters and digits, so nothing that a person types is FTS5 syntax.
    return f'"{" ".join(phrase)}"'


class SearchIndex:
    """One store's search index. Entries are named by their row numbers in the cache."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def size(self) -> int:
        return int(self.store.rows("SELECT total(size) FROM tallies")[0][0])

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many entries hold each of the terms that any does."""
        query = f"SELECT term, doc FROM search_terms WHERE term IN {EACH}"
        return dict(self.store.rows(query, [json.dumps(list(terms))]))

    def starting_with(self, prefix: str) -> dict[str, int]:
        query = "SELECT term, doc FROM search_terms WHERE term >= ? AND term <= ?"
        return dict(self.store.rows(query, [prefix, prefix + "\U0010ffff"]))

    def count(self, phrase: Phrase) -> int:
        return int(self.store.rows("SELECT count(*) FROM search(?)", [_quoted(phrase)])[0][0])

    def best(self, expression: str, allowed: Allowed, limit: int, among: int) -> list[int]:
        """The rows that FTS5 ranks highest among the newest that match."""
        condition, parameters = allowed.condition(self.store.scope)
        # Filtering costs more than ranking, so first try filtering only the best matches.
        spare = min(limit * _SPARE, among)
        top = [row for (row,) in self.store.rows(_BEST_OF_ALL, [expression, among, spare])]
        query = (
            "SELECT row FROM (SELECT value AS wanted FROM json_each(?))"
            f" CROSS JOIN entries ON row = wanted WHERE {condition} LIMIT ?"
        )
        kept = self.store.rows(query, [json.dumps(top), *parameters, limit])
        if len(kept) == limit or len(top) < spare:
            return [row for (row,) in kept]
        newest = (
            f"SELECT row, bm25(search) AS score FROM {_MATCHING} AND {condition}"
            " ORDER BY search.rowid DESC LIMIT ?"
        )
        query = f"SELECT row FROM ({newest}) ORDER BY score, row DESC LIMIT ?"
        return [row for (row,) in self.store.rows(query, [expression, *parameters, among, limit])]

    def newest(self, allowed: Allowed, limit: int) -> list[int]:
        condition, parameters = allowed.condition(self.store.scope)
        query = f"SELECT row FROM entries WHERE {condition} ORDER BY rank DESC LIMIT ?"
        return [row for (row,) in self.store.rows(query, [*parameters, limit])]

    def versions(self) -> list[tuple[int, str]]:
        """Each row with a key that differs after any change to its entry."""
        return self.store.rows("SELECT row, id || fingerprint || version FROM entries")

    def texts(self, rows: Iterable[int]) -> list[tuple[int, str, str]]:
        """Each row with its place in the order of creation, and its terms."""
        return self.store.rows(
            "SELECT row, entries.rank, words FROM entries CROSS JOIN search ON search.rowid = row"
            f" WHERE row IN {EACH}",
            [json.dumps(list(rows))],
        )

    def entries(self, rows: Iterable[int]) -> dict[int, Entry]:
        return self.store.by_row(f"row IN {EACH}", [json.dumps(list(rows))])
