"""What the words around a reference say about whether it should exist."""

import re

from curator_tui.checks.references.excerpt import Excerpt

_REACH = 240
_MOST_WORDS = 16
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]|\n(?=\s*(?:[-*+|#\n]|\d+[.)]|```))")
# A name such as `legacy/removed.py` says nothing about its neighbours.
_OTHER_NAME = re.compile(r"`[^`\n]*`|(?<![\w./-])[\w-]*(?:[/.][\w-]+)+/?", re.ASCII)
_LIST_SO_FAR = re.compile(r"(?:\bx(?:,|,? or|,? and) )+$")
_REST_OF_LIST = re.compile(r"^(?:(?:,|,? or|,? and) x\b)+")
_GONE = (
    r"(?:removed|deleted|dropped|retired|renamed|moved|replaced|superseded|merged|split|folded"
    r"|migrated|extracted|refactored from|deprecated|obsolete|gone)"
)
_BEFORE = re.compile(
    rf"\b(?:{_GONE}(?! (?:by|with|(?:in)?to)\b)|formerly|previously|originally|used to|no longer"
    r"|got rid of|there (?:is|are) no|there's no)\b(?:[^\w;]+\w+){0,6}[^\w;]*$"
    r"|\b(?:old|original|former|legacy|historical|no|not|was|instead of|rather than|replaces"
    r"|replacing|supersedes|remove|delete)(?: the| an?)?\W*$"
    r"|\bignores? "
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
    r"|(?:do|does|did)(?: not|n['’]t) exist"
    rf"|matches nothing|is an? [\w ]{{0,40}}{_GONE} in"
    r"|(?:if|when|where) (?:it exists|they exist|present|any|available|there is one))"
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
_FORBIDS = re.compile(
    r"(?i)^\W*(?:\w+ )?(?:never|don['’]?ts?|do not|must not|forbidden)(?: do)?\W*$"
)
_MARKED_WRONG = re.compile(r"(?i)^\W*?(?:[❌🚫]|(?:#|//) *(?:wrong|bad)\b)")
_INSTALLED = re.compile(r"\b(?:(?:npm|pnpm|yarn|bun) (?:i|install|add)|npx|bunx)(?: -[\w-]+)* $")
_PUT_THERE = re.compile(r"\b(?:put|place|add|save|store)s? [\w ,]{1,60} (?:in|into|under|to) $")
_ELSEWHERE = re.compile(
    r"\$home|\b(?:eg|examples?|like|such as|naming|named|called|your|users?'s?|generated|runtime"
    r"|optional|new|creat(?:e|es|ed|ing)|planned|future|will|would|todo|upstream|sample|templates?"
    r"|if|may|might|could|consider)\b|例如|示例|比如|创建|新建|例:|例："
)
_RULED_OUT = re.compile(
    r"\b(?:not|no|never|avoid|without|instead of|rather than|over|unlike|than|vs|ban(?:ned)?"
    r"|forbid(?:den)?|replac(?:es|ing|ed)|migrat\w+|(?:previous|former)(?:ly)?|legacy|bad|wrong)\b"
    r"|n['’]t\b|[❌🚫⛔]|不要|禁止|避免"
)
_NOT_TODAY = re.compile(
    rf"(?i)\b(?:{_GONE}|change ?log|history|recent (?:changes|updates|work)|breaking changes"
    r"|roadmap|planned|proposed|future)\b|变更记录|更新日志|変更履歴"
)
_PLACEHOLDER = re.compile(
    r"(?i)(?<![a-z])(?:foo|bar|baz|path[/_]to|your|my|xx+|yyyy|nnn+|example|sample|name|new|some|specific"
    r"|file(?:name)?|feature|module|component|something|whatever|old|other|[xyn])(?![a-z])"
    r"|(?<![a-z])(?:my|your)[a-z]|[a-z][-_]?0*[12]\.\w+$|\.\.\.|[\[\]{}<>*…]"
)


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name)) is not None


def is_of_another_time(excerpt: Excerpt) -> bool:
    """Whether its heading or lead-in files it under the past or the future."""
    return bool(_LEAD_IN.match(excerpt.text) or any(map(_NOT_TODAY.search, excerpt.headings[-2:])))


def is_excused(excerpt: Excerpt, start: int, end: int) -> bool:
    """Whether the text itself says that this is gone, is past, or is yet to be made."""
    text = excerpt.text
    before, after = (_OTHER_NAME.sub("x", side) for side in _sentence(text, start, end))
    if any(map(_FORBIDS.search, (_lead_in(text, start), *excerpt.headings[-1:]))):
        before = f"never {before.lstrip('-*+ ')}"
    if _MARKED_WRONG.search(text[end : end + _REACH].partition("\n")[0]):
        return True
    before, after = _LIST_SO_FAR.sub("", before), _REST_OF_LIST.sub("", after)
    # "Put helpers in `util.go`" names no one file, but a kind of them.
    is_convention = "/" not in text[start:end] and "." in text[start:end]
    return bool(
        _BEFORE.search(before)
        or _MADE.search(before)
        or _INSTALLED.search(before)
        or _AFTER.search(after)
        or _UNSPACED.search(before + after)
        or (is_convention and _PUT_THERE.search(before))
    )


def may_be_elsewhere(excerpt: Excerpt, start: int, end: int) -> bool:
    """Whether a name may be an example, a plan, or that of something outside the repo."""
    sides = (*_sentence(excerpt.text, start, end), _lead_in(excerpt.text, start))
    is_a_command = " " in excerpt.text[start:end]
    if not is_a_command and any("~/" in side for side in sides):
        return True
    if any(_ELSEWHERE.search(_OTHER_NAME.sub("x", side)) for side in sides):
        return True
    return any(
        re.search(r"(?i)\b(?:example|template|adding|creating)", h) for h in excerpt.headings[-1:]
    )


def is_ruled_out(text: str, start: int, end: int) -> bool:
    """Whether it is named only to say that it is not to be used."""
    sides = (_sentence(text, start, end)[0], _lead_in(text, start))
    return any(_RULED_OUT.search(_OTHER_NAME.sub("x", side)) for side in sides)


def is_aside(text: str, start: int, end: int) -> bool:
    """A long sentence is seldom a statement of what the project is built with."""
    return len(re.findall(r"\b[a-z]+ ", sentence(text, start, end))) > _MOST_WORDS


def sentence(text: str, start: int, end: int) -> str:
    """In lower case, and without the reference itself."""
    return " ".join(_sentence(text, start, end))


def _lead_in(text: str, start: int) -> str:
    first, _, _ = text[:_REACH].partition("\n")
    return first.lower() if start > len(first) else ""


def _sentence(text: str, start: int, end: int) -> tuple[str, str]:
    """The words before and after, without the backticks of the reference itself."""
    before = text[max(start - _REACH, 0) : start].lower().replace("e.g.", "eg")
    before = _SENTENCE_END.split(before)[-1].removesuffix("`")
    after = _SENTENCE_END.split(text[end : end + _REACH].lower())[0].removeprefix("`")
    return before.replace("\n", " "), after.replace("\n", " ")
