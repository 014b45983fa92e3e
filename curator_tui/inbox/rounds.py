"""A round: the work between two reviews, and its summary as a hand-over to the next."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from curator_tui.checks.findings import Finding
from curator_tui.inbox.groups import inbox
from curator_tui.inbox.reasons import Item
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.preview import planned_files
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import ON_RECORD
from curator_tui.model.strings import one_line, printable
from curator_tui.review import describe
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.review.timeline import Event, last_round, round_after
from curator_tui.store.change import Edit
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_DECISIONS = {
    "approve": "Approved",
    "reject": "Rejected",
    "deprecate": "Deprecated",
    "resolve": "Resolved",
    "supersede": "Superseded",
    "merge": "Merged",
    "keep": "Kept",
    "edit": "Edited",
    "move": "Moved",
    "snooze": "Snoozed",
    "settle": "Settled",
    "promote": "Promoted",
    "pin": "Pinned",
    "answer": "Answered with",
    "share": "Shared",
    "dismiss": "Let stand",
}
_LISTED = 40


class Round(NamedTuple):
    number: int
    done: list[Entry]
    outcomes: list[Entry]
    decided: list[tuple[str, Entry]]
    still_open: list[Item]
    diff: str
    tokens: dict[str, tuple[int, int]]
    """By agent, what every prompt held when the round began, and will hold once rendered."""

    def public(self) -> dict[str, Any]:
        return {
            "round": self.number,
            "done": [entry.public() for entry in self.done],
            "outcomes": [entry.public() for entry in self.outcomes],
            "decided": [{"verb": verb, "id": e.id, "text": e.text} for verb, e in self.decided],
            "open": [item.public() for item in self.still_open],
            "diff": self.diff,
            "tokens": {name: {"before": a, "after": b} for name, (a, b) in self.tokens.items()},
            "markdown": self.markdown(),
        }

    def markdown(self) -> str:
        did = [f"{note.headline} ({note['actor']})" for note in self.done]
        for outcome in self.outcomes:
            result = "Succeeded" if outcome["success"] else "Failed"
            is_comment = outcome.text.startswith("[") and outcome["strategy"]
            task = (
                f"{outcome['issue']}, by {outcome['strategy']}" if is_comment else outcome.headline
            )
            did.append(f"{result}: {task} ({outcome['agent'] or outcome['actor']})")
        # The summary goes to agents, so it does not quote what is flagged or holds a secret.
        unquoted = ("injection", "secret")
        sections = {
            "What agents did": did,
            "What was decided": [
                f"{_DECISIONS[v]} {_object(v, e)}: {e.headline}" for v, e in self.decided
            ],
            "Still open": [
                f"{item.reason}, {item.entry.short_id}"
                + f": {item.entry.headline}" * (item.reason not in unquoted)
                for item in self.still_open
            ],
            "Prompt size": [
                f"{name}: about {before:,} to {after:,} tokens ({after - before:+,})"
                for name, (before, after) in self.tokens.items()
            ],
        }
        parts = [f"# Round {self.number}"]
        for heading, rows in sections.items():
            more = [f"and {len(rows) - _LISTED:,} more"] * (len(rows) > _LISTED)
            bullets = [f"- {one_line(row, 260)}" for row in (*rows[:_LISTED], *more)]
            parts += [f"## {heading}", "\n".join(bullets) or "Nothing."]
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", self.diff)), default=0))
        pending = f"{fence}diff\n{self.diff}\n{fence}" if self.diff else "The files are up to date."
        return printable("\n\n".join([*parts, "## Still to render", pending])) + "\n"


def _object(verb: str, entry: Entry) -> str:
    return f"to {describe.label(entry)}" if verb == "pin" else entry.lane.name


def summarise(workspace: Workspace, findings: Sequence[Finding] = ()) -> Round:
    store, previous = workspace.project, last_round(workspace)
    details = (previous.details or {}) if previous else {}
    since = previous.time if previous else ""
    changes = store.history.changes(after=previous.number if previous else None)
    # By entry, its last verdict.
    decided = {
        entry.id: (verb, entry)
        for change in reversed(changes)
        if change.verb in _DECISIONS and not Event(store, change).undone
        for edit in store.history.edits(change)
        if (entry := store.get(edit["entry"])) and (verb := _verdict(change.verb, edit, entry))
    }
    plan = plan_render(workspace)
    recorded = details.get("tokens")
    tokens = {}
    for agent in plan.agents:
        on_disk, planned = (
            sum(
                file.tokens
                for file in loads(agent, workspace.root, planned=files, host=False).at_start
            )
            for files in ({}, planned_files(plan))
        )
        before = recorded.get(agent.name) if isinstance(recorded, dict) else None
        tokens[agent.name] = (before if isinstance(before, int) else on_disk, planned)
    outcomes = store.entries(Slice(["outcome"], ON_RECORD))
    groups = (group for group in inbox(workspace, findings) if not group.collapsed)
    return Round(
        round_after(previous),
        store.entries(Slice(["note"], ["active"], {"kind": ["done"]})),
        [outcome for outcome in outcomes if outcome["created"] > since],
        list(decided.values()),
        [item for group in groups for item in group.items()],
        "\n".join(file.diff() for file in plan.changes),
        tokens,
    )


def _verdict(verb: str, edit: Edit, entry: Entry) -> str | None:
    """What a change did to one of its entries; None for an agent's own pin, or flagged text."""
    if entry.get("flagged") or (verb == "pin" and not entry.is_verified):
        return None
    if verb == "answer" and "create" not in edit:
        return "resolve"
    if edit.get("set", {}).get("status") == "superseded":
        return "supersede"
    return "keep" if verb in ("supersede", "merge") else verb


def finish(workspace: Workspace, summary: Round) -> Receipt:
    """Only the `done` notes that the summary shows are resolved."""
    with workspace.change("project", "round") as draft:
        after = {name: tokens for name, (_, tokens) in summary.tokens.items()}
        draft.details.update(round=summary.number, tokens=after)
        for note in summary.done:
            if (current := draft.get(note.id)) and current.status == "active":
                draft.set(note.id, status="resolved")
    return receipt(workspace, {"project": draft}, [("project", note.id) for note in summary.done])
