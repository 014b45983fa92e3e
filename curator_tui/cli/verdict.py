"""The verdicts: the commands with which a person decides on entries."""

from collections.abc import Callable, Sequence

import click

from curator_tui.api import Curator
from curator_tui.cli.options import (
    complete_id,
    given_values,
    ids_argument,
    json_option,
)
from curator_tui.cli.output import report, report_items, say, warn
from curator_tui.cli.session import Session, allow_secret_option, is_interactive, pass_session
from curator_tui.model.entry import Entry, short
from curator_tui.model.strings import one_line, printable
from curator_tui.review.receipts import Receipt
from curator_tui.review.verdicts import DEFAULT_SNOOZE

commands = click.Group()

_MOST_CHECKED = 50


@commands.command()
@ids_argument
@click.option("--in", "place", metavar="FILE#SECTION", help="Where to render them.")
@click.option("--near-similar", is_flag=True, help="Render each among the rules most like it.")
@json_option
@pass_session
def approve(
    session: Session, ids: Sequence[str], place: str | None, near_similar: bool, as_json: bool
) -> None:
    """Accept proposals, or bring retired entries back."""
    entries = session.curator.get_all(ids)
    proposals = [entry for entry in entries if entry.lane_info.standing and entry.is_proposed]
    receipt = session.curator.approve(*entries, place=place, near_similar=near_similar)
    # The comparison doubles the command's time, and a script has `lint` for it.
    for entry in proposals[:_MOST_CHECKED] if is_interactive() else ():
        _warn_of_clashes(session, entry)
    report(receipt, as_json, approved=True)


def _warn_of_clashes(session: Session, entry: Entry) -> None:
    from curator_tui.checks.findings import PAIRED

    for relation, other, item in session.curator.similar(entry):
        if relation != "similar" and other.is_active:
            words = one_line(item.text) if item else other.headline
            warn(f"Warning: {entry.short_id} {PAIRED[relation]} {other.short_id}: {words}")


_REMOVE = click.Option(
    ["--remove/--keep"],
    default=None,
    help="Also remove them from the memory that they were imported from, or do not ask.",
)
_COVERED_BY = click.Option(
    ["--covered-by"],
    metavar="ID",
    shell_complete=complete_id,
    help="The entry that says the same already.",
)

_ITEM = click.Option(
    ["--item"], metavar="N", help="Only this item of its list, or row of its table."
)


def _add_retiring_command(
    verdict: Callable[..., Receipt], purpose: str, *options: click.Option
) -> None:
    @commands.command(verdict.__name__, help=purpose, params=[*options])
    @ids_argument
    @click.option("--why", help="The reason, which is kept with the entry.")
    @json_option
    @pass_session
    @allow_secret_option
    def command(
        session: Session,
        ids: Sequence[str],
        as_json: bool,
        remove: bool | None = False,
        **given: str | None,
    ) -> None:
        holders = session.curator.get_all(ids) if given.get("item") else []
        receipt = verdict(session.curator, *ids, **given)
        report(receipt, as_json)
        for holder in holders:
            report_items(holder, session.curator.get(holder.id), as_json)
        if remove is not False:
            _offer_removal(
                session, receipt, verdict.__name__, is_wanted=bool(remove), as_json=as_json
            )


def _offer_removal(
    session: Session, receipt: Receipt, verb: str, *, is_wanted: bool, as_json: bool
) -> None:
    """Offer to cut retired entries out of an agent's own memory file, which it still loads."""
    sources = session.curator.sources
    if (removal := sources.plan_removal(*receipt.entries)) is None:
        if is_wanted:
            warn("No agent's memory file holds these words, so nothing was removed.")
        return
    for sentence in removal.advice:
        warn(sentence)
    if not removal.entries:
        return
    # The lines around a memory may be private, and are not for an agent or a JSON reader.
    for file in () if as_json or session.curator.agent else removal.files.values():
        say(file.diff())
    still = f"Agents still load this from {removal.where}."
    how = f", with `{'`, `'.join(removal.commands)}`" if removal.commands else ""
    if not is_wanted and (as_json or not is_interactive()):
        ids = " ".join(entry.short_id for entry in removal.entries)
        warn(f"{still} `curator {verb} {ids} --remove` removes it there{how}.")
    elif is_wanted or click.confirm(printable(f"{still} Remove it there{how}?")):
        sources.remove(removal)
        (warn if as_json else say)(f"Removed from {removal.where}. `curator undo` puts it back.")


