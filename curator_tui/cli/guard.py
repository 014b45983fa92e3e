"""`curator guard`: attaching a guard to a rule, trying it first, and lifting it."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from curator_tui.api import Curator
from curator_tui.cli.options import complete_id, json_option
from curator_tui.cli.output import literal, print_json, print_lines, say, warn
from curator_tui.cli.session import Session, pass_session
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.guard import Guard, guard_of
from curator_tui.recall.usage import Stop, stops_in_words

commands = click.Group()

_MOST_CALLS, _LATEST = 20, 5


def _list_option(
    flag: str, metavar: str, meaning: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(flag, metavar=metavar, multiple=True, help=meaning)


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@_list_option("--run", "PATTERN", "Refuse this command, such as 'git push -f|--force'.")
@_list_option("--on-branch", "GLOB", "With --run: only on this branch.")
@_list_option("--edit", "GLOB", "Refuse edits to these files.")
@_list_option("--before", "PATTERN", "Refuse this command after an edit, until --require has run.")
@_list_option("--require", "PATTERN", "With --before: the command that has to run first.")
@_list_option("--changed", "GLOB", "With --before: only after an edit to these files.")
@click.option("--deny", is_flag=True, help="Always refuse. Otherwise a second try passes.")
@click.option(
    "--dry-run", is_flag=True, help="Only list the past calls that it would have stopped."
)
@click.option("--remove", is_flag=True, help="Lift the rule's guard.")
@json_option
@pass_session
def guard(
    session: Session, /, *, entry_id: str, dry_run: bool, remove: bool, as_json: bool, **given: Any
) -> None:
    """Have the hook refuse the calls that break a rule.

    Pattern and glob flags repeat, and then mean "any of these". With none, the guard is the one
    that the rule has, or is filled in from its words. It catches mistakes, and is no security
    boundary.
    """
    curator = session.curator
    if remove and (dry_run or any(given.values())):
        raise click.UsageError("--remove takes no other flags.")
    if dry_run:
        _print_replay(curator, curator.upkeep.draft_guard(entry_id, **given), as_json)
        return
    entry = curator.upkeep.guard(entry_id, remove=remove, **given).entry
    if as_json:
        print_json(entry.to_dict())
    elif entry.is_guard_offer:
        say(f"{entry.short_id} waits in the inbox, with no effect until a person approves it.")
    else:
        say(f"{entry.short_id} {entry.headline}")
        say("Its guard is lifted." if remove else f"Guard: {guard_of(entry)}.")
    for gap in () if remove or entry.is_guard_offer else curator.upkeep.guard_gaps():
        warn(gap)


def guard_in_lines(rule: Entry, stops: Sequence[Stop]) -> str:
    """For `show`: a rule's guard, and the latest calls that it stopped."""
    state = stops_in_words(stops) if rule.is_active else f"Not in force, as it is {rule.status}"
    latest = (f"  {times.ago(one.time)}, {one.agent}: {one.call}" for one in stops[:_LATEST])
    return "\n".join([f"{guard_of(rule) or 'Not valid'}. {state}", *latest])


def _print_replay(curator: Curator, guard: Guard, as_json: bool) -> None:
    replay = curator.upkeep.past_calls().replay(guard)
    for problem in replay.problems:
        warn(problem)
    if as_json:
        calls = [call._asdict() for call in replay.stopped]
        totals = {"stopped": len(calls), "conversations": replay.conversations}
        print_json({"guard": guard.to_record(), **totals, "calls": calls})
        return
    lines = [literal(f"Guard: {guard}."), literal(str(replay), "bold")]
    for stopped in replay.stopped[:_MOST_CALLS]:
        when = times.ago(stopped.time) if stopped.time else ""
        lines.append(literal(f"  {when:>15}  ", "dim") + literal(stopped.call))
    if (more := len(replay.stopped) - _MOST_CALLS) > 0:
        lines.append(literal(f"  and {more:,} more. --json lists them", "dim"))
    print_lines(lines, whole=True)
