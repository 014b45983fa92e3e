"""The fixed sets of names, as types, so that mypy catches a misspelt one."""

from typing import Literal, get_args

Scope = Literal["project", "global", "private"]
"""Which store: the repo's, the person's for all repos, or the person's for this repo."""

Status = Literal[
    "proposed", "active", "rejected", "superseded", "deprecated", "resolved", "withdrawn"
]

LaneName = Literal[
    "rule", "decision", "preference", "anti-pattern", "fact", "heuristic",
    "observation", "comment", "outcome", "pin", "note", "thread",
]  # fmt: skip

WriteVerb = Literal[
    "learn", "decide", "prefer", "avoid", "remember", "heuristic",
    "observe", "comment", "outcome", "pin", "note", "thread",
]  # fmt: skip

Verdict = Literal[
    "approve", "reject", "deprecate", "resolve", "snooze", "edit", "move", "supersede", "merge",
    "pin", "answer", "promote", "share", "settle", "extract", "arrange", "dismiss",
    "confirm", "contradict", "guard",
]  # fmt: skip

Verb = Literal[
    WriteVerb, Verdict, "undo", "render", "propose", "bootstrap", "eject",
    "import", "follow", "export", "harvest", "audit", "round", "run", "serve", "purge", "remove",
]  # fmt: skip
"""What a change did. A newer Curator may log others, which are only ever displayed."""

Withheld = Literal[
    "flagged", "low trust", "low confidence", "harvested", "correction", "guard", "retirement"
]
"""Why no agent is given an entry."""

HandEditKind = Literal["add", "reword", "delete", "move", "heading", "commit"]
"""`heading` also covers dividers and other lines that are no entries. `commit` is several edits."""

HARVEST = "harvest"
"""The source, in its origin, of a proposal that was made from transcripts."""

SCOPES: tuple[Scope, ...] = get_args(Scope)
STATUSES: tuple[Status, ...] = get_args(Status)
LIVE: tuple[Status, ...] = ("proposed", "active")
WRITTEN: tuple[Status, ...] = tuple(status for status in STATUSES if status != "withdrawn")
"""All but the entries whose creation was undone."""
ON_RECORD: tuple[Status, ...] = ("active", "resolved")
"""A note or an outcome still tells what happened after it is resolved."""
