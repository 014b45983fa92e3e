"""What harvest makes of a shell command: its name, and the error that it printed."""

import posixpath
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from curator_tui.model.strings import digest
from curator_tui.text.shell import ShellStep, Words, is_flag, steps, unquoted

_LONGEST = 8000
_USUAL_SUBCOMMANDS = ("run", "exec", "build", "check", "format", "lint", "install", "version")
_RUNNERS = ("run", "exec", "-m")
_WITH_SUBCOMMANDS = re.compile(
    r"git|gh|go|cargo|npm|pnpm|yarn|bun|deno|uv|poetry|pip3?|make|just|mise|docker|kubectl"
    r"|dotnet|bundle|rake|mix|gradle|mvn|composer|terraform|python3?|npx|bunx|uvx|aws|helm|gcloud"
    r"|az|brew"
)
_FILE_TOOLS = re.compile(
    r"ls|cat|head|tail|grep|rg|find|echo|printf|pwd|wc|sed|awk|test|\[|stat|file|diff|nl|sleep"
    r"|which|type|command|whereis|man|where|for|done|true|rm|mv|cp|mkdir|touch|git"
)


@lru_cache(maxsize=256)
def comparable_steps(command: str, folder: str = "") -> tuple[ShellStep, ...]:
    """The programs that a line runs. A here-document's hash is a word, to tell two lines apart."""
    ran = []
    for step in steps(command[:_LONGEST], folder):
        document = [f"STDIN:{digest(step.document)}"] if step.document else []
        ran += [ShellStep((*step.words, *document), step.folder, step.is_filter)] * bool(step.words)
    return tuple(ran)


def hides_status(command: str) -> bool:
    """Whether the exit status may be a later command's, as in `make | tail`."""
    return any(step.ending not in ("", "&&") for step in steps(command[:_LONGEST].strip())[:-1])


def command_name(words: Words) -> str:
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
    """Whether a flag hides the subcommand, as in `pnpm --filter web test`."""
    return len(words) > 1 and bool(_WITH_SUBCOMMANDS.fullmatch(command_name(words)))


def operands(words: Words) -> list[str]:
    return [unquoted(word) for word in words[1:] if not is_flag(word)]


def is_file_tool(program: str) -> bool:
    """Whether agents use it to look around, so that its success after a failure proves little."""
    return bool(_FILE_TOOLS.fullmatch(program))


def flags(words: Words) -> list[str]:
    return [word.partition("=")[0] for word in words if is_flag(word)]


def stem(program: str) -> str:
    """A program without its folder and version: `python` for `/usr/bin/python3.12`."""
    return posixpath.basename(program).rstrip("0123456789.")


# Errors: was the command itself wrong, or did it find a fault in the code?

Fault = Literal["program", "flag", "subcommand", "glob", "folder", "dependency", "other"]

_FAULTS: dict[Fault, re.Pattern[str]] = {
    "program": re.compile(
        r"command not found|: not found$|is not recognized as|executable file not found"
        r"|^(?:\S*sh|\(eval\)|env)\b.*: no such file or directory"
    ),
    "flag": re.compile(
        r"(?:unknown|invalid|illegal|unrecogni[sz]ed|unexpected|unsupported|no such|bad)"
        r" (?:shorthand )?(?:flag|option|argument|switch|primary)|flag provided but not defined"
    ),
    "subcommand": re.compile(
        r"(?:unknown|invalid|unrecogni[sz]ed|no such) (?:sub)?(?:command|task|target)"
        r"|missing script|_no_script"
        r"|no rule to make target|no task \S+ found|does not contain recipe"
        r"|is not a \w+ command|(?:command|task|script) \S+ not found"
    ),
    "glob": re.compile(r"no matches found: "),
    "folder": re.compile(
        r"main module|go\.mod file not found|no makefile found|no configuration file"
        r"|(?:not|n't) (?:find|read|locate|open) .*(?:\.toml|package\.json|gemfile)"
        r"|enoent.*package\.json|no (?:`?pyproject\.toml|package\.json|justfile)"
    ),
    "dependency": re.compile(
        r"no module named|cannot find (?:module|package)|not trusted|externally-managed"
        r"|node_modules missing|could not find gem|is not installed"
    ),
}
_ANY_FAULT = re.compile("|".join(fault.pattern for fault in _FAULTS.values()))
_HINTS = (
    *("not", "no ", "no_", "n't", "unknown", "unrecogni", "unexpected", "unsupported"),
    *("invalid", "illegal", "bad ", "missing", "module", "enoent", "-managed"),
)
"""Every pattern of `_FAULTS` holds one of these, and looking for them first is much faster."""
_TROUBLE = re.compile(
    r"(?im)^[^\w\n]{0,20}(?:\S{1,40}: )?(?:error|fatal|fail(?:ed)?|traceback|panic|usage)\b"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LINES_READ = 20


class Complaint(NamedTuple):
    """The line of a command's output that says what went wrong, and the kind of fault."""

    fault: Fault
    line: str

    def names(self, word: str) -> bool:
        return bool(word and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self.line))


def refusal_in(output: str) -> Complaint | None:
    """The error that says that the command itself is wrong. That comes in the first lines."""
    start = output[:1500]
    if not any(map(start.lower().__contains__, _HINTS)):
        return None
    for line in start.lstrip().split("\n", _LINES_READ)[:_LINES_READ]:
        lowered = line[:300].lower()
        if any(map(lowered.__contains__, _HINTS)) and _ANY_FAULT.search(lowered := _plain(lowered)):
            return Complaint(next(f for f in _FAULTS if _FAULTS[f].search(lowered)), _plain(line))
    return None


def complaint_in(output: str) -> Complaint:
    """A refusal, or else the first line that looks like an error."""
    if refusal := refusal_in(output):
        return refusal
    lines = _plain(output[:1500]).splitlines() or [""]
    return Complaint("other", next(filter(_TROUBLE.match, lines), lines[0]).strip())


def _plain(line: str) -> str:
    return _COLOUR.sub("", line).strip()


def shows_trouble(output: str) -> bool:
    return bool(_TROUBLE.search(output[:1500] + "\n" + output[-1500:]))
