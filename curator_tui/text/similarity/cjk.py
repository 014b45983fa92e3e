"""Chinese and Japanese have no spaces to find words by, so only near copies are recognised."""

import re

from curator_tui.text.similarity import lexicon

_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_FILLER = re.compile("|".join([*lexicon.CJK_FILLERS.split(), r"(?<!\d)\.|[^\w.+#<>=]"]))
_NEGATION = re.compile("|".join(lexicon.CJK_NEGATIONS.split()))
_AMOUNT = re.compile(r"(?<![\d第.])(\d{1,15})(毫秒|秒|分钟|分|小时|時間|天|次|回|字符|文字|[kmg]b)")


def is_cjk(text: str) -> bool:
    return not text.isascii() and len(_SCRIPT.findall(text)) * 8 > len(text)


def skeleton(plain: str) -> tuple[str, int]:
    """The text without particles, politeness and punctuation, and how many negations it had."""
    affirmed, negations = _NEGATION.subn("", plain)
    return _FILLER.sub("", affirmed), negations


def near_copy(one: str, other: str) -> bool:
    return _FILLER.sub("", one) == _FILLER.sub("", other)


def other_value(one: str, other: str) -> tuple[str, str] | None:
    """The two amounts, if the skeletons differ in nothing but one number with a unit."""
    if _AMOUNT.sub(r"\2", one) != _AMOUNT.sub(r"\2", other):
        return None
    pairs = zip(_AMOUNT.findall(one), _AMOUNT.findall(other), strict=False)
    differing = [("".join(mine), "".join(theirs)) for mine, theirs in pairs if mine != theirs]
    return differing[0] if len(differing) == 1 else None


def topic(plain: str) -> str:
    """What is left of a text whichever stance it takes and whichever amounts it gives."""
    return _AMOUNT.sub(r"\2", skeleton(plain)[0])
