"""Figures on the store, and charts of them in plain text."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median
from typing import TypedDict

from curator_tui.inbox.groups import inbox
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model import times
from curator_tui.model.lanes import Outcome, learned_by
from curator_tui.model.names import ON_RECORD
from curator_tui.model.strings import estimate_tokens, fingerprint, one_line
from curator_tui.review.describe import bar
from curator_tui.store.pages import count_by
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_AGES = {"under a day": 1, "under a week": 7, "under a month": 30, "older": float("inf")}
_CHARTED = 12


class Approach(TypedDict):
    """How the tasks went that were done with one strategy."""

    strategy: str
    runs: int
    successes: int
    success_rate: float
    median_duration: float | None


class AgentRecord(TypedDict):
    """How the tasks went that one agent did."""

    agent: str
    runs: int
    successes: int
    success_rate: float


class FileSize(TypedDict):
    """The size of a rendered file."""

    path: str
    bytes: int
    tokens: int


class Stats(TypedDict):
    """What `stats --json` prints."""

    entries: dict[str, int]
    approaches: list[Approach]
    agents: list[AgentRecord]
    inbox_age: dict[str, int]
    files: list[FileSize]


def stats(workspace: Workspace, unrecorded: Unrecorded | None = None) -> Stats:
    groups = (group for group in inbox(workspace, (), unrecorded) if not group.collapsed)
    waiting = dict(row for group in groups for row in group.entries.column("created"))
    limits = list(_AGES.values())
    ages = Counter(bisect_right(limits, times.days_since(created)) for created in waiting.values())
    files = (file for file in plan_render(workspace, thorough=False).files if file.old)
    outcomes = workspace.of_lane(Outcome, Slice(statuses=ON_RECORD))
    return {
        "entries": dict(count_by(workspace.stores, "lane", Slice())),
        "approaches": _approaches(outcomes),
        "agents": _agents(outcomes),
        "inbox_age": {name: ages[at] for at, name in enumerate(_AGES)},
        "files": [_size(file.name, file.old or b"") for file in files],
    }


def _size(name: str, data: bytes) -> FileSize:
    return {
        "path": name,
        "bytes": len(data),
        "tokens": estimate_tokens(data.decode(errors="ignore")),
    }


def _agents(outcomes: Sequence[Outcome]) -> list[AgentRecord]:
    """Outcomes by who did the task, the busiest first."""
    runs = Counter(agent for outcome in outcomes for agent in learned_by(outcome))
    won = Counter(agent for outcome in outcomes if outcome.success for agent in learned_by(outcome))
    return [
        {"agent": name, "runs": n, "successes": won[name], "success_rate": round(won[name] / n, 3)}
        for name, n in runs.most_common()
    ]


def _approaches(outcomes: Sequence[Outcome]) -> list[Approach]:
    """Outcomes by strategy, most used first. Strategies that back one heuristic count as one."""
    wordings = [(fingerprint(o.strategy.replace("-", " ")), o) for o in outcomes if o.strategy]
    heuristics = {wording: o.supports for wording, o in wordings if o.supports}
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for wording, outcome in wordings:
        groups[heuristics.get(wording, wording)].append(outcome)
    approaches: list[Approach] = []
    for runs in sorted(groups.values(), key=len, reverse=True):
        successes = sum(bool(run.success) for run in runs)
        durations = [run.duration for run in runs if run.duration is not None]
        approaches.append(
            {
                "strategy": runs[-1].strategy or "",
                "runs": len(runs),
                "successes": successes,
                "success_rate": round(successes / len(runs), 3),
                "median_duration": median(durations) if durations else None,
            }
        )
    return approaches


def charts(figures: Stats) -> dict[str, list[tuple[str, str, str]]]:
    """By heading, rows of a label, a bar and a value."""
    approaches = figures["approaches"][:_CHARTED]
    timed = [
        (a["strategy"], took) for a in approaches if (took := a["median_duration"]) is not None
    ]
    rows: dict[str, list[tuple[str, float, str]]] = {
        "Success rate by approach": [
            (a["strategy"], a["success_rate"], f"{a['success_rate']:.0%} of {a['runs']:,}")
            for a in approaches
        ],
        "Success rate by agent": [
            (a["agent"], a["success_rate"], f"{a['success_rate']:.0%} of {a['runs']:,}")
            for a in figures["agents"][:_CHARTED]
        ],
        "Median duration by approach": [
            (strategy, took, _duration(took)) for strategy, took in timed
        ],
        "Inbox by age": [(name, n, f"{n:,}") for name, n in figures["inbox_age"].items()],
        "Rendered files": [
            (f["path"], f["bytes"], f"{f['bytes']:,} bytes, ~{f['tokens']:,} tokens")
            for f in figures["files"]
        ],
        "Entries by lane": [(lane, n, f"{n:,}") for lane, n in figures["entries"].items()],
    }
    drawn = {}
    for heading, chart in rows.items():
        top = max([1, *(amount for _, amount, _ in chart)])
        drawn[heading] = [
            (one_line(label), bar(amount / top, 16), value) for label, amount, value in chart
        ]
    return drawn


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s"
