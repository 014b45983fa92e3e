"""The keywords of a query or a task, and the forms in which the stores hold them.

A term is a word as the index files it: stemmed, and in lower case (`text/terms.py`). A phrase is
one or more terms in a row.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from curator_tui.store.fulltext import Phrase, SearchIndex
from curator_tui.text import english, terms
from curator_tui.text.english import stem

_MOST_KEYWORDS = 96
_HEAD, _TAIL = 4000, 2000
"""How many characters are read from each end of a long text."""
_LONGEST_PHRASE = 12
_CHUNK = r"\w+(?:[-./\\:@]+\w+)*"
"""A word, an identifier or a path."""

# How much these count, where the keyword itself counts 1.
_PART = 0.5
_RELATIVE = 0.5
_CORRECTED = 0.8

_SHORTEST_ROOT = 4
_MOST_RELATIVES = 8
_MOST_CORRECTED = 4
_SHORT_QUERY = 16
"""Up to this many keywords, relatives and typos are looked for. A longer text has words enough."""


class Keyword:
    """One word, identifier or phrase of a query."""

    def __init__(self, word: str, phrase: Phrase, weight: float = 1.0) -> None:
        self.word = word
        self.phrase = phrase
        self.weight = weight
        """Below 1 for a part of an identifier or of a longer word."""
        self.salience = english.salience(phrase[0]) if len(phrase) == 1 else english.TELLING
        """How much it says about a topic, from `english.FILLER` to `english.TELLING`."""
        self.forms: dict[Phrase, float] = {phrase: 1.0}
        """The spellings that count as a hit, each with a strength from 0 to 1."""
        self.frequency = 0
        """How many entries hold it."""


def keywords_in(text: str, *, or_stop_words: bool = False) -> list[Keyword]:
    """A text's keywords in order. Of a long text, only the start and the end are read.

    `or_stop_words` falls back on words such as "the" if the text has no others.
    """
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
    if len(keywords) > _MOST_KEYWORDS:
        keywords = [
            keyword for keyword in keywords if keyword.salience == english.TELLING
        ] or keywords
    if len(keywords) > _MOST_KEYWORDS:
        del keywords[_MOST_KEYWORDS * 2 // 3 : -_MOST_KEYWORDS // 3]
    return keywords


def _read(text: str) -> Iterator[Keyword]:
    runs = [text] if text.isascii() else re.split(f"([{terms.CJK}]+)", text)
    for at, run in enumerate(runs):
        if at % 2:
            yield from _from_cjk(run)
        else:
            for chunk in dict.fromkeys(re.findall(_CHUNK, run)):
                yield from _from_chunk(chunk)


def _from_chunk(chunk: str) -> Iterator[Keyword]:
    """A word gives itself. An identifier or a path gives itself and each of its parts."""
    words = [chunk] if chunk.isalnum() else re.findall(r"\w+", chunk)
    parts = [part for word in words for part in terms.parts(word)]
    if len(parts) > 1:
        whole = Keyword(chunk, tuple(terms.terms(chunk)[:_LONGEST_PHRASE]))
        whole.forms[(terms.joined("".join(parts)),)] = 1.0
        whole.forms.setdefault(tuple(map(stem, parts[:_LONGEST_PHRASE])), 0.9)
        if "_" in chunk and len(words) == 1:
            # The parts in a row count less, as they may be prose: `deleted_at`, "deleted at noon".
            whole.forms[whole.phrase] = 0.7
        yield whole
    for part in parts:
        if part not in english.STOP_WORDS:
            alone = len(parts) == 1
            yield Keyword(chunk if alone else part, (stem(part),), 1.0 if alone else _PART)


def _from_cjk(run: str) -> Iterator[Keyword]:
    """The keywords of Chinese, Japanese or Korean, which have no spaces to split at.

    A run of katakana is one word. Hiragana between other scripts is grammar, and is skipped.
    """
    words = re.findall(f"[{terms.KATAKANA}]+|[{terms.HAN_AND_HANGUL}]+", run) or [run]
    for word in words:
        pairs = terms.terms(word)
        if len(pairs) > 1 and re.match(f"[{terms.KATAKANA}]", word):
            yield Keyword(word, tuple(pairs[:_LONGEST_PHRASE]))
            continue
        for pair in pairs:
            # In a longer run, a pair may span two words. A lone character has many meanings.
            keyword = Keyword(pair, (pair,), 1.0 if len(word) == 2 else 0.7)
            if len(pair) == 1:
                keyword.salience = english.EVERYDAY
            yield keyword


class Vocabulary:
    """The terms that the stores hold, counted over all of them so that their scores compare."""

    def __init__(self, indexes: Sequence[SearchIndex]) -> None:
        self.indexes = indexes
        self.size = sum(index.size() for index in indexes)
        self._by_prefix: dict[str, Counter[str]] = {}

    def look_up(self, keywords: Sequence[Keyword], shortest_typo: int) -> None:
        """Give each keyword its frequency and the forms in which the stores have it."""
        wanted = {term for keyword in keywords for form in keyword.forms for term in form}
        guesses = [k for k in keywords if len(k.phrase) == 1 and len(keywords) <= _SHORT_QUERY]
        # Counting a term reads all its entries, and the search for relatives counts it anyway.
        roots = {keyword.phrase[0] for keyword in guesses if _may_have_relatives(keyword)}
        known = Counter({term: self._starting_with(term[:_SHORTEST_ROOT])[term] for term in roots})
        for index in self.indexes:
            known.update(index.frequencies(wanted - roots))
        corrections = 0
        for keyword in keywords:
            counts = {form: self._count(form, known) for form in keyword.forms}
            keyword.forms = {form: keyword.forms[form] for form in counts if counts[form]}
            keyword.frequency = max(counts.values())
            if keyword not in guesses:
                continue
            self._add(keyword, self._relatives(keyword), _RELATIVE)
            could_be_typo = (
                len(keyword.word) >= shortest_typo and keyword.salience == english.TELLING
            )
            if could_be_typo and not keyword.forms and corrections < _MOST_CORRECTED:
                corrections += 1
                self._add(keyword, self._nearest(keyword), _CORRECTED)

    def _count(self, form: Phrase, known: Counter[str]) -> int:
        rarest = min(known[term] for term in form)
        if len(form) == 1 or not rarest:
            return rarest
        return sum(index.count(form) for index in self.indexes)

    def _add(self, keyword: Keyword, others: dict[str, int], strength: float) -> None:
        keyword.frequency = keyword.frequency or min(sum(others.values()), self.size)
        for term in others:
            keyword.forms.setdefault((term,), strength)

    def _starting_with(self, prefix: str) -> Counter[str]:
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = Counter()
            for index in self.indexes:
                self._by_prefix[prefix].update(index.starting_with(prefix))
        return self._by_prefix[prefix]

    def _relatives(self, keyword: Keyword) -> dict[str, int]:
        """Terms that start with the keyword, or that it starts with: `config`, `configuration`."""
        (term,) = keyword.phrase
        # A lone CJK character is indexed as the start of many pairs.
        if len(term) == 1 and term >= "\u3005":
            return dict(self._starting_with(term).most_common(_MOST_RELATIVES**2))
        if not _may_have_relatives(keyword):
            return {}
        found = [
            (other, count)
            for other, count in self._starting_with(term[:_SHORTEST_ROOT]).most_common()
            if other.startswith(term)
            or (term.isalpha() and term.startswith(other) and english.salience(other) == 1)
        ]
        return dict(found[:_MOST_RELATIVES])

    def _nearest(self, keyword: Keyword) -> dict[str, int]:
        """The closest terms within one typing slip, or within two for a long word."""
        (term,) = keyword.phrase
        word = keyword.word.lower()
        if not word.isalpha() or len(term) < 3:
            return {}
        slips = 1 if len(term) < 8 else 2
        letters = set(word + term)
        # Rule out cheaply what cannot be close, so that rapidfuzz rarely has to be imported.
        near = {
            other: count
            for initial in term[:2]
            for other, count in self._starting_with(initial).items()
            if len(other) >= 3
            and len(term) - slips <= len(other) <= len(word) + slips
            and len(set(other) - letters) <= slips >= len(set(term) - set(other))
            and min(_letters_apart(other, term), _letters_apart(other, word)) <= slips
        }
        if not near:
            return {}
        from rapidfuzz.distance import OSA

        distances = {
            other: min(OSA.distance(other, term), OSA.distance(other, word)) for other in near
        }
        least = min(*distances.values(), slips)
        return {other: count for other, count in near.items() if distances[other] == least}


def _may_have_relatives(keyword: Keyword) -> bool:
    return len(keyword.phrase[0]) >= _SHORTEST_ROOT and keyword.salience >= english.TELLING


def _letters_apart(one: str, other: str) -> int:
    """A lower bound on the number of slips between two words."""
    first, second = Counter(one), Counter(other)
    return max((first - second).total(), (second - first).total())
