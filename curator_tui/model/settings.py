"""The settings of one store, typed. A key that is not one of them is reported."""

from collections.abc import Iterator, Mapping
from typing import Generic, Self, TypeVar, cast, overload

from curator_tui.errors import CuratorError

_Value = TypeVar("_Value")
_EXPECTED = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
}


class Setting(Generic[_Value]):
    """One key of `config.toml`, with its default.

    A value is checked when it is read, so a bad one stops only the commands that need it.
    """

    def __init__(self, key: str, default: _Value, choices: tuple[str, ...] = ()) -> None:
        self.key, self.default, self.choices = key, default, choices

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: "Settings", owner: type) -> _Value: ...
    def __get__(self, settings: "Settings | None", owner: type) -> Self | _Value:
        return self if settings is None else self.read(settings, self.default)

    def read(self, settings: "Settings", otherwise: _Value) -> _Value:
        value: object = settings.table
        for part in self.key.split("."):
            if not isinstance(value, dict) or part not in value:
                return otherwise
            value = value[part]
        expected = type(self.default)
        fits = type(value) is expected or (expected is float and type(value) is int)
        if not fits or (isinstance(value, (int, float)) and not value >= 0):
            raise CuratorError(f"In {settings.file}, {self.key} must be {_EXPECTED[expected]}.")
        if self.choices and value not in self.choices:
            allowed = " or ".join(f'"{choice}"' for choice in self.choices)
            raise CuratorError(f"In {settings.file}, {self.key} must be {allowed}.")
        return cast("_Value", value)


class Settings:
    """The values in one `config.toml`, each as a typed attribute."""

    format = Setting("format", 1)
    idle_days = Setting("inbox.idle_days", 7.0)
    pin_idle_days = Setting("inbox.pin_idle_days", 30.0)
    agent_verdicts = Setting("review.agent_verdicts", True)
    successes = Setting("outcomes.successes", 3)
    successes_by_agent = Setting[dict[str, object]]("outcomes.successes_by_agent", {})
    failures = Setting("outcomes.failures", 2)
    targets = Setting("render.targets", ["claude", "codex", "gemini"])
    ejected = Setting[list[str]]("render.ejected", [])
    committed_edits = Setting("render.committed_edits", "review", choices=("review", "accept"))
    semantic = Setting("search.semantic", False)
    model = Setting("search.model", "")
    theme = Setting("tui.theme", "textual-dark")
    keys = Setting[dict[str, object]]("keys", {})

    def __init__(self, table: Mapping[str, object], file: str) -> None:
        self.table, self.file = table, file

    def unknown_keys(self) -> list[str]:
        return list(_unknown(self.table, ""))


KEYS = tuple(value.key for value in vars(Settings).values() if isinstance(value, Setting))


def _unknown(table: Mapping[str, object], prefix: str) -> Iterator[str]:
    for name, value in table.items():
        key = prefix + name
        is_section = any(known.startswith(f"{key}.") for known in KEYS)
        if key not in KEYS and isinstance(value, dict) and (value or is_section):
            yield from _unknown(value, f"{key}.")
        elif key not in KEYS:
            yield key
