"""Taking sections out of every prompt: the questions, the preview, and the verdict."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from curator_tui.errors import CuratorError
from curator_tui.instructions.audience import tokens_in_every_prompt
from curator_tui.instructions.editing import extract as extraction
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.editing.extract import Extraction, Form
from curator_tui.instructions.editing.suggestions import enough_to_halve, order_warning, suggestions
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.fields import LINE, Field
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line, plural
from curator_tui.review.documents import rearrange
from curator_tui.tui import text
from curator_tui.tui.dialogs.checklist import Checklist
from curator_tui.tui.dialogs.menu import Menu
from curator_tui.tui.dialogs.page import Page
from curator_tui.tui.dialogs.render import diff_view
from curator_tui.tui.handlers.controller import Controller
from curator_tui.tui.handlers.forms import FormValues, open_form
from curator_tui.tui.handlers.sections import carry_out, open_part
from curator_tui.tui.panes.file_tree import Part

_FORMS: dict[Form, tuple[str, Field[str]]] = {
    "document": (
        "a file of its own, and one line that says when to read it",
        Field("file", LINE, "A Markdown file, from the repo's root.", required=True),
    ),
    "skill": (
        "agents load it when the task calls for it",
        Field("name", LINE, "Lower-case letters, digits and hyphens.", required=True),
    ),
    "paths": (
        "agents load it when they work on certain files",
        Field("paths", LINE, "Such as tests/** or **/*.sql.", required=True),
    ),
}
_WHEN: Field[str] = Field("when", LINE, "When to read it, such as: before a release.")


def extract(controller: Controller, part: Part) -> None:
    if part.is_file:
        suggest(controller, part.name, part.file.outline.scope)
        return
    editor, section = open_part(controller, part)
    editor.items(section)  # Refuses what cannot be moved, before any question is asked.
    usual = {
        "document": extraction.usual_document(editor.plan, section),
        "skill": extraction.slug(section),
    }
    title = f"Extract “{one_line(section.title, 40)}”"

    def ask_for_target(at: int) -> None:
        form, (_, target) = list(_FORMS.items())[at]

        def save(values: FormValues) -> None:
            fresh, same = open_part(controller, part)
            chosen = Extraction(same, form, values[target.name] or "", values[_WHEN.name] or "")
            page, change = _preview(fresh, [chosen])
            # The form closes first.
            controller.browser.call_later(_confirm, controller, page, change, title)

        open_form(controller, title, [target, _WHEN], save, values={target.name: usual.get(form)})

    options = [(str(form), remark) for form, (remark, _) in _FORMS.items()]
    controller.ask(Menu(f"{title} to", options), ask_for_target)


def suggest(controller: Controller, name: str, scope: Scope) -> None:
    """Offer the sections worth extracting, with enough of them ticked to halve the file."""
    editor = Editor(plan_render(controller.workspace, scope, thorough=False))
    editor.require_settled(name)
    outline = editor.outline(name)
    if not (ranked := suggestions(editor.plan, outline)):
        raise CuratorError(
            f"{name} has no large section that is not one of rules."
            f" {controller.keys['extract']} on a section extracts it all the same."
        )
    ticked = enough_to_halve(outline, ranked)
    options = []
    for at, (chosen, why, orders) in enumerate(ranked):
        remark = f"{why}, {orders} must/never" if orders else why
        title = one_line(chosen.section.title, 30)
        options.append((f"{chosen.section.tokens:6,}  {title:30} {remark}", at < ticked))

    def preview(indexes: list[int]) -> None:
        if indexes:
            page, change = _preview(editor, [ranked[at].extraction for at in indexes])
            _confirm(controller, page, change, f"Extract {plural(len(indexes), 'section')}")

    intro = (
        f"{name} has {outline.whole.tokens:,} tokens. These sections, with their tokens, could be"
        " read on demand. Sections of rules are not listed."
    )
    controller.ask(Checklist("Extract", intro, options), preview)


def _preview(editor: Editor, chosen: Sequence[Extraction]) -> tuple[Content, Rearrangement]:
    for one in chosen:
        extraction.extract(editor, one)
    change = editor.finish()
    after, old = change.preview(), editor.outline(chosen[0].section.file)
    sizes = {old.name: (old.whole.tokens, Outline(after, old.name).whole.tokens)}
    then, now = tokens_in_every_prompt(editor.plan), tokens_in_every_prompt(after)
    sizes |= {
        f"Every prompt of {a.title}": (then[a.name], now[a.name])
        for a in after.agents
        if then.get(a.name) != now.get(a.name)
    }
    warnings = [w for one in chosen for w in order_warning(old, one.section)] + change.warnings
    rows = [*_sizes(sizes), *(text.literal(f"! {warning}", text.WARN) for warning in warnings)]
    return text.lines([*rows, Content(""), *diff_view(after)]), change


def _sizes(sizes: dict[str, tuple[int, int]]) -> Iterator[Content]:
    width = max(map(len, sizes))
    for name, (before, after) in sizes.items():
        yield text.literal(f"{name:{width}}  {before:6,} → {after:6,} tokens", "bold")


def _confirm(controller: Controller, page: Content, change: Rearrangement, title: str) -> None:
    def write(_: str) -> None:
        did, size = title.replace("Extract", "Extracted", 1), len(change.plan.entries)
        carry_out(
            controller, did, size, lambda: (rearrange(controller.workspace, "extract", change), ())
        )

    controller.ask(Page(title, page, {"write": "extract"}), write)
