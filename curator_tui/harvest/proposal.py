"""A proposal from transcripts, before and after it is in the inbox."""

from collections.abc import Mapping
from typing import NamedTuple

from curator_tui.model.harvested import Harvested
from curator_tui.model.names import LaneName
from curator_tui.model.strings import digest

MOST_QUOTES = 5


class Proposal(NamedTuple):
    score: float
    lane: LaneName
    text: str
    found: Harvested
    fields: Mapping[str, object] = {}
    is_worded: bool = False
    """Whether a model worded it. Such a text takes the place of a bare quotation."""
    id: str | None = None
    """Set once it is in the inbox."""

    def to_dict(self) -> dict[str, object]:
        found = self.found
        return {
            "id": self.id,
            "kind": found.kind,
            "lane": self.lane,
            "text": self.text,
            "conversations": found.conversations,
            "summary": found.summary,
            "supersedes": found.replaces,
            "repeats": found.repeats,
            "evidence": [quote._asdict() for quote in found.evidence],
        }


def id_for(key: str) -> str:
    """An entry's id follows from its first key, which outlasts even a purge."""
    return digest("harvest", key)
