"""`Curator`: the operations, for the front ends and for users' scripts. See docs/python.md.

Each method imports what it needs, as the commands that agents run must start quickly.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, lane_named
from curator_tui.model.names import LaneName, Scope
from curator_tui.review.receipts import Receipt
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from tinydb.queries import QueryLike
    from tinydb.table import Table

    from curator_tui.checks.findings import Finding
    from curator_tui.inbox.reasons import InboxItem
    from curator_tui.recall.recall import Recall
    from curator_tui.recall.search.guides import Guide

Ref = str | Entry
"""An id or its unique start. An `Entry` also asks that it has not changed since it was read."""


class RenderResult(NamedTuple):
    diffs: dict[str, str]
    """By file, a unified diff of what was, or would be, written."""
    held: dict[str, str]
    """By file, why it needs a person's attention."""
    warnings: list[str]


class Curator:
    def __init__(self, workspace: Workspace, *, refresh: bool = False) -> None:
        """Use `Curator.open`. The front ends decide for themselves when to look for changes."""
        self._workspace, self._refreshes = workspace, refresh

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".", *, actor: str | None = None) -> Self:
        """Open the repo that holds `path`, with your own store. Nothing is made until a write."""
        if not Path(path).is_dir():
            raise CuratorError(f"{path} is not a folder.")
        return cls(Workspace(Path(path), actor=actor), refresh=True)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self) -> Workspace:
        if self._refreshes:
            self._workspace.refresh()
            self._workspace.hand_edits, self._workspace.arrivals = {}, {}
        return self._workspace

    def _seen(self, *refs: Ref) -> list[Entry]:
        self._current()
        return [self._find(ref) if isinstance(ref, str) else ref for ref in refs]

    def _find(self, entry_id: str) -> Entry:
        """Hand edits and new memory are in the inbox before the store, so files are read too."""
        with contextlib.suppress(CuratorError):
            if (entry := self._workspace.find(entry_id)).status != "withdrawn":
                return entry
        from curator_tui.inbox.hand_edits import look_for_hand_edits
        from curator_tui.inbox.imports import look_for_arrivals

        look_for_hand_edits(self._workspace)
        look_for_arrivals(self._workspace)
        return self._workspace.find(entry_id)

    # Reading

    def get(self, entry_id: str) -> Entry:
        return self._seen(entry_id)[0]

    def table(self, lane: LaneName) -> Table:
        """A lane of every store, in every status, as a read-only TinyDB table."""
        from curator_tui.store.tables import LaneTable

        stores = self._workspace.all_stores
        return LaneTable(stores, lane_named(lane).name, refresh=self._refreshes)

    def entries(self, query: QueryLike, lanes: Sequence[LaneName] = ()) -> list[Entry]:
        """What a TinyDB query finds in the tables of these lanes, or of all, oldest first."""
        from curator_tui.store.tables import select

        names = [lane_named(lane).name for lane in lanes or LANES]
        return [entry for store in self._current().stores for entry in select(store, names, query)]

    def search(
        self, query: str, *, limit: int = 10, everything: bool = False
    ) -> list[Entry | Guide]:
        from curator_tui.recall.search.engine import search

        return search(self._current(), query, limit, everything=everything)

    def recall(
        self,
        task: str = "",
        *,
        thread: str | None = None,
        issue: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        product: str | None = None,
        suite: str | None = None,
        position: int | None = None,
        test: str | None = None,
        top_k: int = 12,
        budget: int | None = None,
    ) -> Recall:
        """What an agent is told for a task."""
        from curator_tui.recall.recall import Request, recall

        scope = (thread, issue, agent, session, product, suite, position, test)
        return recall(self._current(), Request(task, *scope, top_k, budget))

    def inbox(self, *, checks: bool = True, limit: int | None = None) -> list[InboxItem]:
        """What waits for a person, most urgent first."""
        from curator_tui.inbox.groups import whole_inbox

        groups = whole_inbox(self._current(), checks=checks)
        return list(islice((item for group in groups for item in group.items()), limit))

    def lint(self) -> list[Finding]:
        """Findings whose `check` is "hint" could not be proved, and fail nothing."""
        from curator_tui.checks.linter import Linter

        return Linter(self._current()).run(progress=self._workspace.project.cache.progress)

    # Writing

    def allowing_secrets(self) -> contextlib.AbstractContextManager[None]:
        """Within this block, text that only looks like a credential is stored."""
        return self._workspace.allowing_secrets()

    def write(
        self,
        lane: LaneName,
        text: str,
        *,
        approve: bool = False,
        scope: Scope = "project",
        supersedes: Ref | None = None,
        **fields: object,
    ) -> Entry:
        from curator_tui.review.writes import write

        old = None if supersedes is None else self._seen(supersedes)[0]
        declared, given = lane_named(lane), {"text": text, **fields}
        workspace = self._current()
        return write(workspace, declared, given, scope=scope, approve=approve, supersedes=old).entry

    def render(
        self, *, scope: Scope = "project", dry_run: bool = False, accept_edits: bool = False
    ) -> RenderResult:
        from curator_tui.instructions.render.run import render
        from curator_tui.review import documents

        if scope == "private":
            raise CuratorError(
                "Private entries are never rendered. Recall and the hook serve them."
            )
        if accept_edits and not dry_run:
            documents.accept_edits(self._current(), scope)
        plan = render(self._workspace, [scope], write=not dry_run)[0].plan
        return RenderResult({f.name: f.diff() for f in plan.changes}, plan.held, plan.warnings)

    # Verdicts

    def approve(self, *entries: Ref, place: str | None = None) -> Receipt:
        """`place` is FILE#SECTION: where to render them."""
        from curator_tui.review.verdicts import Landing, approve

        seen = self._seen(*entries)
        if place is None:
            return approve(self._workspace, seen)
        from curator_tui.review.follow_up import check_place

        for scope in {"project" if entry.is_harvested else entry.scope for entry in seen}:
            check_place(self._workspace, scope, place)
        return approve(self._workspace, seen, {entry.id: Landing(place) for entry in seen})

    def reject(self, *entries: Ref, why: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import retire

        return retire(self._workspace, "reject", self._seen(*entries), why)

    def deprecate(self, *entries: Ref, why: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import retire

        return retire(self._workspace, "deprecate", self._seen(*entries), why)

    def resolve(self, *entries: Ref, why: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import retire

        return retire(self._workspace, "resolve", self._seen(*entries), why)

    def snooze(self, *entries: Ref, until: str = "7d") -> Receipt:
        from curator_tui.review.verdicts import snooze

        return snooze(self._workspace, self._seen(*entries), until)

    def confirm(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import weigh

        return weigh(self._workspace, "confirm", self._seen(*entries))

    def contradict(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import weigh

        return weigh(self._workspace, "contradict", self._seen(*entries))

    def share(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import share

        return share(self._workspace, self._seen(*entries))

    def pin(self, *entries: Ref, **fields: object) -> Receipt:
        """The receipt holds the new pins. `on` is needed."""
        from curator_tui.review.pins import pin_entries

        return pin_entries(self._workspace, self._seen(*entries), fields)

    def answer(self, note: Ref, text: str, **fields: object) -> Receipt:
        from curator_tui.review.pins import answer

        return answer(self._workspace, self._seen(note)[0], {"text": text, **fields})

    def edit(self, entry: Ref, /, **fields: object) -> Receipt:
        from curator_tui.review.verdicts import edit

        return edit(self._workspace, self._seen(entry)[0], fields)

    def supersede(
        self, entry: Ref, /, text: str, *, approve: bool = True, **fields: object
    ) -> Receipt:
        """The receipt holds the successor."""
        from curator_tui.review.writes import supersede

        given = {"text": text, **fields}
        return supersede(self._workspace, self._seen(entry)[0], given, approve=approve)

    def move(
        self,
        entry: Ref | Sequence[Ref],
        lane: LaneName | None = None,
        /,
        *,
        scope: Scope | None = None,
        approve: bool = False,
        **fields: object,
    ) -> Receipt:
        """To another lane, or to another store. There the entry gets a new id."""
        from curator_tui.review.moves import move
        from curator_tui.review.scopes import move_to_scope

        seen = self._seen(entry) if isinstance(entry, (str, Entry)) else self._seen(*entry)
        if scope and not (lane or fields):
            return move_to_scope(self._workspace, seen, scope, approve=approve)
        if scope or not lane:
            raise CuratorError("Give either a lane with its fields, or a scope.")
        return move(self._workspace, seen, lane_named(lane), fields, approve=approve)

    def settle(self, entry: Ref, *, keep: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import settle

        return settle(self._workspace, self._seen(entry)[0], keep)

    def undo(self, change: Receipt | str | None = None) -> Receipt:
        """Take back an action, the change with this id, or else your own last change."""
        from curator_tui.review.undo import changes_named, undo

        workspace = self._current()
        if isinstance(change, Receipt):
            return undo(workspace, change.changes)
        return undo(workspace, changes_named(workspace, change))
