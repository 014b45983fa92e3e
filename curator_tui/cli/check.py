"""Checks, and closing a round."""

from collections.abc import Sequence

import click

from curator_tui.checks import baseline, formats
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
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github", "sarif"], case_sensitive=False),
    help="How to print the findings. github and sarif put them on a pull request.",
)
@click.option(
    "--update-baseline",
    is_flag=True,
    help=f"Accept today's findings in {baseline.FILE}, so that only new ones fail.",
)
@click.option("--no-baseline", is_flag=True, help="Also show the findings in the baseline.")
@json_option
@pass_session
def lint(
    session: Session, form: str | None, update_baseline: bool, no_baseline: bool, as_json: bool
) -> int:
    """Find stale, repeated, conflicting and unsafe text. Needs no store."""
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give either --json or --format {form}, not both.")
    root, found = session.workspace.root, session.curator.lint()
    if update_baseline:
        baseline.write_baseline(root, (finding for finding in found if finding.check != HINT))
    shown = found if no_baseline else baseline.beyond_baseline(root, found)
    _print_findings(shown, "json" if as_json else form or "text", len(found) - len(shown))
    return int(any(finding.check != HINT for finding in shown))


def _print_findings(found: Sequence[Finding], form: str, accepted: int) -> None:
    findings = [finding for finding in found if finding.check != HINT]
    more = f", and {accepted} in {baseline.FILE}" if accepted else ""
    total = f"{plural(len(findings), 'finding')}{more}."
    if form == "sarif":
        print_json(formats.sarif(found))
    elif form == "github":
        say("\n".join([*map(formats.github_annotation, found), total]))
    else:
        for hint in (finding for finding in found if finding.check == HINT):
            warn(f"Hint: {_where(hint)}: {hint.detail}")
        if form == "json":
            print_json([finding.to_dict() for finding in findings])
        else:
            views.print_lines([*map(_line, findings), views.literal(total)], whole=True)


def _where(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    stored = finding.entry and finding.entry.short_id
    return " ".join(part for part in (place, stored) if part)


def _line(finding: Finding) -> views.Line:
    check = f"{finding.check} ({finding.kind})" if finding.kind else finding.check
    fix = f"\n  Fix: {finding.fix.label}" if finding.fix and finding.fix.text else ""
    head = views.literal(f"{_where(finding)}  ", "cyan") + views.literal(check, "bold yellow")
    return head + views.literal(f"\n  {finding.detail}{fix}")


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option(
    "--check", "checks", metavar="NAME", multiple=True, help="Only this check's findings."
)
@json_option
@pass_session
def dismiss(session: Session, entry_id: str, checks: Sequence[str], as_json: bool) -> None:
    """Hide an entry's findings until the entry changes."""
    entry = session.curator.get(entry_id)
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
