"""The keys that work on a file or a section.

The code that rearranges files is imported on first use, to keep the start quick.
"""

from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line
from curator_tui.tui.handlers import publishing
from curator_tui.tui.handlers.controller import Controller, PartHandler, handles, handles_part
from curator_tui.tui.panes.file_tree import Part


@handles_part("open")
def unfold(controller: Controller, part: Part) -> None:
    browser = controller.browser
    if browser.screen.focused is browser.lanes:
        browser.screen.set_focus(browser.rows)
    elif part.is_file or part.entries(own=True):
        browser.toggle_fold(part.key)
    else:
        raise CuratorError("This section has no entries of its own to unfold.")


@handles_part("copy")
def copy(controller: Controller, part: Part) -> None:
    publishing.copy_text(controller, part.text + "\n", f"“{one_line(part.name, 40)}”")


@handles_part("bootstrap")
def adopt(controller: Controller, part: Part) -> None:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions

    outline = part.file.outline
    is_one_file = controller.workspace.project.exists and not outline.document.has_block
    options = BootstrapOptions(scope=outline.scope, files=(outline.name,))
    publishing.bootstrap(controller, options if is_one_file else None)


def _rearrange(action: str, controller: Controller, part: Part) -> None:
    from curator_tui.tui.handlers import extracting, sections

    actions: dict[str, PartHandler] = {
        "extract": extracting.extract,
        "section_up": partial(sections.shift, step=-1),
        "section_down": partial(sections.shift, step=1),
        "edit": sections.rename,
        "editor": sections.edit_text,
        "move": sections.move_to_file,
    }
    actions[action](controller, part)


for _action in ("extract", "section_up", "section_down", "edit", "editor", "move"):
    handles_part(_action)(partial(_rearrange, _action))


@handles("place")
def place(controller: Controller) -> None:
    from curator_tui.tui.handlers.sections import place_entries

    place_entries(controller, controller.browser.selection)


@handles_part("accept_edits")
def accept_edits_of_part(controller: Controller, part: Part) -> None:
    _accept_edits(controller, part.file.outline.name, part.file.outline.scope)


@handles("accept_edits")
def accept_edits(controller: Controller) -> None:
    entry = controller.browser.selection[0]
    _accept_edits(controller, entry.edited_file or "", entry.scope)


def _accept_edits(controller: Controller, name: str, scope: Scope) -> None:
    from curator_tui.review import documents

    controller.decide(
        f"Accepted the hand edits of {name}:",
        lambda: documents.accept_edits(controller.workspace, scope, [name]),
    )
