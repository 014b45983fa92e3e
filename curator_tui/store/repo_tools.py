"""Living with the repo's own tools: ignore rules, formatters, commit hooks and sparse checkouts.

Most tools are kept off the log by settings files inside the store's folder. For the others, this
module finds what the person has to change.
"""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import TEMP_SUFFIX, decode, read_limited, write_atomically
from curator_tui.store.log import Log
from curator_tui.store.places import STORE_FOLDER

UNSHARED = ["cache/", f"*{TEMP_SUFFIX}"]
"""The ignore patterns for what is never committed."""

# Each is written only if it is missing, so a person may edit it.
_SETTINGS = {
    ".ignore": "# Keeps rejected and superseded text out of code search.\n/log/\n",
    # Prettier formats JSON even without the pragma, unless it takes it for another language.
    ".prettierrc": "# Keeps Prettier off the log.\nrequirePragma: true\n"
    'overrides: [{ files: "*.json", options: { parser: yaml } }]\n',
    ".typos.toml": "# A corrected id names nothing.\n"
    "[default]\ncheck-file = false\ncheck-filename = false\n",
}
_ATTRIBUTES = ["/log/** linguist-generated gitlab-generated text eol=lf"]
# These override general ignore rules of the repo, such as `log/` or `*.json`.
_SHARED = [
    *(f"!/{name}" for name in (".gitignore", ".gitattributes", *_SETTINGS, "config.toml")),
    *("!/log/", "!/log/**/", "!/log/**/*.json", "!/log/**/*.jsonl"),
]
_PROBES = ["config.toml", "log/2000/01-01/0.json", f"log/{Log.SOME_PACK}"]
"""Sample paths for asking git what it would ignore."""

_PRE_COMMIT = ".pre-commit-config.yaml"
_SCRIPTS = (".husky/pre-commit", "lefthook.yml", ".lefthook.yml", "package.json")
_EXCLUDED = rf"^\{STORE_FOLDER}/"
# By tool: what it does to the log, the flag that stops it, and where else that may be set.
_TOOLS = {
    "detect-secrets": (
        "takes the store's ids for secrets",
        f"--exclude-files '{_EXCLUDED}'",
        (".secrets.baseline",),
    ),
    "codespell": (
        "would reword the store's history",
        f"--skip '*{STORE_FOLDER}/*'",
        (".codespellrc", "setup.cfg", "pyproject.toml"),
    ),
    "pretty-format-json": ("would rewrite the store's files", None, ()),
}


def protect(folder: Path) -> list[str]:
    """Write the settings files that the store lacks, and return their names.

    Every branch writes the same bytes, so they merge cleanly.
    """
    wanted = UNSHARED + _SHARED
    # An ignore rule that names Curator is deliberate, so it is not overridden.
    if _lacking(folder / ".gitignore", _SHARED) and any(
        "curator" in pattern for _, pattern in _ignoring_rules(folder)
    ):
        wanted = UNSHARED
    written = []
    for name, lines in ((".gitignore", wanted), (".gitattributes", _ATTRIBUTES)):
        if lacking := _lacking(folder / name, lines):
            text = "\n".join([*_lines(folder / name), *lacking, ""])
            write_atomically(folder / name, text.encode())
            written.append(name)
    for name, text in _SETTINGS.items():
        if not (folder / name).exists():
            write_atomically(folder / name, text.encode())
            written.append(name)
    return written


def _lines(path: Path) -> list[str]:
    if path.is_symlink() or not path.is_file():
        return []
    return decode(read_limited(path, 1, "a list of patterns"), str(path))[0].splitlines()


def _lacking(path: Path, lines: list[str]) -> list[str]:
    present = _lines(path)
    return [line for line in lines if line not in present]


def _ignoring_rules(folder: Path) -> Iterator[tuple[str, str]]:
    """The place and the pattern of each rule that keeps new files of the store out of git."""
    names = "\0".join(f"{folder.name}/{name}" for name in _PROBES).encode()
    found = git.paths(folder.parent, "check-ignore", "-vz", "--no-index", "--stdin", stdin=names)
    rules = zip(*((found or [])[start::4] for start in range(3)), strict=False)
    for source, line, pattern in dict.fromkeys(rules):
        if not pattern.startswith("!"):
            yield f"{source}:{line}", pattern


def why_ignored(folder: Path) -> str | None:
    """A message that names the rule, if git ignores the log."""
    for place, pattern in _ignoring_rules(folder):
        return (
            f"git ignores {folder.name}/log, so it is not shared. The rule is `{pattern}` at"
            f" {place}. To share it, remove the rule or put `!{folder.name}/` after it."
        )
    return None


def why_left_out(folder: Path) -> str | None:
    """A message, if a sparse checkout lacks the store, or a part of it."""
    own = git.git_folder(folder.parent)
    if not (own and (own / "info" / "sparse-checkout").exists()):
        return None
    tagged = git.paths(folder.parent, "ls-files", "-tz", "--", folder.name) or ()
    if all(line[0] != "S" or (folder.parent / line[2:]).exists() for line in tagged):
        return None
    return (
        f"This sparse checkout leaves out {folder.name}/, which holds the project's memory."
        f" Run `git sparse-checkout add {folder.name}`."
    )


def require_checked_out(folder: Path) -> None:
    if cause := why_left_out(folder):
        raise CuratorError(cause)


def exclusions_needed(root: Path) -> Iterator[tuple[str, str]]:
    """Each file that runs a commit hook which would harm the log, with what to add to it."""
    hook = (git.run(root, "rev-parse", "--git-path", "hooks/pre-commit") or b"").decode().strip()
    for name in dict.fromkeys(filter(None, (_PRE_COMMIT, *_SCRIPTS, hook))):
        text = _without_comments(root / name)
        for tool, (harm, flag, settings) in _TOOLS.items():
            if tool not in text or _excludes(text):
                continue
            if any(_excludes(_without_comments(root / other)) for other in settings):
                continue
            if name != _PRE_COMMIT:
                fix = f"add `{flag}` to its command" if flag else f"keep it off {STORE_FOLDER}/"
            elif re.search(r"^exclude:", text, re.MULTILINE):
                fix = f"add `|{_EXCLUDED}` to the pattern of the top-level `exclude`"
            else:
                fix = f"add the top-level line `exclude: {_EXCLUDED}`"
            yield name, f"{tool} {harm}. In {name}, {fix}."


def _excludes(text: str) -> bool:
    return bool(re.search(rf"\{STORE_FOLDER}\b(?!/log/\w)", text))


def _without_comments(path: Path) -> str:
    """The text of a tool's settings, or nothing if it cannot be read."""
    with contextlib.suppress(CuratorError, OSError):
        if path.is_file():
            text = decode(read_limited(path, 4, "a tool's settings"), path.name)[0]
            return re.sub(r"(?m)^\s*#.*", "", text)
    return ""
