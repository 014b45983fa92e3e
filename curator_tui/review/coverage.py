"""How often a rule had to be said again, which shows a rule that agents do not notice."""

from collections import Counter
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.harvested import harvested
from curator_tui.model.links import latest
from curator_tui.model.names import WRITTEN
from curator_tui.model.strings import one_line, plural
from curator_tui.store.columns import LATEST
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


class Repeats(NamedTuple):
    """The counts for one entry. They include those of the entries that it replaced."""

    proposed_again: int = 0
    """Proposals that were turned down because it covers them."""
    you_repeated: int = 0
    """Conversations in which the person typed it again, as far as harvests have seen."""

    def __str__(self) -> str:
        """Empty if it was never repeated."""
        parts = [
            f"proposed again {_times(self.proposed_again)}" if self.proposed_again else "",
            f"you had to repeat it {_times(self.you_repeated)}" if self.you_repeated else "",
        ]
        return ", and ".join(filter(None, parts)).capitalize()


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or plural(count, "time")


def already_covered(text: str, cover: Entry) -> str:
    """What is said to whoever proposes this text again."""
    from curator_tui.instructions.render.wording import wording
    from curator_tui.review.item_changes import closest_items

    item = next(iter(closest_items(text, cover)), None)
    name = f"{item} of {cover.short_id}" if item else cover.short_id
    said = item.text if item else wording(cover, "", scoped=True, heading="")
    under = "".join(f", under “{one_line(title, 80)}”" for title in cover.headings[-1:])
    words = "" if cover.withheld else f"{under}: “{one_line(said, 300)}”"
    return f"This is already covered by {name}{words}. It is not proposed again."


def repeats(workspace: Workspace) -> dict[str, Repeats]:
    """By id, for the entries that were repeated at all."""
    covered = Slice(statuses=["rejected"], between={"covered_by": ("", LATEST)})
    notes = Slice(["note"], WRITTEN, {"withheld": ["harvested"]})
    proposed: Counter[str] = Counter()
    typed: Counter[str] = Counter()
    for entry in {*workspace.entries(covered), *workspace.entries(notes)}:
        found = harvested(entry)
        if rule := workspace.get(entry.covered_by or (found and found.repeats) or None):
            key = latest(rule, workspace.get).id
            if found and found.kind == "guidance":
                typed[key] += found.conversations
            else:
                proposed[key] += 1
    return {key: Repeats(proposed[key], typed[key]) for key in proposed | typed}
