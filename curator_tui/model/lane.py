"""What a lane is: its fields, and how their values are checked."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from curator_tui.errors import CuratorError, MissingFieldError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import Field
from curator_tui.model.names import LaneName, Status, WriteVerb

Values = dict[str, object]
"""Fields to write, by name."""

BODY, WHY, TITLE, TAGS = Entry.text, Entry.why, Entry.title, Entry.tags


def declared_on(*classes: type) -> tuple[Field[object], ...]:
    """The fields that these entry classes declare."""
    return tuple(v for cls in classes for v in vars(cls).values() if isinstance(v, Field))


class Lane:
    """A kind of entry, such as rule or fact: its command, its fields and how it starts."""

    # Not a dataclass: that import alone would add a tenth to the hook's time.
    def __init__(
        self,
        name: LaneName,
        heading: str,
        command: WriteVerb,
        purpose: str,
        entry_class: type[Entry],
        *,
        starts: Status = "proposed",
        standing: bool = False,
        text_name: str = "TEXT",
        check: Callable[[Values], None] | None = None,
    ) -> None:
        self.name: LaneName = name
        self.command: WriteVerb = command
        self.starts: Status = starts
        self.heading, self.text_name = heading, text_name
        self.purpose = purpose
        """When to pick this lane, in one line."""
        self.standing = standing
        """Whether its approved entries are rendered into every prompt."""
        self.entry_class = entry_class
        self.fields = declared_on(*entry_class.__mro__[: entry_class.__mro__.index(Entry)])
        self.check = check
        """Refuses or tidies a combination of fields."""
        entry_class.lane_info = self

    @cached_property
    def all_fields(self) -> tuple[Field[object], ...]:
        own = {field.name for field in self.fields}
        return (BODY, *self.fields, *(f for f in (WHY, TITLE, TAGS) if f.name not in own))

    @cached_property
    def asked_fields(self) -> tuple[Field[object], ...]:
        """The fields that a person or an agent fills in."""
        return tuple(field for field in self.all_fields if field.help)

    @cached_property
    def prose_fields(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.all_fields if field.is_prose)

    @cached_property
    def blanks(self) -> Values:
        """What each field holds until it is written. Copy this before changing it."""
        return {field.name: field.blank() for field in self.all_fields}

    @property
    def a_name(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    def prose(self, values: Mapping[str, object]) -> dict[str, str]:
        """Those of the values that are a writer's own words."""
        return {
            name: "\n".join(value) if isinstance(value, list) else str(value)
            for name in self.prose_fields
            if (value := values.get(name))
        }

    def parse(self, values: Mapping[str, object]) -> Values:
        """Clean the values given for this lane's fields."""
        known = {field.name: field for field in self.all_fields}
        # `in` is a keyword of Python, so scripts spell that field `place`.
        values = {"in" if name == "place" else name: value for name, value in values.items()}
        for name in values.keys() - known.keys():
            raise CuratorError(f"{self.a_name.capitalize()} has no {name}. Leave it out.")
        return {name: known[name].parse(value) for name, value in values.items()}

    def require(self, values: Values, only: Collection[str] | None = None) -> None:
        """Refuse an incomplete entry; with `only`, look at just those fields."""
        for field in self.all_fields:
            empty = values.get(field.name) in (None, "")
            if field.required and empty and (only is None or field.name in only):
                raise self._missing(field)
        if self.check and (only is None or any(field.name in only for field in self.fields)):
            self.check(values)

    def _missing(self, field: Field[object]) -> CuratorError:
        if field is BODY:
            return CuratorError(f"The text is empty. Say what the {self.name} is.")
        flag = field.option.replace("/", " or ")
        return MissingFieldError(
            f"{self.a_name.capitalize()} needs {flag}. {field.help}",
            field.name,
            without_flags=f"Fill in {field.label}. {field.help}",
        )
