"""Trying Curator out, taking a repo in, and letting it go."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import print_json, say, warn
from curator_tui.cli.plans import print_diffs, print_done, print_trouble, scope_option, scopes
from curator_tui.cli.session import Session, pass_session, require_terminal
from curator_tui.instructions.bootstrap import adopt
from curator_tui.instructions.bootstrap import eject as ejecting
from curator_tui.instructions.bootstrap.near_duplicates import near_duplicates
from curator_tui.instructions.bootstrap.survey import BootstrapOptions, survey
from curator_tui.instructions.connect.plan import connected
from curator_tui.instructions.render import preview
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line, plural
from curator_tui.store.slices import Slice
from curator_tui.upkeep.doctor import in_the_repo

commands = click.Group()

_UNRENDERED = [name for name, lane in LANES.items() if not lane.standing]


@commands.command()
@click.option("--into", metavar="DIR", help="Only build the sample in DIR, and keep it.")
@pass_session
def demo(session: Session, into: str | None) -> None:
    """Open a throw-away sample project."""
    from curator_tui.demo import build_demo

    if into is not None:
        build_demo(session.path(into)).close()
        say(f"The sample is in {into}. Open it with `curator -C {into}`.")
        return
    require_terminal("`curator demo --into DIR` builds the sample without one")
    with tempfile.TemporaryDirectory(prefix="curator-demo-", ignore_cleanup_errors=True) as folder:
        session.workspace = build_demo(Path(folder, "ferrybook"))
        session.open_tui()
        session.close()


@commands.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--global", "personal", is_flag=True, help="Adopt your own files, in your agents' home folders."
)
@click.option("--yes", is_flag=True, help="Accept everything and render, with no wizard.")
@click.option("--share", is_flag=True, help="Send the entries to every agent.")
@click.option("--dry-run", is_flag=True, help="Write nothing; show what --yes would do.")
@click.option("--all", "skipped_too", is_flag=True, help="Offer again what was skipped before.")
@json_option
@pass_session
def bootstrap(
    session: Session,
    files: Sequence[str],
    personal: bool,
    yes: bool,
    share: bool,
    dry_run: bool,
    skipped_too: bool,
    as_json: bool,
) -> int:
    """Adopt the repo's hand-written instruction files.

    Skills and imported documents are adopted only when you name them as FILE.
    """
    scope: Scope = "global" if personal else "project"
    names = tuple(session.file_name(file)[1] for file in files)
    if not (yes or dry_run):
        require_terminal("Use `curator bootstrap --yes`, or --dry-run to look first")
        session.open_tui(bootstrap=BootstrapOptions(scope, names, share, skipped_too))
        return 0
    workspace = session.workspace
    found = survey(workspace, scope, files=names, skipped_too=skipped_too)
    adoption = adopt.prepare(workspace, found, share=share)
    plan, news = adoption.plan, preview.newly_seen(adoption.plan)
    alike = [
        f"{one.file.name} and {other.file.name} say nearly the same, and both are kept:"
        f" {one_line(one.unit.text, 50)}"
        for one, other in (near_duplicates(found) if share else ())
    ]
    plan.warnings = [*found.notices, *alike, *preview.warnings(plan)]
    if not dry_run:
        adopt.adopt(workspace, adoption)
    if as_json:
        print_json({"adopted": adoption.adopted, "from": adoption.files, **plan.to_dict()})
        return int(bool(plan.held))
    (print_diffs if dry_run else print_done)(plan)
    if adoption.adopted:
        counts = f"{plural(adoption.adopted, 'entry')} from {plural(len(adoption.files), 'file')}"
        say(f"{'Would adopt' if dry_run else 'Adopted'} {counts}.")
    else:
        say("There is nothing new to adopt.")
    for line in news:
        say(line)
    print_trouble(plan)
    if personal and not dry_run:
        say(
            "`curator render --scope global` writes them from now on."
            " `curator eject --scope global` undoes this."
        )
    elif not dry_run:
        say("Commit .curator/ too. `curator` opens the inbox; `curator eject` undoes this.")
        for diagnosis in in_the_repo(workspace):
            say(diagnosis.detail)
    return int(bool(plan.held))


@commands.command()
@click.argument("file", required=False)
@click.option("--dry-run", is_flag=True, help="Write nothing; show what would change.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@scope_option
@json_option
@pass_session
def eject(session: Session, file: str | None, dry_run: bool, scope: str, as_json: bool) -> None:
    """Take the markers out, leave the text, and stop rendering.

    With FILE, only that file is released.
    """
    workspace = session.workspace
    named = [session.file_name(file)] if file else [(one, None) for one in scopes(scope)]
    plans = [ejecting.plan_eject(workspace, one, name) for one, name in named]
    if moved := workspace.project.count(Slice(_UNRENDERED, having={"adopted": [True]})):
        warn(f"The files lack {plural(moved, 'adopted entry')}, moved to lanes that do not render.")
    for plan in () if dry_run else plans:
        ejecting.eject(workspace, plan, everything=not file)
    if as_json:
        print_json([plan.to_dict() for plan in plans])
        return
    for plan in plans:
        (print_diffs if dry_run else print_done)(plan)
        if plan.store.exists and not dry_run:
            which = f" for {file}" if file else ""
            warn(f"Rendering is off{which}. The entries stay in {plan.store.folder}.")
    if not any(plan.changes for plan in plans):
        say("No file has our markers.")
    for name in connected(workspace) if scope != "global" and not file else ():
        warn(f"{name} stays connected. `curator connect {name} --remove` ends that.")
