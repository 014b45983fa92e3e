"""A change that is being put together under the store's lock."""

from collections.abc import Callable
from typing import Any

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import LANES
from curator_tui.store.change import RESERVED_FIELDS, Change, Edit, new_id


class Draft:
    """Collects edits, and shows entries as they will be once the edits are made."""

    def __init__(self, lookup: Callable[[str], Entry | None], actor: str, time: str) -> None:
        self.actor, self.time = actor, time
        self.edits: dict[str, Edit] = {}
        self.details: Values = {}
        self.undoes: str | None = None
        self.change: Change | None = None
        """Set once the draft is written; stays None if there was nothing to write."""
        self._lookup = lookup
        self._entries: dict[str, Entry] = {}

    def get(self, entry_id: str | None) -> Entry | None:
        if entry_id is None:
            return None
        if entry_id not in self._entries:
            created = self.edits[entry_id].get("create") if entry_id in self.edits else None
            found = self._lookup(entry_id) if created is None else _as_created(entry_id, created)
            if found is None:
                return None
            self._entries[entry_id] = found
        return self._entries[entry_id]

    def __getitem__(self, entry_id: str) -> Entry:
        if entry := self.get(entry_id):
            return entry
        raise CuratorError(f"Entry {entry_id} is no longer in this store. Look again.")

    def unchanged(self, seen: Entry) -> Entry:
        """The entry, provided that it is still what the person saw."""
        stored = self._lookup(seen.id)
        if stored is None and seen.get("elsewhere"):
            return self._carry_over(seen)
        if stored is None or stored.version != seen.version:
            status = stored.status if stored else "gone"
            now = f" and is now {status}" * (status != seen.status)
            raise ChangedMeanwhileError(
                f"{seen.short_id} changed meanwhile{now}. Look again before you decide."
            )
        return self[seen.id]

    def _carry_over(self, seen: Entry) -> Entry:
        """Bring in another checkout's entry under its own id, so that the two fold into one."""
        fields = {k: v for k, v in seen.public().items() if k not in RESERVED_FIELDS}
        self.create(fields, seen.id)
        self._entries[seen.id] = Entry(seen, _heads={})
        return self._entries[seen.id]

    def create(self, values: Values, entry_id: str | None = None) -> str:
        """Add an entry. Values that are the lane's defaults are left out of the record."""
        entry_id = entry_id or new_id()
        blanks = LANES[values["lane"]].blanks
        ordered = {name: values[name] for name in ("lane", "status", "text")} | values
        kept = {name: value for name, value in ordered.items() if value != blanks.get(name)}
        self.edits[entry_id] = {"entry": entry_id, "create": kept}
        return entry_id

    def set(self, entry_id: str, /, **values: Any) -> None:
        entry = self[entry_id]
        for name, value in values.items():
            if entry.get(name) == value and name not in entry.get("diverged", ()):
                continue
            entry[name] = value
            edit = self._edit(entry_id)
            if "create" in edit and "_version" not in entry:
                edit["create"][name] = value
                continue
            edit.setdefault("set", {})[name] = value
            if replaced := entry.get("_heads", {}).get(name):
                edit.setdefault("replaces", {})[name] = replaced

    def add(self, entry_id: str, /, **amounts: float) -> None:
        """Count an event. Unlike a write, amounts from two branches add up."""
        entry = self[entry_id]
        added = self._edit(entry_id).setdefault("add", {})
        for name, amount in amounts.items():
            added[name] = round(added.get(name, 0) + amount, 6)
            entry[name] = round((entry.get(name) or 0) + amount, 6)

    def _edit(self, entry_id: str) -> Edit:
        return self.edits.setdefault(entry_id, {"entry": entry_id})


def _as_created(entry_id: str, values: Values) -> Entry:
    return Entry(LANES[values["lane"]].blanks | values, id=entry_id)
