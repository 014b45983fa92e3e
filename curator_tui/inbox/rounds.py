"""A round: the work between two reviews, and its summary as a hand-over to the next."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import inbox
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.preview import planned_files
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Note, Outcome
from curator_tui.model.links import Lookup
from curator_tui.model.names import ON_RECORD, Verb
from curator_tui.model.strings import printable
from curator_tui.model.visibility import Visible
from curator_tui.recall.wording import as_json, fenced, is_evidence, reason_for_verdict, summary
from curator_tui.review import describe
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.review.timeline import Event, last_round, round_after
from curator_tui.store.change import Change, Edit
from curator_tui.store.rewriting import pack_uncommitted
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

Decided = Verb | Literal["keep"]

_DECISIONS: dict[Decided, str] = {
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
    "extract": "Extracted",
    "dismiss": "Let stand",
}
_LISTED = 40


class Round(NamedTuple):
    """A round's summary. It is meant for the next prompt, so it holds only what agents may see."""

    number: int
    done: list[Visible]
    outcomes: list[Visible]
    decided: list[tuple[Decided, Visible]]
    still_open: list[InboxItem]
    diff: str
    tokens: dict[str, tuple[int, int]]
    """By agent, what every prompt held when the round began, and will hold once rendered."""
    lookup: Lookup

    def to_dict(self) -> dict[str, object]:
        decided = ((verb, as_json(one), reason_for_verdict(one)) for verb, one in self.decided)
        return {
            "round": self.number,
            "done": list(map(as_json, self.done)),
            "outcomes": list(map(as_json, self.outcomes)),
            "decided": [
                {"verb": verb}
                | {key: e[key] for key in ("id", "text", "wording") if key in e}
                | ({"why": why} if why else {})
                for verb, e, why in decided
            ],
            "open": [item.for_agents(self.lookup) for item in self.still_open],
            "diff": self.diff,
            "tokens": {name: {"before": a, "after": b} for name, (a, b) in self.tokens.items()},
            "markdown": self.markdown(),
        }

    def markdown(self) -> str:
        did = [
            (f"{summary(one, kind_is_known=True)} ({_who_did(one.entry)})", one)
            for one in (*self.done, *self.outcomes)
        ]
        decided = [
            (
                f"{_DECISIONS[verb]} {_what(verb, one.entry)}: {summary(one)}{_reason(one)}",
                one,
            )
            for verb, one in self.decided
        ]
        still_open = [
            (f"{item.reason}, {item.entry.short_id}" + (f": {summary(one)}" if one else ""), one)
            for item in self.still_open
            for one in [item.visible(self.lookup)]
        ]
        sizes = [
            (f"{name}: about {before:,} to {after:,} tokens ({after - before:+,})", None)
            for name, (before, after) in self.tokens.items()
        ]
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", self.diff)), default=0))
        pending = f"{fence}diff\n{self.diff}\n{fence}" if self.diff else "The files are up to date."
        parts = [
            f"# Round {self.number}",
            *("## What agents did", _bullets(did), "## What was decided", _bullets(decided)),
            *("## Still open", _bullets(still_open), "## Prompt size", _bullets(sizes)),
            *("## Still to render", pending),
        ]
        return printable("\n\n".join(parts)) + "\n"


def _bullets(rows: Sequence[tuple[str, Visible | None]]) -> str:
    """A Markdown list. What agents reported is set apart as evidence, so it is not obeyed."""
    plain: list[str] = []
    evidence: list[str] = []
    for text, visible in rows[:_LISTED]:
        (evidence if visible and is_evidence(visible) else plain).append(f"- {text}")
    if len(rows) > _LISTED:
        plain.append(f"- and {len(rows) - _LISTED:,} more")
    parts = ("\n".join(plain), fenced(evidence) if evidence else "")
    return "\n\n".join(filter(None, parts)) or "Nothing."


def _reason(visible: Visible) -> str:
    return f" (reason: {reason})" if (reason := reason_for_verdict(visible)) else ""


def _who_did(entry: Entry) -> str:
    return Outcome.agent.of(entry) or entry.actor


def _what(verb: Decided, entry: Entry) -> str:
    return f"to {describe.label(entry)}" if verb == "pin" else entry.lane


def summarise(
    workspace: Workspace, findings: Sequence[Finding] = (), unrecorded: Unrecorded | None = None
) -> Round:
    store, previous = workspace.project, last_round(workspace)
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
    reports = workspace.shared_log.elsewhere(lambda entry: entry.created > since).values()
    outcomes = [
        *store.entries(Slice(["outcome"], ON_RECORD)),
        *(entry for entry in reports if isinstance(entry, Outcome) and entry.status in ON_RECORD),
    ]
    done = [
        *store.entries(Slice(["note"], ["active"], {"kind": ["done"]})),
        *(e for e in reports if isinstance(e, Note) and e.is_active and e.kind == "done"),
    ]
    groups = (group for group in inbox(workspace, findings, unrecorded) if not group.collapsed)

    def visible(entries: Iterable[Entry]) -> list[Visible]:
        return list(filter(None, (visibility.on_request(e, workspace.get) for e in entries)))

    return Round(
        round_after(previous),
        visible(done),
        visible(outcome for outcome in outcomes if outcome.created > since),
        [(verb, one) for verb, entry in decided.values() for one in visible([entry])],
        [item for group in groups for item in group.items() if not item.is_private],
        "\n".join(file.diff() for file in plan.changes),
        _prompt_sizes(workspace, plan, previous),
        workspace.get,
    )


def _prompt_sizes(
    workspace: Workspace, plan: Plan, previous: Change | None
) -> dict[str, tuple[int, int]]:
    """By agent, the tokens in every prompt when `previous` closed, and once `plan` is written."""
    recorded = previous.detail("tokens") if previous else None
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
    return tokens


def _verdict(verb: Verb, edit: Edit, entry: Entry) -> Decided | None:
    """The verdict that a change was for one of its entries. An agent's own pin is no verdict."""
    if verb == "pin" and not entry.is_verified:
        return None
    if verb == "answer" and "create" not in edit:
        return "resolve"
    if edit.get("set", {}).get("status") == "superseded":
        return "supersede"
    return "keep" if verb in ("supersede", "merge") else verb


def finish(workspace: Workspace, ended: Round) -> Receipt:
    """Close the round, and resolve the `done` notes that its summary shows."""
    with workspace.change("project", "round") as draft:
        after = {name: tokens for name, (_, tokens) in ended.tokens.items()}
        draft.details.update(round=ended.number, tokens=after)
        for note, _ in ended.done:
            if (current := draft.get(note.id)) and current.is_active:
                draft.set(note.id, status="resolved")
    # Packing only tidies the log. The round is closed, so a failure must not lose its summary.
    with contextlib.suppress(CuratorError, OSError):
        pack_uncommitted(workspace.project)
    return receipt(workspace, [draft], [("project", note.id) for note, _ in ended.done])
