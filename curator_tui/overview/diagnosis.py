"""`Overview`: what each agent loads, what needs a person, and what nobody has looked at.

It needs no store, and writes nothing. It is worked out in stages, the quickest first.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from curator_tui.checks import reports
from curator_tui.checks.findings import HINT, Finding
from curator_tui.checks.linter import Linter
from curator_tui.checks.loading_hints import LoadingHint, agents_in_use, is_in_repo, loading_hints
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.loader import Loads, loads
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.editing.suggestions import enough_to_halve, suggestions
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.entry import Entry
from curator_tui.model.settings import Settings
from curator_tui.model.strings import one_line, plural
from curator_tui.overview.skills import ListedSkill, listed_skills
from curator_tui.progress import Progress
from curator_tui.store.workspace import Workspace

Remedy = Literal[
    "single source", "correct", "review", "extract", "edit",
    "audit", "import", "harvest", "see rule",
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
    entry: Entry | None = None
    times: int = 0
    """These two are the rule that agents trip over, and how often they have."""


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


_WORST_FIRST = (
    *("secret", "injection", "never read", "cut off", "memory index", "conflict"),
    *("stale-reference", "cannot-load", "twice", "copy", "budget", "large", "duplicate", HINT),
)
_LARGE_SHARE, _LARGE_SECTION, _LARGE_SUM = 0.25, 500, 1500
"""What is worth a line: one section's share of a prompt and its tokens, or those of several."""


