"""The Overview's lines that no check gives: what is unread, and the rules that agents trip over."""

from collections.abc import Iterator
from datetime import UTC, datetime

from curator_tui.audit.intake import audited
from curator_tui.audit.statements import Auditable
from curator_tui.harvest import transcripts
from curator_tui.harvest.run import DEFAULT_AGE
from curator_tui.model import times
from curator_tui.model.guard import guard_in_force
from curator_tui.model.strings import plural
from curator_tui.overview.diagnosis import Concern, Remedy
from curator_tui.recall.usage import stops
from curator_tui.review.coverage import Repeats, repeats
from curator_tui.sources import catalog
from curator_tui.sources.records import Record, Target
from curator_tui.store.cache_files import TRANSCRIPTS
from curator_tui.store.workspace import Workspace


def not_looked_at(workspace: Workspace) -> list[Concern]:
    return [*_unaudited(workspace), *_unimported(workspace), *_unharvested(workspace)]


def _unaudited(workspace: Workspace) -> Iterator[Concern]:
    known = audited(workspace)
    if due := sum(statement.is_due(known) for statement in Auditable(workspace).statements):
        detail = (
            "The checks report only what they can prove, which is a small part of what is false."
            " The rest takes someone who reads the code."
        )
        title = f"{plural(due, 'statement')} that your agent could audit"
        yield Concern("audit", title, detail, "audit")


def _unimported(workspace: Workspace) -> Iterator[Concern]:
    imported = {found.path.resolve() for found, _ in catalog.imported_sources(workspace)}
    for found in catalog.find_sources(workspace):
        if found.path.resolve() in imported:
            continue
        title = f"What {found.title} remembers"
        # Markdown is quick to count. A tool's database may be large, and is left closed.
        if found.source.is_markdown:
            items = catalog.read(found, Target(workspace.root, "private", runs_programs=False))
            if not (count := sum(isinstance(item, Record) for item in items)):
                continue
            title = f"{found.title}: {plural(count, 'entry')}"
        detail = f"Nothing checks this until it is imported: {found.shown(workspace.root)}."
        yield Concern("import", title, detail, "import", str(found.path))


def _unharvested(workspace: Workspace) -> Iterator[Concern]:
    """By names and dates alone, as transcripts are opened only when the person asks."""
    extracts = (workspace.local_folder / TRANSCRIPTS.name).glob("*.json")
    read_at = (datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in extracts)
    if transcripts.may_have_any(workspace.root, max([times.now() - DEFAULT_AGE, *read_at])):
        detail = (
            "They may show commands that keep failing here, and guidance that you keep typing."
            " They are opened only when you ask, and nothing leaves this machine."
        )
        yield Concern("harvest", "Your agents' recent transcripts", detail, "harvest")


def tripped_over(workspace: Workspace) -> list[Concern]:
    """The active rules that were stopped, repeated or proposed again, most often first."""
    if not (workspace.project.exists or workspace.private.exists):
        return []
    stopped, repeated = stops(workspace), repeats(workspace)
    counted: list[Concern] = []
    for rule in filter(None, map(workspace.get, sorted(stopped.keys() | repeated.keys()))):
        if not rule.is_active:
            continue
        calls, again = len(stopped.get(rule.id, ())), repeated.get(rule.id, Repeats())
        said = [f"Its guard stopped {plural(calls, 'call')}" if calls else "", str(again)]
        detail = " ".join(f"{sentence}." for sentence in said if sentence)
        total = calls + sum(again)
        may_guard = rule.lane_info.standing and not guard_in_force(rule)
        remedy: Remedy = "guard" if may_guard else "see rule"
        counted.append(
            Concern("tripped over", rule.headline, detail, remedy, entry=rule, times=total)
        )
    return sorted(counted, key=lambda concern: -concern.times)
