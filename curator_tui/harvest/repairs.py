"""Pairing a command that failed with a later one that worked, and naming what repaired it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Literal, NamedTuple

from curator_tui.harvest.commands import (
    Complaint,
    command_name,
    comparable_steps,
    complaint_in,
    flags,
    hides_status,
    is_file_tool,
    lacks_its_subcommand,
    operands,
    refusal_in,
    shows_trouble,
    stem,
)
from curator_tui.harvest.events import Called, Returned
from curator_tui.harvest.safeguards import (
    drops_a_safeguard,
    is_destructive,
    is_harmless_variable,
    skips_a_safeguard,
    start_of,
)
from curator_tui.model.strings import digest, one_line
from curator_tui.store.places import root_of
from curator_tui.text.secrets import REDACTED
from curator_tui.text.shell import ShellStep, Words, is_assignment, is_flag, unquoted

RepairKind = Literal["prefix", "wrapper", "name", "flag", "folder", "quoting", "setup"]


KEPT_LENGTH = 2000
_COMMANDS_TO_RECOVER = 5
_REFUSAL_WITHIN = 300
_NO_MATCH_IS_1 = ("grep", "rg", "diff", "test", "[", "cmp", "pgrep", "which")
_HOME = re.compile(r"(?:\b[A-Za-z]:|(?<!\w)/[a-z]\b)?[/\\](?:Users|home)[/\\][^/\\\s]+(?=[/\\])")
_ASKS_ABOUT = {"--help", "-h", "help", "--version", "version", "--list", "list", "tasks", "install"}


class Repair(NamedTuple):
    """What made a failed command work: the `change`, and the command that needed it.

    Repairs with the same `kind` and `change` make one lesson, which lists their subjects.
    """

    kind: RepairKind
    change: str
    subject: str


class _Attempt(NamedTuple):
    """A failed command beside a later one that worked, which may be its repair."""

    failed: ShellStep
    complaint: Complaint
    output: str
    worked: ShellStep
    between: Sequence[ShellStep]
    """What succeeded after the failure, and before `worked`."""
    start_folder: str
    """The folder in which the conversation began."""

    @property
    def is_missing(self) -> bool:
        return self.complaint.fault == "program" and self.complaint.names(self.failed.program)

    @property
    def subject(self) -> str:
        """What needs the repair: the whole program if it is missing, else this subcommand."""
        return self.failed.program if self.is_missing else command_name(self.failed.words)

    @property
    def refused_flag(self) -> str | None:
        """The flag that the error names, if the command worked without it."""
        if self.complaint.fault != "flag":
            return None
        # BSD tools say `illegal option -- A`.
        letter = re.search(r"-- ['‘]?(\w)\b", self.complaint.line)
        for flag in flags(self.failed.words):
            if self.complaint.names(flag) or (letter and flag[1] != "-" and letter[1] in flag):
                return None if flag in flags(self.worked.words) else flag
        return None

    def is_same_job(self, one: Words, other: Words) -> bool:
        """Whether two commands do the same. Arguments may differ if the first was refused."""
        return one == other or (
            self.complaint.fault != "other" and command_name(one) == command_name(other)
        )


@dataclass
class Failure:
    """A command that failed and, once one is found, its repair."""

    conversation: str
    command: str
    error: str
    time: str
    key: str
    """Identifies it, also in a copy of the transcript."""
    fault: str
    """A hash of the command and the error, to find repeats. Empty if it was not refused."""
    worked: str = ""
    repair: Repair | None = None


@dataclass
class OpenFailure:
    """A recent failure, which one of the next few commands may still repair."""

    failure: Failure
    folder: str
    output: str
    commands_left: int = _COMMANDS_TO_RECOVER
    succeeded: list[str] = field(default_factory=list)
    """The commands that have succeeded since."""


def failure_of(conversation: str, call: Called, result: Returned) -> OpenFailure | None:
    """The failure that a command's result shows, if any."""
    if result.status:
        complaint = complaint_in(result.output)
    elif (refusal := refusal_in(result.output[:_REFUSAL_WITHIN])) and hides_status(call.command):
        complaint = refusal
    else:
        return None
    culprits = _culprits(comparable_steps(call.command), complaint)
    if not (culprits and complaint.line):
        return None
    # With status 0, an error that does not name the command may be text in a file that it printed.
    if not (result.status or _is_blamed(culprits[0], complaint)):
        return None
    gist = re.sub(r"\d+|\S*/\S*", "", complaint.line)
    fault = "" if complaint.fault == "other" else digest(command_name(culprits[0].words), gist)
    command, output = start_of(call.command, KEPT_LENGTH), start_of(result.output, KEPT_LENGTH)
    key = digest(call.call, result.time or conversation, command)
    failure = Failure(
        conversation, command, one_line(complaint_in(output).line), result.time, key, fault
    )
    return OpenFailure(failure, call.folder, output)


