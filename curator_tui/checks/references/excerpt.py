"""A text to check: its prose, code spans and code blocks, and what its wording excuses.

A text may name a missing file on purpose: as an example, a plan, or something that was removed. The
functions at the end read the words around a reference to tell.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references.worktree import split
from curator_tui.model.strings import LIST_MARKER
from curator_tui.text.prose import fences, is_negative_heading

SHELLS = {"", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "text", "txt"}

_GENERIC = re.compile(r"(?i)(?:^|/)(?:skills|templates?|examples?|samples?|fixtures?)/")
_SPAN = re.compile(r"(?<!`)(`{1,2}) ?([^`]{1,500}?) ?\1")

_REACH = 240
"""How many characters on each side of a reference are read."""
_MOST_WORDS = 16
_LABEL_WORDS = 4
_SENTENCE_END = re.compile(rf"[.!?](?=\s)|[。！？]|\n(?=\s*(?:{LIST_MARKER}|[|#\n]|```))")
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
_ITEM = re.compile(rf"\s*{LIST_MARKER} |\s*\|")
_MOST_LINES_ABOVE = 30
_FOLDER_GIVEN = re.compile(
    r"(?i)\b(?:in|into|inside|under|to)(?: the)? `?"
    r"([\w.-]+/(?:[\w.-]+/)*(?:[\w-]+(?=`))?)(?![\w*-]|\.\w)"
    r"|`((?:[\w.-]+/)+)`[*)]*:?\**$"
)
_PLACEHOLDER = re.compile(
    r"(?i)(?<![a-z])(?:foo|bar|baz|path[/_]to|your|my|xx+|yyyy|nnn+|example|sample|name|new|some|specific"
    r"|file(?:name)?|feature|module|component|something|whatever|old|other|[xyn])(?![a-z])"
    r"|(?<![a-z])(?:my|your)[a-z]|[a-z][-_]?0*[12]\.\w+$|\.\.\.|[\[\]{}<>*…]"
)


class Stretch(NamedTuple):
    """A part of an excerpt, and the offset at which it starts."""

    text: str
    offset: int
    language: str | None = None
    """That of a code block; None outside one."""


@dataclass(frozen=True)
class Excerpt:
    """A text to check, with the files and headings under which it stands."""

    text: str
    folders: tuple[str, ...] = ("",)
    """Those of the files in which it stands, each with its slash unless it is the root."""
    headings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    introduction: str = ""
    """The paragraph above it, if that is not part of the text."""

    @property
    def is_generic(self) -> bool:
        """Whether it is in a skill or a template, which is often written for any repo."""
        return any(map(_GENERIC.search, self.files))

    @property
    def link_bases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.folders, *(split(name)[0] for name in self.files))))

    @cached_property
    def stretches(self) -> list[Stretch]:
        """Prose, and the insides of fences."""
        found = []
        start = 0
        for fence in fences(self.text):
            code = self.text[fence.code_start : fence.code_end]
            found.append(Stretch(self.text[start : fence.start], start))
            found.append(Stretch(code, fence.code_start, fence.language))
            start = fence.end
        return [*found, Stretch(self.text[start:], start)]

    @cached_property
    def prose(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.language is None]

    @cached_property
    def blocks(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.language is not None]

    @cached_property
    def spans(self) -> list[Stretch]:
        """What stands in backticks."""
        return [
            Stretch(span[2], stretch.offset + span.start(2))
            for stretch in self.prose
            for span in _SPAN.finditer(stretch.text)
        ]

    def command_lines(self) -> Iterator[Stretch]:
        """The spans, and the lines of shell blocks without their comments."""
        yield from self.spans
        for block in (block for block in self.blocks if block.language in SHELLS):
            for line in re.finditer(r"(?m)^[^#\n]+", block.text):
                yield Stretch(line[0], block.offset + line.start(), block.language)


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name)) is not None


def is_of_another_time(excerpt: Excerpt) -> bool:
    """Whether its heading or lead-in files it under the past or the future."""
    return bool(_LEAD_IN.match(excerpt.text) or any(map(_NOT_TODAY.search, excerpt.headings[-2:])))


def is_excused(excerpt: Excerpt, start: int, end: int) -> bool:
    """Whether the text itself says that this is gone, is past, or is yet to be made."""
    text = excerpt.text
    before, after = (_OTHER_NAME.sub("x", side) for side in _sentence(text, start, end))
    # A longer line is a rule of its own, and says nothing about the items under it.
    above = (_lead_in(text, start), *excerpt.headings[-1:])
    if any(is_negative_heading(line) and len(line.split()) <= _LABEL_WORDS for line in above):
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
    """Whether the sentence is too long to be a statement of what the project is built with."""
    return len(re.findall(r"\b[a-z]+ ", sentence(text, start, end))) > _MOST_WORDS


def sentence(text: str, start: int, end: int) -> str:
    """The sentence around a reference, in lower case and without the reference itself."""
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


def folders_given_for(excerpt: Excerpt, start: int) -> list[str]:
    """The folders in which the wording puts a bare name, as in "These are in `out/api/`:"."""
    before = excerpt.text[:start]
    *earlier, line = before.split("\n")
    lead_ins = [
        one for one in earlier[-_MOST_LINES_ABOVE:] if not _ITEM.match(one) or one.endswith(":")
    ]
    # The nearest wording that names a folder decides.
    for wording in (line, *reversed(lead_ins), excerpt.introduction, *excerpt.headings[-1:]):
        if found := [one + other for one, other in _FOLDER_GIVEN.findall(wording)]:
            return [folder.removeprefix("./").strip("/") + "/" for folder in found]
    return []
