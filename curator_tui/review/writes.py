"""Adding entries: those that someone writes, and those that a verdict makes from another entry."""

import re
from collections.abc import Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import BODY, Lane, Values
from curator_tui.model.lanes import (
    ANTI_PATTERN,
    COMMENT,
    DECISION,
    FACT,
    OUTCOME,
    PIN,
    Comment,
    Note,
    Outcome,
    Pin,
    lane_named,
)
from curator_tui.model.links import inherited, latest
from curator_tui.model.names import Scope, Status, Verb
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import fingerprint, one_line
from curator_tui.review.applicability import require
from curator_tui.review.comments import read_comment, without_prefix
from curator_tui.review.places import update_places
from curator_tui.review.receipts import Receipt, act_on, receipt
from curator_tui.review.succession import refuse_replaced, retire_for
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import refuse_secrets


def write(
    workspace: Workspace,
    lane: Lane,
    given: Mapping[str, object],
    *,
    scope: Scope = "project",
    approve: bool = False,
    screened: bool = False,
    supersedes: Entry | None = None,
    verb: Verb | None = None,
    kept: Values | None = None,
    on_thread: Values | None = None,
) -> Receipt:
    """Add an entry. It starts as its lane says, unless a person approves it as it is written.

    An approval also overrules the injection screen, unless `screened` is set.
    `kept` holds fields that Curator sets itself, such as a link to the evidence. `on_thread` holds
    fields that a note changes on its thread.
    """
    values = read_values(workspace, lane, given, supersedes.scope if supersedes else scope)
    lane.require(values)
    if lane is COMMENT:
        values |= read_comment(str(values["text"]))
        lane = lane_named(str(values.pop("lane")))
    thread = workspace.get(str(values["thread"])) if values.get("thread") else None
    if supersedes and supersedes.is_harvested:
        require("supersede", supersedes)
    if scope == "private" and supersedes and supersedes.scope != "private":
        raise CuratorError(
            f"{supersedes.short_id} is not private, so a private entry cannot replace it."
            f" Move it first: `curator move {supersedes.short_id} --scope private`."
        )
    # A private note stays private, whichever store its thread is in.
    if scope != "private" and (related := supersedes or thread):
        scope = related.scope
    values |= kept or {}
    status: Status = "active" if approve else lane.starts
    if supersedes:
        values |= {"supersedes": supersedes.id, "shared": supersedes.field("shared")}
        if not approve and _holds_until_a_verdict(supersedes, lane):
            status = "proposed"
    store = workspace.store(scope)
    with workspace.change(scope, verb or lane.command) as draft:
        entry_id = draft.create(lane, values, status=status, reviewed=approve and not screened)
        entry = draft[entry_id]
        if entry.is_proposed:
            _refuse_rejected(workspace, store, entry.text)
        elif approve and lane is PIN:
            draft.set(entry_id, approved=True)
        if supersedes:
            refuse_replaced(draft, draft.get(supersedes.id) or supersedes)
            old = draft.unchanged(supersedes)
            if entry.is_active:
                retire_for(draft, old, entry_id)
        if thread and on_thread:
            draft.update(thread.id, on_thread)
        if lane is OUTCOME:
            # Imported here, as no other write needs to compare wordings.
            from curator_tui.review.lessons import learn_from

            learn_from(draft, store)
        update_places(workspace, draft)
    return receipt(workspace, [draft], [(scope, entry_id)])


def _holds_until_a_verdict(old: Entry, lane: Lane) -> bool:
    """Whether the old entry stays in force until a person approves its successor.

    A note or a pin needs no approval, but must not retire what a person has approved.
    """
    return old.lane_info is not lane or (isinstance(old, Pin) and old.approved)


def supersede(
    workspace: Workspace, old: Entry, given: Mapping[str, object], *, approve: bool = True
) -> Receipt:
    """Write a successor, which keeps the old entry's other fields unless they are given."""
    return write(
        workspace,
        old.lane_info,
        inherited(old) | dict(given),
        approve=approve,
        screened=True,
        supersedes=old,
        verb="supersede",
    )


def read_values(
    workspace: Workspace, lane: Lane, given: Mapping[str, object], scope: Scope = "project"
) -> Values:
    """Clean typed values and spell out the ids that they name."""
    if not workspace.allows_secrets:
        # The draft would refuse a secret too, but a parsing error might quote it first.
        refuse_secrets(given)
    values = lane.parse(given)
    if values.get("in"):
        from curator_tui.review.tree_edits import check_place

        check_place(workspace, scope, str(values["in"]))
    if values.get("thread"):
        values["thread"] = workspace.find_thread(str(values["thread"])).id
    if values.get("about"):
        values["about"] = workspace.find(str(values["about"])).id
    if values.get("on") and (named := re.fullmatch(r"(?i)thread: *([0-9a-f]+)", str(values["on"]))):
        try:
            values["on"] = f"thread:{workspace.find_thread(named[1]).id}"
        except CuratorError:
            # A short name may be another tool's thread; a full id must be ours.
            if len(named[1]) >= 8:
                raise
    return values


