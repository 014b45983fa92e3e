"""Running every check. A linter that is kept looks again only at what has changed."""

import contextlib
from collections.abc import Iterator

from curator_tui import git
from curator_tui.checks.budget import over_budget
from curator_tui.checks.entry_checks import ENTRY_CHECKS, Context
from curator_tui.checks.findings import Finding
from curator_tui.checks.lanes import idle_pin
from curator_tui.checks.locations import Files
from curator_tui.checks.memo import Memo, mark_of
from curator_tui.checks.pairs import Pairs
from curator_tui.checks.passage import Passage, passage_of
from curator_tui.checks.references.finder import ReferenceFinder
from curator_tui.checks.references.gitlog import GitRefusedError
from curator_tui.checks.selection import documents, hand_written, is_quick_to_render, stored_entries
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents import codex
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.lanes import Pin
from curator_tui.progress import Progress, reporting
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact


class Linter:
    def __init__(self, workspace: Workspace, *, for_inbox: bool = False) -> None:
        """The inbox leaves out text that is not in the store, and the depths of large lanes."""
        self._workspace = workspace
        self._for_inbox = for_inbox
        # Lint is a gate, so it believes nothing that it has not just seen.
        first = next(iter(workspace.stores), None) if for_inbox else None
        self._memo = Memo(first.folder / "cache") if first else None
        self._pairs = Pairs(self._memo)
        self._checked: dict[str, tuple[str, list[Finding]]] = {}
        self._git_state: tuple[object, ...] = ()
        self._context = Context(None)

    def run(self, plan: Plan | None = None, progress: Progress | None = None) -> list[Finding]:
        workspace = self._workspace
        if (state := git.state(workspace.root)) != self._git_state:
            self._git_state, self._checked = state, {}
            self._context = Context(self._references())
            if self._memo:
                self._memo.look_at(workspace.root)
        stored = list(stored_entries(workspace, for_inbox=self._for_inbox))
        passages = {entry.id: passage_of(entry) for entry in stored}
        if not self._for_inbox:
            passages |= {passage.key: passage for passage in hand_written(documents(workspace))}
        files = Files(workspace)
        checked = reporting(progress, "Checking", passages.values())
        found = [finding for passage in checked for finding in self._alone(passage)]
        found += self._pairs.check(passages, files.loaded_together, progress)
        if self._memo:
            self._memo.save(map(mark_of, passages.values()))
        found += self._idle_pins([entry for entry in stored if isinstance(entry, Pin)])
        if plan is None and (is_quick_to_render(workspace.project) or not self._for_inbox):
            with contextlib.suppress(CuratorError):
                plan = plan_render(workspace, thorough=False)
        if not (plan and plan.agents and codex.AGENT not in plan.agents):
            found += over_budget(
                workspace.root, plan or Plan(workspace.project, RepoFiles(workspace.root))
            )
        standing = [finding for finding in found if not finding.is_dismissed]
        placed = (_placed(finding, files) for finding in reporting(progress, "Placing", standing))
        return [finding for finding in placed if not files.is_ignored(finding)]

    def _references(self) -> ReferenceFinder | None:
        """The inbox is still of use in a repo that git refuses, but lint must not pass there."""
        try:
            return ReferenceFinder(self._workspace.root)
        except GitRefusedError:
            if self._for_inbox:
                return None
            raise

    def _alone(self, passage: Passage) -> list[Finding]:
        version = passage.entry.version if passage.entry else passage.text
        if self._checked.get(passage.key, ("", []))[0] != version:
            self._checked[passage.key] = (version, self._check(passage))
        return self._checked[passage.key][1]

    def _check(self, passage: Passage) -> list[Finding]:
        clean, mark = self._memo.clean if self._memo else set(), mark_of(passage)
        if mark in clean:
            return []
        found = [finding for check in ENTRY_CHECKS for finding in check(passage, self._context)]
        if not found:
            clean.add(mark)
        return found

    def _idle_pins(self, pins: list[Pin]) -> Iterator[Finding]:
        branches = git.branches(self._workspace.root) if pins else None
        for pin in pins:
            days = self._workspace.store(pin.scope).settings.pin_idle_days
            if finding := idle_pin(pin, branches, days):
                yield finding


def _placed(finding: Finding, files: Files) -> Finding:
    """With its file and line, and with no secret quoted in it."""
    if finding.passage and finding.file is None:
        file, line = files.locate(finding.passage, finding.below[0])
        finding = finding._replace(file=file, line=line)
    reference = finding.reference and redact(finding.reference)
    return finding._replace(detail=redact(finding.detail), reference=reference)
