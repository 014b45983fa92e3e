"""Finding the repo's tools that would trip over the log, and that only the repo can tell not to."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.store.places import STORE_FOLDER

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


def exclusions_needed(root: Path) -> Iterator[tuple[str, str]]:
    """Each file that runs such a tool on the store, with what to add to it."""
    hook = (git.run(root, "rev-parse", "--git-path", "hooks/pre-commit") or b"").decode().strip()
    for name in dict.fromkeys(filter(None, (_PRE_COMMIT, *_SCRIPTS, hook))):
        text = _text(root / name)
        for tool, (harm, flag, settings) in _TOOLS.items():
            if tool not in text or _excludes(text):
                continue
            if any(_excludes(_text(root / other)) for other in settings):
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


def _text(path: Path) -> str:
    """Without its comments."""
    with contextlib.suppress(CuratorError, OSError):
        if path.is_file():
            text = decode(read_limited(path, 4, "a tool's settings"), path.name)[0]
            return re.sub(r"(?m)^\s*#.*", "", text)
    return ""
