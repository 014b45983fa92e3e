"""Checking each agent that is connected to Curator here."""

import shutil
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.connect.local import is_connected_locally
from curator_tui.instructions.connect.plan import NOT_ON_PATH, connected, plan_connection
from curator_tui.instructions.connect.subfolder import missing_link
from curator_tui.model import times
from curator_tui.recall.usage import hook_runs
from curator_tui.store.workspace import Workspace


class Remark(NamedTuple):
    detail: str
    is_problem: bool = False


def check_connections(workspace: Workspace) -> Iterator[Remark]:
    shared = list(connected(workspace))
    is_used = workspace.project.exists or is_connected_locally(workspace.root)
    local = list(connected(workspace, local=True)) if is_used else []
    runs = hook_runs(workspace)
    for agent in (agent for name, agent in AGENTS.items() if name in (*shared, *local)):
        yield _state(agent, runs.get(agent.name))
        if agent.name in shared:
            yield from _gaps(workspace, agent, local=False)
        if agent.name in local:
            yield from _gaps(workspace, agent, local=True)
    if (shared or local) and not shutil.which("curator"):
        yield Remark(NOT_ON_PATH)
    if "claude" in (*shared, *local) and missing_link(workspace.root):
        yield Remark(
            "Claude Code does not read AGENTS.md when it starts in a sub-folder."
            " `curator connect claude` adds a link that fixes that."
        )


def _state(agent: Agent, last_run: str | None) -> Remark:
    state = f"{agent.title} is connected."
    if last_run:
        return Remark(f"{state} Its hook last ran {times.ago(last_run)}.")
    if agent.connection and agent.connection.has_hooks:
        return Remark(f"{state} Its hook has not run here. {' '.join(agent.connection.steps)}")
    return Remark(state)


def _gaps(workspace: Workspace, agent: Agent, *, local: bool) -> Iterator[Remark]:
    try:
        changes = plan_connection(workspace, agent, local=local).changes
    except CuratorError as error:
        yield Remark(str(error), is_problem=True)
        return
    # A repo with a store needs no marker in git's folder.
    marker = f"connected/{agent.name}"
    if names := [file.name for file in changes if not file.name.endswith(marker)]:
        command = f"curator connect {agent.name}{' --local' if local else ''}"
        yield Remark(f"`{command}` would bring {', '.join(names)} up to date.")
