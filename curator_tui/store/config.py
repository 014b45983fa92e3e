"""A store's `config.toml`."""

from pathlib import Path
from typing import Any, TypeVar

from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.store.change import FORMAT, NewerFormatError

_Value = TypeVar("_Value")

TEMPLATE = f"""\
format = {FORMAT}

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

_WORDING = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
}


class Config:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = TEMPLATE
        if path.is_file():
            self._text, _ = decode(read_limited(path, 1, "a config file"), str(path))
        # The template states only defaults, so most commands need not import a TOML parser.
        self._values = {} if self._text == TEMPLATE else self._parsed()
        if (version := self.get("format", FORMAT)) > FORMAT:
            raise NewerFormatError(f"The store in {path.parent}", version)

    def _parsed(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise CuratorError(f"{self.path} is not valid TOML: {error}. Mend it.") from None

    def get(self, name: str, default: _Value) -> _Value:
        """The setting with this dotted name, which must have the default's type."""
        value: Any = self._values
        for key in name.split("."):
            if not isinstance(value, dict) or key not in value:
                return default
            value = value[key]
        expected = type(default)
        fits = type(value) is expected or (expected is float and type(value) is int)
        if not fits or (expected in (int, float) and not value >= 0):
            raise CuratorError(f"In {self.path}, {name} must be {_WORDING[expected]}.")
        result: _Value = value
        return result

    def set(self, name: str, value: object) -> None:
        """Change one setting, keeping the file's comments and layout."""
        import tomlkit

        document = tomlkit.parse(self._text)
        *sections, key = name.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table())
        table[key] = value
        self._text, self._values = tomlkit.dumps(document), document.unwrap()
        write_atomically(self.path, self._text.encode())
