"""`Overview`: what each agent loads, what needs a person, and what nobody has looked at.

It needs no store, and writes nothing. It is worked out in stages, the quickest first.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from curator_tui.checks.findings import HINT, Finding
from curator_tui.checks.loading_hints import LoadingHint, agents_in_use, is_in_repo, loading_hints
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.loader import Loads, loads
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.editing.suggestions import enough_to_halve, suggestions
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.outline import Outline, Section
from curator_tui.instructions.plan import Plan
from curator_tui.model.entry import Entry
from curator_tui.model.settings import Settings
from curator_tui.model.strings import one_line, plural
from curator_tui.overview.skills import ListedSkill, listed_skills
from curator_tui.progress import Progress
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.checks.linter import Linter

Remedy = Literal[
    "single source", "correct", "review", "extract", "edit",
    "audit", "import", "harvest", "guard", "see rule",
]  # fmt: skip


class AgentPrompt(NamedTuple):
    """What one agent is given before the person has typed anything."""

    loads: Loads
    skills: list[ListedSkill]

    @property
    def tokens(self) -> int:
        return sum(f.tokens for f in self.loads.at_start) + sum(s.tokens for s in self.skills)


class Concern(NamedTuple):
    """One line of the Overview, and the one way to deal with it."""

    kind: str
    """A check of lint, the kind of a loading hint, or another word for what this is."""
    title: str
    detail: str
    remedy: Remedy
    file: str = ""
    findings: Sequence[Finding] = ()
    sections: Sequence[Section] = ()
    """The sections that could leave every prompt."""
    copies: Sequence[str] = ()
    """The files that have those sections."""
    entry: Entry | None = None
    """The rule that agents trip over."""
    times: int = 0
    """How often they have."""


class Overview(NamedTuple):
    """The diagnosis of a repo."""

    prompts: Sequence[AgentPrompt] = ()
    needs_you: Sequence[Concern] = ()
    """Worst first."""
    tripped_over: Sequence[Concern] = ()
    not_looked_at: Sequence[Concern] = ()
    problems: Sequence[str] = ()
    """Why something could not be checked."""
    is_complete: bool = False


class FileFindings(NamedTuple):
    """What the checks found in the files, and why anything could not be checked."""

    found: Sequence[Finding]
    problems: Sequence[str]


_WORST_FIRST = (
    *("secret", "injection", "never read", "cut off", "memory index", "conflict"),
    *("stale-reference", "cannot-load", "twice", "copy", "budget", "large", "duplicate", HINT),
)
_EASIEST_FIRST: tuple[Remedy, ...] = ("correct", "review", "edit")
_LARGE_SHARE, _LARGE_SECTION, _LARGE_SUM = 0.25, 500, 1500
"""What is worth a line: one section's share of a prompt and its tokens, or those of several."""


