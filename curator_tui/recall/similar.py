"""The live entries closest to one, so that a person sees what it repeats or contradicts."""

from typing import Literal, NamedTuple

from curator_tui.checks.findings import passage_of
from curator_tui.checks.pairs import relation_of
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.model.strings import one_line
from curator_tui.recall.search.engine import nearest
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

MOST = 3
_COMPARED = 20


class Similar(NamedTuple):
    """An entry that is close to another, and how."""

    relation: Literal["duplicate", "conflict", "similar"]
    entry: Entry

    @property
    def heading(self) -> str:
        return " > ".join(self.entry.headings)

    @property
    def text(self) -> str:
        """An anti-pattern is worded as one, or it would seem to ask for the mistake."""
        return passage_of(self.entry).claim

    @property
    def summary(self) -> str:
        relation = "" if self.relation == "similar" else f"({self.relation}) "
        return relation + one_line(": ".join(filter(None, (self.heading, self.text))), 200)

    def to_dict(self) -> dict[str, object]:
        return self.entry.to_dict() | {"relation": self.relation, "heading": self.heading}


def similar(workspace: Workspace, entry: Entry) -> list[Similar]:
    """Closest first. A duplicate or a conflict goes before what only shares words."""
    if entry.is_placeholder:
        return []
    lanes = KNOWLEDGE if entry.lane in KNOWLEDGE else [entry.lane]
    ours, old, found = passage_of(entry), workspace.get(predecessor_id(entry)), []
    for other in nearest(workspace, entry.text, [Slice(lanes)], _COMPARED):
        is_linked = other.id == entry.id or other == old
        if not (is_linked or other.is_placeholder or other.supersedes == entry.id):
            relation = relation_of(ours, passage_of(other))
            found.append(Similar(relation.check if relation else "similar", other))
    return sorted(found, key=lambda one: one.relation == "similar")[:MOST]
