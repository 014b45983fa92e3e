"""The keys that take a repo in: its files, other tools' memory, transcripts, and the agents."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.api.sources import HarvestResult, ImportResult
from curator_tui.errors import explain
from curator_tui.inbox.reasons import for_harvest
from curator_tui.instructions.bootstrap.adopt import Adoption
from curator_tui.instructions.bootstrap.survey import BootstrapOptions, Survey
from curator_tui.instructions.connect.plan import CONNECTABLE, ConnectionPlan
from curator_tui.model.strings import plural
from curator_tui.review.receipts import Receipt
from curator_tui.sources.catalog import FoundSource
from curator_tui.tui import text
from curator_tui.tui.background import Job, Refusal
from curator_tui.tui.controller import Controller, handles
from curator_tui.tui.dialogs.choices import Checklist
from curator_tui.tui.dialogs.pages import Page
from curator_tui.tui.dialogs.render import file_diffs
from curator_tui.tui.dialogs.wizard import Adopted, Wizard
from curator_tui.tui.panes.browser import View

_IMPORT = (
    "Other tools have memory of this repo. Importing only reads it; rules arrive as proposals."
)
_HARVEST = (
    "Your agents keep transcripts. Curator can look in those of this repo for commands that keep"
    " failing and for guidance that you typed. They are only read, nothing leaves this machine,"
    " and at most ten proposals arrive, privately."
)
_CONNECT = "Last step: give agents Curator's MCP tools and hooks here. You see the changes first."


@handles("bootstrap")
def bootstrap(controller: Controller) -> None:
    """On a file that is not adopted, adopt only that."""
    part, options = controller.browser.part, None
    if part and controller.workspace.project.exists and not part.file.outline.document.has_block:
        options = BootstrapOptions(scope=part.file.outline.scope, files=(part.file.outline.name,))
    Onboarding(controller, options).start()


@handles("harvest")
def harvest(controller: Controller) -> None:
    controller.say("Reading transcripts…")
    job = _harvesting(controller, lambda said: controller.say(said, text.GOOD))
    controller.write(job, hold_keys=False)


def _harvesting(controller: Controller, then: Callable[[str], object]) -> Job[HarvestResult]:
    """`then` is given a sentence on what the harvest did."""

    def done(result: HarvestResult) -> None:
        controller.record(result.receipt.changes)
        controller.reload()
        if result.receipt.entries:
            controller.browser.show(View(), for_harvest(result.receipt.entry))
        then(" ".join(filter(None, [result.what_was_read, result.outcome, *result.problems[:1]])))

    return Job(lambda curator: curator.sources.harvest(), done)


def adopt_first(
    controller: Controller, adoption: Adoption, why: str, choice: str, then: Callable[[], None]
) -> None:
    """Offer the adoption that another action needs. `choice` labels the key that agrees."""

    def adopted(receipt: Receipt) -> None:
        controller.record(receipt.changes)
        then()

    diffs = text.lines(file_diffs(adoption.plan.changes))
    body = text.paragraphs([text.literal(why), adoption_note(adoption), diffs])
    job = Job(lambda curator: curator.files.adopt(adoption), adopted)
    controller.ask(Page("Adopt first?", body, {"write": choice}), lambda _: controller.write(job))


def adoption_note(adoption: Adoption) -> Content | None:
    names = adoption.files
    which = ", ".join(names) if len(names) <= 3 else plural(len(names), "file")
    words = (
        f"This adopts {which}: the text gets marker comments around it, and a record in"
        " .curator/, so that changes to it can be undone. `curator eject` takes the markers out."
    )
    return text.literal(words, text.MUTED) if adoption.adopted else None


def offer_import(
    controller: Controller,
    sources: list[FoundSource],
    then: Callable[[list[str]], object],
    refused: Callable[[Refusal], object] | None = None,
) -> None:
    """Import the sources that the person ticks. `then` is given what there is to say of that."""

    def take(ticked: list[int]) -> None:
        def work(curator: Curator) -> ImportResult:
            chosen = [sources[at] for at in ticked]
            return curator.sources.import_from(chosen, if_private=lambda _: "private")

        controller.write(Job(work, imported), refused, hold_keys=False)

    def imported(result: ImportResult) -> None:
        report = result.report
        controller.record(result.receipt.changes)
        controller.reload()
        then([report.summary(), *map(str, report.problems[:1] or report.notices[:1])])

    intro, root = _IMPORT, controller.workspace.root
    if any(source.private for source in sources):
        intro += " What is private stays so: it is never committed."
    options = [(f"{s.title} (private)" if s.private else s.shown(root), True) for s in sources]
    _offer(controller, Checklist("Import", intro, options), take, lambda: then([]))


def _offer(
    controller: Controller,
    checklist: Checklist,
    take: Callable[[list[int]], None],
    skip: Callable[[], object],
) -> None:
    controller.ask(checklist, lambda ticked: take(ticked) if ticked else skip(), skip)


class Onboarding:
    """One run of the steps: adopt files, import memory, harvest, and connect agents.

    The methods are in that order, and each leads to the next. Cancelling a step skips it, but
    cancelling the wizard ends the run.
    """

    def __init__(self, controller: Controller, options: BootstrapOptions | None) -> None:
        self._controller, self._options = controller, options or BootstrapOptions()
        self._said: list[str] = []
        self._notices: list[str] = []

    def start(self) -> None:
        self._controller.say("Looking for instruction files…")
        self._read(Job(partial(_survey, self._options), self._offer_files))

    def _offer_files(self, survey: Survey) -> None:
        self._controller.say("")
        self._notices = survey.notices
        if survey.sections():
            wizard = Wizard(self._controller, survey, share=self._options.share)
            self._controller.ask(wizard, self._adopted)
        else:
            self._look_for_memory()

    def _adopted(self, adopted: Adopted) -> None:
        self._said.append(adopted.message)
        if self._options.scope == "project":
            self._said.append("Commit .curator/ with the files.")
        self._controller.record(adopted.changes)
        self._controller.reload()
        self._look_for_memory()

    def _look_for_memory(self) -> None:
        if self._options.scope == "project" and not self._options.files:
            self._read(Job(lambda curator: curator.sources.find(), self._offer_memory))
        else:
            self._finish()

    def _offer_memory(self, sources: list[FoundSource]) -> None:
        if not sources:
            self._look_for_transcripts()
            return

        def imported(said: list[str]) -> None:
            self._said += said
            self._look_for_transcripts()

        offer_import(self._controller, sources, imported, self._refuse)

    def _look_for_transcripts(self) -> None:
        self._read(Job(_may_have_transcripts, self._offer_harvest))

    def _offer_harvest(self, has_transcripts: bool) -> None:
        def harvested(said: str) -> None:
            self._said.append(said)
            self._offer_connection()

        def take(_: list[int]) -> None:
            job = _harvesting(self._controller, harvested)
            self._controller.write(job, self._refuse, hold_keys=False)

        if has_transcripts:
            options = [("Read the transcripts of the last 30 days", False)]
            _offer(
                self._controller,
                Checklist("Harvest", _HARVEST, options),
                take,
                self._offer_connection,
            )
        else:
            self._offer_connection()

    def _offer_connection(self) -> None:
        def take(ticked: list[int]) -> None:
            names = [list(CONNECTABLE)[at] for at in ticked]
            confirm = partial(self._confirm_connection, names)
            job = Job(lambda curator: curator.upkeep.connect(*names, dry_run=True), confirm)
            self._controller.write(job, self._refuse)

        self._controller.say(" ".join(self._said), text.GOOD)
        options = [(agent.title, False) for agent in CONNECTABLE.values()]
        _offer(self._controller, Checklist("Connect agents", _CONNECT, options), take, self._finish)

    def _confirm_connection(self, names: list[str], plan: ConnectionPlan) -> None:
        def connected(_: None) -> None:
            titles = ", ".join(CONNECTABLE[name].title for name in names)
            self._said.append(f"Connected {titles}.")
            self._finish()
            # There are too many for the message line.
            steps = (text.hanging(text.literal("• "), text.literal(s)) for s in plan.warnings)
            title = f"Connected {titles}. These steps are left to you"
            if plan.warnings:
                self._controller.app.push_screen(Page(title, text.lines(steps), leaving="close"))

        def connect(_: object = None) -> None:
            job = Job(lambda curator: curator.upkeep.apply_connection(plan), connected)
            self._controller.write(job, self._refuse)

        if plan.changes:
            body = text.lines(file_diffs(plan.changes))
            page = Page("What connecting will change", body, {"write": "write"})
            self._controller.ask(page, connect, self._finish)
        else:
            connect()

    def _finish(self) -> None:
        self._controller.reload()
        nothing = " ".join(["There is no hand-written text to adopt.", *self._notices[:1]])
        self._controller.say(" ".join(self._said) or nothing, text.GOOD if self._said else "")

    def _read(self, job: Job[Any]) -> None:
        screen = self._controller.browser.screen
        self._controller.read("onboarding", job, self._refuse, screen=screen)

    def _refuse(self, error: Refusal) -> None:
        self._controller.say(" ".join([*self._said, explain(error)]), text.BAD)


def _survey(options: BootstrapOptions, curator: Curator) -> Survey:
    """With nothing new, what was skipped before is offered again, unticked."""
    read = partial(curator.files.survey, *options.files, scope=options.scope)
    found = read(skipped_too=options.skipped_too)
    if not found.sections():
        found = read(skipped_too=True)
        for _, unit in found.offered():
            unit.accepted = False
    return found


def _may_have_transcripts(curator: Curator) -> bool:
    from curator_tui.harvest.run import may_have_transcripts

    return may_have_transcripts(curator.workspace)
