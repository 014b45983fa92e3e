"""The built-in guides: short pages about using Curator itself."""

import os
from functools import cache
from typing import NamedTuple

from curator_tui.model.entry import CORE_KEYS
from curator_tui.text.english import STOP_WORDS, TELLING, salience
from curator_tui.text.terms import terms

PREFIX = "sm-"
_OTHER_NAMES = {
    "sm-persistence-taxonomy": "sm-lanes",
    "sm-scoped-pins": "sm-lanes",
    "sm-side-channel-notes": "sm-lanes",
    "sm-render-lifecycle": "sm-review",
}
"""Blackbox's names for these guides, which its rendered files tell agents to look up."""
_FOLDER = os.path.join(os.path.dirname(__file__), "guide_texts")
_WRITTEN = "2026-12-25T00:00:00Z"


class Guide(NamedTuple):
    """A built-in page of help. Search lists it beside entries, but it is in no store."""

    id: str
    title: str
    text: str
    questions: tuple[str, ...]
    """A query is about the guide only if it has all the words of one of these."""

    def to_dict(self) -> dict[str, object]:
        """In the shape of a fact, so that programs read all search results alike."""
        return dict.fromkeys((*CORE_KEYS, "domain", "source")) | {
            "id": self.id,
            "title": self.title,
            "text": self.text,
            "tags": ["guide"],
            "lane": "fact",
            "status": "active",
            "scope": "builtin",
            "actor": "curator",
            "created": _WRITTEN,
            "updated": _WRITTEN,
        }


def guide(prefix: str) -> Guide | None:
    """The one guide whose id starts with `prefix`."""
    found = named(prefix.strip())
    return found[0] if len(found) == 1 else None


def named(word: str) -> list[Guide]:
    """The guides whose ids start with the word; `sm-` and `sm-*` name them all."""
    start = word.lower().rstrip("*")
    if not start.startswith(PREFIX):
        return []
    return [one for one in _guides() if one.id.startswith(_OTHER_NAMES.get(start, start))]


def about(words: str) -> list[Guide]:
    """The guides whose question a query asks, unless it has telling words that they lack."""
    asked = set(terms(words[:200]))
    stop_terms = set(terms(" ".join(STOP_WORDS.intersection(words[:200].lower().split()))))
    telling = {term for term in asked - stop_terms if salience(term) == TELLING}
    return [
        one
        for one in _guides()
        if any(asked.issuperset(terms(question)) for question in one.questions)
        and telling.issubset(terms(" ".join([one.text, one.title, *one.questions, "curator"])))
    ]


@cache
def _guides() -> list[Guide]:
    return [_read(name) for name in sorted(os.listdir(_FOLDER)) if name.startswith(PREFIX)]


def _read(name: str) -> Guide:
    """A guide's file is its title, the questions that it answers, and its text."""
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as stream:
        title, answers, text = stream.read().split("\n", 2)
    questions = tuple(answers.removeprefix("Answers: ").split(", "))
    return Guide(name.removesuffix(".md"), title.removeprefix("# "), text.strip(), questions)
