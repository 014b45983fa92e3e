"""What came from other tools, grouped by tool so that one verdict can cover a lot of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry, short
from curator_tui.store.pages import count_by
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace


def title_of(source: object) -> str:
    from curator_tui.sources.catalog import BY_NAME

    return BY_NAME[str(source)].title if source in BY_NAME else str(source)


def is_markdown(source: str) -> bool:
    """Such memory steers agents as it is, so unlike other unverified entries it is due."""
    from curator_tui.sources.catalog import BY_NAME

    return source in BY_NAME and BY_NAME[source].is_markdown


def by_source(stores: Sequence[Store], within: Slice) -> Iterator[tuple[str, Slice]]:
    """What was imported and is otherwise like this slice: each source, with its part."""
    having = {name: values for name, values in within.having.items() if name != "imported"}
    for source in sorted(
        filter(None, count_by(stores, "imported", within._replace(having=having)))
    ):
        yield source, within._replace(having={**having, "imported": [source]})


def arrivals(
    workspace: Workspace, arrived: Mapping[str, Entry]
) -> Iterator[tuple[str, list[Entry]]]:
    """Titles with their entries. What would go into every prompt is a decision of its own."""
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
            kind = "Flagged" if entry.flagged else kind
            groups[f"{kind} in {title_of(entry.origin.get('source'))}"].append(entry)
    yield from groups.items()


def for_arrival(entry: Entry) -> InboxItem:
    tool = title_of(entry.origin.get("source"))
    if entry.flagged:
        detail = f"New in {tool}, and it {entry.flagged}. Curator serves it only if it is approved."
    elif entry.supersedes:
        detail = f"Changed in {tool}. Approve puts it in place of {short(entry.supersedes)}."
    else:
        detail = f"New in {tool}. It enters Curator with a verdict, or with `curator import`."
    reason = "proposed" if entry.lane_info.standing else "unverified"
    related = tuple(filter(None, [entry.supersedes]))
    return InboxItem("injection" if entry.flagged else reason, entry, detail, related)
