"""Guarding a rule, and showing the hook a tool call. No command here is ever run."""

import json


def guarded(repo, *flags, text="Keep to the agreement"):
    rule = repo.new("learn", text, "--approve")
    repo.ok("guard", rule, *flags)
    return rule


def reply_to(repo, tool, given, name="PreToolUse", *flags, **fields):
    event = {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": given}
    result = repo.ok("hook", *flags, stdin=json.dumps(event | fields))
    assert result.err == ""
    return result.json if result.out else {}


def refusal(repo, command=None, *, edit=None, tool="Bash", **fields):
    """Why Claude Code is refused this call, or None."""
    given = {"file_path": str(repo.root / edit)} if edit else {"command": command}
    reply = reply_to(repo, "Edit" if edit else tool, given, **fields)
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")
