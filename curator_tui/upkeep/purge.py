"""Removing an entry's text for good: the one thing that rewrites change files."""

import contextlib
import shutil
from collections.abc import Collection, Iterator
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import EXTRACTS
from curator_tui.recall.rendered import bare
from curator_tui.review.removals import forget_copies
from curator_tui.store.change import Change, Edit
from curator_tui.store.fold import without_text
from curator_tui.store.log import Log
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace


class Purge(NamedTuple):
    ids: list[str]
    rewritten: list[str]
    """The instruction files that held the text."""
    left: list[str]
    """Where the text may remain, each with the reason."""


def purge(workspace: Workspace, entry: Entry) -> Purge:
    scope = entry.scope
    store = workspace.store(scope)
    store.refresh(every_file=True)
    forget_copies(workspace, entry)
    with workspace.change(scope, "purge") as draft:
        # A pin of it, or a proposal to remove it, is a copy of its words.
        copies = store.entries(EVERYTHING._replace(having={"entry": [entry.id]}))
        copies += [
            e
            for e in store.entries(EVERYTHING._replace(lanes=[entry.lane]))
            if e.removes == entry.id
        ]
        # The pin that answers a note quotes it.
        if entry.lane == "note":
            pins = store.entries(EVERYTHING._replace(lanes=["pin"]))
            copies += [pin for pin in pins if entry.id in pin.evidence]
        ids = [entry.id, *(copy.id for copy in copies)]
        for entry_id in ids:
            draft.purge(entry_id)
    scrub(workspace, store, ids)
    left = [f"{path} is damaged, so it was not rewritten." for path in store.damaged_files()]
    if entry.is_harvested:
        shutil.rmtree(workspace.local_folder / EXTRACTS, ignore_errors=True)
    try:
        rewritten, held = _render_without(workspace, entry)
    except CuratorError as error:
        return Purge(ids, [], [*left, str(error)])
    return Purge(ids, rewritten, left + held)


def _render_without(workspace: Workspace, entry: Entry) -> tuple[list[str], list[str]]:
    """Only the files that hold the text are written."""
    plan, words = plan_render(workspace, entry.scope), bare(entry.text)

    def held_it(name: str) -> bool:
        text = decode(plan.disk.read(name) or b"", name)[0]
        return words in bare(text) or any(
            m.owner == entry.id for m in plan.merges[name].history.recent_marks
        )

    plan.files = [file for file in plan.changes if held_it(file.name)]
    plan.proposals, plan.hand_edits = {}, {}
    publish(workspace, plan)
    return [file.name for file in plan.files], list(plan.held.values())


def purged_ids(store: Store) -> set[str]:
    purges = store.history.changes(verb="purge")
    return {edit["entry"] for change in purges for edit in store.history.edits(change)}


def scrub(workspace: Workspace, store: Store, ids: Collection[str]) -> int:
    """Rewrite the files that still hold text of these entries, and return how many did."""
    logs = [store.log, *filter(None, [workspace.copies.log if store.scope == "project" else None])]
    with store.cache.locked():
        count = sum(_scrub_file(log, *file, ids) for log in logs for file in _holding(log, ids))
    if count:
        # SQLite keeps deleted text in its free pages, and other caches may hold words too.
        store.cache.close()
        shutil.rmtree(store.folder / "cache", ignore_errors=True)
    return count


def _holding(log: Log, ids: Collection[str]) -> Iterator[tuple[str, str]]:
    for folder in log.folder_times() if ids else ():
        for name in log.names(folder):
            with contextlib.suppress(CuratorError, OSError):
                text = log.text(folder, name)
                if any(entry_id in text for entry_id in ids):
                    yield folder, name


def _scrub_file(log: Log, folder: str, name: str, ids: Collection[str]) -> bool:
    try:
        changes = list(log.read(folder, name))
    except CuratorError:
        return False
    clean = [_scrubbed(change, ids) for change in changes]
    if clean != changes:
        log.rewrite(folder, name, clean)
    return clean != changes


def _scrubbed(change: Change, ids: Collection[str]) -> Change:
    def scrubbed(edit: Edit) -> Edit:
        kept = edit.copy()
        kept.pop("approves", None)
        if "create" in edit:
            kept["create"] = without_text(edit["create"])
        if "set" in edit:
            kept["set"] = without_text(edit["set"])
        return kept

    return change._replace(
        edits=tuple(scrubbed(e) if e["entry"] in ids else e for e in change.edits)
    )
