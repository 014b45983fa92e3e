"""What the checks look at: live entries, and hand-written text that is not in the store."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from tinydb import where

from curator_tui.checks.findings import Passage
from curator_tui.instructions.bootstrap.survey import FoundFile, survey
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE, LANES, STANDING
from curator_tui.model.names import LIVE, LaneName
from curator_tui.store.store import Slice, Store
from curator_tui.store.tables import select
from curator_tui.store.workspace import Workspace

MOST_STANDING = 2000
"""More than any prompt holds."""
_MOST_RENDERED = 5000
_INBOX_DEPTH = 1000
_CHECKED = where("status").one_of(list(LIVE))
_CHECKED_FOR_INBOX: list[LaneName] = [name for name in KNOWLEDGE if name not in STANDING]
_CHECKED_FOR_INBOX += ["observation", "pin", "note"]


def stored_entries(workspace: Workspace, *, for_inbox: bool) -> Iterator[Entry]:
    """The live entries. For the inbox, only the oldest proposals and the newest of the rest."""
    parts = [
        (Slice(STANDING, ["active"]), MOST_STANDING),
        (Slice(STANDING, ["proposed"], oldest_first=True), _INBOX_DEPTH),
        *((Slice([name]), _INBOX_DEPTH) for name in _CHECKED_FOR_INBOX),
    ]
    for store in workspace.stores:
        if not for_inbox:
            yield from filter(_is_checked, select(store, LANES, _CHECKED))
        for within, most in parts if for_inbox else ():
            entries = filter(_is_checked, store.page(within, 0, most))
            yield from sorted(entries, key=attrgetter("rank"))


def _is_checked(entry: Entry) -> bool:
    return not (entry.is_placeholder or entry.is_harvested)


def documents(workspace: Workspace) -> list[FoundFile]:
    """The repo's instruction files, their imports and its skills."""
    return survey(workspace, skipped_too=True, everything=True).files


def hand_written(files: Iterable[FoundFile]) -> Iterator[Passage]:
    """The text outside our markers, and outside other tools' blocks."""
    for number, file in enumerate(files):
        for unit in (unit for unit in file.units if unit.line):
            # Headings and blocks that cannot be adopted have no lane: checked, but not compared.
            yield Passage(
                f"{file.name}:{unit.line}",
                unit.text,
                unit.lane,
                unit.headings,
                tuple(file.paths),
                (file.name,),
                rank=f"!{number:05}{unit.line:09}",
                line=unit.line,
            )


def is_quick_to_render(store: Store) -> bool:
    return store.count(Slice(STANDING, ["active"])) <= _MOST_RENDERED
