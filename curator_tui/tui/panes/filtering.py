"""Filtering and sorting a place's groups."""

import importlib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry
from curator_tui.model.links import Lookup
from curator_tui.recall.usage import sort_keys
from curator_tui.store.pages import PAGE_SIZE, Listed
from curator_tui.store.workspace import Workspace
from curator_tui.text.filters import Condition, parse_filter

Gists = Sequence[tuple[str, str]]
"""For each entry of a group, its id and the lower-case text that a filter searches."""

SORTS = {
    "default": None,
    "oldest": "created",
    "newest": "created",
    "actor": "actor",
    "status": "status",
    "tag": "tags",
    "text": "gist",
    "scope": "scope",
    "least served": "served",
}
"""By name, the column to sort by."""
_PLENTY = 200
"""With this many exact matches, a word is not taken for a typo."""
_LAST = "\U0010ffff"


def asks_for_status(query: str) -> bool:
    return parse_filter(query).asks_for("status")


class Matches:
    """The entries that a filter or a sort has picked, loaded a page at a time."""

    def __init__(self, workspace: Workspace, lookup: Lookup, rows: Gists) -> None:
        self._workspace, self._lookup, self._rows = workspace, lookup, rows
        self._loaded: dict[str, Entry] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Entry]:
        return filter(None, map(self.get, range(len(self))))

    def get(self, index: int) -> Entry | None:
        if (wanted := self._rows[index][0]) not in self._loaded:
            ids = [key for key, _ in self._rows[index : index + PAGE_SIZE]]
            for store in reversed(self._workspace.stores):
                self._loaded |= {entry.id: entry for entry in store.get_all(ids)}
        return self._loaded.get(wanted) or self._lookup(wanted)

    def position(self, entry: Entry) -> int | None:
        wanted = entry.id
        return next((at for at, (held, _) in enumerate(self._rows) if held == wanted), None)

    def column(self, name: str) -> Sequence[tuple[str, Any]]:
        return Listed(self).column(name)


class FilterIndex(NamedTuple):
    """What a filter needs of some groups, read by the reader before the first letter is typed."""

    gists: Mapping[str, Gists]
    """By the group's title."""
    vocabulary: str
    """Each of their words once, to look for typos in."""


def read_filter_index(groups: Sequence[Group]) -> FilterIndex:
    importlib.import_module("rapidfuzz.process")  # Else the first typo would wait for it.
    gists = {group.title: group.entries.column("gist") for group in groups}
    words = {word for rows in gists.values() for _, gist in rows for word in gist.split()}
    return FilterIndex(gists, "\n".join(words))


