"""Telling whether a command that worked is a repair of one that failed, and of which kind."""

import posixpath
import re
from collections.abc import Callable, Sequence
from itertools import dropwhile
from typing import Literal, NamedTuple

from curator_tui.harvest.commands.complaints import Complaint
from curator_tui.harvest.commands.safeguards import drops_a_safeguard, skips_a_safeguard
from curator_tui.harvest.commands.shell import Step, Words, head, is_flag, operands, unquoted

Kind = Literal["prefix", "wrapper", "name", "flag", "folder", "quoting", "setup"]

_LOOKS_ONLY = re.compile(
    r"ls|cat|head|tail|grep|rg|find|echo|printf|pwd|wc|sed|awk|test|\[|stat|file|diff|nl|sleep"
    r"|which|type|command|whereis|man|where|for|done|true|rm|mv|cp|mkdir|touch|git"
)
_ASKS_ABOUT = {"--help", "-h", "help", "--version", "version", "--list", "list", "tasks", "install"}
_ASSIGNMENT = re.compile(r"[A-Z_][A-Z\d_]*=.*")
_LAUNCHES = {"run", "exec", "x", "--", "-m", "-c", "--command", "dlx", "tool"}
_LAUNCHERS = {"npx", "pnpx", "bunx", "uvx", "pnpm", "yarn", "bash", "sh", "xvfb-run", "node"}
_ACTIVATES = re.compile(r"(?:source|\.) \S+|(?:nvm use|conda activate)(?: \S+)?")
_INSTALLS = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun|bundle|poetry|composer|mise) (?:install|ci|i)|uv sync"
    r"|go mod download|(?:uv )?pip3? install -[re] \S+)(?: --[\w-]+)*"
)


class Repair(NamedTuple):
    """Repairs of one `kind` and `change` make one lesson, which lists their `subject`s."""

    kind: Kind
    change: str
    subject: str


class Attempt(NamedTuple):
    failed: Step
    complaint: Complaint
    output: str
    worked: Step
    between: Sequence[Step]
    """What succeeded after the failure, and before `worked`."""
    home: str
    """The folder in which the conversation began."""

    @property
    def is_refused(self) -> bool:
        return self.complaint.fault != "other"


