"""Connecting an agent."""

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import print_json, say
from curator_tui.cli.plans import print_diffs, print_done
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.instructions.connect.plan import CONNECTABLE, carry_out, plan_connection
from curator_tui.instructions.connect.subfolder import LINK, TARGET

commands = click.Group()

_VERDICTS = "An agent can approve and reject from its shell, and you then confirm it in the inbox."


@commands.command()
@click.argument("agent", type=click.Choice(list(CONNECTABLE), case_sensitive=False))
@click.option("--yes", is_flag=True, help="Write without asking.")
@click.option("--local", is_flag=True, help="Use your own settings, and change no tracked file.")
@click.option("--remove", is_flag=True, help="Take Curator out of the agent's settings.")
@click.option("--refuse-verdicts", is_flag=True, help="Also stop agents from giving verdicts.")
@json_option
@pass_session
def connect(
    session: Session,
    agent: str,
    yes: bool,
    local: bool,
    remove: bool,
    refuse_verdicts: bool,
    as_json: bool,
) -> None:
    """Give an agent Curator's MCP server and hooks in this repo."""
    workspace = session.workspace
    may_decide = all(store.settings.agent_verdicts for store in workspace.stores)
    offers_setting = may_decide and not (remove or refuse_verdicts)
    if offers_setting and is_interactive() and not (yes or as_json):
        refuse_verdicts = click.confirm(f"{_VERDICTS} Refuse such verdicts?")
        offers_setting = False
    plan = plan_connection(
        workspace, CONNECTABLE[agent], remove=remove, local=local, refuse_verdicts=refuse_verdicts
    )
    if offers_setting:
        plan.warnings.append(f"{_VERDICTS} To stop that, connect with --refuse-verdicts.")
    has_work = bool(plan.changes or plan.adds_link)
    if as_json:
        links = [{"path": LINK, "target": TARGET}] if plan.adds_link else []
        print_json(plan.to_dict() | {"links": links})
    elif has_work:
        print_diffs(plan)
        if plan.adds_link:
            say(f"A link, {LINK} -> {TARGET}, lets Claude read that file from a sub-folder.")
    else:
        say(f"{CONNECTABLE[agent].title} is {'not connected' if remove else 'connected already'}.")
    if not has_work:
        return
    if not (yes or (is_interactive() and click.confirm("Write these changes?"))):
        raise CuratorError("Nothing was written. Add --yes to write these changes.")
    carry_out(workspace, plan)
    if not as_json:
        print_done(plan)
        if plan.adds_link:
            say(f"Created {LINK}")
        if plan.warnings:
            say("\n".join(["Left for you to do:", *(f"- {step}" for step in plan.warnings)]))
