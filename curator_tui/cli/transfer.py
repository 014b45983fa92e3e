"""Import and export."""

import sys

import click

from curator_tui.cli.options import global_option, json_option
from curator_tui.cli.output import complain, print_json, say, show_progress
from curator_tui.cli.session import Session, pass_session
from curator_tui.files import write_atomically
from curator_tui.model.text import plural
from curator_tui.sources import jsonl
from curator_tui.sources.importer import import_records

commands = click.Group()


@commands.command("import")
@click.argument("path")
@global_option
@json_option
@pass_session
def import_entries(session: Session, path: str, scope: str, as_json: bool) -> int:
    """Read entries from a JSONL file. Repeating it adds nothing."""
    records = jsonl.read(session.path(path))
    report = import_records(session.workspace, records, scope=scope, progress=show_progress)
    for problem in report.problems:
        complain(str(problem))
    if as_json:
        print_json(report.public())
    else:
        counts = {
            "already here": report.known,
            "with a secret redacted": report.redacted,
            "skipped": len(report.problems),
        }
        rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        say(f"Imported {plural(report.added, 'entry')}{rest}.")
    return 1 if report.problems else 0


@commands.command()
@click.argument("kind", metavar="FORMAT", type=click.Choice(["jsonl"], case_sensitive=False))
@click.argument("path", default="-", required=False)
@global_option
@pass_session
def export(session: Session, kind: str, path: str, scope: str) -> None:
    """Write a store's entries out. FORMAT is jsonl."""
    lines = jsonl.lines(session.workspace.store(scope))
    if path == "-":
        sys.stdout.writelines(lines)
    else:
        write_atomically(session.path(path), "".join(lines).encode())
