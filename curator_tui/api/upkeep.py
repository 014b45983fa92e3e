"""`curator.upkeep`: the health of the stores, agents' connections, guards and lint's baseline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from curator_tui.errors import CuratorError
from curator_tui.model.names import Scope
from curator_tui.model.settings import Settings

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator
    from curator_tui.api.reading import Ref
    from curator_tui.checks.findings import Finding
    from curator_tui.guards.enforcing import GuardIndex
    from curator_tui.harvest.replay import CallHistory
    from curator_tui.instructions.connect.plan import ConnectionPlan
    from curator_tui.model.guard import Guard
    from curator_tui.recall.usage import Stop
    from curator_tui.review.receipts import Receipt
    from curator_tui.store.rewriting import Compaction
    from curator_tui.upkeep.doctor import Diagnosis
    from curator_tui.upkeep.purge import Purge


class UpkeepOperations:
    """The methods of `curator.upkeep`."""

    def __init__(self, curator: Curator) -> None:
        self._curator, self._workspace = curator, curator.workspace

    # The stores

    def doctor(self) -> list[Diagnosis]:
        """Check the stores and the connected agents, and fix what is safe to fix."""
        from curator_tui.upkeep.doctor import examine

        return examine(self._curator.current())

    def prepare_for_commit(self) -> list[Diagnosis]:
        """The part of `doctor` that checks whether the project's store can be committed."""
        from curator_tui.upkeep.doctor import in_the_repo

        return list(in_the_repo(self._workspace))

    def compact(self, *, scope: Scope = "project", older_than: int = 0) -> Compaction:
        """Pack the change files that are at least so many days old into a few."""
        from curator_tui.store.rewriting import compact

        return compact(self._curator.current(), scope, older_than, self._workspace.progress)

    def purge(self, entry: Ref) -> Purge:
        """Remove an entry's text for good. This cannot be undone."""
        from curator_tui.upkeep.purge import purge

        seen = self._curator.get(entry)
        if seen.is_unrecorded:
            raise CuratorError(
                f"{seen.short_id} is not in a store, only in the file where it was written."
                " Delete it there."
            )
        return purge(self._workspace, seen)

    # Guards

    def guard(self, entry: Ref, /, *, remove: bool = False, **flags: object) -> Receipt:
        """Attach a guard to an approved rule, or lift it. The keywords are the command's flags.

        For an agent, the receipt holds an offer that waits in the inbox.
        """
        from curator_tui.review.guards import attach, rule_of

        seen = self._curator.get(entry)
        guard = None if remove else self.draft_guard(seen, **flags)
        return attach(self._workspace, rule_of(seen, self._workspace.get) or seen, guard)

    def draft_guard(self, entry: Ref, /, **flags: object) -> Guard:
        """The guard that `guard` would attach. Without patterns, it is filled in if it can be."""
        from curator_tui.guards.suggestion import drafted_guard

        return drafted_guard(self._curator.get(entry), flags, self._curator.workspace.root)

    def past_calls(self) -> CallHistory:
        """The tool calls in this repo's recent transcripts. Its `replay` tries a guard on them."""
        from curator_tui.harvest.run import past_calls

        return past_calls(self._workspace)

    def stops(self, entry: Ref) -> list[Stop]:
        """The calls that a rule's guard has refused on this machine, newest first."""
        from curator_tui.recall.usage import stops

        return stops(self._workspace).get(self._curator.get(entry).id, [])

    def guard_gaps(self) -> list[str]:
        """A sentence for each reason why an agent here would not be stopped."""
        from curator_tui.instructions.connect.plan import guard_gaps

        return list(guard_gaps(self._workspace))

    def index_guards(self) -> GuardIndex:
        """Rebuild the small file from which the hook reads the guards that are in force."""
        from curator_tui.guards.enforcing import build_index

        return build_index(self._workspace)

    # Agents

    def connect(
        self,
        *agents: str,
        local: bool = False,
        remove: bool = False,
        refuse_verdicts: bool = False,
        dry_run: bool = False,
    ) -> ConnectionPlan:
        """Give agents Curator's MCP server and hooks, or with `remove` take them away."""
        from curator_tui.instructions.connect.plan import CONNECTABLE, plan_connection

        for name in agents:
            if name not in CONNECTABLE:
                known = ", ".join(CONNECTABLE)
                raise CuratorError(f"Cannot connect '{name}'. Choose from {known}.")
        plan = plan_connection(
            self._curator.current(),
            *(CONNECTABLE[name] for name in agents),
            remove=remove,
            local=local,
            refuse_verdicts=refuse_verdicts,
        )
        if not dry_run:
            self.apply_connection(plan)
        return plan

    def apply_connection(self, plan: ConnectionPlan) -> None:
        """Write what a dry run of `connect` showed, unless a file has changed since."""
        from curator_tui.instructions.connect.plan import apply_connection

        apply_connection(self._workspace, plan)

    def connected(self) -> list[str]:
        """The agents that are connected in the repo's own settings."""
        from curator_tui.instructions.connect.plan import connected

        return list(connected(self._workspace))

    def agents_may_decide(self) -> bool:
        """Whether an agent can give verdicts from its shell."""
        return all(store.settings.agent_verdicts for store in self._workspace.stores)

    # Lint's baseline

    def update_baseline(self, findings: Sequence[Finding]) -> None:
        """Accept these findings, so that only new ones fail lint."""
        from curator_tui.checks.findings import HINT
        from curator_tui.checks.reports import write_baseline

        write_baseline(self._workspace.root, (f for f in findings if f.check != HINT))

    def beyond_baseline(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those of the findings that the baseline does not accept."""
        from curator_tui.checks.reports import beyond_baseline

        return beyond_baseline(self._workspace.root, findings)

    # Settings

    def set_committed_edits(self, policy: Literal["review", "accept"]) -> None:
        """Choose whether hand edits that the team commits wait in the inbox, or are accepted."""
        project = self._workspace.project
        if policy not in Settings.committed_edits.choices:
            raise CuratorError(f"The policy is 'review' or 'accept', not {policy!r}.")
        if policy != project.settings.committed_edits:
            project.create()
            project.config.set(Settings.committed_edits, policy)

    def set_theme(self, name: str) -> None:
        """Remember the app's colour scheme in the person's own settings."""
        personal = self._workspace.personal
        if name != personal.settings.theme:
            personal.config.set(Settings.theme, name)
