"""Mentions: the paths and script calls in a text. Nothing here looks at the repo."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from curator_tui.checks.references.excerpt import SHELLS, Excerpt

RUNNER = r"\b(?:make|npm|pnpm|yarn|bun|just|task|rake|deno task|mise run) "
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")

_LINE = re.compile(
    rf"(?:\bcd +(?P<folder>[\w./-]{{1,200}}) *(?:&&|;) *)?(?<![\w./-])(?P<runner>{RUNNER})"
    r"(?=(?P<rest>[^\n;&|#`)]{1,300}))"
)
_NAME = re.compile(r"\w(?:[\w:./-]*\w)?(?=[.,:!?\"']*$)", re.ASCII)
_FOLDER_OPTIONS = {"-C", "--directory", "--prefix", "--dir", "--cwd"}
_PACKAGE_OPTIONS = {"--filter", "-F", "--workspace", "workspace"}
_PLAIN_OPTION = re.compile(r"-[skrwB]|-j\d*|--silent|--recursive|\d+|\w+=\S*")
_OWN_COMMANDS = re.compile(
    "add|audit|bin|cache|config|create|dedupe|deploy|dlx|doctor|env|exec|fetch|help|i|import|info"
    "|init|install|link|list|login|ls|outdated|pack|patch|prune|publish|rebuild|remove|rm|setup"
    "|store|unlink|up|update|upgrade|version|why|workspaces|x"
)


class ScriptCall(NamedTuple):
    """A command line that runs a make target, a package script or a task."""

    runner: str
    name: str
    folder: str = ""
    """Where the line says that it runs."""
    package: str = ""
    """The workspace package that it picks."""
    said_run: bool = False


def calls(text: str, *, in_code: bool) -> Iterator[tuple[int, int, ScriptCall]]:
    """Each call with its place, from the runner to the end of the name."""
    for line in _LINE.finditer(text):
        start = line.start("runner")
        before = text[max(start - 100, 0) : start].rpartition("\n")[2]
        is_prose = not in_code or re.search(r"(?:^|\s)(?:#|//)", before)
        # In prose "make sure" and "pnpm workspaces" are only words.
        is_run = line["rest"].startswith("run ") or re.search(r"(?i)\brun(?:s|ning)?:? $", before)
        opens_line = re.search(r"(?:^|[$;&|(]|=\S*|\bexec|\bsudo)\s*$", before)
        if not is_run and (is_prose or not (opens_line or line["runner"][:-1] in PACKAGE_MANAGERS)):
            continue
        if found := _parse(line["runner"].strip(), line["rest"], line["folder"] or ""):
            yield start, line.end() + found[0], found[1]


def _parse(runner: str, rest: str, folder: str) -> tuple[int, ScriptCall] | None:
    package, said_run = "", False
    words = re.finditer(r"\S+", rest)
    for word in words:
        option, _, value = word[0].partition("=")
        picks_package = option in _PACKAGE_OPTIONS or (runner, option) == ("npm", "-w")
        if option in _FOLDER_OPTIONS or (picks_package and runner in PACKAGE_MANAGERS):
            value = (value or next((following[0] for following in words), "")).strip("\"'")
            if picks_package:
                package = value
            else:
                folder = f"{folder}/{value}" if folder else value
        elif option in ("run", "run-script") and runner in PACKAGE_MANAGERS and not said_run:
            said_run = True
        elif not _PLAIN_OPTION.fullmatch(word[0]):
            name = _NAME.match(word[0])
            if name is None or not (said_run or _needs_no_run(runner, name[0])):
                return None
            return word.start() + name.end(), ScriptCall(runner, name[0], folder, package, said_run)
    return None


def _needs_no_run(runner: str, name: str) -> bool:
    if runner == "npm":
        return name in ("test", "start")
    if runner == "bun" and name in ("test", "build"):
        return False
    return runner not in PACKAGE_MANAGERS or not _OWN_COMMANDS.fullmatch(name)


class MentionForm(IntEnum):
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
    """Something in a text that may be a path or a script call."""

    written: str
    offset: int
    form: MentionForm
    call: ScriptCall | None = None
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
    """The mentions, in the order of the text."""
    if not _CANDIDATE.search(excerpt.text):
        return []
    found: list[Mention] = []
    for stretch, start, language in excerpt.stretches:
        if language is None:
            found += _inline(stretch, start)
        elif language in SHELLS:
            found += _words(stretch, start, MentionForm.ARGUMENT)
            found += _commands(stretch, start, in_code=True)
        else:
            # What source code names is mostly made up for the example; its comments are not.
            for comment in _COMMENT.finditer(stretch):
                words = _words(comment[0], start + comment.start(), MentionForm.COMMENT)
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
        yield Mention(imported[1], at + imported.start(1), MentionForm.IMPORT)
        return
    path = _POSITION.sub("", code)
    first, *others = path.split(" ")
    has_spaces = "/" in first and not (has_extension(first) or first.startswith("./"))
    is_whole = not others or (has_spaces and has_extension(path) and "/" not in others[-1])
    if is_whole and _PATH.fullmatch(path):
        if "/" in path or has_extension(path):
            yield Mention(path, at, MentionForm.SPAN)
    else:
        yield from _words(code, at, MentionForm.ARGUMENT)
        yield from _commands(code, at, in_code=True)


def _link(match: re.Match[str], at: int) -> Iterator[Mention]:
    group = next(name for name in ("spaced", "target", "defined") if match[name])
    address = match[group].removeprefix("mdc:")  # Cursor's way to link to a file of the repo.
    target = re.split("[#?]", address)[0]
    if not target.strip("./") or re.search(r"^//|^~|[:<>{}$*]", target):
        return
    yield Mention(target, at + match.end(group) - len(address), MentionForm.LINK)
    for word in _words(match["label"] or "", at + match.start("label")):
        if f"/{target}".endswith(f"/{word.written}"):
            yield word._replace(form=MentionForm.LABEL, target=target)


def _words(text: str, at: int, form: MentionForm = MentionForm.LOOSE) -> Iterator[Mention]:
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
            is_import = form is MentionForm.LOOSE and _IMPORT.match(word)
            yield Mention(
                path, at + match.end() - len(opened), MentionForm.IMPORT if is_import else form
            )


def _commands(text: str, at: int, *, in_code: bool) -> Iterator[Mention]:
    for start, end, call in calls(text, in_code=in_code):
        yield Mention(
            text[start:end], at + start, MentionForm.SPAN if in_code else MentionForm.LOOSE, call
        )
