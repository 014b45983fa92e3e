"""The keys for an audit: asking for one, running an agent on it, and deciding on corrections."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.audit.intake import AuditResult
from curator_tui.audit.programs import AUDIT_SECONDS, PROGRAMS, AgentTask, run_agent
from curator_tui.audit.request import AuditRequest, Subject, disclosure
from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError, NotAdoptedError, explain
from curator_tui.executables import find_executable
from curator_tui.instructions.bootstrap.adopt import Adoption
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.strings import one_line, plural
from curator_tui.review.receipts import Receipt
from curator_tui.tui import text
from curator_tui.tui.background import BackgroundAgent, Job, Refusal
from curator_tui.tui.controller import Controller, handles, subject
from curator_tui.tui.dialogs.choices import Menu
from curator_tui.tui.dialogs.form import FormValues, open_form
from curator_tui.tui.dialogs.pages import Page
from curator_tui.tui.handlers.onboarding import adopt_first
from curator_tui.tui.handlers.publishing import copy_text
from curator_tui.tui.panes.correction import word_diff
from curator_tui.tui.panes.lists import INBOX


class _Scope(NamedTuple):
    """What an audit is to be about."""

    name: str
    subject: Subject


class _Prepared(NamedTuple):
    """The requests of an audit, worded by the reader so that the screen need not query."""

    requests: list[AuditRequest]
    texts: list[str]
    disclosure: list[str]


@handles("audit")
def audit(controller: Controller) -> None:
    """Offer to copy a request, or to run an installed agent on it."""
    if running := controller.agent:
        stop = Menu("An audit is running", [("Stop it", running.progress)], lettered=False)
        controller.ask(stop, lambda _: running.cancel.set())
        return
    agents = [None, *(name for name in PROGRAMS if find_executable(name))]
    choices = [(agent, scope) for agent in agents for scope in _scopes(controller)]
    options = [
        (f"Run {agent}", f"on {scope.name}") if agent else ("Copy a request", f"for {scope.name}")
        for agent, scope in choices
    ]
    menu = Menu("Have your agent audit", options, lettered=False)
    controller.ask(menu, lambda at: _prepare(controller, *choices[at]))


def _scopes(controller: Controller) -> list[_Scope]:
    browser, repo = controller.browser, _Scope("the whole repo", None)
    if part := browser.part:
        if part.file.outline.scope != "project":
            return [repo]
        place = part.section.file + (f"#{part.section.path}" if part.section.headings else "")
        name = one_line(part.name if part.section.headings else part.section.file, 36)
        return [_Scope(f"“{name}”", place), repo]
    entries = [e for e in browser.selection if e.scope == "project" and not e.is_placeholder]
    chosen = [_Scope(subject(entries), entries)] if entries else []
    if finding := browser.finding:
        chosen = [_Scope("this finding", finding)]
    # In the inbox the cursor is always on something, though seldom on what is to be audited.
    return [*chosen, repo] if browser.marks or browser.view.place != INBOX else [repo, *chosen]


def copy_finding(controller: Controller, finding: Finding) -> None:
    """The request has the finding and its text, as something to check and not as a rule."""
    _prepare(controller, None, _Scope("this finding", finding))


def _prepare(controller: Controller, agent: str | None, scope: _Scope) -> None:
    browser = controller.browser
    lint = None if browser.is_checking else browser.findings.all

    def work(curator: Curator) -> _Prepared:
        ask = partial(curator.files.audit, scope.subject, lint=lint)
        # A person who names a file that was audited lately wants it audited again.
        requests = ask() or (ask(everything=True) if scope.subject else [])
        if not requests:
            raise CuratorError("Nothing is new since the last audit. Choose a file to ask again.")
        if agent:
            return _Prepared(
                requests, [r.text("run") for r in requests], disclosure(agent, requests)
            )
        place = f' "{scope.subject}"' if isinstance(scope.subject, str) else ""
        is_listed = place or scope.subject is None
        first = requests[0].text(next_part=f"`curator audit{place}`" if is_listed else "")
        return _Prepared(requests, [first], [])

    def done(prepared: _Prepared) -> None:
        if agent is None:
            parts = len(prepared.requests)
            what = f"part 1 of {parts} of the audit" if parts > 1 else "the audit request"
            copy_text(controller, prepared.texts[0], what)
            return
        told = text.literal("\n".join(prepared.disclosure), text.WARN)
        body = text.lines([told, Content(""), text.literal("\n".join(prepared.texts), text.MUTED)])
        controller.say("")
        page = Page(f"Send this to {agent}?", body, {"write": "send"})
        controller.ask(page, lambda _: _AgentRun(controller, agent, prepared).start())

    controller.say("Writing the request…")
    controller.read("audit", Job(work, done), screen=browser.screen)


class _AgentRun:
    """An agent at work on the parts of an audit. Each reply goes to the writer as it comes."""

    def __init__(self, controller: Controller, agent: str, prepared: _Prepared) -> None:
        self._controller, self._agent, self._prepared = controller, agent, prepared
        self._accepted = self._dropped = 0

    def start(self) -> None:
        controller = self._controller
        controller.say(
            f"{self._agent} is auditing. You can go on; {controller.keys['audit']} stops it."
        )
        self._ask(0)

    def _ask(self, at: int) -> None:
        controller, agent, parts = self._controller, self._agent, len(self._prepared.texts)
        task = AgentTask(self._prepared.texts[at], controller.workspace.root)

        def work(on_step: Callable[[str], object], cancel: threading.Event) -> str:
            return run_agent(agent, task, AUDIT_SECONDS, on_step=on_step, cancel=cancel)

        title = f"{agent} auditing" + (f" {at + 1}/{parts}" if parts > 1 else "")
        running = BackgroundAgent(title, controller.app.post_message)
        controller.agent = running
        running.start(work, partial(self._answered, at), self._failed)

    def _answered(self, at: int, reply: str) -> None:
        label, agent = self._prepared.requests[at].label, self._agent
        is_last = at + 1 == len(self._prepared.texts)
        self._controller.agent = None
        job = Job(
            lambda curator: curator.files.audit_reply(reply, request=label, agent=agent),
            partial(self._taken, is_last),
        )
        self._controller.write(job, hold_keys=False)
        if not is_last:
            self._ask(at + 1)

    def _taken(self, is_last: bool, result: AuditResult) -> None:
        """The reply is not put on the undo stack, where `u` expects the person's last verdict."""
        controller = self._controller
        self._accepted += len(result.accepted)
        self._dropped += len(result.dropped)
        controller.browser.reload()
        if controller.browser.seen is None:
            controller.browser.look()
        dropped = f" {self._dropped} more failed Curator's checks." if self._dropped else ""
        controller.say(
            f"{self._agent} {'is done' if is_last else 'goes on'}:"
            f" {plural(self._accepted, 'finding')} in the inbox.{dropped}",
            text.GOOD,
        )

    def _failed(self, error: Refusal) -> None:
        self._controller.agent = None
        kept = " The findings of the earlier parts are kept." if self._accepted else ""
        self._controller.say(explain(error) + kept, text.WARN)


