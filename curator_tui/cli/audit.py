"""The `audit` command: printing a request, running an agent on it, and taking a reply."""

import shlex
import sys
from collections.abc import Sequence

import click

from curator_tui.api import Curator
from curator_tui.audit import programs
from curator_tui.audit.intake import AuditResult
from curator_tui.audit.reply import LARGEST_REPLY_MB
from curator_tui.audit.request import AuditRequest, disclosure
from curator_tui.cli.options import json_option
from curator_tui.cli.output import (
    Line,
    complain,
    copy_out,
    event_lines,
    literal,
    print_json,
    print_lines,
    print_trouble,
    say,
    warn,
)
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, read_limited
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import Entry
from curator_tui.model.strings import estimate_tokens, one_line, plural, printable
from curator_tui.review import describe
from curator_tui.review.receipts import Receipt
from curator_tui.review.timeline import Event

commands = click.Group()

_WORD_DIFF = {"": ("{}", ""), "-": ("[-{}-]", "red"), "+": ("{{+{}+}}", "green")}


@commands.command()
@click.argument("place", metavar="[FILE[#SECTION]]", required=False)
@click.option("--all", "everything", is_flag=True, help="Also ask about what was audited lately.")
@click.option("--part", type=click.IntRange(1), metavar="N", help="One part of a long audit.")
@click.option("--copy", is_flag=True, help="Also put the request on the clipboard.")
@click.option(
    "--with",
    "agent",
    type=click.Choice(list(programs.PROGRAMS), False),
    help="Run this agent, with tools that only read. It asks first.",
)
@click.option("--dry-run", is_flag=True, help="With --with: show what would be sent.")
@click.option("--yes", is_flag=True, help="Do not ask: send; or with --reply, adopt the files.")
@click.option(
    "--timeout",
    type=click.FloatRange(1, 86400),
    metavar="SECONDS",
    help=f"How long to wait for each part. The default is {programs.AUDIT_SECONDS}.",
)
@click.option("--reply", metavar="FILE", help="Take an agent's reply; - is standard input.")
@json_option
@pass_session
def audit(
    session: Session,
    place: str | None,
    everything: bool,
    part: int | None,
    copy: bool,
    agent: str | None,
    dry_run: bool,
    yes: bool,
    timeout: float | None,
    reply: str | None,
    as_json: bool,
) -> int:
    """Have your agent check the instruction files against the code.

    It prints a request to give to any agent. Curator looks for the evidence in the reply, and puts
    the corrections in the inbox. Nothing changes until you approve them.
    """
    context, curator = click.get_current_context(), session.curator
    if reply is not None and (place or everything or part or copy or agent or dry_run):
        raise click.UsageError("--reply goes only with --yes and --json.", context)
    if copy and agent:
        raise click.UsageError("Give either --copy or --with.", context)
    if reply is not None:
        _report(curator, [curator.files.audit_reply(_read(curator, reply))], as_json, adopt=yes)
        return 0
    requests = curator.files.audit(place, everything=everything)
    if not requests:
        again = "" if everything else " --all asks again about what was audited lately."
        warn(f"Nothing is due for an audit.{again}")
    elif part and part > len(requests):
        raise CuratorError(f"This audit has {plural(len(requests), 'part')}. Check --part.")
    requests = requests[part - 1 : part] if part else requests
    if agent and not dry_run:
        return _run(curator, agent, requests, timeout, yes=yes, as_json=as_json)
    texts = [r.text("run") if agent else _for_open_agent(r, place, everything) for r in requests]
    _print_requests(requests, texts, agent, as_json)
    if copy and texts:
        copy_out(texts[0])
    return 0


def _print_requests(
    requests: Sequence[AuditRequest], texts: Sequence[str], agent: str | None, as_json: bool
) -> None:
    """For a dry run, every part. An agent that is open gets the first, and asks for the next."""
    if as_json:
        print_json(
            [
                {"part": one.part, "files": one.files, "request": one.label, "text": text}
                for one, text in zip(requests, texts, strict=True)
            ]
        )
    else:
        print("\n".join(texts if agent else texts[:1]), end="")
    if requests and agent:
        warn("\n".join(["", *disclosure(agent, requests), "Nothing was sent."]))
    elif requests:
        first, size = requests[0], estimate_tokens(texts[0])
        which = f"Part {first.part} of {first.parts}" if first.parts > 1 else "The request"
        warn(f"\n{which}: {first.description}, about {size:,} tokens. Give it to your agent.")


def _for_open_agent(request: AuditRequest, place: str | None, everything: bool) -> str:
    # Without --all, a part that was answered is no longer asked about.
    options = ["--all", "--part", str(request.part + 1)] if everything else []
    command = shlex.join(["curator", "audit", *filter(None, [place]), *options])
    return request.text(next_part=f"`{command}`")


