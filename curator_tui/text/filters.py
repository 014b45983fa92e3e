"""The one filter grammar, for `search` and the app's `/`. No query is a syntax error."""

import re
from typing import Literal, NamedTuple, cast, get_args

Key = Literal["lane", "status", "tag", "actor", "scope", "kind", "issue", "file", "section"]
KEYS: tuple[Key, ...] = get_args(Key)

_PART = rf'(?i)(-(?=[\w"]))?(?:({"|".join(KEYS)}):(?:"([^"]*)"?|(\S*))|"([^"]*)"|(\S+))'


class Condition(NamedTuple):
    """`lane:rule,fact` holds for an entry that has any of the values."""

    key: Key
    values: tuple[str, ...]
    """In lower case."""
    negated: bool = False


class Filter(NamedTuple):
    words: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """Words and phrases after a minus."""
    conditions: tuple[Condition, ...] = ()

    def asks_for(self, key: Key) -> bool:
        return any(c.key == key and not c.negated for c in self.conditions)


def parse_filter(query: str) -> Filter:
    words: list[str] = []
    phrases: list[str] = []
    excluded: list[str] = []
    conditions: dict[object, Condition] = {}
    for part in re.finditer(_PART, query.encode(errors="replace").decode()):
        minus, key, quoted_value, value, phrase, word = part.groups("")
        if not key:
            (excluded if minus else phrases if phrase else words).append(phrase or word)
            continue
        typed = [quoted_value] if quoted_value else value.split(",")
        values = tuple(one.casefold() for one in typed if one)
        new = Condition(cast("Key", key.lower()), values, bool(minus))
        # An entry has several tags but one of everything else, so only `tag:a tag:b` means both.
        place = len(conditions) if new.key == "tag" else (new.key, new.negated)
        earlier = conditions[place].values if place in conditions else ()
        if values:
            conditions[place] = new._replace(values=earlier + values)
    texts = (tuple(filter(None, found)) for found in (words, phrases, excluded))
    return Filter(next(texts), next(texts), next(texts), tuple(conditions.values()))
