"""Fields that follow from an entry's other fields, and the typed entry that is made of them all."""

from collections.abc import Mapping

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, TIERS, ThreadLink, read_links
from curator_tui.model.names import HARVEST, LIVE, Scope
from curator_tui.model.strings import digest
from curator_tui.store.change import Document

LEAST_TRUST = 0.3
LEAST_CONFIDENCE = 0.5


def completed(values: Document) -> Document:
    """The values with their lane's defaults and derived fields, whichever lane they came from."""
    document = LANES[values["lane"]].blanks | {"supersedes": None, "superseded_by": None}
    document.update((name, value) for name, value in values.items() if value is not None)
    derive(document)
    return document


def derive(document: Document) -> None:
    document.pop("withheld", None)
    if document.get("under") and not document.get("_files"):
        document.setdefault("_headings", document["under"])
    if of_lane := _BY_LANE.get(document["lane"]):
        of_lane(document)
    if (document.get("origin") or {}).get("source") == HARVEST:
        document["withheld"] = "harvested"
    # Only an approval makes a flagged entry active.
    if document.get("flagged") and document["status"] != "active":
        document["withheld"] = "flagged"
    if document.get("removes") and document.get("origin") and "hand_edit" not in document:
        document["withheld"] = "retirement"
    if "correction" in document:
        document["withheld"] = "correction"
    if "offer" in document:
        document["withheld"] = "guard"


def as_entry(document: Document, scope: Scope) -> Entry:
    document["scope"] = scope
    return LANES[document["lane"]].entry_class(document)


def document_of(entry: Entry) -> Document:
    """A copy of an entry's stored values, which the caller may change."""
    return dict(entry._stored)


def previewed(entry_id: str, values: Mapping[str, object], rank: str, scope: Scope) -> Entry:
    """An entry as it would be if it were created, for a preview."""
    kept = {"id": entry_id, "_rank": rank, "_version": "new", "_unrecorded": True}
    return as_entry(completed({**values, **kept}), scope)


def with_values(entry: Entry, values: Mapping[str, object]) -> Entry:
    """An entry as it would be after a write, for a preview."""
    if not values:
        return entry
    return as_entry(completed({**entry._stored, **values}), entry.scope)


def _pin(pin: Document) -> None:
    pin["kind"] = (pin["on"] or "").partition(":")[0] or None


def _observation(observation: Document) -> None:
    observation["tier"] = next((tier for tier in reversed(TIERS) if observation[tier]), "product")
    trust = observation["trust"] = round(max(0.0, min(observation["trust"], 1.0)), 3)
    if not trust and observation["status"] in LIVE:
        observation["status"] = "deprecated"
    if trust < LEAST_TRUST:
        observation["withheld"] = "low trust"


def _heuristic(heuristic: Document) -> None:
    if heuristic["confidence"] is not None and heuristic["confidence"] <= LEAST_CONFIDENCE:
        heuristic["withheld"] = "low confidence"


def blackbox_id(their_id: str) -> str:
    """The id of the entry that a record of Blackbox becomes."""
    return digest("blackbox", their_id.lower().removeprefix("knowledge:"))


def _thread(thread: Document) -> None:
    """Blackbox's `edges` are stored as they came. Those that lead to threads are links."""
    imported = [
        ThreadLink(kind, blackbox_id(target))
        for kind, target in read_links(thread.get("edges"))
        if target.lower().startswith("thread-")
    ]
    if links := dict.fromkeys([*read_links(thread.get("links")), *imported]):
        thread["links"] = [link._asdict() for link in links]


_BY_LANE = {"pin": _pin, "thread": _thread, "observation": _observation, "heuristic": _heuristic}