def rejected_before(store: Store, text: str) -> Entry | None:
    """The rejection of these words, unless a person has approved them since."""
    # Rejecting an entry's removal keeps its words.
    having: dict[str, Sequence[object]] = {"fingerprint": [fingerprint(text)], "removes": [None]}
    same_text = Slice(statuses=("rejected", "active"), having=having)
    return next((e for e in store.page(same_text, 0, 1) if e.status == "rejected"), None)


def _refuse_rejected(workspace: Workspace, store: Store, text: str) -> None:
    if (earlier := rejected_before(store, text)) is None:
        return
    if cover := workspace.get(earlier.covered_by):
        from curator_tui.review.coverage import already_covered

        # Once its cover is retired, nothing says it any more.
        if (cover := latest(cover, workspace.get)).is_live:
            raise CuratorError(already_covered(text, cover))
        return
    why = earlier.status_why
    reason = f"because: {one_line(why)}" if why else "with no reason given"
    raise CuratorError(
        f"This text was rejected before ({earlier.short_id}), {reason.rstrip('.')}."
        " That makes no rule of its opposite. It is not proposed again; a person can still"
        " approve that entry."
    )


# Pins: pinning an entry, and answering a note

_QUESTION_LEAD, _ANSWER_LEAD = "An agent wrote: ", "\nThe answer: "


def pin_entries(
    workspace: Workspace, seen: Sequence[Entry], given: Mapping[str, object]
) -> Receipt:
    """Bring existing entries into a scope. This is a verdict, so the pins are approved."""
    values = read_values(workspace, PIN, given)

    def act(draft: Draft, entry: Entry) -> str:
        pin = {**values, "text": entry.text, "entry": entry.id}
        PIN.require(pin)
        # The entry's own words were screened as they came in. Those typed for the pin are now.
        pin_id = draft.create(PIN, {"text": entry.text, "approved": True}, reviewed=True)
        draft.update(pin_id, pin)
        return pin_id

    return act_on(workspace, "pin", seen, act)


def answer_scope(workspace: Workspace, note: Entry) -> str:
    """The scope for an answer's pin: the note's branch, else its thread or its agent."""
    thread = Note.thread.of(note)
    # A project's note without a branch was written on a detached HEAD, not on this branch.
    signature = signature_of(note.actor) if note.scope == "project" else None
    if branch := note.branch or (not (thread or signature) and workspace.branch):
        return f"branch:{branch}"
    return f"thread:{thread}" if thread else f"agent:{note.actor}"


def answer(workspace: Workspace, seen: Entry, given: Mapping[str, object]) -> Receipt:
    """Resolve a note, and pin the answer, as no agent reads the inbox unasked."""
    require("answer", seen)
    pin = read_values(workspace, PIN, {"on": answer_scope(workspace, seen), **given})
    PIN.require(pin)
    question = one_line(seen.text, 400)
    exchange = BODY.parse(f"{_QUESTION_LEAD}{question}{_ANSWER_LEAD}{pin['text']}")
    pin |= {"text": exchange, "evidence": [seen.id], "approved": True}

    def act(draft: Draft, note: Entry) -> str:
        pin_id = draft.create(PIN, pin)
        draft.set(note.id, status="resolved", status_why=f"Answered in pin {short(pin_id)}.")
        return pin_id

    return act_on(workspace, "answer", [seen], act)


def question_and_answer(pin: Entry) -> tuple[str, str] | None:
    """The two parts of a pin that `answer` wrote."""
    found = re.fullmatch(f"(?s){_QUESTION_LEAD}([^\n]*){_ANSWER_LEAD}(.*)", pin.text)
    return found and (found[1], found[2])


# Promoting a comment to a decision, a fact or an anti-pattern

_PROMOTED_TO = (DECISION, FACT, ANTI_PATTERN)


def suggested_lane(comment: Entry) -> Lane:
    kind = Comment.kind.of(comment)
    if kind in ("error", "blocker") or Outcome.success.of(comment) is False:
        return ANTI_PATTERN
    return DECISION if kind == "decision" else FACT


def drafted(comment: Entry, lane: Lane) -> Values:
    """The fields of a promoted entry, as far as the comment gives them."""
    issue = Comment.issue.of(comment)
    text = Outcome.strategy.of(comment) or without_prefix(comment.text)
    where = f"in {issue}" if issue else "in an earlier task"
    if lane is FACT:
        return {"text": text, "source": issue}
    if split := re.fullmatch(r"(?s)(.{8,}?),? (?:because|since|due to) (.+)", text):
        return {"text": split[1], "why": split[2]}
    happened = "Decided" if lane is DECISION else "It went wrong"
    return {"text": text, "why": Outcome.error.of(comment) or f"{happened} {where}."}


def promote(
    workspace: Workspace, comment: Entry, lane: Lane, given: Mapping[str, object], *, approve: bool
) -> Receipt:
    """Write a new entry that names the comment as its evidence. The comment stays as it is."""
    require("promote", comment)
    if lane not in _PROMOTED_TO:
        raise CuratorError("A comment is promoted to a decision, a fact or an anti-pattern.")
    values = drafted(comment, lane) | dict(given)
    link: Values = {"evidence": [comment.id]}
    return write(
        workspace,
        lane,
        values,
        scope=comment.scope,
        approve=approve,
        screened=True,
        verb="promote",
        kept=link,
    )
