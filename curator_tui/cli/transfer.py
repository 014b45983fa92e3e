"""Import and export."""

import sys
from collections.abc import Sequence

import click

from curator_tui.cli.options import chosen_scope, global_option, json_option, private_option
from curator_tui.cli.output import complain, print_json, say, show_progress, warn
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.files import write_atomically
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural, printable
from curator_tui.sources import catalog, jsonl, tinydb_file
from curator_tui.sources.agent_qa import export as agent_qa
from curator_tui.sources.beads import export as beads
from curator_tui.sources.catalog import Found
from curator_tui.sources.records import Problem

commands = click.Group()

_FILES = {"jsonl": jsonl.lines, "tinydb": tinydb_file.lines}
_TOOLS = {
    "agent-qa": (agent_qa.export, "Wrote", "observation"),
    "beads": (beads.export, "Posted", "comment"),
}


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
    workspace, scope = session.workspace, chosen_scope(scope, private)
    if path:
        found = catalog.with_privacy(workspace.root, catalog.recognise(session.path(path)))
    else:
        found = catalog.find_sources(workspace)
    is_settled = yes or scope != "project"
    bound = [(one, scope if is_settled else _destination(one, ask=not as_json)) for one in found]
    allowed = [one for one, to in bound if to]
    if not (path or as_json):
        for one in allowed:
            say(f"Reading {one.shown(workspace.root)}")
    report, _ = catalog.import_each(workspace, bound, show_progress, project=project)
    _tell(report.notices, report.problems)
    if as_json:
        sources = [{"name": one.source.name, "path": str(one.path)} for one in allowed]
        print_json(report.to_dict() | {"sources": sources})
    elif allowed:
        say(report.summary())
    elif not found:
        say("Found no other tool's memory for this repo. Name one: `curator import PATH`.")
    return 1 if report.problems or (path and not allowed) else 0


def _destination(found: Found, ask: bool) -> Scope | None:
    if not found.private:
        return "project"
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
@click.argument("kind", metavar="FORMAT", type=click.Choice([*_FILES, *_TOOLS], False))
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
    beads      comments made here, posted through `bd`, once each
    """
    place = session.path(path) if path and path != "-" else None
    if kind in _FILES:
        lines = _FILES[kind](session.workspace.store(scope))
        if place:
            write_atomically(place, "".join(lines).encode())
        else:
            sys.stdout.writelines(lines)
        return 0
    send, did, noun = _TOOLS[kind]
    sent = send(session.workspace, scope, place)
    _tell(sent.notices, sent.problems)
    if as_json:
        print_json(sent.to_dict())
    else:
        known = f", {sent.known:,} already there" if sent.known else ""
        say(f"{did} {plural(sent.written, noun)}{known}.")
    return 1 if sent.problems else 0