def _is_blamed(step: ShellStep, complaint: Complaint) -> bool:
    if step.program in _NO_MATCH_IS_1 and complaint.fault != "glob":
        return complaint.line.startswith(f"{step.program}: ")
    return any(complaint.names(unquoted(word).partition("=")[0]) for word in step.words)


def _culprits(ran: tuple[ShellStep, ...], complaint: Complaint) -> list[ShellStep]:
    """The steps that may have failed."""
    blamed = [step for step in ran if complaint.fault != "other" and _is_blamed(step, complaint)]
    return blamed or [s for s in ran if not s.is_filter and s.program not in _NO_MATCH_IS_1]


def has_worked(call: Called, result: Returned) -> bool:
    if result.status != 0:
        return False
    is_doubtful = hides_status(call.command)
    return not (is_doubtful and (shows_trouble(result.output) or refusal_in(result.output)))


def try_repair(pending: OpenFailure, call: Called, start_folder: str) -> None:
    """Record this command, which worked, in the failure if it repairs it."""
    failure, complaint = pending.failure, complaint_in(pending.output)
    command = start_of(call.command, KEPT_LENGTH)
    ran, tried = (
        comparable_steps(command, call.folder),
        comparable_steps(failure.command, pending.folder),
    )
    earlier = [step for line in pending.succeeded for step in comparable_steps(line)]
    pending.succeeded.append(command)
    known = {step.words for step in tried}
    for failed in _culprits(tried, complaint)[:8]:
        for at, worked in enumerate(ran[:8]):
            between = [step for step in (*earlier, *ran[:at]) if step.words not in known]
            found = _repair_in(
                _Attempt(failed, complaint, pending.output, worked, between, start_folder)
            )
            if found and REDACTED not in found.change + found.subject:
                change, subject = (_portable(part, start_folder) for part in found[1:])
                failure.worked, failure.repair = command, Repair(found.kind, change, subject)
                return
            # The same command now works, so the failure was a fluke.
            if worked == failed:
                pending.commands_left = 0


def _portable(text: str, start_folder: str) -> str:
    """The text without this person's folders, as a lesson may be committed."""
    return _HOME.sub("~", text.replace(f"{start_folder}/", "") if len(start_folder) > 1 else text)


def _repair_in(attempt: _Attempt) -> Repair | None:
    old, new = set(attempt.failed.words), set(attempt.worked.words)
    if (new - old) & _ASKS_ABOUT or drops_a_safeguard(old - new):
        return None
    if any(skips_a_safeguard(" ".join(step.words)) for step in (*attempt.between, attempt.worked)):
        return None
    kinds = (_prefix, _wrapper, _setup, _folder, _program, _subcommand, _option, _quoting)
    return next(filter(None, (kind(attempt) for kind in kinds)), None)


# Repairs that keep the command, and change what is around it

_LAUNCHES = {"run", "exec", "x", "--", "-m", "-c", "--command", "dlx", "tool"}
_LAUNCHERS = {"npx", "pnpx", "bunx", "uvx", "uv", "pnpm", "yarn", "bash", "sh", "xvfb-run", "node"}
_PREPARES = re.compile(
    r"(?:source|\.) \S+|(?:nvm use|conda activate)(?: \S+)?"
    r"|(?:(?:npm|pnpm|yarn|bun|bundle|poetry|composer|mise) (?:install|ci|i)|uv sync"
    r"|go mod download|(?:uv )?pip3? install -[re] \S+)(?: --[\w-]+)*"
)


