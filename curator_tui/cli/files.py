"""The commands on instruction files: render, loads, outline, extract, bootstrap and eject."""

from collections.abc import Iterator, Sequence

import click

from curator_tui.api import Curator
from curator_tui.api.files import BootstrapResult, Scopes
from curator_tui.cli.options import json_option, scope_option
from curator_tui.cli.output import (
    Line,
    columns,
    complain,
    literal,
    print_diffs,
    print_done,
    print_json,
    print_lines,
    print_trouble,
    say,
    warn,
)
from curator_tui.cli.session import Session, is_interactive, pass_session, require_terminal
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.file_list import Audience
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.staging import left_behind
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import size_bar

commands = click.Group()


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
    scope: Scopes,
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
    files = session.curator.files
    accepted = files.accept_edits(scope=scope).entries if accept_edits else []
    if accepted and not as_json:
        say(f"Accepted {plural(len(accepted), 'hand edit')}.")
    renderings = files.plan_render(scope=scope, staged=staged)
    plans = [rendering.plan for rendering in renderings]
    news = [line for rendering in renderings for line in rendering.news]
    if not looking:
        files.publish(*plans)
    if as_json:
        print_json([plan.to_dict() for plan in plans])
    else:
        _report(plans, news, check=check, diff=diff, staged=staged)
    if not looking and plans[0].disk.is_project and plans[0].store.exists:
        _offer_to_stage(session.curator, plans[0], stage=stage, quiet=as_json)
    failed = any(plan.held or (check and plan.changes) for plan in plans)
    return int(failed and (check or not diff))


def _offer_to_stage(curator: Curator, plan: Plan, *, stage: bool, quiet: bool) -> None:
    if not (stage or quiet) and (untracked := curator.files.untracked()):
        say(left_behind(untracked))
        if is_interactive():
            stage = click.confirm("Stage them with the rendered files?", default=False)
        else:
            say("`curator render --stage` stages them with the rendered files.")
    if stage:
        curator.files.stage(plan)
        for diagnosis in curator.upkeep.prepare_for_commit():
            warn(diagnosis.detail)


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
    result = session.curator.files.loads(agent, folder=folder)
    if as_json:
        print_json(result.to_dict())
        return
    say("\n".join(result.summary()))
    for file in result.files if whole else ():
        say(f"\n==> {file.path} <==\n" + "\n".join(file.text.splitlines()))


@commands.command()
@click.argument("file", required=False)
@click.option("--global", "personal", is_flag=True, help="Your own files, not the repo's.")
@json_option
@pass_session
def outline(session: Session, file: str | None, personal: bool, as_json: bool) -> None:
    """The sections of the instruction files, and what each costs in tokens.

    It shows the files as the next render will leave them.
    """
    outlines = session.curator.files.outline(file, scope="global" if personal else "project")
    if as_json:
        print_json([section for one, _ in outlines for section in one.to_dicts()])
        return
    most = max((one.whole.tokens for one, _ in outlines), default=0)
    for at, (one, audience) in enumerate(outlines):
        heading = literal(f"\n{one.name}" if at else one.name, "bold")
        about = f"  {one.whole.tokens:,} tokens. {audience.sentence()}."
        print_lines([heading + literal(about), *columns(list(_rows(one, audience, most)))])
    if not outlines:
        say("There are no instruction files here.")


def _rows(outline: Outline, audience: Audience, most: int) -> Iterator[Sequence[Line]]:
    for section in outline.sections:
        is_cut = audience.cut_line and section.line <= audience.cut_line < section.own_end
        cut = f"  ({audience.cut_by} stops reading at line {audience.cut_line})" if is_cut else ""
        yield (
            literal(f"{section.line:5}", "dim"),
            literal(f"{section.tokens:7,}"),
            literal(size_bar(section.tokens, most), "cyan"),
            literal("  " * max(len(section.headings) - 1, 0) + section.title) + literal(cut, "red"),
        )


