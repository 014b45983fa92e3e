"""Codex's transcripts: `sessions/<date>/rollout-*.jsonl`, with all projects mixed."""

import contextlib
import json
import re
import shlex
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
    string_in,
    texts_in,
)

_BOOKKEEPING = (
    *("turn_context", "compacted", "world_state", "token_usage_record"),
    "inter_agent_communication_metadata",
)
_SHELLS = ("exec_command", "shell_command", "shell")
_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,5})$", re.M)


def owns(record: Record) -> bool:
    return "payload" in record


def events(record: Record) -> Iterator[Event]:
    kind, payload = record.get("type"), record_in(record.get("payload"))
    time = string_in(record.get("timestamp"))
    if kind == "session_meta":
        yield _opened(payload)
    elif kind == "event_msg":
        # Newer versions wrap each event as a completed item.
        is_item = payload.get("type") == "item_completed"
        yield from _event(record_in(payload.get("item")) if is_item else payload, time)
    elif kind == "response_item":
        yield from _tool_use(payload, time)
    elif kind not in _BOOKKEEPING:
        raise UnknownRecordError


def _opened(meta: Record) -> Opened:
    source = meta.get("source")
    spawn = record_in(record_in(record_in(source).get("subagent")).get("thread_spawn"))
    parent = string_in(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
    is_subagent = isinstance(source, dict) or meta.get("thread_source") == "subagent"
    return Opened((is_subagent and parent) or string_in(meta.get("id")), is_subagent)


def _event(event: Record, time: str) -> Iterator[Event]:
    kind = event.get("type")
    text = "\n\n".join(texts_in(event.get("content") or event.get("message")))
    if kind in ("user_message", "UserMessage"):
        yield Typed(text.rpartition("## My request for Codex:")[2], time)
    elif kind in ("agent_message", "AgentMessage"):
        yield Said(text)
    elif kind in ("patch_apply_end", "FileChange"):
        yield Edited()
    elif kind in ("exec_command_end", "CommandExecution"):
        call, code = string_in(event.get("call_id") or event.get("id")), event.get("exit_code")
        status = code if isinstance(code, int) and event.get("status") != "declined" else None
        folder = string_in(event.get("cwd")).removeprefix("file://")
        yield Called(call, _command(event.get("command")), folder)
        yield Returned(call, status, string_in(event.get("aggregated_output")), time)


def _tool_use(item: Record, time: str) -> Iterator[Event]:
    """Messages are not read here: in the model's view, AGENTS.md is the user's too."""
    call = string_in(item.get("call_id"))
    if item.get("name") == "apply_patch":
        yield Edited()
    elif item.get("type") == "function_call" and item.get("name") in _SHELLS:
        given = _parsed(item.get("arguments"))
        command = _command(given.get("cmd") or given.get("command"))
        yield Called(call, command, string_in(given.get("workdir")))
    elif item.get("type") == "function_call_output":
        yield _returned(call, "\n".join(texts_in(item.get("output"))), time)


def _returned(call: str, text: str, time: str) -> Returned:
    if text.startswith("{"):
        result = _parsed(text)
        code = record_in(result.get("metadata")).get("exit_code")
        status = code if isinstance(code, int) else None
        return Returned(call, status, string_in(result.get("output")), time)
    head, _, output = text.partition("\nOutput:\n")
    found = _STATUS.search(head[:400])
    return Returned(call, int(found[1]) if found else None, output, time)


def _parsed(text: object) -> Record:
    with contextlib.suppress(ValueError, RecursionError):
        return record_in(json.loads(string_in(text)))
    return {}


def _command(given: object) -> str:
    if not isinstance(given, list):
        return string_in(given)
    words = [string_in(word) for word in given]
    is_in_a_shell = len(words) == 3 and words[1] in ("-c", "-lc", "-Command")
    return words[2] if is_in_a_shell else shlex.join(words)
