"""What waits for a person, most urgent first."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import filterfalse
from typing import NamedTuple

from tinydb import Query
from tinydb.queries import QueryLike

from curator_tui.checks.findings import HINT, Finding
from curator_tui.evidence.comments import FLAGGED
from curator_tui.inbox import reasons
from curator_tui.inbox.reasons import Item
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import (
    AWAITS_APPROVAL,
    LANES,
    LOW_CONFIDENCE,
    LOW_TRUST,
    STANDING,
    STATUSES,
)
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
        Group("Blocked and disputed", notes("blocked", "dispute"), reasons.for_note),
        Group("From other checkouts", Listed(filter(_is_urgent, abroad)), reasons.for_elsewhere),
        checked("Secrets", "secret"),
        Group("Flagged", paged(flagged), reasons.for_injection),
        Group("Proposed", found(proposed, _still_open), reasons.for_proposal),
        Group("Branches disagree", paged(diverged), reasons.for_divergence),
        *(checked(title, check) for check, title in titles.items()),
        Group("Losing confidence", paged(weak), reasons.for_weak),
        Group("Notes", notes("surprise", "assumption", "learned"), reasons.for_note),
        Group("Follow-ups", notes("followup"), reasons.for_note),
        Group("Failed tasks", found(failures, _recent_failure), reasons.for_failure),
        Group(
            "Stale threads", found(Slice(["thread"], ["active"]), _idle), reasons.for_stale_thread
        ),
        Group("Unverified", paged(unverified), reasons.for_unverified, collapsed=True),
        Group("Comments to mend", paged(misspelt), reasons.for_misspelt, collapsed=True),
        Group(
            "More from other checkouts",
            Listed(filterfalse(_is_urgent, abroad)),
            reasons.for_elsewhere,
            collapsed=True,
        ),
        Group("Done", notes("done"), reasons.for_note, collapsed=True),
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


def each_waiting(groups: Sequence[Group]) -> Iterator[Entry]:
    """Each entry that is work to review, once, however many groups it is in."""
    entries = (entry for group in groups if not group.collapsed for entry in group.entries)
    return iter({entry.id: entry for entry in entries}.values())


def to_review(groups: Sequence[Group]) -> int:
    """Paged groups share no entries, so they are counted without being loaded."""
    open_groups = [group for group in groups if not group.collapsed]
    paged = sum(len(group.entries) for group in open_groups if isinstance(group.entries, Pages))
    listed = (e for g in open_groups if isinstance(g.entries, Listed) for e in g.entries)
    is_paged = [g.entries.position for g in open_groups if isinstance(g.entries, Pages)]
    return paged + len({e.id for e in listed if all(at(e) is None for at in is_paged)})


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


def _is_urgent(entry: Entry) -> bool:
    return entry.lane.standing or (entry["lane"] == "note" and entry["kind"] != "done")
