"""The commands that only look. What is slow to import is imported where it is needed."""

from collections.abc import Sequence

import click

from curator_tui.cli.options import complete_id, json_option
from curator_tui.cli.output import print_json, say, warn
from curator_tui.cli.session import Session, pass_session
from curator_tui.cli.views import (
    columns,
    entry_lines,
    event_lines,
    literal,
    print_entry,
    print_lines,
)
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import LIVE, SCOPES, STATUSES
from curator_tui.model.strings import one_line
from curator_tui.review.describe import summary
from curator_tui.review.succession import chain
from curator_tui.review.timeline import newness, timeline

commands = click.Group()

_MOST_OF_A_GROUP = 200

_SHOWN_HISTORY = 10


def _print_entries(entries: Sequence[Entry], as_json: bool, when_empty: str) -> None:
    if as_json:
        print_json([entry.to_dict() for entry in entries])
    else:
        print_lines(entry_lines(entries) or [literal(when_empty)], whole=not entries)


def _print_by_use(session: Session, entries: Sequence[Entry], as_json: bool) -> None:
    from curator_tui.recall.usage import Usage, usage

    counted = usage(session.workspace)
    used = {entry.id: counted.get(entry.id, Usage()) for entry in entries}
    entries = sorted(entries, key=lambda entry: used[entry.id])
    if as_json:
        print_json([entry.to_dict() | used[entry.id]._asdict() for entry in entries])
    else:
        print_lines(entry_lines(entries, {e.id: f"{used[e.id]}: {e.headline}" for e in entries}))


@commands.command()
@click.option(
    "--all", "unfold", is_flag=True, help="Unfold what can wait, and list long groups whole."
)
@json_option
@pass_session
def inbox(session: Session, unfold: bool, as_json: bool) -> None:
    """What waits for a person, most urgent first."""
    from curator_tui.inbox.groups import whole_inbox

    workspace = session.workspace
    is_new = newness(workspace)
    if as_json:
        items = session.curator.inbox()
        print_json([item.to_dict() | {"new": is_new(item.entry)} for item in items])
        return

    lines = []
    for group in whole_inbox(workspace):
        folded = group.collapsed and not (unfold or group.is_due)
        heading = literal(f"{group.title} ({len(group.entries):,})", "bold")
        lines.append(heading + literal("  --all lists them" if folded else "", "dim"))
        size = 0 if folded else len(group.entries)
        first = filter(None, map(group.entries.get, range(min(size, _MOST_OF_A_GROUP))))
        for item in map(group.explain, group.entries if unfold else first):
            entry = item.entry
            lines.append(literal(f"  {entry.short_id}  ", "cyan") + literal(summary(entry)))
            lines.append(
                literal(
                    f"{'':12}{'new ' if is_new(entry) else ''}{entry.lane}: {item.detail}", "dim"
                )
            )
        if size > _MOST_OF_A_GROUP and not unfold:
            lines.append(
                literal(f"  and {size - _MOST_OF_A_GROUP:,} more. --all lists them", "dim")
            )
    print_lines(lines or [literal("The inbox is empty.")], whole=True)


