"""What waits for a person, most urgent first."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from tinydb import Query
from tinydb.queries import QueryLike

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import LANES, STANDING, STATUSES
from curator_tui.model.text import one_line, plural
from curator_tui.store.documents import select
from curator_tui.store.pages import Entries, Listed, Pages
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

FAILURE_DAYS = 30


class Item(NamedTuple):
    reason: str
    entry: Entry
    detail: str
    """Why it is here, as a sentence."""
    related: tuple[str, ...] = ()

    def public(self) -> dict[str, Any]:
        entry = self.entry
        why = {"reason": self.reason, "id": entry.id, "related": list(self.related)}
        return why | {"detail": self.detail, "lane": entry["lane"], "text": entry.text}


class Group(NamedTuple):
    title: str
    entries: Entries
    explain: Callable[[Entry], Item]
    collapsed: bool = False
    """It can wait, so it is folded and not counted as work to review."""

    def items(self) -> Iterator[Item]:
        return map(self.explain, self.entries)


def inbox(workspace: Workspace) -> list[Group]:
    """The groups that have something in them."""
    stores = workspace.stores
    today = times.today().isoformat()

    def paged(within: Slice) -> Pages:
        return Pages(stores, within._replace(awake_on=today))

    def found(within: Slice, query: Callable[[Store], QueryLike]) -> Listed:
        awake = within._replace(awake_on=today)
        return Listed(entry for store in stores for entry in select(store, awake, query(store)))

    def notes(*kinds: str) -> Pages:
        return paged(Slice(["note"], ["active"], {"kind": kinds}))

    others = [name for name in LANES if name not in STANDING]
    diverged = Slice(statuses=STATUSES, having={"diverged": [True]})
    failures = Slice(["outcome"], ["active"], {"success": [False]})
    groups = [
        Group("Blocked and disputed", notes("blocked", "dispute"), _note),
        Group("Proposed", found(Slice(STANDING, ["proposed"]), _still_open), _proposal),
        Group("Branches disagree", paged(diverged), _divergence),
        Group("Notes", notes("surprise", "assumption", "learned"), _note),
        Group("Follow-ups", notes("followup"), _note),
        Group("Failed tasks", found(failures, _recent_failure), _failure),
        Group("Stale threads", found(Slice(["thread"], ["active"]), _idle), _stale_thread),
        Group("Unverified", paged(Slice(others, ["proposed"])), _unverified, collapsed=True),
        Group("Done", notes("done"), _note, collapsed=True),
    ]
    return [group for group in groups if len(group.entries)]


def to_review(groups: Sequence[Group]) -> int:
    return sum(len(group.entries) for group in groups if not group.collapsed)


def _days_ago(days: float) -> str:
    return times.stamp(times.now() - timedelta(days=min(days, 36500)))


def _still_open(store: Store) -> QueryLike:
    """A proposal to remove an entry lapses once that entry is gone anyway."""
    gone = Query().removes.test(lambda target: not ((old := store.get(target)) and old.is_live))
    still_open: QueryLike = ~gone
    return still_open


def _recent_failure(_: Store) -> QueryLike:
    outcome = Query()
    wanted = (outcome.created >= _days_ago(FAILURE_DAYS)) | outcome.snoozed_until.exists()
    recent: QueryLike = wanted & ~outcome.origin.closed.test(bool)
    return recent


def _idle(store: Store) -> QueryLike:
    idle: QueryLike = Query().last_activity <= _days_ago(store.config.get("inbox.idle_days", 7.0))
    return idle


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


def _note(note: Entry) -> Item:
    thread = (note["thread"],) if note["thread"] else ()
    return Item(note["kind"], note, _NOTES[note["kind"]].format(_by(note)), thread)


def _proposal(entry: Entry) -> Item:
    old = entry.get("removes") or entry["supersedes"]
    if file := entry.get("hand_edit", {}).get("path"):
        done = "Deleted from" if entry.get("removes") else "Edited in" if old else "Added to"
        detail = f"{done} {file} by hand. Approve to keep that change, reject to take it back."
    elif old:
        detail = f"Proposed by {_by(entry)} to replace {short(old)}, which holds until approval."
    else:
        detail = f"Proposed by {_by(entry)}. No agent sees it until it is approved."
    return Item("proposed", entry, detail, (old,) if old else ())


def _divergence(entry: Entry) -> Item:
    sides = (
        f"{name}: "
        + " or ".join(f"{one_line(str(side['value']), 60)} ({side['actor']})" for side in writes)
        for name, writes in entry["diverged"].items()
    )
    return Item("diverged", entry, f"Two branches disagree on {'; '.join(sides)}.")


def _failure(outcome: Entry) -> Item:
    error = f": {one_line(outcome['error']).rstrip('.')}" if outcome["error"] else ""
    return Item("failed", outcome, f"{outcome['agent'] or outcome['actor']} failed at this{error}.")


def _stale_thread(thread: Entry) -> Item:
    days = int(times.days_since(thread["last_activity"]))
    return Item("stale-thread", thread, f"Nothing has happened here for {plural(days, 'day')}.")


def _unverified(entry: Entry) -> Item:
    detail = f"Recorded by {_by(entry)}. It is labelled unverified until it is approved."
    return Item("unverified", entry, detail, tuple(filter(None, [entry["supersedes"]])))
