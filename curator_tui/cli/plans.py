"""What the commands that write the user's files have in common."""

import click

from curator_tui.cli import views
from curator_tui.cli.output import complain, say, warn
from curator_tui.instructions.plan import Plan
from curator_tui.model.names import Scope

scope_option = click.option(
    "--scope",
    type=click.Choice(["project", "global", "both"]),
    default="project",
    show_default=True,
    help="The repo's files, or those in the agents' home folders.",
)
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


def scopes(scope: str) -> list[Scope]:
    rendered: tuple[Scope, ...] = ("project", "global")
    return [one for one in rendered if scope in (one, "both")]


def print_diffs(plan: Plan) -> None:
    for file in plan.changes:
        views.print_lines(views.diff_lines(file.diff()), whole=True)


def print_done(plan: Plan) -> None:
    for file in plan.changes:
        say(f"{_DONE[file.action]} {file.name}")


def print_trouble(plan: Plan) -> None:
    for warning in plan.warnings:
        warn(f"Warning: {warning}")
    for reason in plan.held.values():
        complain(reason)
