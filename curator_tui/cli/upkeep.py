"""The commands that check and maintain a repo: lint, connect, doctor, compact, purge and demo."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from curator_tui import git
from curator_tui.checks import reports
from curator_tui.checks.findings import HINT, Finding
from curator_tui.cli.options import (
    chosen_scope,
    complete_id,
    global_option,
    json_option,
    private_option,
)
from curator_tui.cli.output import (
    Line,
    complain,
    literal,
    print_diffs,
    print_done,
    print_json,
    print_lines,
    say,
    warn,
)
from curator_tui.cli.session import Session, is_interactive, pass_session, require_terminal
from curator_tui.errors import CuratorError
from curator_tui.instructions.connect.plan import CONNECTABLE
from curator_tui.instructions.connect.subfolder import LINK, TARGET
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural

commands = click.Group()

_VERDICTS = "An agent can approve and reject from its shell, and you then confirm it in the inbox."
_LOCAL_FORMATS = ("text", "json")
"""Any other format of lint is taken to be published, as on a pull request."""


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
    help=f"Accept today's findings in {reports.BASELINE_FILE}, so that only new ones fail.",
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
    curator, form = session.curator, "json" if as_json else form or "text"
    found = curator.lint(for_others=form not in _LOCAL_FORMATS)
    if update_baseline:
        curator.upkeep.update_baseline(found)
    shown = found if no_baseline else curator.upkeep.beyond_baseline(found)
    if form not in _LOCAL_FORMATS:
        # A pull request names files from the top of the repo, also if the store is below it.
        above = git.prefix(curator.workspace.root)
        shown = [finding._replace(file=finding.file and above + finding.file) for finding in shown]
    _print_findings(shown, form, len(found) - len(shown))
    return int(any(finding.check != HINT for finding in shown))


def _print_findings(found: Sequence[Finding], form: str, accepted: int) -> None:
    findings = [finding for finding in found if finding.check != HINT]
    more = f", and {accepted} in {reports.BASELINE_FILE}" if accepted else ""
    total = f"{plural(len(findings), 'finding')}{more}."
    if form == "sarif":
        print_json(reports.sarif(found))
    elif form == "github":
        say("\n".join([*map(reports.github_annotation, found), total]))
    else:
        for hint in (finding for finding in found if finding.check == HINT):
            warn(": ".join(filter(None, ("Hint", _where(hint), hint.detail))))
        if form == "json":
            print_json([finding.to_dict() for finding in findings])
        else:
            print_lines([*map(_line, findings), literal(total)], whole=True)


def _where(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    stored = finding.entry and finding.entry.short_id
    return " ".join(part for part in (place, stored) if part)


def _line(finding: Finding) -> Line:
    check = f"{finding.check} ({finding.kind})" if finding.kind else finding.check
    fix = f"\n  Fix: {finding.fix.label}" if finding.fix and finding.fix.text else ""
    head = literal(f"{_where(finding)}  ", "cyan") + literal(check, "bold yellow")
    return head + literal(f"\n  {finding.detail}{fix}")


@commands.command()
@click.argument("agent", type=click.Choice(list(CONNECTABLE), case_sensitive=False))
@click.option("--yes", is_flag=True, help="Write without asking.")
@click.option("--local", is_flag=True, help="Use your own settings, and change no tracked file.")
@click.option("--remove", is_flag=True, help="Take Curator out of the agent's settings.")
@click.option("--refuse-verdicts", is_flag=True, help="Also stop agents from giving verdicts.")
@json_option
@pass_session
def connect(
    session: Session,
    agent: str,
    yes: bool,
    local: bool,
    remove: bool,
    refuse_verdicts: bool,
    as_json: bool,
) -> None:
    """Give an agent Curator's MCP server and hooks in this repo."""
    upkeep = session.curator.upkeep
    offers_setting = upkeep.agents_may_decide() and not (remove or refuse_verdicts)
    if offers_setting and is_interactive() and not (yes or as_json):
        refuse_verdicts = click.confirm(f"{_VERDICTS} Refuse such verdicts?")
        offers_setting = False
    plan = upkeep.connect(
        agent, remove=remove, local=local, refuse_verdicts=refuse_verdicts, dry_run=True
    )
    if offers_setting:
        plan.warnings.append(f"{_VERDICTS} To stop that, connect with --refuse-verdicts.")
    has_work = bool(plan.changes or plan.adds_link)
    if as_json:
        links = [{"path": LINK, "target": TARGET}] if plan.adds_link else []
        print_json(plan.to_dict() | {"links": links})
    elif has_work:
        print_diffs(plan)
        if plan.adds_link:
            say(f"A link, {LINK} -> {TARGET}, lets Claude read that file from a sub-folder.")
    else:
        say(f"{CONNECTABLE[agent].title} is {'not connected' if remove else 'connected already'}.")
    if not has_work:
        return
    if not (yes or (is_interactive() and click.confirm("Write these changes?"))):
        raise CuratorError("Nothing was written. Add --yes to write these changes.")
    upkeep.apply_connection(plan)
    if not as_json:
        print_done(plan)
        if plan.adds_link:
            say(f"Created {LINK}")
        if plan.warnings:
            say("\n".join(["Left for you to do:", *(f"- {step}" for step in plan.warnings)]))