class Examiner:
    """Works out a repo's Overview. Each stage renews its own part, and returns the whole."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._overview = Overview()
        self._hinted: list[Concern] = []
        self._found: Sequence[Finding] = ()
        self._large: list[Concern] = []

    @cached_property
    def _linter(self) -> "Linter":
        from curator_tui.checks.linter import Linter

        return Linter(self._workspace, only_files=True)

    def whole(self) -> Overview:
        """All the stages, one after another."""
        from curator_tui.checks.linter import Linter
        from curator_tui.instructions.render.planner import plan_render

        workspace = self._workspace
        plan = plan_render(workspace, thorough=False)
        self.glance()
        self.measure(plan)
        self.look_for_leads()
        in_inbox = Linter(workspace, for_inbox=True).run(plan) if workspace.stores else []
        return self.complete(in_inbox, self.lint_files(plan, workspace.progress))

    def glance(self) -> Overview:
        """What the agents load, and what they miss."""
        root = self._workspace.root
        in_use = agents_in_use(root)
        views = [
            loads(agent, root)
            for agent in AGENTS.values()
            if agent in in_use or agent.name in Settings.targets.default
        ]
        self._hinted = _from_hints(loading_hints(root, [v for v in views if v.agent in in_use]))
        prompts = [
            AgentPrompt(view, listed_skills(view.agent, root))
            for view in views
            if view.agent in in_use or view.at_start
        ]
        # A file that has changed may no longer have the sections that were measured.
        unchanged = {path for path, _ in _file_texts(prompts) & _file_texts(self._overview.prompts)}
        self._large = [one for one in self._large if one.file in unchanged]
        return self._with(prompts=prompts, is_complete=False)

    def measure(self, plan: Plan | None) -> Overview:
        """Which sections could leave every prompt."""
        self._large = _large_sections(plan or self._unrendered(), self._overview.prompts)
        return self._with()

    def look_for_leads(self) -> Overview:
        """What is unread, and which rules agents trip over."""
        from curator_tui.overview.leads import not_looked_at, tripped_over

        rules = tripped_over(self._workspace)
        try:
            return self._with(tripped_over=rules, not_looked_at=not_looked_at(self._workspace))
        except (CuratorError, OSError):
            return self._with(tripped_over=rules)  # The checks name a file that cannot be read.

    def lint_files(self, plan: Plan | None, progress: Progress | None = None) -> FileFindings:
        """The checks on text that is not in the store. They are slow where they read history."""
        try:
            found = self._linter.run(plan or self._unrendered(), progress)
        except (CuratorError, OSError) as error:
            return FileFindings([], [explain(error)])
        about_the_clone = [f for f in found if f.check == HINT and not f.file]
        placed = [finding for finding in found if finding not in about_the_clone]
        return FileFindings(placed, [finding.detail for finding in about_the_clone])

    def complete(self, in_inbox: Sequence[Finding], in_files: FileFindings) -> Overview:
        """The last stage, which takes in what the checks found in the store and in the files."""
        from curator_tui.checks.reports import beyond_baseline

        stored = [finding for finding in in_inbox if finding.entry and finding.check != "budget"]
        self._found, problems = [*stored, *in_files.found], in_files.problems
        try:
            self._found = beyond_baseline(self._workspace.root, self._found)
        except (CuratorError, OSError) as error:
            problems = [*problems, explain(error)]
        return self._with(problems=problems, is_complete=True)

    def _unrendered(self) -> Plan:
        """The files as they are on disk, for where no render can be planned."""
        return Plan(self._workspace.project, RepoFiles(self._workspace.root))

    def _with(self, **parts: Any) -> Overview:
        concerns = [*self._hinted, *_from_findings(self._found, self._hinted), *self._large]
        self._overview = self._overview._replace(needs_you=_worst_first(concerns), **parts)
        return self._overview


def _file_texts(prompts: Sequence[AgentPrompt]) -> set[tuple[str, str]]:
    return {(file.path, file.text) for prompt in prompts for file in prompt.loads.at_start}


def _worst_first(concerns: Sequence[Concern]) -> list[Concern]:
    """Sorted, with only one line for a file that is too large, and one for a misnamed one."""
    order = {kind: at for at, kind in enumerate(_WORST_FIRST)}
    refused = {f.file for c in concerns if c.kind == "cannot-load" for f in c.findings}
    found: dict[object, Concern] = {}

    def rank(concern: Concern) -> tuple[bool, int]:
        # A skill's text is read only now and then, and is often someone else's.
        is_urgent = concern.kind in ("secret", "cannot-load")
        can_wait = not is_urgent and _are_in_skills(concern.findings)
        return can_wait, order.get(concern.kind, len(order))

    for concern in sorted(concerns, key=rank):
        if not (concern.kind == "never read" and concern.file in refused):
            found.setdefault(concern.file if concern.remedy == "extract" else id(concern), concern)
    return list(found.values())


def _from_hints(hints: Sequence[LoadingHint]) -> list[Concern]:
    alike: dict[object, list[LoadingHint]] = defaultdict(list)
    for hint in hints:
        is_one_of_many = hint.kind == "never read" and not hint.single_source_helps
        alike[hint.agent if is_one_of_many else hint].append(hint)
    concerns = []
    for first, *others in alike.values():
        title, file = first.title, first.files[0]
        if others:
            title = f"{first.agent} passes over {plural(len(others) + 1, 'file')}"
        remedy: Remedy = "extract" if first.kind == "cut off" and is_in_repo(file) else "edit"
        remedy = "single source" if first.single_source_helps else remedy
        found = [hint.finding()._replace(detail=hint.detail) for hint in (first, *others)]
        detail = "" if others else first.detail
        concerns.append(Concern(first.kind, title, detail, remedy, file, found if others else ()))
    return concerns


def _from_findings(findings: Sequence[Finding], hints: Sequence[Concern]) -> Iterator[Concern]:
    twice = {hint.file for hint in hints if hint.kind == "twice"}
    alike: dict[tuple[str, Remedy], list[Finding]] = defaultdict(list)
    for finding in findings:
        files = {finding.file, *(file for other in finding.others for file in other.files)}
        if finding.check == "budget":
            title = f"{finding.file} is near or over an agent's size limit"
            file = (finding.fix and finding.fix.extract_from) or finding.file or ""
            detail = finding.detail.partition(" Sections of ")[0]
            yield Concern("budget", title, detail, "extract" if finding.fix else "edit", file)
        elif not (finding.check == "duplicate" and len(files) > 1 and files & twice):
            alike[finding.check, _remedy(finding)].append(finding)
    for check, remedy in sorted(alike, key=lambda key: _EASIEST_FIRST.index(key[1])):
        found = alike[check, remedy]
        yield Concern(check, _title(check, remedy, found), "", remedy, found[0].file or "", found)


def _remedy(finding: Finding) -> Remedy:
    """The inbox can show a finding only if its text is an entry, or would be once adopted."""
    passage, fix = finding.passage, finding.fix
    if passage is None or finding.check == HINT:
        return "edit"
    if passage.entry:
        is_in_a_file = (
            passage.entry.scope == "project" and passage.entry.is_active and passage.files
        )
        return "correct" if fix and fix.text and is_in_a_file else "review"
    if passage.lane and fix and fix.text:
        return "correct"
    is_adoptable = all(one.lane and kind_of(one.files[0]) for one in (passage, *finding.others))
    return "review" if is_adoptable else "edit"


_TITLES = {
    "secret": ("1 line holds a secret", "{} lines hold secrets"),
    "injection": ("1 passage looks like an injection", "{} passages look like injections"),
    "conflict": ("2 statements contradict each other", "{} pairs of statements conflict"),
    "duplicate": ("1 statement is made twice", "{} statements are made twice"),
    "wrong-lane": ("1 statement seems misfiled", "{} statements seem misfiled"),
    "correct": ("1 stale name has a known fix", "{} stale names have a known fix"),
    "gone": ("1 line names a file that is gone", "{} lines name files that are gone"),
    "stale-reference": ("1 line is no longer true", "{} lines are no longer true"),
    "cannot-load": ("1 rule file cannot load", "{} skills or rule files cannot load"),
    HINT: ("1 claim may be out of date", "{} claims may be out of date"),
}  # fmt: skip
"""For one, and for several."""


def _are_in_skills(findings: Sequence[Finding]) -> bool:
    return bool(findings) and all((f.file or "").endswith("/SKILL.md") for f in findings)


def _title(check: str, remedy: Remedy, found: Sequence[Finding]) -> str:
    if check == "cannot-load" and _are_in_skills(found):
        name = PurePosixPath(found[0].file or "").parent.name
        return (
            f"{len(found)} skills cannot load" if found[1:] else f"The skill “{name}” cannot load"
        )
    count = len(found)
    if remedy == "correct":
        check = "correct"
    elif check == "stale-reference":
        count = len({(f.file, f.line, f.entry and f.entry.id) for f in found})
        check = "gone" if all(f.kind in ("path", "tree") for f in found) else check
    one, several = _TITLES.get(check, (f"1 finding: {check}", f"{{}} findings: {check}"))
    where = "In skills: " if _are_in_skills(found) else ""
    return where + (one if count == 1 else several.format(f"{count:,}"))


def _large_sections(plan: Plan, prompts: Sequence[AgentPrompt]) -> list[Concern]:
    """For each file in every prompt, what could be read on demand instead."""
    readers = {
        file.path: prompt
        for prompt in sorted(prompts, key=lambda prompt: -prompt.tokens)
        for file in prompt.loads.at_start
        if file.tokens > _LARGE_SECTION and is_in_repo(file.path) and kind_of(file.path)
    }
    found: dict[object, Concern] = {}
    for path, prompt in readers.items():
        with contextlib.suppress(CuratorError, OSError):
            if concern := _large_in(plan, Outline(plan, plan.disk.check(path)), prompt):
                # A file and its copy are one line.
                key = tuple((section.title, section.tokens) for section in concern.sections)
                first = found.setdefault(key, concern)
                found[key] = first._replace(copies=[*first.copies, concern.file])
    return list(found.values())


def _large_in(plan: Plan, outline: Outline, prompt: AgentPrompt) -> Concern | None:
    chosen = enough_to_halve(outline, suggestions(plan, outline))
    sections = [one.extraction.section for one in chosen]
    total, agent = sum(section.tokens for section in sections), prompt.loads.agent.title
    if sections and sections[0].tokens >= max(_LARGE_SECTION, _LARGE_SHARE * prompt.tokens):
        share = min(sections[0].tokens / prompt.tokens, 1)
        title = f"“{one_line(sections[0].title, 30)}” is {share:.0%} of what {agent} loads"
    elif total >= _LARGE_SUM:
        title = f"{total:,} tokens of {outline.name} could be read on demand"
    else:
        return None
    detail = (
        f"{outline.name} is in every prompt, whatever the task."
        " The sections below read as background, not as rules."
    )
    return Concern("large", title, detail, "extract", outline.name, sections=sections)
