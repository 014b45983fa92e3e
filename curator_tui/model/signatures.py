"""Telling which agent is acting. Each has one name in the log, by whatever route it writes."""

import os
from typing import NamedTuple


class Signature(NamedTuple):
    """An agent's name in the log, and how its shell is recognised."""

    agent: str
    actor: str
    """The name of its MCP client, which existing logs already hold."""
    variables: tuple[str, ...]
    """What it sets in its shell."""
    shell_is_never_a_terminal: bool = False
    """If so, whoever has these variables in a terminal is a person, who only inherited them."""


# One agent may start another, which inherits its variables. Claude Code is most often the one
# that starts others, so it comes last.
SIGNATURES = (
    Signature("codex", "codex-mcp-client", ("CODEX_THREAD_ID", "CODEX_SESSION_ID")),
    Signature("gemini", "gemini-cli-mcp-client", ("GEMINI_CLI",)),
    Signature("copilot", "copilot-cli", ("COPILOT_CLI",)),
    Signature("opencode", "opencode", ("OPENCODE",)),
    Signature("claude", "claude-code", ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"), True),
)


def running_agent() -> Signature | None:
    """The agent in whose shell this process runs."""
    for signature in SIGNATURES:
        if any(map(os.environ.get, signature.variables)):
            is_person = signature.shell_is_never_a_terminal and os.isatty(0) and os.isatty(1)
            return None if is_person else signature
    return None


def agent_name(name: str) -> str:
    """One name for an agent, whichever of its names is given."""
    signature = signature_of(name.casefold())
    return signature.agent if signature else name.casefold()


def signature_of(name: str | None) -> Signature | None:
    """The signature of an agent, given its name or the name that it signs with."""
    return next((one for one in SIGNATURES if name in (one.agent, one.actor)), None)
