"""What has to be said of an agent. It imports little, as the hook needs it on every prompt."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.instructions.agents.setup import Connection
from curator_tui.model.strings import digest

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader

COMMON_FILE = "AGENTS.md"


def listed(setting: object) -> list[object]:
    """A setting that holds a list, one value or nothing."""
    return setting if isinstance(setting, list) else [setting] if setting else []


class RuleFiles(NamedTuple):
    """An agent's folder of rule files, each with front matter that says where it applies."""

    folder: str
    suffix: str
    header: Callable[[Sequence[str]], list[str]]

    def name_for(self, globs: Sequence[str]) -> str:
        words = "-".join(re.findall("[a-z0-9]+", " ".join(globs).lower()))[:32].strip("-")
        stem = "-".join(filter(None, ["curator", words, digest(*globs)[:6] if globs else ""]))
        return f"{self.folder}/{stem}{self.suffix}"

    def is_ours(self, name: str) -> bool:
        stem = r"curator(-[a-z0-9-]*[0-9a-f]{6})?"
        return bool(re.fullmatch(f"{re.escape(self.folder)}/{stem}{re.escape(self.suffix)}", name))


class Agent(NamedTuple):
    name: str
    title: str
    main_files: tuple[str, ...]
    """Where entries for everyone go: the first that exists, else the first."""
    files: str
    """A pattern for the ends of the paths that it reads."""
    load: "Callable[[Loader], None]"
    """Loads its files in the order that it does."""
    home_variable: str = ""
    home_folder: str = ""
    home_file: str = ""
    under_variable: str = ""
    """Its folder's name, if the variable names the folder above it."""
    import_depth: int = 0
    skill_folders: tuple[str, ...] = ()
    """The repo's folders from which it was seen to read `<name>/SKILL.md`."""
    rules: RuleFiles | None = None
    connection: Connection | None = None

    def home(self) -> Path:
        if not (moved := os.environ.get(self.home_variable)):
            return Path.home() / self.home_folder
        return Path(moved).expanduser().absolute() / self.under_variable