_add_retiring_command(
    Curator.reject,
    "Turn proposals down; the same text is not proposed again.",
    _COVERED_BY,
    _REMOVE,
)
_add_retiring_command(Curator.deprecate, "Retire entries that no longer hold.", _ITEM, _REMOVE)
_add_retiring_command(Curator.resolve, "Close notes, threads and failed tasks, or unpin.")


@commands.command()
@ids_argument
@click.option(
    "--until",
    metavar="DATE",
    default=DEFAULT_SNOOZE,
    show_default=True,
    help="The day on which they return: 2026-12-31, tomorrow, 3d or 2w.",
)
@json_option
@pass_session
def snooze(session: Session, ids: Sequence[str], until: str, as_json: bool) -> None:
    """Take entries out of the inbox until a date."""
    report(session.curator.snooze(*ids, until=until), as_json)


@commands.command()
@click.argument("note_id", metavar="ID", shell_complete=complete_id)
@click.argument("text")
@click.option("--on", metavar="KIND:NAME", help="The pin's scope, if not the note's branch.")
@click.option("--until", metavar="DATE", help="The pin's last day.")
@json_option
@pass_session
@allow_secret_option
def answer(session: Session, /, *, note_id: str, as_json: bool, **options: object) -> None:
    """Resolve a note, and pin the answer for the agent that wrote it."""
    receipt = session.curator.answer(note_id, **given_values(options))
    report(receipt, as_json, single=True)


def _add_weighing_command(verdict: Callable[..., Receipt], purpose: str) -> None:
    @commands.command(verdict.__name__, help=purpose)
    @ids_argument
    @json_option
    @pass_session
    def command(session: Session, ids: Sequence[str], as_json: bool) -> None:
        report(verdict(session.curator, *ids), as_json)


_add_weighing_command(
    Curator.confirm, "Confirm an agent's verdict, or an observation that held again."
)
_add_weighing_command(Curator.contradict, "Lower the trust in observations that did not hold.")


@commands.command()
@ids_argument
@json_option
@pass_session
def share(session: Session, ids: Sequence[str], as_json: bool) -> None:
    """Send adopted entries to every agent."""
    report(session.curator.share(*ids), as_json)


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option("--keep", metavar="CHANGE", help="The side to keep, if not the one in force.")
@json_option
@pass_session
def settle(session: Session, entry_id: str, keep: str | None, as_json: bool) -> None:
    """Choose a side where two branches disagree on an entry."""
    receipt = session.curator.settle(entry_id, keep=keep)
    report(receipt, as_json, single=True)


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option(
    "--check", "checks", metavar="NAME", multiple=True, help="Only this check's findings."
)
@json_option
@pass_session
def dismiss(session: Session, entry_id: str, checks: Sequence[str], as_json: bool) -> None:
    """Hide an entry's findings until the entry changes."""
    report(session.curator.dismiss(entry_id, checks=checks), as_json, single=True)


@commands.command()
@click.argument("change_id", metavar="[CHANGE]", required=False)
@json_option
@pass_session
def undo(session: Session, change_id: str | None, as_json: bool) -> None:
    """Take back your last change, or any change in `curator log`."""
    change = session.curator.rounds.find_change(change_id)
    receipt = session.curator.undo(change.id)
    if not as_json:
        say(f"Undid {change.verb} {short(change.id)}.")
    report(receipt, as_json)
