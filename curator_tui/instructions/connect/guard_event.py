"""Whether each connected agent asks the hook before a tool call, as guards need it to."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import AgentSetting, HookSetting, OwnFile
from curator_tui.instructions.connect import jsonc
from curator_tui.instructions.connect.plan import CONNECTABLE, connected
from curator_tui.store.workspace import Workspace

_EVENTS = ("PreToolUse", "BeforeTool")


def guard_gaps(workspace: Workspace) -> Iterator[str]:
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
        if (isinstance(one, HookSetting) and any(event in one.matchers for event in _EVENTS))
        or (isinstance(one, OwnFile) and any(event in one.text for event in _EVENTS))
    ]


def _asks_first(path: Path) -> bool:
    with contextlib.suppress(CuratorError, OSError, KeyError, TypeError, AttributeError):
        hooks = jsonc.loads(decode(path.read_bytes(), str(path))[0])["hooks"]
        groups = (group for event in _EVENTS for group in hooks.get(event, ()))
        # Gemini's hook also comes before the call that starts a subagent, and once did only that.
        return any(
            "curator hook" in str(group) and group.get("matcher") != "invoke_agent"
            for group in groups
        )
    return False
