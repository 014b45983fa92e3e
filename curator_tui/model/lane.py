"""What a lane is: its fields, and how their values are checked."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from curator_tui.errors import CuratorError, MissingFieldError
from curator_tui.model.fields import (
    LINE,
    TEXT,
    WORDS,
    Field,
)

Values = dict[str, Any]
BODY = Field("text", TEXT, "What to record.", required=True)
TITLE = Field("title", LINE, "A short name for lists.")
WHY = Field("why", TEXT, "The reason behind it.")
TAGS = Field("tags", WORDS, "A label; repeat for more.", flag="--tag")


class Lane:
    """Not a dataclass: that import alone would add a tenth to the hook's time."""

    def __init__(
        self,
        name: str,
        heading: str,
        command: str,
        purpose: str,
        fields: tuple[Field, ...] = (),
        *,
        starts: str = "proposed",
        standing: bool = False,
        text_name: str = "TEXT",
        check: Callable[[Values], None] | None = None,
        derive: Callable[[Values], None] | None = None,
    ) -> None:
        self.name, self.heading, self.command = name, heading, command
        self.purpose = purpose
        """When to pick this lane, in one line."""
        self.fields = fields
        self.starts, self.standing, self.text_name = starts, standing, text_name
        self.check = check
        """Refuses or tidies a combination of fields."""
        self.derive = derive
        """Fills in the fields that follow from the others, after each fold."""

    @cached_property
    def all_fields(self) -> tuple[Field, ...]:
        own = {field.name for field in self.fields}
        return (BODY, *self.fields, *(f for f in (WHY, TITLE, TAGS) if f.name not in own))

    @cached_property
    def asked_fields(self) -> tuple[Field, ...]:
        """The fields that a person or an agent fills in."""
        return tuple(field for field in self.all_fields if field.help)

    @cached_property
    def blanks(self) -> Values:
        """What each field holds until it is written. Copy this before changing it."""
        return {field.name: field.blank() for field in self.all_fields}

    @property
    def a_name(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    def parse(self, values: Mapping[str, Any]) -> Values:
        """Clean the values given for this lane's fields."""
        known = {field.name: field for field in self.all_fields}
        for name in values.keys() - known.keys():
            raise CuratorError(f"{self.a_name.capitalize()} has no {name}. Leave it out.")
        return {name: known[name].parse(value) for name, value in values.items()}

    def require(self, values: Values, only: Mapping[str, Any] | None = None) -> None:
        """Refuse an incomplete entry; with `only`, look at just those fields."""
        for field in self.all_fields:
            empty = values.get(field.name) in (None, "")
            if field.required and empty and (only is None or field.name in only):
                raise self._missing(field)
        if self.check and (only is None or any(field.name in only for field in self.fields)):
            self.check(values)

    def _missing(self, field: Field) -> CuratorError:
        if field is BODY:
            return CuratorError(f"The text is empty. Say what the {self.name} is.")
        how = field.option.replace("/", " or ")
        return MissingFieldError(
            f"{self.a_name.capitalize()} needs {how}. {field.help}", field.name
        )
