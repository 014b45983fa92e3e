"""The events of a conversation, and reading them from each agent's transcript format."""

import contextlib
import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from curator_tui.text.shell import from_powershell, patched_files


class Opened(NamedTuple):
    """A conversation began, or the file goes on with another one."""

    conversation: str
    """Its id. A subagent has that of its parent."""
    is_subagent: bool = False
    folder: str = ""
    branch: str = ""
    """The folder and the branch hold from here on, if the transcript gives them."""


class Typed(NamedTuple):
    """The person's turn. It may also hold pasted text, or text that the agent's program added."""

    text: str
    time: str
    row: str = ""
    """Its id. If the next turn has the same, that is a new version of this one."""


class Said(NamedTuple):
    """The agent wrote to the person."""

    text: str


class Called(NamedTuple):
    """The agent started a shell command. `call` is the id that pairs it with its result."""

    call: str
    command: str
    folder: str = ""
    time: str = ""
    has_result: bool = True
    """False if the transcript does not say how it ended, as for one that ran in the background."""


class Returned(NamedTuple):
    """A shell command ended."""

    call: str
    status: int | None
    """None if the command was denied, cancelled or left running."""
    output: str
    time: str


class Edited(NamedTuple):
    """The agent changed files."""

    call: str
    files: tuple[str, ...]
    time: str = ""


Event = Opened | Typed | Said | Called | Returned | Edited
JsonObject = Mapping[str, object]


class UnknownRecordError(Exception):
    """A line of a transcript is valid JSON, but of no kind that is known."""


def events_in(record: JsonObject) -> Iterator[Event]:
    """The events in one line of a transcript. Its keys tell which agent wrote it."""
    if "payload" in record:
        return _codex_events(record)
    is_gemini_message = "id" in record and "content" in record and "message" not in record
    if is_gemini_message or not _GEMINI_KEYS.isdisjoint(record):
        return _gemini_events(record)
    return _claude_events(record)


# Transcripts have no schema, so a value of the wrong type reads as an empty one.


