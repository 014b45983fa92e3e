"""What waits for a person, most urgent first."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import filterfalse
from typing import Any, NamedTuple

from tinydb import Query
from tinydb.queries import QueryLike

from curator_tui.checks.findings import HINT, Finding
from curator_tui.evidence.comments import FLAGGED
from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import (
    AWAITS_APPROVAL,
    LANES,
    LOW_CONFIDENCE,
    LOW_TRUST,
    STANDING,
    STATUSES,
)
from curator_tui.model.text import one_line, plural
from curator_tui.store.documents import select
from curator_tui.store.pages import Entries, Listed, Pages
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

FAILURE_DAYS = 30
MOST_FINDINGS = 200
"""Of one check, in the inbox at a time. `lint` lists them all."""

_FINDING_GROUPS = {
    "conflict": "Conflicts",
    "stale-reference": "Stale references",
    "duplicate": "Duplicates",
    "injection": "Suspect text",
    "wrong-lane": "Wrong lane",
    "budget": "Near a limit",
}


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


class Group(NamedTuple):
    title: str
    entries: Entries
    explain: Callable[[Entry], Item]
    collapsed: bool = False
    """It can wait, so it is folded and not counted as work to review."""

    def items(self) -> Iterator[Item]:
        return map(self.explain, self.entries)


def inbox(workspace: Workspace, findings: Sequence[Finding] = ()) -> list[Group]:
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

    def checked(title: str, check: str) -> Group:
        return _finding_group(workspace, title, [f for f in findings if f.check == check], today)

    # An entry that has had its verdict here is no longer another checkout's.
    abroad = [e for e in map(workspace.get, workspace.elsewhere) if e and e.get("elsewhere")]
    abroad = [entry for entry in abroad if entry.get("snoozed_until", "") <= today]
    unnamed = {f.check for f in findings} - {*_FINDING_GROUPS, "secret", HINT}
    titles = _FINDING_GROUPS | {check: check.capitalize() for check in sorted(unnamed)}
    others = [name for name in LANES if name not in STANDING]
    diverged = Slice(statuses=STATUSES, having={"diverged": [True]})
    failures = Slice(["outcome"], ["active"], {"success": [False]})
    flagged = Slice(statuses=["proposed"], having={"withheld": [AWAITS_APPROVAL]})
    weak = Slice(["heuristic"], having={"withheld": [LOW_CONFIDENCE]})
    proposed = Slice(STANDING, ["proposed"], {"withheld": [None]})
    unverified = Slice(others, ["proposed"], {"withheld": [None, LOW_TRUST]})
    misspelt = Slice(["comment"], ["active"], {"kind": [FLAGGED]})
    groups = [
        Group("Blocked and disputed", notes("blocked", "dispute"), _note),
        Group("From other checkouts", Listed(filter(_is_urgent, abroad)), _elsewhere),
        checked("Secrets", "secret"),
        Group("Flagged", paged(flagged), _injection),
        Group("Proposed", found(proposed, _still_open), _proposal),
        Group("Branches disagree", paged(diverged), _divergence),
        *(checked(title, check) for check, title in titles.items()),
        Group("Losing confidence", paged(weak), _weak),
        Group("Notes", notes("surprise", "assumption", "learned"), _note),
        Group("Follow-ups", notes("followup"), _note),
        Group("Failed tasks", found(failures, _recent_failure), _failure),
        Group("Stale threads", found(Slice(["thread"], ["active"]), _idle), _stale_thread),
        Group("Unverified", paged(unverified), _unverified, collapsed=True),
        Group("Comments to mend", paged(misspelt), _misspelt, collapsed=True),
        Group(
            "More from other checkouts",
            Listed(filterfalse(_is_urgent, abroad)),
            _elsewhere,
            collapsed=True,
        ),
        Group("Done", notes("done"), _note, collapsed=True),
    ]
    return [group for group in groups if len(group.entries)]


def _finding_group(workspace: Workspace, title: str, findings: list[Finding], today: str) -> Group:
    """An entry's first finding of a kind. Checks lag behind, so outdated ones are left out."""

    def is_current(entry: Entry) -> bool:
        return (now := workspace.get(entry.id)) is not None and now.version == entry.version

    first: dict[str, Item] = {}
    for finding in findings[:MOST_FINDINGS]:
        entry, related = finding.entry, finding.related
        if entry is None or entry.id in first or entry.get("snoozed_until", "") > today:
            continue
        # What is flagged has its own group already.
        if entry.get("withheld") != AWAITS_APPROVAL and all(map(is_current, (entry, *related))):
            ids = tuple(other.id for other in related)
            first[entry.id] = Item(finding.check, entry, finding.detail, ids, finding)
    return Group(title, Listed(item.entry for item in first.values()), lambda e: first[e.id])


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
    return Item(
        note["kind"], note, _NOTES.get(note["kind"], "{} noted this.").format(_by(note)), thread
    )


def _proposal(entry: Entry) -> Item:
    old = entry.get("removes") or entry["supersedes"]
    if file := entry.get("hand_edit", {}).get("path"):
        done = "Deleted from" if entry.get("removes") else "Edited in" if old else "Added to"
        detail = f"{done} {file} by hand. Approve to keep that change, reject to take it back."
    elif entry.get("task_type") and entry.get("evidence"):
        detail = f"Formed from {plural(len(entry['evidence']), 'outcome')} of one kind of task."
        return Item("proposed", entry, detail, tuple(entry["evidence"]))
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


def _injection(entry: Entry) -> Item:
    return Item(
        "injection", entry, f"It {entry['flagged']}. No agent sees it unless it is approved."
    )


def _weak(heuristic: Entry) -> Item:
    detail = f"Its confidence is down to {heuristic['confidence']:.2f}, so it is no longer served."
    return Item("low-confidence", heuristic, detail, tuple(heuristic["evidence"]))


def _misspelt(comment: Entry) -> Item:
    return Item("flagged-comment", comment, f"{comment['flag']} It is kept as a plain comment.")


def _is_urgent(entry: Entry) -> bool:
    return entry.lane.standing or (entry["lane"] == "note" and entry["kind"] != "done")


def _elsewhere(entry: Entry) -> Item:
    explain = (
        _proposal if entry.lane.standing else _note if entry.status == "active" else _unverified
    )
    item = (_injection if entry.get("flagged") and entry.status == "proposed" else explain)(entry)
    return item._replace(
        detail=f"{item.detail} It is not in this checkout; a verdict brings it in."
    )
