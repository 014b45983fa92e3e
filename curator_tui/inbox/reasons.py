"""An inbox item, and the sentence that says why it is there."""

from typing import Any, NamedTuple

from curator_tui.checks.findings import Finding, Fix
from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.strings import one_line, plural
from curator_tui.review.comments import FLAGGED, respelt


class Item(NamedTuple):
    reason: str
    entry: Entry
    detail: str
    """Why it is here, as a sentence."""
    related: tuple[str, ...] = ()
    finding: Finding | None = None

    def public(self) -> dict[str, Any]:
        entry = self.entry
        why = {"reason": self.reason, "id": entry.id, "related": list(self.related)}
        return why | {
            "detail": self.detail,
            "lane": entry["lane"],
            "text": entry.text,
            "branch": entry.get("branch"),
        }


def _by(entry: Entry) -> str:
    return f"{entry['actor']} on {entry['branch']}" if entry.get("branch") else str(entry["actor"])


_NOTES = {
    "blocked": "{} is blocked until someone answers.",
    "dispute": "{} disagrees with an instruction.",
    "surprise": "{} found something unexpected.",
    "assumption": "{} went ahead on an assumption.",
    "learned": "{} learned something that may be worth keeping.",
    "followup": "{} deferred this work.",
    "done": "{} finished this.",
}


def for_note(note: Entry) -> Item:
    thread = (note["thread"],) if note["thread"] else ()
    return Item(
        note["kind"], note, _NOTES.get(note["kind"], "{} noted this.").format(_by(note)), thread
    )


def for_proposal(entry: Entry) -> Item:
    old = entry.get("removes") or entry["supersedes"]
    if file := entry.get("hand_edit", {}).get("path"):
        done = "Deleted from" if entry.get("removes") else "Edited in" if old else "Added to"
        detail = f"{done} {file} by hand. Approve to keep that change, reject to take it back."
    elif entry.get("task_type") and entry.get("evidence"):
        detail = f"Formed from {plural(len(entry['evidence']), 'outcome')} of one kind of task."
        return Item("proposed", entry, detail, tuple(entry["evidence"]))
    elif old:
        detail = (
            f"Proposed by {_by(entry)} to replace {short(old)}. Nothing changes until approval."
        )
    else:
        detail = f"Proposed by {_by(entry)}. No agent sees it until it is approved or pinned."
    return Item("proposed", entry, detail, (old,) if old else ())


def for_divergence(entry: Entry) -> Item:
    sides = (
        f"{name}: "
        + " or ".join(f"{one_line(str(side['value']), 60)} ({side['actor']})" for side in writes)
        for name, writes in entry["diverged"].items()
    )
    return Item("diverged", entry, f"Two branches disagree on {'; '.join(sides)}.")


def for_failure(outcome: Entry) -> Item:
    error = f": {one_line(outcome['error']).rstrip('.')}" if outcome["error"] else ""
    return Item("failed", outcome, f"{outcome['agent'] or outcome['actor']} failed at this{error}.")


def for_stale_thread(thread: Entry) -> Item:
    days = int(times.days_since(thread["last_activity"]))
    return Item("stale-thread", thread, f"Nothing has happened here for {plural(days, 'day')}.")


def for_unverified(entry: Entry) -> Item:
    detail = f"Recorded by {_by(entry)}. It is labelled unverified until it is approved."
    return Item("unverified", entry, detail, tuple(filter(None, [entry["supersedes"]])))


def for_injection(entry: Entry) -> Item:
    return Item(
        "injection", entry, f"It {entry['flagged']}. No agent sees it unless it is approved."
    )


def for_weak(heuristic: Entry) -> Item:
    detail = f"Its confidence is down to {heuristic['confidence']:.2f}, so it is no longer served."
    return Item("low-confidence", heuristic, detail, tuple(heuristic["evidence"]))


def for_misspelt(comment: Entry) -> Item:
    detail, text = f"{comment['flag']} It is kept as it was written.", respelt(comment.text)
    finding = Finding(FLAGGED, comment, detail, fix=Fix("correct it", text) if text else None)
    return Item("flagged-comment", comment, detail, finding=finding)


def for_elsewhere(entry: Entry) -> Item:
    if entry.status == "active":
        item = for_note(entry)
    elif entry.get("flagged"):
        item = for_injection(entry)
    else:
        item = for_proposal(entry) if entry.lane.standing else for_unverified(entry)
    return item._replace(
        detail=f"{item.detail} It is not in this checkout; a verdict brings it in."
    )
