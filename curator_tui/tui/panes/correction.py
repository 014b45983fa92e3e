"""The right pane for an audit's correction: the word diff, the reason and the evidence."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.errors import CuratorError, NotAdoptedError
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import Entry
from curator_tui.review import describe
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import Keys

if TYPE_CHECKING:
    from curator_tui.instructions.outline import Outline

_STYLES = {"": "", "-": f"strike {text.BAD}", "+": f"bold underline {text.GOOD}"}
_CONTEXT = 60
"""How many characters of a long line are shown on each side of the words."""


def located(
    entry: Entry, workspace: Workspace, outlines: Iterable["Outline"]
) -> tuple[Correction, CuratorError | None]:
    """A correction with its lines as these files have them, or else with what is in its way."""
    correction = correction_of(entry) or Correction()
    outline = next((one for one in outlines if one.name == correction.file), None)
    if not entry.is_proposed or (correction.file and outline is None):
        return correction, None
    try:
        return Curator(workspace).files.locate_correction(correction, outline), None
    except CuratorError as error:
        return correction, error


def word_diff(correction: Correction) -> Content:
    """Old words are struck out and new ones underlined, so it also reads without colour."""
    stretches = describe.word_diff(correction)
    if len(before := correction.before) > _CONTEXT and stretches[0] == ("", before):
        stretches[0] = ("", "…" + before[-_CONTEXT:].partition(" ")[2])
    if len(after := correction.after) > _CONTEXT and stretches[-1] == ("", after):
        stretches[-1] = ("", after[:_CONTEXT].rpartition(" ")[0] + "…")
    styles = _STYLES | ({"-": f"underline {text.WARN}"} if correction.new is None else {})
    parts, last = [], ""
    for sign, words in stretches:
        parts += [
            Content(" " if (last, sign) == ("-", "+") else ""),
            text.literal(words, styles[sign]),
        ]
        last = sign
    return Content("").join(parts)


def correction_view(
    entry: Entry, correction: Correction, obstacle: CuratorError | None, keys: Keys
) -> Content:
    """`obstacle` is what stands in the way of approving it."""
    return text.paragraphs(_paragraphs(entry, correction, obstacle, keys))


def _paragraphs(
    entry: Entry, correction: Correction, obstacle: CuratorError | None, keys: Keys
) -> Iterator[Content]:
    problem = describe.PROBLEM_TITLES.get(correction.problem, correction.problem)
    removes = ", to be removed" if correction.new == "" else ""
    heading = text.literal(problem + removes, "bold")
    yield text.lines(
        [heading + text.literal(f" · {correction.at}", text.MUTED), word_diff(correction)]
    )
    if entry.why:
        yield text.fact("Why", entry.why)
    if correction.new is None and entry.is_proposed:
        yield text.literal(only_reports(keys), text.WARN)
    elif isinstance(obstacle, NotAdoptedError):
        yield text.literal(f"Not adopted yet. {keys['approve']} offers that first.", text.WARN)
    elif obstacle:
        yield text.literal(f"! {obstacle.without_flags}", text.WARN)
    for cited in correction.citations:
        where = text.literal(describe.citation(cited), text.ACCENT)
        lines = (
            text.literal(number and f"{number} ", text.MUTED)
            + text.literal(re.sub("^ {5,}", "    ", line), "bold" if is_quoted else text.MUTED)
            for number, line, is_quoted in describe.cited_lines(cited)
        )
        yield text.part("Evidence located", where, *lines)
    yield text.literal(describe.byline(entry), text.MUTED)


def only_reports(keys: Keys) -> str:
    return f"It offers no new words. {keys['edit']} types them; {keys['resolve']} closes it."
