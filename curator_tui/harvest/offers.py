"""What earlier harvests offered, and putting new proposals in the private store."""

from collections.abc import Iterable, Iterator, Sequence

from curator_tui.harvest.guidance.quotations import Group
from curator_tui.harvest.proposal import Proposal, id_for
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import harvested
from curator_tui.model.lanes import LANES
from curator_tui.model.names import WRITTEN
from curator_tui.model.strings import fingerprint
from curator_tui.review.receipts import Changes
from curator_tui.review.writes import rejected_before
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact


class Offers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        withheld = Slice(statuses=WRITTEN, having={"withheld": ["harvested", "flagged"]})
        entries = workspace.private.entries(withheld) if workspace.private.exists else []
        self._by_key = {
            key: entry for entry in entries if (found := harvested(entry)) for key in found.keys
        }

    def _made_from(self, key: str) -> Entry | None:
        private = self._workspace.private
        entry = self._by_key.get(key) or (private.get(id_for(key)) if private.exists else None)
        return entry if entry and entry.status != "withdrawn" else None

    def undecided(self, groups: Iterable[Group]) -> Iterator[Group]:
        """What was approved can come back as a repeat. What was turned down cannot."""
        for group in groups:
            made = [self._made_from(seen.noted.key) for seen in group]
            if all(e is None or e.status in ("proposed", "resolved") for e in made) and (
                rest := [
                    seen for seen, e in zip(group, made, strict=True) if not e or e.is_proposed
                ]
            ):
                yield rest

    def is_decided(self, proposal: Proposal) -> bool:
        made = filter(None, map(self._made_from, proposal.found.keys))
        is_rejected = any(rejected_before(s, proposal.text) for s in self._workspace.stores)
        return is_rejected or any(not entry.is_proposed for entry in made)

    def waiting(self, proposal: Proposal) -> Entry | None:
        return next(filter(None, map(self._made_from, proposal.found.keys)), None)

    def is_news(self, proposal: Proposal) -> bool:
        """A better wording replaces one that waits, unless the person has edited that."""
        entry = self.waiting(proposal)
        if entry is None or (found := harvested(entry)) is None:
            return True
        if found.replaces != proposal.found.replaces:
            old = self._workspace.get(found.replaces)
            return (old is not None and not old.is_live) or found.wording == fingerprint(entry.text)
        is_quotation = any(entry.text in quote.quote for quote in found.evidence)
        is_untouched = is_quotation and found.wording == fingerprint(entry.text)
        return proposal.is_worded and is_untouched and entry.text != proposal.text


def offer(workspace: Workspace, proposals: Sequence[Proposal]) -> tuple[list[Proposal], Changes]:
    """Those that are new. One that waits already only has its evidence brought up to date."""
    if not proposals:
        return [], {}
    new: list[Proposal] = []
    with workspace.change("private", "harvest") as draft:
        # Asked again under the lock, as a verdict or another harvest may have come between.
        offers = Offers(workspace)
        for proposal in proposals:
            if not offers.is_decided(proposal) and (entry_id := _put(draft, offers, proposal)):
                new.append(proposal._replace(id=entry_id))
    return new, {"private": draft.change.id} if draft.change else {}


def _put(draft: Draft, offers: Offers, proposal: Proposal) -> str | None:
    waiting, found = offers.waiting(proposal), proposal.found
    if waiting and not offers.is_news(proposal):
        was = harvested(waiting)
        is_alike = was and (was.replaces, was.repeats) == (found.replaces, found.repeats)
        if was and is_alike and found.conversations > was.conversations:
            keys = tuple(dict.fromkeys((*was.keys, *found.keys)))
            draft.set(
                waiting.id,
                origin=redact(found._replace(keys=keys, wording=was.wording).to_origin()),
            )
        return None
    found = found._replace(wording=fingerprint(proposal.text))
    values = {**proposal.fields, "text": proposal.text, "origin": redact(found.to_origin())}
    entry_id = waiting.id if waiting else id_for(found.keys[0])
    if draft.get(entry_id):
        draft.update(entry_id, values | {"status": "proposed", "lane": proposal.lane})
    else:
        draft.create(LANES[proposal.lane], values, entry_id, status="proposed")
    return entry_id
