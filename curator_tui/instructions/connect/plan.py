"""The changes that connect an agent to Curator in one repo, or disconnect it."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.executables import find_executable
from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import (
    Agent,
    AgentSetting,
    HookSetting,
    OwnFile,
    ServerSetting,
)
from curator_tui.instructions.agents.registry import AGENTS, connection_markers
from curator_tui.instructions.connect import jsonc, subfolder
from curator_tui.instructions.connect.edits import (
    EditedFiles,
    add_guide,
    remove_guides,
    remove_repeated_guides,
    with_setting,
    without_setting,
)
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.publish import replace_files
from curator_tui.model.settings import Settings
from curator_tui.store.config import TEMPLATE
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

CONNECTABLE = {name: agent for name, agent in AGENTS.items() if agent.connection}
NOT_ON_PATH = "`curator` is not on PATH, so the agent cannot start it yet."


@dataclass
class ConnectionPlan(Plan):
    """What `connect` would write. Its warnings are the steps that only the person can take."""

    adds_link: bool = False


def plan_connection(
    workspace: Workspace,
    *agents: Agent,
    remove: bool = False,
    local: bool = False,
    refuse_verdicts: bool = False,
) -> ConnectionPlan:
    """Work out the changes, in the repo's settings or with `local` in the user's own."""
    disk = RepoFiles(workspace.root)
    files = FileAccess() if local else disk
    plan, texts = ConnectionPlan(workspace.project, files), EditedFiles(files)
    for agent in agents:
        for setting in _settings(disk, agent, local):
            _edit(texts, disk, agent, setting, remove)
        if agent.connection and not remove:
            if not local:
                plan.warnings += add_guide(texts, disk, agent)
            plan.warnings += [
                *agent.connection.steps,
                *(() if local else agent.connection.shared_steps),
            ]
    if not local:
        others = [a for a in map(CONNECTABLE.__getitem__, connected(workspace)) if a not in agents]
        if remove:
            remove_guides(texts, disk, others)
        else:
            remove_repeated_guides(texts, disk, [*others, *agents])
    if not (remove or find_executable("curator")):
        plan.warnings.append(NOT_ON_PATH)
    if any(agent.needs_subfolder_link for agent in agents) and not (remove or local):
        plan.adds_link = subfolder.missing_link(disk.root)
    if refuse_verdicts:
        _refuse_verdicts(texts, files, workspace.personal if local else workspace.project)
    plan.files = texts.changes()
    return plan


def _refuse_verdicts(texts: EditedFiles, disk: FileAccess, store: Store) -> None:
    import tomlkit

    name = disk.name(Path(os.path.realpath(store.config.path)))
    if store.scope == "project" and name != f"{STORE_FOLDER}/config.toml":
        raise CuratorError(f"{store.config.path} is behind a symbolic link. Edit it by hand.")
    document = tomlkit.parse(texts.get(name) or TEMPLATE)
    section, key = Settings.agent_verdicts.key.split(".")
    document.setdefault(section, tomlkit.table())[key] = False
    texts.set(name, tomlkit.dumps(document))


def apply_connection(workspace: Workspace, plan: ConnectionPlan) -> None:
    """Write what `plan_connection` worked out."""
    replace_files(plan.disk, plan.changes)
    for deleted in (file for file in plan.changes if file.new is None):
        # An empty plugin folder would still be looked into.
        for folder in plan.disk.path(deleted.name).parents[:2]:
            with contextlib.suppress(OSError):
                if folder.name in ("curator", ".claude-plugin"):
                    folder.rmdir()
    if plan.adds_link:
        try:
            subfolder.make_link(workspace.root)
        except OSError as error:
            plan.adds_link = False
            plan.warnings.append(f"The link {subfolder.LINK} could not be made: {error.strerror}.")


def connected(workspace: Workspace, *, local: bool = False) -> Iterator[str]:
    """The agents that have our server in the repo's settings, or in the user's own."""
    disk = RepoFiles(workspace.root)
    for name, agent in CONNECTABLE.items():
        texts = EditedFiles(disk)
        with contextlib.suppress(CuratorError, OSError):
            for setting in _settings(disk, agent, local):
                if isinstance(setting, ServerSetting):
                    _edit(texts, disk, agent, setting, remove=True)
            if texts.changes():
                yield name


def _settings(disk: RepoFiles, agent: Agent, local: bool) -> Sequence[AgentSetting]:
    if agent.connection is None:
        return ()
    if not local:
        return agent.connection.shared()
    settings = list(agent.connection.local(disk.root))
    if folder := connection_markers(disk.root):
        settings.append(OwnFile(folder / agent.name, f"{agent.title} uses Curator in this repo.\n"))
    return settings


def _edit(
    texts: EditedFiles, disk: RepoFiles, agent: Agent, setting: AgentSetting, remove: bool
) -> None:
    name = str(setting.file)
    if Path(name).is_absolute():
        # The user's own settings may link anywhere, as dotfiles often do.
        name = os.path.realpath(name)
    elif disk.real_name(name) != name:
        raise CuratorError(f"{name} is behind a symbolic link. Add the settings by hand.")
    text = texts.get(name)
    try:
        texts.set(
            name, without_setting(text, setting) if remove else with_setting(text, setting, agent)
        )
    except (CuratorError, ValueError) as error:
        raise CuratorError(f"Cannot change {name}: {error}. Fix it first.") from None


# Whether guards can stop the connected agents

_BEFORE_A_CALL = ("PreToolUse", "BeforeTool")


def guard_gaps(workspace: Workspace) -> Iterator[str]:
    """A sentence for each connected agent that does not ask the hook before a tool call."""
    shared, local = set(connected(workspace)), set(connected(workspace, local=True))
    if not (shared or local):
        yield "No agent is connected here, so guards have no effect. Run `curator connect`."
    for name, agent in CONNECTABLE.items():
        if agent.connection and name in shared | local:
            ours = _hook_files(
                [*agent.connection.shared(), *agent.connection.local(workspace.root)]
            )
            if not ours:
                yield f"Guards do not stop {agent.title}: its connection cannot refuse a call."
            elif not any(_asks_first(workspace.root / file) for file in ours):
                command = f"curator connect {name}{'' if name in shared else ' --local'}"
                yield f"Guards do not stop {agent.title} yet. `{command}` adds the hook for them."


def _hook_files(settings: Sequence[AgentSetting]) -> list[str | Path]:
    """The files in which `connect` registers the event."""
    return [
        one.file
        for one in settings
        if (isinstance(one, HookSetting) and any(event in one.matchers for event in _BEFORE_A_CALL))
        or (isinstance(one, OwnFile) and any(event in one.text for event in _BEFORE_A_CALL))
    ]


def _asks_first(path: Path) -> bool:
    with contextlib.suppress(CuratorError, OSError, KeyError, TypeError, AttributeError):
        hooks = jsonc.loads(decode(path.read_bytes(), str(path))[0])["hooks"]
        groups = (group for event in _BEFORE_A_CALL for group in hooks.get(event, ()))
        # Gemini's hook also comes before the call that starts a subagent, and once did only that.
        return any(
            "curator hook" in str(group) and group.get("matcher") != "invoke_agent"
            for group in groups
        )
    return False
