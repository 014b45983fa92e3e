"""Filters such as `lane:rule -tag:old "a phrase"`: how they are written, and what they mean.

`list`, `search` and the app's `/` all go by this module. No query is a syntax error.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast, get_args

from curator_tui.errors import CuratorError
from curator_tui.model.lanes import lane_named

Key = Literal["lane", "status", "tag", "actor", "scope", "kind", "issue", "file", "section"]
KEYS: tuple[Key, ...] = get_args(Key)

_PART = rf'(?i)(-(?=[\w"]))?(?:({"|".join(KEYS)}):(?:"([^"]*)"?|(\S*))|"([^"]*)"|(\S+))'


class Condition(NamedTuple):
    """One `key:values` part of a filter. `lane:rule,fact` asks for either of the values."""

    key: Key
    values: tuple[str, ...]
    """In lower case."""
    negated: bool = False

    def matches(self, held: Iterable[str]) -> bool:
        """Whether any of an entry's values for the key is asked for, negation aside.

        A file is named by the start of its path, a section by any part of its headings, and
        anything else in full. Search does the same in SQL.
        """
        values = [value.casefold() for value in held]
        if self.key == "file":
            return any(value.startswith(self.values) for value in values)
        if self.key == "section":
            return any(wanted in value for value in values for wanted in self.values)
        return any(value in self.values for value in values)

    def holds(self, held: Iterable[str]) -> bool:
        """Whether an entry with these values for the key passes."""
        return self.matches(held) != self.negated

    def completed(self, known: Iterable[str]) -> "Condition":
        """For a filter that is still being typed: a value that nothing has is the start of one."""
        existing = sorted({value.casefold() for value in known})
        values: list[str] = []
        for typed in self.values:
            is_whole = self._replace(values=(typed,)).matches(existing)
            values += [typed, *(v for v in existing if not is_whole and v.startswith(typed))]
        return self._replace(values=tuple(values))


class Filter(NamedTuple):
    """A parsed query."""

    words: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """Words and phrases after a minus."""
    conditions: tuple[Condition, ...] = ()

    def asks_for(self, key: Key) -> bool:
        return any(c.key == key and not c.negated for c in self.conditions)


def parse_filter(query: str) -> Filter:
    query = query.encode(errors="replace").decode()
    if not any(mark in query for mark in '":-'):
        # Most queries are plain words, and compiling the pattern takes two milliseconds.
        return Filter(tuple(query.split()))
    words: list[str] = []
    phrases: list[str] = []
    excluded: list[str] = []
    conditions: dict[object, Condition] = {}
    for part in re.finditer(_PART, query):
        minus, key, quoted_value, value, phrase, word = part.groups("")
        if not key:
            (excluded if minus else phrases if phrase else words).append(phrase or word)
            continue
        typed = [quoted_value] if quoted_value else value.split(",")
        values = tuple(one.casefold() for one in typed if one)
        values = tuple(map(_lane_name, values)) if key.lower() == "lane" else values
        new = Condition(cast("Key", key.lower()), values, bool(minus))
        # An entry has several tags but one of everything else, so only `tag:a tag:b` means both.
        place = len(conditions) if new.key == "tag" else (new.key, new.negated)
        earlier = conditions[place].values if place in conditions else ()
        if values:
            conditions[place] = new._replace(values=earlier + values)
    texts = (tuple(filter(None, found)) for found in (words, phrases, excluded))
    return Filter(next(texts), next(texts), next(texts), tuple(conditions.values()))


def _lane_name(typed: str) -> str:
    """A lane may be written as for `list`, such as in the plural. Anything else is kept."""
    try:
        return lane_named(typed).name
    except CuratorError:
        return typed
