"""The commands on what has happened: the log, the stats, ending a round or a run, the brief."""

import sys
from typing import Any

import click

from curator_tui.cli.options import complete_id, given_values, json_option
from curator_tui.cli.output import (
    columns,
    copy_out,
    event_lines,
    literal,
    print_json,
    print_lines,
    say,
    warn,
)
from curator_tui.cli.session import Session, pass_session
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, decode, read_limited
from curator_tui.model.entry import short
from curator_tui.model.strings import from_json, one_line

commands = click.Group()

_RUN_MEGABYTES = 16


@commands.command()
@click.argument("entry_id", metavar="[ID|RANGE]", shell_complete=complete_id, required=False)
@click.option("--actor", metavar="NAME", help="Only this actor's changes.")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@json_option
@pass_session
def log(
    session: Session, entry_id: str | None, actor: str | None, limit: int | None, as_json: bool
) -> None:
    """Who changed what, newest first.

    With a git RANGE, such as main..HEAD, what its commits do to memory, as Markdown.
    """
    if entry_id and ".." in entry_id:
        if actor or limit:
            message = "A range goes with neither --actor nor --limit."
            raise click.UsageError(message, click.get_current_context())
        _print_range(session, entry_id, as_json)
        return
    events = session.curator.rounds.log(entry_id, actor=actor, limit=limit)
    if as_json:
        print_json([event.to_dict() for event in events])
        return

    print_lines(event_lines(events) or [literal("No changes yet.")])


def _print_range(session: Session, git_range: str, as_json: bool) -> None:
    report = session.curator.rounds.log_range(git_range)
    for cause in report.damaged:
        warn(f"Could not read all of {cause}")
    if as_json:
        print_json([difference.to_dict() for difference in report.differences])
    else:
        say(report.markdown())


@commands.command()
@json_option
@pass_session
def stats(session: Session, as_json: bool) -> None:
    """Chart outcomes by approach, the inbox's age and the files' size."""
    from curator_tui.inbox.stats import charts

    found = session.curator.rounds.stats()
    if as_json:
        print_json(found)
        return
    for heading, chart in charts(found).items():
        rows = [(literal(one_line(a, 36)), literal(b, "cyan"), literal(c)) for a, b, c in chart]
        print_lines(
            [literal(heading, "bold"), *(columns(rows) or [literal("None yet.")]), literal("")]
        )


@commands.group("round", no_args_is_help=False)
def round_group() -> None:
    """Close a round of work: `round finish`."""


@round_group.command("finish")
@click.option("--dry-run", is_flag=True, help="Only print the summary.")
@click.option("--copy", is_flag=True, help="Also put the summary on the clipboard.")
@json_option
@pass_session
def finish_round(session: Session, dry_run: bool, copy: bool, as_json: bool) -> None:
    """Print the round's summary as Markdown, and resolve its `done` notes."""
    summary = session.curator.rounds.finish(dry_run=dry_run)
    if as_json:
        print_json(summary.to_dict())
    else:
        say(summary.markdown().rstrip())
        if summary.work:
            warn("\nA brief for each piece of work that is still open:")
        for work in summary.work:
            warn(f"  {work.command}  # {one_line(work.title, 60)}")
    if copy:
        copy_out(summary.markdown())


@commands.command()
@click.argument("text", metavar="[TASK]", default="", required=False)
@click.option("--thread", metavar="ID", shell_complete=complete_id, help="The thread to take up.")
@click.option("--issue", metavar="NAME", help="The issue to take up.")
@click.option("--branch", metavar="NAME", help="The branch to take up. The default is this one.")
@click.option(
    "--for",
    "reader",
    metavar="AGENT|chat",
    help="Who reads it. The default is the agent that last did this work.",
)
@click.option(
    "--budget",
    type=click.IntRange(1, 10**9),
    metavar="TOKENS",
    help="The size to keep to. Old progress goes first; answers and pins never do.",
)
@click.option("--copy", is_flag=True, help="Also put the brief on the clipboard.")
@json_option
@pass_session
def brief(session: Session, /, *, text: str, copy: bool, as_json: bool, **scope: Any) -> None:
    """Print the next prompt for a thread, an issue or a branch.

    It leaves out what its reader loads anyway. A chat window loads nothing, so `--for chat` adds
    the standing rules.
    """
    task = given_values({"text": text})["text"]
    found = session.curator.rounds.brief(task, count=True, **scope)
    if as_json:
        print_json(found.to_dict())
    elif found.text:
        print(found.text, end="")
    else:
        warn("There is no work to take up here. Give a task, a thread or an issue.")
    if found.tokens > found.budget:
        warn(
            f"The brief is over its budget, at about {found.tokens:,} tokens."
            " The task, the goal, answers and pins are never left out."
        )
    if copy and found.text:
        copy_out(found.text)


@commands.group("run", no_args_is_help=False)
def run_group() -> None:
    """Report a test run: `run finish`."""


@run_group.command("finish")
@click.argument("run")
@click.argument("file", default="-", required=False)
@json_option
@pass_session
def finish_run(session: Session, run: str, file: str, as_json: bool) -> None:
    """Update the observations from a run's result. Repeating it changes nothing.

    \b
    FILE, or standard input, holds JSON such as:
      {"result": "failed", "failed_step": 3,
       "observations": [{"text": "The map loads late", "suite": "checkout"}]}
    """
    if file == "-":
        data = sys.stdin.buffer.read(_RUN_MEGABYTES * MEGABYTE)
    else:
        data = read_limited(session.curator.path(file), _RUN_MEGABYTES, "a run's result")
    try:
        given = from_json(decode(data, file)[0])
    except CuratorError as error:
        raise CuratorError(f"Cannot read the run's result: {error}.") from None
    decisions, is_repeat = session.curator.rounds.finish_run(run, given)
    if as_json:
        print_json([decision._asdict() for decision in decisions])
        return
    for decision in decisions:
        say(f"{decision.action:10} {short(decision.id or '-'):9} {decision.reason}")
    if is_repeat:
        say("This run was finished before, so nothing changed.")
    elif not decisions:
        say("The run gave nothing to decide.")
