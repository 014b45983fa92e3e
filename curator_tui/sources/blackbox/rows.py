"""Blackbox's knowledge, notes, threads and pins as records."""

import re
from collections.abc import Iterator
from datetime import timedelta

from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.lanes import AGENTS, THREAD_UPDATE
from curator_tui.model.strings import canonical, digest, fingerprint, one_line
from curator_tui.sources.reading import as_row, kept, list_at, needed, text_at, time_at
from curator_tui.sources.records import Record, Row

NAME = "blackbox"

_STATUSES = {
    "active": "proposed",
    "draft": "proposed",
    "superseded": "superseded",
    "disabled": "deprecated",
    "deleted": "deprecated",
}
_PROVIDERS = {"agents": "codex", "vibe": "codex"}
_PIN_KINDS = {"work_item": "issue", "bro": "agent"}


def our_id(their_id: str) -> str:
    return digest(NAME, their_id.lower().removeprefix("knowledge:"))


def record(where: str, row: Row, values: Row) -> Record:
    key = needed(row, "id")
    stamps = {
        "actor": text_at(row, "bro", "provider") or NAME,
        "created": time_at(row, "created_at"),
        "updated": time_at(row, "updated_at", "last_activity", "resolved_at"),
        "origin": {"key": key},
    }
    return Record(our_id(key), values | stamps, where, NAME)


def knowledge(where: str, row: Row) -> Iterator[Record]:
    text, title = needed(row, "content"), text_at(row, "title")
    values = {
        **_lane(row),
        **_standing(row),
        "text": text,
        # A missing title is filled in with the start of the text.
        "title": None if canonical(text).startswith(canonical(title).rstrip(". …")) else title,
        "why": row.get("rationale"),
        "tags": text_at(row, "cluster"),
        **kept(row, "priority", "approval", "variants", "links"),
        "review_at": time_at(row, "review_at"),
        "expires_at": time_at(row, "expires_at"),
    }
    earlier = {"lane": values["lane"], "title": None if title == text[:60] + "..." else title}
    placement = as_row(row.get("render_placement") or {})
    # A satellite is read on demand, and so is a fact.
    if text_at(placement, "placement").lower() == "satellite":
        values |= {"lane": "fact", "domain": text_at(placement, "topic") or row.get("category")}
    yield record(where, row, values)._replace(earlier_values=earlier)


def _lane(row: Row) -> Row:
    category = text_at(row, "category").lower()
    if category != "decision" and str(row.get("render")).lower() == "false":
        return {"lane": "fact", "domain": category}
    named = [_PROVIDERS.get(name := str(p).lower(), name) for p in list_at(row, "providers")]
    # With none that Curator knows, the names stay and are refused: no list would mean everyone.
    audience = {"providers": [name for name in named if name in AGENTS] or named}
    if category == "decision":
        return {"lane": "decision", **audience}
    if category == "profile":
        inferred = text_at(row, "approval").lower() == "agent_inferred"
        return {"lane": "preference", "source": "inferred" if inferred else "stated", **audience}
    return {"lane": "rule", "category": category, **audience}


def _standing(row: Row) -> Row:
    status = text_at(row, "status").lower() or "active"
    if status not in _STATUSES:
        raise CuratorError(f"its status '{one_line(status, 40)}' is not {', '.join(_STATUSES)}")
    # In Blackbox the old entry names its successor.
    if status == "superseded" and (successor := text_at(row, "supersedes")):
        return {"status": "superseded", "superseded_by": our_id(successor)}
    if _STATUSES[status] != "proposed":
        return {"status": "deprecated", "status_why": f"It is {status} in Blackbox."}
    if (expiry := time_at(row, "expires_at")) and times.days_since(expiry) > 0:
        return {"status": "deprecated", "status_why": f"It expired on {expiry[:10]}."}
    return {"status": "proposed"}


def note(where: str, row: Row) -> Iterator[Record]:
    thread_id = text_at(row, "thread_id")
    values = {
        "lane": "note",
        "text": needed(row, "body"),
        "kind": row.get("kind"),
        "thread": thread_id and our_id(thread_id),
        "status": "resolved" if text_at(row, "resolution").lower() == "addressed" else "active",
        "status_why": row.get("resolution_note"),
        **kept(row, "task_id", "session_id"),
    }
    yield record(where, row, values)


def thread(where: str, row: Row) -> Iterator[Record]:
    is_over = text_at(row, "status").lower() in ("resolved", "promoted")
    promoted = text_at(row, "promoted_to")
    # It names an entry, or else the document that the thread became.
    if re.fullmatch(r"(?i)(knowledge:)?[0-9a-f]{8,16}", promoted):
        promoted = our_id(promoted)[:8]
    values = {
        "lane": "thread",
        "text": needed(row, "topic"),
        "title": row.get("name"),
        "tags": text_at(row, "kind"),
        "status": "resolved" if is_over else "active",
        "status_why": promoted and f"Promoted to {promoted}.",
        **kept(row, "handoff_doc", "edges"),
    }
    yield (opened := record(where, row, values))
    shared = {name: opened.values[name] for name in ("actor", "created", "status")}
    for text in list_at(row, "notes"):
        update = {"lane": "note", "kind": THREAD_UPDATE, "thread": opened.id, "text": text}
        yield Record(digest(str(opened.id), fingerprint(str(text))), update | shared, where, NAME)


def pin(where: str, row: Row) -> Iterator[Record]:
    kind, target = needed(row, "scope").lower(), needed(row, "target")
    if kind in ("thread", "work_item") and target.lower().startswith("thread-"):
        kind, target = "thread", our_id(target)
    values = {
        "lane": "pin",
        "text": needed(row, "content"),
        "title": row.get("title"),
        "on": f"{_PIN_KINDS.get(kind, kind)}:{target}",
    }
    if expiry := time_at(row, "expires_at"):
        # Ours is the last day on which it holds, and theirs the moment at which it stops.
        values["until"] = times.stamp(times.parse_time(max(expiry, "1970-01-02")) - timedelta(0, 1))
    yield record(where, row, values)
