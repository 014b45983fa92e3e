"""The three ways to find entries.

`search` is for a query that someone typed, `relevant` for the text of a task, and `nearest` for the
entries most like another.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.settings import Settings
from curator_tui.recall.search.keywords import Keyword, Vocabulary, keywords_in
from curator_tui.recall.search.ranking import (
    ENOUGH,
    RankedRow,
    Relevance,
    matches,
    prompt_scorer,
    query_scorer,
)
from curator_tui.store.fulltext import Allowed, SearchIndex
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.english import FILLER

if TYPE_CHECKING:
    from curator_tui.recall.search.guides import Guide

# A short word is one slip away from many others. A person can see that a guess was wrong, but an
# agent would be misled, so a task's words are corrected only when they are long.
_SHORTEST_TYPO_IN_QUERY = 4
_SHORTEST_TYPO_IN_TASK = 7
# A strong match has at least this score, and at least this share of the best one's.
_STRONG = 0.7
_NEAR_THE_BEST = 0.35


class Hit(NamedTuple):
    """An entry that bears on a task."""

    entry: Entry
    score: float
    """Relevance from 0 to 1, comparable between calls."""
    matched: tuple[str, ...]
    """The task's words that the entry holds."""


def search(
    workspace: Workspace, query: str, limit: int = 10, *, everything: bool = False
) -> "list[Entry | Guide]":
    """The best matches. Pins, retired entries and unapproved standing ones must be asked for."""
    # The hook needs neither of these.
    from curator_tui.recall.search import guides
    from curator_tui.recall.search.query import parse

    words, allowed, is_narrowed = parse(query, everything)
    limit = max(limit, 0)

    def may_show(entry: Entry) -> bool:
        return allowed.with_withheld or visibility.served(entry, workspace.get) is not None

    named = {entry.id: entry for word in words.split() for entry in guides.named(word)}
    if named:
        words = " ".join(word for word in words.split() if not guides.named(word))
    keywords = keywords_in(words, or_stop_words=True)
    if not keywords:
        newest = _newest(workspace, allowed, limit) if is_narrowed else []
        listed: list[Entry | Guide] = [*named.values(), *filter(may_show, newest)]
        return listed[:limit]
    vocabulary = _look_up(workspace, keywords, _SHORTEST_TYPO_IN_QUERY)
    pool = matches(vocabulary, query_scorer(words, keywords, vocabulary.size), allowed, limit)
    if _wants_meaning(workspace):
        from curator_tui.recall.search.semantic import blend, closeness

        close = closeness(workspace, words, vocabulary, keywords, allowed, may_wait=True)
        pool = blend(pool, close)
    found = [(match, entry) for match, entry in _load(pool[:limit]) if may_show(entry)]
    entries: list[Entry | Guide] = [entry for _, entry in found]
    if not (named or is_narrowed):
        # A guide never goes before an entry that has every word of the query.
        whole = (at + 1 for at, (match, _) in enumerate(found) if len(match.hits) == len(keywords))
        place = max(whole, default=0)
        entries[place:place] = guides.about(words)
    return [*named.values(), *entries][:limit]


def relevant(
    workspace: Workspace, task: str, within: Sequence[Slice], limit: int, *, strict: bool = False
) -> list[Hit]:
    """The entries that bear on a task, most relevant first; none if the task is unrelated.

    `strict` keeps only the strong matches. It is for the hook, as nobody asked for what it says.
    """
    keywords, allowed = keywords_in(task), Allowed(within)
    if not keywords or limit < 1:
        return []
    vocabulary = _look_up(workspace, keywords, _SHORTEST_TYPO_IN_TASK)
    relevance = Relevance(keywords, vocabulary.size)
    pool = matches(vocabulary, prompt_scorer(keywords, vocabulary.size), allowed, limit)
    if strict:
        floor = max(_STRONG, _NEAR_THE_BEST * pool[0].score) if pool else 0
        pool = [m for m in pool if m.score >= floor and relevance.of(m.hits) >= ENOUGH]
        scored = [match._replace(score=match.score / (1 + match.score)) for match in pool]
    else:
        scored = [match._replace(score=relevance.of(match.hits)) for match in pool]
    if _wants_meaning(workspace):
        from curator_tui.recall.search.semantic import blend, closeness

        close = closeness(workspace, task, vocabulary, keywords, allowed)
        scored = blend(scored, close, as_relevance=True)
    kept = sorted((m for m in scored if m.score >= ENOUGH), key=lambda m: -round(m.score, 3))
    return [
        Hit(entry, round(match.score, 3), tuple(k.word for k in keywords if k in match.hits))
        for match, entry in _load(kept[:limit])
    ]


def nearest(workspace: Workspace, text: str, within: Sequence[Slice], limit: int) -> list[Entry]:
    """The entries most like a text, however little that is. It never downloads a model."""
    keywords, allowed = keywords_in(text), Allowed(within)
    if not keywords:
        return []
    vocabulary = _look_up(workspace, keywords, _SHORTEST_TYPO_IN_TASK)
    pool = matches(vocabulary, query_scorer(text, keywords, vocabulary.size), allowed, limit)
    pool = [match for match in pool if any(word.salience > FILLER for word in match.hits)]
    if _wants_meaning(workspace):
        from curator_tui.recall.search.semantic import blend, closeness

        if close := closeness(workspace, text, vocabulary, keywords, allowed):
            # The text's own entry is the best match by far, and would flatten the other scores.
            cap = pool[1].score if len(pool) > 1 else 1
            pool = blend([match._replace(score=min(match.score, cap)) for match in pool], close)
    return [entry for _, entry in _load(pool[:limit])]


def _look_up(workspace: Workspace, keywords: Sequence[Keyword], shortest_typo: int) -> Vocabulary:
    vocabulary = Vocabulary([SearchIndex(store) for store in workspace.stores])
    vocabulary.look_up(keywords, shortest_typo)
    return vocabulary


def _wants_meaning(workspace: Workspace) -> bool:
    """Whether search by meaning is on: by the project's setting if it has one, else the user's."""
    return Settings.semantic.read(workspace.project.settings, workspace.personal.settings.semantic)


def _load(found: Sequence[RankedRow]) -> list[tuple[RankedRow, Entry]]:
    loaded = {
        index: index.entries(match.row for match in found if match.source is index)
        for index in {match.source for match in found}
    }
    # Another process may have dropped a row since it was ranked.
    return [(m, loaded[m.source][m.row]) for m in found if m.row in loaded[m.source]]


def _newest(workspace: Workspace, allowed: Allowed, limit: int) -> list[Entry]:
    indexes = map(SearchIndex, workspace.stores)
    found = [e for index in indexes for e in index.entries(index.newest(allowed, limit)).values()]
    return sorted(found, key=lambda entry: (entry.created, entry.rank), reverse=True)
