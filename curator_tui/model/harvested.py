"""What a proposal from transcripts keeps in its `origin`. All of it is private."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, cast

from curator_tui.model.entry import Entry
from curator_tui.model.names import HARVEST


class Quote(NamedTuple):
    """A passage of a transcript that a proposal rests on."""

    quote: str
    transcript: str
    time: str | None
    before: str = ""
    """What the agent had said. For a command: the error."""
    after: str = ""
    """What the agent answered. For a command: the one that worked."""


class Harvested(NamedTuple):
    """What a harvest found out for one proposal."""

    kind: Literal["command", "guidance", "guard"]
    conversations: int
    summary: str
    """Why it is offered, as a sentence."""
    evidence: tuple[Quote, ...]
    keys: tuple[str, ...]
    """What it was made from, so that this is not offered twice."""
    replaces: str | None = None
    """The id of the entry that prescribes the failing command."""
    repeats: str | None = None
    """The id, or the file and line, of the rule that says it already."""
    wording: str | None = None
    """The fingerprint of its text as it was offered, which tells whether that was edited."""

    def to_origin(self) -> dict[str, object]:
        lists = {"evidence": [quote._asdict() for quote in self.evidence], "keys": list(self.keys)}
        return {"source": HARVEST, **self._asdict(), **lists}


def harvested(entry: Entry) -> Harvested | None:
    """The harvest's findings for an entry, or None if it was not harvested."""
    if not entry.is_harvested:
        return None
    origin = cast("Mapping[str, Any]", entry.origin)
    quotes = tuple(Quote._make(map(q.get, Quote._fields)) for q in origin.get("evidence", ()))
    found = Harvested._make(map(origin.get, Harvested._fields))
    return found._replace(evidence=quotes, keys=tuple(found.keys or ()))


def predecessor_id(entry: Entry) -> str | None:
    """The id of the entry that a proposal would replace.

    A harvested one keeps that in its origin, as the entry may be in another store.
    """
    found = harvested(entry)
    return found.replaces if found else entry.supersedes
