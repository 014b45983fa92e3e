"""The inbox's groups for what other tools and followed repos have added, changed or withdrawn."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry, short
from curator_tui.store.pages import Entries, Listed, Pages, count_by
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace

RETIREMENTS = Slice(statuses=["proposed"], having={"withheld": ["retirement"]})


def by_source(stores: Sequence[Store], within: Slice) -> Iterator[tuple[str, Entries, bool]]:
    """Each source's title, those of its entries that match a slice, and whether they are due.

    Agents load Markdown memory whether or not it is reviewed, so its review cannot wait.
    """
    having = {name: values for name, values in within.having.items() if name != "imported"}
    counts = count_by(stores, "imported", within._replace(having=having, awake_on=None))
    for name in sorted(filter(None, counts)):
        from curator_tui.sources.catalog import BY_NAME

        pages = Pages(stores, within._replace(having={**having, "imported": [name]}))
        if source := BY_NAME.get(name):
            yield source.title, pages, source.is_markdown
        else:
            yield from ((title, Listed(found), True) for title, found in _by_title(pages).items())


def retirements(workspace: Workspace, today: str) -> dict[str, list[Entry]]:
    """By source, the proposals to retire an entry. One lapses once that entry is gone anyway."""
    waiting = workspace.entries(RETIREMENTS._replace(awake_on=today))
    return _by_title(e for e in waiting if (old := workspace.get(e.removes)) and old.is_live)


def _by_title(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        found[_title(entry)].append(entry)
    return found


def _title(entry: Entry) -> str:
    from curator_tui.sources.changes import source_title

    return source_title(entry)


def with_change(
    workspace: Workspace, explain: Callable[[Entry], InboxItem]
) -> Callable[[Entry], InboxItem]:
    """Where a source caused a proposal, say what it changed, who did it and why."""

    def explained(entry: Entry) -> InboxItem:
        item = explain(entry)
        if not entry.origin or entry.rival:
            return item
        from curator_tui.sources.changes import change_behind

        if (change := change_behind(workspace, entry)) is None:
            return item
        return item._replace(detail=str(change), related=(change.ours.id,) if change.ours else ())

    return explained


def arrivals(workspace: Workspace, arrived: Mapping[str, Entry]) -> dict[str, list[Entry]]:
    """What is new in other tools, by heading. Rules are kept apart, as they enter every prompt."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    recorded = {
        entry.id
        for store in (workspace.stores if arrived else ())
        for entry in store.get_all(list(arrived))
        if entry.status != "withdrawn"
    }
    for entry in arrived.values():
        if entry.id not in recorded:
            state = "Changed" if entry.supersedes else "New"
            kind = f"{state} rules" if entry.lane_info.standing else state
            kind = "Flagged" if entry.flagged else "Withdrawn" if entry.removes else kind
            groups[f"{kind} in {_title(entry)}"].append(entry)
    return groups


def for_arrival(entry: Entry) -> InboxItem:
    tool = _title(entry)
    if entry.flagged:
        detail = f"New in {tool}, and it {entry.flagged}. Curator serves it only if it is approved."
    elif entry.removes:
        detail = f"Withdrawn in {tool}. Approve retires it here too; reject keeps it."
    elif entry.supersedes:
        detail = f"Changed in {tool}. Approve puts it in place of {short(entry.supersedes)}."
    else:
        detail = f"New in {tool}. It enters Curator with a verdict, or with `curator import`."
    reason = "proposed" if entry.lane_info.standing or entry.removes else "unverified"
    related = tuple(filter(None, [entry.removes or entry.supersedes]))
    return InboxItem("injection" if entry.flagged else reason, entry, detail, related)
