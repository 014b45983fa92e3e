"""`curator hook`: the front end that an agent runs at a start, a prompt or a tool call.

It reads the event from standard input and prints the reply. Whatever goes wrong it exits 0, as
exit status 2 would block the person's prompt.
"""

import json
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from curator_tui.errors import CuratorError, explain, is_closed_pipe
from curator_tui.file_names import real_path
from curator_tui.guards import enforcing
from curator_tui.recall import signals
from curator_tui.recall.hook_event import HookEvent
from curator_tui.store.places import root_of

if TYPE_CHECKING:
    from curator_tui.api import Curator

_OPTIONS = ("agent", "thread", "issue", "product", "suite", "test")
_LARGEST_EVENT = 16 * 1024 * 1024


def run_hook(arguments: Sequence[str], folder: str | None = None) -> int:
    """Answer the event on standard input. `folder` overrides the folder that the event names."""
    try:
        complaints = _run(_options(arguments), folder)
    except Exception as error:
        if is_closed_pipe(error):
            return 0
        complaints = [explain(error) if isinstance(error, (CuratorError, OSError)) else repr(error)]
    for cause in complaints:
        from curator_tui.model.strings import printable

        print(printable(f"curator hook: {' '.join(cause.split())}"), file=sys.stderr)
    return 0


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """What the agent works on, from flags or from variables such as CURATOR_ISSUE."""
    options = {name: os.environ.get(f"CURATOR_{name.upper()}", "") for name in _OPTIONS}
    words = [part for argument in arguments for part in argument.split("=", 1)]
    for flag, value in zip(words[::2], [*words[1::2], ""], strict=False):
        if flag[2:] not in _OPTIONS or not flag.startswith("--") or not value:
            raise CuratorError(f"Cannot read the option '{flag}'. See `curator hook --help`.")
        options[flag[2:]] = value
    return {name: value for name, value in options.items() if value}


def _run(options: dict[str, str], folder: str | None) -> list[str]:
    """Print the answer, if there is one, and return any warnings."""
    if sys.stdin.isatty():
        raise CuratorError("An agent's event is expected on standard input, as JSON.")
    event = HookEvent(sys.stdin.buffer.read(_LARGEST_EVENT), options.get("agent"))
    start = folder or event.text("cwd")
    start = real_path(start if os.path.isdir(start) else ".")
    if event.kind == "tool" and (reason := _why_refused(event, start)):
        print(json.dumps(_refusal(event, reason)), flush=True)
        return []
    if event.kind == "other" or (event.kind == "tool" and _has_nothing_to_say(event, start)):
        return []
    with _opened(start) as curator:
        told = curator.answer_hook(event, options)
        if told.picks:
            print(json.dumps(_reply(event, told.text)), flush=True)
        return list(curator.workspace.warnings())


def _opened(start: str) -> "Curator":
    from pathlib import Path

    from curator_tui.api import Curator
    from curator_tui.store.workspace import Workspace

    return Curator(Workspace(Path(start), wait_for_cache=False))


def _why_refused(event: HookEvent, start: str) -> str | None:
    if not (event.command or event.edited_files):
        return None
    root = root_of(start, os.environ.get("CURATOR_HOME"))
    if (index := enforcing.saved_index(root)) is None:
        with _opened(start) as curator:
            index = curator.upkeep.index_guards()
    return enforcing.enforce(index, event, root, start)


def _refusal(event: HookEvent, reason: str) -> dict[str, object]:
    """The JSON by which the event's agent is refused a call. No reply ever grants one."""
    if event.name == "BeforeTool":
        return {"decision": "deny", "reason": reason}
    return _wrapped(event, {"permissionDecision": "deny", "permissionDecisionReason": reason})


def _has_nothing_to_say(event: HookEvent, start: str) -> bool:
    """Whether a tool call certainly needs no answer. Most need none, so no store is opened."""
    # Such a call comes again once it is made, and only then does every agent pass an answer on.
    if event.is_before_the_call and (event.command or event.edited_files):
        return True
    root = root_of(start, os.environ.get("CURATOR_HOME"))
    files, failure = event.files(root, start), event.failure
    if not (files or failure) or not (folder := signals.index_folder(root)):
        return True
    if (index := signals.current_index(folder, root)) is None:
        return False
    if not (found := index.signals(files, failure)):
        return True
    from curator_tui.recall.ledger import open_ledger

    with open_ledger(index.ledger) as ledger:
        return {signal.key for signal in found} <= ledger.sent(event.conversation)


def _reply(event: HookEvent, text: str) -> dict[str, object]:
    """The JSON in which the event's agent takes text from a hook."""
    output: dict[str, object] = {"additionalContext": text}
    if event.kind == "delegation":
        # This replaces the whole input, though Gemini's manual says that it is merged.
        task = f"{event.tool_input.get('prompt', '')}\n\n{text}"
        output = {"tool_input": {**event.tool_input, "prompt": task}}
    return _wrapped(event, output)


def _wrapped(event: HookEvent, output: dict[str, object]) -> dict[str, object]:
    if not event.agent.hooks.wraps_reply:
        return output
    return {"hookSpecificOutput": {"hookEventName": event.name, **output}}
