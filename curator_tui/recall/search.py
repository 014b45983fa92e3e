"""Full-text search over both stores."""

import re

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, LIVE, STANDING, STATUSES
from curator_tui.store.slices import Slice
from curator_tui.store.terms import spaced
from curator_tui.store.workspace import Workspace

_SERVED = (
    Slice(STANDING, ["active"]),
    Slice([name for name in LANES if name not in (*STANDING, "pin")], LIVE),
)


def search(
    workspace: Workspace, query: str, limit: int = 10, *, everything: bool = False
) -> list[Entry]:
    """The best matches. Pins, retired entries and unapproved standing ones need `everything`."""
    # Each word is quoted, so nothing that a person types is FTS5 syntax.
    phrases = (" ".join(re.findall(r"[^\W_]+", spaced(word))) for word in query.split())
    expression = " OR ".join(f'"{phrase}"' for phrase in phrases if phrase)
    if not expression:
        return []
    scored = [
        hit
        for store in workspace.stores
        for within in ([Slice(statuses=STATUSES)] if everything else _SERVED)
        for hit in store.matching(expression, within, limit)
    ]
    return [entry for _, entry in sorted(scored, key=lambda hit: -hit[0])[:limit]]
