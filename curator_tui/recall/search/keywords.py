"""Turning free text into the things to look for."""

import re
from collections.abc import Iterator

from curator_tui.store.fulltext import Phrase
from curator_tui.text import english, terms
from curator_tui.text.stemmer import stem

MOST_KEYWORDS = 96
_HEAD, _TAIL = 4000, 2000
_LONGEST_PHRASE = 12
_PART = 0.5
_CHUNK = re.compile(r"\w+(?:[-./\\:@]+\w+)*")


class Keyword:
    """One word, identifier or phrase of a query."""

    def __init__(self, word: str, phrase: Phrase, weight: float = 1.0) -> None:
        self.word = word
        self.phrase = phrase
        self.weight = weight
        """Below 1 for a part of something longer."""
        self.salience = english.salience(phrase[0]) if len(phrase) == 1 else english.TELLING
        self.forms: dict[Phrase, float] = {phrase: 1.0}
        """The spellings that count as a hit, each with how far it does."""
        self.frequency = 0
        """How many entries hold it."""


def keywords_in(text: str, *, or_stop_words: bool = False) -> list[Keyword]:
    """The keywords in order. A long text gives its start and its end, where the request is."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    text = terms.folded(text)
    found: dict[Phrase, Keyword] = {}
    for keyword in _read(text):
        if keyword.phrase not in found or found[keyword.phrase].weight < keyword.weight:
            found[keyword.phrase] = keyword
    if not found and or_stop_words:
        found = {(term,): Keyword(term, (term,)) for term in terms.terms(text)}
    keywords = list(found.values())
    if len(keywords) > MOST_KEYWORDS:
        keywords = [
            keyword for keyword in keywords if keyword.salience == english.TELLING
        ] or keywords
    if len(keywords) > MOST_KEYWORDS:
        del keywords[MOST_KEYWORDS * 2 // 3 : -MOST_KEYWORDS // 3]
    return keywords


def _read(text: str) -> Iterator[Keyword]:
    runs = [text] if text.isascii() else re.split(f"([{terms.CJK}]+)", text)
    for at, run in enumerate(runs):
        if at % 2:
            yield from _unspaced(run)
        else:
            for chunk in dict.fromkeys(_CHUNK.findall(run)):
                yield from _spaced(chunk)


def _spaced(chunk: str) -> Iterator[Keyword]:
    """A word; or an identifier or a path, whole and then by part."""
    words = [chunk] if chunk.isalnum() else re.findall(r"\w+", chunk)
    parts = [part for word in words for part in terms.parts(word)]
    if len(parts) > 1:
        whole = Keyword(chunk, tuple(terms.terms(chunk)[:_LONGEST_PHRASE]))
        whole.forms[(terms.joined("".join(parts)),)] = 1.0
        whole.forms.setdefault(tuple(map(stem, parts[:_LONGEST_PHRASE])), 0.9)
        if "_" in chunk and len(words) == 1:
            # Side by side, the parts may be plain prose: "deleted at noon".
            whole.forms[whole.phrase] = 0.7
        yield whole
    for part in parts:
        if part not in english.STOP_WORDS:
            alone = len(parts) == 1
            yield Keyword(chunk if alone else part, (stem(part),), 1.0 if alone else _PART)


def _unspaced(run: str) -> Iterator[Keyword]:
    """Katakana spells one word. Hiragana between other scripts is grammar."""
    words = re.findall(f"[{terms.KATAKANA}]+|[{terms.HAN_AND_HANGUL}]+", run) or [run]
    for word in words:
        pairs = terms.terms(word)
        if len(pairs) > 1 and re.match(f"[{terms.KATAKANA}]", word):
            yield Keyword(word, tuple(pairs[:_LONGEST_PHRASE]))
            continue
        for pair in pairs:
            # Every other pair straddles two words, and a lone character means many things.
            keyword = Keyword(pair, (pair,), 1.0 if len(word) == 2 else 0.7)
            if len(pair) == 1:
                keyword.salience = english.EVERYDAY
            yield keyword