def _read(curator: Curator, file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(LARGEST_REPLY_MB * MEGABYTE + 1)
    return read_limited(curator.path(file), LARGEST_REPLY_MB, "a reply")


def _run(
    curator: Curator,
    agent: str,
    requests: Sequence[AuditRequest],
    timeout: float | None,
    *,
    yes: bool,
    as_json: bool,
) -> int:
    """Ask, and run the agent on each part. A part that fails does not lose the earlier ones."""
    programs.executable(agent)  # Refuses before the question if the agent is not installed.
    if requests:
        warn("\n".join(disclosure(agent, requests)))
        if not (yes or is_interactive()):
            raise CuratorError(
                "Nothing was sent, as there is no terminal to ask in. --yes sends it."
            )
        if not (yes or click.confirm("Send it? (--dry-run shows the text)", err=True)):
            raise CuratorError("Nothing was sent or added.")
    results: list[AuditResult] = []
    for request in requests:
        warn(f"Waiting for {agent}, part {request.part} of {request.parts}…")
        try:
            done = curator.files.audit_with(
                agent, request, timeout=timeout, on_step=lambda step: warn(f"  {step}")
            )
        except CuratorError as error:
            if not results:
                raise
            complain(f"Part {request.part}: {error} The earlier parts are kept.")
            break
        results.append(done)
    if results or as_json:
        _report(curator, results, as_json, adopt=False)
    return int(len(results) < len(requests))


def _report(
    curator: Curator, results: Sequence[AuditResult], as_json: bool, *, adopt: bool
) -> None:
    whole = AuditResult(
        [finding for result in results for finding in result.accepted],
        [finding for result in results for finding in result.dropped],
        list(dict.fromkeys(name for result in results for name in result.unadopted)),
        Receipt([entry for result in results for entry in result.receipt.entries], {}),
        sum(result.audited for result in results),
    )
    if as_json:
        print_json(whole.to_dict())
    else:
        for finding, entry in zip(whole.accepted, whole.receipt.entries, strict=True):
            say(f"{entry.short_id}  {finding.located}  {one_line(entry.text, 100)}")
        for at, reason in whole.dropped:
            say(f"Dropped {at or 'a finding'}: {reason}")
        counts = f"Evidence located for {plural(len(whole.accepted), 'finding')}"
        counts += f", {len(whole.dropped)} dropped." if whole.dropped else "."
        say(counts + (" A person reviews them in `curator`." if whole.accepted else ""))
        if whole.audited:
            say(f"Recorded {plural(whole.audited, 'statement')} as audited.")
    for warning in filter(None, (result.warning for result in results)):
        warn(warning)
    if whole.unadopted:
        _offer_adoption(curator, whole, as_json, adopt=adopt)


def _offer_adoption(curator: Curator, result: AuditResult, as_json: bool, *, adopt: bool) -> None:
    files = result.unadopted
    question = (
        f"Curator can correct {', '.join(files)} only once that is adopted. Adopt it? This adds"
        " markers, and renders any changes that are pending."
    )
    may_ask = is_interactive() and not (as_json or curator.agent)
    if adopt or (may_ask and click.confirm(printable(question))):
        adopted = curator.files.bootstrap(*(str(curator.root / name) for name in files))
        warn(f"Adopted {plural(adopted.adopted, 'entry')}. Commit .curator/ too.")
        for change in adopted.plan.changes:
            pending = "" if change.name in files else ", as adopting also renders"
            warn(f"{change.action.capitalize()}d {change.name}{pending}.")
        print_trouble(adopted.plan)
        for diagnosis in curator.upkeep.prepare_for_commit():
            warn(diagnosis.detail)
    else:
        warn(result.adoption_advice)


def print_correction(curator: Curator, entry: Entry, events: Sequence[Event]) -> None:
    """What `show` prints of a correction."""
    correction, obstacle = correction_of(entry) or Correction(), ""
    if entry.is_proposed:
        try:
            correction = curator.files.locate_correction(correction)
        except CuratorError as error:
            obstacle = str(error)
    diff: Line = []
    for sign, words in describe.word_diff(correction):
        form, style = _WORD_DIFF[sign] if correction.new is not None else ("{}", sign and "yellow")
        diff += literal(form.format(words), style)
    problem = describe.PROBLEM_TITLES.get(correction.problem, correction.problem)
    lines = [
        literal(f"{entry.id} · correction · {entry.status}", "bold"),
        literal(describe.byline(entry), "dim"),
        [],
        literal(f"{correction.at}: {problem}", "bold"),
        diff,
    ]
    if correction.new is None:
        obstacle = "It offers no new words. `curator edit ID --text WORDS` gives it some."
    for name, said in (("Why", entry.why), ("Note", obstacle), ("Reason", entry.status_why)):
        lines += [[], literal(f"{name}: ", "dim") + literal(said)] if said else []
    for cited in correction.citations:
        lines += [[], literal("Evidence located: ", "dim") + literal(describe.citation(cited))]
        lines += [
            literal(f"{'>' if is_quoted else ' '} {number} {line}", "" if is_quoted else "dim")
            for number, line, is_quoted in describe.cited_lines(cited)
        ]
    print_lines([*lines, [], literal("History", "bold"), *event_lines(events)], whole=True)
