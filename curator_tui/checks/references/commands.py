"""Reading command lines that run a make target, a package script or the like."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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


class Call(NamedTuple):
    runner: str
    name: str
    folder: str = ""
    """Where the line says that it runs."""
    package: str = ""
    """The workspace package that it picks."""
    said_run: bool = False


def calls(text: str, *, in_code: bool) -> Iterator[tuple[int, int, Call]]:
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


def _parse(runner: str, rest: str, folder: str) -> tuple[int, Call] | None:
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
            return word.start() + name.end(), Call(runner, name[0], folder, package, said_run)
    return None


def _needs_no_run(runner: str, name: str) -> bool:
    if runner == "npm":
        return name in ("test", "start")
    if runner == "bun" and name in ("test", "build"):
        return False
    return runner not in PACKAGE_MANAGERS or not _OWN_COMMANDS.fullmatch(name)
