"""`curator harvest`."""

from collections.abc import Sequence
from datetime import timedelta

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import complain, print_json, say, show_progress, warn
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.cli.views import Line, literal, print_lines
from curator_tui.errors import CuratorError
from curator_tui.harvest.proposal import Proposal
from curator_tui.harvest.run import DEFAULT_LIMIT, Harvest
from curator_tui.harvest.wording import programs
from curator_tui.harvest.wording.reply import read_reply
from curator_tui.harvest.wording.request import request_for
from curator_tui.model import times
from curator_tui.model.entry import short
from curator_tui.model.strings import estimate_tokens, one_line, plural

commands = click.Group()

_CENTURY = timedelta(days=36500).total_seconds()


@commands.command()
@click.argument("path", required=False)
@click.option(
    "--with",
    "agent",
    type=click.Choice(list(programs.PROGRAMS), False),
    help="Have this agent word the guidance. You first see what it is sent.",
)
@click.option("--since", metavar="AGE", help="How far back to look. The default is 30d.")
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=DEFAULT_LIMIT, metavar="N", show_default=True
)
@click.option("--dry-run", is_flag=True, help="Show the proposals; save and send nothing.")
@click.option("--yes", is_flag=True, help="Send the turns to the agent without asking.")
@click.option(
    "--timeout",
    type=click.FloatRange(1, 86400),
    default=180,
    metavar="SECONDS",
    help="How long to wait for the agent. The default is 180.",
)
@json_option
@pass_session
def harvest(
    session: Session,
    path: str | None,
    agent: str | None,
    since: str | None,
    limit: int,
    dry_run: bool,
    yes: bool,
    timeout: float,
    as_json: bool,
) -> int:
    """Propose what your agents' transcripts show.

    It finds commands that keep failing and guidance that you typed, in this repo's Claude Code,
    Codex and Gemini CLI transcripts. PATH, a transcript or a folder of them, is read whole instead.
    Proposals stay private. Approving one commits its wording and nothing else.
    """
    if agent:
        programs.executable(agent)
    age = None if since is None else timedelta(seconds=min(times.parse_duration(since), _CENTURY))
    place = session.path(path).expanduser() if path else None
    run = Harvest(session.workspace, place, age=age, dry_run=dry_run, progress=show_progress)
    warn(run.what_was_read())
    for problem in run.problems:
        complain(problem)
    worded = _worded(run, agent, limit, timeout, yes=yes, dry_run=dry_run) if agent else None
    proposals = run.finish(limit, worded)
    if as_json:
        print_json([proposal.to_dict() for proposal in proposals])
    elif run.tally.transcripts:
        if proposals:
            print_lines(_lines(proposals), whole=True)
        is_saved = proposals and not dry_run
        say(run.outcome() + (" Run `curator` to review." if is_saved else ""))
    return 1 if run.problems else 0


def _worded(
    run: Harvest, agent: str, limit: int, timeout: float, *, yes: bool, dry_run: bool
) -> list[Proposal] | None:
    request = request_for(run.groups, limit)
    if not request.groups:
        warn(f"There are no new turns of yours to send to {agent}.")
        return None
    size = f"{plural(len(request.groups), 'turn')}, about {estimate_tokens(request.whole):,} tokens"
    warn(f"\n{request.whole}\n")
    warn(f"That is what {agent} is sent: {size}, with secrets redacted.")
    if caveat := programs.PROGRAMS[agent].caveat:
        warn(caveat)
    if dry_run:
        warn("Nothing was sent.")
        return None
    if not (yes or is_interactive()):
        raise CuratorError("Nothing was sent, as there is no terminal to ask in. --yes sends it.")
    if not (yes or click.confirm("Send it?", err=True)):
        raise CuratorError("Nothing was sent or added.")
    warn(f"Waiting for {agent}…")
    worded = read_reply(agent, programs.ask(agent, request.turns, timeout), request, run.rules)
    for cause, count in worded.dropped.items():
        warn(f"Dropped {plural(count, 'proposal')}: {cause}.")
    return worded.proposals


def _lines(proposals: Sequence[Proposal]) -> list[Line]:
    lines: list[Line] = []
    for proposal in proposals:
        name = f"{short(proposal.id)}  " if proposal.id else ""
        margin, found = " " * (len(name) or 2), proposal.found
        lines.append(literal(name, "cyan") + literal(one_line(proposal.text, 400)))
        lines.append(literal(margin + found.summary, "dim"))
        if (quote := found.evidence[0]).quote != proposal.text:
            error = f" → {one_line(quote.before, 80)}" if found.kind == "command" else ""
            lines.append(literal(f"{margin}“{one_line(quote.quote, 120)}”{error}", "dim"))
    return [*lines, []]
