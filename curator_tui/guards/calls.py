"""What a tool call does in a repo: the programs that it runs, and the files that it edits.

Nothing is run or expanded. What cannot be told, such as the folder after `cd $DIR`, is left out.
"""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from curator_tui import git
from curator_tui.file_names import real_path
from curator_tui.model.strings import composed
from curator_tui.text.shell import (
    UNKNOWN_FOLDER,
    ShellStep,
    Words,
    is_assignment,
    is_flag,
    joined,
    patched_files,
    steps,
    unquoted,
)

_WRAPPERS = {
    **dict.fromkeys(("nohup", "command", "builtin", "exec", "time", "rtk", "rtk proxy"), ""),
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec", "pnpm dlx"), "-p --package"),
    **dict.fromkeys(("pnpm exec", "yarn exec", "yarn dlx", "bundle exec", "corepack"), ""),
    **dict.fromkeys(("pnpm", "yarn"), ""),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "pipx run", "hatch run"), ""),
    **dict.fromkeys(("python -m", "py -m", "cross-env", "caffeinate"), ""),
    **dict.fromkeys(("uv run", "uvx"), "--with --from --python -p --group --extra --package"),
    **dict.fromkeys(("timeout", "gtimeout"), "-k -s"),
    **dict.fromkeys(("mise exec", "mise x", "fnm exec", "dotenv"), "-e"),
    "sudo": "-u -g",
    "env": "-u",
    "nice": "-n",
    "xargs": "-I -n -P -L -d",
}
"""Programs that run the rest of their line, each with its options that take a value."""
_WRAPS_NOTHING = ("command -v", "command -V", "pnpm rm", "pnpm ls", "pnpm env", "pnpm patch")
"""These start like a wrapper, but do not run the word that follows."""
_GLOBAL_OPTIONS = {
    "git": "-c --namespace",
    "npm": "-w --workspace",
    "pnpm": "-F --filter",
    "bun": "-F --filter",
    "uv": "--project",
    "make": "-f",
    "cargo": "--config",
    "gh": "-R --repo",
    "docker": "-H --context -f --file -p --project-name --env-file --profile",
    "kubectl": "-n --namespace --context --kubeconfig",
    "aws": "--profile --region",
}
"""Options with a value, which may stand before a subcommand."""
_FOLDER_OPTIONS = {
    **dict.fromkeys(("make", "go", "env"), "-C"),
    **dict.fromkeys(("yarn", "bun"), "--cwd"),
    "git": "-C --git-dir --work-tree",
    "npm": "--prefix",
    "pnpm": "-C --dir",
    "uv": "--directory",
}
"""Options that make the program run in another folder."""
_SHELLS = ("sh", "bash", "zsh", "dash")
_DOES_NOTHING = frozenset(("--help", "--version", "--dry-run"))
_V_IS_VERSION = (
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "node",
    "deno",
    "tsc",
    "git",
    "docker",
    "make",
)
"""To others, such as pytest, a lone `-v` means "verbose"."""
_N_IS_DRY_RUN = ("push", "add", "clean", "rm", "mv")
"""Subcommands of git. To `git commit`, `-n` means `--no-verify`."""
_WRITES_ITS_OPERAND = ("set-content", "add-content", "out-file")
_TOP_FOLDER = r"\$\(git rev-parse --show-toplevel\)|\$\{?(?:CLAUDE|GEMINI)_PROJECT_DIR\b\}?"
_DEEPEST_SHELL, _MOST_WRAPPERS = 3, 6


class ToolCall(NamedTuple):
    """A command line, or an edit tool's files, with the folder that it starts in."""

    folder: str
    command: str = ""
    files: Words = ()


class Effect(NamedTuple):
    """One thing that a call does in the repo: it runs a program, or edits a file."""

    commands: tuple[Words, ...] = ()
    """The command with all its wrappers, and then as it is within each of them."""
    branch: str | None = None
    file: str = ""
    """Relative to the root of the repo, or of the worktree."""


