"""Supersession: both entries stay, and each names the other."""

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.links import Lookup, latest, predecessors, successors
from curator_tui.store.draft import Draft
from curator_tui.store.store import EVERYTHING, Store


def chain(entry: Entry, store: Store) -> list[Entry]:
    """Every entry that led to this one or came of it, oldest first."""
    earlier = {old.id: old for old in predecessors(entry, store.get)}
    queue = [entry.id, *earlier]
    while queue:
        merged = store.entries(EVERYTHING._replace(having={"superseded_by": queue}))
        queue = [old.id for old in merged if old.id not in earlier and old.id != entry.id]
        earlier.update((old.id, old) for old in merged if old.id in queue)
    ordered = sorted(earlier.values(), key=lambda old: -len(successors(old, store.get)))
    return [*ordered, entry, *successors(entry, store.get)]


def refuse_replaced(draft: Draft, old: Entry, new_id: str | None = None) -> None:
    """Refuse to supersede an entry that something else has replaced already."""
    if old.status != "superseded" or (new_id and old.superseded_by == new_id):
        return
    newest = latest(old, draft.get).short_id
    how = f"curator supersede {newest}" + (f" --with {short(new_id)}" if new_id else "")
    raise CuratorError(
        f"{old.short_id} is already replaced by {newest}. Supersede that one: `{how}`."
    )


def refuse_rival(draft: Draft, entry: Entry) -> None:
    """Refuse a successor if another one has taken its predecessor's place."""
    rival = draft.get(entry.rival)
    if rival and (newest := latest(rival, draft.get)).id != entry.id:
        raise CuratorError(
            f"What {entry.short_id} would replace is already replaced by {newest.short_id}."
            f" Supersede that one: `curator supersede {newest.short_id} --with {entry.short_id}`."
        )


def refuse_cycle(old: Entry, new: Entry, lookup: Lookup) -> None:
    if old.id in (new.id, *(later.id for later in successors(new, lookup))):
        raise CuratorError(
            f"{new.short_id} cannot replace {old.short_id}: that would make a cycle."
            " Write a new entry as the successor."
        )


def retire_for(draft: Draft, old: Entry, new_id: str) -> None:
    """Let `new_id` take the place of `old`."""
    refuse_cycle(old, draft[new_id], draft.get)
    refuse_replaced(draft, old, new_id)
    if old.status != "withdrawn":
        draft.set(old.id, status="superseded", superseded_by=new_id)
    if old.is_active and old.field("guard"):
        from curator_tui.review.guards import pass_on

        pass_on(draft, old, draft[new_id])
