"""Moving, renaming and rewriting a section, and choosing one for an entry."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.editing import sections
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.outline import Section
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lane import BODY
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line
from curator_tui.recall.landing import suggested_landing
from curator_tui.review import documents
from curator_tui.review.receipts import Receipt
from curator_tui.tui import text
from curator_tui.tui.background_checks import Files, read_files
from curator_tui.tui.dialogs.busy import write
from curator_tui.tui.dialogs.picker import Picker
from curator_tui.tui.editor import edit_outside
from curator_tui.tui.handlers.controller import Controller, subject
from curator_tui.tui.handlers.forms import FormValues, open_form
from curator_tui.tui.panes.file_tree import Part, keyed_sections

_HEADING: Field[str] = Field("heading", LINE, "Links to it are rewritten.", required=True)


def _current_plan(controller: Controller, scope: Scope) -> Plan:
    files, workspace = controller.files, controller.workspace
    if scope == "project" and files and files.plan and files.are_current(workspace):
        # The watcher may have made it, through a connection of its own.
        return replace(files.plan, store=workspace.project)
    return plan_render(workspace, scope, thorough=False)


def open_part(controller: Controller, part: Part) -> tuple[Editor, Section]:
    """The part in the files as they are now, provided that it reads as the person saw it."""
    editor = Editor(_current_plan(controller, part.file.outline.scope))
    outline = editor.outline(part.section.file)
    section = outline.whole if part.is_file else dict(keyed_sections(outline)).get(part.key)
    if section is None or outline.text(section) != part.text:
        raise CuratorError(f"{part.name} changed while you were looking. Nothing was done.")
    return editor, section


def carry_out(
    controller: Controller, did: str, size: int, work: Callable[[], tuple[Receipt, Sequence[str]]]
) -> None:
    """`work` gives a receipt and warnings. `size` is the number of entries that it has to read."""

    def with_files() -> tuple[Receipt, Sequence[str], Files]:
        return *work(), read_files(controller.workspace)

    def done(result: tuple[Receipt, Sequence[str], Files]) -> None:
        receipt, warnings, files = result
        controller.files, controller.browser.overview = files, files.overview
        controller.record(receipt)
        controller.reload()
        said = f"{did} · {controller.keys['render']} renders · {controller.keys['undo']} undoes it"
        if receipt.changes:
            controller.say(" ".join([*warnings, said]), text.WARN if warnings else text.GOOD)
        else:
            controller.say("Nothing changed.")

    # A form stays open until it knows that what was typed is saved.
    is_main = controller.app.screen is controller.browser.screen
    size = size // 3 if is_main else 0  # Reading an entry costs less than a verdict on it.
    write(controller.app, controller.workspace, size, with_files, done, controller.refuse)


def _arrange(
    controller: Controller, part: Part, did: str, act: Callable[[Editor, Section], None]
) -> None:
    def work() -> tuple[Receipt, Sequence[str]]:
        editor, section = open_part(controller, part)
        act(editor, section)
        change = editor.finish()
        return documents.rearrange(controller.workspace, "arrange", change), change.warnings

    carry_out(controller, did, len(part.file.entries), work)


def _quoted(part: Part) -> str:
    return f"“{one_line(part.name, 32)}”"


def shift(controller: Controller, part: Part, step: int) -> None:
    did = f"Moved {_quoted(part)} {'down' if step > 0 else 'up'}"
    _arrange(controller, part, did, lambda editor, section: sections.shift(editor, section, step))


def rename(controller: Controller, part: Part) -> None:
    def save(values: FormValues) -> None:
        title = str(values[_HEADING.name])
        did = f"Renamed {_quoted(part)}"
        _arrange(controller, part, did, lambda editor, old: sections.rename(editor, old, title))

    values = {_HEADING.name: part.name}
    open_form(controller, f"Rename {_quoted(part)}", [_HEADING], save, values=values)


def move_to_file(controller: Controller, part: Part) -> None:
    overview, scope = controller.browser.overview, part.file.outline.scope
    others = [
        file
        for file in (overview.files if overview else ())
        if file.outline.scope == scope and file.outline.name != part.section.file
    ]
    if not others:
        raise CuratorError(f"There is no other file. {controller.keys['extract']} makes one.")

    def move(at: int) -> None:
        name = others[at].outline.name
        did = f"Moved {_quoted(part)} to {name}"
        _arrange(controller, part, did, lambda e, section: sections.move_to_file(e, section, name))

    options = [(file.outline.name, file.audience.when) for file in others]
    controller.ask(Picker(f"Move {_quoted(part)} to", options), move)


def edit_text(controller: Controller, part: Part) -> None:
    original = documents.section_source(*open_part(controller, part))
    typed = edit_outside(controller.app, original)

    def save(values: FormValues) -> None:
        editor, section = open_part(controller, part)
        rewrite = partial(documents.rewrite_section, controller.workspace, editor.plan, section)
        carry_out(controller, f"Edited {_quoted(part)}", 0, lambda: (rewrite(values["text"]), ()))

    try:
        save({BODY.name: typed})
    except (CuratorError, OSError) as error:
        # What was typed must not be lost.
        controller.refuse(explain(error))
        open_form(controller, f"Edit {_quoted(part)}", [BODY], save, values={BODY.name: typed})


def place_entries(controller: Controller, entries: Sequence[Entry]) -> None:
    first = entries[0]
    places: dict[str, tuple[str, str]] = {}
    for file in read_files(controller.workspace).overview.files:
        outline = file.outline
        if outline.scope == first.scope and outline.document.has_block:
            adopted = {one.line for pair in outline.pieces for one in pair}
            for section in (s for s in outline.sections if s.level and s.line in adopted):
                is_unique = f"{outline.name}#{section.path}" not in places
                name = f"{outline.name}#{section.path if is_unique else section.line}"
                places[name] = (section.title, " > ".join([outline.name, *section.headings[:-1]]))
            places[outline.name] = ("At the end", outline.name)
    if not places:
        raise CuratorError(f"No file is adopted yet. {controller.keys['bootstrap']} adopts them.")
    names, landing = list(places), suggested_landing(controller.workspace, first)

    def put(at: int) -> None:
        did = f"Placed in {one_line(names[at].replace('#', ' > ', 1), 60)}:"
        act = partial(documents.place, controller.workspace, entries, names[at])
        controller.decide(did, act, stay=True)

    start = names.index(landing.place) if landing and landing.place in places else 0
    controller.ask(Picker(f"Render {subject(list(entries))} in", [*places.values()], start), put)
