"""`FollowReconciler`: the proposals that a followed store's rules become here.

Each wording of a rule that has come is a *copy*: an entry with an id of its own, as two branches
may see different commits. A copy's heir is what stands for it now, which may be a later copy or a
rewording that was made here. Two things differ from an import:

- A wording that comes again is a return to it, and not an out-of-date file.
- A rule can have the same words as an entry here. Its copy then starts out superseded by that.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.guard import Guard, guard_of, offer_of, parse_guard
from curator_tui.model.lanes import STANDING
from curator_tui.model.links import successors
from curator_tui.model.names import LIVE, WRITTEN
from curator_tui.model.strings import digest, fingerprint
from curator_tui.review.guards import OFFERS, offer_values
from curator_tui.sources.origins import (
    FOLLOW,
    FollowOrigin,
    is_followed,
    meaning_digest,
    meaning_of,
    origin_of,
    repo_title,
)
from curator_tui.sources.reconcile import Effect, Reconciler, retirement_id
from curator_tui.sources.records import Record, Row
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.text.prose import is_forbidden_under


class _SourceRule(NamedTuple):
    """A rule as the source has it now."""

    id: str
    values: Row
    """For a copy. They leave out the guard, which approving the rule must not switch on."""
    guard: Guard | None
    origin: FollowOrigin
    all_ids: tuple[str, ...]
    """Its id, and those of the rules that it has replaced there."""
    made_from: tuple[str, ...]
    """The entries here that were proposed to the source, and became it."""

    @classmethod
    def of(cls, rule_id: str, record: Record) -> "_SourceRule":
        values = dict(record.values)
        guard = parse_guard(stored) if (stored := values.pop("guard", None)) else None
        all_ids = (rule_id, *record.earlier_ids)
        return cls(rule_id, values, guard, FollowOrigin.of(values), all_ids, record.made_from)


class FollowReconciler(Reconciler):
    """Only ever proposes. Nothing that it writes is rendered, served or enforced."""

    def __init__(
        self, store: Store, draft: Draft, records: Mapping[str, Record], firsts: Mapping[str, str]
    ) -> None:
        super().__init__(store, draft, records, firsts)
        self._proposed: dict[str, str] = {}
        """By the digest of its wording, the id of each rule that this draft proposes."""

    def admit(self, entry_id: str, record: Record) -> Effect:
        """Offer what is new in a rule: its wording, its guard, or that it has ended."""
        rule = _SourceRule.of(entry_id, record)
        copies = self._copies_of(rule)
        if rule.values["status"] not in LIVE:
            origin = origin_of(rule.values)
            retired = [self._withdraw(copy, origin) for copy in self._one_for_each_heir(copies)]
            return "retired" if any(retired) else "known"
        known = self._current_copy(rule, copies)
        copy = known or self._add_copy(rule, copies)
        current = self._heir(copy) if copy else None
        has_retired = self._retire_spares(rule, copies, current)
        has_new_guard = current is not None and self._offer_guard(rule, current)
        if copy and not known and copy.is_live:
            return "changed" if copies else "added"
        return "changed" if has_new_guard else "retired" if has_retired else "known"

    def take_deletion(self, entry: Entry) -> bool:
        origin = {"source": FOLLOW, "repo": FollowOrigin.of(entry).repo}
        return self._withdraw(entry, origin, "deleted")

    def _standing_for(self, entry: Entry) -> Entry:
        """A rewording made here goes too. If another followed rule took its place, that stays."""
        is_replaced = any(map(is_followed, successors(entry, self._draft.get)))
        return self._draft[entry.id] if is_replaced else self._heir(entry)

    # The copies that are here already

    def _copies_of(self, rule: _SourceRule) -> list[Entry]:
        """The entries that were made of a rule and its predecessors, oldest first."""
        copies = self._written([one for key in rule.all_ids for one in self._later.get(key, ())])
        # A successor that `git revert` took out of the source is no longer linked to it there.
        for successor in [one for copy in copies for one in successors(copy, self._draft.get)]:
            origin = FollowOrigin.of(successor)
            is_gone_there = origin.first not in self._records and origin.first not in self.in_use
            if is_gone_there and origin.place == FollowOrigin.of(copies[0]).place:
                self.in_use.add(origin.first)
                copies += self._written(self._later[origin.first])
        return sorted(copies, key=lambda copy: copy.rank)

    def _current_copy(self, rule: _SourceRule, copies: Sequence[Entry]) -> Entry | None:
        """The copy with the source's present wording, unless that has to be offered again."""
        same = [one for one in _worded_as(rule, copies) if not self._is_overtaken(one, copies)]
        # Two branches may each have been offered it. The one with a verdict counts.
        return max(same, key=lambda e: (self._heir(e).is_active, not e.is_proposed), default=None)

    def _is_overtaken(self, copy: Entry, copies: Sequence[Entry]) -> bool:
        """Whether it gave way to a later change at the source, and not to a decision here."""
        heir, wording = self._heir(copy), FollowOrigin.of(copy).digest
        successor_ids = {one.id for one in successors(copy, self._draft.get)}
        for other in copies:
            origin = FollowOrigin.of(other)
            # The source came round to words that the heir had here already.
            has_caught_up = (
                origin.same_as and other.rank > copy.rank and self._heir(other).id == heir.id
            )
            if origin.digest != wording and (other.id in successor_ids or has_caught_up):
                return True
        retirement = self._draft.get(retirement_id(copy))
        was_agreed = retirement is not None and retirement.status == "resolved"
        return heir.status == "deprecated" and (was_agreed or not self._was_acted_on(heir))

    # A new wording

    def _add_copy(self, rule: _SourceRule, copies: Sequence[Entry]) -> Entry | None:
        """Propose the rule's wording, or only note it if an entry here has it already."""
        wording = rule.origin.digest
        values = rule.values | {"origin": origin_of(rule.values) | {"first": rule.id}}
        ours = [heir for heir in self._live_heirs(copies) if self._holds(heir)]
        alike = [] if ours else self._entries_like(rule)
        equal = next((entry for entry in (*ours, *alike) if meaning_of(entry) == wording), None)
        if equal := equal or self._draft.get(self._proposed.get(wording)):
            values = _superseded_by(equal, values)
        else:
            ours = ours or [entry for entry in alike if entry.is_active and not is_followed(entry)]
            old = next((e for e in reversed(ours) if _has_room(e, values.get("under"))), None)
            values = self._successor(values, copies, old)
            is_new_text = all(fingerprint(e.text) != fingerprint(values["text"]) for e in ours)
            if is_new_text and self._was_rejected(values):
                return None
        # The id is the same on every branch, and another each time that the wording returns.
        occasion = digest(rule.id, wording, str(len(_worded_as(rule, copies))))
        copy_id = digest(occasion, meaning_digest(values), equal.id if equal else "")
        if not self._put(copy_id, values):
            return None
        if not equal and "kept" not in values["origin"]:
            self._proposed[wording] = copy_id
        return self._draft[copy_id]

    def _entries_like(self, rule: _SourceRule) -> list[Entry]:
        """The entries here that have the rule's text, or that it was proposed from."""
        same_text = Slice(STANDING, having={"fingerprint": [fingerprint(rule.values["text"])]})
        found = self._written([*(e.id for e in self._store.entries(same_text)), *rule.made_from])
        return [e for e in self._live_heirs(found) if e.lane_info.standing and not e.is_placeholder]

    # Earlier wordings

    def _retire_spares(
        self, rule: _SourceRule, copies: Sequence[Entry], current: Entry | None
    ) -> bool:
        """Leave only `current`, and what it is to replace. True if a retirement is proposed.

        A merge, here or at the source, can leave several live entries for one rule.
        """
        others = [e for e in self._live_heirs(copies) if not current or e.id != current.id]
        spares = {entry.id for entry in others}
        if current and current.is_proposed:
            spares -= {self._aim(current, others)}
        origin, is_proposed = origin_of(rule.values), False
        for copy in self._one_for_each_heir(copies):
            heir = self._heir(copy)
            if heir.id in spares and not self._holds(heir):
                self._withdraw(copy, origin, "changed again")
            elif heir.id in spares and current and current.is_live:
                is_proposed |= self._withdraw(copy, origin, "replaced by another rule")
            else:
                self._cancel_retirement(copy)
        return is_proposed

    def _aim(self, proposal: Entry, others: Sequence[Entry]) -> str | None:
        """Make a waiting copy the successor of one of these that is active. Returns which."""
        active = [e.id for e in others if e.is_active and _has_room(e, proposal.field("under"))]
        if is_followed(proposal) and active and proposal.supersedes not in active:
            self._draft.set(proposal.id, supersedes=active[-1])
            return active[-1]
        return proposal.supersedes

    def _one_for_each_heir(self, copies: Sequence[Entry]) -> list[Entry]:
        """Of the copies that have the same heir, only the last in the chain."""
        by_distance = sorted(copies, key=lambda copy: -len(successors(copy, self._draft.get)))
        return list({self._heir(copy).id: copy for copy in by_distance}.values())

    # Guards

    def _offer_guard(self, rule: _SourceRule, current: Entry) -> bool:
        """Offer the source's guard, or to lift the one that it has lifted. True if that is new."""
        guard = rule.guard
        notes = [note for note in self._guard_notes if FollowOrigin.of(note).first in rule.all_ids]
        last_offered = _guard_in(notes[-1]) if notes else None
        same = [note for note in notes if _guard_in(note) == guard]
        is_known = guard == last_offered or any(note.status == "rejected" for note in same)
        for note in (note for note in notes if note.is_proposed):
            if not (is_known and note in same):
                self._draft.set(note.id, status="deprecated")
            elif current.is_live and not self._is_offer_for(note, current):
                self._draft.update(note.id, offer_values(current.id, guard))
        if is_known or not current.is_live:
            return False
        # A guard that was chosen here is not lifted.
        needs_verdict = guard_of(current) != guard if guard else guard_of(current) == last_offered
        values = offer_values(current.id, guard) | {
            "lane": "note",
            "status": "proposed" if needs_verdict else "resolved",
            "why": f"{repo_title(rule.origin.repo)} has {'this guard' if guard else 'lifted it'}.",
            "origin": {"source": FOLLOW, "repo": rule.origin.repo, "first": rule.id},
        }
        return self._put(digest(rule.id, str(guard), str(len(same))), values) and needs_verdict

    def _is_offer_for(self, note: Entry, entry: Entry) -> bool:
        named = self._draft.get(offer.rule) if (offer := offer_of(note)) else None
        return named is not None and self._heir(named).id == entry.id

    @cached_property
    def _guard_notes(self) -> list[Entry]:
        """Each guard that was ever offered, oldest first."""
        return self._store.entries(OFFERS._replace(statuses=WRITTEN))


def _worded_as(rule: _SourceRule, copies: Sequence[Entry]) -> list[Entry]:
    return [copy for copy in copies if FollowOrigin.of(copy).digest == rule.origin.digest]


def _superseded_by(equal: Entry, values: Row) -> Row:
    """A copy that only ties the rule to an entry, so that its later changes are offered there."""
    origin = origin_of(values) | {"same_as": equal.id}
    unplaced = {name: value for name, value in values.items() if name != "under"}
    return unplaced | {"status": "superseded", "superseded_by": equal.id, "origin": origin}


def _has_room(entry: Entry, under: object) -> bool:
    """Whether words from under these headings would keep their sense in this entry's place."""
    headings = under if isinstance(under, list) else []
    return not entry.files or is_forbidden_under(entry.headings) == is_forbidden_under(headings)


def _guard_in(note: Entry) -> Guard | None:
    return offer.guard if (offer := offer_of(note)) else None
