"""Checks, and closing a round."""

from collections.abc import Sequence

import click

from curator_tui.checks.findings import HINT, Finding
from curator_tui.checks.linter import Linter
from curator_tui.cli import views
from curator_tui.cli.options import complete_id, json_option
from curator_tui.cli.output import copy_out, print_json, report, say, warn
from curator_tui.cli.session import Session, pass_session
from curator_tui.errors import CuratorError
from curator_tui.inbox import fixes, rounds
from curator_tui.model.strings import plural

commands = click.Group()


@commands.command()
@json_option
@pass_session
def lint(session: Session, as_json: bool) -> int:
    """Find stale, repeated, conflicting and unsafe text. Needs no store."""
    found = session.curator.lint()
    findings = [finding for finding in found if finding.check != HINT]
    for hint in (finding for finding in found if finding.check == HINT):
        warn(f"Hint: {_where(hint)}: {hint.detail}")
    if as_json:
        print_json([finding.to_dict() for finding in findings])
    else:
        total = views.literal(f"{plural(len(findings), 'finding')}.")
        views.print_lines([*map(_line, findings), total], whole=True)
    return int(bool(findings))


def _where(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    stored = finding.entry and finding.entry.short_id
    return " ".join(part for part in (place, stored) if part)


def _line(finding: Finding) -> views.Line:
    head = views.literal(f"{_where(finding)}  ", "cyan") + views.literal(
        finding.check, "bold yellow"
    )
    return head + views.literal(f"\n  {finding.detail}")


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option(
    "--check", "checks", metavar="NAME", multiple=True, help="Only this check's findings."
)
@json_option
@pass_session
def dismiss(session: Session, entry_id: str, checks: Sequence[str], as_json: bool) -> None:
    """Let an entry stand despite its findings, until it changes."""
    entry = session.workspace.find(entry_id)
    findings = [
        finding
        for finding in session.curator.lint()
        if any(about and about.id == entry.id for about in (finding.entry, *finding.related))
        and (not checks or finding.check in checks)
    ]
    if not findings:
        raise CuratorError(f"{entry.short_id} has no such finding. See `curator lint`.")
    report(fixes.dismiss(session.workspace, entry, findings), as_json, single=True)


@commands.group("round", no_args_is_help=False)
def round_group() -> None:
    """Close a round of work: `round finish`."""


@round_group.command()
@click.option("--dry-run", is_flag=True, help="Only print the summary.")
@click.option("--copy", is_flag=True, help="Also put the summary on the clipboard.")
@json_option
@pass_session
def finish(session: Session, dry_run: bool, copy: bool, as_json: bool) -> None:
    """Print the round's summary as Markdown, and resolve its `done` notes."""
    workspace = session.workspace
    summary = rounds.summarise(workspace, Linter(workspace, for_inbox=True).run())
    if not dry_run:
        rounds.finish(workspace, summary)
    if as_json:
        print_json(summary.to_dict())
    else:
        say(summary.markdown().rstrip())
    if copy:
        copy_out(summary.markdown())
