"""Every way in which text reaches an agent, run in this process."""

import json

from curator_tui import Curator
from curator_tui.serve.tools import TOOLS


def tool(repo, name, **arguments):
    with Curator.open(repo.root, actor="codex") as curator:
        result = TOOLS[name].run(curator, arguments)
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def hook(repo, prompt):
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(repo.root), "prompt": prompt}
    result = repo.ok("hook", stdin=json.dumps(event))
    assert result.err == ""
    return result.json["hookSpecificOutput"]["additionalContext"] if result.out else ""


def offered(repo, words):
    """By route, what Curator offers unasked about these words."""
    return {
        "hook": hook(repo, words),
        "recall": repo.ok("recall", words, "--product", "shop").out,
        "recall --json": repo.ok("recall", words, "--product", "shop", "--json").out,
        "search": repo.ok("search", words).out,
        "search --json": repo.ok("search", words, "--json").out,
        "mcp recall": tool(repo, "recall", task=words, product="shop"),
        "mcp search": tool(repo, "search", query=words),
    }


def everywhere(repo, words):
    """The same, and all that an agent can ask for."""
    statuses = "status:proposed,active,rejected,superseded,deprecated,resolved"
    return offered(repo, words) | {
        "mcp search by status": tool(repo, "search", query=f"{words} {statuses}", limit=99),
        "mcp search for pins": tool(repo, "search", query=f"lane:pin {statuses}", limit=99),
        "mcp pins": tool(repo, "pins"),
        "mcp threads": tool(repo, "threads"),
        "mcp inbox": tool(repo, "inbox", limit=99),
        "mcp brief": tool(repo, "brief", task=words),
        "brief for a chat": repo.ok("brief", "--for", "chat").out,
        "round": repo.ok("round", "finish", "--dry-run", "--json").out,
    }


def holding(routes, text):
    return [name for name, output in routes.items() if text in output]
