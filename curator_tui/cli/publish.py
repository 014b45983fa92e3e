"""Rendering, and seeing what an agent will load."""

import contextlib
from collections.abc import Sequence

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import complain, print_json, say, warn
from curator_tui.cli.plans import print_diffs, print_done, print_trouble, scope_option, scopes
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.loader import loads as what_loads
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import publish, run
from curator_tui.instructions.render.staged import staged_copy
from curator_tui.model.strings import plural
from curator_tui.review import documents
from curator_tui.store import guest
from curator_tui.store.workspace import Workspace
from curator_tui.upkeep.doctor import in_the_repo

commands = click.Group()

_NOT_STAGED = "{} holds text that the staged store lacks. Run `curator render --stage`."


def offer_to_stage(workspace: Workspace, plan: Plan, *, stage: bool, quiet: bool = False) -> None:
    sources = publish.untracked_sources(workspace)
    if sources and not (stage or quiet):
        say(publish.left_behind(sources))
        if is_interactive():
            stage = click.confirm("Stage them with the rendered files?", default=False)
        else:
            say("`curator render --stage` stages them with the rendered files.")
    if stage:
        publish.stage(workspace, [file.name for file in plan.files])
        for diagnosis in in_the_repo(workspace):
            warn(diagnosis.detail)


@commands.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file is out of date.")
@click.option("--diff", is_flag=True, help="Write nothing; show what would change.")
@click.option("--staged", is_flag=True, help="With --check or --diff: look at git's index.")
@click.option("--stage", is_flag=True, help="Stage the store and the rendered files in git.")
@click.option("--accept-edits", is_flag=True, help="Approve every hand edit first.")
@scope_option
@json_option
@pass_session
def render(
    session: Session,
    check: bool,
    diff: bool,
    staged: bool,
    stage: bool,
    accept_edits: bool,
    scope: str,
    as_json: bool,
) -> int:
    """Write approved entries into CLAUDE.md, AGENTS.md and GEMINI.md."""
    looking = check or diff
    if (staged and (not looking or scope != "project")) or (stage and looking):
        raise click.UsageError(
            "--staged goes with --check or --diff on the project; --stage goes with neither.",
            click.get_current_context(),
        )
    if accept_edits and looking:
        raise click.UsageError(
            "--accept-edits writes, so it goes with neither --check nor --diff.",
            click.get_current_context(),
        )
    if scope != "global" and not staged:
        guest.require_checked_out(session.workspace.project.folder)
    for one in scopes(scope) if accept_edits else ():
        accepted = documents.accept_edits(session.workspace, one).entries
        if accepted and not as_json:
            say(f"Accepted {plural(len(accepted), 'hand edit')}.")
    source = staged_copy(session.workspace) if staged else contextlib.nullcontext(session.workspace)
    with source as workspace:
        results = run.render(workspace, scopes(scope), write=not looking)
    plans = [result.plan for result in results]
    news = [line for result in results for line in result.news]
    for plan in plans if staged else ():
        plan.held |= {name: _NOT_STAGED.format(name) for name in plan.edited_by_hand}
    if as_json:
        print_json([plan.to_dict() for plan in plans])
    else:
        _report(plans, news, check=check, diff=diff, staged=staged)
    if not looking and plans[0].disk.is_project and plans[0].store.exists:
        offer_to_stage(workspace, plans[0], stage=stage, quiet=as_json)
    failed = any(plan.held or (check and plan.changes) for plan in plans)
    return int(failed and (check or not diff))


def _report(
    plans: Sequence[Plan], news: Sequence[str], *, check: bool, diff: bool, staged: bool
) -> None:
    remedy = "Run `curator render --stage`." if staged else "Run `curator render`."
    for plan in plans:
        if diff:
            print_diffs(plan)
        elif not check:
            print_done(plan)
        for file in plan.changes if check else ():
            complain(f"{file.name} is out of date. {remedy}")
        print_trouble(plan)
    for line in news if diff or not check else ():
        say(line)
    if not any(plan.changes or plan.held for plan in plans):
        rendered = any(plan.files for plan in plans)
        say("The files are up to date." if rendered else "There is nothing to render.")


@commands.command()
@click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False))
@click.option("--dir", "folder", metavar="D", default=".", help="The folder that it starts in.")
@click.option("--text", "whole", is_flag=True, help="Also print the files themselves.")
@json_option
@pass_session
def loads(session: Session, agent: str, folder: str, whole: bool, as_json: bool) -> None:
    """What an agent will load: the files, their size, and what is lost."""
    root, start = session.workspace.root, session.path(folder).resolve()
    if not (start.is_dir() and start.is_relative_to(root)):
        raise CuratorError(f"{folder} is not a folder of this repo. Check the path after --dir.")
    result = what_loads(AGENTS[agent], root, start)
    if as_json:
        print_json(result.to_dict())
        return
    say("\n".join(result.summary()))
    for file in result.files if whole else ():
        say(f"\n==> {file.path} <==\n" + "\n".join(file.text.splitlines()))
