"""Running an agent as a bare model: in an empty folder, with its tools and hooks off."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.harvest.transcripts.events import record_in, string_in
from curator_tui.harvest.wording.request import INSTRUCTIONS, SCHEMA
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.strings import one_line
from curator_tui.text.secrets import redact

_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "plugins", "apps", "multi_agent", "view_image"),
    *("browser_use", "computer_use", "image_generation", "goals", "memories", "sleep_tool"),
)
_GEMINI_SETTINGS = {"hooksConfig": {"enabled": False}, "skills": {"enabled": False}}
_GEMINI_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Call(NamedTuple):
    arguments: Sequence[str]
    environment: Mapping[str, str] = {}
    preface: str = ""
    """Goes before the turns, for a program that takes no system prompt."""
    reply_file: Path | None = None


class Program(NamedTuple):
    prepare: Callable[[Path], Call]
    caveat: str = ""
    """What it sends or keeps beyond the request, which no option turns off."""


def _claude(_: Path) -> Call:
    return Call(
        [
            *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config"),
            *("--no-session-persistence", "--system-prompt", INSTRUCTIONS),
            *("--output-format", "json", "--json-schema", json.dumps(SCHEMA)),
        ]
    )


def _codex(folder: Path) -> Call:
    schema, reply = folder / "schema.json", folder / "reply.json"
    schema.write_text(json.dumps(SCHEMA))
    # `--disable` refuses a feature that this version does not know.
    settings = [f"features.{name}=false" for name in _CODEX_FEATURES]
    settings += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers()]
    settings += ['web_search="disabled"', "agents.enabled=false", "notify=[]"]
    arguments = [
        *("exec", "--ephemeral", "--skip-git-repo-check", "-C", str(folder), "-s", "read-only"),
        *(word for setting in settings for word in ("-c", setting)),
        *("--output-schema", str(schema), "-o", str(reply), "-"),
    ]
    return Call(arguments, preface=f"{INSTRUCTIONS}\n\n", reply_file=reply)


def _codex_servers() -> list[str]:
    """Ignoring the whole config would also drop the model's provider."""
    with contextlib.suppress(OSError, ValueError):
        config = (AGENTS["codex"].home() / "config.toml").read_text("utf-8-sig")
        return list(record_in(tomllib.loads(config).get("mcp_servers")))
    return []


def _gemini(folder: Path) -> Call:
    (folder / ".gemini").mkdir()
    (folder / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
    (policy := folder / "deny.toml").write_text(_GEMINI_POLICY)
    (system := folder / "system.md").write_text(INSTRUCTIONS)
    arguments = ["-p", "", "-o", "json", "--policy", str(policy), "-e", "none"]
    environment = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": str(system)}
    return Call([*arguments, "--allowed-mcp-server-names", "none"], environment)


PROGRAMS = {
    "claude": Program(_claude),
    "codex": Program(
        _codex, "Codex also sends your global AGENTS.md and the names of your skills."
    ),
    "gemini": Program(_gemini, "Gemini CLI also sends your global GEMINI.md, and saves the chat."),
}


def executable(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise CuratorError(f"`{name}` is not on the PATH. Install it, or harvest without --with.")


def ask(name: str, turns: str, seconds: float) -> str:
    """The model's reply, out of whatever the program wraps it in."""
    with tempfile.TemporaryDirectory(prefix="curator-", ignore_cleanup_errors=True) as scratch:
        call = PROGRAMS[name].prepare(Path(scratch))
        status, output, errors = _run(name, call, Path(scratch), turns, seconds)
        if call.reply_file and call.reply_file.exists():
            output = call.reply_file.read_text("utf-8", "replace")
    wrapper: Mapping[str, object] = {}
    with contextlib.suppress(ValueError, RecursionError):
        wrapper = record_in(json.loads(output))
    if status or wrapper.get("is_error"):
        said = wrapper.get("result") or record_in(wrapper.get("error")).get("message")
        last = re.split(r"\n(?=\S)", errors.strip())[-1]
        cause = one_line(redact(string_in(said) or last)) or f"it exited with status {status}"
        raise CuratorError(f"{name} failed, so nothing was added: {cause}")
    if structured := wrapper.get("structured_output"):
        return json.dumps(structured)
    return string_in(wrapper.get("response") or wrapper.get("result")) or output


def _run(name: str, call: Call, folder: Path, turns: str, seconds: float) -> tuple[int, str, str]:
    with subprocess.Popen(
        [executable(name), *call.arguments],
        cwd=folder,
        env={**os.environ, **call.environment, "PWD": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(call.preface + turns, seconds)
        except subprocess.TimeoutExpired:
            raise CuratorError(
                f"{name} gave no answer in {seconds:g} seconds, so it was stopped and nothing was"
                " added. --timeout allows more."
            ) from None
        finally:
            _stop(process)
    return process.returncode, output, errors


def _stop(process: "subprocess.Popen[str]") -> None:
    """With its children: Codex and Gemini CLI start through a launcher."""
    if process.returncode is None:
        with contextlib.suppress(OSError, AttributeError):  # Windows has no process groups.
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
