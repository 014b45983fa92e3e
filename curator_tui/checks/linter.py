"""Running every check. A linter that is kept looks again only at what has changed."""

import contextlib
from collections.abc import Iterator

from curator_tui import git
from curator_tui.checks.budget import over_budget
from curator_tui.checks.entry_checks import ENTRY_CHECKS, Context
from curator_tui.checks.findings import Finding, is_stored
from curator_tui.checks.lanes import idle_pin
from curator_tui.checks.pairs import Pairs
from curator_tui.checks.references.finder import ReferenceFinder
from curator_tui.checks.subjects import Files, hand_written, is_quick_to_render, stored_entries
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents import codex
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.entry import Entry
from curator_tui.progress import Progress, reporting
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import find_secrets, redact


class Linter:
    def __init__(self, workspace: Workspace, *, for_inbox: bool = False) -> None:
        """The inbox leaves out text that is not in the store, and the depths of large lanes."""
        self._workspace = workspace
        self._for_inbox = for_inbox
        self._pairs = Pairs()
        self._checked: dict[str, tuple[str, list[Finding]]] = {}
        self._context = Context(ReferenceFinder(workspace.root))
        self._git_state = git.state(workspace.root)

    def run(self, plan: Plan | None = None, progress: Progress | None = None) -> list[Finding]:
        workspace = self._workspace
        if (state := git.state(workspace.root)) != self._git_state:
            self._git_state, self._checked = state, {}
            self._context = Context(ReferenceFinder(workspace.root))
        stored = stored_entries(workspace, for_inbox=self._for_inbox)
        entries = {entry.id: entry for entry in stored}
        if not self._for_inbox:
            entries |= {entry.id: entry for entry in hand_written(workspace)}
        files = Files(workspace)
        checked = reporting(progress, "Checking", entries.values())
        found = [finding for entry in checked for finding in self._alone(entry)]
        found += self._pairs.check(entries, files.loaded_together, progress)
        found += self._idle_pins([entry for entry in entries.values() if entry["lane"] == "pin"])
        if plan is None and (is_quick_to_render(workspace) or not self._for_inbox):
            with contextlib.suppress(CuratorError):
                plan = plan_render(workspace, thorough=False)
        if not (plan and plan.agents and codex.AGENT not in plan.agents):
            found += over_budget(workspace.root, plan, list(entries.values()))
        standing = [finding for finding in found if not finding.is_dismissed]
        return [_placed(finding, files) for finding in reporting(progress, "Placing", standing)]

    def _alone(self, entry: Entry) -> list[Finding]:
        version = entry.version if is_stored(entry) else entry.text
        if self._checked.get(entry.id, ("", []))[0] != version:
            found = [finding for check in ENTRY_CHECKS for finding in check(entry, self._context)]
            self._checked[entry.id] = (version, found)
        return self._checked[entry.id][1]

    def _idle_pins(self, pins: list[Entry]) -> Iterator[Finding]:
        branches = git.branches(self._workspace.root) if pins else None
        for pin in pins:
            days = self._workspace.store(pin["scope"]).config.get("inbox.pin_idle_days", 30.0)
            if finding := idle_pin(pin, branches, days):
                yield finding


def _placed(finding: Finding, files: Files) -> Finding:
    """With its file and line, and with no secret quoted in it."""
    if finding.entry and finding.file is None:
        file, line = files.locate(finding.entry, finding.reference)
        finding = finding._replace(file=file, line=line)
    quotes_secret = any(find_secrets(entry.text) for entry in finding.related)
    detail = finding.detail.partition(", “")[0] + "." if quotes_secret else redact(finding.detail)
    return finding._replace(detail=detail)
