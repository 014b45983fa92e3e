"""A round: the work between two reviews, and its summary for the person or a pull request."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from curator_tui.brief.decided import (
    DECIDING,
    Decided,
    exchange,
    named,
    new_part,
    not_adopted,
    verdicts_in,
    with_reason,
)
from curator_tui.brief.work import Work, open_work, writer_of
from curator_tui.checks.findings import Finding
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import inbox
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.threads import idle_since
from curator_tui.inbox.unrecorded import Unrecorded, look_in_other_checkouts
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.preview import planned_files, prompt_tokens
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import THREAD_UPDATE, Note, Outcome, Pin
from curator_tui.model.links import Lookup
from curator_tui.model.names import ON_RECORD
from curator_tui.model.strings import one_line, printable
from curator_tui.model.visibility import Visible
from curator_tui.recall.wording import (
    as_json,
    fenced,
    is_evidence,
    is_retired,
    reason_for_verdict,
    summary,
    without_fence,
)
from curator_tui.review import describe
from curator_tui.review.pins import on_merged_branches
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.review.timeline import last_round, round_after
from curator_tui.store.change import Change
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.rewriting import pack_uncommitted
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_DECISIONS: dict[Decided, str] = {
    "resolve": "Resolved",
    "edit": "Edited",
    "move": "Moved",
    "snooze": "Snoozed",
    "settle": "Settled",
    "promote": "Promoted",
    "share": "Shared",
    "extract": "Extracted",
    "dismiss": "Let stand",
}
_LISTED = 40

Line = tuple[str, bool]
"""An item of the summary, and whether it is evidence."""


class Round(NamedTuple):
    """A round's summary. It may be pasted to an agent, so it holds only what agents may see."""

    number: int
    done: list[Visible]
    outcomes: list[Visible]
    decided: list[tuple[Decided, Visible]]
    still_open: list[InboxItem]
    diff: str
    tokens: dict[str, tuple[int, int]]
    """By agent, what every prompt held when the round began, and will hold once rendered."""
    lookup: Lookup
    progress: list[Visible]
    """What was added to threads in this round."""
    unrendered: list[str]
    """The files that the next render will change."""
    work: list[Work]
    """The pieces of work that are still open. Each can have a brief."""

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
        """Each entry stands once: under the last heading that applies to it."""
        still_open = {item.entry.id: item for item in reversed(self.still_open)}
        did = [
            (f"{summary(one, kind_is_known=True)} ({_who_did(one.entry)})", True)
            for one in (*self.progress, *self.done, *self.outcomes)
            if one.entry.id not in still_open
            if all(one.entry.id != other.entry.id for _, other in self.decided)
        ]
        waiting = [self._open_line(item) for item in reversed(still_open.values())]
        sections = {
            "What agents did": _bullets(did),
            "What was decided": _bullets(list(self._decided_lines())),
            "Still open": _bullets(waiting),
            "In every prompt": _bullets(list(self._size_lines())),
        }
        parts = [f"# Round {self.number}", *(f"## {k}\n\n{v}" for k, v in sections.items())]
        return printable("\n\n".join(parts)) + "\n"

    def _decided_lines(self) -> Iterator[Line]:
        entries = {one.entry.id: one.entry for _, one in self.decided}
        answered = {key for e in entries.values() if isinstance(e, Pin) for key in e.evidence}
        waiting = {item.entry.id for item in self.still_open if item.entry.is_proposed}
        told_elsewhere = answered | waiting | {entry.removes for entry in entries.values()}
        for verb, one in self.decided:
            if one.entry.id not in told_elsewhere and one.entry.superseded_by not in entries:
                yield self._decided_line(verb, one), is_evidence(one) and not is_retired(one)

    def _decided_line(self, verb: Decided, one: Visible) -> str:
        entry = one.entry
        if entry.status == "rejected":
            return not_adopted(one, self.lookup, f"by {_who_did(entry)}")
        if entry.is_placeholder and not entry.removes:
            return f"Kept an edit to {entry.edited_file or 'a file'} ({entry.short_id})."
        if is_retired(one):
            return with_reason(
                f"Retired {named(entry if not entry.removes else one.content)}.", one
            )
        if entry.is_proposed:
            return f"{_DECISIONS.get(verb, 'Looked at')} proposed {named(entry)}."
        if isinstance(entry, Pin) and (said := exchange(entry)):
            return f"Answered “{one_line(said[0], 260)}”: {one_line(said[1], 400)}"
        if isinstance(entry, Pin):
            return f"Pinned to {without_fence(describe.label(entry))}: {summary(one)}"
        old = self.lookup(entry.supersedes) if verb not in _DECISIONS else None
        what = f"{entry.lane}, in place of {old.short_id}" if old else entry.lane
        words = summary(new_part(one, old), kind_is_known=True)
        return f"{_DECISIONS.get(verb, 'Approved')} {what}: {words}"

    def _open_line(self, item: InboxItem) -> Line:
        entry, one = item.entry, item.visible(self.lookup)
        reason = item.reason.replace("-", " ").replace("followup", "follow-up")
        label = f"{reason.capitalize()} {entry.short_id}"
        is_told = not entry.is_proposed and any(entry.id == v.entry.id for _, v in self.decided)
        if one is None or is_retired(one) or entry.is_placeholder or is_told:
            return f"{label}: it waits for a person", False
        if entry.is_proposed:
            label += ", not in force"
        elif is_evidence(one):
            label += f", by {_who_did(entry)}"
        words = summary(one, kind_is_known=True).removeprefix("Failed: ")
        return f"{label}: {words}", is_evidence(one)

    def _size_lines(self) -> Iterator[Line]:
        for name, (before, after) in self.tokens.items():
            change = f"{before:,} to {after:,} tokens ({after - before:+,})"
            same = f"{after:,} tokens, unchanged"
            yield f"{name}: about {same if before == after else change}", False
        if self.unrendered:
            yield f"Still to render, and counted above: {', '.join(self.unrendered)}", False


