"""Removing an entry's text for good: the one thing that rewrites change files."""

import shutil
from collections.abc import Collection
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import EXTRACTS
from curator_tui.recall.rendered import bare
from curator_tui.review.removals import forget_copies
from curator_tui.store import rewriting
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
    rewriting.resolve_conflicts(store)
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


def scrub(workspace: Workspace, store: Store, ids: Collection[str]) -> int:
    """Rewrite the files that still hold text of these entries, and return how many did."""
    logs = [store.log, *filter(None, [workspace.copies.log if store.scope == "project" else None])]
    with store.cache.locked():
        count = sum(rewriting.scrub(log, ids) for log in logs)
    if count:
        # SQLite keeps deleted text in its free pages, and other caches may hold words too.
        store.cache.close()
        shutil.rmtree(store.folder / "cache", ignore_errors=True)
    return count
