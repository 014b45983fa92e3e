"""Repairs that keep the command, and change what is around it."""

import posixpath
import re

from curator_tui.harvest.commands.attempt import Attempt, Repair, is_assignment, is_file_tool, stem
from curator_tui.harvest.commands.safeguards import is_destructive, is_harmless_variable
from curator_tui.harvest.commands.shell import head, is_flag, lacks_its_subcommand
from curator_tui.store.places import root_of

_LAUNCHES = {"run", "exec", "x", "--", "-m", "-c", "--command", "dlx", "tool"}
_LAUNCHERS = {"npx", "pnpx", "bunx", "uvx", "uv", "pnpm", "yarn", "bash", "sh", "xvfb-run", "node"}
_PREPARES = re.compile(
    r"(?:source|\.) \S+|(?:nvm use|conda activate)(?: \S+)?"
    r"|(?:(?:npm|pnpm|yarn|bun|bundle|poetry|composer|mise) (?:install|ci|i)|uv sync"
    r"|go mod download|(?:uv )?pip3? install -[re] \S+)(?: --[\w-]+)*"
)


def prefix(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    at = new.index(old[0]) if old[0] in new[:6] else 0
    if not at or not attempt.is_same_job(old, new[at:]):
        return None
    variables = list(filter(is_assignment, new[:at]))
    launches = new[at - 1] in _LAUNCHES or (at == 1 and new[0] in _LAUNCHERS)
    is_known = len(variables) == at or launches or {"run", "exec"} & set(new[1:at])
    # Whatever stands in front of git is there to get past its hooks.
    if (
        is_known
        and all(map(is_harmless_variable, variables))
        and not (variables and old[0] == "git")
    ):
        return Repair("prefix", " ".join(new[:at]), attempt.needy)
    return None


def wrapper(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    at = old.index(new[0]) if new[0] in old[:4] else 0
    if not at or attempt.refused_flag or any(is_assignment(w) or is_flag(w) for w in old[:at]):
        return None
    is_blamed = attempt.complaint.names(old[0]) and head(old[at:]) == head(new)
    if is_blamed or (old[0] != "timeout" and attempt.is_same_job(old[at:], new)):
        return Repair("wrapper", " ".join(old[:at]), head(new))
    return None


def folder(attempt: Attempt) -> Repair | None:
    failed, worked, home = attempt.failed, attempt.worked, attempt.home
    # A failure anywhere else shows only that the agent had lost its way.
    if failed.folder != home or worked.folder == home or is_file_tool(failed.program):
        return None
    if lacks_its_subcommand(failed.words) or not attempt.is_same_job(failed.words, worked.words):
        return None
    root = root_of(home, None) if posixpath.isabs(home) and "\0" not in home else home
    below = worked.folder.removeprefix(f"{root}/") if root else worked.folder
    if below.startswith(("/", "..", "~", "$", ".worktrees", ".claude")) or below == ".":
        return None
    return Repair("folder", below, head(failed.words))


def setup(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    if stem(old[0]) != stem(new[0]) or head(old).split()[1:] != head(new).split()[1:]:
        return None
    lacks_something = attempt.complaint.fault in ("program", "dependency")
    for step in attempt.between:
        line = " ".join(step.words)
        if is_file_tool(step.program) or head(step.words) == head(old) or is_destructive(line):
            continue
        asked = rf"[`'\"]{re.escape(line)}[`'\"]|(?i:run) {re.escape(line)}"
        is_asked_for = (
            len(step.words) > 1 and line in attempt.output and re.search(asked, attempt.output)
        )
        if is_asked_for or (lacks_something and _PREPARES.fullmatch(line)):
            return Repair("setup", line, attempt.needy)
    return None
