"""A field of an entry, and the kinds of value that it can hold."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, NamedTuple, Never, Self, TypeVar, cast, overload

from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.strings import clean_text, one_line

if TYPE_CHECKING:
    from curator_tui.model.entry import Entry

_Value = TypeVar("_Value", covariant=True)


class Kind(NamedTuple):
    """How a typed or imported value is read, and the JSON types that it is stored as."""

    parse: Callable[[object, str], object]
    stored_as: tuple[type, ...]
    metavar: str = "TEXT"


def parse_text(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise CuratorError(f"The {name} must be text.")
    return clean_text(str(value), name)


def parse_words(value: object, name: str) -> list[str]:
    """A list, in which a comma outside a glob's braces also separates."""
    words: list[str] = []
    for item in value if isinstance(value, (list, tuple)) else [value]:
        depth, word = 0, ""
        for character in parse_text(item, name) + ",":
            depth += (character == "{") - (character == "}")
            if character in ",\n" and depth <= 0:
                words.append(word.strip())
                word = ""
            else:
                word += character
        words.append(" ".join(word[:-1].split()))
    return [word for word in dict.fromkeys(words) if word]


def _lines(value: object, name: str) -> list[str]:
    return [parse_text(line, name) for line in (value if isinstance(value, list) else [value])]


def parse_whole(value: object, name: str) -> int:
    text = str(value).strip().removesuffix(".0")
    if not (text.isdecimal() and len(text) < 16):
        raise CuratorError(f"The {name} must be a whole number, 0 or more.")
    return int(text)


def _share(value: object, name: str) -> float:
    try:
        if isinstance(value, (str, int, float)) and 0 <= (number := float(value)) <= 1:
            return number
    except (ValueError, OverflowError):
        pass
    raise CuratorError(f"The {name} must be a number from 0 to 1.")


def _flag(value: object, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise CuratorError(f"The {name} must be true or false.")
    return word in ("true", "yes", "1")


def _structure(expected: type, wording: str) -> Kind:
    def parse(value: object, name: str) -> object:
        if not isinstance(value, expected):
            raise CuratorError(f"The {name} must be {wording}.")
        return value

    return Kind(parse, (expected,))


TEXT = Kind(parse_text, (str,))
LINE = Kind(lambda value, name: " ".join(parse_text(value, name).split()), (str,), "NAME")
ID = Kind(lambda value, name: parse_text(value, name).lower(), (str,), "ID")
PLACE = Kind(lambda value, name: " ".join(parse_text(value, name).split()), (str,), "FILE#SECTION")
WORDS = Kind(parse_words, (list,), "NAME")
LINES = Kind(_lines, (list,))
WHOLE = Kind(parse_whole, (int,), "N")
SHARE = Kind(_share, (int, float), "0..1")
FLAG = Kind(_flag, (bool,))
DAY = Kind(lambda value, _: times.parse_day(value).isoformat(), (str,), "DATE")
TIME = Kind(lambda value, _: times.stamp(times.parse_time(value)), (str,), "TIME")
DURATION = Kind(lambda value, _: times.parse_duration(value), (int, float), "TIME")
RECORDS = _structure(list, "a list")
RECORD = _structure(dict, "an object")


class Field(Generic[_Value]):
    """A field's declaration. On an entry class it is also a typed, read-only attribute."""

    def __init__(
        self,
        name: str,
        kind: Kind = LINE,
        help: str = "",
        *,
        choices: tuple[str, ...] = (),
        default: object = None,
        required: bool = False,
        positional: bool = False,
        flag: str = "",
        indexed: bool = False,
        spelling: Callable[[str], str] = str,
    ) -> None:
        self.name, self.kind = name, kind
        self.help = help
        """Empty for a field that Curator keeps itself: no flag or form asks for it."""
        self.choices, self.default = choices, default
        self.required, self.positional = required, positional
        self.flag = flag
        """The command-line spelling, where it is not `--name`."""
        self.indexed = indexed
        """The cache can narrow by this field."""
        self.spelling = spelling
        """For a list of words, gives each the one spelling in which it is stored."""

    def but(self, **changes: object) -> Self:
        """A copy with some of its settings changed."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    @overload
    def __get__(self, entry: None, owner: type) -> Self: ...
    @overload
    def __get__(self, entry: "Entry", owner: type) -> _Value: ...
    def __get__(self, entry: "Entry | None", owner: type) -> Self | _Value:
        return self if entry is None else self.of(entry)

    def __set__(self, entry: "Entry", value: Never) -> None:
        raise AttributeError(f"An entry is read-only. Use Curator.edit to change its {self.label}.")

    def of(self, entry: "Entry") -> _Value:
        """This field's value on an entry of any lane. The log's reader has checked its type."""
        value = entry.field(self.name)
        if self.kind is WORDS:
            value = tuple(value) if isinstance(value, list) else ()
        return cast("_Value", self.default if value is None else value)

    @property
    def is_prose(self) -> bool:
        """Whether it holds a writer's own words, which are searched and screened."""
        return bool(self.help) and not self.choices and self.kind in (TEXT, LINE, WORDS)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def option(self) -> str:
        return self.flag or "--" + self.name.replace("_", "-")

    def blank(self) -> object:
        return [] if self.kind is WORDS else self.default

    def parse(self, value: object) -> object:
        if value is None or (isinstance(value, str) and not value.strip()):
            return self.blank()
        parsed = self.kind.parse(value, self.label)
        spelling = self._choice if self.choices else self.spelling
        if self.kind is WORDS and isinstance(parsed, list):
            return list(dict.fromkeys(map(spelling, parsed)))
        return self._choice(str(parsed)) if self.choices else parsed

    def _choice(self, word: str) -> str:
        for choice in self.choices:
            if _squeeze(choice) == _squeeze(word):
                return choice
        raise CuratorError(
            f"Unknown {self.label} '{one_line(word, 40)}'. Choose from {', '.join(self.choices)}."
        )

    def can_hold(self, value: object) -> bool:
        """Whether a value found in a change file is safe to fold."""
        if value is None:
            return True
        if type(value) not in self.kind.stored_as:
            return False
        if self.kind in (WORDS, LINES) and isinstance(value, list):
            return all(isinstance(word, str) for word in value)
        if self.kind in (TIME, DAY):
            try:
                times.parse_time(value)
            except CuratorError:
                return False
        return not isinstance(value, (int, float)) or abs(value) < 2**53


def _squeeze(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "").replace(" ", "")


OptionalText = Field[str | None]
Words = Field[tuple[str, ...]]
