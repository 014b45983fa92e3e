"""The keys that take entries out of the store: rendering, copying, and summing up."""

import tempfile

from rich.cells import set_cell_size
from textual.content import Content

from curator_tui.audit.request import may_be_quoted
from curator_tui.brief.work import work_of
from curator_tui.clipboard import copy_with_helper
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group
from curator_tui.inbox.rounds import Round
from curator_tui.inbox.stats import Stats, charts
from curator_tui.model import visibility
from curator_tui.model.strings import estimate_tokens, one_line, plural
from curator_tui.recall.wording import prompt_block
from curator_tui.review.receipts import Receipt
from curator_tui.tui import markdown, text
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller, handles
from curator_tui.tui.dialogs.builder import Builder, OpenWork, typed_scope
from curator_tui.tui.dialogs.pages import Dialog, Page, RoundPage
from curator_tui.tui.dialogs.render import RenderScreen


@handles("render")
def render(controller: Controller) -> None:
    def rendered(message: str) -> None:
        controller.reload()
        if isinstance(controller.browser.row, Group):
            # Hand edits may have come in above the folded groups.
            controller.browser.rows.move_to(0)
        controller.say(message, text.GOOD)

    controller.ask(RenderScreen(controller), rendered)


@handles("copy")
def copy(controller: Controller) -> None:
    if part := controller.browser.part:
        copy_text(controller, part.text + "\n", f"“{one_line(part.name, 40)}”")
        return
    if (finding := controller.browser.finding) and may_be_quoted(finding):
        from curator_tui.tui.handlers.audits import copy_finding  # It imports this module.

        copy_finding(controller, finding)
        return
    entries = controller.browser.selection
    found = (visibility.on_request(entry, controller.browser.lookup) for entry in entries)
    if not (visible := list(filter(None, found))):
        raise CuratorError(
            "That is withheld from agents, so it is not copied. The right pane says why."
        )
    withheld = len(entries) - len(visible)
    what = plural(len(visible), "entry") + (f", without {withheld:,} withheld" if withheld else "")
    copy_text(controller, prompt_block(visible), what)


def copy_text(
    controller: Controller, block: str, what: str, dialog: Dialog[None] | None = None
) -> None:
    """Copy a text, and say so on the main screen, or in a dialog that stays open."""
    say = dialog.say if dialog else controller.say
    controller.copied = block
    what += f" (about {plural(estimate_tokens(block), 'token')})"
    controller.app.copy_to_clipboard(block)
    saving = "" if dialog else f" {controller.keys['save_copy']} saves it to a file."
    say(f"Sent {what} to the terminal by OSC 52, which cannot confirm a copy.{saving}", "")

    def confirmed(arrived: bool) -> None:
        if arrived:
            say(f"Copied {what} to the system clipboard.", text.GOOD)

    controller.read("copy", Job(lambda _: copy_with_helper(block), confirmed), screen=dialog)


@handles("save_copy")
def save_copy(controller: Controller) -> None:
    if controller.copied is None:
        raise CuratorError(
            f"Nothing is copied yet. {controller.keys['copy']} copies the selection."
        )
    with tempfile.NamedTemporaryFile(prefix="curator-", suffix=".md", delete=False) as file:
        file.write(controller.copied.encode())
    controller.say(f"Saved to {file.name}", text.GOOD)


@handles("builder")
def builder(controller: Controller) -> None:
    seen, here = controller.browser.seen, controller.workspace.branch
    scope = typed_scope(work_of(seen, here)) if seen else ""
    controller.ask(
        Builder(controller, scope), lambda block: copy_text(controller, block, "the brief")
    )


@handles("finish")
def finish(controller: Controller) -> None:
    def offer(summary: Round) -> None:
        def closed(receipt: Receipt) -> None:
            controller.record(receipt.changes)
            controller.reload()
            what = f"the summary of round {summary.number}, now closed,"
            if summary.work:
                _offer_briefs(controller, summary, what)
            else:
                copy_text(controller, summary.markdown(), what)

        def answer(chosen: str) -> None:
            if chosen == "choose":
                controller.write(Job(lambda curator: curator.rounds.close(summary), closed))
            else:
                copy_text(controller, summary.markdown(), "the summary")

        then = f", then see {plural(len(summary.work), 'brief')}" if summary.work else ""
        choices = {"choose": f"finish the round and copy{then}", "copy": "only copy"}
        page = RoundPage(f"Round {summary.number}", markdown.styled(summary.markdown()), choices)
        controller.say("")
        controller.ask(page, answer)

    findings, unrecorded = controller.browser.findings.all, controller.browser.snapshot.unrecorded
    controller.say("Summing the round up…")
    controller.read(
        "page", Job(lambda curator: curator.rounds.summarise(findings, unrecorded), offer)
    )


def _offer_briefs(controller: Controller, summary: Round, called: str) -> None:
    """Copy the summary, and then offer a brief for each piece of work that is still open."""

    def copy(block: str, what: str) -> None:
        copy_text(controller, block, what, dialog)

    dialog = OpenWork(controller, summary.work, copy)
    controller.app.push_screen(dialog)
    dialog.call_after_refresh(copy, summary.markdown(), called)


@handles("stats")
def stats(controller: Controller) -> None:
    def show(found: Stats) -> None:
        rows: list[Content] = []
        width = max(12, min(controller.app.size.width - 52, 56))
        for heading, chart in charts(found).items():
            rows += [text.literal(f"\n{heading}" if rows else heading, "bold")]
            rows += [
                text.literal(set_cell_size(one_line(label, width), width + 2))
                + text.literal(bar, text.ACCENT)
                + text.literal(f" {value}")
                for label, bar, value in chart
            ] or [text.literal("None yet.", text.MUTED)]
        controller.say("")
        controller.app.push_screen(Page("Stats", text.lines(rows)))

    controller.say("Counting…")
    unrecorded = controller.browser.snapshot.unrecorded
    controller.read("page", Job(lambda curator: curator.rounds.stats(unrecorded), show))
