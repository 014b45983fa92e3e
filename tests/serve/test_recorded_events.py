"""Whole conversations as the real agents sent them to a hook."""

import json
from pathlib import Path

import pytest

from tests.serve.support import send

MARKS = ("PIN", "FACT", "FILE", "FIX")
EXPECTED = {
    "claude": [
        *("SessionStart PIN", "UserPromptSubmit FACT", "PostToolUseFailure FIX"),
        *("PostToolUse FILE", "SubagentStart PIN", "SessionStart PIN"),
    ],
    "codex": [
        *("SessionStart PIN", "UserPromptSubmit FACT", "PostToolUse FIX"),
        *("UserPromptSubmit FILE", "SubagentStart PIN", "SessionStart PIN"),
    ],
    "gemini": [
        *("SessionStart PIN", "BeforeAgent FACT", "AfterTool FIX", "AfterTool FILE"),
        *("BeforeTool PIN", "BeforeAgent PIN"),
    ],
    "copilot": ["SessionStart PIN", "PostToolUse FIX", "PostToolUse FILE", "UserPromptSubmit PIN"],
}


@pytest.mark.parametrize("agent", EXPECTED)
def test_each_entry_comes_once_and_pins_come_again_where_they_were_lost(repo, monkeypatch, agent):
    repo.write("Makefile", "")
    repo.ok("pin", "PIN leave billing alone", "--on", "branch:main")
    repo.ok("remember", "FACT the bookings table is partitioned")
    repo.ok("remember", "FILE generated: Makefile and `src/a.py`")
    repo.ok("remember", "FIX on `No such file or directory`, regenerate")
    if agent == "copilot":
        monkeypatch.setenv("COPILOT_CLI", "1")
    recorded = (Path(__file__).parent / "events" / f"{agent}.jsonl").read_text(encoding="utf-8")
    here = json.dumps(repo.root.as_posix())[1:-1]
    events = [json.loads(line) for line in recorded.replace("/home/dev/app", here).splitlines()]
    first = events[0]["session_id"]
    said = []
    for event in events:
        text = send(repo, event)
        if first in (event.get("session_id"), event.get("parent_agent_id")):
            said += [f"{event['hook_event_name']} {m}" for m in MARKS if f"- {m} " in text]
    assert said == EXPECTED[agent]