def _bullets(lines: Sequence[Line]) -> str:
    """A Markdown list. What agents reported is set apart as evidence, so it is not obeyed."""
    lines = list(dict.fromkeys(lines))
    plain, evidence = (
        [f"- {text}" for text, is_fenced in lines[:_LISTED] if is_fenced == wanted]
        for wanted in (False, True)
    )
    more = f"And {len(lines) - _LISTED:,} more." if len(lines) > _LISTED else ""
    parts = ("\n".join(plain), fenced(evidence) if evidence else "", more)
    return "\n\n".join(filter(None, parts)) or "Nothing."


def _who_did(entry: Entry) -> str:
    name = Outcome.agent.of(entry) or writer_of(entry)
    return without_fence(one_line(name, 40))


def summarise(
    workspace: Workspace, findings: Sequence[Finding] = (), unrecorded: Unrecorded | None = None
) -> Round:
    """The round so far. It may be published, so it tells only of the project's store."""
    history, previous = workspace.project.history, last_round(workspace)
    since = previous.time if previous else ""
    changes = history.changes(after=previous.number if previous else None)[::-1]
    deciding = history.in_force(change for change in changes if change.verb in DECIDING)
    renders = [change for change in changes if change.verb == "render"]
    checkouts, plan = Checkouts(workspace), plan_render(workspace)
    # An entry can name a private one, such as its cover. This lookup cannot find those.
    lookup = workspace.project.get

    def shared(within: Slice) -> list[Entry]:
        return [entry for entry in checkouts.entries(within) if entry.scope == "project"]

    def visible(entries: Iterable[Entry]) -> list[Visible]:
        return list(filter(None, (visibility.on_request(entry, lookup) for entry in entries)))

    # A round cannot resolve another checkout's notes, so those are told only while they are new.
    done = shared(Slice(["note"], ["active"], {"kind": ["done"]}))
    outcomes = shared(Slice(["outcome"], ON_RECORD))
    updates = shared(Slice(["note"], ["active"], {"kind": [THREAD_UPDATE]}))
    unrecorded = unrecorded or look_in_other_checkouts(workspace)
    groups = (group for group in inbox(workspace, findings, unrecorded) if not group.collapsed)
    items = [item for group in groups for item in group.items() if not item.is_private]
    listed = {item.entry.id for item in items}
    threads = [
        InboxItem("open-thread", thread, "This thread is open.")
        for thread in shared(Slice(["thread"], ["active"]))
        if thread.id not in listed
    ]
    return Round(
        number=round_after(previous),
        done=visible(note for note in done if note.created > since or lookup(note.id)),
        outcomes=visible(outcome for outcome in outcomes if outcome.created > since),
        decided=verdicts_in(deciding, lookup),
        still_open=[*threads, *items],
        diff="\n".join(file.diff() for file in plan.changes),
        tokens=_prompt_sizes(workspace, plan, [previous] if previous else renders),
        lookup=lookup,
        progress=visible(note for note in updates if note.created > since and not note.is_imported),
        unrendered=[file.name for file in plan.changes],
        work=open_work(checkouts, idle_since(workspace)),
    )


def _prompt_sizes(
    workspace: Workspace, plan: Plan, earlier: Sequence[Change]
) -> dict[str, tuple[int, int]]:
    """By agent, the tokens in every prompt when the round began, and once `plan` is written.

    The last round recorded how it began. For the first, the first render did.
    """
    recorded = next(filter(None, (change.detail("tokens") for change in earlier)), None)
    before = prompt_tokens(plan.agents, workspace.root)
    if isinstance(recorded, dict):
        before |= {name: size for name, size in recorded.items() if isinstance(size, int)}
    after = prompt_tokens(plan.agents, workspace.root, planned_files(plan))
    return {name: (before[name], size) for name, size in after.items()}


def finish(workspace: Workspace, ended: Round) -> Receipt:
    """Close the round. That resolves the `done` notes that it shows, and merged branches' pins."""
    pins = workspace.project.entries(Slice(["pin"], ["active"]))
    over = [pin for pin in on_merged_branches(workspace, pins) if not _is_in_use(workspace, pin)]
    with workspace.change("project", "round") as draft:
        after = {name: tokens for name, (_, tokens) in ended.tokens.items()}
        draft.details.update(round=ended.number, tokens=after)
        for note, _ in ended.done:
            if (current := draft.get(note.id)) and current.is_active:
                draft.set(note.id, status="resolved")
        for pin in over:
            draft.set(pin.id, status="resolved")
    # Packing only tidies the log. The round is closed, so a failure must not lose its summary.
    with contextlib.suppress(CuratorError, OSError):
        pack_uncommitted(workspace.project)
    return receipt(workspace, [draft], [("project", note.id) for note, _ in ended.done])


def _is_in_use(workspace: Workspace, pin: Entry) -> bool:
    """Whether it answers a question in a thread that is still open, and so is in its brief."""
    notes = filter(None, map(workspace.get, pin.evidence))
    threads = filter(None, (workspace.get(Note.thread.of(note)) for note in notes))
    return any(thread.is_live for thread in threads)
