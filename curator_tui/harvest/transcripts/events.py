"""What happened in a conversation, in the same terms for every agent."""

from collections.abc import Mapping
from typing import NamedTuple


class Opened(NamedTuple):
    conversation: str
    """For a subagent, that of its parent."""
    is_subagent: bool = False


class Typed(NamedTuple):
    """Text in the person's turn. It may still hold wrappers, or have been pasted."""

    text: str
    time: str
    row: str = ""
    """Its id. If the next turn has the same, that is a new version of this one."""


class Said(NamedTuple):
    text: str


class Called(NamedTuple):
    call: str
    command: str
    folder: str = ""


class Returned(NamedTuple):
    call: str
    status: int | None
    """None if the command was denied, cancelled or left running."""
    output: str
    time: str


class Edited(NamedTuple):
    pass


Event = Opened | Typed | Said | Called | Returned | Edited
Record = Mapping[str, object]


class UnknownRecordError(Exception):
    pass


# Transcripts have no schema, so a value of the wrong type reads as an empty one.


def record_in(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records_in(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string_in(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts_in(content: object) -> list[str]:
    """Content is one string, or a list of parts of which some have a text."""
    if isinstance(content, str):
        return [content]
    return [text for part in records_in(content) if (text := string_in(part.get("text")))]
