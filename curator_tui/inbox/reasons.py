"""An inbox item, and the sentence that says why it is there."""

from typing import NamedTuple

from curator_tui.checks.findings import Finding, Fix, passage_of
from curator_tui.model import times, visibility
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import BranchValue, Entry, short
from curator_tui.model.guard import guard_of, value_in_words
from curator_tui.model.harvested import harvested
from curator_tui.model.lanes import Comment, Heuristic, Note, Outcome
from curator_tui.model.links import Lookup
from curator_tui.model.strings import one_line, plural
from curator_tui.model.visibility import Visible
from curator_tui.recall.wording import as_json
from curator_tui.review.comments import FLAGGED, with_prefix_fixed
from curator_tui.review.describe import PROBLEM_TITLES, author
from curator_tui.review.guards import rule_of
from curator_tui.text.injection import find_injection


class InboxItem(NamedTuple):
    """An entry that waits for a person, and why."""

    reason: str
    entry: Entry
    detail: str
    """Why it is here, as a sentence."""
    related: tuple[str, ...] = ()
    finding: Finding | None = None
    correction: Entry | None = None
    """A correction that names this proposal."""
    routine: str = ""
    """The part of `detail` that a reader who sees the entry's kind and author does not need."""

    @property
    def is_private(self) -> bool:
        """Whether it tells of a private or global entry, as a finding on a shared one may."""
        return self.entry.scope != "project" or bool(self.finding and self.finding.is_private)

    def to_dict(self) -> dict[str, object]:
        entry = self.entry
        return {
            "reason": self.reason,
            "id": entry.id,
            "related": list(self.related),
            "detail": self.detail,
            "lane": entry.lane,
            "text": entry.text,
            "branch": entry.branch,
        }

    def for_agents(self, lookup: Lookup) -> dict[str, object]:
        """The same, without the words that no agent may see."""
        visible = self.visible(lookup)
        # The sentence on a disagreement quotes each branch, and only one side has been screened.
        if visible is None or find_injection(self.detail):
            quotes_it = (
                self.entry.disagreements
                or self.finding
                or self.reason in ("failed", "harvested", "correction", "guard")
            )
            hidden = self.to_dict() | ({"detail": "It waits for a person."} if quotes_it else {})
            return hidden | {"text": None}
        worded = as_json(visible)
        return self.to_dict() | {key: worded[key] for key in ("text", "wording") if key in worded}

    def visible(self, lookup: Lookup) -> Visible | None:
        is_unsafe = self.reason in ("injection", "secret")
        return None if is_unsafe else visibility.on_request(self.entry, lookup)


_NOTES = {
    "blocked": "{} is blocked until someone answers.",
    "dispute": "{} disagrees with an instruction.",
    "surprise": "{} found something unexpected.",
    "assumption": "{} went ahead on an assumption.",
    "learned": "{} learned something that may be worth keeping.",
    "followup": "{} deferred this work.",
    "done": "{} finished this.",
}


_CONFLICTS = {
    "reword": "The other side has “{}”. Approve the wording to keep, or reject the one to drop.",
    "delete": "The other side reworded it to “{}”. Approve to delete that, or reject to keep it.",
    "add": "The other side retired “{}”. Approve to keep the new words, or reject to drop them.",
}


def for_note(note: Entry) -> InboxItem:
    kind, thread = Note.kind.of(note), Note.thread.of(note)
    detail = _NOTES.get(kind, "{} noted this.").format(author(note))
    routine = "" if kind in ("blocked", "dispute") else detail
    if (about := Note.about.of(note)) and kind == "dispute":
        detail = f"{author(note)} disagrees with {short(about)}."
    return InboxItem(kind, note, detail, tuple(filter(None, (thread, about))), routine=routine)


def for_hand_edit(entry: Entry) -> InboxItem:
    if entry.rival:
        return for_proposal(entry)
    old, file = entry.removes or entry.supersedes, entry.edited_file
    done = "Deleted from" if entry.removes else "Edited in" if old else "Added to"
    done = "Changed in" if entry.is_placeholder and not old else done
    has_section = entry.edited_section and entry.edit_kind != "move"
    detail = f"{done} {file} by hand" + (f", under “{entry.edited_section}”" if has_section else "")
    if commit := entry.hand_edit.get("commit"):
        detail += f", by {entry.actor} in commit {str(commit)[:7]}"
    if other := entry.hand_edit.get("conflict"):
        sentence = _CONFLICTS.get(entry.edit_kind or "", _CONFLICTS["reword"])
        detail = f"Conflict. {detail}. {sentence.format(one_line(str(other), 300))}"
    else:
        detail += ". Approve keeps it; reject undoes it."
    if entry.flagged:
        detail += f" It {entry.flagged}."
    return InboxItem("proposed", entry, detail, (old,) if old else ())


def for_proposal(entry: Entry) -> InboxItem:
    old = entry.removes or entry.supersedes
    if entry.edited_file and not entry.rival:
        return for_hand_edit(entry)
    if entry.removes:
        detail = f"{entry.why or ''} Approve retires it here too; reject keeps it.".strip()
        return InboxItem("proposed", entry, detail, (entry.removes,))
    if Outcome.task_type.of(entry) and entry.evidence:
        detail = f"Formed from {plural(len(entry.evidence), 'outcome')} of one kind of task."
        return InboxItem("proposed", entry, detail, tuple(entry.evidence))
    if entry.rival:
        detail = (
            f"Conflict. Another branch reworded the same entry, and its {short(entry.rival)} is in"
            f" force. Reject this one, or take it: `curator supersede {short(entry.rival)} --with"
            f" {entry.short_id}`."
        )
        return InboxItem("proposed", entry, detail, (old or entry.rival, entry.rival))
    if old:
        detail = (
            f"Proposed by {author(entry)} to replace {short(old)}. Nothing changes until approval."
        )
    else:
        detail = f"Proposed by {author(entry)}. No agent sees it until it is approved or pinned."
    return InboxItem("proposed", entry, detail, (old,) if old else (), routine=detail)


