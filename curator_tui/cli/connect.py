"""Connecting an agent."""

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import print_json, say
from curator_tui.cli.plans import print_diffs, print_done
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.instructions.connect.plan import CONNECTABLE, plan_connection
from curator_tui.instructions.render.publish import replace_files

commands = click.Group()


@commands.command()
@click.argument("agent", type=click.Choice(list(CONNECTABLE), case_sensitive=False))
@click.option("--yes", is_flag=True, help="Write without asking.")
@click.option("--remove", is_flag=True, help="Take Curator out of the agent's settings.")
@json_option
@pass_session
def connect(session: Session, agent: str, yes: bool, remove: bool, as_json: bool) -> None:
    """Give an agent Curator's MCP server and hooks in this repo."""
    plan = plan_connection(session.workspace, CONNECTABLE[agent], remove=remove)
    if as_json:
        print_json(plan.to_dict())
    elif plan.changes:
        print_diffs(plan)
    else:
        say(f"{CONNECTABLE[agent].title} is {'not connected' if remove else 'connected already'}.")
    if not plan.changes:
        return
    if not (yes or (is_interactive() and click.confirm("Write these changes?"))):
        raise CuratorError("Nothing was written. Add --yes to write these changes.")
    replace_files(plan.disk, plan.changes)
    if not as_json:
        print_done(plan)
        for advice in plan.warnings:
            say(advice)
