"""What agents are told already, or will be."""

from collections.abc import Iterator

from curator_tui.checks.passage import Passage, passage_of
from curator_tui.checks.selection import MOST_STANDING, documents, hand_written
from curator_tui.instructions.bootstrap.survey import FoundFile
from curator_tui.model.lanes import STANDING
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import split_bullet, units
from curator_tui.text.markdown.document import MANAGED, OPAQUE


def rules_in(workspace: Workspace) -> list[Passage]:
    """Entries come first, as only they can be given a successor."""
    within = Slice(STANDING, having={"withheld": [None]}, oldest_first=True)
    stored = (entry for store in workspace.stores for entry in store.page(within, 0, MOST_STANDING))
    files = documents(workspace)
    return [
        *(passage_of(entry) for entry in stored if not entry.is_placeholder),
        *(passage for passage in hand_written(files) if passage.lane),
        *_of_other_tools(files),
    ]


def _of_other_tools(files: list[FoundFile]) -> Iterator[Passage]:
    """A wrapper's installer tends to put its demand in a block of its own."""
    for file in files:
        first = 1
        for segment in file.document.segments:
            for block in units(segment.lines) if segment.kind == OPAQUE else ():
                text = split_bullet("\n".join(segment.lines[block.start : block.end]))[1]
                key = f"{file.name}:{first + block.start}"
                if block.kind != "heading":
                    yield Passage(key, text, "rule", (), tuple(file.paths), (file.name,), key)
            first += len(segment.lines) + 2 * (segment.kind == MANAGED)
