"""All that the main screen shows and cannot get from a quick query, as an immutable value."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui import git
from curator_tui.checks.findings import Finding, Findings
from curator_tui.inbox.unrecorded import Unrecorded, hand_edits_in, plan_renders
from curator_tui.model.entry import Entry
from curator_tui.model.strings import plural
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.inbox.lookalikes import Lookalike
    from curator_tui.instructions.file_access import FileAccess
    from curator_tui.instructions.file_list import FileList
    from curator_tui.instructions.outline import Outline
    from curator_tui.instructions.plan import Plan
    from curator_tui.overview.diagnosis import Overview


class FileSnapshot(NamedTuple):
    """The instruction files at one moment, with the render that was planned to read them."""

    file_list: "FileList"
    hand_edits: Mapping[str, Entry]
    plan: "Plan | None"
    """The project's render, if one could be planned."""
    size: str
    """For the status bar: how near AGENTS.md is to its limit."""
    pending: str
    """For the status bar: what a render would do."""
    generations: tuple[int, ...]
    git_and_settings: object
    disks: "Sequence[FileAccess]"

    def is_current(self, workspace: Workspace) -> bool:
        """Whether reading the files again would give the same."""
        return (
            self.generations == workspace.generations
            and self.git_and_settings == _git_and_settings(workspace)
            and all(disk.is_as_read() for disk in self.disks)
        )

    def with_outline(self, outline: "Outline") -> "FileSnapshot":
        """The same, but with this outline of one of the files."""
        files = tuple(
            file._replace(outline=outline) if file.outline.name == outline.name else file
            for file in self.file_list.files
        )
        return self._replace(file_list=self.file_list._replace(files=files))

    def times(self, root: Path) -> list[int]:
        """When each file was last changed: a quick way to notice an edit."""
        names = {file.outline.name for file in self.file_list.files}
        paths = (root / name for name in sorted(names.union(self.plan.held if self.plan else ())))
        return [path.stat().st_mtime_ns for path in paths if path.is_file()]


class Snapshot(NamedTuple):
    """What the reader last saw. A part that has not changed stays the same object."""

    generations: tuple[int, ...] = ()
    """The state of the stores."""
    elsewhere: Mapping[str, Entry] = {}
    """What is open in other checkouts."""
    threads: Mapping[str, Entry] = {}
    """Their threads, and their notes in any thread."""
    arrivals: Mapping[str, Entry] = {}
    """What other tools have remembered since they were imported."""
    files: FileSnapshot | None = None
    findings: Findings = Findings()
    checked: tuple[int, ...] | None = None
    """The state of the stores that the findings are about."""
    lookalikes: Mapping[str, "Lookalike"] = {}
    """By id, the proposals that resemble a rejected or a waiting one."""
    overview: "Overview | None" = None

    @property
    def unrecorded(self) -> Unrecorded:
        return Unrecorded(
            self.files.hand_edits if self.files else {}, self.arrivals, self.elsewhere, self.threads
        )

    @property
    def file_count(self) -> int:
        return len(self.files.file_list.files) if self.files else 0

    def with_findings(self, found: Sequence[Finding], checked: tuple[int, ...]) -> "Snapshot":
        findings = self.findings if found == self.findings.all else Findings(found)
        return self._replace(findings=findings, checked=checked)


def read_files(workspace: Workspace) -> FileSnapshot:
    """Plan a render, which is slow, to see the files' sections and hand edits."""
    from curator_tui.checks.selection import is_quick_to_render
    from curator_tui.instructions.file_list import list_files
    from curator_tui.instructions.plan import Plan
    from curator_tui.instructions.render.planner import file_access

    generations, git_and_settings = workspace.generations, _git_and_settings(workspace)
    plans = plan_renders(workspace)
    if plan := plans.get("project"):
        size, pending = _size(plan), _pending(plan)
    else:
        size, pending = "", "cannot render" if is_quick_to_render(workspace.project) else ""
    # Where no render can be planned, the files are shown as they are on disk.
    shown = {"project": Plan(workspace.project, file_access(workspace, "project")), **plans}
    files, disks = list_files(*shown.values()), [one.disk for one in shown.values()]
    return FileSnapshot(
        files, hand_edits_in(plans), plan, size, pending, generations, git_and_settings, disks
    )


def _git_and_settings(workspace: Workspace) -> object:
    configs = (store.config.path for store in workspace.stores)
    times = [path.stat().st_mtime_ns for path in configs if path.is_file()]
    return git.state(workspace.root), times


def _size(plan: "Plan") -> str:
    from curator_tui.instructions.agents.declaration import COMMON_FILE
    from curator_tui.instructions.agents.registry import AGENTS, tightest_limit

    data = next((file.old for file in plan.files if file.name == COMMON_FILE), None)
    agent = tightest_limit(AGENTS.values())
    if not (data and agent and agent.byte_limit):
        return ""
    return f"{COMMON_FILE} {len(data) / 1024:.1f} of {agent.byte_limit // 1024} KB"


def _pending(plan: "Plan") -> str:
    if plan.held:
        why = "edited by hand" if any(map(plan.waiting, plan.held)) else "held"
        return f"{plural(len(plan.held), 'file')} {why}"
    return f"{plural(len(plan.changes), 'file')} to render" if plan.changes else ""
