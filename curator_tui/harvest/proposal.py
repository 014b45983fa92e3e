"""A proposal from transcripts, and putting it in the private store without repeating one."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from curator_tui.checks.findings import Passage
from curator_tui.guards.suggestion import guard_in_words, likeliest_guard
from curator_tui.model.entry import Entry
from curator_tui.model.guard import Guard
from curator_tui.model.harvested import Harvested, harvested
from curator_tui.model.lanes import LANES
from curator_tui.model.names import WRITTEN, LaneName
from curator_tui.model.strings import digest, fingerprint, one_line
from curator_tui.review.receipts import Changes
from curator_tui.review.writes import rejected_before
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact
from curator_tui.text.similarity.compare import says_the_same

MOST_QUOTES = 5


_Item = TypeVar("_Item")


class Sighting(NamedTuple, Generic[_Item]):
    """A typed turn or a failed command, with the transcript that it is in."""

    item: _Item
    transcript: str


class Proposal(NamedTuple):
    """A rule or note that a harvest suggests, with the evidence for it."""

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


def rule_saying(text: str, rules: Sequence[Passage]) -> Passage | None:
    """The rule that says this already: in like words, or by forbidding the same calls."""
    same = (rule for rule in rules if says_the_same(rule.claim, text))
    guard = guard_in_words(text)
    as_guard = (rule for rule in (rules if guard else ()) if guard == _guard_for(rule))
    return next(chain(same, as_guard), None)


def _guard_for(rule: Passage) -> Guard | None:
    guard = likeliest_guard(rule.entry) if rule.entry else guard_in_words(rule.text)
    return guard and guard._replace(deny=False)


def as_repeat(proposal: Proposal, rule: Passage, lead: str) -> Proposal:
    """In place of a new rule, a note on the one that says it already."""
    state = "waits for approval" if rule.is_proposal else "may need plainer words or a better place"
    summary = f"{'Entry ' if rule.entry else ''}{rule.name} says it already, and {state}."
    found = proposal.found._replace(summary=summary, repeats=rule.key)
    return Proposal(proposal.score, "note", f"{lead}: {one_line(rule.claim, 300)}", found)


def _id_for(key: str) -> str:
    """A proposal's id comes from its first key, so that even a purged one is not offered again."""
    return digest("harvest", key)


class EarlierProposals:
    """What earlier harvests put in the private store, by the keys of their evidence."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        withheld = Slice(statuses=WRITTEN, having={"withheld": ["harvested", "flagged"]})
        entries = workspace.private.entries(withheld) if workspace.private.exists else []
        self._by_key = {
            key: entry for entry in entries if (found := harvested(entry)) for key in found.keys
        }

    def made_from(self, key: str) -> Entry | None:
        private = self._workspace.private
        entry = self._by_key.get(key) or (private.get(_id_for(key)) if private.exists else None)
        return entry if entry and entry.status != "withdrawn" else None

    def is_decided(self, proposal: Proposal) -> bool:
        made = filter(None, map(self.made_from, proposal.found.keys))
        is_rejected = any(rejected_before(s, proposal.text) for s in self._workspace.stores)
        return is_rejected or any(not entry.is_proposed for entry in made)

    def waiting(self, proposal: Proposal) -> Entry | None:
        return next(filter(None, map(self.made_from, proposal.found.keys)), None)

    def is_news(self, proposal: Proposal) -> bool:
        """Whether it is new, or a better wording of one that waits and was not edited."""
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
    """Store proposals, and return the new ones. One that already waits only gains evidence."""
    if not proposals:
        return [], {}
    new: list[Proposal] = []
    with workspace.change("private", "harvest") as draft:
        # Read again under the lock, as a verdict or another harvest may have come between.
        earlier = EarlierProposals(workspace)
        for proposal in proposals:
            if not earlier.is_decided(proposal) and (entry_id := _put(draft, earlier, proposal)):
                new.append(proposal._replace(id=entry_id))
    return new, {"private": draft.change.id} if draft.change else {}


def _put(draft: Draft, earlier: EarlierProposals, proposal: Proposal) -> str | None:
    """Write one proposal. Returns its id if it is new or reworded."""
    waiting, found = earlier.waiting(proposal), proposal.found
    if waiting and not earlier.is_news(proposal):
        was = harvested(waiting)
        is_alike = was and (was.replaces, was.repeats) == (found.replaces, found.repeats)
        if was and is_alike and found.conversations > was.conversations:
            keys = tuple(dict.fromkeys((*was.keys, *found.keys)))
            origin = found._replace(keys=keys, wording=was.wording).to_origin()
            draft.set(waiting.id, origin=redact(origin))
        return None
    found = found._replace(wording=fingerprint(proposal.text))
    values = {**proposal.fields, "text": proposal.text, "origin": redact(found.to_origin())}
    entry_id = waiting.id if waiting else _id_for(found.keys[0])
    if draft.get(entry_id):
        draft.update(entry_id, values | {"status": "proposed", "lane": proposal.lane})
    else:
        draft.create(LANES[proposal.lane], values, entry_id, status="proposed")
    return entry_id
