"""Chinese and Japanese have no spaces to find words by, so only near copies are recognised."""

import re

from curator_tui.checks.likeness import lexicon

_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_FILLER = re.compile("|".join([*lexicon.CJK_FILLERS.split(), r"(?<!\d)\.|[^\w.+#<>=]"]))
_NEGATION = re.compile("|".join(lexicon.CJK_NEGATIONS.split()))
_LETTER = re.compile(r"[a-z0-9_.]+|.")


def is_cjk(text: str) -> bool:
    return not text.isascii() and len(_SCRIPT.findall(text)) * 8 > len(text)


def skeleton(plain: str) -> tuple[str, int]:
    """The text without particles, politeness and punctuation, and how many negations it had."""
    affirmed, negations = _NEGATION.subn("", plain)
    return _FILLER.sub("", affirmed), negations


def near_copy(one: str, other: str) -> bool:
    return _FILLER.sub("", one) == _FILLER.sub("", other)


def terms(plain: str) -> frozenset[str]:
    letters = _LETTER.findall(skeleton(plain)[0])
    return frozenset(map(str.__add__, letters, [*letters[1:], ""]))