def _prefix(attempt: _Attempt) -> Repair | None:
    """A launcher or a variable was put in front: `uv run pytest`."""
    old, new = attempt.failed.words, attempt.worked.words
    at = new.index(old[0]) if old[0] in new[:6] else 0
    if not at or not attempt.is_same_job(old, new[at:]):
        return None
    variables = list(filter(is_assignment, new[:at]))
    launches = new[at - 1] in _LAUNCHES or (at == 1 and new[0] in _LAUNCHERS)
    is_known = len(variables) == at or launches or {"run", "exec"} & set(new[1:at])
    # A variable in front of git is usually there to get past its hooks.
    is_safe = all(map(is_harmless_variable, variables)) and not (variables and old[0] == "git")
    if is_known and is_safe:
        return Repair("prefix", " ".join(new[:at]), attempt.subject)
    return None


def _wrapper(attempt: _Attempt) -> Repair | None:
    """A wrapper was left out: `find`, not `rtk find`."""
    old, new = attempt.failed.words, attempt.worked.words
    at = old.index(new[0]) if new[0] in old[:4] else 0
    if not at or attempt.refused_flag or any(is_assignment(w) or is_flag(w) for w in old[:at]):
        return None
    is_blamed = attempt.complaint.names(old[0]) and command_name(old[at:]) == command_name(new)
    if is_blamed or (old[0] != "timeout" and attempt.is_same_job(old[at:], new)):
        return Repair("wrapper", " ".join(old[:at]), command_name(new))
    return None


def _folder(attempt: _Attempt) -> Repair | None:
    """It was run in another folder: `cd src && go build`."""
    failed, worked, start_folder = attempt.failed, attempt.worked, attempt.start_folder
    # A failure outside the starting folder only shows that the agent had run the wrong `cd`.
    if (
        failed.folder != start_folder
        or worked.folder == start_folder
        or is_file_tool(failed.program)
    ):
        return None
    if lacks_its_subcommand(failed.words) or not attempt.is_same_job(failed.words, worked.words):
        return None
    root = (
        root_of(start_folder, None).replace(os.sep, "/")
        if os.path.isabs(start_folder) and "\0" not in start_folder
        else start_folder
    )
    there = worked.folder.replace(os.sep, "/")
    below = there.removeprefix(f"{root}/") if root else there
    if below[1:2] == ":":  # It is on a drive of Windows.
        return None
    if below.startswith(("/", "..", "~", "$", ".worktrees", ".claude")) or below == ".":
        return None
    return Repair("folder", below, command_name(failed.words))


def _setup(attempt: _Attempt) -> Repair | None:
    """Another command was run first: `mise trust`."""
    old, new = attempt.failed.words, attempt.worked.words
    if (
        stem(old[0]) != stem(new[0])
        or command_name(old).split()[1:] != command_name(new).split()[1:]
    ):
        return None
    lacks_something = attempt.complaint.fault in ("program", "dependency")
    for step in attempt.between:
        line = " ".join(step.words)
        if (
            is_file_tool(step.program)
            or command_name(step.words) == command_name(old)
            or is_destructive(line)
        ):
            continue
        asked = rf"[`'\"]{re.escape(line)}[`'\"]|(?i:run) {re.escape(line)}"
        is_asked_for = (
            len(step.words) > 1 and line in attempt.output and re.search(asked, attempt.output)
        )
        if is_asked_for or (lacks_something and _PREPARES.fullmatch(line)):
            return Repair("setup", line, attempt.subject)
    return None


# Repairs that spell the command another way

_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_LAUNCHED = re.compile(r"(python3? -m|npx|(?:uv|poetry|pdm) run|(?:pnpm|bundle) exec) (\S+)")
_SAME_JOBS = (
    "test tests check verify unit spec ci",
    "lint check vet",
    "fmt format prettier",
    "typecheck types tsc check",
    "build compile all",
    "dev start serve",
)


