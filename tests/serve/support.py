"""Sending the hook an event, in this process."""

import json


def send(repo, event, *flags):
    """The text that the agent is given."""
    result = repo.ok("hook", *flags, stdin=json.dumps(event))
    assert result.err == ""
    reply = result.json if result.out else {}
    output = reply.get("hookSpecificOutput", reply)
    return output.get("additionalContext") or output.get("tool_input", {}).get("prompt", "")


def told(repo, name, *flags, session="s1", **fields):
    return send(repo, {"hook_event_name": name, "session_id": session, **fields}, *flags)


def prompt(repo, text, *flags, **fields):
    return told(repo, "UserPromptSubmit", *flags, prompt=text, **fields)