class Examiner:
    """Works out a repo's Overview. A second run checks only the text that has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._linter = Linter(workspace, only_files=True)

    def whole(self) -> Overview:
        workspace = self._workspace
        plan = plan_render(workspace, thorough=False)
        in_inbox = Linter(workspace, for_inbox=True).run(plan) if workspace.stores else []
        *_, last = self.later_stages(self.at_a_glance(), plan, in_inbox, workspace.progress)
        return last

    def at_a_glance(self) -> Overview:
        """The first stage, which reads only what the agents load."""
        root = self._workspace.root
        in_use = agents_in_use(root)
        views = [
            loads(agent, root)
            for agent in AGENTS.values()
            if agent in in_use or agent.name in Settings.targets.default
        ]
        hints = loading_hints(root, [view for view in views if view.agent in in_use])
        prompts = [
            AgentPrompt(view, listed_skills(view.agent, root))
            for view in views
            if view.agent in in_use or view.at_start
        ]
        return Overview(prompts, _worst_first(_from_hints(hints)))

    def later_stages(
        self,
        overview: Overview,
        plan: Plan,
        in_inbox: Sequence[Finding],
        progress: Progress | None = None,
    ) -> Iterator[Overview]:
        """The first stage again and again, with more filled in. `in_inbox` are about the store."""
        from curator_tui.overview.leads import not_looked_at, tripped_over

        workspace, hints = self._workspace, overview.needs_you
        stored = [finding for finding in in_inbox if finding.entry and finding.check != "budget"]
        large = list(_large_sections(plan, overview.prompts))

        def with_findings(found: Sequence[Finding]) -> Overview:
            new = reports.beyond_baseline(workspace.root, found)
            concerns = [*hints, *_from_findings(new, hints), *large]
            return overview._replace(needs_you=_worst_first(concerns))

        try:
            overview = overview._replace(tripped_over=tripped_over(workspace))
            overview = overview._replace(not_looked_at=not_looked_at(workspace))
            yield (overview := with_findings(stored))
            overview = with_findings([*stored, *self._linter.run(plan, progress)])
        except (CuratorError, OSError) as error:
            overview = overview._replace(problems=[explain(error)])
        yield overview._replace(is_complete=True)


def _worst_first(concerns: Sequence[Concern]) -> list[Concern]:
    """In that order, with one line for a file that is too large, and one for a misnamed one."""
    order = {kind: at for at, kind in enumerate(_WORST_FIRST)}
    refused = {f.file for c in concerns if c.kind == "cannot-load" for f in c.findings}
    found: dict[object, Concern] = {}
    for concern in sorted(concerns, key=lambda concern: order.get(concern.kind, len(order))):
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
        detail = " ".join(hint.detail for hint in (first, *others))
        found = [hint.finding() for hint in (first, *others)]
        concerns.append(Concern(first.kind, title, detail, remedy, file, found))
    return concerns


def _from_findings(findings: Sequence[Finding], hints: Sequence[Concern]) -> Iterator[Concern]:
    twice = {hint.file for hint in hints if hint.kind == "twice"}
    alike: dict[tuple[str, Remedy], list[Finding]] = defaultdict(list)
    for finding in findings:
        files = {finding.file, *(file for other in finding.others for file in other.files)}
        if finding.check == "budget":
            title = f"{finding.file} is too near Codex's limit"
            file = (finding.fix and finding.fix.extract_from) or finding.file or ""
            detail = finding.detail.partition(" Sections of ")[0]
            yield Concern("budget", title, detail, "extract" if finding.fix else "edit", file)
        elif not (finding.check == "duplicate" and len(files) > 1 and files & twice):
            alike[finding.check, _remedy(finding)].append(finding)
    for (check, remedy), found in sorted(
        alike.items(), key=lambda pair: _EASIEST.index(pair[0][1])
    ):
        yield Concern(check, _title(check, remedy, found), "", remedy, found[0].file or "", found)


_EASIEST: tuple[Remedy, ...] = ("correct", "review", "edit")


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
    if not all(one.lane and kind_of(one.files[0]) for one in (passage, *finding.others)):
        return "edit"
    return "correct" if fix and fix.text else "review"


_TITLES = {
    "secret": ("1 line holds a secret", "{} lines hold secrets"),
    "injection": ("1 passage tries to steer the agent", "{} passages try to steer the agent"),
    "conflict": ("2 statements contradict each other", "{} pairs of statements conflict"),
    "duplicate": ("1 statement is made twice", "{} statements are made twice"),
    "wrong-lane": ("1 statement seems misfiled", "{} statements seem misfiled"),
    "correct": ("1 stale name has a known fix", "{} stale names have a known fix"),
    "gone": ("1 line names a file that is gone", "{} lines name files that are gone"),
    "stale-reference": ("1 line is no longer true", "{} lines are no longer true"),
    "cannot-load": ("1 rule file cannot load", "{} skills or rule files cannot load"),
    HINT: ("1 claim could not be checked", "{} claims could not be checked"),
}  # fmt: skip
"""For one, and for several."""


def _title(check: str, remedy: Remedy, found: Sequence[Finding]) -> str:
    skills = [(f.file or "").split("/")[-2] for f in found if (f.file or "").endswith("/SKILL.md")]
    if check == "cannot-load" and len(skills) == len(found):
        which = f"The skill “{skills[0]}”" if len(skills) == 1 else f"{len(skills)} skills"
        return f"{which} cannot load"
    count = len(found)
    if remedy == "correct":
        check = "correct"
    elif check == "stale-reference":
        count = len({(f.file, f.line, f.entry and f.entry.id) for f in found})
        check = "gone" if all(f.kind in ("path", "tree") for f in found) else check
    one, several = _TITLES.get(check, (f"1 finding: {check}", f"{{}} findings: {check}"))
    where = "In skills: " if len(skills) == len(found) else ""
    return where + (one if count == 1 else several.format(f"{count:,}"))


def _large_sections(plan: Plan, prompts: Sequence[AgentPrompt]) -> Iterator[Concern]:
    """For each file in every prompt, what could be read on demand instead."""
    readers = {
        file.path: prompt
        for prompt in sorted(prompts, key=lambda prompt: -prompt.tokens)
        for file in prompt.loads.at_start
        if file.tokens > _LARGE_SECTION and is_in_repo(file.path) and kind_of(file.path)
    }
    told: set[str] = set()
    for path, prompt in readers.items():
        with contextlib.suppress(CuratorError, OSError):
            outline = Outline(plan, plan.disk.check(path))
            if (concern := _large_in(plan, outline, prompt)) and concern.title not in told:
                told.add(concern.title)
                yield concern


def _large_in(plan: Plan, outline: Outline, prompt: AgentPrompt) -> Concern | None:
    ranked = suggestions(plan, outline)
    chosen = [one for one in ranked[: enough_to_halve(outline, ranked)] if not one.is_often_needed]
    sections = [one.extraction.section for one in chosen]
    total, agent = sum(section.tokens for section in sections), prompt.loads.agent.title
    if sections and sections[0].tokens >= max(_LARGE_SECTION, _LARGE_SHARE * prompt.tokens):
        share = sections[0].tokens / prompt.tokens
        title = f"“{one_line(sections[0].title, 30)}” is {share:.0%} of what {agent} loads"
    elif total >= _LARGE_SUM:
        title = f"{total:,} tokens of {outline.name} could be read on demand"
    else:
        return None
    listed = "\n".join(f"{section.tokens:6,}  {section.title}" for section in sections)
    detail = (
        f"All of {outline.name} is in every prompt, whatever the task. This part of it reads as"
        f" background, not as rules. In tokens:\n\n{listed}"
    )
    return Concern("large", title, detail, "extract", outline.name)