def repair_in(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    is_a_question = not _ASKS_ABOUT.isdisjoint(set(new) - set(old))
    if is_a_question or drops_a_safeguard(set(old) - set(new)):
        return None
    if any(skips_a_safeguard(" ".join(step.words)) for step in (*attempt.between, attempt.worked)):
        return None
    return next(filter(None, (kind(attempt) for kind in _KINDS)), None)


def _is_same_job(attempt: Attempt, one: Words, other: Words) -> bool:
    """Other arguments could be what mended it, unless the command never got to read them."""
    return one == other or (attempt.is_refused and head(one) == head(other))


def _needy(attempt: Attempt) -> str:
    """A program that is missing is so for all of its subcommands."""
    is_missing = attempt.complaint.fault == "program" and attempt.complaint.names(
        attempt.failed.program
    )
    return attempt.failed.program if is_missing else head(attempt.failed.words)


def _prefix(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    at = new.index(old[0]) if old[0] in new[:6] else 0
    if not at or not _is_same_job(attempt, old, new[at:]):
        return None
    # Variables in front of git are there to get past its hooks.
    sets_variables = all(map(_ASSIGNMENT.fullmatch, new[:at])) and old[0] != "git"
    launches = new[at - 1] in _LAUNCHES or (at == 1 and new[0] in _LAUNCHERS)
    if sets_variables or launches or {"run", "exec"} & set(new[1:at]):
        return Repair("prefix", " ".join(new[:at]), _needy(attempt))
    return None


def _wrapper(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    at = old.index(new[0]) if new[0] in old[:4] else 0
    if not at or any(_ASSIGNMENT.fullmatch(word) or is_flag(word) for word in old[:at]):
        return None
    is_blamed = attempt.complaint.names(old[0]) and head(old[at:]) == head(new)
    if is_blamed or (old[0] != "timeout" and _is_same_job(attempt, old[at:], new)):
        return Repair("wrapper", " ".join(old[:at]), head(new))
    return None


def _program(attempt: Attempt) -> Repair | None:
    old, new, complaint = attempt.failed.words, attempt.worked.words, attempt.complaint
    is_missing = complaint.fault == "program" and complaint.names(old[0])
    if old[0] in new[:3] or _ASSIGNMENT.fullmatch(new[0]):
        return None
    if _LOOKS_ONLY.fullmatch(new[0]) and not _LOOKS_ONLY.fullmatch(old[0]):
        return None
    is_lacking = is_missing or (complaint.fault == "dependency" and "/" in new[0])
    if is_lacking and _stem(old[0]) == _stem(new[0]):
        return Repair("name", old[0], new[0])
    for taken in (1, 2, 3):
        if old[1:] and old[1:] == new[taken:] and (is_missing or complaint.names(new[0])):
            return Repair("name", old[0], " ".join(new[:taken]))
    return None


def _stem(program: str) -> str:
    return posixpath.basename(program).rstrip("0123456789.")


def _subcommand(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    if attempt.complaint.fault != "subcommand" or old[0] != new[0]:
        return None
    at = next((at for at, w in enumerate(old[1:4], 1) if attempt.complaint.names(w)), 0)
    right = new[: len(new) - len(old[at + 1 :])]
    is_swapped = old[at + 1 :] == new[len(right) :] and 1 < len(right) <= at + 2
    if at and is_swapped and right != old[: at + 1] and not any(map(is_flag, right)):
        return Repair("name", " ".join(old[: at + 1]), " ".join(right))
    return None


def _flag(attempt: Attempt) -> Repair | None:
    old, new, complaint = attempt.failed.words, attempt.worked.words, attempt.complaint
    refused = [flag for flag in _flags(old) if _is_named(flag, complaint)]
    if complaint.fault != "flag" or not refused or refused[0] in _flags(new):
        return None
    if _is_other_job(old, new):
        return None
    same = old if old[0] == new[0] else operands(old)
    added = list(dropwhile(lambda word: not is_flag(word), (w for w in new if w not in same)))
    return Repair("flag", f"{head(old)} {refused[0]}", " ".join([head(new), *added[:3]]))


def _is_other_job(old: Words, new: Words) -> bool:
    before, after = set(operands(old)), set(operands(new))
    if head(old) != head(new):
        return old[0] == new[0] or not (before and before == after)
    # The flag may have had a value, or the one in its place may have.
    return len(before ^ after) > 1 or len(set(_flags(old)) - set(_flags(new))) > 1


def _flags(words: Words) -> list[str]:
    return [word.partition("=")[0] for word in words if is_flag(word)]


def _is_named(flag: str, complaint: Complaint) -> bool:
    """BSD tools say `illegal option -- A`."""
    letter = re.search(r"-- ['‘]?(\w)\b", complaint.line)
    is_short = not flag.startswith("--")
    return complaint.names(flag) or bool(letter and is_short and letter[1] in flag)


def _quoting(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    globs = {word for word in old if re.search(r"[*?\[]", word) and attempt.complaint.names(word)}
    is_quoted = any(word not in globs and unquoted(word) in globs for word in new)
    if attempt.complaint.fault == "glob" and is_quoted:
        return Repair("quoting", "", head(old))
    return None


def _folder(attempt: Attempt) -> Repair | None:
    failed, worked, home = attempt.failed, attempt.worked, attempt.home
    # A failure anywhere else shows only that the agent had lost its way.
    if failed.folder != home or worked.folder == home or _LOOKS_ONLY.fullmatch(failed.program):
        return None
    below = worked.folder.removeprefix(f"{home}/") if home else worked.folder
    if below.startswith(("/", "..", "~", "$", ".worktrees", ".claude")) or below == ".":
        return None
    is_same_job = _is_same_job(attempt, failed.words, worked.words)
    return Repair("folder", below, head(failed.words)) if is_same_job else None


def _setup(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    if _stem(old[0]) != _stem(new[0]) or head(old).split()[1:] != head(new).split()[1:]:
        return None
    lacks_something = attempt.complaint.fault in ("program", "dependency")
    for step in attempt.between:
        line, name = " ".join(step.words), head(step.words)
        if _LOOKS_ONLY.fullmatch(step.program) or name == head(old):
            continue
        is_asked_for = len(step.words) > 1 and re.search(
            rf"[`'\"]{re.escape(line)}[`'\"]|(?i:run) {re.escape(line)}", attempt.output
        )
        if is_asked_for or (
            lacks_something and (_ACTIVATES.fullmatch(line) or _INSTALLS.fullmatch(line))
        ):
            return Repair("setup", line, _needy(attempt))
    return None


_KINDS: tuple[Callable[[Attempt], Repair | None], ...] = (
    *(_prefix, _wrapper, _setup, _folder),
    *(_program, _subcommand, _flag, _quoting),
)