class GuardedRepo:
    """A repo with its worktrees. It keeps track of the branches that calls switch to."""

    def __init__(self, root: str, branch_at: Callable[[str], str | None]) -> None:
        """`branch_at` gives the branch of a checkout that no call has switched."""
        self._root = real_path(root)
        self.top = git.top_of(self._root) or self._root
        self._git_folder = _shared_git_folder(self.top)
        self._branch_at = branch_at
        self.branches: dict[str, str | None] = {}
        """By checkout, the branch that a call has switched it to."""
        self._previous_branches: dict[str, str | None] = {}
        self._checkouts: dict[str, str | None] = {}
        self._has_new_checkout = False

    def effects(self, call: ToolCall) -> list[Effect]:
        folder = call.folder.replace("\\", "/")
        found = [edit for file in call.files for edit in self._edit(os.path.join(folder, file))]
        line = call.command
        if "$" in line:
            top = (self._checkout_of(folder) or self.top).replace("\\", "/")
            line = re.sub(_TOP_FOLDER, lambda _: top, line)
        return [*found, *self._of_line(line, folder, 0)]

    def _of_line(self, line: str, folder: str, depth: int) -> Iterator[Effect]:
        for step in steps(line, folder):
            commands, runs_in = _unwrapped(tuple(map(unquoted, step.words)), step.folder)
            words = commands[-1] if commands else ("",)
            if (script := _script_of(words)) and depth < _DEEPEST_SHELL:
                yield from self._of_line(script, runs_in, depth + 1)
            if _does_nothing(words):
                continue
            if commands and (checkout := self._checkout_of(runs_in)):
                yield Effect(commands, self._branch(checkout, runs_in))
                self._follow_git(words, checkout, runs_in)
            for file in _files_written(step, words):
                if not _is_unknown(path := joined(step.folder, file)):
                    yield from self._edit(path)

    def _edit(self, path: str) -> Iterator[Effect]:
        """The edit of a file, if it is in the repo. A link counts under both of its names."""
        if "\0" in path:
            return
        link = os.path.join(_real(os.path.dirname(path)), os.path.basename(path))
        for real in dict.fromkeys((link, _real(path))):
            if checkout := self._checkout_of(os.path.dirname(real), is_literal=True):
                root = os.path.join(checkout, os.path.relpath(self._root, self.top))
                name = os.path.relpath(real, root).replace(os.sep, "/")
                if not name.startswith(("../", ".git/")):
                    yield Effect(file=composed(name))

    def _checkout_of(self, folder: str, *, is_literal: bool = False) -> str | None:
        """The top of the checkout that a folder is in, if that is one of this repo's."""
        if "\0" in folder or (_is_unknown(folder) and not is_literal):
            return None
        if folder not in self._checkouts:
            self._checkouts[folder] = self._find_checkout(_real(folder))
        return self._checkouts[folder]

    def _find_checkout(self, real: str) -> str | None:
        if (top := git.top_of(real)) and top != self.top:
            return top if self._git_folder and _shared_git_folder(top) == self._git_folder else None
        return self.top if os.path.join(real, "").startswith(os.path.join(self.top, "")) else None

    def _branch(self, checkout: str, folder: str) -> str | None:
        # A checkout inside this one may be yet to come or, in a transcript, long gone.
        may_be_another = self._has_new_checkout or "worktrees/" in folder[len(checkout) :]
        if may_be_another and not os.path.isdir(folder):
            return None
        if checkout not in self.branches:
            self.branches[checkout] = self._branch_at(checkout)
        return self.branches[checkout]

    def _follow_git(self, words: Words, checkout: str, folder: str) -> None:
        if words[:3] == ("gh", "pr", "checkout"):
            self.branches[checkout] = None
        if words[0] != "git" or len(words) < 2:
            return
        verb, flags = words[1], {word for word in words if word.startswith("-")}
        names = [word for word in words[2:] if not is_flag(word)]
        self._has_new_checkout |= verb in ("worktree", "clone", "init")
        if verb in ("checkout", "switch") and names:
            is_new = not flags.isdisjoint(("-b", "-B", "-c", "-C", "-qb", "--create", "--orphan"))
            is_path = verb == "checkout" and (len(names) > 1 or _is_path(names[0], folder))
            if is_new or not is_path:
                name = self._previous_branches.get(checkout) if names[0] == "-" else names[0]
                self._previous_branches[checkout] = self.branches.get(checkout)
                self.branches[checkout] = None if "--detach" in flags else name
        elif verb == "branch" and len(names) == 1 and flags & {"-m", "-M"}:
            self.branches[checkout] = names[0]


def _does_nothing(words: Words) -> bool:
    """Whether a command only asks for help or the version, or is a dry run."""
    program, *rest = words
    if rest == ["-V"] or (rest == ["-v"] and program in _V_IS_VERSION):
        return True
    if program == "git" and rest:
        # To other programs, `-h` may be a host or "human-readable".
        if rest[1:] == ["-h"]:
            return True
        # Only flags that take no value can stand before the `n`: `-eenv` excludes "env".
        if rest[0] in _N_IS_DRY_RUN and any(re.match("-[dfqruvxAX]*n", word) for word in rest):
            return True
    return any(word.removesuffix("=client") in _DOES_NOTHING for word in rest)


def _shared_git_folder(top: str) -> str | None:
    folder = git.common_folder_name(top)
    return folder and real_path(folder)


def _real(path: str) -> str:
    if os.name == "nt":  # Git Bash spells `C:/x` as `/c/x`.
        path = re.sub(r"^/([A-Za-z])/", r"\1:/", path)
    return real_path(os.path.expanduser(path))


