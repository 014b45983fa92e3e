"""The parts of the detail pane that set an entry beside another text."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from textual.content import Content

from curator_tui.model.strings import one_line
from curator_tui.recall.similar import Similar
from curator_tui.review.verdicts import Landing
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import SUPERSEDE_SIMILAR
from curator_tui.tui.keys import Keys
from curator_tui.tui.panes.neighbours import Neighbours

_SHOWN_CHARACTERS = 200
_READ_AT_A_GLANCE = 80
_MOST_CHANGES = 3
_MOST_WORDS = 1500


def beside_a_proposal(workspace: Workspace, neighbours: Neighbours, keys: Keys) -> list[Content]:
    landing = [_landing(workspace, neighbours.landing)] if neighbours.landing else []
    return landing + ([_similar_entries(neighbours.similar, keys)] if neighbours.similar else [])


def _landing(workspace: Workspace, landing: Landing) -> Content:
    words = text.literal("Lands in ", text.MUTED) + text.literal(
        landing.place.replace("#", " > ", 1)
    )
    if neighbour := workspace.get(landing.after):
        words += text.literal(f", below “{one_line(neighbour.headline, 60)}”", text.MUTED)
    return words


def _similar_entries(found: Sequence[Similar], keys: Keys) -> Content:
    rows = [text.literal("Similar. Press its number to replace one:", text.MUTED)]
    for name, one in zip(SUPERSEDE_SIMILAR, found, strict=False):
        relation = "" if one.relation == "similar" else one.relation
        about = " · ".join(filter(None, (one.entry.short_id, relation, one.heading)))
        rows.append(text.literal(f"{keys[name]} ", text.ACCENT) + text.literal(about, text.MUTED))
        rows.append(text.literal(one_line(one.text, _SHOWN_CHARACTERS)))
    return text.lines(rows)


def changed_words(old: str, new: str) -> list[Content]:
    """A line for each change, where a few would be hard to find in a long text."""
    olds, news = re.findall(r"\S+", old), re.findall(r"\S+", new)
    if max(len(old), len(new)) <= _READ_AT_A_GLANCE or len(olds) + len(news) > _MOST_WORDS:
        return []
    opcodes = SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()
    changes = dict.fromkeys(
        (" ".join(olds[start:end]) or "(nothing)", " ".join(news[first:last]) or "(nothing)")
        for kind, start, end, first, last in opcodes
        if kind != "equal"
    )
    return [
        text.literal(one_line(before, _SHOWN_CHARACTERS), text.BAD)
        + text.literal(" → ")
        + text.literal(one_line(after, _SHOWN_CHARACTERS), text.GOOD)
        for before, after in (changes if len(changes) <= _MOST_CHANGES else ())
    ]
