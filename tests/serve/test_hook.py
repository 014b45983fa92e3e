import json
import re

import pytest


def hook(repo, event, *flags, **fields):
    stdin = json.dumps({"hook_event_name": event, "cwd": str(repo.root), **fields})
    result = repo.spawn("hook", *flags, input=stdin)
    assert (result.code, result.err) == (0, "")
    output = result.json["hookSpecificOutput"] if result.out else {"hookEventName": event}
    assert output["hookEventName"] == event
    return output.get("additionalContext", "")


@pytest.mark.parametrize("event", ["UserPromptSubmit", "BeforeAgent"])
def test_a_prompt_gets_recall_without_what_the_files_hold(repo, event):
    repo.ok("learn", "Log refunds with @audit", "--approve")
    repo.ok("render")
    repo.ok("learn", "Round refunds down", "--approve")
    repo.ok("remember", "Refunds take five days")
    context = hook(repo, event, prompt="Fix the refunds")
    assert ("five days" in context, "Round refunds" in context) == (True, True)
    assert "Log refunds" not in context


def test_the_start_gets_the_pins_of_its_agent_and_session(repo):
    for scope in ("agent:codex", "agent:claude", "session:s1", "session:s2"):
        repo.ok("pin", f"For {scope}", "--on", scope)
    repo.ok("learn", "A rule", "--approve")
    context = hook(repo, "SessionStart", "--agent", "codex", session_id="s1")
    assert sorted(re.findall(r"- (\S+ \S+)", context)) == ["For agent:codex", "For session:s1"]


def test_many_pins_stay_within_the_limit_and_whole(repo):
    texts = [f"Pin {n:03} " + "x" * 188 + " end" for n in range(200)]
    repo.load(*({"lane": "pin", "text": text, "on": "branch:main"} for text in texts))
    context = hook(repo, "SessionStart")
    kept = sum(text in context for text in texts)
    assert 9000 < len(context) <= 10_000
    assert context.count("Pin ") == kept
    assert f"{200 - kept} more entries did not fit" in context


@pytest.mark.parametrize("fault", ["input", "event", "flag", "config", "format", "change"])
def test_every_fault_exits_zero_with_its_reason(repo, fault):
    repo.ok("remember", "A fact")
    if fault in ("config", "format"):
        repo.write(".curator/config.toml", "format = " + "9" * (fault == "format"))
    if fault == "change":
        repo.write(".curator/log/2020/01-01/broken.json", "{")
    good = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Hello"})
    stdin = {"input": "not json", "event": "[1]"}.get(fault, good)
    result = repo.spawn("hook", *["--bogus"] * (fault == "flag"), input=stdin)
    assert (result.code, result.out) == (0, "")
    assert len(result.err.splitlines()) == 1


def test_with_no_store_the_hook_makes_nothing(repo, homes):
    assert hook(repo, "UserPromptSubmit", prompt="Anything") == ""
    assert (repo.exists(".curator"), homes["CURATOR_HOME"].exists()) == (False, False)
