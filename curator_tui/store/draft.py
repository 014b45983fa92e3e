"""A change that is being put together under the store's lock.

Every write passes through here, so this is where secrets are refused, injections are flagged,
a lane's defaults are filled in and an approval is tied to its wording.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypedDict, Unpack

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane
from curator_tui.model.lanes import LANES
from curator_tui.model.names import LIVE, LaneName, Scope, Status
from curator_tui.store import approvals
from curator_tui.store.change import RESERVED_FIELDS, Change, Document, Edit, new_id
from curator_tui.store.derived import as_entry, completed, document_of
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import refuse_secrets

if TYPE_CHECKING:
    from curator_tui.model.tree import TreeEdit


class State(TypedDict, total=False):
    """The fields that Curator itself writes."""

    status: Status
    status_why: str | None
    supersedes: str | None
    superseded_by: str | None
    snoozed_until: str | None
    shared: bool
    approved: bool
    dismissed: list[str]
    evidence: list[str]
    supports: str
    trust: float
    last_confirmed: str
    origin: Mapping[str, object]
    updated: str


class Draft:
    """Collects edits, and shows entries as they will be once the edits are made."""

    def __init__(
        self, lookup: Callable[[str], Entry | None], scope: Scope, actor: str, time: str
    ) -> None:
        self.scope: Scope = scope
        self.actor, self.time = actor, time
        self.edits: dict[str, Edit] = {}
        self.details: dict[str, object] = {}
        self.tree: TreeEdit = {}
        self.rendered: dict[str, Counter[str]] = {}
        """By file, how the count of each mark changes."""
        self.allows_secrets = False
        """Whether a person has overruled the screen for this change."""
        self.undoes: str | None = None
        self.change: Change | None = None
        """Set once the draft is written; stays None if there was nothing to write."""
        self._lookup = lookup
        self._entries: dict[str, Entry] = {}
        self._new: set[str] = set()

    def get(self, entry_id: str | None) -> Entry | None:
        """The entry with the edits so far. Ask again after another edit."""
        if entry_id is None:
            return None
        if entry_id not in self._entries:
            if entry_id in self._new:
                stamps = {"id": entry_id, "actor": self.actor, "created": self.time}
                stamps["_rank"] = f"~{len(self._entries):07}"
                self._show(entry_id, stamps | self.edits[entry_id]["create"])
            elif found := self._lookup(entry_id):
                self._entries[entry_id] = found
        return self._entries.get(entry_id)

    def __getitem__(self, entry_id: str) -> Entry:
        if entry := self.get(entry_id):
            return entry
        raise CuratorError(f"Entry {entry_id} is no longer in this store. Look again.")

    def created(self, *lanes: LaneName) -> Iterator[Entry]:
        """The entries of these lanes that the draft adds."""
        edits = list(self.edits.items())
        return (self[key] for key, edit in edits if edit.get("create", {}).get("lane") in lanes)

    def unchanged(self, seen: Entry) -> Entry:
        """The entry, provided that it is still what the person saw."""
        stored = self._lookup(seen.id)
        if seen.is_unrecorded and (stored is None or stored.status == "withdrawn"):
            return self.propose(seen)
        if stored is None and seen.is_elsewhere:
            return self._carry_over(seen)
        if stored is None or stored.version != seen.version:
            status = stored.status if stored else "gone"
            now = f" and is now {status}" if status != seen.status else ""
            raise ChangedMeanwhileError(
                f"{seen.short_id} changed meanwhile{now}. Look again before you decide."
            )
        return self[seen.id]

    def propose(self, edit: Entry) -> Entry:
        """Record a hand edit that has so far only been seen in its file."""
        fields = {k: v for k, v in edit.to_dict().items() if k not in RESERVED_FIELDS}
        if self.get(edit.id):
            self.update(edit.id, fields)
            return self[edit.id]
        proposal = self[self.create(edit.lane_info, fields, edit.id)]
        # A verdict in this draft is then a write of its own, so undoing it leaves the proposal.
        self._new.remove(edit.id)
        return proposal

    def before(self, entry_id: str | None) -> Entry | None:
        """The entry without this draft's edits."""
        return self._lookup(entry_id) if entry_id else None

    def _carry_over(self, seen: Entry) -> Entry:
        """Bring in another checkout's entry under its own id, so that the two fold into one."""
        fields = {k: v for k, v in seen.to_dict().items() if k not in RESERVED_FIELDS}
        self.edits[seen.id] = {"entry": seen.id, "create": _without_defaults(fields)}
        self._show(seen.id, document_of(seen) | {"_heads": {}})
        return self[seen.id]

    def create(
        self,
        lane: Lane,
        values: Mapping[str, object],
        entry_id: str | None = None,
        *,
        status: Status | None = None,
        reviewed: bool = False,
    ) -> str:
        """Add an entry. `reviewed` says that a person has read and approved these very words."""
        entry_id = entry_id or new_id()
        fields: Document = {"lane": lane.name, "status": lane.starts, "text": None, **values}
        fields["status"] = status or fields["status"]
        if not self.allows_secrets:
            refuse_secrets(values)
        if not reviewed:
            fields |= _screened(fields, fields)
        self.edits[entry_id] = {"entry": entry_id, "create": _without_defaults(fields)}
        self._new.add(entry_id)
        return entry_id

    def set(self, entry_id: str, /, **state: Unpack[State]) -> None:
        self.update(entry_id, state)

    def update(
        self, entry_id: str, values: Mapping[str, object], *, reviewed: bool = False
    ) -> None:
        """Write fields. New words that look like an injection send the entry back for review."""
        before = document_of(self[entry_id])
        changed = {name: value for name, value in values.items() if value != before.get(name)}
        if not self.allows_secrets:
            refuse_secrets(changed)
        flags = {} if reviewed else _screened(before | changed, changed)
        self._write(entry_id, {**values, **flags}, approves=True)

    def restore(self, entry_id: str, values: Mapping[str, object]) -> None:
        """Put earlier values back. They count as approved only if they were approved then."""
        self._write(entry_id, values, approves=False)

    def add(self, entry_id: str, /, **amounts: float) -> None:
        """Count an event. Unlike a write, amounts from two branches add up."""
        document = document_of(self[entry_id])
        added = self._edit(entry_id).setdefault("add", {})
        for name, amount in amounts.items():
            added[name] = round(added.get(name, 0) + amount, 6)
            document[name] = round((document.get(name) or 0) + amount, 6)
        self._show(entry_id, document)

    def edit_tree(self, edit: "TreeEdit") -> None:
        for key, fields in edit.get("create", {}).items():
            self.tree.setdefault("create", {}).setdefault(key, fields)
        for key, fields in edit.get("set", {}).items():
            self.tree.setdefault("set", {}).setdefault(key, {}).update(fields)

    def note_rendered(self, file: str, counts: Mapping[str, int]) -> None:
        if any(counts.values()):
            self.rendered.setdefault(file, Counter()).update(counts)

    def screen(self) -> None:
        """Refuse a secret in what is stored beside the entries, which are screened as they come."""
        pieces = [*self.tree.get("create", {}).values(), *self.tree.get("set", {}).values()]
        # An entry's piece only repeats its words, which a person may have let through.
        frame = [p | {"source": ""} if "owner" in p else p for p in pieces]
        if not self.allows_secrets:
            refuse_secrets({"heading": frame, "change": self.details})

    def purge(self, entry_id: str) -> None:
        self.edits[entry_id] = {"entry": entry_id, "purge": True}

    def _write(self, entry_id: str, values: Mapping[str, object], *, approves: bool) -> None:
        document = document_of(self[entry_id])
        # These are not in the log as they are shown, so writing the shown value is a change.
        unsettled = set(document.get("diverged", ()))
        if approves and "_lost_approval" in document and not unsettled.isdisjoint(values):
            state = "approved" if document["status"] == "active" else "status"
            values = {state: document[state], **values}
            unsettled.add(state)
        written = {k: v for k, v in values.items() if v != document.get(k) or k in unsettled}
        if not written:
            return
        edit = self._edit(entry_id)
        self._show(entry_id, document | written)
        if entry_id in self._new:
            edit["create"] |= written
            return
        edit.setdefault("set", {}).update(written)
        for name in written:
            if replaced := document.get("_heads", {}).get(name):
                edit.setdefault("replaces", {})[name] = replaced
        if approvals.concerns_approval(edit["set"]):
            after = document | written
            is_approval = approves and approvals.is_approved(after)
            edit["approves"] = approvals.digests(after) if is_approval else None

    def _show(self, entry_id: str, values: Document) -> None:
        self._entries[entry_id] = as_entry(completed(values), self.scope)

    def _edit(self, entry_id: str) -> Edit:
        return self.edits.setdefault(entry_id, {"entry": entry_id})


def _without_defaults(fields: Document) -> Document:
    blanks = LANES[fields["lane"]].blanks
    return {name: value for name, value in fields.items() if value != blanks.get(name)}


def _screened(entry: Document, written: Document) -> Document:
    """What the written words do to the entry's flag and status."""
    lane = LANES[entry["lane"]]
    words = lane.prose(written)
    if does := injection_in(words):
        return {"flagged": does} | ({"status": "proposed"} if entry["status"] in LIVE else {})
    if entry is not written and entry.get("flagged") and written.keys() & set(lane.prose_fields):
        return {"flagged": injection_in(lane.prose(entry))}
    return {}
