"""Picking out what a text may mean as a path or a command. Nothing here looks at the repo."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from curator_tui.checks.references.commands import RUNNER, Call, calls
from curator_tui.checks.references.excerpt import SHELLS, Excerpt


class Form(IntEnum):
    """How a path is written, the most deliberate way first."""

    LINK = 0
    IMPORT = 1
    """`@docs/style.md`, which has an agent read that file."""
    SPAN = 2
    LOOSE = 3
    """A word of prose."""
    ARGUMENT = 4
    """A word of a command line."""
    COMMENT = 5
    """A word of a comment in source code."""
    LABEL = 6
    """A link's text that repeats its target. It is corrected with the link, and never judged."""


class Mention(NamedTuple):
    written: str
    offset: int
    form: Form
    call: Call | None = None
    target: str = ""
    """The link of a label."""


_CANDIDATE = re.compile(rf"/|\.\w|file`|\]\(|{RUNNER}")
_COMMENT = re.compile(r"(?<!\S)(?:#|//) .*")
_INLINE = re.compile(
    r"(?<!`)(?P<ticks>`{1,2})(?P<span>[^`]{1,500})(?P=ticks)"
    r"|\[(?P<label>[^\[\]]{0,300})\]\( ?(?:<(?P<spaced>[^<>\n]{1,300})>|(?P<target>[^\s()]{1,500}))"
    r"|^ {0,3}\[(?!\^)[^\[\]\n]{1,100}\]: +(?P<defined>\S+)(?= *$| +[\"'(])",
    re.MULTILINE,
)
# Chinese and Japanese put no space around a path, so their characters end a word.
_WORD = re.compile(r"[^\s`\"'(),;|=\u2010-\U0010ffff]+")
_PATH = re.compile(r"[\w.*][\w.@+*/\[\] -]*")
_POSITION = re.compile(r"(?::[\w:.()-]*|#[\w-]*)$")
_EXTENSION = re.compile(r"[\w*\]]\.[A-Za-z]\w{0,11}$|(?:^|/)\.[A-Za-z][\w-]+$|[A-Z][a-z]+file$")
_IMPORT = re.compile(r"@/?([\w.][\w./-]*\.md)")
_LONGEST = 300


def has_extension(path: str) -> bool:
    """Dot files and names such as `Dockerfile` count: they are as plainly files."""
    return _EXTENSION.search(path) is not None


def mentions(excerpt: Excerpt) -> list[Mention]:
    """In the order of the text."""
    if not _CANDIDATE.search(excerpt.text):
        return []
    found: list[Mention] = []
    for stretch, start, language in excerpt.stretches:
        if language is None:
            found += _inline(stretch, start)
        elif language in SHELLS:
            found += _words(stretch, start, Form.ARGUMENT)
            found += _commands(stretch, start, in_code=True)
        else:
            # What source code names is mostly made up for the example; its comments are not.
            for comment in _COMMENT.finditer(stretch):
                words = _words(comment[0], start + comment.start(), Form.COMMENT)
                found += (w for w in words if "/" in w.written.lstrip("./"))
    return sorted(found, key=lambda mention: mention.offset)


def _inline(text: str, at: int) -> Iterator[Mention]:
    done = 0
    for match in _INLINE.finditer(text):
        yield from _prose(text[done : match.start()], at + done)
        done = match.end()
        if match["span"]:
            yield from _span(match["span"], at + match.start("span"))
        else:
            yield from _link(match, at)
    yield from _prose(text[done:], at + done)


def _prose(text: str, at: int) -> Iterator[Mention]:
    yield from _words(text, at)
    yield from _commands(text, at, in_code=False)


def _span(code: str, at: int) -> Iterator[Mention]:
    at += len(code) - len(code.lstrip())
    code = code.strip()
    if imported := _IMPORT.fullmatch(code):
        yield Mention(imported[1], at + imported.start(1), Form.IMPORT)
        return
    path = _POSITION.sub("", code)
    first, *others = path.split(" ")
    has_spaces = "/" in first and not (has_extension(first) or first.startswith("./"))
    is_whole = not others or (has_spaces and has_extension(path) and "/" not in others[-1])
    if is_whole and _PATH.fullmatch(path):
        if "/" in path or has_extension(path):
            yield Mention(path, at, Form.SPAN)
    else:
        yield from _words(code, at, Form.ARGUMENT)
        yield from _commands(code, at, in_code=True)


def _link(match: re.Match[str], at: int) -> Iterator[Mention]:
    group = next(name for name in ("spaced", "target", "defined") if match[name])
    address = match[group].removeprefix("mdc:")  # Cursor's way to link to a file of the repo.
    target = re.split("[#?]", address)[0]
    if not target.strip("./") or re.search(r"^//|^~|[:<>{}$*]", target):
        return
    yield Mention(target, at + match.end(group) - len(address), Form.LINK)
    for word in _words(match["label"] or "", at + match.start("label")):
        if f"/{target}".endswith(f"/{word.written}"):
            yield word._replace(form=Form.LABEL, target=target)


def _words(text: str, at: int, form: Form = Form.LOOSE) -> Iterator[Mention]:
    for match in _WORD.finditer(text):
        word = match[0]
        if len(word) > _LONGEST or not ("/" in word or "." in word):
            continue
        opened = word.lstrip("*[@")
        if word.startswith("*") and opened.startswith((".", "/")):
            continue  # The end of a glob, not a path in bold.
        path = _POSITION.sub("", re.sub(r"(?<![/*])\*+$", "", opened.rstrip(".:!?]")))
        is_path = has_extension(path) or path.endswith("/") or path.count("/") > 1
        if is_path and _PATH.fullmatch(path):
            is_import = form is Form.LOOSE and _IMPORT.match(word)
            yield Mention(path, at + match.end() - len(opened), Form.IMPORT if is_import else form)


def _commands(text: str, at: int, *, in_code: bool) -> Iterator[Mention]:
    for start, end, call in calls(text, in_code=in_code):
        yield Mention(text[start:end], at + start, Form.SPAN if in_code else Form.LOOSE, call)
