"""Proposals that resemble one that was rejected, or another that is waiting."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.checks.findings import passage_of
from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.model.names import Status
from curator_tui.model.strings import one_line
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_MOST_WAITING, _MOST_REJECTED = 300, 1000
_MOST_HOLDERS = 30
"""A term that more entries share says little, so only its first holders are looked at."""


class Lookalike(NamedTuple):
    """The entry that a proposal resembles."""

    entry: Entry

    @property
    def flag(self) -> str:
        """A few words for the proposal's row."""
        if self.entry.is_proposed:
            return "like another that waits"
        return "covered before" if self.entry.covered_by else "rejected before"

    @property
    def fate(self) -> str:
        """What became of it. Its words are left out, as rejected ones are not for an agent."""
        entry = self.entry
        if entry.is_proposed:
            return "is waiting too"
        if entry.covered_by:
            return f"{short(entry.covered_by)} already covers"
        why = entry.status_why if entry.scope == "project" else None
        return f"was rejected {times.ago(entry.updated)}" + (f": {one_line(why)}" if why else "")

    def __str__(self) -> str:
        return f"It resembles {self.entry.short_id}, which {self.fate.rstrip('.')}."


def lookalikes(workspace: Workspace, of: Sequence[Entry] | None = None) -> dict[str, Lookalike]:
    """By id, for these proposals or else the oldest that wait, in any checkout.

    A rejection counts for more, and most of all one that has a reason.
    """
    elsewhere = Checkouts(workspace).only_elsewhere(lambda entry: entry.lane in KNOWLEDGE).values()

    def entries(status: Status, most: int) -> list[Entry]:
        within = Slice(KNOWLEDGE, [status], oldest_first=status == "proposed")
        found = [entry for store in workspace.stores for entry in store.page(within, 0, most)]
        found += [entry for entry in elsewhere if entry.status == status][:most]
        return [entry for entry in found if not (entry.is_placeholder or entry.is_purged)]

    waiting = entries("proposed", _MOST_WAITING)
    if not (asked := waiting if of is None else of):
        return {}
    # An empty inbox does without these imports.
    from curator_tui.text.similarity.compare import compare
    from curator_tui.text.similarity.topic import resemblance, topic

    others = [*entries("rejected", _MOST_REJECTED), *waiting]
    topics = [topic(other.text) for other in others]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, terms in enumerate(topics):
        for term in terms:
            holders[term].append(at)

    def is_alike(entry: Entry, other: Entry) -> bool:
        if other.id in (entry.id, entry.supersedes) or other.supersedes == entry.id:
            return False
        # To propose the opposite of what was rejected is to agree with that verdict.
        claims = (passage_of(one).claim for one in (entry, other))
        return other.is_proposed or not ((how := compare(*claims)) and how.check == "conflict")

    weakness = [(other.is_proposed, not other.status_why) for other in others]
    found = {}
    for entry in asked:
        ours = topic(entry.text)
        near = {at for term in ours for at in holders[term][:_MOST_HOLDERS]}
        scores = {at: score for at in near if (score := resemblance(ours, topics[at]))}
        ranked = sorted(scores, key=lambda at: (weakness[at], -scores[at], at))
        if other := next((others[at] for at in ranked if is_alike(entry, others[at])), None):
            found[entry.id] = Lookalike(other)
    return found