@commands.command("list")
@click.argument("lane", required=False)
@click.option("--all", "everything", is_flag=True, help="Add the retired entries.")
@click.option("--tag", "tags", multiple=True, help="Only entries with this tag.")
@click.option("--actor", metavar="NAME", help="Only entries that this actor wrote.")
@click.option("--scope", type=click.Choice(SCOPES), help="Only one store.")
@click.option("--global", "only_global", is_flag=True, help="The same as --scope global.")
@click.option("--sort", type=click.Choice(["served"]), help="Put the least served first.")
@json_option
@pass_session
def list_entries(
    session: Session,
    lane: str | None,
    everything: bool,
    tags: Sequence[str],
    actor: str | None,
    scope: str | None,
    only_global: bool,
    sort: str | None,
    as_json: bool,
) -> None:
    """Proposed and active entries, of one lane or of all."""
    from tinydb import where

    query = where("status").one_of(list(STATUSES if everything else LIVE))
    if wanted := {tag.casefold() for tag in tags}:
        query &= where("tags").test(lambda held: wanted <= {tag.casefold() for tag in held})
    if actor:
        query &= where("actor").map(str.casefold) == actor.casefold()
    if only_global or scope:
        query &= where("scope") == ("global" if only_global else scope)
    entries = session.curator.entries(query, [] if lane is None else [lane_named(lane).name])
    if sort and entries:
        _print_by_use(session, entries, as_json)
        return
    _print_entries(entries, as_json, "No entries. `curator --help` says how to write one.")


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@json_option
@pass_session
def show(session: Session, entry_id: str, as_json: bool) -> None:
    """One entry, with what it replaced and its history."""
    workspace = session.workspace
    from curator_tui.recall.search.guides import guide
    from curator_tui.recall.similar import similar

    entry = guide(entry_id) or session.curator.get(entry_id)
    closest = similar(workspace, entry) if isinstance(entry, Entry) else []
    if as_json:
        print_json(entry.to_dict() | {"similar": [one.to_dict() for one in closest]})
        return

    if not isinstance(entry, Entry):
        say(entry.text)
        return
    events = timeline(workspace, about=[entry], limit=_SHOWN_HISTORY)
    print_entry(entry, chain(entry, workspace.store(entry.scope)), events, closest)


@commands.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 10**9), default=10, metavar="N", show_default=True)
@click.option("--all", "everything", is_flag=True, help="Add pins, proposals and retired entries.")
@json_option
@pass_session
def search(
    session: Session, query: Sequence[str], limit: int, everything: bool, as_json: bool
) -> None:
    """Find entries by their words, best first.

    QUERY may hold "a phrase", -word, and filters such as lane:rule. The filters are lane:,
    status:, tag:, actor:, scope:, kind:, issue:, file: and section:.
    """
    from curator_tui.recall.search.query import misread_filter
    from curator_tui.recall.wording import as_json as worded_json
    from curator_tui.recall.wording import summary

    found = session.curator.search(" ".join(query), limit=limit, everything=everything)
    advice = misread_filter(" ".join(query)) or "--all adds pins, proposals and retired entries."
    # What is withheld is found only on request, by a person, and is shown as it is stored.
    lookup = session.workspace.get
    visible = {e.id: visibility.on_request(e, lookup) for e in found if isinstance(e, Entry)}
    worded = {key: one for key, one in visible.items() if one}
    if as_json:
        extras = {key: worded_json(one).get("wording") for key, one in worded.items()}
        print_json(
            [e.to_dict() | ({"wording": w} if (w := extras.get(e.id)) else {}) for e in found]
        )
    elif found:
        print_lines(entry_lines(found, {key: summary(one) for key, one in worded.items()}))
    else:
        say(f"Nothing found. {advice}")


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
    workspace = session.workspace
    entry = None if entry_id is None else session.curator.get(entry_id)
    # An entry's story includes those that it replaced and those that replaced it.
    about = chain(entry, workspace.store(entry.scope)) if entry else []
    events = timeline(workspace, about=about, actor=actor, limit=limit)
    if as_json:
        print_json([event.to_dict() for event in events])
        return

    print_lines(event_lines(events) or [literal("No changes yet.")])


def _print_range(session: Session, git_range: str, as_json: bool) -> None:
    from curator_tui.review.branch_report import compare

    report = compare(session.workspace, git_range)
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
    from curator_tui.inbox import stats as figures

    found = figures.stats(session.workspace)
    if as_json:
        print_json(found)
        return
    for heading, chart in figures.charts(found).items():
        rows = [(literal(one_line(a, 36)), literal(b, "cyan"), literal(c)) for a, b, c in chart]
        print_lines(
            [literal(heading, "bold"), *(columns(rows) or [literal("None yet.")]), literal("")]
        )