@commands.command()
@click.argument("file")
@click.argument("section")
@click.option(
    "--to", "document", metavar="PATH", help="A document, with one line that links to it."
)
@click.option("--skill", metavar="NAME", help="A skill, in the folders that your agents read.")
@click.option("--path", "globs", metavar="GLOB", multiple=True, help="A rule for these paths only.")
@click.option("--when", default="", help='When to read it, such as "before a release".')
@click.option("--dry-run", is_flag=True, help="Write nothing; show what would change.")
@json_option
@pass_session
def extract(
    session: Session,
    file: str,
    section: str,
    document: str | None,
    skill: str | None,
    globs: Sequence[str],
    when: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Move a section out of every prompt. The next render writes it.

    SECTION is a heading, the end of a path such as "Testing > Fixtures", or a line number.
    With no --to, --skill or --path, it goes to a document under docs/agents/, or under
    agent-docs/ if git ignores that.
    """
    if sum(target is not None for target in (document, skill, globs or None)) > 1:
        raise click.UsageError("Give one of --to, --skill and --path.", click.get_current_context())
    done = session.curator.files.extract(
        file, section, to=document, skill=skill, paths=globs, when=when, dry_run=dry_run
    )
    if as_json:
        print_json(done.to_dict())
        return
    if dry_run:
        print_diffs(done.plan)
    did, (before, after) = "Would extract" if dry_run else "Extracted", done.file_tokens
    what = f"“{done.titles[0]}”, {plural(len(done.entries), 'entry')}"
    say(f"{did} {what}. {done.file} goes from {before:,} to {after:,} tokens.")
    for warning in done.warnings:
        warn(f"Warning: {warning}")
    if not dry_run:
        say(f"`curator render` writes {', '.join(file.name for file in done.plan.changes)}.")


@commands.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--global", "personal", is_flag=True, help="Adopt your own files, in your agents' home folders."
)
@click.option("--yes", is_flag=True, help="Accept everything and render, with no wizard.")
@click.option("--share", is_flag=True, help="Send the entries to every agent.")
@click.option(
    "--single-source",
    is_flag=True,
    help="Have each agent's file import AGENTS.md, and drop the lines that it then gets twice.",
)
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
    single_source: bool,
    dry_run: bool,
    skipped_too: bool,
    as_json: bool,
) -> int:
    """Adopt the repo's hand-written instruction files.

    Skills and imported documents are adopted only when you name them as FILE.
    """
    if single_source and (personal or share or files):
        raise click.UsageError(
            "--single-source goes with neither --global, --share nor FILE.",
            click.get_current_context(),
        )
    scope: Scope = "global" if personal else "project"
    curator = session.curator
    if not (yes or dry_run):
        require_terminal("Use `curator bootstrap --yes`, or --dry-run to look first")
        from curator_tui.instructions.bootstrap.survey import BootstrapOptions

        names = tuple(curator.files.locate(file)[1] for file in files)
        session.open_app(
            bootstrap=BootstrapOptions(scope, names, share, skipped_too, single_source)
        )
        return 0
    done = curator.files.bootstrap(
        *files,
        scope=scope,
        share=share,
        skipped_too=skipped_too,
        single_source=single_source,
        dry_run=dry_run,
    )
    plan = done.plan
    if as_json:
        print_json(done.to_dict())
        return int(bool(plan.held))
    (print_diffs if dry_run else print_done)(plan)
    if done.adopted:
        counts = f"{plural(done.adopted, 'entry')} from {plural(len(done.files), 'file')}"
        say(f"{'Would adopt' if dry_run else 'Adopted'} {counts}.")
    elif not single_source:
        say("There is nothing new to adopt.")
    elif not plan.changes:
        say("AGENTS.md is the single source already.")
    for line in done.news:
        say(line)
    _print_near_duplicates(done)
    print_trouble(plan)
    if personal and not dry_run:
        say(
            "`curator render --scope global` writes them from now on."
            " `curator eject --scope global` undoes this."
        )
    elif not dry_run:
        back = "`curator eject` undoes this"
        if single_source:
            back = "`curator undo` and `curator render` bring the dropped lines back"
        say(f"Commit .curator/ too. `curator` opens the inbox; {back}.")
        for diagnosis in curator.upkeep.prepare_for_commit():
            say(diagnosis.detail)
    return int(bool(plan.held))


def _print_near_duplicates(done: BootstrapResult) -> None:
    if done.near_duplicates:
        say("\nThese say nearly the same, and both are kept. Without --yes, you can keep one.")
    for pair in done.near_duplicates:
        rows = [
            [literal(f"  {one.place}", "cyan"), literal(one_line(one.text, 200))] for one in pair
        ]
        print_lines([*columns(rows), []], whole=True)


@commands.command()
@click.argument("file", required=False)
@click.option("--dry-run", is_flag=True, help="Write nothing; show what would change.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@scope_option
@json_option
@pass_session
def eject(session: Session, file: str | None, dry_run: bool, scope: Scopes, as_json: bool) -> None:
    """Take the markers out, leave the text, and stop rendering.

    With FILE, only that file is released.
    """
    curator = session.curator
    # This comes first, as an eject forgets which entries were adopted.
    moved = curator.files.count_moved_out()
    plans = curator.files.eject(file, scope=scope, dry_run=dry_run)
    if moved:
        warn(f"The files lack {plural(moved, 'adopted entry')}, moved to lanes that do not render.")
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
    for name in curator.upkeep.connected() if scope != "global" and not file else ():
        warn(f"{name} stays connected. `curator connect {name} --remove` ends that.")
