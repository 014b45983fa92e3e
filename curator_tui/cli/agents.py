"""The commands that an agent's settings start: the MCP server and the hook."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from curator_tui.cli.session import Session, pass_session

commands = click.Group()


@commands.command()
@pass_session
def mcp(session: Session) -> None:
    """Serve the MCP tools on standard input and output."""
    from curator_tui.serve.server import serve

    # Claude Code may start a server elsewhere, and names the project in a variable.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    serve(Path(project) if project and session.start == Path.cwd() else session.start)


@commands.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="", nargs=-1, type=click.UNPROCESSED)
@pass_session
def hook(session: Session, arguments: Sequence[str]) -> int:
    """Answer an agent's hook event with pins and relevant entries.

    The event comes as JSON on standard input. --agent, --thread, --issue, --product, --suite and
    --test give the scope, as do variables such as CURATOR_ISSUE. It always exits 0.
    """
    from curator_tui.serve.hook import run_hook

    return run_hook(arguments, None if session.start == Path.cwd() else str(session.start))
