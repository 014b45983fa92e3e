"""The live entries closest to one, so that a person sees what it repeats or contradicts."""

import re
from typing import Literal, NamedTuple

from curator_tui.checks.findings import passage_of
from curator_tui.checks.pairs import relation_of
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import KNOWLEDGE, STANDING, Note
from curator_tui.model.links import latest
from curator_tui.model.strings import one_line
from curator_tui.recall.search.engine import nearest
from curator_tui.review.comments import without_prefix
from curator_tui.review.item_changes import closest_items
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.items import Item
from curator_tui.text.similarity.topic import topic

MOST = 3
_COMPARED = 20
_OUTCOME_FIELDS = (
    r"(?i)\b(?:(?:success|duration|complexity)\s*[:=]\s*\S+|(?:approach|reason)\s*[:=])"
)


class Similar(NamedTuple):
    """An entry that is close to another, and how."""

    relation: Literal["duplicate", "conflict", "similar"]
    entry: Entry
    item: Item | None = None
    """The part that is close, if the entry holds a list or a table."""

    @property
    def heading(self) -> str:
        return " > ".join(self.entry.headings)

    @property
    def text(self) -> str:
        """An anti-pattern is worded as one, or it would seem to ask for the mistake."""
        if self.item is None:
            return passage_of(self.entry).claim
        return f"{self.item.number}. {self.item.text}" if self.item.number else self.item.text

    @property
    def summary(self) -> str:
        relation = "" if self.relation == "similar" else f"({self.relation}) "
        where = ", ".join(filter(None, (self.heading, self.item and str(self.item))))
        words = self.item.text if self.item else self.text
        return relation + one_line(": ".join(filter(None, (where, words))), 200)

    @property
    def item_fields(self) -> dict[str, object]:
        return {"item": self.item.name, "item_text": self.item.text} if self.item else {}

    def to_dict(self) -> dict[str, object]:
        own = {"relation": self.relation, "heading": self.heading, **self.item_fields}
        return self.entry.to_dict() | own


def similar(workspace: Workspace, entry: Entry, *, runners_up: bool = False) -> list[Similar]:
    """Closest first. A duplicate or a conflict goes before what only shares words.

    `runners_up` lists the closest entry again for a second item that is nearly as close.
    """
    if entry.is_placeholder:
        return []
    lanes = KNOWLEDGE if entry.lane in KNOWLEDGE else [entry.lane]
    old, words = workspace.get(predecessor_id(entry)), _own_words(entry)
    found: list[Similar] = []
    for other in nearest(workspace, words, [Slice(lanes)], _COMPARED):
        is_linked = other.id == entry.id or other == old or other.supersedes == entry.id
        # Search also matches what all of a kind share, such as a comment's tag or a suite's name.
        is_by_label = other.lane not in KNOWLEDGE and not topic(words) & topic(_own_words(other))
        if not (is_linked or is_by_label or other.is_placeholder):
            most = 2 if runners_up and not found else 1
            closest: list[Item | None] = [*closest_items(words, other)[:most]]
            found += [_related(entry, other, item) for item in closest or [None]]
    return sorted(found, key=lambda one: one.relation == "similar")[:MOST]


def _own_words(entry: Entry) -> str:
    """Its text without the `[context]` or `[outcome]` convention, which all comments share."""
    if (
        entry.lane not in ("comment", "outcome")
        or (bare := without_prefix(entry.text)) == entry.text
    ):
        return entry.text
    return re.sub(_OUTCOME_FIELDS, "", bare)


def _related(entry: Entry, other: Entry, item: Item | None) -> Similar:
    theirs = passage_of(other)
    relation = relation_of(passage_of(entry), theirs._replace(text=item.text) if item else theirs)
    return Similar(relation.check if relation else "similar", other, item)


def is_covered_by(entry: Entry, other: Entry) -> bool:
    """Whether the other, or one of its items, says the same."""
    parts = [None, *closest_items(entry.text, other)]
    return any(_related(entry, other, part).relation == "duplicate" for part in parts)


def narrowed(text: str, entry: Entry) -> Similar:
    """An entry, with the item that a text is about if it has items."""
    return Similar("similar", entry, next(iter(closest_items(text, entry)), None))


def disputed(workspace: Workspace, note: Entry) -> Similar | None:
    """What a note names, as it is now. For a dispute that names nothing, the closest rule."""
    if named := workspace.get(Note.about.of(note)):
        return narrowed(note.text, latest(named, workspace.get))
    if Note.about.of(note):
        return None
    rules = nearest(workspace, note.text, [Slice(STANDING, ["active"])], 1)
    return narrowed(note.text, rules[0]) if rules else None
