"""`Curator`: writing entries and giving verdicts, and the way to the other operations."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from curator_tui.api.reading import CuratorReader, Ref
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import LaneName, Scope
from curator_tui.progress import reporting

if TYPE_CHECKING:
    from curator_tui.api.files import FileOperations
    from curator_tui.api.rounds import RoundOperations
    from curator_tui.api.sources import SourceOperations
    from curator_tui.api.upkeep import UpkeepOperations
    from curator_tui.checks.findings import Finding
    from curator_tui.recall.hook_event import HookEvent
    from curator_tui.recall.recall import Recall
    from curator_tui.review.receipts import Changes, Receipt


class RenderResult(NamedTuple):
    """What a render did, or would do."""

    diffs: dict[str, str]
    """By file, a unified diff of what was, or would be, written."""
    held: dict[str, str]
    """By file, why it needs a person's attention."""
    warnings: list[str]


class Curator(CuratorReader):
    """An open repo. The commands, the app and the MCP server do everything through it."""

    @cached_property
    def files(self) -> FileOperations:
        from curator_tui.api.files import FileOperations

        return FileOperations(self)

    @cached_property
    def rounds(self) -> RoundOperations:
        from curator_tui.api.rounds import RoundOperations

        return RoundOperations(self)

    @cached_property
    def sources(self) -> SourceOperations:
        from curator_tui.api.sources import SourceOperations

        return SourceOperations(self)

    @cached_property
    def upkeep(self) -> UpkeepOperations:
        from curator_tui.api.upkeep import UpkeepOperations

        return UpkeepOperations(self)

    # Writing

    def allowing_secrets(self) -> contextlib.AbstractContextManager[None]:
        """Within this block, text that only looks like a credential is stored."""
        return self.workspace.allowing_secrets()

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

        old = None if supersedes is None else self.get(supersedes)
        declared, given = lane_named(lane), {"text": text, **fields}
        workspace = self.current()
        return write(workspace, declared, given, scope=scope, approve=approve, supersedes=old).entry

    def add_to_thread(
        self, thread_id: str, /, text: str, *, handoff: str | None = None, **fields: object
    ) -> Receipt:
        """Record progress. Unlike other notes, it does not come to the inbox.

        `handoff` replaces the thread's account of where the work stands.
        """
        from curator_tui.review.threads import add_progress

        workspace = self.current()
        thread = workspace.find_thread(thread_id)
        return add_progress(workspace, thread, {"text": text, **fields}, handoff)

    def link_threads(self, thread_id: str, other_id: str, kind: str = "relates_to") -> Receipt:
        """`kind` is blocked_by, relates_to, spawned_from or subsumes."""
        from curator_tui.review.threads import find_in_any_checkout, link

        thread, other = (find_in_any_checkout(self.current(), one) for one in (thread_id, other_id))
        return link(self.workspace, thread, other, kind)

    def unlink_threads(self, thread_id: str, other_id: str) -> Receipt:
        from curator_tui.review.threads import find_in_any_checkout, unlink

        thread, other = (find_in_any_checkout(self.current(), one) for one in (thread_id, other_id))
        return unlink(self.workspace, thread, other)

    def close_thread(self, thread_id: str, *, why: str | None = None) -> Receipt:
        """Resolve a thread, which ends its pins. An agent may close only one that it opened."""
        from curator_tui.review.threads import close

        return close(self.workspace, self.current().find_thread(thread_id), why)

    # Giving entries to agents

    def take_verdicts(self) -> None:
        """Take in the answers and verdicts that other worktrees have for this branch.

        Whatever speaks to an agent calls this first.
        """
        self.current().take_verdicts()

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
        top_k: int | None = None,
        budget: int | None = None,
        run: str | None = None,
        step: int = 0,
        count: bool = False,
        user: str | None = None,
        own: bool = False,
    ) -> Recall:
        """What an agent is told for a task.

        `count` records that it was served. `run` and `step` record it for `rounds.finish_run`.
        """
        from curator_tui.recall.recall import DEFAULT_TOP_K, RecallRequest, recall

        top_k = DEFAULT_TOP_K if top_k is None else top_k
        if own and not (agent := agent or self.agent):
            cause = "Say whose outcomes and heuristics to keep."
            raise CuratorError(f"{cause} Add --agent.", without_flags=f"{cause} Add agent.")
        context = (thread, issue, agent, session, product, suite, position, test)
        self.take_verdicts()
        found = recall(
            self.workspace, RecallRequest(task, *context, top_k, budget, user=user, own=own)
        )
        if count:
            from curator_tui.recall.usage import count_served

            count_served(self.workspace, (pick.visible for pick in found.picks))
        if run is not None:
            from curator_tui.review.runs import record_served

            record_served(self.workspace, run, step, found.entries)
        return found

    def answer_hook(self, event: HookEvent, context: Mapping[str, str]) -> Recall:
        """What an agent is told at an event of its hook. It is recorded, so it is told once."""
        from curator_tui.recall.conversation import answer_event

        return answer_event(self.current(), event, context)

    def render(
        self,
        *,
        scope: Scope | Literal["both"] = "project",
        dry_run: bool = False,
        accept_edits: bool = False,
    ) -> RenderResult:
        """`files.accept_edits`, `files.plan_render` and `files.publish` in one call."""
        if accept_edits and not dry_run:
            self.files.accept_edits(scope=scope)
        plans = [rendering.plan for rendering in self.files.plan_render(scope=scope)]
        if not dry_run:
            self.files.publish(*plans)
        return RenderResult(
            {file.name: file.diff() for plan in plans for file in plan.changes},
            {name: why for plan in plans for name, why in plan.held.items()},
            [warning for plan in plans for warning in plan.warnings],
        )

    # Verdicts

    def approve(
        self, *entries: Ref, place: str | None = None, near_similar: bool = False
    ) -> Receipt:
        """Accept proposals, or bring retired entries back.

        `place`, as FILE#SECTION, says where to render them. Without it they go under their lane's
        heading, or with `near_similar` to the section whose entries are most like them.
        """
        from curator_tui.review.verdicts import Landing, approve

        workspace, seen = self.workspace, self.get_all(entries)
        landings = {}
        if place is not None:
            from curator_tui.review.tree_edits import check_place

            for scope in {"project" if entry.is_harvested else entry.scope for entry in seen}:
                check_place(workspace, scope, place)
            landings = {entry.id: Landing(place) for entry in seen}
        elif near_similar:
            from curator_tui.recall.landing import suggested_landing

            for entry in reporting(workspace.progress, "Placing", seen):
                is_new = entry.is_proposed and not entry.is_correction
                if is_new and (landing := suggested_landing(workspace, entry)):
                    landings[entry.id] = landing
        return approve(workspace, seen, landings)

    def reject(
        self, *entries: Ref, why: str | None = None, covered_by: Ref | None = None
    ) -> Receipt:
        """`covered_by` is an entry that says the same already. Their writers are told of it."""
        from curator_tui.review.verdicts import reject_as_covered, retire

        seen = self.get_all(entries)
        if covered_by is None:
            return retire(self.workspace, "reject", seen, why)
        return reject_as_covered(self.workspace, seen, self.get(covered_by), why)

    def deprecate(
        self, *entries: Ref, why: str | None = None, item: str | int | None = None
    ) -> Receipt:
        """With `item`, only that item of the entry's list or table goes."""
        from curator_tui.review.verdicts import change_item, retire

        seen = self.get_all(entries)
        if item is None:
            return retire(self.workspace, "deprecate", seen, why)
        if len(seen) != 1:
            raise CuratorError("An item belongs to one entry. Name only that one.")
        return change_item(self.workspace, seen[0], item, why=why)

    def resolve(self, *entries: Ref, why: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import retire

        return retire(self.workspace, "resolve", self.get_all(entries), why)

    def snooze(self, *entries: Ref, until: str = "7d") -> Receipt:
        from curator_tui.review.verdicts import snooze

        return snooze(self.workspace, self.get_all(entries), until)

    def confirm(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import confirm_or_contradict

        return confirm_or_contradict(self.workspace, "confirm", self.get_all(entries))

    def contradict(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import confirm_or_contradict

        return confirm_or_contradict(self.workspace, "contradict", self.get_all(entries))

    def share(self, *entries: Ref) -> Receipt:
        from curator_tui.review.verdicts import share

        return share(self.workspace, self.get_all(entries))

    def pin(self, *entries: Ref, **fields: object) -> Receipt:
        """The receipt holds the new pins. The field `on` is required."""
        from curator_tui.review.writes import pin_entries

        return pin_entries(self.workspace, self.get_all(entries), fields)

    def answer(self, note: Ref, text: str, **fields: object) -> Receipt:
        from curator_tui.review.writes import answer

        return answer(self.workspace, self.get(note), {"text": text, **fields})

    def edit(self, entry: Ref, /, *, item: str | int | None = None, **fields: object) -> Receipt:
        """With `item`, the `text` is that of one item of the entry's list or table."""
        from curator_tui.review.verdicts import change_item, edit

        if item is None:
            return edit(self.workspace, self.get(entry), fields)
        if fields.keys() != {"text"}:
            raise CuratorError("An item has only its text. Give that, and nothing else.")
        return change_item(self.workspace, self.get(entry), item, fields["text"])

    def supersede(
        self, entry: Ref, /, text: str, *, approve: bool = True, **fields: object
    ) -> Receipt:
        """Replace an entry with a new one, which the receipt holds."""
        from curator_tui.review.writes import supersede

        return supersede(self.workspace, self.get(entry), {"text": text, **fields}, approve=approve)

    def supersede_with(
        self, entry: Ref, successor: Ref, *, why: str | None = None, item: str | int | None = None
    ) -> Receipt:
        """Replace an entry with one that exists already, and approve that.

        Of a list or a table it replaces the `item`: by default the closest, and with "all" each.
        """
        from curator_tui.review.verdicts import supersede_with

        old, new = self.get_all([entry, successor])
        return supersede_with(self.workspace, old, new, why, item)

    def move(
        self,
        entry: Ref | Sequence[Ref],
        /,
        lane: LaneName | None = None,
        *,
        scope: Scope | None = None,
        approve: bool | Literal["if active"] = False,
        **fields: object,
    ) -> Receipt:
        """File entries under another lane, or in another store, where they get new ids.

        With `approve="if active"`, a note becomes an approved rule but a proposal stays one.
        """
        from curator_tui.review.moves import move, move_to_scope

        seen = self.get_all([entry] if isinstance(entry, (str, Entry)) else entry)
        if approve == "if active":
            approve = all(one.is_active for one in seen)
        if scope and not (lane or fields):
            return move_to_scope(self.workspace, seen, scope, approve=approve)
        if scope or not lane:
            raise CuratorError("Give either a lane with its fields, or a scope.")
        return move(self.workspace, seen, lane_named(lane), fields, approve=approve)

    def promote(
        self,
        comment: Ref,
        /,
        lane: LaneName | None = None,
        *,
        approve: bool = False,
        **fields: object,
    ) -> Receipt:
        """Make a decision, fact or anti-pattern of a comment. Its kind suggests the lane."""
        from curator_tui.review import writes

        seen = self.get(comment)
        target = lane_named(lane) if lane else writes.suggested_lane(seen)
        return writes.promote(self.workspace, seen, target, fields, approve=approve)

    def settle(self, entry: Ref, *, keep: str | None = None) -> Receipt:
        from curator_tui.review.verdicts import settle

        return settle(self.workspace, self.get(entry), keep)

    # Answers to findings

    def dismiss(
        self, entry: Ref, *, checks: Sequence[str] = (), findings: Sequence[Finding] | None = None
    ) -> Receipt:
        """Hide an entry's findings until it changes: these, or all that these checks have."""
        from curator_tui.inbox.fixes import dismiss

        seen = self.get(entry)
        chosen = [
            finding
            for finding in (self.lint() if findings is None else findings)
            if any(about and about.id == seen.id for about in (finding.entry, *finding.related))
            and (not checks or finding.check in checks)
        ]
        if not chosen:
            raise CuratorError(f"{seen.short_id} has no such finding. See `curator lint`.")
        return dismiss(self.workspace, seen, chosen)

    def fix(self, entry: Ref, finding: Finding) -> Receipt:
        """Apply the fix that a finding offers."""
        from curator_tui.inbox.fixes import apply_fix

        return apply_fix(self.workspace, self.get(entry), finding)

    def keep(self, entry: Ref, *, instead_of: Ref, item: str | int | None = None) -> Receipt:
        """Of two that repeat or contradict each other, approve one and retire the other."""
        from curator_tui.inbox.fixes import keep_one

        kept, dropped = self.get_all([entry, instead_of])
        return keep_one(self.workspace, kept, dropped, item)

    def merge(self, first: Ref, second: Ref, /, text: str, **fields: object) -> Receipt:
        """Replace two entries with a new one, in the lane of the first."""
        from curator_tui.inbox.fixes import merge

        one, other = self.get_all([first, second])
        return merge(self.workspace, one, other, {"text": text, **fields})

    # Taking back

    def undo(self, change: Receipt | Changes | str | None = None) -> Receipt:
        """Take back an action, the change with this id, or else your own last change."""
        from curator_tui.review.undo import undo

        return undo(self.workspace, self._changes(change))

    def redo(self, change: Receipt | Changes | str) -> Receipt:
        """Bring back an action or a change that was undone."""
        from curator_tui.review.undo import redo

        return redo(self.workspace, self._changes(change))

    def _changes(self, change: Receipt | Changes | str | None) -> Changes:
        from curator_tui.review.undo import changes_named

        workspace = self.current()
        if change is None or isinstance(change, str):
            return changes_named(workspace, change)
        return change if isinstance(change, dict) else change.changes
