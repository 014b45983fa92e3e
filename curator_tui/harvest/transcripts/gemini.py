"""Gemini CLI's transcripts: `tmp/<project>/chats/`, as a log of edits or as one document."""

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

_OWN_KEYS = frozenset(("projectHash", "messages", "$set", "$patch", "$rewindTo"))
_STATUS = re.compile(r"^Exit Code: (\d{1,5})$", re.M)


def owns(record: Record) -> bool:
    is_message = "id" in record and "content" in record and "message" not in record
    return is_message or not _OWN_KEYS.isdisjoint(record)


def events(record: Record) -> Iterator[Event]:
    """Patches are ignored: they drop what was compacted or cancelled, which still happened."""
    if "sessionId" in record:
        yield Opened(string_in(record["sessionId"]), record.get("kind") == "subagent")
    for message in records_in(record.get("messages")):
        yield from _message(message)
    if "id" in record:
        if record.get("type") not in ("user", "gemini", "info", "warning", "error"):
            raise UnknownRecordError
        yield from _message(record)


def _message(message: Record) -> Iterator[Event]:
    time = string_in(message.get("timestamp"))
    parts = texts_in(message.get("displayContent") or message.get("content"))
    if message.get("type") == "user":
        # What follows this line is the content of the files that the person named with @.
        if own := "\n\n".join(parts).partition("--- Content from referenced files ---")[0]:
            yield Typed(own, time, string_in(message.get("id")))
    elif message.get("type") == "gemini":
        yield Said("".join(parts))
        for call in records_in(message.get("toolCalls")):
            yield from _call(call, string_in(call.get("timestamp")) or time)


def _call(call: Record, time: str) -> Iterator[Event]:
    results = records_in(call.get("result"))
    if not results or call.get("status") not in ("success", "error"):
        return
    if call.get("name") in ("write_file", "replace"):
        yield Edited()
    elif call.get("name") == "run_shell_command":
        given, name = record_in(call.get("args")), string_in(call.get("id"))
        response = record_in(record_in(results[0].get("functionResponse")).get("response"))
        output = string_in(response.get("output"))
        # A command that failed has the status "success" too.
        codes = _STATUS.findall(output[-400:])
        status = int(codes[-1]) if codes else 0 if call["status"] == "success" else None
        output = _STATUS.sub("", output.partition("Output: ")[2] or output)
        yield Called(name, string_in(given.get("command")), string_in(given.get("dir_path")))
        yield Returned(name, status, output.removesuffix("</untrusted_context>"), time)
