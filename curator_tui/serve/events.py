"""An agent's hook event, read into one shape. It imports little, as most events need no answer."""

import json
import os
import re
from collections.abc import Iterator
from typing import Literal

from curator_tui.errors import CuratorError

Kind = Literal["start", "prompt", "subagent", "delegation", "tool", "compaction", "other"]

_KINDS: dict[object, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "SubagentStart": "subagent",
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "AfterTool": "tool",
    "PreCompact": "compaction",
}
_ONLY_GEMINI = ("BeforeAgent", "BeforeTool", "AfterTool", "PreCompress")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_EXIT_CODE = r"(?im)^(?:exit code:? |<shellId: .* exit code )(-?\d+)"
_ONLY_READS = r"\s*(?:cat|sed|head|tail|nl|rg|grep|curator|git (?:diff|show|log|grep|blame))\b"
_MOST_WORDS = 60


class Event:
    def __init__(self, data: bytes, agent: str | None) -> None:
        self._fields = _parsed(data)
        self.name = self.text("hook_event_name")
        self.tool_input = _object(self._fields.get("tool_input"))
        # Copilot also runs the hooks that were written for Claude Code, and sends no transcript.
        is_copilot = os.environ.get("COPILOT_CLI") and "transcript_path" not in self._fields
        named = agent or self._sender()
        self.agent = "copilot" if is_copilot and named == "claude" else named
        if not self.name and self.agent != "copilot":
            raise CuratorError("The event has no hook_event_name.")

    def text(self, key: str) -> str:
        value = self._fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def kind(self) -> Kind:
        if self.name == "BeforeTool":
            # Gemini has no event for a subagent, but its task can be added to.
            return "delegation" if self.text("tool_name") == "invoke_agent" else "tool"
        if self.name == "PreCompress":
            # With "auto" it comes before every request, whether or not anything is dropped.
            return "compaction" if self.text("trigger") == "manual" else "other"
        if self.text("prompt").lstrip().startswith("<task-notification>"):
            return "other"
        return _KINDS.get(self.name, "other")

    @property
    def session(self) -> str | None:
        return self.text("parent_agent_id") or self.text("session_id") or None

    @property
    def conversation(self) -> str | None:
        """A subagent does not see what its parent was told."""
        return self.session and f"{self.session} {self.text('agent_id')}".strip()

    @property
    def has_lost_history(self) -> bool:
        return self.kind == "compaction" or self.text("source") in ("compact", "clear")

    @property
    def prompt(self) -> str:
        """Gemini puts what earlier hooks said in front of the person's words."""
        return self.text("prompt").rpartition("</hook_context>")[2].strip()

    def files(self, root: str, start: str) -> list[str]:
        """The repo's files that the tool call names, relative to the root."""
        found = []
        for named in dict.fromkeys(self._named_paths(start)):
            path = os.path.join(start, named)
            path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            if path.startswith(os.path.join(root, "")):
                found.append(os.path.relpath(path, root).replace(os.sep, "/"))
        return found

    @property
    def failure(self) -> str:
        """The output of a command that failed, or may have: Codex gives no exit code."""
        if self.name == "PostToolUseFailure":
            return "" if self._fields.get("is_interrupt") else self.text("error")
        response = self._fields.get("tool_response") or self._fields.get("tool_result")
        if not self._command:
            return ""
        if isinstance(response, str):
            codes = re.findall(_EXIT_CODE, response)[:1]
            is_fine = codes == ["0"] if codes else re.match(_ONLY_READS, self._command)
            return "" if is_fine else response
        result = _object(response)
        keys = ("llmContent", "text_result_for_llm", "output", "stdout", "stderr")
        output = "\n".join(str(result[key]) for key in keys if key in result)
        code = result.get("exit_code", "".join(re.findall(_EXIT_CODE, output)[-1:]))
        return output if code not in ("", "0", 0, None) else ""

    @property
    def _command(self) -> str:
        command = self.tool_input.get("command") or self.tool_input.get("patchText") or ""
        return " ".join(map(str, command)) if isinstance(command, list) else str(command)

    def _named_paths(self, start: str) -> Iterator[str]:
        paths = (self.tool_input.get(key) for key in _PATH_KEYS)
        yield from (path for path in paths if isinstance(path, str) and "\0" not in path)
        if patched := re.findall(r"(?m)^\*\*\* \w+ File: ([^\0\r\n]+)", self._command):
            yield from patched
            return
        for word in re.findall(r"[\w./@+-]+", self._command[:4000])[:_MOST_WORDS]:
            if os.path.isfile(os.path.join(start, word)):
                yield word

    def _sender(self) -> str:
        transcript = self.text("transcript_path")
        if self.name in _ONLY_GEMINI or ".gemini" in transcript:
            return "gemini"
        return "codex" if ".codex" in transcript or "rollout-" in transcript else "claude"


def _parsed(data: bytes) -> dict[str, object]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        # The careful readers cost more to import. They know other encodings, and name the fault.
        from curator_tui.files import decode
        from curator_tui.model.json_text import from_json

        value = from_json(decode(data, "The event")[0])
    if not isinstance(value, dict):
        raise CuratorError("The event must be a JSON object.")
    return value


def _object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
