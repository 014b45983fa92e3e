"""Answering an agent's hook. Whatever goes wrong it exits 0: exit 2 would block the prompt."""

import json
import os
import sys
from collections.abc import Sequence

from curator_tui.errors import CuratorError, explain
from curator_tui.recall import signals
from curator_tui.serve.events import Event
from curator_tui.store.places import root_of

_SCOPES = ("agent", "thread", "issue", "product", "suite", "test")
_LARGEST_EVENT = 16 * 1024 * 1024


def run_hook(arguments: Sequence[str], folder: str | None = None) -> int:
    try:
        complaints = _run(_options(arguments), folder)
    except Exception as error:
        complaints = [explain(error) if isinstance(error, (CuratorError, OSError)) else repr(error)]
    for cause in complaints:
        from curator_tui.model.strings import printable

        print(printable(f"curator hook: {' '.join(cause.split())}"), file=sys.stderr)
    return 0


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """Scopes from flags, or from variables such as CURATOR_ISSUE."""
    options = {name: os.environ.get(f"CURATOR_{name.upper()}", "") for name in _SCOPES}
    words = [part for argument in arguments for part in argument.split("=", 1)]
    for flag, value in zip(words[::2], [*words[1::2], ""], strict=False):
        if flag[2:] not in _SCOPES or not flag.startswith("--") or not value:
            raise CuratorError(f"Cannot read the option '{flag}'. See `curator hook --help`.")
        options[flag[2:]] = value
    return {name: value for name, value in options.items() if value}


def _run(options: dict[str, str], folder: str | None) -> list[str]:
    """Print the answer, if there is one, and return any warnings."""
    if sys.stdin.isatty():
        raise CuratorError("An agent's event is expected on standard input, as JSON.")
    event = Event(sys.stdin.buffer.read(_LARGEST_EVENT), options.get("agent"))
    start = folder or event.text("cwd")
    start = os.path.realpath(start if os.path.isdir(start) else ".")
    if event.kind == "other" or (event.kind == "tool" and _has_nothing_to_say(event, start)):
        return []
    from curator_tui.serve.answers import answer

    reply, warnings = answer(event, start, options)
    if reply:
        print(json.dumps(reply), flush=True)
    return warnings


def _has_nothing_to_say(event: Event, start: str) -> bool:
    """Decided without opening a store. False if that cannot be told so quickly."""
    root = root_of(start, os.environ.get("CURATOR_HOME"))
    files, failure = event.files(root, start), event.failure
    if not (files or failure) or not (folder := signals.index_folder(root)):
        return True
    if (index := signals.current_index(folder, root)) is None:
        return False
    if not (found := index.signals(files, failure)):
        return True
    from curator_tui.recall import ledger

    with ledger.opened(index.ledger) as book:
        return {signal.key for signal in found} <= book.sent(event.conversation)