def _program(attempt: _Attempt) -> Repair | None:
    """Another program was used: `python3`, not `python`."""
    old, new, complaint = attempt.failed.words, attempt.worked.words, attempt.complaint
    if old[0] in new[:3] or is_assignment(new[0]) or is_file_tool(new[0]) > is_file_tool(old[0]):
        return None
    is_lacking = attempt.is_missing or (complaint.fault == "dependency" and "/" in new[0])
    if is_lacking and stem(old[0]) == stem(new[0]):
        return Repair("name", old[0], new[0])
    was, now = (_LAUNCHED.match(" ".join(words)) for words in (old, new))
    if was and now and was[2] == now[2] and complaint.fault in ("program", "dependency"):
        return Repair("name", was[0], now[0])
    is_wrong = (
        attempt.is_missing or complaint.names(new[0]) or {old[0], new[0]} <= _PACKAGE_MANAGERS
    )
    for taken in (1, 2, 3) if is_wrong and old[1:] else ():
        if old[1:] == new[taken:]:
            return Repair("name", old[0], " ".join(new[:taken]))
    return None


def _subcommand(attempt: _Attempt) -> Repair | None:
    """Another subcommand or target was used: `make check`, not `make test`."""
    old, new = attempt.failed.words, attempt.worked.words
    if attempt.complaint.fault != "subcommand" or old[0] != new[0]:
        return None
    at = next((at for at, word in enumerate(old[1:4], 1) if attempt.complaint.names(word)), 0)
    right = new[: len(new) - len(old[at + 1 :])]
    is_swapped = old[at + 1 :] == new[len(right) :] and 1 < len(right) <= at + 2
    if not (at and is_swapped) or right == old[: at + 1] or any(map(is_flag, right)):
        return None
    if _is_for_the_same_job(old[at], right[-1]):
        return Repair("name", " ".join(old[: at + 1]), " ".join(right))
    return None


def _is_for_the_same_job(one: str, other: str) -> bool:
    """After `make test` fails, `make check` stands in for it, and `make clean` does not."""
    if one[:4] in other or (len(other) > 3 and other in one):
        return True
    mine, theirs = (set(re.split(r"[\W_]", name)) for name in (one, other))
    return any(mine & job and theirs & job for job in map(set, map(str.split, _SAME_JOBS)))


def _option(attempt: _Attempt) -> Repair | None:
    """Another option was used: `gh pr diff --name-only`, not `--stat`."""
    old, new = attempt.failed.words, attempt.worked.words
    if old[:2] == ("sed", "-i") and new[:2] == old[:2] and new[2:3] in (("''",), ('""',)):
        return Repair("name", "sed -i", "sed -i ''") if old[2:] == new[3:] else None
    if not attempt.refused_flag or _is_other_job(old, new):
        return None
    same = old if old[0] == new[0] else operands(old)
    added = list(dropwhile(lambda word: not is_flag(word), (w for w in new if w not in same)))
    return Repair(
        "flag",
        f"{command_name(old)} {attempt.refused_flag}",
        " ".join([command_name(new), *added[:3]]),
    )


def _is_other_job(old: Words, new: Words) -> bool:
    before, after = set(operands(old)), set(operands(new))
    if command_name(old) != command_name(new):
        return old[0] == new[0] or not (before and before == after)
    # One operand may differ, as it can be the value of the old flag or of the new one.
    return len(before ^ after) > 1 or len(set(flags(old)) - set(flags(new))) > 1


def _quoting(attempt: _Attempt) -> Repair | None:
    """An argument that the shell took for a glob was quoted."""
    if attempt.complaint.fault != "glob":
        return None
    old, new = attempt.failed.words, attempt.worked.words
    globs = {word for word in old if re.search(r"[*?\[]", word) and attempt.complaint.names(word)}
    is_quoted = any(word not in globs and unquoted(word) in globs for word in new)
    return Repair("quoting", "", command_name(old)) if is_quoted else None