class RowFilter:
    """Filters and sorts groups. It keeps what it has read, so that a typed key reads nothing."""

    def __init__(self, workspace: Workspace, lookup: Lookup, groups: Sequence[Group]) -> None:
        self._workspace, self._lookup, self._groups = workspace, lookup, groups
        self.index: FilterIndex | None = None
        self._matches: dict[tuple[str, ...], list[Gists]] = {}
        self._exact: dict[tuple[str, ...], list[Gists]] = {}
        self._columns: dict[str, dict[str, str]] = {}

    @cached_property
    def _gists(self) -> list[Gists]:
        known = self.index.gists if self.index else {}
        return [known.get(group.title) or group.entries.column("gist") for group in self._groups]

    def _column(self, name: str) -> dict[str, str]:
        if name == "served":
            return sort_keys(self._workspace, (key for rows in self._gists for key, _ in rows))
        if name not in self._columns:
            rows = (row for group in self._groups for row in group.entries.column(name))
            self._columns[name] = {key: (value or "").casefold() for key, value in rows}
        return self._columns[name]

    def narrowed(self, query: str, sort: str) -> Sequence[Group]:
        wanted = parse_filter(query)
        if not (any(wanted) or SORTS[sort]):
            return self._groups
        # A phrase's closing quote may be yet to come.
        found = self._matching(tuple(word.casefold().strip('"') for word in wanted.words))
        for phrases, is_wanted in ((wanted.phrases, True), (wanted.excluded, False)):
            for phrase in phrases:
                whole = re.compile(rf"(?<!\w){re.escape(' '.join(phrase.casefold().split()))}")
                found = [
                    [r for r in rows if bool(whole.search(r[1])) == is_wanted] for rows in found
                ]
        for condition in wanted.conditions:
            found = self._meeting(found, condition)
        if column := SORTS[sort]:
            values = self._column(column)
            found = [
                sorted(rows, key=lambda row: values.get(row[0]) or _LAST, reverse=sort == "newest")
                for rows in found
            ]
        # A match must not hide in a folded group.
        folds = not any(wanted)
        return [
            group._replace(
                entries=Matches(self._workspace, self._lookup, rows),
                collapsed=group.collapsed and folds,
            )
            for group, rows in zip(self._groups, found, strict=True)
        ]

    def _meeting(self, groups: Sequence[Gists], condition: Condition) -> list[Gists]:
        values = self._column("tags" if condition.key == "tag" else condition.key)
        known = {value: value.split("\n") for value in set(values.values())}
        condition = condition.completed(part for parts in known.values() for part in parts)
        passing = {value for value, parts in known.items() if condition.holds(parts)}
        return [[row for row in rows if values.get(row[0]) in passing] for rows in groups]

    def _matching(self, words: tuple[str, ...]) -> list[Gists]:
        if words and words not in self._matches:
            self._matches[words] = self._with_word(words[:-1], words[-1])
        return self._matches[words] if words else self._gists

    def _with_word(self, earlier: tuple[str, ...], word: str) -> list[Gists]:
        """Rows that hold the word, then, unless those are plenty, rows with a word close to it."""
        groups = self._matching(earlier)
        # Only the rows that held the word before its last letter was typed can hold it now.
        candidates = self._exact.get((*earlier, word[:-1]), groups)
        exact: list[Gists] = [[row for row in rows if word in row[1]] for rows in candidates]
        self._exact[*earlier, word] = exact
        if re.fullmatch("[0-9a-f]{6,}", word) and not any(exact):
            return [[row for row in rows if row[0].startswith(word)] for rows in groups]
        if len(word) < 4 or sum(map(len, exact)) >= _PLENTY:
            return exact
        if self.index and not earlier:
            text = self.index.vocabulary
        else:
            text = "\n".join(gist for rows in groups for _, gist in rows)
        alike = _close_to(word, text, 85 if any(exact) else 74)
        if not alike:
            return exact
        # One pass for each word is several times quicker than a pattern of them all.
        close = {row[0] for other in alike for rows in groups for row in rows if other in row[1]}
        close -= {row[0] for rows in exact for row in rows}
        return [
            [*sure, *(row for row in rows if row[0] in close)]
            for sure, rows in zip(exact, groups, strict=True)
        ]


def _close_to(word: str, text: str, cutoff: int) -> list[str]:
    """The words of a text that `word` may be a typo of, in full or of their start."""
    from rapidfuzz import fuzz, process

    # A typo leaves the start or the end intact, so only words that share either are scored.
    kept = max((len(word) - 1) // 2, 2)
    start, end, width = re.escape(word[:kept]), re.escape(word[-kept:]), len(word) + 1
    known = set(re.findall(rf"{start}(?<!\w{start})\w*", text))
    known |= {other[: len(word)] for other in known}
    endings = set(re.findall(rf"(?s){end}(?<=(.{{{width}}}))", " " * width + text))
    known |= {re.split(r"\W", ending)[-1] for ending in endings}
    close = process.extract(word, sorted(known), scorer=fuzz.ratio, score_cutoff=cutoff, limit=6)
    others = [other for other, _, _ in close if len(other) > 3 and word not in other]
    return [one for one in others if not any(other in one for other in others if other != one)]
