"""A committed hook runs in each shell that a teammate's agent may use, of those that are here."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import UNDER_WINE, put_program

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/curator.json",
}
SHELLS = {
    "sh": ["-c"],
    "bash": ["-c"],
    "zsh": ["-c"],
    "pwsh": ["-NoProfile", "-Command"],
    "powershell": ["-NoProfile", "-Command"],
    "cmd": ["/C"],
}


def find_shell(name):
    """Wine's PowerShell is a stub that runs nothing."""
    return None if UNDER_WINE and name == "powershell" else shutil.which(name)


CASES = [
    pytest.param(
        agent, shell, marks=pytest.mark.skipif(not find_shell(shell), reason=f"There is no {shell}")
    )
    for agent in FILES
    for shell in SHELLS
    if shell != "cmd" or agent == "codex"
]


@pytest.mark.parametrize(("agent", "shell"), CASES)
def test_it_runs_curator_and_is_silent_for_a_teammate_without_it(repo, tmp_path, agent, shell):
    repo.ok("remember", "The kiosk is offline at night", "--approve")
    repo.ok("connect", agent, "--yes")
    groups = json.loads(repo.read(FILES[agent]))["hooks"].values()
    (written,) = {json.dumps(group["hooks"]) for (group,) in groups}
    (hook,) = json.loads(written)
    is_for_windows = SHELLS[shell] != ["-c"]
    command = hook.get("commandWindows", hook["command"]) if is_for_windows else hook["command"]
    name = "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
    event = {"hook_event_name": name, "session_id": "s", "prompt": "Why is the kiosk offline?"}

    def run():
        done = subprocess.run(
            [find_shell(shell), *SHELLS[shell], command],
            cwd=repo.root,
            env=os.environ | {"PATH": str(tmp_path)},
            input=json.dumps(event).encode(),
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    assert run() == b""
    put_program(tmp_path, "curator", "from curator_tui.__main__ import main; main()")
    assert "offline at night" in json.dumps(json.loads(run()))


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_connecting_again_replaces_a_hook_that_only_ran_in_a_posix_shell(repo, agent):
    repo.ok("connect", agent, "--yes")
    fresh = json.loads(repo.read(FILES[agent]))
    command = f"command -v curator >/dev/null || exit 0; curator hook --agent {agent}"
    old = {
        event: [{"hooks": [{"type": "command", "command": command}]}] for event in fresh["hooks"]
    }
    repo.write(FILES[agent], json.dumps(fresh | {"hooks": old}))
    repo.ok("connect", agent, "--yes")
    assert json.loads(repo.read(FILES[agent])) == fresh
