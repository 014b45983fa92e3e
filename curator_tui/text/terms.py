"""Search terms: a text cut into the stems under which the index files it.

`retryPolicy` gives the terms `retrypolici`, `retri` and `polici`. Chinese, Japanese and Korean give
overlapping pairs of characters.
"""

import re
from functools import lru_cache

from curator_tui.text.english import stem

TOKENIZER = "ascii"
"""Terms are made here, so FTS5 has only to split them at spaces."""

REVISION = 4
"""Raise this when the terms change, so that caches are rebuilt."""

KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
HIRAGANA = "\u3041-\u3096"
HAN_AND_HANGUL = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0002fa1f"
CJK = KATAKANA + HIRAGANA + HAN_AND_HANGUL

_WORD = r"\w+"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+"
# Unicode gives these no plain letter to fall back on.
_STROKED = str.maketrans(
    dict(zip("øØłŁđĐı", "oOlLdDi", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "’": "'"}
)


def index_text(text: str) -> str:
    """The terms in order, so that phrases match, and then the other spellings of some."""
    words = [_terms_of(word) for word in re.findall(_WORD, folded(text))]
    return " ".join([own for own, _ in words] + [other for _, other in words if other])


def terms(text: str) -> list[str]:
    """A text's terms in order, as a phrase has them in the index."""
    return " ".join(_terms_of(word)[0] for word in re.findall(_WORD, folded(text))).split()


def folded(text: str) -> str:
    """Drop accents and odd widths, and spell out the names that differ only by a symbol."""
    if not text.isascii():
        import unicodedata

        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).translate(_STROKED)
    if "++" in text:
        text = re.sub(r"\b([cCgG])\+\+", r"\1pp ", text)
    if "#" in text:
        text = re.sub(r"\b([cCfF])#", r"\1sharp ", text)
    return text


def parts(word: str) -> list[str]:
    """The words that an identifier is made of, in lower case."""
    if word.isalnum() and (word[1:].islower() or word.isupper() or word.isdigit()):
        return [word.casefold()]
    return [part.casefold() for part in re.split(_HUMP, word) if part]


def joined(word: str) -> str:
    """One term for `retry_policy`, `retryPolicy` and `RETRY_POLICY`."""
    return stem(word.replace("_", "").casefold())


@lru_cache(maxsize=1 << 15)
def _terms_of(word: str) -> tuple[str, str]:
    """A word's own terms, and the others that it is found by."""
    if not word.isascii() and len(runs := re.split(f"([{CJK}]+)", word)) > 1:
        found = [_bigrams(run) if at % 2 else _terms_of(run) for at, run in enumerate(runs) if run]
        return " ".join(own for own, _ in found), " ".join(other for _, other in found if other)
    pieces = " ".join(map(stem, parts(word)))
    if " " not in pieces:
        return pieces, ""
    return (pieces, joined(word)) if "_" in word else (joined(word), pieces)


def _bigrams(run: str) -> tuple[str, str]:
    """Overlapping pairs of characters, and the last character alone, as it starts no pair."""
    if len(run) == 1:
        return run, ""
    return " ".join(run[at : at + 2] for at in range(len(run) - 1)), run[-1]
