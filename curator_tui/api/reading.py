"""The half of `Curator` that opens a repo and reads its entries."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from curator_tui.errors import CuratorError
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, Note, Thread, lane_named
from curator_tui.model.names import LIVE, ON_RECORD, STATUSES, LaneName, Scope
from curator_tui.progress import Progress
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from tinydb.queries import QueryLike
    from tinydb.table import Table

    from curator_tui.checks.findings import Finding
    from curator_tui.inbox.groups import Group
    from curator_tui.inbox.lookalikes import Lookalike
    from curator_tui.inbox.reasons import InboxItem
    from curator_tui.overview.diagnosis import Overview
    from curator_tui.recall.search.guides import Guide
    from curator_tui.recall.similar import Similar
    from curator_tui.recall.usage import Usage
    from curator_tui.review.coverage import Repeats
    from curator_tui.review.threads import Linked

Ref = str | Entry
"""An id or its unique start. An `Entry` also asks that it has not changed since it was read."""


class CuratorReader:
    """An open repo, with the operations that only look. `Curator` adds those that write."""

    def __init__(self, workspace: Workspace, *, refresh: bool = False) -> None:
        """Scripts use `Curator.open`. With `refresh`, each call first looks for new changes."""
        self.workspace = workspace
        self._refreshes = refresh

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".", *, actor: str | None = None) -> Self:
        """Open the repo that holds `path`, with your own store. Nothing is made until a write."""
        if not Path(path).is_dir():
            raise CuratorError(f"{path} is not a folder.")
        return cls(Workspace(Path(path), actor=actor), refresh=True)

    def reopen(
        self, *, via: str | None = None, as_person: bool = False, progress: Progress | None = None
    ) -> Self:
        """The same repo with database connections of its own, for use in another thread."""
        workspace = self.workspace.reopen(via=via, as_person=as_person, progress=progress)
        return type(self)(workspace, refresh=self._refreshes)

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def current(self) -> Workspace:
        """The workspace. With `refresh`, it first takes in what other processes have written."""
        if self._refreshes:
            self.workspace.refresh()
        return self.workspace

    @property
    def agent(self) -> str | None:
        """The name of the agent that is acting, or None for a person."""
        return self.workspace.agent

    @property
    def root(self) -> Path:
        return self.workspace.root

    def notices(self) -> list[str]:
        """What writes have done to a store since the last call, such as raising its format."""
        found = [notice for store in self.workspace.all_stores for notice in store.notices]
        for store in self.workspace.all_stores:
            store.notices.clear()
        return found

    def warnings(self) -> list[str]:
        """What is wrong with the stores, but need not stop a command."""
        workspace = self.current()
        found = list(workspace.warnings())
        if not workspace.project.exists:
            from curator_tui.store.repo_tools import why_left_out

            if why_left_out(workspace.project.folder):
                found.append(
                    "The project's store is outside this sparse checkout. See `curator doctor`."
                )
        return found

    def path(self, given: str | os.PathLike[str]) -> Path:
        """A path as the caller meant it: a relative one starts at the folder that was opened."""
        start = self.workspace.start
        return Path(given) if start == Path.cwd() else start / given

    # By id

    def get(self, entry: Ref) -> Entry:
        return self.get_all([entry])[0]

    def get_all(self, entries: Sequence[Ref]) -> list[Entry]:
        """Resolve ids. Every front end does it here, so any id that the inbox shows will do."""
        workspace = self.current()

        @cache
        def unrecorded() -> list[Entry]:
            from curator_tui.inbox.unrecorded import look_for_unrecorded

            return look_for_unrecorded(workspace).entries()

        return [workspace.find(e, unrecorded) if isinstance(e, str) else e for e in entries]

    def starting_with(self, typed: str, limit: int) -> list[Entry]:
        """For completing an id: the entries that start so, or the newest if nothing is typed."""
        return [
            entry
            for store in self.current().stores
            for entry in (
                store.starting_with(typed.lower(), limit)
                if typed
                else store.page(Slice(), 0, limit)
            )
        ]

    def show(self, entry_id: str) -> Entry | Guide:
        """The entry, or the built-in guide, that a search result's id stands for."""
        from curator_tui.recall.search.guides import guide

        return guide(entry_id) or self.get(entry_id)

    def chain(self, entry: Ref) -> list[Entry]:
        """The entry with those that it replaced and those that replaced it, oldest first."""
        from curator_tui.review.succession import chain

        found = self.get(entry)
        return chain(found, self.workspace.store(found.scope))

    def similar(self, entry: Ref) -> list[Similar]:
        """The entries closest to it. Duplicates and conflicts come first."""
        from curator_tui.recall.similar import similar

        return similar(self.workspace, self.get(entry))

    def lookalike(self, entry: Ref) -> Lookalike | None:
        """The rejected or waiting entry that a proposal resembles."""
        from curator_tui.inbox.lookalikes import lookalikes

        found = self.get(entry)
        is_asked = found.is_proposed and not found.is_placeholder
        return lookalikes(self.workspace, [found] * is_asked).get(found.id)

    def disputed(self, note: Ref) -> Similar | None:
        """The entry that a note is about. For a dispute that names none, the closest rule."""
        found = self.get(note)
        if not (Note.about.of(found) or Note.kind.of(found) == "dispute"):
            return None
        from curator_tui.recall.similar import disputed

        return disputed(self.workspace, found)

    def repeats(self) -> dict[str, Repeats]:
        """By id, how often an entry was proposed again, and how often you had to repeat it."""
        from curator_tui.review.coverage import repeats

        return repeats(self.current())

    def last_audited(self, entry: Ref) -> str | None:
        """The time at which an audit of its present wording was last answered."""
        workspace = self.current()
        if not workspace.project.history.changes(verb="audit", limit=1):
            return None  # Most repos have none, and can do without the imports.
        from curator_tui.audit.intake import audited
        from curator_tui.audit.statements import last_audited

        return last_audited(self.get(entry), audited(workspace))

    # Listing

    def table(self, lane: LaneName) -> Table:
        """A lane of every store, in every status, as a read-only TinyDB table."""
        from curator_tui.store.tables import LaneTable

        stores = self.workspace.all_stores
        return LaneTable(stores, lane_named(lane).name, refresh=self._refreshes)

    def entries(self, query: QueryLike, lanes: Sequence[LaneName] = ()) -> list[Entry]:
        """What a TinyDB query finds in the tables of these lanes, or of all, store by store."""
        from curator_tui.store.tables import select

        names = [lane_named(lane).name for lane in lanes or LANES]
        return [entry for store in self.current().stores for entry in select(store, names, query)]

    def list_entries(
        self,
        lane: LaneName | None = None,
        *,
        everything: bool = False,
        tags: Sequence[str] = (),
        actor: str | None = None,
        scope: Scope | None = None,
    ) -> list[Entry]:
        """Proposed and active entries. `everything` adds the retired and the ended ones."""
        from tinydb import where

        from curator_tui.review.pins import on_merged_branches
        from curator_tui.text.filters import Condition

        query = where("status").one_of(list(STATUSES if everything else LIVE))
        for tag in tags:
            query &= where("tags").test(Condition("tag", (tag.casefold(),)).holds)
        if actor:
            by_actor = Condition("actor", (actor.casefold(),))
            query &= where("actor").test(lambda name: by_actor.holds([str(name)]))
        if scope:
            query &= where("scope") == self.workspace.store(scope).scope
        found = self.entries(query, [] if lane is None else [lane])
        over = set() if everything else set(on_merged_branches(self.workspace, found))
        return [entry for entry in found if entry not in over]

    def usage(self, entries: Sequence[Entry]) -> dict[str, Usage]:
        """By id, how often each was served to an agent on this machine."""
        from curator_tui.recall.usage import Usage, usage

        counted = usage(self.workspace)
        return {entry.id: counted.get(entry.id, Usage()) for entry in entries}

    def search(
        self, query: str, *, limit: int = 10, everything: bool = False, count: bool = False
    ) -> list[Entry | Guide]:
        """The best matches. `count` records that an agent was served them."""
        from curator_tui.recall.search.engine import search

        found = search(self.current(), query, limit, everything=everything)
        if count:
            from curator_tui.recall.usage import count_served

            entries = (match for match in found if isinstance(match, Entry))
            count_served(self.workspace, filter(None, map(self.visible, entries)))
        return found

    # What agents may see

    def visible(self, entry: Entry) -> visibility.Visible | None:
        """The entry as an agent that asks for it gets it, or None if it is withheld."""
        return visibility.on_request(entry, self.workspace.get)

    def pins(self) -> list[Entry]:
        """The pins that are in force."""
        return self._served(Slice(["pin"], ["active"]))

    def threads(self) -> list[Entry]:
        """The open threads that agents may see."""
        return self._served(Slice(["thread"], ["active"]))

    def thread(self, thread_id: str) -> tuple[Thread, list[Entry]]:
        """A thread, and those of its notes that agents may see."""
        thread = self.current().find_thread(thread_id)
        return thread, self._served(Slice(["note"], ON_RECORD, {"thread": [thread.id]}))

    def links(self, thread: Ref) -> list[Linked]:
        """The threads that a thread links to, and those that link to it."""
        from curator_tui.review.threads import links_of

        found = self.get(thread)
        return links_of(self.workspace, found) if isinstance(found, Thread) else []

    def _served(self, within: Slice) -> list[Entry]:
        from curator_tui.review.pins import ended

        workspace = self.current()
        found = workspace.entries(within)
        over = ended(workspace, found)
        return [e for e in found if e.id not in over and visibility.served(e, workspace.get)]

    # What waits for a person

    def overview(self) -> Overview:
        """What each agent loads, what needs a person, and what is unread. It writes nothing."""
        from curator_tui.overview.diagnosis import Examiner

        return Examiner(self.current()).whole()

    def inbox(self, *, checks: bool = True, limit: int | None = None) -> list[InboxItem]:
        """What waits for a person, most urgent first."""
        groups = self.inbox_groups(checks=checks)
        return list(islice((item for group in groups for item in group.items()), limit))

    def inbox_groups(self, *, checks: bool = True) -> list[Group]:
        """The same under its headings. A group loads its entries only as they are asked for."""
        from curator_tui.inbox.groups import whole_inbox

        return whole_inbox(self.current(), checks=checks)

    def lint(self, *, for_others: bool = False) -> list[Finding]:
        """What the checks find. A finding whose `check` is "hint" fails nothing.

        `for_others` leaves out the findings that quote a private entry.
        """
        from curator_tui.checks.linter import Linter
        from curator_tui.checks.loading_hints import loading_hints

        found = Linter(self.current()).run(progress=self.workspace.progress)
        refused = {finding.file for finding in found if finding.check == "cannot-load"}
        found += [h.finding() for h in loading_hints(self.root) if h.files[0] not in refused]
        return [finding for finding in found if not (for_others and finding.is_private)]
