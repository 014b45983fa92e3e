"""A store's `config.toml`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.settings import KEYS, Setting, Settings
from curator_tui.store.change import FORMAT, Document, NewerFormatError

_Value = TypeVar("_Value")

_DEFAULTS = """\

[inbox]
# A thread with no activity for this many days comes to the inbox.
idle_days = 7

[outcomes]
# Like successes that propose a heuristic, and like failures that propose an anti-pattern.
successes = 3
failures = 2

[render]
# The agents to render for. Also known: "cursor", "copilot".
targets = ["claude", "codex", "gemini"]
"""
TEMPLATE = f"format = {FORMAT}\n{_DEFAULTS}"
_UNEDITED = {f"format = {number}\n{_DEFAULTS}": number for number in range(1, FORMAT + 1)}
"""The text of a config that nobody has edited, and its format."""


class Config:
    """The file's text and its settings. A store that has no file gets the defaults."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = TEMPLATE
        if path.is_file():
            self._text, _ = decode(read_limited(path, 1, "a config file"), str(path))
        # The template states only defaults, so most commands need not import a TOML parser.
        table = {"format": _UNEDITED[self._text]} if self._text in _UNEDITED else self._parsed()
        self.settings = Settings(table, str(path))
        if self.settings.format > FORMAT:
            raise NewerFormatError(f"The store in {path.parent}", self.settings.format)

    def _parsed(self) -> Document:
        import tomllib

        try:
            return tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise CuratorError(f"{self.path} is not valid TOML: {error}. Fix it.") from None

    def warnings(self) -> Iterator[str]:
        """A warning for each unknown key. It may be a newer Curator's, so it stops nothing."""
        for key in self.settings.unknown_keys():
            from curator_tui.text.similarity.measure import closest

            by_name = (known for known in KEYS if known.split(".")[-1] == key.split(".")[-1])
            nearest = next(by_name, None) or closest(key, {known: known for known in KEYS}, 0)
            yield f"{self.path} has the unknown setting {key}. Did you mean {nearest}?"

    def set(self, setting: Setting[_Value], value: _Value) -> None:
        """Change one setting, keeping the file's comments and layout."""
        import tomlkit

        document = tomlkit.parse(self._text)
        *sections, key = setting.key.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table())
        table[key] = value
        self._text = tomlkit.dumps(document)
        self.settings = Settings(document.unwrap(), str(self.path))
        write_atomically(self.path, self._text.encode())
