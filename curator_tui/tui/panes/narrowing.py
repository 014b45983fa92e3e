"""Filtering and sorting a place's groups."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry
from curator_tui.store.documents import filter_query
from curator_tui.store.pages import Entries, Listed
from curator_tui.store.workspace import Workspace

Gists = Sequence[tuple[str, str]]

SORTS: dict[str, Callable[[Entry], Any] | None] = {
    "default": None,
    "oldest": lambda entry: entry["created"],
    "newest": lambda entry: entry["created"],
    "actor": lambda entry: entry["actor"].casefold(),
    "status": lambda entry: entry.status,
    "tag": lambda entry: (not entry["tags"], sorted(tag.casefold() for tag in entry["tags"])),
    "text": lambda entry: entry.headline.casefold(),
    "scope": lambda entry: entry["scope"],
}

_FACET = re.compile(r"(?i)(?<!\S)(status|tag|actor|scope|lane|kind|issue):(\S*)")
_PLENTY = 200


class Picked:
    """Entries known by id, loaded when they are looked at."""

    def __init__(self, workspace: Workspace, gists: Gists) -> None:
        self._workspace, self._gists = workspace, gists
        self._loaded: dict[int, Entry | None] = {}

    def __len__(self) -> int:
        return len(self._gists)

    def __iter__(self) -> Iterator[Entry]:
        return filter(None, map(self.get, range(len(self))))

    def get(self, index: int) -> Entry | None:
        if index not in self._loaded:
            self._loaded[index] = self._workspace.get(self._gists[index][0])
        return self._loaded[index]

    def position(self, entry: Entry) -> int | None:
        wanted = entry.id
        return next((at for at, (held, _) in enumerate(self._gists) if held == wanted), None)

    def gists(self) -> Gists:
        return self._gists


def asks_for_status(query: str) -> bool:
    return "status:" in query.lower()


class Narrower:
    """Keeps what it has read of the groups, so that each key typed only filters."""

    def __init__(self, workspace: Workspace, groups: Sequence[Group]) -> None:
        self._workspace, self._groups = workspace, groups
        self._matches: dict[tuple[str, ...], list[Gists]] = {}

    def prepare(self) -> None:
        """Do the reading ahead of the first key."""
        self._close_to("")

    @cached_property
    def _gists(self) -> list[Gists]:
        return [group.entries.gists() for group in self._groups]

    @cached_property
    def _vocabulary(self) -> list[str]:
        words = {word for gists in self._gists for _, gist in gists for word in gist.split()}
        return sorted({word.strip(".,;:!?()`'\"*") for word in words})

    def narrowed(self, query: str, sort: str) -> list[Group]:
        facets = {name.lower(): value for name, value in _FACET.findall(query) if value}
        found: list[Entries] = [group.entries for group in self._groups]
        if words := _FACET.sub("", query).casefold().split():
            found = [Picked(self._workspace, matches) for matches in self._matching(tuple(words))]
        if facets or SORTS[sort]:
            wanted = filter_query([facets.pop("tag")] if "tag" in facets else [], **facets)
            kept = [[entry for entry in entries if wanted(entry)] for entries in found]
            if key := SORTS[sort]:
                kept = [sorted(entries, key=key, reverse=sort == "newest") for entries in kept]
            found = list(map(Listed, kept))
        # A match must not hide in a folded group.
        return [
            group._replace(entries=entries, collapsed=group.collapsed and not query.strip())
            for group, entries in zip(self._groups, found, strict=True)
        ]

    def _matching(self, words: tuple[str, ...]) -> list[Gists]:
        if words and words not in self._matches:
            self._matches[words] = self._with_word(self._matching(words[:-1]), words[-1])
        return self._matches[words] if words else self._gists

    def _close_to(self, word: str, cutoff: int = 100) -> list[str]:
        from rapidfuzz import fuzz, process

        # A word that is still being typed is compared with the starts of words too.
        starts = {known[: len(word)] for known in self._vocabulary if known[:1] == word[:1]}
        known = [*self._vocabulary, *sorted(starts)]
        close = process.extract(word, known, scorer=fuzz.ratio, score_cutoff=cutoff, limit=6)
        return [other for other, _, _ in close if len(other) > 3 and word not in other]

    def _with_word(self, groups: Sequence[Gists], word: str) -> list[Gists]:
        """Rows that hold the word, then, unless those are plenty, rows with a word close to it."""
        exact: list[Gists] = [[row for row in rows if word in row[1]] for rows in groups]
        if re.fullmatch("[0-9a-f]{6,}", word) and not any(exact):
            return [[row for row in rows if row[0].startswith(word)] for rows in groups]
        if len(word) < 4 or sum(map(len, exact)) >= _PLENTY:
            return exact
        alike = self._close_to(word, 85 if any(exact) else 74)
        if not alike:
            return exact
        finder = re.compile("|".join(map(re.escape, alike))).search
        return [
            [*sure, *(row for row in rows if finder(row[1]) and word not in row[1])]
            for sure, rows in zip(exact, groups, strict=True)
        ]