def approve_or_adopt(controller: Controller, approval: Job[Receipt]) -> None:
    """Give the approval. If a correction's file turns out not to be adopted, offer that first."""

    def refused(error: Refusal) -> None:
        if isinstance(error, NotAdoptedError):
            _offer_adoption(controller, error.file, partial(controller.write, approval, refused))
        else:
            controller.refuse(error)

    controller.write(approval, refused)


def _offer_adoption(controller: Controller, file: str, then: Callable[[], None]) -> None:
    def plan(curator: Curator) -> Adoption:
        return curator.files.plan_adoption(curator.files.survey(file))

    def offer(adoption: Adoption) -> None:
        if not adoption.adopted:
            raise CuratorError("Those lines cannot be adopted. Edit the file, and resolve this.")
        why = (
            f"Curator can correct {file} once it is adopted. Any changes that are pending are"
            " rendered too, as shown below. Your approval then follows."
        )
        adopt_first(controller, adoption, why, "adopt and approve", then)

    controller.write(Job(plan, offer))


def edit_correction(controller: Controller, entry: Entry) -> None:
    correction = correction_of(entry) or Correction()

    def save(values: FormValues) -> Job[Receipt]:
        typed = values["text"] or ""
        return controller.verdict("Edited", lambda c: c.edit(entry, text=typed), stay=True)

    words = correction.old if correction.new is None else correction.new
    advice = "What replaces the marked words. With nothing here, they are removed."
    open_form(
        controller,
        f"New words for {correction.at}",
        [BODY.but(required=False, help=advice)],
        save,
        values={"text": words.strip()},
        beside=("Now", word_diff(correction._replace(new=None))),
    )
