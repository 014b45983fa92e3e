"""`curator.sources`: import, follow, export and harvest, and removing memory at its source."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import Rewrite, bytes_or_none, rewrite_files
from curator_tui.model import times
from curator_tui.model.names import Scope
from curator_tui.review import memory_files
from curator_tui.review.receipts import Receipt

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator
    from curator_tui.api.reading import Ref
    from curator_tui.harvest.proposal import Proposal
    from curator_tui.harvest.run import Harvest
    from curator_tui.harvest.wording import Worded, WordingRequest
    from curator_tui.model.entry import Entry
    from curator_tui.sources.catalog import FoundSource
    from curator_tui.sources.follow.following import FollowResult
    from curator_tui.sources.follow.proposing import Checkout
    from curator_tui.sources.follow.upstream import Upstream
    from curator_tui.sources.importer import ImportReport
    from curator_tui.sources.records import ExportReport

FILE_FORMATS = ("jsonl", "tinydb")
TOOL_FORMATS = ("agent-qa", "beads")
_CENTURY = timedelta(days=36500).total_seconds()

PathName = str | os.PathLike[str]


class ImportResult(NamedTuple):
    """What an import did."""

    report: ImportReport
    read: list[FoundSource]
    skipped: list[FoundSource]
    """Private memory that was not let into the committed store."""
    receipt: Receipt
    """For `undo`. It lists no entries, as there can be very many."""

    def to_dict(self) -> dict[str, object]:
        sources = [{"name": found.source.name, "path": str(found.path)} for found in self.read]
        return self.report.to_dict() | {"sources": sources}


class HarvestResult(NamedTuple):
    """What a harvest proposed."""

    proposals: list[Proposal]
    problems: list[str]
    """Why some transcripts could not be read."""
    what_was_read: str
    outcome: str
    """A sentence on what was added. Empty if there was no transcript."""
    receipt: Receipt


class SourceOperations:
    """The methods of `curator.sources`."""

    def __init__(self, curator: Curator) -> None:
        self._curator, self._workspace = curator, curator.workspace

    # Import

    def find(self, path: PathName | None = None) -> list[FoundSource]:
        """The memory of other tools at a path, or else all that this repo has."""
        from curator_tui.sources import catalog

        if not path:
            return catalog.find_sources(self._workspace)
        found = catalog.recognise(self._curator.path(path))
        return catalog.with_privacy(self._workspace.root, found)

    def import_from(
        self,
        source: PathName | list[FoundSource] | None = None,
        *,
        scope: Scope = "project",
        project: str | None = None,
        yes: bool = False,
        if_private: Callable[[FoundSource], Scope | None] = lambda _: None,
    ) -> ImportResult:
        """Import what is at a path, what `find` gave, or else all that this repo has.

        Private memory enters the committed store only with `yes`. Without it, `if_private` names
        the store for each such source, or None to skip it.
        """
        from curator_tui.sources.catalog import import_each

        workspace = self._curator.current()
        needs_consent = workspace.store(scope) is workspace.project and not yes
        bound = [
            (found, if_private(found) if found.private and needs_consent else scope)
            for found in (source if isinstance(source, list) else self.find(source))
        ]
        report, changes = import_each(workspace, bound, workspace.progress, project=project)
        read, skipped = [f for f, to in bound if to], [f for f, to in bound if not to]
        return ImportResult(report, read, skipped, Receipt([], changes))

    # Follow

    def follow(
        self,
        source: PathName | None = None,
        *,
        tags: Sequence[str] | None = None,
        ref: str | None = None,
        yes: bool = False,
    ) -> list[FollowResult]:
        """Take another repo's approved rules, and its later changes, as proposals.

        Without a source, all that are followed are read again, and a failure is in its result.
        Those that `not_yet_contacted` lists are then skipped, unless `yes` is set.
        """
        from curator_tui.sources.follow import following

        workspace = self._curator.current()
        if source is not None:
            chosen = [tags] if isinstance(tags, str) else tags
            return [following.follow(workspace, os.fspath(source), chosen, ref)]
        if tags is not None or ref is not None:
            raise CuratorError("Name the source that the tag or the ref is for.")
        return following.update_all(workspace, yes=yes)

    def followed(self) -> list[Upstream]:
        from curator_tui.sources.follow.following import followed

        return followed(self._curator.current())

    def not_yet_contacted(self) -> list[Upstream]:
        """The sources that came with the store. Show them before passing `yes` to `follow`."""
        from curator_tui.sources.follow.following import not_yet_contacted

        return not_yet_contacted(self._curator.current())

    def unfollow(self, source: PathName) -> Receipt:
        """Approved rules stay. The receipt holds the proposals that left the inbox."""
        from curator_tui.sources.follow.following import stop_following

        return stop_following(self._curator.current(), os.fspath(source))

    def checkouts(self, entry: Ref) -> list[Checkout]:
        """The sources on this machine that an entry can be proposed to."""
        from curator_tui.sources.follow.proposing import checkouts_for

        return checkouts_for(self._workspace, self._curator.get(entry))

    def propose_to_source(
        self, entry: Ref, source: PathName | Checkout | None = None
    ) -> tuple[Entry, Checkout]:
        """Propose a rule, or its rewording or retirement, in a followed source's working copy."""
        from curator_tui.sources.follow import proposing

        workspace, seen = self._curator.current(), self._curator.get(entry)
        if not isinstance(source, proposing.Checkout):
            source = proposing.checkout_for(workspace, seen, os.fspath(source) if source else None)
        return proposing.propose(workspace, seen, source), source

    # Export

    def export(
        self, kind: str, path: PathName | None = None, *, scope: Scope = "project"
    ) -> ExportReport:
        """Write entries to a file of `FILE_FORMATS`, or send them to a tool of `TOOL_FORMATS`."""
        from curator_tui.sources import agent_qa, beads_export
        from curator_tui.sources.records import ExportReport
        from curator_tui.store.store import EVERYTHING

        workspace, place = self._curator.current(), self._curator.path(path) if path else None
        if kind in TOOL_FORMATS:
            send = beads_export.export if kind == "beads" else agent_qa.export
            return send(workspace, scope, place)
        lines = self.export_lines(kind, scope=scope)
        if place is None:
            raise CuratorError(f"Give the path of the {kind} file to write.")
        rewrite_files([Rewrite(place, bytes_or_none(place), "".join(lines).encode())])
        return ExportReport(written=workspace.store(scope).count(EVERYTHING))

    def export_lines(self, kind: str, *, scope: Scope = "project") -> Iterator[str]:
        """The text that `export` would write to a file."""
        from curator_tui.sources import exchange

        if kind not in FILE_FORMATS:
            formats = ", ".join((*FILE_FORMATS, *TOOL_FORMATS))
            raise CuratorError(f"Unknown format '{kind}'. Choose from {formats}.")
        store = self._curator.current().store(scope)
        return exchange.jsonl_lines(store) if kind == "jsonl" else exchange.tinydb_lines(store)

    # Harvest

    def harvest(
        self,
        path: PathName | None = None,
        *,
        agent: str | None = None,
        since: str | None = None,
        limit: int = 10,
        dry_run: bool = False,
        timeout: float = 180,
    ) -> HarvestResult:
        """Propose what the agents' transcripts show.

        With `agent`, the person's turns are sent to it for wording, without asking.
        """
        transcripts = self.read_transcripts(path, agent=agent, since=since, dry_run=dry_run)
        worded = None
        if agent and not dry_run and (request := self.wording_request(transcripts, limit)).groups:
            worded = self.ask_for_wording(agent, transcripts, request, timeout).proposals
        return self.propose(transcripts, limit, worded)

    def read_transcripts(
        self,
        path: PathName | None = None,
        *,
        agent: str | None = None,
        since: str | None = None,
        dry_run: bool = False,
    ) -> Harvest:
        """The first step of a harvest. It fails early if `agent` is not installed."""
        from curator_tui.audit import programs
        from curator_tui.harvest.run import Harvest

        if agent:
            programs.executable(agent)
        age = None
        if since is not None:
            age = timedelta(seconds=min(times.parse_duration(since), _CENTURY))
        place = self._curator.path(os.path.expanduser(path)) if path else None
        workspace = self._curator.current()
        return Harvest(workspace, place, age=age, dry_run=dry_run, progress=workspace.progress)

    def wording_request(self, transcripts: Harvest, limit: int) -> WordingRequest:
        """What an agent would be sent."""
        from curator_tui.harvest.wording import request_for

        return request_for(transcripts.groups, limit)

    def ask_for_wording(
        self, agent: str, transcripts: Harvest, request: WordingRequest, timeout: float
    ) -> Worded:
        """Run the agent on the request, and keep the proposals whose quotations are real."""
        from curator_tui.harvest.wording import ask_for_wording

        return ask_for_wording(agent, request, transcripts.rules, timeout)

    def propose(
        self, transcripts: Harvest, limit: int, worded: Sequence[Proposal] | None = None
    ) -> HarvestResult:
        """The last step of a harvest: put the best proposals in the private inbox."""
        proposals = transcripts.finish(limit, worded)
        added = filter(None, (self._workspace.get(proposal.id) for proposal in proposals))
        return HarvestResult(
            proposals,
            transcripts.problems,
            transcripts.what_was_read(),
            transcripts.outcome() if transcripts.tally.transcripts else "",
            Receipt(list(added), transcripts.changes),
        )

    # Agents' own memory files

    def plan_removal(self, *entries: Ref) -> memory_files.Removal | None:
        """How to remove retired entries from the memory files or the tool that they came from.

        A verdict does not reach an agent that gets them from there. None if nothing holds them.
        """
        seen = self._curator.get_all(entries)
        if not any(map(memory_files.may_be_in_a_file, seen)):
            return None
        from curator_tui.sources.removal import plan_removal

        return plan_removal(self._workspace, seen)

    def remove(self, removal: memory_files.Removal) -> Receipt:
        """Carry out a planned removal. `undo` puts the text back."""
        return memory_files.remove(self._curator.current(), removal)