def object_in(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string_in(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts_in(content: object) -> list[str]:
    """The texts of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [text for part in objects_in(content) if (text := string_in(part.get("text")))]


# Claude Code: `projects/<folder's slug>/<session>.jsonl`

_CLAUDE_BOOKKEEPING = re.compile(
    "progress|system|summary|file-history-snapshot|last-prompt|custom-title|agent-name|mode"
    "|permission-mode|(pr|frame)-link|api-request.*|tools-used|call-started|declined-call"
    "|cost-state|atis-latch|ai-title|file-history-delta|bridge-session"
)
_NOT_THE_PERSON = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_CLAUDE_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_CLAUDE_REJECTED = "The user doesn't want to proceed"


def _claude_events(record: JsonObject) -> Iterator[Event]:
    kind, time = string_in(record.get("type")), string_in(record.get("timestamp"))
    if kind == "progress":
        # Older versions record a subagent's calls in its parent's transcript.
        inner = object_in(object_in(record.get("data")).get("message"))
        content = object_in(inner.get("message")).get("content")
        yield from _claude_calls(record, content, time, has_result=False)
    if kind not in ("user", "assistant", "queue-operation", "attachment"):
        if not _CLAUDE_BOOKKEEPING.fullmatch(kind):
            raise UnknownRecordError
        return
    if session := string_in(record.get("sessionId")):
        branch = string_in(record.get("gitBranch"))
        yield Opened(session, folder=string_in(record.get("cwd")), branch=branch)
    content = object_in(record.get("message")).get("content")
    if kind == "assistant":
        yield from map(Said, () if record.get("isSidechain") else texts_in(content))
        yield from _claude_calls(record, content, time, has_result=True)
        return
    for block in objects_in(content):
        if block.get("type") == "tool_result":
            yield from _claude_result(block, time, may_be_typed=not record.get("isSidechain"))
    if typed := _claude_typed(record, content):
        yield Typed(typed, time, string_in(record.get("uuid")))


def _claude_typed(record: JsonObject, content: object) -> str:
    # What is sent while the agent works is queued, and may get no turn of its own.
    if record["type"] == "queue-operation":
        content = record.get("content") if record.get("operation") == "enqueue" else None
    elif record["type"] == "attachment":
        attached = object_in(record.get("attachment"))
        is_prompt = attached.get("commandMode", "prompt") == "prompt" and _is_from_the_person(
            attached
        )
        is_queued = attached.get("type") == "queued_command"
        content = attached.get("prompt") if is_queued and is_prompt else None
    texts = texts_in(content)
    return "\n\n".join(texts) if texts and _is_from_the_person(record) else ""


def _is_from_the_person(record: JsonObject) -> bool:
    if any(map(record.get, _NOT_THE_PERSON)) or record.get("planContent"):
        return False
    is_human = object_in(record.get("origin")).get("kind", "human") == "human"
    return is_human and record.get("rowSource") not in ("harness", "local")


def _claude_calls(
    record: JsonObject, content: object, time: str, *, has_result: bool
) -> Iterator[Event]:
    for block in objects_in(content):
        name, call = block.get("name"), string_in(block.get("id"))
        given = object_in(block.get("input"))
        if name in _CLAUDE_EDITORS:
            file = string_in(given.get("file_path") or given.get("notebook_path"))
            yield Edited(call, (file,), time)
        elif name in ("Bash", "PowerShell"):
            command, folder = string_in(given.get("command")), string_in(record.get("cwd"))
            command = from_powershell(command) if name == "PowerShell" else command
            ends = has_result and not given.get("run_in_background")
            yield Called(call, command, folder, time, ends)


def _claude_result(block: JsonObject, time: str, *, may_be_typed: bool) -> Iterator[Event]:
    output, status = "\n".join(texts_in(block.get("content"))), None
    if not block.get("is_error"):
        status = 0
    elif code := re.match(r"(?:Error: )?Exit code (\d{1,5})\n?", output):
        status, output = int(code[1]), output[code.end() :]
    elif may_be_typed and output.startswith(_CLAUDE_REJECTED):
        yield Typed(output.partition("the user said:")[2], time)
    yield Returned(string_in(block.get("tool_use_id")), status, output, time)


# Codex: `sessions/<date>/rollout-*.jsonl`

_CODEX_BOOKKEEPING = (
    *("turn_context", "compacted", "world_state", "token_usage_record"),
    "inter_agent_communication_metadata",
)
_CODEX_SHELLS = ("exec_command", "shell_command", "shell")
_JS_PROPERTY = (
    r"""[{,]\s*["']?(cmd|command|workdir)["']?\s*:\s*"""
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
)
_CODEX_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,5})$", re.M)


def _codex_events(record: JsonObject) -> Iterator[Event]:
    kind, payload = record.get("type"), object_in(record.get("payload"))
    time = string_in(record.get("timestamp"))
    if kind == "session_meta":
        yield _codex_opened(payload)
    elif kind == "event_msg":
        # Newer versions wrap each event as a completed item.
        is_item = payload.get("type") == "item_completed"
        yield from _codex_event(object_in(payload.get("item")) if is_item else payload, time)
    elif kind == "response_item":
        yield from _codex_tool_use(payload, time)
    elif kind not in _CODEX_BOOKKEEPING:
        raise UnknownRecordError


def _codex_opened(meta: JsonObject) -> Opened:
    source = meta.get("source")
    spawn = object_in(object_in(object_in(source).get("subagent")).get("thread_spawn"))
    parent = string_in(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
    is_subagent = isinstance(source, dict) or meta.get("thread_source") == "subagent"
    conversation = (is_subagent and parent) or string_in(meta.get("id"))
    branch = string_in(object_in(meta.get("git")).get("branch"))
    return Opened(conversation, is_subagent, string_in(meta.get("cwd")), branch)


def _codex_event(event: JsonObject, time: str) -> Iterator[Event]:
    kind = event.get("type")
    text = "\n\n".join(texts_in(event.get("content") or event.get("message")))
    if kind in ("user_message", "UserMessage"):
        yield Typed(text.rpartition("## My request for Codex:")[2], time)
    elif kind in ("agent_message", "AgentMessage"):
        yield Said(text)
    elif kind in ("patch_apply_end", "FileChange"):
        call = string_in(event.get("call_id") or event.get("id"))
        yield Edited(call, tuple(object_in(event.get("changes"))), time)
    elif kind in ("exec_command_end", "CommandExecution"):
        call, code = string_in(event.get("call_id") or event.get("id")), event.get("exit_code")
        status = code if isinstance(code, int) and event.get("status") != "declined" else None
        folder = string_in(event.get("cwd")).removeprefix("file://")
        yield Called(call, _codex_command(event.get("command")), folder, time)
        yield Returned(call, status, string_in(event.get("aggregated_output")), time)


def _codex_tool_use(item: JsonObject, time: str) -> Iterator[Event]:
    """The events of a tool call. Messages are skipped, as here AGENTS.md looks like the user's."""
    call = string_in(item.get("call_id"))
    if item.get("name") == "apply_patch":
        patch = item.get("input") or _parsed(item.get("arguments")).get("input")
        yield Edited(call, patched_files(string_in(patch)), time)
    elif item.get("type") == "custom_tool_call" and item.get("name") == "exec":
        yield from _codex_wrapped(call, string_in(item.get("input")), time)
    elif item.get("type") == "function_call" and item.get("name") in _CODEX_SHELLS:
        given = _parsed(item.get("arguments"))
        command = _codex_command(given.get("cmd") or given.get("command"))
        yield Called(call, command, string_in(given.get("workdir")), time)
    elif item.get("type") == "function_call_output":
        yield _codex_returned(call, "\n".join(texts_in(item.get("output"))), time)


def _codex_wrapped(call: str, script: str, time: str) -> Iterator[Called]:
    """The commands that a piece of JavaScript passes to the shell tool as literal strings."""
    for number, part in enumerate(re.split(r"tools\.(?:exec|shell)_command\(", script)[1:]):
        given: dict[str, str] = {}
        for name, literal in re.findall(_JS_PROPERTY, part, re.S):
            given.setdefault(name, re.sub(r"(?s)\\(.)", _js_escape, literal[1:-1]))
        if command := given.get("cmd") or given.get("command"):
            yield Called(f"{call} {number}", command, given.get("workdir", ""), time, False)


def _js_escape(found: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1])


def _codex_returned(call: str, text: str, time: str) -> Returned:
    if text.startswith("{"):
        result = _parsed(text)
        code = object_in(result.get("metadata")).get("exit_code")
        status = code if isinstance(code, int) else None
        return Returned(call, status, string_in(result.get("output")), time)
    head, _, output = text.partition("\nOutput:\n")
    found = _CODEX_STATUS.search(head[:400])
    return Returned(call, int(found[1]) if found else None, output, time)


def _parsed(text: object) -> JsonObject:
    with contextlib.suppress(ValueError, RecursionError):
        return object_in(json.loads(string_in(text)))
    return {}


def _codex_command(given: object) -> str:
    if not isinstance(given, list):
        return string_in(given)
    words = [string_in(word) for word in given]
    if words[-2:-1] == ["-Command"]:
        return from_powershell(words[-1])
    is_in_a_shell = len(words) == 3 and words[1] in ("-c", "-lc")
    return words[2] if is_in_a_shell else shlex.join(words)


# Gemini CLI: `tmp/<project>/chats/`, as a log of edits or as one document

_GEMINI_KEYS = frozenset(("projectHash", "messages", "$set", "$patch", "$rewindTo"))
_GEMINI_STATUS = re.compile(r"^Exit Code: (\d{1,5})$", re.M)


def _gemini_events(record: JsonObject) -> Iterator[Event]:
    """The events of a line. Patches are skipped: what they compact or cancel still happened."""
    if "sessionId" in record:
        yield Opened(string_in(record["sessionId"]), record.get("kind") == "subagent")
    for message in objects_in(record.get("messages")):
        yield from _gemini_message(message)
    if "id" in record:
        if record.get("type") not in ("user", "gemini", "info", "warning", "error"):
            raise UnknownRecordError
        yield from _gemini_message(record)


def _gemini_message(message: JsonObject) -> Iterator[Event]:
    time = string_in(message.get("timestamp"))
    parts = texts_in(message.get("displayContent") or message.get("content"))
    if message.get("type") == "user":
        # What follows this line is the content of the files that the person named with @.
        if own := "\n\n".join(parts).partition("--- Content from referenced files ---")[0]:
            yield Typed(own, time, string_in(message.get("id")))
    elif message.get("type") == "gemini":
        yield Said("".join(parts))
        for call in objects_in(message.get("toolCalls")):
            yield from _gemini_call(call, string_in(call.get("timestamp")) or time)


def _gemini_call(call: JsonObject, time: str) -> Iterator[Event]:
    results = objects_in(call.get("result"))
    if not results or call.get("status") not in ("success", "error"):
        return
    given, name = object_in(call.get("args")), string_in(call.get("id"))
    if call.get("name") in ("write_file", "replace"):
        yield Edited(name, (string_in(given.get("file_path")),), time)
    elif call.get("name") == "run_shell_command":
        response = object_in(object_in(results[0].get("functionResponse")).get("response"))
        output = string_in(response.get("output"))
        # A command that failed has the status "success" too.
        codes = _GEMINI_STATUS.findall(output[-400:])
        status = int(codes[-1]) if codes else 0 if call["status"] == "success" else None
        output = _GEMINI_STATUS.sub("", output.partition("Output: ")[2] or output)
        yield Called(name, string_in(given.get("command")), string_in(given.get("dir_path")), time)
        yield Returned(name, status, output.removesuffix("</untrusted_context>"), time)


# The plain text that Claude Code's /export writes. It has no times, and cuts long commands.

_PERSON, _AGENT, _RESULT = ">❯", "●⏺", "⎿"
_LONGEST_BLOCK = 200


def is_exported(start: str) -> bool:
    has_marks = re.search(rf"Claude Code v\d|^[{_AGENT}] \w+\(", start, re.M)
    return bool(has_marks) and not start.startswith("{")


def exported_events(lines: Iterable[str]) -> Iterator[Event]:
    for number, block in enumerate(_blocks(lines)):
        said, _, result = "\n".join(block)[2:].partition(_RESULT)
        # The terminal wrapped the lines; a break that the person typed ends in a backslash.
        said = re.sub(r"(?<![\\\n]) *\n +(?=\S)| \n(?=\S)", " ", said).replace("\\\n", "\n").strip()
        if block[0][0] in _PERSON:
            yield Typed("" if said.startswith("/") else said, "")
        elif command := re.fullmatch(r"Bash\((.*)\)", said, re.S):
            code = re.match(r"\s*Error: (?:Exit code (\d{1,5}))?", result)
            status = 0 if not code else int(code[1]) if code[1] else None
            yield Called(str(number), command[1])
            yield Returned(str(number), status, result[code.end() if code else 0 :], "")
        elif edit := re.match(r"(?:Update|Write)\((.*)\)", said):
            yield Edited(str(number), (edit[1],))
        elif not result:
            yield Said(said)


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    for line in lines:
        if line[1:2] == " " and line[0] in _PERSON + _AGENT + "∴✻":
            if block:
                yield block
            block = [line] if line[0] in _PERSON + _AGENT else []
        elif 0 < len(block) < _LONGEST_BLOCK:
            block.append(line)
    if block:
        yield block
