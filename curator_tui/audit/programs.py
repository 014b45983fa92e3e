"""Running the person's agent for an audit or a harvest, with its hooks and MCP servers off.

For a harvest it is a bare model in an empty folder. For an audit it can read the repo.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.executables import command_for, find_executable
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.strings import one_line, printable
from curator_tui.text.secrets import redact

AUDIT_SECONDS = 900
"""How long an agent gets for one part of an audit."""

_POLL_SECONDS = 0.1
_CODEX_FEATURES = (
    *("hooks", "plugins", "apps", "multi_agent", "view_image", "browser_use", "computer_use"),
    *("image_generation", "goals", "memories", "sleep_tool"),
)
_CODEX_SHELL = ("shell_tool", "unified_exec")
_GEMINI_SETTINGS = {"hooksConfig": {"enabled": False}, "skills": {"enabled": False}}
_GEMINI_READERS = ("read_file", "list_directory", "glob", "grep_search")
_GEMINI_PREFACE = (
    "The repository is {}. Give your tools absolute paths. Every at sign in this message has a"
    " backslash before it that the files do not have: leave that out when you copy.\n\n"
)
_GEMINI_RULE = '[[rule]]\ntoolName = "{}"\ndecision = "{}"\npriority = {}\n'


class AgentTask(NamedTuple):
    """What an agent is asked."""

    prompt: str
    repo: Path | None = None
    """The folder that it may read. Without one, it gets no tools."""
    instructions: str = ""
    """Replaces the program's own system prompt, where the program allows that."""
    schema: Mapping[str, object] | None = None
    """The JSON Schema of the reply, for the programs that can enforce one."""


class AgentCancelledError(CuratorError):
    """The person stopped the agent before it answered."""


class _Launch(NamedTuple):
    """How one program is started for a task."""

    arguments: Sequence[str]
    folder: Path
    prompt: str
    environment: Mapping[str, str] = {}
    reply_file: Path | None = None


class Program(NamedTuple):
    """An agent that Curator can run."""

    prepare: Callable[[AgentTask, Path], _Launch]
    """Is given the task, and an empty folder for its own files."""
    caveat: str = ""
    """What it sends or keeps beyond the request, which no option turns off."""


def _claude(task: AgentTask, scratch: Path) -> _Launch:
    arguments = ["-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"]
    arguments += ["--output-format", "stream-json", "--verbose"]
    arguments += ["--tools", "Read,Grep,Glob" if task.repo else ""]
    if task.repo:
        # A repo's own settings can name commands to run, and `-p` does not ask whether to trust it.
        arguments += ["--setting-sources", "user", "--permission-mode", "dontAsk"]
    if task.instructions:
        (system := scratch / "system.md").write_text(task.instructions, encoding="utf-8")
        arguments += ["--system-prompt-file", str(system)]
    if task.schema:
        arguments += ["--json-schema", json.dumps(task.schema)]
    # It would send the file that follows an @ along with the prompt.
    environment = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    return _Launch(arguments, task.repo or scratch, task.prompt, environment)


def _codex(task: AgentTask, scratch: Path) -> _Launch:
    """Codex has no tool that only reads, so it gets its shell in a read-only sandbox."""
    folder, reply = task.repo or scratch, scratch / "reply.json"
    # `--disable` refuses a feature that this version does not know.
    off = _CODEX_FEATURES if task.repo else (*_CODEX_FEATURES, *_CODEX_SHELL)
    settings = [f"features.{name}=false" for name in off]
    settings += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers()]
    settings += ['web_search="disabled"', "agents.enabled=false", "notify=[]"]
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--json", "-s", "read-only"]
    if task.repo:
        # Untrusted, the repo's own config and its servers are not loaded. The files that are
        # being audited are data, so they are not loaded as instructions either.
        path = json.dumps(str(folder), ensure_ascii=False)
        settings += [f'projects={{{path}={{trust_level="untrusted"}}}}', "project_doc_max_bytes=0"]
        # An approval, or a rule that allows a command, would let it out of the sandbox.
        settings += ['approval_policy="never"']
        arguments += ["--ignore-rules"]
    if task.schema:
        (schema := scratch / "schema.json").write_text(json.dumps(task.schema))
        arguments += ["--output-schema", str(schema)]
    arguments += [word for setting in settings for word in ("-c", setting)]
    prompt = "\n\n".join(filter(None, (task.instructions, task.prompt)))
    arguments += ["-C", str(folder), "-o", str(reply), "-"]
    return _Launch(arguments, folder, prompt, reply_file=reply)


def _codex_servers() -> list[str]:
    """The user's MCP servers, by name. Ignoring the whole config would drop the model's too."""
    with contextlib.suppress(OSError, ValueError):
        config = (AGENTS["codex"].home() / "config.toml").read_text("utf-8-sig")
        return list(_record(tomllib.loads(config).get("mcp_servers")))
    return []


def _gemini(task: AgentTask, scratch: Path) -> _Launch:
    """Gemini starts outside the repo, as only the settings of its own folder can turn hooks off."""
    (scratch / ".gemini").mkdir()
    (scratch / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
    rules = [_GEMINI_RULE.format("*", "deny", 998)]
    rules += [_GEMINI_RULE.format(tool, "allow", 999) for tool in _GEMINI_READERS if task.repo]
    (policy := scratch / "deny.toml").write_text("".join(rules))
    arguments = ["-p", "", "-o", "stream-json", "--policy", str(policy), "-e", "none"]
    arguments += ["--allowed-mcp-server-names", "none"]
    environment, prompt = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}, task.prompt
    if task.instructions:
        (system := scratch / "system.md").write_text(task.instructions, encoding="utf-8")
        environment["GEMINI_SYSTEM_MD"] = str(system)
    if task.repo:
        arguments += ["--include-directories", str(task.repo)]
        prompt = _GEMINI_PREFACE.format(task.repo) + prompt
    # It would send the file that follows an @ along with the prompt.
    return _Launch(arguments, scratch, prompt.replace("@", "\\@"), environment)


