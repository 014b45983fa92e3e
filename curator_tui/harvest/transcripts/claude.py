"""Claude Code's transcripts: `projects/<folder's slug>/<session>.jsonl`."""

import re
from collections.abc import Iterator

from curator_tui.harvest.transcripts.events import (
    Called,
    Edited,
    Event,
    Opened,
    Record,
    Returned,
    Said,
    Typed,
    UnknownRecordError,
    record_in,
    records_in,
    string_in,
    texts_in,
)

_BOOKKEEPING = re.compile(
    "progress|system|summary|file-history-snapshot|last-prompt|custom-title|agent-name|mode"
    "|permission-mode|(pr|frame)-link|api-request.*|tools-used|call-started|declined-call"
    "|cost-state|atis-latch|ai-title|file-history-delta|bridge-session"
)
_NOT_THE_PERSON = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_REJECTED = "The user doesn't want to proceed"


def events(record: Record) -> Iterator[Event]:
    kind, time = string_in(record.get("type")), string_in(record.get("timestamp"))
    if kind not in ("user", "assistant", "queue-operation", "attachment"):
        if not _BOOKKEEPING.fullmatch(kind):
            raise UnknownRecordError
        return
    if session := string_in(record.get("sessionId")):
        yield Opened(session)
    content = record_in(record.get("message")).get("content")
    if kind == "assistant":
        yield from _reply(record, content)
        return
    for block in records_in(content):
        if block.get("type") == "tool_result":
            yield from _result(block, time, may_be_typed=not record.get("isSidechain"))
    if typed := _typed(record, content):
        yield Typed(typed, time, string_in(record.get("uuid")))


def _typed(record: Record, content: object) -> str:
    # What is sent while the agent works is queued, and may get no turn of its own.
    if record["type"] == "queue-operation":
        content = record.get("content") if record.get("operation") == "enqueue" else None
    elif record["type"] == "attachment":
        attached = record_in(record.get("attachment"))
        is_prompt = attached.get("commandMode", "prompt") == "prompt" and _is_persons(attached)
        is_queued = attached.get("type") == "queued_command"
        content = attached.get("prompt") if is_queued and is_prompt else None
    texts = texts_in(content)
    return "\n\n".join(texts) if texts and _is_persons(record) else ""


def _is_persons(record: Record) -> bool:
    if any(map(record.get, _NOT_THE_PERSON)) or record.get("planContent"):
        return False
    is_human = record_in(record.get("origin")).get("kind", "human") == "human"
    return is_human and record.get("rowSource") not in ("harness", "local")


def _reply(record: Record, content: object) -> Iterator[Event]:
    if not record.get("isSidechain"):
        yield from map(Said, texts_in(content))
    for block in records_in(content):
        if block.get("name") in _EDITORS:
            yield Edited()
        elif block.get("name") == "Bash":
            given = record_in(block.get("input"))
            if not given.get("run_in_background"):
                command, folder = string_in(given.get("command")), string_in(record.get("cwd"))
                yield Called(string_in(block.get("id")), command, folder)


def _result(block: Record, time: str, *, may_be_typed: bool) -> Iterator[Event]:
    output, status = "\n".join(texts_in(block.get("content"))), None
    if not block.get("is_error"):
        status = 0
    elif code := re.match(r"(?:Error: )?Exit code (\d{1,5})\n?", output):
        status, output = int(code[1]), output[code.end() :]
    elif may_be_typed and output.startswith(_REJECTED):
        yield Typed(output.partition("the user said:")[2], time)
    yield Returned(string_in(block.get("tool_use_id")), status, output, time)
