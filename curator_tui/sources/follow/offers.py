"""`FollowReconciler`: the proposals that a followed store's rules become here.

It is the rule of `reconcile.py`, with what follows from reading a whole store at one commit:

- A wording that comes again is a return to it, and not an out-of-date file.
- Two branches may see different commits, so each wording is an entry with an id of its own.
- A rule can have the same words as one that is here already.
"""

from collections.abc import Sequence
from functools import cached_property

from curator_tui.model.entry import Entry
from curator_tui.model.guard import Guard, guard_of, offer_of, parse_guard
from curator_tui.model.lanes import STANDING
from curator_tui.model.links import successors
from curator_tui.model.names import LIVE, WRITTEN
from curator_tui.model.strings import digest, fingerprint
from curator_tui.review.guards import OFFERS, offer_values
from curator_tui.sources.origins import is_followed, meaning_digest, meaning_of, repo_title
from curator_tui.sources.reconcile import Effect, Reconciler, retirement_id
from curator_tui.sources.records import Record, Row
from curator_tui.store.store import Slice
from curator_tui.text.prose import is_forbidden_under


class FollowReconciler(Reconciler):
    """Only ever proposes. Nothing that it writes is rendered, served or enforced."""

    @cached_property
    def _offered(self) -> dict[str, str]:
        """By the digest of its wording, each rule that this draft proposes."""
        return {}

    def admit(self, entry_id: str, record: Record) -> Effect:
        key, values = entry_id, dict(record.values)
        # A rule's own field would enforce it upon approval. It gets a verdict of its own.
        guard, record = values.pop("guard", None), record._replace(values=values)
        wordings = self._offers([key, *record.earlier_ids])
        wording = values["origin"]["digest"]
        if values["status"] not in LIVE:
            retired = [self._withdraw(e, values) for e in self._nearest_to_heirs(wordings)]
            return "retired" if any(retired) else "known"
        same = [entry for entry in wordings if entry.origin.get("digest") == wording]
        standing = [entry for entry in same if not self._is_overtaken(entry, wordings)]
        result: Effect = "known"
        current: Entry | None
        if standing:
            # Two branches may each have been offered it. The one with a verdict counts.
            current = max(standing, key=lambda e: (self._heir(e).is_active, not e.is_proposed))
        elif current := self._offer(digest(key, wording, str(len(same))), key, record, wordings):
            result = "known" if not current.is_live else "changed" if wordings else "added"
        has_dropped = self._drop_spares(wordings, current and self._heir(current), values)
        if current and self._offer_guard(record, self._heir(current), guard and parse_guard(guard)):
            result = "changed" if result == "known" else result
        return "retired" if has_dropped and result == "known" else result

    def take_deletion(self, entry: Entry) -> bool:
        origin = {name: entry.origin.get(name) for name in ("source", "repo")}
        return self._withdraw(entry, {"status": "deprecated", "origin": origin}, "deleted")

    def _standing_for(self, entry: Entry) -> Entry:
        """A rewording made here goes too. If another followed rule took its place, that stays."""
        is_replaced = any(map(is_followed, successors(entry, self._draft.get)))
        return self._draft[entry.id] if is_replaced else self._heir(entry)

    def _offers(self, keys: Sequence[str]) -> list[Entry]:
        """The entries that were made of a rule and its predecessors, oldest first."""
        found = self._written([entry_id for key in keys for entry_id in self._later.get(key, ())])
        # A successor that `git revert` took out of the source is no longer linked to it there.
        for later in [later for entry in found for later in successors(entry, self._draft.get)]:
            first = str(later.origin.get("first"))
            is_ours = later.origin.get("place") == found[0].origin.get("place")
            if is_ours and first not in self._records and first not in self.in_use:
                self.in_use.add(first)
                found += self._written(self._later[first])
        return sorted(found, key=lambda entry: entry.rank)

    def _is_overtaken(self, entry: Entry, wordings: Sequence[Entry]) -> bool:
        """Whether it gave way to a later change at the source, and not to a decision here."""
        heir = self._heir(entry)
        later = {one.id for one in successors(entry, self._draft.get)}
        for other in wordings:
            has_caught_up = other.origin.get("same_as") and other.rank > entry.rank
            is_later = other.id in later or (has_caught_up and self._heir(other).id == heir.id)
            if is_later and other.origin.get("digest") != entry.origin.get("digest"):
                return True
        retirement = self._draft.get(retirement_id(entry))
        was_agreed = retirement is not None and retirement.status == "resolved"
        return heir.status == "deprecated" and (was_agreed or not self._was_acted_on(heir))

    def _offer(self, seed: str, key: str, record: Record, wordings: list[Entry]) -> Entry | None:
        """Propose a wording, or only note it if an entry here has it already."""
        values = record.values | {"origin": record.values["origin"] | {"first": key}}
        wording = values["origin"]["digest"]
        ours = [heir for heir in self._live_heirs(wordings) if self._holds(heir)]
        like = [] if ours else self._entries_like(record)
        equal = next((e for e in (*ours, *like) if meaning_of(e) == wording), None)
        if equal := equal or self._draft.get(self._offered.get(wording)):
            origin = values["origin"] | {"same_as": equal.id}
            values |= {"status": "superseded", "superseded_by": equal.id, "origin": origin}
            values.pop("under", None)
        else:
            ours = ours or [entry for entry in like if entry.is_active and not is_followed(entry)]
            old = next((e for e in reversed(ours) if _has_room(e, values.get("under"))), None)
            values = self._successor(values, wordings, old)
            is_new_text = all(fingerprint(e.text) != fingerprint(values["text"]) for e in ours)
            if is_new_text and self._was_rejected(values):
                return None
        entry_id = digest(seed, meaning_digest(values), equal.id if equal else "")
        if not self._put(entry_id, values):
            return None
        if not equal and "kept" not in values["origin"]:
            self._offered[wording] = entry_id
        return self._draft[entry_id]

    def _offer_guard(self, record: Record, rule: Entry, guard: Guard | None) -> bool:
        """Offer the source's guard, or to lift the one that it has lifted. True if that is new."""
        keys, origin = (record.id, *record.earlier_ids), record.values["origin"]
        notes = [note for note in self._guard_notes if note.origin.get("first") in keys]
        guards = [offer.guard if (offer := offer_of(note)) else None for note in notes]
        same = [note for note, offered in zip(notes, guards, strict=True) if offered == guard]
        is_known = guard == (guards or [None])[-1] or any(e.status == "rejected" for e in same)
        for note in (note for note in notes if note.is_proposed):
            named = self._draft.get(offer.rule) if (offer := offer_of(note)) else None
            if not is_known or note not in same:
                self._draft.set(note.id, status="deprecated")
            elif rule.is_live and not (named and self._heir(named).id == rule.id):
                self._draft.update(note.id, offer_values(rule.id, guard))
        if is_known or not rule.is_live:
            return False
        # A guard that was chosen here is not lifted.
        is_news = guard_of(rule) != guard if guard else guard_of(rule) == guards[-1]
        why = f"{repo_title(origin['repo'])} has {'this guard' if guard else 'lifted it'}."
        told = {name: origin[name] for name in ("source", "repo")} | {"first": record.id}
        note_values = {"lane": "note", "status": "proposed" if is_news else "resolved", "why": why}
        note_id = digest(str(record.id), str(guard), str(len(same)))
        values = note_values | offer_values(rule.id, guard) | {"origin": told}
        return self._put(note_id, values) and is_news

    @cached_property
    def _guard_notes(self) -> list[Entry]:
        """Each guard that was ever offered, oldest first."""
        return self._store.entries(OFFERS._replace(statuses=WRITTEN))

    def _entries_like(self, record: Record) -> list[Entry]:
        """The entries here that have a followed rule's text, or that it was proposed from."""
        text = [fingerprint(record.values["text"])]
        alike = self._store.entries(Slice(STANDING, having={"fingerprint": text}))
        found = self._written([*(entry.id for entry in alike), *record.made_from])
        return [e for e in self._live_heirs(found) if e.lane_info.standing and not e.is_placeholder]

    def _drop_spares(self, wordings: list[Entry], current: Entry | None, values: Row) -> bool:
        """Leave one entry for a rule. A merge, here or at the source, can leave several."""
        heirs = [e for e in self._live_heirs(wordings) if not current or e.id != current.id]
        replaced = current.supersedes if current and current.is_proposed else None
        if current and current.is_proposed and is_followed(current):
            held = [e.id for e in heirs if e.is_active and _has_room(e, current.field("under"))]
            if held and replaced not in held:
                self._draft.set(current.id, supersedes=(replaced := held[-1]))
        outdated = {"status": "deprecated", "origin": values["origin"]}
        is_retired = False
        for entry in self._nearest_to_heirs(wordings):
            heir = self._heir(entry)
            is_spare = heir.id != replaced and heir.id in (other.id for other in heirs)
            if is_spare and not self._holds(heir):
                self._withdraw(entry, outdated, "changed again")
            elif is_spare and current and current.is_live:
                is_retired |= self._withdraw(entry, outdated, "replaced by another rule")
            else:
                self._cancel_retirement(entry)
        return is_retired

    def _nearest_to_heirs(self, wordings: Sequence[Entry]) -> list[Entry]:
        """Of those that have the same heir, only the last in the chain."""
        by_distance = sorted(wordings, key=lambda e: -len(successors(e, self._draft.get)))
        return list({self._heir(entry).id: entry for entry in by_distance}.values())


def _has_room(entry: Entry, under: object) -> bool:
    """Whether words from under these headings would keep their sense in this entry's place."""
    headings = under if isinstance(under, list) else []
    return not entry.files or is_forbidden_under(entry.headings) == is_forbidden_under(headings)
