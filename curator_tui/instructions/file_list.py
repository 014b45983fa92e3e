"""Every instruction file with its outline and the agents that load it, for the Files view."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.loader import Loads, loads
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.discover import is_on_request, paths_of, skill_readers
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.outline import Outline, file_names
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.preview import planned_files
from curator_tui.model.entry import Entry

ALWAYS, ON_REQUEST = "always", "on request"


class Audience(NamedTuple):
    """Which agents load a file, and when."""

    when: str
    """`always`, `on request`, or the paths that it is for."""
    readers: tuple[str, ...]
    cut_line: int | None = None
    """The line at which an agent with a size limit stops reading."""
    cut_by: str = ""
    """That agent."""

    def sentence(self) -> str:
        readers = ", ".join(self.readers)
        if not readers:
            return "No agent that you render for loads it"
        if self.when == ALWAYS:
            return f"In every prompt of {readers}"
        return f"Loaded {self.when} by {readers}"


def audiences(plan: Plan, outlines: Sequence[Outline]) -> dict[str, Audience]:
    """By file, who loads it once the plan is rendered."""
    disk, planned = plan.disk, planned_files(plan)
    enabled = list(plan.agents or targets(plan.store.config))
    if not isinstance(disk, RepoFiles):
        return {
            o.name: Audience(
                ALWAYS, tuple(a.title for a in AGENTS.values() if _is_home(a, plan, o.name))
            )
            for o in outlines
        }

    @cache
    def started_in(agent: str, folder: str) -> Loads:
        return loads(AGENTS[agent], disk.root, disk.root / folder, planned=planned, host=False)

    def audience(outline: Outline) -> Audience:
        name, kind = outline.name, kind_of(outline.name)
        agents = {a.name: a for a in (*enabled, *filter(None, [kind and kind.agent]))}.values()
        views = {
            agent.title: started_in(agent.name, kind.folder if kind else "") for agent in agents
        }
        found = {t: f for t, v in views.items() for f in v.files if disk.real_name(f.path) == name}
        cuts = (
            (hidden.from_line, title)
            for title, view in views.items()
            for hidden in view.hidden
            if hidden.cause == "over-limit" and disk.real_name(hidden.path) == name
        )
        cut = next(cuts, (None, ""))
        readers = (kind.tool,) if kind and kind.agent is None else tuple(found)
        if name.endswith("/SKILL.md"):
            finders = skill_readers(disk.root, name)
            return Audience(ON_REQUEST, tuple(agent.title for agent in agents if agent in finders))
        if not (kind or found):
            return Audience(ON_REQUEST, ("any agent that follows its link",))
        if is_on_request(name, outline.document):
            return Audience(ON_REQUEST, readers)
        globs = paths_of(name, outline.document)
        if kind and kind.folder and globs == [f"{kind.folder}**"]:
            return Audience(f"in {kind.folder}", readers, *cut)
        return Audience(f"for {', '.join(globs)}" if globs else ALWAYS, readers, *cut)

    return {outline.name: audience(outline) for outline in outlines}


def _is_home(agent: Agent, plan: Plan, name: str) -> bool:
    """Whether a file is one of this agent's personal ones."""
    main = plan.disk.main_file(agent)
    return main is not None and (
        plan.disk.real_name(main) == name or name.startswith(str(agent.home()))
    )


def tokens_before_and_after(before: Plan, after: Plan) -> dict[str, tuple[int, int]]:
    """By agent, what it loads at the repo's root once each of two plans is rendered."""
    old, new = _tokens_in_every_prompt(before), _tokens_in_every_prompt(after)
    return {agent: (old[agent], new[agent]) for agent in old}


def _tokens_in_every_prompt(plan: Plan) -> dict[str, int]:
    disk, planned = plan.disk, planned_files(plan)
    if not isinstance(disk, RepoFiles):
        return {}
    views = (loads(agent, disk.root, planned=planned, host=False) for agent in plan.agents)
    return {view.agent.name: sum(file.tokens for file in view.at_start) for view in views}


class ListedFile(NamedTuple):
    """One file, as the Files view shows it."""

    outline: Outline
    audience: Audience
    entries: Mapping[str, Entry]
    hand_edits: int
    """How many are waiting for a verdict."""


class FileList(NamedTuple):
    """All the files that the Files view shows."""

    files: tuple[ListedFile, ...] = ()
    problems: tuple[str, ...] = ()
    """Why a file is missing here."""


def list_files(*plans: Plan) -> FileList:
    problems: list[str] = []
    files = tuple(file for plan in plans for file in _files(plan, problems))
    return FileList(files, tuple(problems))


def _files(plan: Plan, problems: list[str]) -> Iterator[ListedFile]:
    outlines = []
    for name in file_names(plan):
        try:
            outlines.append(Outline(plan, name))
        except (CuratorError, OSError) as error:
            problems.append(explain(error))
    loaded = audiences(plan, outlines)
    for outline in outlines:
        waiting = len(plan.waiting(outline.name))
        yield ListedFile(outline, loaded[outline.name], plan.entries, waiting)
