"""Every instruction file with its outline and its readers, as the Files view shows them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.audience import Audience, audiences
from curator_tui.instructions.outline import Outline, file_names
from curator_tui.instructions.plan import Plan
from curator_tui.model.entry import Entry


class FileOverview(NamedTuple):
    outline: Outline
    audience: Audience
    entries: Mapping[str, Entry]
    hand_edits: int
    """How many are waiting for a verdict."""


class Overview(NamedTuple):
    files: tuple[FileOverview, ...] = ()
    problems: tuple[str, ...] = ()
    """Why a file is missing here."""


def overview(*plans: Plan) -> Overview:
    problems: list[str] = []
    files = tuple(file for plan in plans for file in _files(plan, problems))
    return Overview(files, tuple(problems))


def _files(plan: Plan, problems: list[str]) -> Iterator[FileOverview]:
    outlines = []
    for name in file_names(plan):
        try:
            outlines.append(Outline(plan, name))
        except (CuratorError, OSError) as error:
            problems.append(explain(error))
    loaded = audiences(plan, outlines)
    for outline in outlines:
        waiting = len(plan.waiting(outline.name))
        yield FileOverview(outline, loaded[outline.name], plan.entries, waiting)
