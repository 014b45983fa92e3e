"""What the key of each line of the Overview does. A fix shows one diff, adoption included."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.bootstrap.adopt import Adoption
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.editing.extract import Extraction
from curator_tui.instructions.editing.suggestions import Suggestion, suggestions
from curator_tui.instructions.outline import Outline
from curator_tui.model.strings import plural
from curator_tui.overview.diagnosis import Concern, Remedy
from curator_tui.overview.fixes import PlannedFix
from curator_tui.overview.single_source import Kept, SingleSource
from curator_tui.review.receipts import Receipt
from curator_tui.sources.catalog import FoundSource
from curator_tui.tui import text
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.choices import Picker
from curator_tui.tui.dialogs.form import edit_file
from curator_tui.tui.dialogs.pages import Page, PairSide
from curator_tui.tui.dialogs.render import file_diffs
from curator_tui.tui.dialogs.wizard import choose_sides
from curator_tui.tui.handlers.onboarding import adopt_first, adoption_note, offer_import
from curator_tui.tui.handlers.sections import choose_sections, token_rows
from curator_tui.tui.panes.lists import INBOX
from curator_tui.tui.panes.overview import OVERVIEW

_SINGLE_SOURCE = (
    f"Each agent's file imports {COMMON_FILE}, drops the lines that it would then get twice, and"
    " keeps the rest."
)


def deal_with(controller: Controller, concern: Concern) -> None:
    _REMEDIES[concern.remedy](controller, concern)


# The fixes that adopt, edit and render in one step


def single_source(controller: Controller) -> None:
    def settle(planned: SingleSource) -> None:
        pairs, adoption = planned.near_duplicates, planned.fix.adoption

        def chosen(sides: dict[int, int]) -> None:
            kept: Kept = {pairs[at].key: "own" if side else "common" for at, side in sides.items()}
            controller.write(Job(lambda c: c.files.plan_single_source(adoption, kept).fix, confirm))

        shown = [(PairSide(a.place, a.text), PairSide(b.place, b.text)) for a, b in pairs]
        if shown:
            choose_sides(controller, shown, f"Which should {COMMON_FILE} have?", chosen)
        else:
            confirm(planned.fix)

    def confirm(fix: PlannedFix) -> None:
        if not fix.plan.changes:
            raise CuratorError(
                " ".join([f"{COMMON_FILE} is the single source already.", *fix.plan.warnings])
            )
        title = f"Make {COMMON_FILE} the single source"
        _confirm(controller, title, f"{COMMON_FILE} is the single source", fix, _SINGLE_SOURCE)

    controller.write(Job(lambda curator: curator.files.plan_single_source(), settle))


def _files_of(concern: Concern) -> list[str]:
    passages = (one for f in concern.findings for one in (f.passage, *f.others) if one)
    return [file for passage in passages if not passage.entry for file in passage.files]


def _correct(controller: Controller, concern: Concern) -> None:
    def plan(curator: Curator) -> PlannedFix:
        adoption = curator.files.plan_adoption_of(_files_of(concern))
        return curator.files.plan_corrections(adoption, concern.findings)

    what = plural(len(concern.findings), "stale name")
    confirm = partial(_confirm, controller, f"Correct {what}", f"Corrected {what}")
    controller.write(Job(plan, confirm))


def _extract(controller: Controller, concern: Concern) -> None:
    def look(curator: Curator) -> tuple[Adoption, Outline, list[Suggestion]]:
        adoption = curator.files.plan_adoption_of([concern.file, *concern.copies])
        editor = Editor(adoption.plan)
        outline = editor.outline_named(concern.file)
        editor.require_settled(outline.name)
        return adoption, outline, suggestions(adoption.plan, outline)

    def preview(adoption: Adoption, chosen: list[Extraction]) -> None:
        what = plural(len(chosen), "section")
        confirm = partial(_confirm, controller, f"Extract {what}", f"Extracted {what}")
        controller.write(Job(lambda c: c.files.plan_extractions(adoption, chosen), confirm))

    def offer(found: tuple[Adoption, Outline, list[Suggestion]]) -> None:
        adoption, outline, ranked = found
        choose_sections(controller, outline, ranked, partial(preview, adoption))

    controller.write(Job(look, offer))


def _confirm(controller: Controller, title: str, did: str, fix: PlannedFix, lead: str = "") -> None:
    def done(receipts: list[Receipt]) -> None:
        for receipt in receipts:
            controller.record(receipt.changes)
        controller.reload()
        keys, commit = controller.keys, " · commit .curator/ too" * bool(fix.adoption.adopted)
        said = f"{did} · {keys['undo']} then {keys['render']} undoes it{commit}"
        controller.say(said, text.GOOD)

    warnings = [*fix.plan.held.values(), *fix.plan.warnings]
    parts = [
        text.literal(lead),
        text.lines(token_rows(fix.plan.agents, fix.tokens)),
        adoption_note(fix.adoption),
        text.lines(text.literal(f"! {warning}", text.WARN) for warning in warnings),
        text.lines(file_diffs(sorted(fix.plan.changes, key=lambda f: f.changes_only_markers))),
    ]
    job = Job(lambda curator: curator.files.apply_fix(fix), done)
    page = Page(title, text.paragraphs(parts), {"write": "write"})
    controller.ask(page, lambda _: controller.write(job))


# The lines that lead somewhere else


def _review(controller: Controller, concern: Concern) -> None:
    """Go to the findings in the inbox, which lists only text that has been adopted."""
    browser = controller.browser

    def go() -> None:
        firsts = (next(group.items(), None) for group in browser.inbox)
        item = next(
            (i for i in firsts if i and i.finding and i.finding.check == concern.kind), None
        )
        if browser.view.place == OVERVIEW:
            browser.visit(INBOX, item)

    def offer(adoption: Adoption) -> None:
        if not adoption.adopted:
            raise CuratorError(f"That text was skipped. {controller.keys['bootstrap']} adopts it.")
        why = "The inbox can show these lines once they are adopted. No word changes."
        adopt_first(controller, adoption, why, "adopt and review", adopted)

    def adopted() -> None:
        controller.reload()
        controller.say(
            "Adopted; commit .curator/ too. The inbox opens once the checks end.", text.GOOD
        )
        controller.when_checked = arrive

    def arrive() -> None:
        controller.say("Adopted; commit .curator/ too.", text.GOOD)
        go()

    if names := _files_of(concern):
        controller.write(Job(lambda curator: curator.files.plan_adoption_of(names), offer))
    else:
        go()


def _edit(controller: Controller, concern: Concern) -> None:
    lines = {finding.file: finding.line for finding in concern.findings[::-1] if finding.file}
    names: Sequence[str] = list(lines)[::-1] or [concern.file]

    def edit(at: int) -> None:
        edit_file(controller.app, controller.workspace.root / os.path.expanduser(names[at]))
        controller.reader.look_again()

    if names[1:]:
        options = [(name, f"line {lines[name]}" if lines[name] else "") for name in names]
        controller.ask(Picker("Open in your editor", options), edit)
    else:
        edit(0)


def _import(controller: Controller, concern: Concern) -> None:
    def said(sentences: list[str]) -> None:
        controller.say(" ".join(sentences), text.GOOD)

    def find(curator: Curator) -> list[FoundSource]:
        return [found for found in curator.sources.find() if str(found.path) == concern.file]

    controller.write(Job(find, lambda found: offer_import(controller, found, said)))


def _see_rule(controller: Controller, concern: Concern) -> None:
    if concern.entry:
        controller.browser.go_to(concern.entry)


def _guard(controller: Controller, concern: Concern) -> None:
    _see_rule(controller, concern)
    controller.press("guard")


_REMEDIES: dict[Remedy, Callable[[Controller, Concern], None]] = {
    "single source": lambda controller, _: single_source(controller),
    "correct": _correct,
    "extract": _extract,
    "review": _review,
    "edit": _edit,
    "audit": lambda controller, _: controller.press("audit"),
    "harvest": lambda controller, _: controller.press("harvest"),
    "import": _import,
    "guard": _guard,
    "see rule": _see_rule,
}
