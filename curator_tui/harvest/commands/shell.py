"""Just enough of the shell's grammar to compare two command lines.

`shlex` drops the quotes, which can be the whole difference, and refuses a line that was cut.
"""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from curator_tui.model.strings import digest

Words = tuple[str, ...]

_TOKEN = re.compile(
    r"""(?P<redirect>[\d&]?[<>]{1,2}&?[ ]?[^\s;&|]*)|(?P<end>&&|\|\||[;|\n&])"""
    r"""|(?P<word>(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s;&|<>])++)""",
    re.S,
)
_LONGEST = 1500
_KEYWORDS = ("if", "then", "else", "do", "while", "!", "time")
_USUAL_SUBCOMMANDS = ("run", "exec", "build", "check", "format", "lint", "install", "version")
_RUNNERS = ("run", "exec", "-m")
_WITH_SUBCOMMANDS = re.compile(
    r"git|gh|go|cargo|npm|pnpm|yarn|bun|deno|uv|poetry|pip3?|make|just|mise|docker|kubectl"
    r"|dotnet|bundle|rake|mix|gradle|mvn|composer|terraform|python3?|npx|bunx|uvx|aws|helm|gcloud"
    r"|az|brew"
)


class Step(NamedTuple):
    """One program with its arguments."""

    words: Words
    folder: str
    """Where it ran, after any `cd` before it."""
    is_filter: bool
    """Whether it only reads the output of the step before."""

    @property
    def program(self) -> str:
        return self.words[0]


@lru_cache(maxsize=256)
def steps(command: str, folder: str = "") -> tuple[Step, ...]:
    script, _, document = command[:_LONGEST].replace("\\\n", " ").partition("<<")
    # Two here-documents make two different commands, but their lines are no steps.
    script += f" STDIN:{digest(document)}" if document else ""
    found: list[Step] = []
    words: list[str] = []
    is_filter = False
    for token in _TOKEN.finditer(script + "\n"):
        if token["word"] and (words or token["word"] not in _KEYWORDS):
            words.append(token["word"])
        elif token["end"]:
            if words[:1] == ["cd"]:
                folder = posixpath.normpath(posixpath.join(folder, unquoted(words[-1])))
            elif words and not words[0].startswith("#"):
                found.append(Step(tuple(words), folder, is_filter))
            words, is_filter = [], token["end"] == "|"
    return tuple(found)


def hides_status(command: str) -> bool:
    """As in `make | tail`, whose status is that of `tail`."""
    return any(t["end"] not in (None, "&&") for t in _TOKEN.finditer(command[:_LONGEST].strip()))


def unquoted(word: str) -> str:
    return re.sub(r"""["'\\]""", "", word)


def is_flag(word: str) -> bool:
    return word.startswith("-") and word.strip("-") != ""


def head(words: Words) -> str:
    """What a person would call the command: `gh pr diff`, `npm run lint`, `pytest`."""
    named = list(words[:1])
    if words and _WITH_SUBCOMMANDS.fullmatch(words[0]):
        for word in words[1:3]:
            is_deeper = (
                len(named) == 1
                or words[0] in ("gh", "aws", "gcloud", "az")
                or named[-1] in _RUNNERS
            )
            if not (is_deeper and re.fullmatch(r"-m|[a-z][\w:-]*", word)):
                break
            named.append(word)
    elif words[1:] and words[1] in _USUAL_SUBCOMMANDS:
        named.append(words[1])
    return " ".join(named)


def lacks_its_subcommand(words: Words) -> bool:
    """As in `pnpm --filter web test`, which `head` can only call `pnpm`."""
    return len(words) > 1 and bool(_WITH_SUBCOMMANDS.fullmatch(head(words)))


def operands(words: Words) -> list[str]:
    return [unquoted(word) for word in words[1:] if not is_flag(word)]
