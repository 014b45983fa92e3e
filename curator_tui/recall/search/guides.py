"""The built-in guides: short read-only entries about using Curator itself."""

import os
from functools import cache
from typing import NamedTuple

from curator_tui.model.entry import CORE_KEYS, Entry
from curator_tui.store.terms import terms
from curator_tui.text.english import STOP_WORDS, TELLING, salience

PREFIX = "sm-"
_FOLDER = os.path.join(os.path.dirname(__file__), "guide_texts")
_WRITTEN = "2026-12-25T00:00:00Z"


class _Guide(NamedTuple):
    entry: Entry
    questions: list[str]
    """A query is about the guide only if it has all the words of one of these."""


def guide(prefix: str) -> Entry | None:
    """The one guide whose id starts with `prefix`."""
    found = named(prefix.strip())
    return found[0] if len(found) == 1 else None


def named(word: str) -> list[Entry]:
    """The guides whose ids start with the word; `sm-` and `sm-*` name them all."""
    start = word.lower().rstrip("*")
    if not start.startswith(PREFIX):
        return []
    return [Entry(entry) for entry, _ in _guides() if entry.id.startswith(start)]


def about(words: str) -> list[Entry]:
    """The guides that a query asks for, if it says nothing that they do not."""
    asked = set(terms(words[:200]))
    stop_terms = set(terms(" ".join(STOP_WORDS.intersection(words[:200].lower().split()))))
    telling = {term for term in asked - stop_terms if salience(term) == TELLING}
    return [
        Entry(entry)
        for entry, questions in _guides()
        if any(asked.issuperset(terms(question)) for question in questions)
        and telling.issubset(terms(" ".join([entry.text, entry["title"], *questions, "curator"])))
    ]


@cache
def _guides() -> list[_Guide]:
    return [_read(name) for name in sorted(os.listdir(_FOLDER)) if name.startswith(PREFIX)]


def _read(name: str) -> _Guide:
    """A guide's file is its title, the questions that it answers, and its text."""
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as stream:
        title, questions, text = stream.read().split("\n", 2)
    entry = Entry(
        dict.fromkeys(CORE_KEYS),
        id=name.removesuffix(".md"),
        lane="fact",
        status="active",
        text=text.strip(),
        title=title.removeprefix("# "),
        tags=["guide"],
        scope="builtin",
        actor="curator",
        created=_WRITTEN,
        updated=_WRITTEN,
        domain=None,
        source=None,
        _rank="",
        _version="builtin",
    )
    return _Guide(entry, questions.removeprefix("Answers: ").split(", "))
