"""`Brief`: its parts, their layout and its budget. `selection.py` chooses the parts."""

import bisect
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.strings import estimate_tokens, plural
from curator_tui.model.visibility import Visible
from curator_tui.recall import wording

Kind = Literal[
    "task", "goal", "link", "evidence", "handoff", "progress", "failed", "related", "waiting",
    "next", "answer", "pin", "decided", "dropped", "background", "standing", "closing",
]  # fmt: skip

_EVIDENCE: dict[Kind, str] = {
    "goal": "Goal:",
    "link": "Other threads:",
    "evidence": "Pinned evidence:",
    "handoff": "Handoff:",
    "progress": "Progress, oldest first:",
    "failed": "What failed:",
    "related": "From other work:",
    "waiting": "Still waiting for an answer:",
    "next": "Next:",
}
"""The parts that agents wrote. They stand inside the fence, under these labels."""
_GUIDANCE: dict[Kind, str] = {
    "answer": "Answers from the reviewer",
    "pin": "Pinned for this work",
    "decided": "Decided since the last work on this",
    "dropped": "Turned down or retired",
    "background": "Also relevant",
    "standing": "Standing rules",
    "closing": "When you stop",
}
READING_ORDER = ("task", *_EVIDENCE, *_GUIDANCE)
_POINTERS: dict[Kind, str] = {
    "next": "“Next” is what was last planned.",
    "answer": "Follow the reviewer's answers below.",
}
"""What is said after the task while the brief has a part of that kind."""
_DROPPED_NOTICE = (
    "These do not apply, which does not make the opposite a rule. The reviewer's reasons do apply."
)
_CUT_FIRST: tuple[Kind, ...] = (
    *("progress", "related", "background", "closing", "standing"),
    *("link", "dropped", "handoff", "decided", "failed", "waiting", "next"),
)
"""The order in which a budget takes parts out, each kind oldest first. The others always stay."""


class BriefPart(NamedTuple):
    """A piece of a brief that can be left out by itself."""

    kind: Kind
    key: str
    """What names it from one brief to the next: its entry's id, if it has one."""
    text: str
    visible: Visible | None = None
    heading: str = ""
    """Of a standing rule, the heading that it has in its file."""


class Brief(NamedTuple):
    """A prompt: `text` to paste, or `to_dict()` for a program."""

    parts: list[BriefPart]
    """All that is on offer, in reading order."""
    chosen: frozenset[str]
    """The keys of the parts that are in."""
    cut: frozenset[str]
    """The keys of the parts that the budget took out."""
    reader: str | None
    budget: int

    def ticked(self, ticks: Mapping[str, bool]) -> "Brief":
        """The brief with parts put in or left out. `ticks` says which, by their keys."""
        keys = (part.key for part in self.parts)
        return self._replace(chosen=frozenset(k for k in keys if ticks.get(k, k in self.chosen)))

    @property
    def included(self) -> list[BriefPart]:
        return [part for part in self.parts if part.key in self.chosen]

    @property
    def entries(self) -> list[Entry]:
        return [part.visible.entry for part in self.included if part.visible]

    @property
    def omitted(self) -> int:
        return len(self.cut - self.chosen)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @property
    def text(self) -> str:
        by_kind: dict[Kind, list[BriefPart]] = {}
        for part in self.included:
            by_kind.setdefault(part.kind, []).append(part)
        blocks = [f"# Task\n{part.text}" for part in by_kind.get("task", ())]
        if blocks and (pointers := [said for kind, said in _POINTERS.items() if kind in by_kind]):
            blocks.append(" ".join(pointers))
        evidence = [
            line
            for kind, label in _EVIDENCE.items()
            if kind in by_kind
            for line in ("", label, *(part.text for part in by_kind[kind]))
        ]
        if evidence:
            blocks.append(f"## Where the work stands\n{wording.fenced(evidence)}")
        blocks += [_section(kind, by_kind[kind]) for kind in _GUIDANCE if kind in by_kind]
        if self.omitted:
            blocks.append(f"({plural(self.omitted, 'more item')} did not fit.)")
        return "\n\n".join(blocks) + "\n" if blocks else ""

    def to_dict(self) -> dict[str, object]:
        parts = [
            {"kind": part.kind, "id": part.visible and part.visible.entry.id}
            for part in self.included
        ]
        sizes = {"tokens": self.tokens, "budget": self.budget, "omitted": self.omitted}
        return {"text": self.text, "for": self.reader, **sizes, "parts": parts}


def _section(kind: Kind, parts: Sequence[BriefPart]) -> str:
    lines, heading = [f"## {_GUIDANCE[kind]}"], ""
    if kind == "dropped":
        lines.append(_DROPPED_NOTICE)
    for part in parts:
        if part.heading != heading:
            heading = part.heading
            lines.append(f"\n### {heading}")
        lines.append(part.text)
    return "\n".join(lines)


def fitted(brief: Brief) -> Brief:
    """The brief without as few parts as its budget needs. The latest progress goes last."""
    by_kind = {kind: [p.key for p in brief.included if p.kind == kind] for kind in _CUT_FIRST}
    latest = [by_kind["progress"].pop()] if by_kind["progress"] else []
    # These are not in order of age: the first matter most.
    for kind in ("related", "background", "standing"):
        by_kind[kind].reverse()
    queue = [*(key for keys in by_kind.values() for key in keys), *latest]

    def without(keys: Collection[str]) -> Brief:
        return brief._replace(chosen=brief.chosen.difference(keys), cut=frozenset(keys))

    if brief.tokens <= brief.budget:
        return brief
    fewest = bisect.bisect_left(
        range(len(queue)), True, key=lambda count: without(queue[:count]).tokens <= brief.budget
    )
    return without(queue[:fewest])
