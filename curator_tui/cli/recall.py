"""Printing, or copying, what is known about a task."""

from typing import Any

import click

from curator_tui.cli.options import complete_id, given_values, json_option
from curator_tui.cli.output import copy_out, print_json, say, warn
from curator_tui.cli.session import Session, pass_session
from curator_tui.recall.recall import DEFAULT_TOP_K
from curator_tui.recall.usage import count_served

commands = click.Group()

_COUNT = click.IntRange(0, 10**9)


@commands.command()
@click.argument("text", metavar="[TASK]", default="", required=False)
@click.option(
    "--thread",
    metavar="ID",
    shell_complete=complete_id,
    help="Add this thread's pins and latest notes.",
)
@click.option("--issue", metavar="NAME", help="Add this issue's pins, comments and outcomes.")
@click.option("--agent", metavar="NAME", help="Add this agent's pins; leave out others' rules.")
@click.option("--session", "session_id", metavar="NAME", help="Add this session's pins.")
@click.option("--product", metavar="NAME", help="Look at this product's observations.")
@click.option("--suite", metavar="NAME", help="Look at this suite's observations.")
@click.option("--position", type=_COUNT, metavar="N", help="The place in that suite, from 0.")
@click.option("--test", metavar="NAME", help="Look at this test's observations.")
@click.option(
    "--top-k", type=_COUNT, metavar="N", default=DEFAULT_TOP_K, help="The most entries, pins aside."
)
@click.option("--budget", type=_COUNT, metavar="TOKENS", help="The most that the block may take.")
@click.option("--run", metavar="RUN", help="Record what is served, for `run finish`.")
@click.option("--step", type=_COUNT, metavar="N", help="The step of that run.")
@click.option("--copy", is_flag=True, help="Also put the block on the clipboard.")
@click.option("--explain", is_flag=True, help="Say why each entry was chosen.")
@json_option
@pass_session
def recall(
    session: Session,
    /,
    *,
    text: str,
    session_id: str | None,
    run: str | None,
    step: int | None,
    copy: bool,
    explain: bool,
    as_json: bool,
    **scope: Any,
) -> None:
    """Print what is known about a task. With no task, print the standing entries."""
    if (run is None) != (step is None):
        raise click.UsageError("--run and --step go together.", click.get_current_context())
    task = given_values({"text": text})["text"]
    found = session.curator.recall(task, session=session_id, **scope)
    count_served(session.workspace, (pick.visible for pick in found.picks))
    if run is not None and step is not None:
        from curator_tui.review.runs import record_served

        record_served(session.workspace, run, step, found.entries)
    if as_json:
        print_json(found.to_dict(explain=explain))
    elif found.text:
        print(found.text, end="")
    else:
        warn("Nothing relevant is remembered.")
    if explain and not as_json:
        print()
        for (entry, _), score, why in found.picks:
            say(f"{entry.short_id}  {score:.3f}  {entry.lane}: {why}")
    if copy and found.text:
        copy_out(found.text)
