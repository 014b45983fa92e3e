"""Reading an error: is the command itself wrong, or did it find a fault in the code?"""

import re
from typing import Literal, NamedTuple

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
"""Each fault holds one of these, which spares most output the patterns."""
_TROUBLE = re.compile(
    r"(?im)^[^\w\n]{0,20}(?:\S{1,40}: )?(?:error|fatal|fail(?:ed)?|traceback|panic|usage)\b"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LINES_READ = 20


class Complaint(NamedTuple):
    fault: Fault
    line: str

    def names(self, word: str) -> bool:
        return bool(word and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self.line))


def refusal_in(output: str) -> Complaint | None:
    """A wrong command is refused at once, so only the first lines count."""
    start = output[:1500]
    if not any(map(start.lower().__contains__, _HINTS)):
        return None
    for line in start.lstrip().split("\n", _LINES_READ)[:_LINES_READ]:
        lowered = line[:300].lower()
        if any(map(lowered.__contains__, _HINTS)) and _ANY_FAULT.search(lowered := _plain(lowered)):
            return Complaint(next(f for f in _FAULTS if _FAULTS[f].search(lowered)), _plain(line))
    return None


def complaint_in(output: str) -> Complaint:
    if refusal := refusal_in(output):
        return refusal
    lines = _plain(output[:1500]).splitlines() or [""]
    return Complaint("other", next(filter(_TROUBLE.match, lines), lines[0]).strip())


def _plain(line: str) -> str:
    return _COLOUR.sub("", line).strip()


def shows_trouble(output: str) -> bool:
    return bool(_TROUBLE.search(output[:1500] + "\n" + output[-1500:]))
