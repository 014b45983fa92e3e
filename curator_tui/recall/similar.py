"""Entries that a new one repeats, opposes or resembles."""

from curator_tui.checks.pairs import can_meet
from curator_tui.checks.passage import passage_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.recall.search.engine import relevant
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.similarity.compare import compare

_CLOSE = 0.5
_MOST = 3


def similar(workspace: Workspace, entry: Entry) -> list[tuple[str, Entry]]:
    """Each with how it relates: `duplicate`, `conflict` or `similar`."""
    lanes = KNOWLEDGE if entry.lane in KNOWLEDGE else [entry.lane]
    found: list[tuple[str, Entry]] = []
    for hit in relevant(workspace, entry.text, [Slice(lanes)], 20):
        if hit.entry.id not in (entry.id, entry.supersedes):
            ours, theirs = passage_of(entry), passage_of(hit.entry)
            relation = can_meet(ours, theirs) and compare(ours.claim, theirs.claim)
            if relation or hit.score >= _CLOSE:
                found.append((relation.check if relation else "similar", hit.entry))
    return sorted(found, key=lambda pair: pair[0] == "similar")[:_MOST]
