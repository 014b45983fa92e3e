"""Attaching a guard to a rule, and offering one to a person. `model/guard.py` says what it is."""

from collections.abc import Sequence

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.guard import Guard, GuardOffer, guard_of, offer_of
from curator_tui.model.lanes import NOTE, STANDING
from curator_tui.model.links import Lookup, latest
from curator_tui.model.strings import fingerprint
from curator_tui.review.applicability import require
from curator_tui.review.receipts import Receipt, act_on
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

GUARDED = Slice(STANDING, ["active"], {"guarded": ["fitting", "reworded"]})
OFFERS = Slice(["note"], ["proposed"], {"withheld": ["guard"]})


def attach(workspace: Workspace, rule: Entry, guard: Guard | None) -> Receipt:
    """Set a rule's guard, or lift it with None. For an agent, this only makes an offer."""
    require("guard", rule)
    if rule.is_guard_offer:
        raise CuratorError(f"The rule for {rule.short_id} is not approved. Reject this.")
    if guard is None and rule.field("guard") is None:
        raise CuratorError(f"{rule.short_id} has no guard.")
    waiting = waiting_offers(workspace, rule)
    if workspace.agent:
        if same := [note for note in waiting if offer_of(note) == GuardOffer(rule.id, guard)]:
            return Receipt(same, {})
        why = f"{workspace.actor} asks for this."
        return act_on(workspace, "guard", [rule], lambda d, e: offer_guard(d, e.id, guard, why))

    def act(draft: Draft, entry: Entry) -> None:
        if entry.is_guard_offer:
            draft.set(entry.id, status="resolved")
        else:
            put_guard(draft, entry, guard)

    done = act_on(workspace, "guard", [rule, *waiting], act)
    return Receipt(done.entries[:1], done.changes)


def put_guard(draft: Draft, rule: Entry, guard: Guard | None) -> None:
    """Store a guard with a fingerprint of the rule's words, by which a rewording is noticed."""
    record = guard and guard.to_record() | {"wording": fingerprint(rule.text)}
    draft.update(rule.id, {"guard": record})


def offer_values(rule_id: str, guard: Guard | None) -> dict[str, object]:
    """The fields of the note that holds an offer."""
    name = short(rule_id)
    text = f"{guard} (rule {name})" if guard else f"Lift the guard of rule {name}"
    return {"text": text, "offer": GuardOffer(rule_id, guard).to_record()}


def offer_guard(draft: Draft, rule_id: str, guard: Guard | None, why: str) -> str:
    """Put a guard in the inbox, where it has no effect until a person approves it."""
    return draft.create(NOTE, offer_values(rule_id, guard) | {"why": why}, status="proposed")


def pass_on(draft: Draft, old: Entry, new: Entry) -> None:
    """Offer a rule's guard to its successor. One that is a hand edit of the rule just keeps it."""
    if not new.lane_info.standing or new.field("guard") or not (guard := guard_of(old)):
        return
    if new.edited_file:
        draft.update(new.id, {"guard": old.field("guard")})
    else:
        why = f"This guard ended with {old.short_id}. Does it still fit the rule that replaced it?"
        offer_guard(draft, new.id, guard, why)


def rule_of(note: Entry, lookup: Lookup) -> Entry | None:
    """The rule that an offer is for, as it is worded now. None once that rule has ended."""
    named = lookup(offer.rule) if (offer := offer_of(note)) else None
    rule = named and latest(named, lookup)
    return rule if rule and rule.is_active and rule.lane_info.standing else None


def waiting_offers(workspace: Workspace, rule: Entry) -> list[Entry]:
    notes = workspace.entries(OFFERS)
    return [n for n in notes if (named := rule_of(n, workspace.get)) and named.id == rule.id]


def accepted_guards(workspace: Workspace, entries: Sequence[Entry]) -> dict[Entry, Guard | None]:
    """By rule, the guard that approving these entries gives it.

    Approving a rule that is active already says that its guard fits its new words.
    """
    found = {e: guard_of(e) for e in entries if e.is_active and e.is_reworded_since_guard}
    for note in entries:
        if (offer := offer_of(note)) and note.status != "resolved":
            if (rule := rule_of(note, workspace.get)) is None:
                raise CuratorError(
                    f"The rule for {note.short_id} is not approved."
                    " Approve that first, or reject this."
                )
            found[rule] = offer.guard
    return found
