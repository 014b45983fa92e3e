"""What each verdict on a proposal would do, worked out before it is given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.recall.landing import suggested_landing
from curator_tui.recall.similar import Similar, similar
from curator_tui.review.item_changes import ItemChange, item_change
from curator_tui.review.verdicts import Landing
from curator_tui.store.workspace import Workspace
from curator_tui.text.similarity.topic import resemblance, topic


class Outlook(NamedTuple):
    """A proposal among the entries that are there already."""

    similar: Sequence[Similar]
    changes: Mapping[Similar, ItemChange | None]
    """For those that are an item of a list: what putting the proposal in its place does."""
    cover: Similar | None
    """The one that is likeliest to say the same already."""
    landing: Landing | None


def outlook(workspace: Workspace, proposal: Entry) -> Outlook:
    found = similar(workspace, proposal, runners_up=True)
    if proposal.supersedes:
        # It says what it replaces, so only a duplicate or a conflict matters.
        found = [one for one in found if one.relation != "similar"]
    changes = {one: item_change(proposal, one.entry, one.item.name) for one in found if one.item}

    def is_in_force_and_alike(one: Similar) -> bool:
        return one.entry.is_active and resemblance(topic(proposal.text), topic(one.text)) > 0

    covers = [one for one in found if one.relation != "conflict" and not one.entry.is_harvested]
    cover = max(covers, key=is_in_force_and_alike, default=None)
    return Outlook(found, changes, cover, suggested_landing(workspace, proposal))
