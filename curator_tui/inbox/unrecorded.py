"""Entries that wait in the inbox although this checkout's stores do not hold them yet."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Note, Thread
from curator_tui.model.links import Lookup
from curator_tui.model.names import Scope
from curator_tui.store.branches import is_open
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.plan import Plan


class Unrecorded(NamedTuple):
    """Those entries, by id. A verdict on one also records it."""

    hand_edits: Mapping[str, Entry] = {}
    """What was typed into a rendered file since the last render."""
    arrivals: Mapping[str, Entry] = {}
    """What other tools have remembered since they were imported."""
    elsewhere: Mapping[str, Entry] = {}
    """The notes and proposals that are open in other worktrees and on other branches."""
    threads: Mapping[str, Entry] = {}
    """The threads that only other checkouts have, and their notes in any thread. None waits."""

    def get(self, entry_id: str) -> Entry | None:
        return next((found[entry_id] for found in self if entry_id in found), None)

    def entries(self) -> list[Entry]:
        """Each id once, as `get` gives it."""
        return list({**self.elsewhere, **self.arrivals, **self.hand_edits}.values())

    def lookup(self, workspace: Workspace) -> Lookup:
        """Finds an id in the stores, or else among these."""

        def find(entry_id: str | None) -> Entry | None:
            stored = workspace.get(entry_id)
            if stored and stored.status != "withdrawn":
                return stored
            return self.get(entry_id or "") or stored

        return find


def look_for_unrecorded(workspace: Workspace) -> Unrecorded:
    edits = hand_edits_in(plan_renders(workspace))
    arrivals = look_for_arrivals(workspace)
    return look_in_other_checkouts(workspace)._replace(hand_edits=edits, arrivals=arrivals)


def look_in_other_checkouts(workspace: Workspace) -> Unrecorded:
    """The parts `elsewhere` and `threads`, from one reading of the shared log."""

    def is_of_a_thread(entry: Entry) -> bool:
        return isinstance(entry, Thread) or bool(Note.thread.of(entry))

    found = Checkouts(workspace).only_elsewhere(lambda e: is_open(e) or is_of_a_thread(e))
    return Unrecorded(
        elsewhere={key: entry for key, entry in found.items() if is_open(entry)},
        threads={key: entry for key, entry in found.items() if is_of_a_thread(entry)},
    )


def plan_renders(workspace: Workspace) -> dict[Scope, Plan]:
    """The render of each scope that can be planned quickly. Planning is what finds hand edits."""
    from curator_tui.checks.selection import is_quick_to_render
    from curator_tui.instructions.render.planner import plan_render

    plans: dict[Scope, Plan] = {}
    for store in (workspace.project, workspace.personal):
        # The agents' home folders are read only once the person has had them rendered.
        is_wanted = store is workspace.project or (store.exists and store.history.rendered_files())
        if is_wanted and is_quick_to_render(store):
            with contextlib.suppress(CuratorError, OSError):
                plans[store.scope] = plan_render(workspace, store.scope, thorough=False)
    return plans


def hand_edits_in(plans: Mapping[Scope, Plan]) -> dict[str, Entry]:
    return {key: edit for plan in plans.values() for key, edit in plan.unrecorded.items()}


def look_for_arrivals(workspace: Workspace) -> dict[str, Entry]:
    from curator_tui.sources.arrivals import Arrivals

    return Arrivals(workspace).look()
