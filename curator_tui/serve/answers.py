"""What a hook event is answered with. An entry goes to a conversation once."""

import contextlib
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.recall import ledger, signals
from curator_tui.recall.ledger import Ledger
from curator_tui.recall.own_memory import not_remembered_by
from curator_tui.recall.recall import Pick, Recall, Request, always_told, fitted, for_prompt
from curator_tui.recall.rendered import not_rendered_for
from curator_tui.recall.usage import count_served, ledger_path
from curator_tui.serve.events import Event
from curator_tui.store.workspace import Workspace

MOST_CHARACTERS = 10_000
"""Past this, Claude Code delivers only a preview."""
MOST_TOKENS = 2_500
"""Codex's default limit."""
MOST_FOR_A_TOOL_CALL = 5
_MOST_INDEXED = 2_000


def answer(
    event: Event, start: str, scope: Mapping[str, str]
) -> tuple[dict[str, object] | None, list[str]]:
    """The reply, and warnings about the stores."""
    request = Request(
        event.prompt,
        scope.get("thread"),
        scope.get("issue"),
        event.agent,
        event.session,
        scope.get("product"),
        scope.get("suite"),
        test=scope.get("test"),
        budget=MOST_TOKENS,
        characters=MOST_CHARACTERS,
        escapes_tags=event.agent == "gemini" and event.kind != "delegation",
    )
    with contextlib.closing(Workspace(Path(start))) as workspace:
        workspace.hurry()
        if event.kind == "tool":
            told = _after_tool(workspace, event, request)
        elif event.kind == "delegation":
            told = fitted(always_told(workspace, request), request)
        else:
            told = _in_conversation(workspace, event, request)
        count_served(workspace, (pick.visible for pick in told.picks))
        warnings = list(workspace.warnings())
        if workspace.is_behind:
            _leave_the_rest(workspace)
        return _reply(event, told.text) if told.picks else None, warnings


def _leave_the_rest(workspace: Workspace) -> None:
    from curator_tui.serve import catching_up

    catching_up.start(workspace)


def _in_conversation(workspace: Workspace, event: Event, request: Request) -> Recall:
    picks: Sequence[Pick] = ()
    if event.kind != "compaction":
        # In a sandbox the store may be read-only, and the answer then waits for a merge.
        with contextlib.suppress(CuratorError, OSError):
            workspace.copies.take_answers(workspace.branch)
        is_news, is_unrendered = (
            _is_news(workspace, event),
            not_rendered_for(event.agent, workspace),
        )
        if event.kind == "prompt" and request.task:
            picks = for_prompt(workspace, request, lambda e: is_news(e) and is_unrendered(e))
        else:
            picks = always_told(workspace, request)
        picks = [pick for pick in picks if is_news(pick.entry)]
    conversation, name = event.conversation, f"{event.name} {event.text('source')}"
    with ledger.opened(ledger_path(workspace), writing=True) as book:
        compacted, position = _compacted_since(event, book.position(conversation))
        if compacted or (event.has_lost_history and not book.is_repeat(conversation, name)):
            book.forget(conversation)
        book.note_event(event.agent, conversation, name, position)
        return _news(book, event, picks, request)


def _after_tool(workspace: Workspace, event: Event, request: Request) -> Recall:
    from curator_tui.recall.signal_index import build_index, signalled

    root = str(workspace.root)
    if not workspace.stores or (folder := signals.index_folder(root)) is None:
        return Recall([])
    index = signals.current_index(folder, root) or build_index(workspace, folder, _MOST_INDEXED)
    if signals.UNFINISHED in index.logs.values():
        _leave_the_rest(workspace)
    found = index.signals(event.files(root, str(workspace.start)), event.failure)
    with ledger.opened(ledger_path(workspace), writing=True) as book:
        sent = book.sent(event.conversation)
        found = [signal for signal in found if signal.key not in sent]
        book.note_sent(event.conversation, (signal.key for signal in found))
        picks = [p for p in signalled(workspace, found, event.agent) if _key(p) not in sent]
        is_news = _is_news(workspace, event)
        picks = [pick for pick in picks if is_news(pick.entry)]
        return _news(book, event, picks[:MOST_FOR_A_TOOL_CALL], request)


def _is_news(workspace: Workspace, event: Event) -> Callable[[Entry], bool]:
    is_subagent = event.text("agent_id") or event.kind == "subagent"
    subagent = event.text("agent_type") if is_subagent else None
    return not_remembered_by(event.agent, workspace, subagent)


def _news(book: Ledger, event: Event, picks: Sequence[Pick], request: Request) -> Recall:
    sent = book.sent(event.conversation)
    told = fitted([pick for pick in picks if _key(pick) not in sent], request)
    book.note_sent(event.conversation, map(_key, told.picks))
    return told


def _key(pick: Pick) -> str:
    """An entry that has been reworded is news again."""
    content = pick.visible.content
    return f"{content.id} {zlib.crc32(ascii(content.prose).encode()):x}"


def _compacted_since(event: Event, position: int) -> tuple[bool, int]:
    """Gemini sends no event when it compacts by itself, but its transcript gets a summary."""
    path = event.text("transcript_path")
    if event.agent != "gemini" or not os.path.isfile(path):
        return False, 0
    with contextlib.suppress(OSError), open(path, "rb") as transcript:
        transcript.seek(position)
        summaries = [line for line in transcript if b'"<state_snapshot>' in line]
        return bool(summaries), transcript.tell()
    return False, position


def _reply(event: Event, text: str) -> dict[str, object]:
    if event.agent == "copilot":
        return {"additionalContext": text}
    output: dict[str, object] = {"additionalContext": text}
    if event.kind == "delegation":
        # This replaces the whole input, though Gemini's manual says that it is merged.
        task = f"{event.tool_input.get('prompt', '')}\n\n{text}"
        output = {"tool_input": {**event.tool_input, "prompt": task}}
    return {"hookSpecificOutput": {"hookEventName": event.name, **output}}
