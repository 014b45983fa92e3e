"""From a sentence to its words, each reduced to the concept that it stands for."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from curator_tui.text.english import STOP_WORDS
from curator_tui.text.similarity import lexicon
from curator_tui.text.stemmer import stem

_TOKEN = re.compile(
    r"(?<![\w-])--?[a-z][\w-]*"
    # A path or an id keeps its hyphens; elsewhere they only join words.
    r"|(?<![\w./-])(?=[\w-]{1,80}(?:/[\w.]|\.[a-z]|[a-z]-\d))[\w./-]*[\w/]"
    r"|(?<![\w.])[~.@$/]{0,2}\w+(?:(?:[./]|::|-(?=\d)|:(?=\w))\w+)*(?:\+\+|[#/])?"
    r"|[=!<>]=+|&&|\|\||(?<= )[<>](?= )|[`%,:=#]",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[v$]?(\d{1,15}(?:[.:]\d{1,9}){0,3})([a-z]{0,7})")
_CAMEL_CASE = re.compile("[a-z][A-Z]")


class Word(NamedTuple):
    concept: str
    written: str
    kind: str = "word"
    """`word`, `stop`, `mark` (see the lexicon), `name` (an identifier) or `number`."""
    literal: bool = False
    """In backticks, or otherwise spelled like the name of one thing."""


# An index holds every word of every text, and most of them repeat.
_shared_word = lru_cache(maxsize=1 << 12)(Word)
_stem = lru_cache(maxsize=1 << 15)(stem)


class Family(NamedTuple):
    members: frozenset[str]
    purpose: frozenset[str]
    only_as_value: bool = False


@cache
def _phrases() -> dict[str, list[tuple[tuple[str, ...], str, str]]]:
    """By first stem, longest first: the stems, their concept and its kind."""
    # Search can ignore "after", but here it gives the order of two steps.
    stops = sorted(STOP_WORDS - {"after"})
    stops += f"{lexicon.CONDITION_OPENERS} {lexicon.PLACE_OPENERS} {lexicon.URGINGS}".split()
    meanings = {phrase: (stem(phrase), "stop") for phrase in stops}
    for group in map(str.split, lexicon.SYNONYMS.strip().splitlines()):
        meanings |= dict.fromkeys(group, (stem(group[0]), "word"))
    for mark, phrases in lexicon.MARKS.items():
        meanings |= dict.fromkeys(phrases.split(), (mark, "mark"))
    table = defaultdict(list)
    for phrase in sorted(meanings, key=lambda phrase: -phrase.count("_")):
        stems = tuple(map(stem, phrase.split("_")))
        table[stems[0]].append((stems, *meanings[phrase]))
        if len(stems) > 1 and meanings[phrase][1] == "word":
            table[phrase].append(((phrase,), *meanings[phrase]))
    return dict(table)


@cache
def concepts(listed: str) -> frozenset[str]:
    """The concepts of one of the lexicon's lists."""
    return frozenset(word.concept for written in listed.split() for word in split(written))


@cache
def families() -> dict[str, list[Family]]:
    """The families of rivals in which each concept stands."""
    rows = (line.split("|") for line in lexicon.RIVALS.strip().splitlines())
    found = [Family(concepts(members), concepts(purpose)) for members, purpose in rows]
    values = lexicon.VALUE_RIVALS.strip().splitlines()
    found += [Family(concepts(line), frozenset(), only_as_value=True) for line in values]
    table = defaultdict(list)
    for family in found:
        for member in family.members:
            table[member].append(family)
    return dict(table)


def split(sentence: str) -> list[Word]:
    tokens: list[tuple[str, bool]] = []
    quoted = False
    for token in _TOKEN.findall(sentence):
        if token == "`":
            quoted = not quoted
        elif token[-1].isalpha() and (number := _NUMBER.fullmatch(token.lower())) and number[2]:
            tokens += [(number[1], quoted), (number[2], quoted)]
        else:
            tokens.append((token, quoted))
    stems = [_stem(t.lower()) if t.isalpha() else t.lower().rstrip("/") for t, _ in tokens]
    words: list[Word] = []
    at = 0
    while at < len(tokens):
        token, quoted = tokens[at]
        for phrase, concept, kind in _phrases().get(stems[at], ()):
            end = at + len(phrase)
            # In code, `not` and `skip` are names rather than instructions.
            if tuple(stems[at:end]) == phrase and (kind == "word" or not quoted):
                written = " ".join(token for token, _ in tokens[at:end])
                # "Plan A" names a thing, where "a plan" does not.
                if token == "A" and at and words[-1].kind == "word":
                    concept, kind = "a", "name"
                words.append(_shared_word(concept, written, kind, quoted))
                at = end
                break
        else:
            words.append(_unlisted(token, stems[at], quoted, first=not words))
            at += 1
    return words


@lru_cache(maxsize=1 << 15)
def _unlisted(token: str, stemmed: str, quoted: bool, first: bool) -> Word:
    if token in (",", ":", "=", "%", "#"):
        return Word(token, token, "stop")
    if number := _NUMBER.fullmatch(token.lower()):
        return Word(number[1], token, "number")
    if len(token) == 1 or not token.isalpha() or _CAMEL_CASE.search(token):
        return Word(stemmed.removeprefix("./"), token, "name", literal=True)
    return Word(stemmed, token, "word", quoted or (token[0].isupper() and not first))
