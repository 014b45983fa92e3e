"""Answering an agent's hook. Whatever goes wrong it exits 0: exit 2 would block the prompt."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError, explain
from curator_tui.files import MEGABYTE, decode
from curator_tui.model.json_text import from_json
from curator_tui.model.strings import printable
from curator_tui.recall.recall import Request, pins_only, recall
from curator_tui.recall.rendered import not_rendered_for
from curator_tui.store.workspace import Workspace

MOST_CHARACTERS = 10_000
"""Past this, Claude Code delivers only a preview."""
MOST_TOKENS = 2_500
"""Codex's default limit."""

_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent")
_SCOPES = ("agent", "thread", "issue", "product", "suite", "test")


def run_hook(arguments: Sequence[str], folder: str | None = None) -> int:
    try:
        if answer := _answer(_options(arguments), folder):
            print(json.dumps(answer), flush=True)
    except Exception as error:
        cause = explain(error) if isinstance(error, (CuratorError, OSError)) else repr(error)
        _complain(cause)
    return 0


def _complain(cause: str) -> None:
    print(printable(f"curator hook: {' '.join(cause.split())}"), file=sys.stderr)


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """Scopes from flags, or from variables such as CURATOR_ISSUE."""
    options = {name: os.environ.get(f"CURATOR_{name.upper()}", "") for name in _SCOPES}
    words = [part for argument in arguments for part in argument.split("=", 1)]
    for flag, value in zip(words[::2], [*words[1::2], ""], strict=False):
        if flag[2:] not in _SCOPES or not flag.startswith("--") or not value:
            raise CuratorError(f"Cannot read the option '{flag}'. See `curator hook --help`.")
        options[flag[2:]] = value
    return {name: value for name, value in options.items() if value}


def _answer(options: dict[str, Any], folder: str | None) -> dict[str, Any] | None:
    if sys.stdin.isatty():
        raise CuratorError("An agent's event is expected on standard input, as JSON.")
    event = from_json(decode(sys.stdin.buffer.read(16 * MEGABYTE), "The event")[0])
    name = event.get("hook_event_name") if isinstance(event, dict) else None
    if name not in ("SessionStart", *_PROMPT_EVENTS):
        raise CuratorError(f"The event must be SessionStart, {' or '.join(_PROMPT_EVENTS)}.")
    start = Path(folder or event.get("cwd") or ".")
    workspace = Workspace(start if start.is_dir() else Path.cwd())
    options.setdefault("agent", _sender(name, str(event.get("transcript_path"))))
    task = str(event.get("prompt") or "").strip()
    limits: dict[str, Any] = {"budget": MOST_TOKENS, "characters": MOST_CHARACTERS}
    request = Request(task, session=event.get("session_id"), **options, **limits)
    if name in _PROMPT_EVENTS and task:
        text = recall(workspace, request, not_rendered_for(options["agent"], workspace)).text
    else:
        text = pins_only(workspace, request).text
    for warning in workspace.warnings():
        _complain(warning)
    return (
        {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}} if text else None
    )


def _sender(event: str, transcript: str) -> str:
    if event == "BeforeAgent" or ".gemini" in transcript:
        return "gemini"
    return "codex" if ".codex" in transcript else "claude"