def for_correction(entry: Entry) -> InboxItem:
    correction = correction_of(entry) or Correction()
    problem = PROBLEM_TITLES.get(correction.problem, correction.problem)
    detail = f"{correction.where}. {problem}. {entry.why or ''}".strip()
    return InboxItem("correction", entry, detail, entry.evidence)


def doubted(item: InboxItem, correction: Entry) -> InboxItem:
    """The item of a proposal that an audit's finding names."""
    found = correction_of(correction) or Correction()
    says = {"duplicate": "repeats", "conflict": "conflicts with"}.get(found.problem)
    if says:
        cited = (one.text for one in found.citations if one.entry != item.entry.id)
        other = next(filter(None, cited), "") if found.entry == item.entry.id else found.old
        says = f"it {says} " + (f"“{one_line(other, 120)}”" if other else "another passage")
    elif found.entry == item.entry.id:
        says = "it is filler" if found.problem == "filler" else "it is not true"
    else:
        return item
    detail = f"An audit says that {says} ({correction.short_id}). {item.detail}"
    return item._replace(
        detail=detail, related=(*item.related, correction.id), correction=correction
    )


def for_harvest(entry: Entry) -> InboxItem:
    found = harvested(entry)
    related = tuple(filter(None, (found.replaces, found.repeats))) if found else ()
    return InboxItem("harvested", entry, found.summary if found else "", related)


def for_guard(lookup: Lookup, entry: Entry) -> InboxItem:
    """For an offer of a guard, or a rule that was reworded since it got one."""
    if (rule := rule_of(entry, lookup)) is None:
        detail = (
            f"It was reworded. Does its guard still fit? {guard_of(entry)}."
            " Approve says that it does. If not, change the guard or lift it."
        )
        return InboxItem("guard", entry, detail)
    said = f"For the rule “{one_line(rule.text, 200)}”. {entry.why or ''}".strip()
    return InboxItem("guard", entry, f"{said} Nothing changes until approval.", (rule.id,))


def for_divergence(entry: Entry) -> InboxItem:
    def quoted(name: str, side: BranchValue) -> str:
        return f"“{one_line(value_in_words(name, side.value or None), 300)}” ({side.actor})"

    found = entry.disagreements.items()
    if entry.lost_approval:
        both = (
            f"Its {name} was approved as {quoted(name, s[0])}, but is now {quoted(name, s[-1])}."
            for name, s in found
        )
        return InboxItem("diverged", entry, " ".join(both))
    sides = "; ".join(f"{name}: {' or '.join(quoted(name, one) for one in s)}" for name, s in found)
    return InboxItem("diverged", entry, f"Conflict. Two branches disagree on {sides}.")


def for_agent_verdict(entry: Entry) -> InboxItem:
    change, verb, actor = entry.agent_verdict or ("", "", "")
    detail = (
        f"{actor} ran {verb}, and it is now {entry.status}. Confirm that, or take it back with"
        f" `curator undo {short(change)}`."
    )
    return InboxItem("agent-verdict", entry, detail)


def for_failure(outcome: Entry) -> InboxItem:
    error, agent = Outcome.error.of(outcome), Outcome.agent.of(outcome)
    cause = f": {one_line(error).rstrip('.')}" if error else ""
    detail = f"{agent or outcome.actor} failed at this{cause}."
    return InboxItem("failed", outcome, detail, routine=detail)


def for_stale_thread(thread: Entry, last_activity: str) -> InboxItem:
    days = int(times.days_since(last_activity))
    return InboxItem(
        "stale-thread", thread, f"Nothing has happened here for {plural(days, 'day')}."
    )


def for_unverified(entry: Entry) -> InboxItem:
    detail = f"Recorded by {author(entry)}. It is labelled unverified until it is approved."
    related = tuple(filter(None, [entry.supersedes]))
    return InboxItem("unverified", entry, detail, related, routine=detail)


def for_injection(entry: Entry) -> InboxItem:
    return InboxItem(
        "injection", entry, f"It {entry.flagged}. No agent sees it unless it is approved."
    )


def for_weak(heuristic: Entry) -> InboxItem:
    confidence = Heuristic.confidence.of(heuristic)
    detail = f"Its confidence is down to {confidence:.2f}, so it is no longer served."
    return InboxItem("low-confidence", heuristic, detail, tuple(heuristic.evidence))


def for_misspelt(comment: Entry) -> InboxItem:
    detail = f"{Comment.flag.of(comment)} It is kept as it was written."
    text = with_prefix_fixed(comment.text)
    finding = Finding(
        FLAGGED, passage_of(comment), detail, fix=Fix("correct it", text) if text else None
    )
    return InboxItem("flagged-comment", comment, detail, finding=finding)


def for_elsewhere(entry: Entry) -> InboxItem:
    if entry.is_active:
        item = for_note(entry)
    elif entry.is_correction:
        item = for_correction(entry)
    elif entry.is_guard_offer:
        item = InboxItem("guard", entry, entry.why or "")
    elif entry.flagged:
        item = for_injection(entry)
    else:
        item = for_proposal(entry) if entry.lane_info.standing else for_unverified(entry)
    return item._replace(
        detail=f"{item.detail} It is not in this checkout; a verdict brings it in."
    )
