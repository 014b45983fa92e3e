"""The keys that take entries out of the store, or files into it.

Their screens are imported on first use, to keep the start quick.
"""

import tempfile
from functools import partial
from typing import Any

from rich.cells import set_cell_size
from textual.content import Content

from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry, short
from curator_tui.model.text import estimate_tokens, one_line, plural
from curator_tui.recall.clipboard import copy_with_helper
from curator_tui.recall.prompt import prompt_block
from curator_tui.tui import text
from curator_tui.tui.background import in_background
from curator_tui.tui.dialogs.page import Page, RoundPage
from curator_tui.tui.handlers.desk import Desk, handles


@handles("render")
def render(desk: Desk) -> None:
    from curator_tui.tui.dialogs.render import RenderScreen

    def rendered(message: str) -> None:
        desk.reload()
        if isinstance(desk.browser.row, Group):
            # Hand edits may have come in above the folded groups.
            desk.browser.rows.move_to(0)
        desk.say(message, text.GOOD)

    desk.ask(RenderScreen(desk.workspace), rendered)


@handles("copy")
def copy(desk: Desk) -> None:
    entries = desk.browser.selection
    copy_text(desk, prompt_block(entries), plural(len(entries), "entry"))


def copy_text(desk: Desk, block: str, what: str) -> None:
    desk.copied = block
    what += f" (about {plural(estimate_tokens(block), 'token')})"
    desk.app.copy_to_clipboard(block)
    desk.say(
        f"Sent {what} to the terminal by OSC 52, which cannot confirm a copy."
        f" {desk.keys['save_copy']} saves it to a file."
    )

    def confirmed(arrived: bool) -> None:
        if arrived:
            desk.say(f"Copied {what} to the system clipboard.", text.GOOD)

    in_background(desk.browser, lambda: copy_with_helper(block), confirmed, desk.refuse)


@handles("save_copy")
def save_copy(desk: Desk) -> None:
    if desk.copied is None:
        raise CuratorError(f"Nothing is copied yet. {desk.keys['copy']} copies the selection.")
    with tempfile.NamedTemporaryFile(prefix="curator-", suffix=".md", delete=False) as file:
        file.write(desk.copied.encode())
    desk.say(f"Saved to {file.name}", text.GOOD)


@handles("builder")
def builder(desk: Desk) -> None:
    from curator_tui.tui.dialogs.builder import Builder

    seen = desk.browser.seen or Entry(lane=None)
    thread = seen.id if seen["lane"] == "thread" else seen.get("thread")
    scope = {"thread": thread and short(thread), "issue": seen.get("issue")}
    typed = " ".join(f"{kind}:{name}" for kind, name in scope.items() if name)
    desk.ask(Builder(desk.workspace, typed), lambda block: copy_text(desk, block, "the block"))


@handles("finish")
def finish(desk: Desk) -> None:
    from curator_tui.inbox import rounds

    def offer(summary: rounds.Round) -> None:
        def answer(chosen: str) -> None:
            what = "the summary"
            if chosen == "choose":
                desk.record(rounds.finish(desk.workspace, summary))
                desk.reload()
                what += f" of round {summary.number}, now closed,"
            copy_text(desk, summary.markdown(), what)

        choices = {"choose": "finish the round and copy", "copy": "only copy"}
        desk.say("")
        desk.ask(
            RoundPage(f"Round {summary.number}", text.markdown(summary.markdown()), choices), answer
        )

    desk.say("Summing the round up…")
    work = partial(rounds.summarise, desk.workspace, desk.browser.findings.all)
    in_background(desk.browser, work, offer, desk.refuse, group="page")


@handles("stats")
def stats(desk: Desk) -> None:
    from curator_tui.inbox import stats as figures

    def show(found: dict[str, Any]) -> None:
        rows: list[Content] = []
        width = max(12, min(desk.app.size.width - 52, 56))
        for heading, chart in figures.charts(found).items():
            rows += [text.literal(f"\n{heading}" if rows else heading, "bold")]
            rows += [
                text.literal(set_cell_size(one_line(label, width), width + 2))
                + text.literal(bar, text.ACCENT)
                + text.literal(f" {value}")
                for label, bar, value in chart
            ] or [text.literal("None yet.", text.MUTED)]
        desk.say("")
        desk.app.push_screen(Page("Stats", text.lines(rows)))

    desk.say("Counting…")
    work = partial(figures.stats, desk.workspace)
    in_background(desk.browser, work, show, desk.refuse, group="page")


@handles("bootstrap")
def bootstrap(desk: Desk, *, asked: bool = True, **options: bool) -> None:
    from curator_tui.tui.handlers.onboarding import onboard

    desk.say("Looking for instruction files…")
    desk.browser.run_worker(onboard(desk, asked=asked, **options), group="onboard", exclusive=True)
