"""The runner, against stand-ins for the programs. `make test-agents` runs the real ones."""

import json
import os
import threading

import pytest

from curator_tui.audit.programs import AgentCancelledError, AgentTask, run_agent
from curator_tui.errors import CuratorError
from tests.support import not_on_windows, put_program

GREP = {"type": "tool_use", "name": "Grep", "input": {"pattern": "Retry\x1b", "-n": True}}
EVENTS = {
    "claude": [
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Hm"}, GREP]}},
        {"type": "result", "result": "The reply"},
    ],
    "codex": [
        {"type": "item.started", "item": {"command": "Grep Retry\x1b"}},
        {"type": "turn.completed"},
    ],
    "gemini": [
        {"type": "message", "role": "user", "content": "The request"},
        {"type": "message", "role": "assistant", "content": "Let me look"},
        {"type": "tool_use", "tool_name": "Grep", "parameters": {"pattern": "Retry\x1b"}},
        {"type": "message", "role": "assistant", "content": "The "},
        {"type": "message", "role": "assistant", "content": "reply"},
        {"type": "result", "status": "success"},
    ],
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a program on the PATH that prints these events, and then runs some Python."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, events, then=""):
        printed = "\n".join(map(json.dumps, events))
        put_program(tmp_path, name, f"import os, sys, time\nprint({printed!r}, flush=True)\n{then}")

    return install


@pytest.mark.parametrize("name", EVENTS)
def test_it_reports_each_step_and_unwraps_the_reply(repo, install, name):
    save = "open(sys.argv[sys.argv.index('-o') + 1], 'w').write('The reply')"
    install(name, EVENTS[name], save if name == "codex" else "")
    steps = []
    assert run_agent(name, AgentTask("Audit", repo.root), 60, on_step=steps.append) == "The reply"
    assert steps == ["Grep Retry␛"]


def test_only_an_audit_runs_in_the_repo_and_gets_tools(repo, install):
    install("claude", [], "print(os.getcwd(), sys.argv, len(sys.stdin.buffer.read().decode()))")
    audit = run_agent("claude", AgentTask("é" * 200_000, repo.root), 60)
    assert str(repo.root) in audit and "'Read,Grep,Glob'" in audit and "200000" in audit
    harvest = run_agent("claude", AgentTask("Word it"), 60)
    assert str(repo.root) not in harvest and "'--tools', ''" in harvest


@not_on_windows("There, signal 0 cannot ask whether a process is alive")
def test_cancelling_ends_the_program(repo, install, tmp_path):
    step = "{'type': 'tool_use', 'name': str(os.getpid())}"
    install("claude", [], f"import json; print(json.dumps({step}), flush=True); time.sleep(600)")
    cancel, steps = threading.Event(), []

    def on_step(step):
        steps.append(step)
        cancel.set()

    with pytest.raises(AgentCancelledError):
        run_agent("claude", AgentTask("Audit", repo.root), 600, on_step=on_step, cancel=cancel)
    with pytest.raises(ProcessLookupError):
        os.kill(int(steps[0]), 0)


@pytest.mark.parametrize(
    ("name", "event", "then"),
    [
        ("claude", {"type": "result", "is_error": True, "result": "No credit"}, ""),
        ("codex", {"type": "turn.failed", "error": {"message": "No credit"}}, "sys.exit(1)"),
        ("gemini", {"type": "result", "status": "error", "error": {"message": "No credit"}}, ""),
    ],
)
def test_a_failure_names_its_cause(repo, install, name, event, then):
    install(name, [*EVENTS[name][:1], event], then)
    with pytest.raises(CuratorError, match=f"{name} failed.*No credit"):
        run_agent(name, AgentTask("Audit", repo.root), 60)


def test_an_unknown_agent_is_refused():
    with pytest.raises(CuratorError, match="Choose from claude, codex, gemini"):
        run_agent("sh", AgentTask("Audit"), 60)
