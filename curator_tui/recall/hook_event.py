"""`HookEvent`: what an agent sends its hook, read into one shape for all agents.

Most events follow a tool call and need no answer, so this module imports little.
"""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from curator_tui.errors import CuratorError
from curator_tui.file_names import as_on_disk
from curator_tui.model.strings import composed, from_json

if TYPE_CHECKING:
    from curator_tui.instructions.agents.declaration import Agent

EventKind = Literal["start", "prompt", "subagent", "delegation", "tool", "compaction", "other"]
"""A `delegation` is the tool call by which Gemini starts a subagent."""

_KINDS: dict[object, EventKind] = {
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
_SHELL_TOOLS = ("bash", "powershell", "run_shell_command")
_EDIT_TOOLS = ("edit", "multiedit", "write", "notebookedit", "create", "write_file", "replace")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_EXIT_CODE = r"(?im)^(?:exit code:? |<shellId: .* exit code )(-?\d+)"
_ONLY_READS = (
    r"\s*(?:cat|sed|head|tail|nl|rg|grep|curator|git (?:diff|show|log|grep|blame)"
    r"|Get-Content|Select-String)\b"
)
_WORD = r"(?:\b[A-Za-z]:(?=/))?[\w./@+\u0300-\u036f\u3099\u309a-]+"
"""What may be a path. `\\w` lacks the accents that macOS keeps apart from their letters."""
_MOST_WORDS = 60


class HookEvent:
    """One event of an agent's conversation. `agent_name` is the hook's `--agent`, if it has one."""

    def __init__(self, data: bytes, agent_name: str | None = None) -> None:
        self._fields, self._agent_name = _parsed(data), agent_name
        self.name = self.text("hook_event_name")
        self.tool_input = _object(self._fields.get("tool_input"))
        if not self.name and self.agent.hooks.names_every_event:
            raise CuratorError("The event has no hook_event_name.")

    @cached_property
    def agent(self) -> "Agent":
        """The agent that sent it."""
        from curator_tui.instructions.agents.registry import AGENTS, agent_named
        from curator_tui.model.signatures import signature_of

        transcript = self.text("transcript_path")
        senders = [name for name, one in AGENTS.items() if self.name in one.hooks.own_events]
        senders += (
            name
            for name, one in AGENTS.items()
            if any(hint in transcript for hint in one.hooks.transcript_hints)
        )
        # An event with no mark of another agent is in the form of the first, Claude Code.
        name = self._agent_name or next(iter(senders or AGENTS))
        # An agent that runs another's hooks sets its own variables, and sends no transcript.
        if "transcript_path" not in self._fields:
            for other in (one for one in AGENTS.values() if one.hooks.runs_hooks_of == name):
                signature = signature_of(other.name)
                if signature and any(map(os.environ.get, signature.variables)):
                    return other
        return agent_named(name)

    def text(self, key: str) -> str:
        """A field of the event, or nothing if it is absent or is not text."""
        value = self._fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def kind(self) -> EventKind:
        if self.name == "BeforeTool":
            # Gemini sends no event when a subagent starts, but lets a hook add to its task.
            return "delegation" if self.text("tool_name") == "invoke_agent" else "tool"
        if self.name == "PreCompress":
            # With "auto" it comes before every request, whether or not anything is dropped.
            return "compaction" if self.text("trigger") == "manual" else "other"
        if self.text("prompt").lstrip().startswith("<task-notification>"):
            return "other"
        return _KINDS.get(self.name, "other")

    @property
    def is_before_the_call(self) -> bool:
        return self.name in ("PreToolUse", "BeforeTool")

    @property
    def session(self) -> str | None:
        return self.text("parent_agent_id") or self.text("session_id") or None

    @property
    def conversation(self) -> str | None:
        """Its id. A subagent has one of its own, as it does not see what its parent was told."""
        return self.session and f"{self.session} {self.text('agent_id')}".strip()

    @property
    def subagent(self) -> str | None:
        """The type of the subagent that the event is about, or None for the main agent."""
        return self.text("agent_type") if self.text("agent_id") or self.kind == "subagent" else None

    @property
    def has_lost_history(self) -> bool:
        return self.kind == "compaction" or self.text("source") in ("compact", "clear")

    @property
    def prompt(self) -> str:
        """The person's words, without what earlier hooks said, which Gemini puts in front."""
        return self.text("prompt").rpartition("</hook_context>")[2].strip()

    def files(self, root: str, start: str) -> list[str]:
        """The repo's files that the tool call names, relative to the root."""
        found = []
        for named in dict.fromkeys(self._named_paths(start)):
            path = os.path.join(start, named)
            path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            if (path := as_on_disk(path)).startswith(os.path.join(root, "")):
                found.append(composed(os.path.relpath(path, root).replace(os.sep, "/")))
        return found

    @property
    def failure(self) -> str:
        """The output of a command that failed, or may have: Codex gives no exit code."""
        if self.name == "PostToolUseFailure":
            return "" if self._fields.get("is_interrupt") else self.text("error")
        response = self._fields.get("tool_response") or self._fields.get("tool_result")
        if not self._script:
            return ""
        if isinstance(response, str):
            codes = re.findall(_EXIT_CODE, response)[:1]
            is_fine = codes == ["0"] if codes else re.match(_ONLY_READS, self._script)
            return "" if is_fine else response
        result = _object(response)
        keys = ("llmContent", "text_result_for_llm", "output", "stdout", "stderr")
        output = "\n".join(str(result[key]) for key in keys if key in result)
        code = result.get("exit_code", "".join(re.findall(_EXIT_CODE, output)[-1:]))
        return output if code not in ("", "0", 0, None) else ""

    @property
    def command(self) -> str:
        """The line that a shell tool is given, in the syntax of `sh`."""
        tool = self.text("tool_name").lower()
        if tool not in _SHELL_TOOLS or self._is_patch:
            return ""
        if tool == "powershell" or (os.name == "nt" and not self.agent.has_bash_on_windows):
            from curator_tui.text.shell import from_powershell

            return from_powershell(self._script)
        return self._script

    @property
    def folder(self) -> str:
        """The folder that a shell tool is told to start in, if any."""
        folder = self.tool_input.get("dir_path") or self.tool_input.get("workdir")
        return folder if isinstance(folder, str) else ""

    @property
    def edited_files(self) -> tuple[str, ...]:
        """The files that an edit tool or a patch changes."""
        if self._is_patch:
            from curator_tui.text.shell import patched_files

            return patched_files(self._script)
        return self._paths if self.text("tool_name").lower() in _EDIT_TOOLS else ()

    @property
    def _script(self) -> str:
        given = self.tool_input
        script = given.get("command") or given.get("patchText") or given.get("input") or ""
        if not isinstance(script, list):
            return str(script)
        import shlex

        return shlex.join(map(str, script))

    @property
    def _is_patch(self) -> bool:
        is_patch_tool = self.text("tool_name") == "apply_patch"
        return is_patch_tool or self._script.lstrip().startswith("*** Begin Patch")

    @property
    def _paths(self) -> tuple[str, ...]:
        paths = (self.tool_input.get(key) for key in _PATH_KEYS)
        return tuple(path for path in paths if isinstance(path, str) and "\0" not in path)

    def _named_paths(self, start: str) -> Iterator[str]:
        yield from self.edited_files or self._paths
        line = "" if self._is_patch else (self.command or self._script)[:4000]
        for word in re.findall(_WORD, line)[:_MOST_WORDS]:
            if os.path.isfile(os.path.join(start, word)):
                yield word


def _parsed(data: bytes) -> dict[str, object]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        # This reader knows other encodings, but costs more to import.
        from curator_tui.files import decode

        value = from_json(decode(data, "The event")[0])
    if not isinstance(value, dict):
        raise CuratorError("The event must be a JSON object.")
    return value


def _object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
