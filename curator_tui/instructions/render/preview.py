"""What a plan means for each agent."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.loader import Planned, loads
from curator_tui.instructions.connect.subfolder import link_notice
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.model.strings import fingerprint, plural


class Rendering(NamedTuple):
    """A planned render, and what it means for the agents."""

    plan: Plan
    news: list[str]
    """A sentence for each agent that loads something new."""


def with_news(plan: Plan) -> Rendering:
    plan.warnings = warnings(plan)
    return Rendering(plan, newly_seen(plan))


def planned_files(plan: Plan) -> dict[Path, bytes | None]:
    return {plan.disk.path(file.name): file.new for file in plan.changes}


def prompt_tokens(
    agents: Iterable[Agent], root: Path, planned: Planned | None = None
) -> dict[str, int]:
    """By agent, the tokens that the repo's files put into every prompt."""
    reports = (loads(agent, root, planned=planned, host=False) for agent in agents)
    return {one.agent.name: sum(file.tokens for file in one.at_start) for one in reports}


def newly_seen(plan: Plan) -> list[str]:
    """A sentence for each agent that will load something that it did not before."""
    disk = plan.disk
    if not isinstance(disk, RepoFiles) or not plan.changes:
        return []
    news = filter(None, (_news(agent, disk.root, plan) for agent in plan.agents))
    return [*news, *link_notice(disk, plan.changes)]


def _news(agent: Agent, root: Path, plan: Plan) -> str | None:
    before = loads(agent, root, host=False)
    after = loads(agent, root, planned=planned_files(plan), host=False)
    old = {fingerprint(text) for _, text in before.paragraphs()}
    new = [(path, text) for path, text in after.paragraphs() if fingerprint(text) not in old]
    if not new:
        return None
    files = ", ".join(dict.fromkeys(path for path, _ in new))
    tokens = sum(f.tokens for f in after.at_start) - sum(f.tokens for f in before.at_start)
    return (
        f"{agent.title} newly sees {plural(len(new), 'passage')} in {files} ({tokens:+,} tokens)."
    )


def hidden_from_agents(plan: Plan) -> list[str]:
    """What an agent's byte limit or an override file will keep from it, in any folder."""
    disk, limited = plan.disk, [agent for agent in plan.agents if agent.byte_limit]
    if not (isinstance(disk, RepoFiles) and limited):
        return []
    names = repo_files(disk.root, "AGENTS.md", "AGENTS.override.md")
    folders = sorted({disk.root, *(disk.path(name).parent for name in names)})
    planned = planned_files(plan)
    found = (
        hidden.detail
        for agent in limited
        for folder in folders
        for hidden in loads(agent, disk.root, folder, planned=planned, host=False).hidden
        if hidden.cause in ("over-limit", "replaced")
    )
    return list(dict.fromkeys(found))


def _displaced(plan: Plan) -> Iterator[str]:
    """The folders' files that an agent reads only for as long as it has no file of its own."""
    disk, planned = plan.disk, planned_files(plan)
    if not isinstance(disk, RepoFiles):
        return
    created = {file.name for file in plan.changes if file.old is None}
    for agent in (agent for agent in plan.agents if agent.main_files[0] in created):
        own, lost = agent.main_files[0], []
        for name in repo_files(disk.root, COMMON_FILE):
            if (folder := disk.path(name).parent) == disk.root:
                continue
            before, after = (
                {file.path for file in loads(agent, disk.root, folder, planned=p, host=False).files}
                for p in (None, planned)
            )
            if name in before - after:
                lost.append(name)
        if lost:
            more = f" and {len(lost) - 3} more" if lost[3:] else ""
            yield (
                f"With a {own}, {agent.title} no longer reads {', '.join(lost[:3])}{more}."
                f" Beside each, add a {own} with the line `@{COMMON_FILE}`."
            )


def warnings(plan: Plan) -> list[str]:
    names = [file.name for file in plan.changes]
    unshared = git.ignored(plan.disk.root, names) if isinstance(plan.disk, RepoFiles) else []
    ignored = [f"git ignores {name}, so your team will not get it." for name in unshared]
    return [*plan.warnings, *ignored, *hidden_from_agents(plan), *_displaced(plan)]
