"""`doctor`: checks of the stores, the repo and the agents. It fixes what is safe to fix."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.errors import CuratorError, explain
from curator_tui.executables import find_executable
from curator_tui.files import TEMP_SUFFIX
from curator_tui.inbox.groups import inbox
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, is_connected_locally
from curator_tui.instructions.connect.plan import (
    NOT_ON_PATH,
    connected,
    guard_gaps,
    plan_connection,
)
from curator_tui.instructions.connect.subfolder import missing_link
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model import times
from curator_tui.model.strings import plural
from curator_tui.recall.usage import hook_runs
from curator_tui.review.guards import GUARDED
from curator_tui.store import repo_tools
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.rewriting import purged_ids, resolve_conflicts
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.upkeep import caches
from curator_tui.upkeep.purge import restage_log, scrub

_ABANDONED_SECONDS = 3600


class Diagnosis(NamedTuple):
    """One thing that `doctor` found: a problem, a fix that it made, or a note."""

    check: str
    detail: str
    mended: bool = False
    """Whether it is fixed now. The name is a key of `doctor --json`."""
    file: str | None = None
    is_note: bool = False
    """True if it only says how things are, and nothing is broken."""


def examine(workspace: Workspace) -> list[Diagnosis]:
    found = [diagnosis for store in workspace.stores for diagnosis in _of_store(workspace, store)]
    return [*found, *in_the_repo(workspace), *_of_agents(workspace)]


def in_the_repo(workspace: Workspace) -> Iterator[Diagnosis]:
    """Check that the project's store can be committed whole and unharmed."""
    store = workspace.project
    if cause := repo_tools.why_left_out(store.folder):
        yield Diagnosis("sparse", cause)
    elif store.exists:
        try:
            if written := ", ".join(store.protect()):
                detail = f"Wrote {written} in {STORE_FOLDER}/, to keep the repo's tools off it."
                yield Diagnosis("tools", f"{detail} Commit them.", mended=True)
        except OSError as error:
            yield Diagnosis("tools", explain(error), is_note=True)
        if cause := repo_tools.why_ignored(store.folder):
            yield Diagnosis("ignored", cause)
        for name, advice in repo_tools.exclusions_needed(workspace.root):
            yield Diagnosis("tools", advice, file=name, is_note=True)


def _of_store(workspace: Workspace, store: Store) -> Iterator[Diagnosis]:
    for path in caches.delete_damaged(workspace, store):
        detail = f"The cache was damaged, and is rebuilt: {path}."
        yield Diagnosis("cache", detail, mended=True)
    yield from _log_files(store)
    if limitation := store.cache.limitation():
        yield Diagnosis("cache", limitation, is_note=True)
    for warning in store.config.warnings():
        yield Diagnosis("setting", warning, file=str(store.config.path))
    yield from _purged_text(workspace, store)
    yield from _unfinished_writes(store)
    try:
        inbox(workspace)
        for name, why in plan_render(workspace, store.scope, thorough=False).held.items():
            yield Diagnosis("render", why, file=name)
    except CuratorError as error:
        yield Diagnosis("render", str(error))


def _log_files(store: Store) -> Iterator[Diagnosis]:
    """Resolve git's conflicts in the log, and name the files that still cannot be read."""
    conflicts = dict(resolve_conflicts(store))
    for path, problem in conflicts.items():
        if problem:
            detail = f"{path} has a git conflict, and {problem}. Resolve it, and `git add` it."
        else:
            detail = f"Resolved git's conflict in {path}, keeping every change. Commit the result."
        yield Diagnosis("conflict", detail, mended=not problem, file=str(path))
    for path, cause in store.damaged_files().items():
        if path not in conflicts:
            detail = f"{path} is damaged: {cause}. Restore it from git, or mend it."
            yield Diagnosis("damaged", detail, file=str(path))


def _unfinished_writes(store: Store) -> Iterator[Diagnosis]:
    for path in store.folder.rglob(f".*{TEMP_SUFFIX}"):
        with contextlib.suppress(OSError):
            if time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
                yield Diagnosis("leftover", f"Removed the unfinished write {path}.", mended=True)


def _purged_text(workspace: Workspace, store: Store) -> Iterator[Diagnosis]:
    """Finish the purges that arrived from other branches, or that a merge partly undid."""
    ids, left = purged_ids(store), []
    if count := scrub(workspace, store, ids):
        detail = f"Purged text had come back in {plural(count, 'file')}, and is scrubbed again."
        yield Diagnosis("purged", detail, mended=True)
        left += restage_log(store, ids) if store.scope == "project" else []
    if count or caches.may_hold_purged(store, ids):
        left += caches.forget_purged(workspace, store, ids)
    for reason in left:
        yield Diagnosis("purged", f"Purged text may remain: {reason}")


def _of_agents(workspace: Workspace) -> Iterator[Diagnosis]:
    """The state of each agent that is connected to Curator here."""
    shared = list(connected(workspace))
    is_used = workspace.project.exists or is_connected_locally(workspace.root)
    local = list(connected(workspace, local=True)) if is_used else []
    runs = hook_runs(workspace)
    agents = [agent for name, agent in AGENTS.items() if name in (*shared, *local)]
    for agent in agents:
        yield _hook_state(agent, runs.get(agent.name))
        if agent.name in shared:
            yield from _outdated_files(workspace, agent, local=False)
        if agent.name in local:
            yield from _outdated_files(workspace, agent, local=True)
    if workspace.count(GUARDED):
        yield from map(_agent_note, guard_gaps(workspace))
    if agents and not find_executable("curator"):
        yield _agent_note(NOT_ON_PATH)
    needs_link = [agent for agent in agents if agent.needs_subfolder_link]
    if needs_link and missing_link(workspace.root):
        yield _agent_note(
            f"{needs_link[0].title} does not read AGENTS.md when it starts in a sub-folder."
            f" `curator connect {needs_link[0].name}` adds a link that fixes that."
        )


def _hook_state(agent: Agent, last_run: str | None) -> Diagnosis:
    state = f"{agent.title} is connected."
    if last_run:
        return _agent_note(f"{state} Its hook last ran {times.ago(last_run)}.")
    if agent.connection and agent.connection.has_hooks:
        # Most tool calls leave no record, so that the hook stays quick.
        steps = " ".join(agent.connection.steps)
        return _agent_note(f"{state} No start or prompt has reached its hook here. {steps}")
    return _agent_note(state)


def _outdated_files(workspace: Workspace, agent: Agent, *, local: bool) -> Iterator[Diagnosis]:
    try:
        changes = plan_connection(workspace, agent, local=local).changes
    except CuratorError as error:
        yield Diagnosis("agent", str(error))
        return
    # A repo with a store needs no marker in git's folder.
    marker = f"connected/{agent.name}"
    if names := [file.name for file in changes if not file.name.endswith(marker)]:
        command = f"curator connect {agent.name}{' --local' if local else ''}"
        yield _agent_note(f"`{command}` would bring {', '.join(names)} up to date.")


def _agent_note(detail: str) -> Diagnosis:
    return Diagnosis("agent", detail, is_note=True)
