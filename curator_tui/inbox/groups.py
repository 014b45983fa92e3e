"""The inbox: what waits for a person, in groups, most urgent first."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from curator_tui.checks.findings import HINT, Finding
from curator_tui.inbox import from_sources, reasons
from curator_tui.inbox.lookalikes import Lookalike, lookalikes
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.threads import activity_in, idle_threads
from curator_tui.inbox.unrecorded import (
    Unrecorded,
    hand_edits_in,
    look_for_arrivals,
    look_in_other_checkouts,
    plan_renders,
)
from curator_tui.model import times
from curator_tui.model.correction import correction_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, STANDING, Note
from curator_tui.model.links import latest
from curator_tui.model.names import STATUSES
from curator_tui.review.comments import FLAGGED
from curator_tui.review.guards import OFFERS, rule_of
from curator_tui.store.columns import LATEST
from curator_tui.store.pages import Entries, Joined, Listed, Pages
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace

FAILURE_DAYS = 30
MOST_FINDINGS = 200
"""How many findings of one check the inbox shows. `lint` lists them all."""
_MOST_UNFOLDED = 8
"""A group from one source that is longer starts folded, so that one verdict can cover it."""

_NOTE_GROUPS = {
    "Blocked and disputed": ("blocked", "dispute"),
    "Notes": ("surprise", "assumption", "learned"),
    "Follow-ups": ("followup",),
    "Done": ("done",),
}
_FINDING_GROUPS = {
    "conflict": "Conflicts",
    "stale-reference": "Stale references",
    "cannot-load": "Cannot load",
    "duplicate": "Duplicates",
    "injection": "Suspect text",
    "wrong-lane": "Wrong lane",
    "budget": "Near a limit",
}


class Group(NamedTuple):
    """The entries under one heading of the inbox."""

    title: str
    entries: Entries
    explain: Callable[[Entry], InboxItem]
    """Says why an entry is in this group."""
    collapsed: bool = False
    """It starts folded. A folded group is not counted as work to review, unless it `is_due`."""
    is_due: bool = False

    def items(self) -> Iterator[InboxItem]:
        return map(self.explain, self.entries)


def inbox(
    workspace: Workspace, findings: Sequence[Finding] = (), unrecorded: Unrecorded | None = None
) -> list[Group]:
    """The groups that have something in them."""
    unrecorded = unrecorded or Unrecorded()
    lookup = unrecorded.lookup(workspace)
    stores = workspace.stores
    today = times.today().isoformat()

    with_change = partial(from_sources.with_change, workspace)
    by_check: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_check[finding.check].append(finding)

    def paged(within: Slice) -> Pages:
        return Pages(stores, within._replace(awake_on=today))

    def oldest_first(within: Slice) -> Pages:
        return paged(within._replace(oldest_first=True))

    def notes(title: str) -> Group:
        within = Slice(["note"], ["active"], {"kind": _NOTE_GROUPS[title]})
        return Group(title, paged(within), reasons.for_note)

    def checked(title: str, check: str) -> Group:
        return _finding_group(stores, title, by_check[check], today)

    def stale(thread: Entry) -> InboxItem:
        activity = activity_in(workspace, unrecorded, thread)
        return reasons.for_stale_thread(thread, activity.last_activity)

    def due(title: str, entries: Entries, explain: Callable[[Entry], InboxItem]) -> Group:
        return Group(title, entries, explain, len(entries) > _MOST_UNFOLDED, is_due=True)

    def imported(
        kind: str, within: Slice, explain: Callable[[Entry], InboxItem]
    ) -> Iterator[Group]:
        within = within._replace(awake_on=today, oldest_first=True)
        for title, entries, is_due in from_sources.by_source(stores, within):
            group = due(f"{kind} from {title}", entries, with_change(explain))
            can_wait = kind == "Unverified" and not is_due
            yield group._replace(collapsed=True, is_due=False) if can_wait else group

    # A verdict copies an entry into this checkout, and `lookup` then finds the copy.
    elsewhere = [e for e in map(lookup, unrecorded.elsewhere) if e and e.is_elsewhere]
    elsewhere = [entry for entry in elsewhere if (entry.snoozed_until or "") <= today]
    other_checks = by_check.keys() - {*_FINDING_GROUPS, "secret", HINT}
    titles = _FINDING_GROUPS | {check: check.capitalize() for check in sorted(other_checks)}
    others = [name for name in LANES if name not in STANDING]
    diverged = Slice(statuses=STATUSES, having={"diverged": [True]})
    failed_since = times.days_ago(FAILURE_DAYS)
    failures = Slice(["outcome"], ["active"], between={"failed": (failed_since, LATEST)})
    by_agents = Slice(statuses=STATUSES, having={"agent_verdict": [True]})
    flagged = Slice(statuses=["proposed"], having={"withheld": ["flagged"]})
    harvest = Slice(statuses=["proposed"], having={"withheld": ["harvested"]})
    weak = Slice(["heuristic"], having={"withheld": ["low confidence"]})
    proposed = Slice(
        STANDING, ["proposed"], {"withheld": [None], "by_hand": [None], "imported": [None]}
    )
    unverified = Slice(others, ["proposed"], {"withheld": [None, "low trust"], "imported": [None]})
    misspelt = Slice(["comment"], ["active"], {"kind": [FLAGGED]})
    audit = Slice(["rule"], ["proposed"], {"withheld": ["correction"]})
    corrections = _corrections(
        workspace, [*workspace.entries(audit._replace(awake_on=today)), *elsewhere]
    )
    reworded = Slice(STANDING, ["active"], {"guarded": ["reworded"]})
    offers = (note for note in oldest_first(OFFERS) if rule_of(note, lookup))
    groups = [
        notes("Blocked and disputed"),
        checked("Secrets", "secret"),
        Group("Flagged", paged(flagged), reasons.for_injection),
        Group("Edited by hand", _hand_edits(workspace, unrecorded, today), reasons.for_hand_edit),
        Group("Decided by an agent", Listed(paged(by_agents)), reasons.for_agent_verdict),
        Group("Proposed", oldest_first(proposed), with_change(reasons.for_proposal)),
        Group("Guards", Listed([*offers, *paged(reworded)]), partial(reasons.for_guard, lookup)),
        *(
            Group(f"Corrections to {file or 'entries'}", Listed(found), reasons.for_correction)
            for file, found in corrections.items()
        ),
        Group("From transcripts", oldest_first(harvest), reasons.for_harvest),
        *imported("Proposed", proposed, reasons.for_proposal),
        *(
            due(f"Retired in {title}", Listed(found), with_change(reasons.for_proposal))
            for title, found in from_sources.retirements(workspace, today).items()
        ),
        *(
            due(title, Listed(new), from_sources.for_arrival)
            for title, new in from_sources.arrivals(workspace, unrecorded.arrivals).items()
        ),
        Group("Branches disagree", Listed(paged(diverged)), reasons.for_divergence),
        *(checked(title, check) for check, title in titles.items()),
        Group("Losing confidence", paged(weak), reasons.for_weak),
        notes("Notes"),
        notes("Follow-ups"),
        Group("Failed tasks", oldest_first(failures), reasons.for_failure),
        Group("Stale threads", idle_threads(workspace, unrecorded, today), stale),
        *imported("Unverified", unverified, reasons.for_unverified),
        Group("Unverified", paged(unverified), reasons.for_unverified, collapsed=True),
        Group("Comments to fix", paged(misspelt), reasons.for_misspelt, collapsed=True),
        notes("Done")._replace(collapsed=True),
    ]
    about = {key: one for found in corrections.values() for one in found for key in one.evidence}
    if elsewhere:
        groups = [_with_elsewhere(group, elsewhere) for group in groups]
    groups = [group for group in groups if len(group.entries)]
    return [_with_doubts(group, about) for group in groups] if about else groups


def _corrections(workspace: Workspace, entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """By file, in the order of their lines. One lapses once the entry that it names is retired."""
    found = [(c, entry) for entry in entries if (c := correction_of(entry))]
    by_file: dict[str, list[Entry]] = defaultdict(list)
    for correction, entry in sorted(found, key=lambda pair: (pair[0].file, pair[0].line)):
        target = None if correction.file else workspace.get(correction.entry)
        if target is None or latest(target, workspace.get).is_live:
            by_file[correction.file].append(entry)
    return by_file


def _with_doubts(group: Group, corrections: Mapping[str, Entry]) -> Group:
    """Mark the proposals that a correction names. `corrections` is by the id of what is named."""

    def explain(entry: Entry) -> InboxItem:
        item, correction = group.explain(entry), corrections.get(entry.id)
        return reasons.doubted(item, correction) if correction and entry.is_proposed else item

    return group._replace(explain=explain)


def whole_inbox(workspace: Workspace, *, checks: bool = True) -> list[Group]:
    """The inbox after a look at the files and other checkouts.

    `checks` adds what takes longest: findings, and what is new in other tools' memory.
    """
    plans = plan_renders(workspace) if workspace.stores else {}
    unrecorded = look_in_other_checkouts(workspace)._replace(hand_edits=hand_edits_in(plans))
    findings: list[Finding] = []
    if checks and workspace.stores:
        from curator_tui.checks.linter import Linter

        findings = Linter(workspace, for_inbox=True).run(plans.get("project"))
        unrecorded = unrecorded._replace(arrivals=look_for_arrivals(workspace))
    alike = lookalikes(workspace)
    return [_with_lookalikes(group, alike) for group in inbox(workspace, findings, unrecorded)]


def _with_lookalikes(group: Group, alike: Mapping[str, Lookalike]) -> Group:
    def explain(entry: Entry) -> InboxItem:
        item, found = group.explain(entry), alike.get(entry.id)
        if found is None or item.finding:
            return item
        related = tuple(dict.fromkeys((*item.related, found.entry.id)))
        return item._replace(detail=f"{found} {item.detail}", related=related)

    return group._replace(explain=explain)


def _finding_group(
    stores: Sequence[Store], title: str, findings: list[Finding], today: str
) -> Group:
    """The entries that one check found, each once.

    The app runs the checks in the background, so findings on entries that have changed since are
    left out.
    """
    findings = findings[:MOST_FINDINGS]
    named = {entry.id for f in findings for entry in (f.entry, *f.related) if entry}
    now = {pair for store in stores if named for pair in store.column("version", Slice(), named)}

    def is_current(entry: Entry) -> bool:
        return (entry.id, entry.version) in now

    first: dict[str, InboxItem] = {}
    for finding in findings:
        entry, related = finding.entry, finding.related
        if entry is None or entry.id in first or (entry.snoozed_until or "") > today:
            continue
        # What is flagged has its own group already.
        if entry.withheld != "flagged" and all(map(is_current, (entry, *related))):
            ids = tuple(other.id for other in related)
            first[entry.id] = InboxItem(finding.check, entry, finding.detail, ids, finding)
    return Group(title, Listed(item.entry for item in first.values()), lambda e: first[e.id])


def to_review(groups: Sequence[Group], after: str | None = None) -> int:
    """How many entries wait; with `after`, only those written since that time."""
    waiting = [group.entries for group in groups if group.is_due or not group.collapsed]
    waiting = [
        part
        for one in waiting
        for part in ((one.first, one.rest) if isinstance(one, Joined) else (one,))
    ]
    paged = [entries for entries in waiting if isinstance(entries, Pages)]
    listed = (e for entries in waiting if isinstance(entries, Listed) for e in entries)
    ids = {entry.id for entry in listed if entry.created > (after or "")}
    # Paged groups share no entries, so they are counted without being loaded.
    for pages in paged:
        ids -= pages.holding(ids)
    return len(ids) + sum(len(pages.created_after(after) if after else pages) for pages in paged)


def _hand_edits(workspace: Workspace, unrecorded: Unrecorded, today: str) -> Listed:
    recorded = Slice(STANDING, ["proposed"], {"by_hand": [True], "withheld": [None]}, today)
    seen = (
        entry
        for entry in map(unrecorded.lookup(workspace), unrecorded.hand_edits)
        if entry and entry.is_unrecorded
    )
    edits = sorted([*workspace.entries(recorded), *seen], key=lambda edit: edit.edited_file or "")
    # A proposal to remove an entry lapses once that entry is gone anyway.
    return Listed(
        e for e in edits if not e.removes or ((old := workspace.get(e.removes)) and old.is_live)
    )


def _with_elsewhere(group: Group, elsewhere: Sequence[Entry]) -> Group:
    """The group, led by the entries of other checkouts that are of its kind."""

    def explain(entry: Entry) -> InboxItem:
        return reasons.for_elsewhere(entry) if entry.is_elsewhere else group.explain(entry)

    entries = group.entries
    own = Listed(entry for entry in elsewhere if _title_for(entry) == group.title)
    joined = Joined(own, entries) if own and isinstance(entries, Pages) else entries
    return group._replace(entries=joined, explain=explain)


def _title_for(entry: Entry) -> str | None:
    """The group of another checkout's entry. A correction is listed with those to its file."""
    if entry.is_active:
        kind = Note.kind.of(entry)
        return next((title for title, kinds in _NOTE_GROUPS.items() if kind in kinds), "Notes")
    if entry.is_correction:
        return None
    return "Flagged" if entry.flagged else "Proposed" if entry.lane_info.standing else "Unverified"
