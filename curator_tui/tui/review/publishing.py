"""The keys that take entries out of the store, or files into it.

Their screens are imported on first use, to keep the start quick.
"""

import tempfile

from curator_tui.errors import CuratorError
from curator_tui.model.text import estimate_tokens, plural
from curator_tui.recall.clipboard import copy_with_helper
from curator_tui.recall.prompt import prompt_block
from curator_tui.tui import text
from curator_tui.tui.background import in_background
from curator_tui.tui.review.desk import Desk


def render(desk: Desk) -> None:
    from curator_tui.tui.dialogs.render import RenderScreen

    def rendered(message: str) -> None:
        desk.reload()
        desk.say(message, text.GOOD)

    desk.ask(RenderScreen(desk.workspace), rendered)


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


def save_copy(desk: Desk) -> None:
    if desk.copied is None:
        raise CuratorError(f"Nothing is copied yet. {desk.keys['copy']} copies the selection.")
    with tempfile.NamedTemporaryFile(prefix="curator-", suffix=".md", delete=False) as file:
        file.write(desk.copied.encode())
    desk.say(f"Saved to {file.name}", text.GOOD)


def bootstrap(desk: Desk, *, share: bool = False, skipped_too: bool = False) -> None:
    from curator_tui.bootstrap.survey import Survey, survey
    from curator_tui.tui.dialogs.wizard import Adopted, Wizard

    def look() -> Survey:
        found = survey(desk.workspace, skipped_too=skipped_too)
        if not found.sections():
            found = survey(desk.workspace, skipped_too=True)
            for _, unit in found.offered():
                unit.accepted = False
        return found

    def offer(found: Survey) -> None:
        if found.sections():
            desk.say("")
            desk.ask(Wizard(desk.workspace, found, share=share), adopted)
        else:
            desk.say(" ".join(["There is no hand-written text to adopt.", *found.notices[:1]]))

    def adopted(result: Adopted) -> None:
        if result.change:
            desk.done.append({"project": result.change})
        desk.reload()
        desk.say(f"{result.message} Commit .curator/ with the files.", text.GOOD)

    desk.say("Looking for instruction files…")
    in_background(desk.browser, look, offer, desk.refuse, group="bootstrap")
