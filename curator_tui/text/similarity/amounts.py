"""Numbers in a sentence: those that measure something, and those that only name a thing."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from curator_tui.text.similarity import lexicon
from curator_tui.text.similarity.words import Word, concepts

_BEFORE_A_NAME = ("word", "name")
_SPELLED = dict(pair.split("=") for pair in lexicon.NUMBER_WORDS.split())
_IMPLICIT = ("characters", "pixels")
_NOTHING = Word("", "", "stop")


class Amount(NamedTuple):
    dimension: str
    value: tuple[float, ...]
    """In the dimension's base unit. A version has several parts."""
    written: str
    counted: str = ""
    """The noun after a count, if there is one."""

    def comparable(self, other: "Amount") -> bool:
        """A bare number can stand for characters, but a number of lines cannot."""
        if self.dimension == other.dimension:
            return True
        bare, measured = (self, other) if self.dimension == "count" else (other, self)
        return bare.dimension == "count" and not bare.counted and measured.dimension in _IMPLICIT

    def matches(self, other: "Amount") -> bool:
        if not self.comparable(other):
            return False
        if self.value == other.value:
            return True
        pairs = zip(self.value, other.value, strict=False)
        # People write 1 GB for 1000 MB, and version 20 for 20.11.
        slack = 0.025 if self.dimension == "size" else 1e-9
        return all(abs(one - two) <= slack * one for one, two in map(sorted, pairs))


@cache
def _units() -> dict[str, tuple[str, float]]:
    rows = map(str.split, lexicon.UNITS.strip().splitlines())
    return {
        spelling + plural: (dimension, float(factor))
        for dimension, factor, *spellings in rows
        for spelling in spellings
        for plural in ("", "s")[: 1 + (len(spelling) > 2)]
    }


def take_amounts(words: Sequence[Word]) -> tuple[list[Word], list[Amount]]:
    """The words without their amounts, in which a number that names a thing is now a name."""
    rest: list[Word] = []
    amounts: list[Amount] = []
    used = -1
    for at, word in enumerate(words):
        if at == used:
            continue
        spelled = word.written.lower()
        if word.kind != "number" and spelled not in _SPELLED and spelled != "an":
            rest.append(word)
            continue
        before = words[at - 1] if at else _NOTHING
        after = words[at + 1] if at + 1 < len(words) else _NOTHING
        unit = _units().get(after.written.lower())
        digits = word.concept if word.kind == "number" else _SPELLED.get(spelled, "1")
        parts = tuple(map(float, digits.replace(":", ".").split(".")))
        if unit and len(parts) < 3 and ":" not in digits:
            value = float(digits) * unit[1]
            amounts.append(Amount(unit[0], (value,), f"{word.written} {after.written}"))
            used = at + 1
            # "Expires after a day" sets no order of steps.
            if rest and rest[-1].concept == "after":
                rest.pop()
        elif spelled == "an" or (spelled == "one" and after.kind != "word"):
            rest.append(word)
        elif word.kind == "number" and _names_a_thing(before, after, at):
            rest.append(Word(f"{before.concept}#{digits}", word.written, "name"))
        else:
            amounts.append(
                Amount("count", parts, word.written, after.concept * (after.kind == "word"))
            )
    return rest, amounts


def _names_a_thing(before: Word, after: Word, at: int) -> bool:
    if before.written == "#" or (at == 0 and after.kind != "word"):
        return True
    if at == 1 and before.concept in concepts("version port status level"):
        return after.kind == "stop"
    if before.concept in ("on", "for") and after.kind != "word":
        return True
    if before.kind not in _BEFORE_A_NAME or before.concept in concepts(lexicon.SETTINGS):
        return False
    if before.written.startswith("--") or before.concept in concepts("before after"):
        return False
    counted = after.kind == "word" and after.written.endswith("s")
    # "Allow 3 retries" counts, but in "Job 3 retries" the plural is a verb.
    return not counted or before.concept in concepts(lexicon.LABELS)
