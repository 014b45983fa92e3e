"""The query language. Whatever it does not know is plain words, so nothing is a syntax error."""

import contextlib
import re
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.lanes import LANES, LIVE, STANDING, STATUSES, lane_named
from curator_tui.store.fulltext import Filter, Phrase
from curator_tui.store.slices import Slice
from curator_tui.store.terms import terms

# Keeps the SQL within SQLite's limits, whatever is pasted in.
_MOST_OF_A_KIND = 32
_LONGEST_PHRASE = 64
_PIECE = re.compile(r'(-(?=[\w"]))?(?:(lane|tag|status):)?(?:"([^"]*)"|(\S+))', re.IGNORECASE)


class Query(NamedTuple):
    words: str
    """What to rank by, the words of phrases included."""
    allowed: Filter
    is_narrowed: bool
    """True if it has a filter, a phrase or a word to leave out."""


def parse(query: str, everything: bool) -> Query:
    words: list[str] = []
    required: list[Phrase] = []
    excluded: list[Phrase] = []
    named: dict[str, list[str]] = {}
    for piece in _PIECE.finditer(query.encode(errors="replace").decode()):
        minus, key, quoted, bare = piece.groups("")
        if values := _filter_values(key.lower(), quoted or bare):
            named.setdefault(minus + key.lower(), []).extend(values)
            continue
        text = f"{key} {quoted or bare}".strip()
        if (minus or quoted) and (phrase := tuple(terms(text)[:_LONGEST_PHRASE])):
            (excluded if minus else required).append(phrase)
        if not minus:
            words.append(text)
    allowed = Filter(
        _slices(named, everything),
        everything or "status" in named,
        named.get("tag", [])[:_MOST_OF_A_KIND],
        named.get("-tag", [])[:_MOST_OF_A_KIND],
        required[:_MOST_OF_A_KIND],
        excluded[:_MOST_OF_A_KIND],
    )
    return Query(" ".join(words), allowed, bool(named or required or excluded))


def misread_filter(query: str) -> str:
    """A sentence on the first `lane:` or `status:` that was taken for plain words; else empty."""
    for piece in _PIECE.finditer(query):
        key, value = (piece[2] or "").lower(), piece[3] or piece[4] or ""
        if key in ("lane", "status") and not _filter_values(key, value):
            return f"A {key} is one of {', '.join(LANES if key == 'lane' else STATUSES)}."
    return ""


def _filter_values(key: str, value: str) -> list[str]:
    if key == "tag" and value:
        return [value]
    if key == "status" and set(statuses := value.lower().split(",")) <= set(STATUSES):
        return statuses
    if key == "lane":
        with contextlib.suppress(CuratorError):
            return [lane_named(name).name for name in value.split(",")]
    return []


def _slices(named: dict[str, list[str]], everything: bool) -> list[Slice]:
    usual = [name for name in LANES if everything or name != "pin"]
    lanes = set(named.get("lane", usual)) - set(named.get("-lane", ()))
    standing = lanes.intersection(STANDING)
    groups = [(standing, ["active"]), (lanes - standing, list(LIVE))]
    if everything or "status" in named:
        groups = [(lanes, named.get("status", list(STATUSES)))]
    return [
        Slice(sorted(some), sorted(set(statuses) - set(named.get("-status", ()))))
        for some, statuses in groups
        if some
    ]
