"""The commands that agents and test runners call."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import print_json, say
from curator_tui.cli.session import Session, pass_session
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, decode, read_limited
from curator_tui.model.entry import short
from curator_tui.model.json_text import from_json

commands = click.Group()

_RUN_MEGABYTES = 16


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


@commands.group("run", no_args_is_help=False)
def run_group() -> None:
    """Report a test run: `run finish`."""


@run_group.command()
@click.argument("run")
@click.argument("file", default="-", required=False)
@json_option
@pass_session
def finish(session: Session, run: str, file: str, as_json: bool) -> None:
    """Update the observations from a run's result. Repeating it changes nothing.

    \b
    FILE, or standard input, holds JSON such as:
      {"result": "failed", "failed_step": 3,
       "observations": [{"text": "The map loads late", "suite": "checkout"}]}
    """
    from curator_tui.review.runs import finish_run, parse_run

    if file == "-":
        data = sys.stdin.buffer.read(_RUN_MEGABYTES * MEGABYTE)
    else:
        data = read_limited(session.path(file), _RUN_MEGABYTES, "a run's result")
    try:
        given = from_json(decode(data, file)[0])
    except CuratorError as error:
        raise CuratorError(f"Cannot read the run's result: {error}.") from None
    decisions, change = finish_run(session.workspace, run, parse_run(given))
    if as_json:
        print_json([decision._asdict() for decision in decisions])
        return
    for decision in decisions:
        say(f"{decision.action:10} {short(decision.id or '-'):9} {decision.reason}")
    if change is None:
        say("This run was finished before, so nothing changed.")
    elif not decisions:
        say("The run gave nothing to decide.")
