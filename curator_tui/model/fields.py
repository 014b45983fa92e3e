"""A field of an entry, and the kinds of value that it can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.strings import clean_text, one_line


class Kind(NamedTuple):
    """How a typed or imported value is read, and the JSON types that it is stored as."""

    parse: Callable[[Any, str], Any]
    stored_as: tuple[type, ...]
    metavar: str = "TEXT"


def _text(value: Any, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise CuratorError(f"The {name} must be text.")
    return clean_text(str(value), name)


def _words(value: Any, name: str) -> list[str]:
    """A list, in which a comma outside a glob's braces also separates."""
    words: list[str] = []
    for item in value if isinstance(value, (list, tuple)) else [value]:
        depth, word = 0, ""
        for character in _text(item, name) + ",":
            depth += (character == "{") - (character == "}")
            if character in ",\n" and depth <= 0:
                words.append(word.strip())
                word = ""
            else:
                word += character
        words.append(" ".join(word[:-1].split()))
    return [word for word in dict.fromkeys(words) if word]


def _whole(value: Any, name: str) -> int:
    text = str(value).strip().removesuffix(".0")
    if not (text.isdecimal() and len(text) < 16):
        raise CuratorError(f"The {name} must be a whole number, 0 or more.")
    return int(text)


def _share(value: Any, name: str) -> float:
    try:
        if 0 <= (number := float(value)) <= 1:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise CuratorError(f"The {name} must be a number from 0 to 1.")


def _flag(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise CuratorError(f"The {name} must be true or false.")
    return word in ("true", "yes", "1")


def _structure(expected: type, wording: str) -> Kind:
    def parse(value: Any, name: str) -> Any:
        if not isinstance(value, expected):
            raise CuratorError(f"The {name} must be {wording}.")
        return value

    return Kind(parse, (expected,))


TEXT = Kind(_text, (str,))
LINE = Kind(lambda value, name: " ".join(_text(value, name).split()), (str,), "NAME")
ID = Kind(lambda value, name: _text(value, name).lower(), (str,), "ID")
WORDS = Kind(_words, (list,), "NAME")
WHOLE = Kind(_whole, (int,), "N")
SHARE = Kind(_share, (int, float), "0..1")
FLAG = Kind(_flag, (bool,))
DAY = Kind(lambda value, _: times.parse_day(value).isoformat(), (str,), "DATE")
TIME = Kind(lambda value, _: times.stamp(times.parse_time(value)), (str,), "TIME")
DURATION = Kind(lambda value, _: times.parse_duration(value), (int, float), "TIME")
RECORDS = _structure(list, "a list")
RECORD = _structure(dict, "an object")


class Field(NamedTuple):
    name: str
    kind: Kind = LINE
    help: str = ""
    """Empty for a field that Curator keeps itself: no flag or form asks for it."""
    choices: tuple[str, ...] = ()
    default: Any = None
    required: bool = False
    positional: bool = False
    flag: str = ""
    """The command-line spelling, where it is not `--name`."""
    indexed: bool = False
    """The cache can narrow by this field."""

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def option(self) -> str:
        return self.flag or "--" + self.name.replace("_", "-")

    def blank(self) -> Any:
        return [] if self.kind is WORDS else self.default

    def parse(self, value: Any) -> Any:
        if value is None or (isinstance(value, str) and not value.strip()):
            return self.blank()
        parsed = self.kind.parse(value, self.label)
        if not self.choices:
            return parsed
        if isinstance(parsed, list):
            return list(dict.fromkeys(self._choice(word) for word in parsed))
        return self._choice(parsed)

    def _choice(self, word: str) -> str:
        for choice in self.choices:
            if _squeeze(choice) == _squeeze(word):
                return choice
        raise CuratorError(
            f"Unknown {self.label} '{one_line(word, 40)}'. Choose from {', '.join(self.choices)}."
        )

    def can_hold(self, value: Any) -> bool:
        """Whether a value found in a change file is safe to fold."""
        if value is None:
            return True
        if type(value) not in self.kind.stored_as:
            return False
        if self.kind is WORDS:
            return all(isinstance(word, str) for word in value)
        if self.kind in (TIME, DAY):
            try:
                times.parse_time(value)
            except CuratorError:
                return False
        return isinstance(value, (str, list, dict)) or abs(value) < 2**53


def _squeeze(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "").replace(" ", "")
