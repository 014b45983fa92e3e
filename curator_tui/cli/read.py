"""The commands that look at entries: inbox, list, show, search and recall."""

from collections.abc import Sequence
from typing import Any

import click

from curator_tui.cli.options import complete_id, given_values, json_option
from curator_tui.cli.output import (
    copy_out,
    entry_lines,
    literal,
    print_entry,
    print_json,
    print_lines,
    say,
    warn,
)
from curator_tui.cli.session import Session, pass_session
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import SCOPES, Scope
from curator_tui.review.describe import kind, summary

commands = click.Group()


_COUNT = click.IntRange(0, 10**9)
_MOST_OF_A_GROUP = 200
_SHOWN_HISTORY = 10


def _print_entries(entries: Sequence[Entry], as_json: bool, when_empty: str) -> None:
    if as_json:
        print_json([entry.to_dict() for entry in entries])
    else:
        print_lines(entry_lines(entries) or [literal(when_empty)], whole=not entries)


def _print_by_use(session: Session, entries: Sequence[Entry], as_json: bool) -> None:
    used = session.curator.usage(entries)
    entries = sorted(entries, key=lambda entry: used[entry.id])
    if as_json:
        print_json([entry.to_dict() | used[entry.id]._asdict() for entry in entries])
    else:
        print_lines(entry_lines(entries, {e.id: f"{used[e.id]}: {e.headline}" for e in entries}))


def _print_repos(session: Session, as_json: bool) -> None:
    repos = session.curator.rounds.repos()
    if as_json:
        print_json([repo.to_dict() for repo in repos])
        return
    width = max((len(str(repo.path)) for repo in repos), default=0)
    lines = [
        literal(f"{repo.path!s:{width}}  ") + literal(repo.summary, "bold" if repo.blocked else "")
        for repo in repos
    ]
    print_lines(lines or [literal("You have not used Curator in any repo yet.")], whole=True)


@commands.command()
@click.option(
    "--all", "unfold", is_flag=True, help="Unfold what can wait, and list long groups whole."
)
@click.option("--repos", is_flag=True, help="Count what waits in each of your repos.")
@json_option
@pass_session
def inbox(session: Session, unfold: bool, repos: bool, as_json: bool) -> None:
    """What waits for a person, most urgent first."""
    session.curator.workspace.remember_repo()
    if repos:
        _print_repos(session, as_json)
        return
    is_new = session.curator.rounds.newness()
    if as_json:
        items = session.curator.inbox()
        print_json([item.to_dict() | {"new": is_new(item.entry)} for item in items])
        return

    lines = []
    for group in session.curator.inbox_groups():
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
                    f"{'':12}{'new ' if is_new(entry) else ''}{kind(entry)}: {item.detail}", "dim"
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
    scope: Scope | None,
    only_global: bool,
    sort: str | None,
    as_json: bool,
) -> None:
    """Proposed and active entries, of one lane or of all."""
    entries = session.curator.list_entries(
        None if lane is None else lane_named(lane).name,
        everything=everything,
        tags=tags,
        actor=actor,
        scope="global" if only_global else scope,
    )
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
    from curator_tui.review.coverage import Repeats

    curator = session.curator
    entry = curator.show(entry_id)
    repeats = curator.repeats().get(entry.id, Repeats())
    closest = curator.similar(entry) if isinstance(entry, Entry) else []
    audited = curator.last_audited(entry) if isinstance(entry, Entry) else None
    is_guarded = isinstance(entry, Entry) and entry.field("guard")
    stops = curator.upkeep.stops(entry.id) if is_guarded else []
    if as_json:
        shown = (
            entry.to_dict() | repeats._asdict() | {"similar": [one.to_dict() for one in closest]}
        )
        if is_guarded:
            latest = [stop._asdict() for stop in stops[:_SHOWN_HISTORY]]
            shown |= {"stopped": len(stops), "latest_stops": latest}
        print_json(shown | ({"last_audited": audited} if audited else {}))
        return

    if not isinstance(entry, Entry):
        say(entry.text)
        return
    events = curator.rounds.log(entry, limit=_SHOWN_HISTORY, with_chain=False)
    if entry.is_correction:
        from curator_tui.cli.audit import print_correction

        print_correction(curator, entry, events)
    else:
        remarks = {"Last audited": times.ago(audited) if audited else "", "Missed": str(repeats)}
        if alike := curator.lookalike(entry):
            remarks["Resembles"] = f"{alike.entry.short_id}, which {alike.fate}"
        if about := curator.disputed(entry):
            remarks["At issue" if entry.field("about") else "May be about"] = (
                f"{about.entry.short_id}, {about.summary}"
            )
        if is_guarded:
            from curator_tui.cli.guard import guard_in_lines

            remarks["Guard"] = guard_in_lines(entry, stops)
        for label, other in curator.links(entry):
            said = f"{other.short_id} {other.headline}" + ("" if other.is_live else " (closed)")
            remarks[label] = "; ".join(filter(None, [remarks.get(label), said]))
        print_entry(entry, curator.chain(entry), events, closest, remarks)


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
    # Only --all or a status filter finds a withheld entry. It has no wording for agents.
    visible = {e.id: session.curator.visible(e) for e in found if isinstance(e, Entry)}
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
@click.argument("text", metavar="[TASK]", default="", required=False)
@click.option(
    "--thread",
    metavar="ID",
    shell_complete=complete_id,
    help="Add this thread's pins and latest notes.",
)
@click.option("--issue", metavar="NAME", help="Add this issue's pins, comments and outcomes.")
@click.option("--agent", metavar="NAME", help="Add this agent's pins; leave out others' rules.")
@click.option("--own", is_flag=True, help="Leave out other agents' outcomes and heuristics.")
@click.option("--user", metavar="NAME", help="Leave out other users' preferences.")
@click.option("--session", "session_id", metavar="NAME", help="Add this session's pins.")
@click.option("--product", metavar="NAME", help="Look at this product's observations.")
@click.option("--suite", metavar="NAME", help="Look at this suite's observations.")
@click.option("--position", type=_COUNT, metavar="N", help="The place in that suite, from 0.")
@click.option("--test", metavar="NAME", help="Look at this test's observations.")
@click.option("--top-k", type=_COUNT, metavar="N", help="The most entries, pins aside.")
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
    curator = session.curator
    found = curator.recall(task, session=session_id, run=run, step=step or 0, count=True, **scope)
    if as_json:
        print_json(found.to_dict(explain=explain))
    elif text := found.text:
        print(text, end="")
    else:
        warn("Nothing relevant is remembered.")
    if explain and not as_json:
        print()
        for (entry, _), score, why in found.picks:
            say(f"{entry.short_id}  {score:.3f}  {entry.lane}: {why}")
    if copy and found.text:
        copy_out(found.text)