PROGRAMS = {
    "claude": Program(_claude),
    "codex": Program(
        _codex, "Codex also sends your global AGENTS.md and the names of your skills."
    ),
    "gemini": Program(_gemini, "Gemini CLI also sends your global GEMINI.md, and saves the chat."),
}


def executable(name: str) -> str:
    if name not in PROGRAMS:
        raise CuratorError(f"Unknown agent '{name}'. Choose from {', '.join(PROGRAMS)}.")
    if found := find_executable(name):
        return found
    raise CuratorError(f"`{name}` is not on the PATH. Install it, or leave out --with.")


def run_agent(
    name: str,
    task: AgentTask,
    seconds: float,
    *,
    on_step: Callable[[str], object] = lambda _: None,
    cancel: threading.Event | None = None,
) -> str:
    """The model's reply, out of whatever the program wraps it in.

    `on_step` is told of each use of a tool, in one line. Setting `cancel`, from another thread,
    stops the program and raises AgentCancelledError.
    """
    program = executable(name)
    with tempfile.TemporaryDirectory(prefix="curator-", ignore_cleanup_errors=True) as temporary:
        files = Path(temporary)
        (scratch := files / "agent").mkdir()
        launch = PROGRAMS[name].prepare(task, scratch)
        with _started(program, launch, files) as process:
            for line in _lines(name, process, files / "output", seconds, cancel):
                for step in _steps(_event(line)):
                    on_step(printable(one_line(redact(step), 120)))
        output, errors = (_read(files / stream) for stream in ("output", "errors"))
        saved = _read(launch.reply_file) if launch.reply_file else ""
    whole = _event(output)
    events = [whole] if whole else [*filter(None, map(_event, output.split("\n")))]
    last = events[-1] if events else {}
    if process.returncode or last.get("is_error") or last.get("status") == "error":
        said = last.get("result") or _record(last.get("error")).get("message")
        said = _text(said) or re.split(r"\n(?=\S)", errors.strip())[-1]
        cause = one_line(redact(said)) or f"it exited with status {process.returncode}"
        raise CuratorError(f"{name} failed, so nothing was added: {printable(cause)}")
    return saved or _reply_in(events) or ("" if "type" in last else output)


# The process


@contextlib.contextmanager
def _started(program: str, launch: _Launch, files: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """The running program. Its streams are files, as a pipe would need a thread to drain it."""
    (files / "prompt").write_bytes(launch.prompt.encode(errors="replace"))
    with (
        (files / "prompt").open("rb") as prompt,
        (files / "output").open("wb") as output,
        (files / "errors").open("wb") as errors,
        subprocess.Popen(
            command_for(program, launch.arguments),
            cwd=launch.folder,
            env={**os.environ, **launch.environment, "PWD": str(launch.folder)},
            stdin=prompt,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            if process.returncode is None:
                _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a program with those that it started, as agents start through a launcher."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif taskkill := find_executable("taskkill"):
            subprocess.run([taskkill, "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.kill()


def _lines(
    name: str,
    process: "subprocess.Popen[bytes]",
    output: Path,
    seconds: float,
    cancel: threading.Event | None,
) -> Iterator[bytes]:
    """What the program prints, as it comes, until it ends."""
    deadline, rest = time.monotonic() + seconds, b""
    with output.open("rb") as stream:
        while process.returncode is None:
            if cancel and cancel.is_set():
                raise AgentCancelledError(f"{name} was stopped, and nothing was added.")
            if time.monotonic() > deadline:
                raise CuratorError(
                    f"{name} gave no answer in {seconds:g} seconds, so it was stopped and nothing"
                    " was added. --timeout allows more."
                )
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            *lines, rest = (rest + stream.read()).split(b"\n")
            yield from lines


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.exists() else ""


# What the programs print: one JSON event to a line


def _event(line: str | bytes) -> Mapping[str, object]:
    with contextlib.suppress(ValueError, RecursionError):
        return _record(json.loads(line))
    return {}


def _steps(event: Mapping[str, object]) -> Iterator[str]:
    """An event's tool calls. Claude Code nests them in a message, and Codex in an item."""
    if event.get("type") == "item.started":
        yield from filter(None, [_text(_record(event.get("item")).get("command"))])
    content = _record(event.get("message")).get("content")
    for call in map(_record, content if isinstance(content, list) else [event]):
        if call.get("type") == "tool_use":
            given = _record(call.get("input") or call.get("parameters")).values()
            words = (call.get("name") or call.get("tool_name"), *given)
            yield " ".join(filter(None, map(_text, words)))


def _reply_in(events: Sequence[Mapping[str, object]]) -> str:
    """The reply: Claude Code's last event, or Gemini CLI's pieces after its last tool call."""
    pieces: list[str] = []
    for event in events:
        if structured := event.get("structured_output"):
            return json.dumps(structured)
        if whole := _text(event.get("result") or event.get("response")):
            pieces = [whole]
        elif event.get("type") == "tool_use":
            pieces = []
        elif event.get("role") == "assistant":
            pieces.append(_text(event.get("content")))
    return "".join(pieces)


def _record(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
