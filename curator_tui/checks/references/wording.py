"""What the words around a reference say about whether it should exist."""

import re

_REACH = 240
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]|\n(?=\s*(?:[-*+|#\n]|\d+[.)]|```))")
# A name such as `legacy/removed.py` says nothing about its neighbours.
_OTHER_NAME = re.compile(r"`[^`\n]*`|(?<![\w./-])[\w-]*(?:[/.][\w-]+)+/?", re.ASCII)
_LIST_SO_FAR = re.compile(r"(?:\bx(?:,|,? or|,? and) )+$")
_REST_OF_LIST = re.compile(r"^(?:(?:,|,? or|,? and) x\b)+")
_GONE = (
    r"(?:removed|deleted|dropped|retired|renamed|moved|replaced|superseded|merged|split|folded"
    r"|migrated|extracted|deprecated|obsolete|gone)"
)
_BEFORE = re.compile(
    rf"\b(?:{_GONE}(?! (?:by|with|(?:in)?to)\b)|formerly|previously|originally|used to|no longer"
    r"|got rid of|there (?:is|are) no|there's no)\b(?:[^\w;]+\w+){0,6}[^\w;]*$"
    r"|\b(?:old|former|legacy|no|not|was|instead of|rather than|replaces|replacing|supersedes"
    r"|remove|delete)(?: the| an?)?\W*$"
    r"|\b(?:not|don['’]t|never) (?:\w+ or )?(?:use|add|(?:re-?)?(?:create|introduce|add)|restore"
    r"|bring back|look for|commit)\b(?:[^\w;]+\w+){0,3}[^\w;]*$"
    # A line of a change log was true when it was written.
    r"|^\W*(?:\d[\d.: -]*\W*)?(?:\*\*[^*]*\*\*\W*)?(?:(?:we|i) )?"
    r"(?:updated|added|fixed|refactored|created|removed|deleted|renamed|moved|migrated) "
)
_AFTER = re.compile(
    rf"^[^;]{{0,100}}?\b(?:was|were|been|got|is now|are now) (?:\w+ )?{_GONE}\b"
    rf"|^\W*(?:\w+\W+){{0,2}}?(?:is |are |\(){_GONE}\b|^\W*{_GONE}(?:\W*$| (?:in|to|into|by)\b)"
    r"|^\W*(?:\w+\W+){0,4}?(?:no longer|used to (?:be|hold|live|have|contain)|became|is now x\b"
    r"|(?:do|does|did)(?: not|n['’]t) exist|if (?:it exists|present|any))"
)
_UNSPACED = re.compile(
    "已删除|已移除|删除了|移除了|废弃|弃用|不再|重命名|已迁移|削除(?:済|し|され)|廃止"
)
_LEAD_IN = re.compile(rf"\W*(?:\w+ ){{0,3}}(?:{_GONE}|no longer)\b[^\n]{{0,60}}:\W*\n", re.I)
_MADE = re.compile(
    r"\b(?:creates?|generates?|produces?|emits?|outputs?|touch|mkdir(?: -p)?|-o"
    r"|(?:writes?|written|saves?|saved|outputs?)(?: \w+){0,3} (?:to|as))(?: an?| the| new)*\W*$"
    r"| >>? ?$|\b(?:cp|mv|ln)(?: -\w+)* [^\s-]\S* $"
)
_ELSEWHERE = re.compile(
    r"\$home|\b(?:eg|examples?|like|such as|naming|named|called|your|users?'s?|generated|runtime"
    r"|optional)\b"
)


def is_excused(text: str, start: int, end: int) -> bool:
    """Whether the text itself says that this is gone, is past, or is yet to be made."""
    before, after = (_OTHER_NAME.sub("x", side) for side in _sentence(text, start, end))
    before, after = _LIST_SO_FAR.sub("", before), _REST_OF_LIST.sub("", after)
    return bool(
        _BEFORE.search(before)
        or _MADE.search(before)
        or _AFTER.search(after)
        or _UNSPACED.search(before + after)
        or _LEAD_IN.match(text)
    )


def may_be_elsewhere(text: str, start: int, end: int) -> bool:
    """Whether a name may be an example, or that of a file outside the repo."""
    lead_in = text[:_REACH].partition("\n")[0].lower() if "\n" in text[:start] else ""
    sides = (*_sentence(text, start, end), lead_in)
    return any("~/" in side or _ELSEWHERE.search(_OTHER_NAME.sub("x", side)) for side in sides)


def _sentence(text: str, start: int, end: int) -> tuple[str, str]:
    """The words before and after, without the backticks of the reference itself."""
    before = text[max(start - _REACH, 0) : start].lower().replace("e.g.", "eg")
    before = _SENTENCE_END.split(before)[-1].removesuffix("`")
    after = _SENTENCE_END.split(text[end : end + _REACH].lower())[0].removeprefix("`")
    return before.replace("\n", " "), after.replace("\n", " ")
