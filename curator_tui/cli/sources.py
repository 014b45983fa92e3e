"""The commands that exchange memory with other tools: import, follow, export and harvest."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from curator_tui.api.sources import FILE_FORMATS, TOOL_FORMATS, SourceOperations
from curator_tui.audit import programs
from curator_tui.cli.options import chosen_scope, global_option, json_option, private_option
from curator_tui.cli.output import (
    Line,
    complain,
    literal,
    print_json,
    print_lines,
    say,
    warn,
)
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.harvest.proposal import Proposal
from curator_tui.harvest.run import DEFAULT_LIMIT
from curator_tui.model.entry import short
from curator_tui.model.names import Scope
from curator_tui.model.strings import estimate_tokens, one_line, plural, printable
from curator_tui.sources.catalog import FoundSource
from curator_tui.sources.records import Problem

if TYPE_CHECKING:
    from curator_tui.harvest.run import Harvest
    from curator_tui.sources.follow.following import FollowResult

commands = click.Group()

_EXPORTED = {"agent-qa": ("Wrote", "observation"), "beads": ("Posted", "comment")}
_FOLLOWS_NOTHING = "This repo follows no other. `curator follow SOURCE` takes a git URL or a path."


@commands.command("import")
@click.argument("path", required=False)
@click.option("--yes", is_flag=True, help="Let private memory into the committed store.")
@click.option("--project", metavar="NAME", help="This repo's name in a store of several.")
@global_option
@private_option
@json_option
@pass_session
def import_entries(
    session: Session,
    path: str | None,
    yes: bool,
    project: str | None,
    scope: Scope,
    private: bool,
    as_json: bool,
) -> int:
    """Read what other tools remember. Repeating it adds nothing.

    PATH is a Markdown file, a folder of agents' memory or decision records, or a file or folder
    of beads, ALMA, agent-qa, Blackbox, TinyDB or Curator's JSONL. Without it, what this repo has
    is found.
    """
    curator = session.curator
    done = curator.sources.import_from(
        path,
        scope=chosen_scope(scope, private),
        project=project,
        yes=yes,
        if_private=partial(_destination, ask=not as_json),
    )
    for found in () if path or as_json else done.read:
        say(f"Reading {found.shown(curator.root)}")
    _tell(done.report.notices, done.report.problems)
    if as_json:
        print_json(done.to_dict())
    elif done.read:
        say(done.report.summary())
    elif not done.skipped:
        say("Found no other tool's memory for this repo. Name one: `curator import PATH`.")
    return 1 if done.report.problems or (path and not done.read) else 0


def _destination(found: FoundSource, ask: bool) -> Scope | None:
    """The store for private memory that was bound for the committed one. None skips it."""
    private = f"{found.title} in {found.path} is private, and this repo's store is committed."
    if not (ask and is_interactive()):
        warn(
            f"Skipped: {private} --private imports it for you alone, --yes for everyone,"
            " and --global for all your repos."
        )
        return None
    answers: dict[str, Scope | None] = {"private": "private", "project": "project", "skip": None}
    question = printable(f"{private} Import it? Say where")
    return answers[click.prompt(question, "private", type=click.Choice(list(answers), False))]


def _tell(notices: Sequence[str], problems: Sequence[Problem]) -> None:
    for notice in notices:
        warn(notice)
    for problem in problems:
        complain(str(problem))


@commands.command()
@click.argument("source", required=False)
@click.option("--tag", "tags", metavar="NAME", multiple=True, help="Only rules with this tag.")
@click.option("--ref", metavar="REF", help="The branch, tag or commit to read.")
@click.option("--remove", is_flag=True, help="Stop following SOURCE. Approved rules stay.")
@click.option("--list", "lists", is_flag=True, help="Print the sources, and contact none.")
@click.option("--propose", "entry_id", metavar="ID", help="Propose this rule in SOURCE's checkout.")
@click.option("--yes", is_flag=True, help="Contact sources that came with the store, unasked.")
@json_option
@pass_session
def follow(
    session: Session,
    source: str | None,
    tags: Sequence[str],
    ref: str | None,
    remove: bool,
    lists: bool,
    entry_id: str | None,
    yes: bool,
    as_json: bool,
) -> int:
    """Take rules from another repo's store, as proposals.

    SOURCE is a git URL, or the path of a repo. Its committed, approved rules come to the inbox, and
    so do its later changes. Without SOURCE, all that this repo follows are read again.
    """
    sources = session.curator.sources
    if sum(map(bool, (tags or ref, remove, lists, entry_id))) > 1:
        raise click.UsageError("--remove, --list and --propose each go without the other options.")
    if lists:
        found = sources.followed()
        text = "\n".join(map(str, found)) or _FOLLOWS_NOTHING
        _print(text, [one.to_dict() for one in found], as_json)
    elif entry_id:
        entry, checkout = sources.propose_to_source(entry_id, source)
        text = f"Proposed as {entry.short_id} in {checkout.folder}. Review and commit it there."
        _print(text, entry.to_dict(), as_json)
    elif remove:
        if source is None:
            raise click.UsageError("Name the source to stop following.")
        left = sources.unfollow(source).entries
        text = "No longer followed. Its approved rules stay"
        text += f", and {plural(len(left), 'proposal')} left the inbox." if left else "."
        _print(text, [entry.to_dict() for entry in left], as_json)
    else:
        yes = yes or (source is None and not as_json and _may_contact(sources))
        return _report(sources.follow(source, tags=tags or None, ref=ref, yes=yes), as_json)
    return 0


def _print(text: str, data: object, as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        print_lines(map(literal, text.split("\n")), whole=True)


def _may_contact(sources: SourceOperations) -> bool:
    if not (is_interactive() and (new := sources.not_yet_contacted())):
        return False
    say("This store follows sources that were never contacted from this clone:")
    for source in new:
        say(f"  {source}")
    return click.confirm("Fetch them, with your git credentials?")


def _report(results: "Sequence[FollowResult]", as_json: bool) -> int:
    for result in results:
        _tell(result.report.notices, result.report.problems)
        if result.error:
            complain(result.error)
        elif not as_json:
            say(result.summary())
    if as_json:
        print_json([result.to_dict() for result in results])
    elif any(result.news for result in results):
        say("Nothing takes effect until you approve it. Run `curator` to review.")
    elif not results:
        say(_FOLLOWS_NOTHING)
    return 1 if any(result.error or result.report.problems for result in results) else 0


@commands.command()
@click.argument("kind", metavar="FORMAT", type=click.Choice([*FILE_FORMATS, *TOOL_FORMATS], False))
@click.argument("path", required=False)
@global_option
@json_option
@pass_session
def export(session: Session, kind: str, path: str | None, scope: Scope, as_json: bool) -> int:
    """Write entries out for another tool.

    \b
    jsonl      every entry, one a line, to PATH or standard output
    tinydb     every entry, as a file that stock TinyDB opens
    agent-qa   observations, into its memory folder or PATH
    beads      comments and outcomes made here, posted through `bd`, once each
    """
    sources, path = session.curator.sources, None if path == "-" else path
    if kind in FILE_FORMATS and not path:
        sys.stdout.writelines(sources.export_lines(kind, scope=scope))
        return 0
    sent = sources.export(kind, path, scope=scope)
    if kind in FILE_FORMATS:
        return 0
    did, noun = _EXPORTED[kind]
    _tell(sent.notices, sent.problems)
    if as_json:
        print_json(sent.to_dict())
    else:
        known = f", {sent.known:,} already there" if sent.known else ""
        say(f"{did} {plural(sent.written, noun)}{known}.")
    return 1 if sent.problems else 0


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
    sources = session.curator.sources
    run = sources.read_transcripts(path, agent=agent, since=since, dry_run=dry_run)
    warn(run.what_was_read())
    for problem in run.problems:
        complain(problem)
    worded = None
    if agent:
        worded = _worded(sources, run, agent, limit, timeout, yes=yes, dry_run=dry_run)
    done = sources.propose(run, limit, worded)
    if as_json:
        print_json([proposal.to_dict() for proposal in done.proposals])
    elif done.outcome:
        if done.proposals:
            print_lines(_lines(done.proposals), whole=True)
        say(done.outcome + (" Run `curator` to review." if done.receipt.entries else ""))
    return 1 if done.problems else 0


def _worded(
    sources: SourceOperations,
    run: "Harvest",
    agent: str,
    limit: int,
    timeout: float,
    *,
    yes: bool,
    dry_run: bool,
) -> list[Proposal] | None:
    """Show what the agent would be sent, ask, and send it. None if nothing was sent."""
    request = sources.wording_request(run, limit)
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
    worded = sources.ask_for_wording(agent, run, request, timeout)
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