def _is_path(name: str, folder: str) -> bool:
    """Whether the one operand of `git checkout` names files, and not a branch."""
    has_suffix = os.path.splitext(name)[1][2:].isalpha()
    return has_suffix or name.endswith((".", "/")) or os.path.isfile(os.path.join(folder, name))


def _is_unknown(path: str) -> bool:
    return "$" in path or "`" in path


def program_name(word: str) -> str:
    """`npx` for `/usr/bin/npx`, `git` for `git.exe`, and `prettier` for `prettier@3`."""
    name = word.rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    return name.partition("@")[0] or name


def _unwrapped(words: Words, folder: str) -> tuple[tuple[Words, ...], str]:
    """The command and each that it wraps, without variables and global options. And its folder."""
    commands: list[Words] = []
    while len(commands) < _MOST_WRAPPERS:
        at = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        if any(word.startswith(("GIT_DIR=", "GIT_WORK_TREE=")) for word in words[:at]):
            folder = UNKNOWN_FOLDER
        if at == len(words):
            break
        words, folder = _without_global_options(program_name(words[at]), words[at + 1 :], folder)
        commands.append(words)
        if words[0] == "find" and words[1:] and words[1].startswith(("/", "~", "$", "..")):
            folder = joined(folder, words[1])
        words = _wrapped(words)
    return tuple(commands), folder


def _without_global_options(program: str, rest: Words, folder: str) -> tuple[Words, str]:
    """The command with its subcommand first, and its folder. Flags with no value go last."""
    if program not in _GLOBAL_OPTIONS and program not in _FOLDER_OPTIONS:
        return (program, *rest), folder
    of_folder = _FOLDER_OPTIONS.get(program, "").split()
    with_value = [*of_folder, *_GLOBAL_OPTIONS.get(program, "").split()]
    flags, subcommands, at = [], [], 0
    while at < len(rest) and (rest[at].startswith(("-", "+")) or rest[at] == "compose"):
        name, equals, value = rest[at].partition("=")
        if not equals and name in with_value:
            at += 1
            value = "".join(rest[at : at + 1])
        if name in of_folder:
            folder = joined(folder, value)
        elif name == "compose":
            subcommands.append(name)
        elif is_flag(name):
            flags.append(name)
        at += 1
    return (program, *subcommands, *rest[at:], *(flags if program != "env" else ())), folder


def _wrapped(words: Words) -> Words:
    """The command that this one runs, or nothing if it is no wrapper."""
    if words[0] == "find" and "-exec" in words:
        ran = words[words.index("-exec") + 1 :]
        return tuple(takewhile(lambda word: word not in (";", "+"), ran))
    if words[0].startswith("python3"):
        words = ("python", *words[1:])
    at = 2 if " ".join(words[:2]) in _WRAPPERS and words[1:] else 1
    valued = _WRAPPERS.get(" ".join(words[:at]))
    if valued is None or " ".join(words[:2]) in _WRAPS_NOTHING:
        return ()
    if words[0] == "mise" and "--" in words:
        return words[words.index("--") + 1 :]
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued.split() else 1
    has_duration = words[0].endswith("timeout")
    return words[at + 1 :] if has_duration else words[at:]


def _script_of(words: Words) -> str:
    """The command line that `sh -c` or `eval` is given."""
    if words[0] == "eval":
        return " ".join(words[1:])
    if words[0] in _SHELLS:
        for flag, script in pairwise(words):
            if flag.startswith("-") and not flag.startswith("--") and "c" in flag:
                return script
    return ""


def _files_written(step: ShellStep, words: Words) -> Iterator[str]:
    yield from map(unquoted, step.writes)
    program, operands = words[0].lower(), [word for word in words[1:] if not is_flag(word)]
    if program == "tee":
        yield from operands
    elif program in ("sed", "gsed", "perl"):
        yield from _edited_in_place(words)
    elif program == "apply_patch":
        yield from patched_files("\n".join([step.document, *operands]))
    elif program in _WRITES_ITS_OPERAND:
        named = [at for at, word in enumerate(words) if word.lower().endswith("path")]
        yield from words[named[0] + 1 : named[0] + 2] if named else operands[:1]


def _edited_in_place(words: Words) -> list[str]:
    if not any(re.match(r"-[nErsuzpl0-7]*i|--in-place", word) for word in words):
        return []
    gives_script = ("-e", "-pe", "-f", "--expression", "--file")
    # BSD's sed takes the backup's suffix as a word of its own: `-i ''`.
    operands = [
        word
        for before, word in pairwise(words)
        if word and not is_flag(word) and before not in gives_script
        if not (before == "-i" and word.startswith(".") and word[1:].isalpha())
    ]
    return operands if any(word.startswith(gives_script) for word in words) else operands[1:]
