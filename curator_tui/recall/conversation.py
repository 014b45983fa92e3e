"""What the hook tells an agent during a conversation. Each entry goes to a conversation once.

An agent waits for its hook, so long work, such as building the cache in a fresh clone, is left to a
process of its own that runs this module.
"""

import contextlib
import os
import sys
import time
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.recall import signals
from curator_tui.recall.already_loaded import AlreadyLoaded
from curator_tui.recall.hook_event import HookEvent
from curator_tui.recall.ledger import Ledger, open_ledger
from curator_tui.recall.recall import (
    Pick,
    Recall,
    RecallRequest,
    always_served,
    for_prompt,
    within_limits,
)
from curator_tui.recall.usage import count_served, ledger_path
from curator_tui.store.workspace import Workspace

_MOST_CHARACTERS = 10_000
"""Of a longer answer, Claude Code delivers only a preview."""
_MOST_TOKENS = 2_500
"""Codex's default limit for an answer."""
_MOST_FOR_A_TOOL_CALL = 5
_MOST_INDEXED = 2_000
"""How many entries one hook adds to the signal index while the agent waits."""
_SECONDS_BETWEEN_PROCESSES = 30


def answer_event(workspace: Workspace, event: HookEvent, context: Mapping[str, str]) -> Recall:
    """Choose the entries for an event, and record that they were sent.

    `context` may name a thread, issue, product, suite or test.
    """
    request = RecallRequest(
        event.prompt,
        thread=context.get("thread"),
        issue=context.get("issue"),
        agent=event.agent.name,
        session=event.session,
        product=context.get("product"),
        suite=context.get("suite"),
        test=context.get("test"),
        budget=_MOST_TOKENS,
        characters=_MOST_CHARACTERS,
        escapes_tags=event.agent.hooks.escapes_tags and event.kind != "delegation",
    )
    if event.kind == "tool":
        told = _after_tool_call(workspace, event, request)
    elif event.kind == "delegation":
        told = within_limits(always_served(workspace, request), request)
    else:
        told = _at_start_or_prompt(workspace, event, request)
    count_served(workspace, (pick.visible for pick in told.picks))
    if workspace.is_behind:
        _finish_in_background(workspace)
    return told


def _at_start_or_prompt(workspace: Workspace, event: HookEvent, request: RecallRequest) -> Recall:
    picks = [] if event.kind == "compaction" else _choose(workspace, event, request)
    conversation, name = event.conversation, f"{event.name} {event.text('source')}"
    with open_ledger(ledger_path(workspace), writing=True) as ledger:
        compacted, position = _compacted_since(event, ledger.transcript_position(conversation))
        if compacted or (event.has_lost_history and not ledger.is_repeat(conversation, name)):
            ledger.forget(conversation)
        ledger.note_event(event.agent.name, conversation, name, position)
        return _send_once(ledger, event, picks, request)


def _choose(workspace: Workspace, event: HookEvent, request: RecallRequest) -> list[Pick]:
    """What bears on a start or a prompt, without what the agent loads by itself."""
    workspace.take_verdicts()
    loaded = AlreadyLoaded(event.agent, workspace, event.subagent)
    if event.kind == "prompt" and request.task:
        picks = for_prompt(
            workspace, request, lambda e: not (loaded.in_memory(e) or loaded.in_instructions(e))
        )
    else:
        picks = always_served(workspace, request)
    chosen = {pick.visible.content.id for pick in picks}
    picks += [
        Pick(visible, 1.0, "approved in another checkout")
        for entry in _approved_elsewhere(workspace)
        if entry.id not in chosen and not loaded.in_instructions(entry)
        if (visible := visibility.served(entry, workspace.get, request.agent))
    ]
    return [pick for pick in picks if not loaded.in_memory(pick.entry)]


def _approved_elsewhere(workspace: Workspace) -> list[Entry]:
    """This branch's rules that were approved in another worktree, and that have no paths.

    This worktree's files lack them until a render or a merge.
    """
    store = workspace.project
    taken = store.get_all(store.history.excerpted()) if store.exists else []
    ours = (entry for entry in taken if entry.branch == workspace.branch)
    return [entry for entry in ours if visibility.is_rendered(entry) and not entry.paths]


def _after_tool_call(workspace: Workspace, event: HookEvent, request: RecallRequest) -> Recall:
    from curator_tui.recall.signal_index import build_index, signalled

    root = str(workspace.root)
    if not workspace.stores or (folder := signals.index_folder(root)) is None:
        return Recall([])
    index = signals.current_index(folder, root) or build_index(workspace, folder, _MOST_INDEXED)
    if signals.UNFINISHED in index.logs.values():
        _finish_in_background(workspace)
    found = index.signals(event.files(root, str(workspace.start)), event.failure)
    loaded = AlreadyLoaded(event.agent, workspace, event.subagent)
    with open_ledger(ledger_path(workspace), writing=True) as ledger:
        sent = ledger.sent(event.conversation)
        found = [signal for signal in found if signal.key not in sent]
        ledger.note_sent(event.conversation, (signal.key for signal in found))
        picks = [
            pick
            for pick in signalled(workspace, found, event.agent.name)
            if _ledger_key(pick) not in sent and not loaded.in_memory(pick.entry)
        ]
        return _send_once(ledger, event, picks[:_MOST_FOR_A_TOOL_CALL], request)


def _send_once(
    ledger: Ledger, event: HookEvent, picks: Sequence[Pick], request: RecallRequest
) -> Recall:
    """The picks that fit and that this conversation has not had. They are recorded as sent."""
    sent = ledger.sent(event.conversation)
    told = within_limits([pick for pick in picks if _ledger_key(pick) not in sent], request)
    ledger.note_sent(event.conversation, map(_ledger_key, told.picks))
    return told


def _ledger_key(pick: Pick) -> str:
    """How the ledger knows a pick. It covers the wording, so a reworded entry is sent again."""
    content = pick.visible.content
    return f"{content.id} {zlib.crc32(ascii(content.prose).encode()):x}"


def _compacted_since(event: HookEvent, position: int) -> tuple[bool, int]:
    """Whether the transcript shows a compaction after this offset, and the offset of its end."""
    path, mark = event.text("transcript_path"), event.agent.hooks.compaction_mark
    if mark is None or not os.path.isfile(path):
        return False, 0
    with contextlib.suppress(OSError), open(path, "rb") as transcript:
        transcript.seek(position)
        summaries = [line for line in transcript if mark in line]
        return bool(summaries), transcript.tell()
    return False, position


def _finish_in_background(workspace: Workspace) -> None:
    """Start a process that finishes the caches and exits, unless one was started just now.

    Nothing depends on that process: it saves its work in steps, and any command takes up the rest.
    """
    import subprocess

    if (folder := signals.index_folder(str(workspace.root))) is None:
        return
    marker = Path(folder, "cache", "catching-up")
    with contextlib.suppress(OSError):
        if marker.parent.is_symlink() or marker.is_symlink():
            return
        started = marker.stat().st_mtime if marker.exists() else 0
        if abs(time.time() - started) < _SECONDS_BETWEEN_PROCESSES:
            return
        marker.touch()
        # -P keeps the repo's own modules out. An agent waits for any pipe that is left open.
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(workspace.root)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def _finish_caches(root: str) -> None:
    from curator_tui.recall.signal_index import build_index

    with contextlib.closing(Workspace(Path(root))) as workspace:
        if folder := signals.index_folder(root):
            build_index(workspace, folder)


if __name__ == "__main__":
    _finish_caches(sys.argv[1])
