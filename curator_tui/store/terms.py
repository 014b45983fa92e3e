"""The words under which the search index files an entry."""

import re

from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, TEXT, WORDS

TOKENIZER = "porter unicode61 remove_diacritics 2"

_CJK = "[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uff66-\uff9f]+"


def index_text(entry: Entry) -> str:
    parts: list[str] = []
    for field in entry.lane.all_fields:
        value = entry.get(field.name)
        if value and field.help and not field.choices and field.kind in (TEXT, LINE, WORDS):
            parts += value if isinstance(value, list) else [value]
    return spaced("\n".join(parts))


def spaced(text: str) -> str:
    """Cut scripts that have no spaces into overlapping pairs of characters."""
    return text if text.isascii() else re.sub(_CJK, _bigrams, text)


def _bigrams(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(text[at : at + 2] for at in range(max(len(text) - 1, 1)))} "