@commands.command()
@json_option
@pass_session
def doctor(session: Session, as_json: bool) -> int:
    """Check the stores and the connected agents, and fix what is safe."""
    found = session.curator.upkeep.doctor()
    if as_json:
        print_json([diagnosis._asdict() for diagnosis in found])
    else:
        for diagnosis in found:
            label = "Note" if diagnosis.is_note else "Fixed" if diagnosis.mended else "Problem"
            say(f"{label}: {diagnosis.detail}")
        if all(diagnosis.is_note for diagnosis in found):
            say(
                "All is well."
                if session.curator.workspace.stores
                else "There is no store here yet."
            )
    return int(not all(diagnosis.mended or diagnosis.is_note for diagnosis in found))


@commands.command()
@click.option(
    "--older-than",
    type=click.IntRange(0, 36500),
    default=0,
    metavar="DAYS",
    help="Leave newer changes in files of their own, where `git revert` can take them out.",
)
@global_option
@private_option
@json_option
@pass_session
def compact(session: Session, older_than: int, scope: Scope, private: bool, as_json: bool) -> None:
    """Pack the change files into a few. History is kept."""
    done = session.curator.upkeep.compact(scope=chosen_scope(scope, private), older_than=older_than)
    if as_json:
        print_json(done._asdict())
    else:
        say(f"Packed {plural(done.packed, 'change')} into {plural(done.packs, 'file')}.")


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option("--yes", is_flag=True, help="Do it without asking. It cannot be undone.")
@json_option
@pass_session
def purge(session: Session, entry_id: str, yes: bool, as_json: bool) -> int:
    """Remove an entry's text for good, such as a leaked secret."""
    entry = session.curator.get(entry_id)
    if not (yes or (is_interactive() and click.confirm(f"Purge {entry.short_id} for good?"))):
        raise CuratorError("A purge cannot be undone. Add --yes, or deprecate the entry instead.")
    done = session.curator.upkeep.purge(entry)
    history = "Git history, and other clones and worktrees, may still hold the text."
    if as_json:
        print_json(done._asdict())
        warn(history)
    else:
        places = ", ".join(["the log", "its copies", "the cache", *done.rewritten])
        say(f"Purged {entry.short_id} from {places}.\n{history}")
    for reason in done.left:
        complain(f"The text may remain: {reason}")
    return int(bool(done.left))


@commands.command()
@click.option("--into", metavar="DIR", help="Only build the sample in DIR, and keep it.")
@pass_session
def demo(session: Session, into: str | None) -> None:
    """Open a throw-away sample project."""
    from curator_tui.demo import build_demo

    if into is not None:
        build_demo(Path(into) if session.start == Path.cwd() else session.start / into).close()
        say(f"The sample is in {into}. Open it with `curator -C {into}`.")
        return
    require_terminal("`curator demo --into DIR` builds the sample without one")
    with tempfile.TemporaryDirectory(prefix="curator-demo-", ignore_cleanup_errors=True) as folder:
        session.open_app(workspace=build_demo(Path(folder, "ferrybook")))
