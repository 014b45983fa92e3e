"""Writing a brief: the task, and the pins and reports of its work. `guidance.py` adds the rest."""

import shlex
from collections.abc import Collection, Iterator

from curator_tui.brief import decided, guidance
from curator_tui.brief.assignment import Assignment, BriefRequest
from curator_tui.brief.prompt import READING_ORDER, Brief, BriefPart, Kind, fitted
from curator_tui.brief.reader import CHAT
from curator_tui.brief.work import TO_DO_KINDS, is_failure, needs_work, writer_of
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import LINK_KINDS, THREAD_UPDATE, Note, Pin, Thread
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import estimate_tokens, one_line
from curator_tui.recall import wording
from curator_tui.store.workspace import Workspace

DEFAULT_BUDGET = 4_000
"""In tokens. A chat window's standing rules come on top of it."""
_MOST_NAMED = 5
_ASKED = {"blocked": "Asked", "dispute": "Disputed", "assumption": "Assumed"}


def write_brief(workspace: Workspace, request: BriefRequest) -> Brief:
    work = Assignment(workspace, request)
    # Where two parts have one key, the first is kept.
    parts: dict[str, BriefPart] = {}
    for part in _chosen_parts(work):
        parts.setdefault(part.key, part)
    chosen = frozenset(parts)
    for part in guidance.weaker_matches(work):
        parts.setdefault(part.key, part)
    ordered = sorted(parts.values(), key=lambda part: READING_ORDER.index(part.kind))
    standing = sum(
        estimate_tokens(f"{p.heading} {p.text}") for p in ordered if p.kind == "standing"
    )
    budget = DEFAULT_BUDGET + standing if request.budget is None else request.budget
    return fitted(Brief(ordered, chosen, frozenset(), work.reader, budget))


def _chosen_parts(work: Assignment) -> Iterator[BriefPart]:
    """The parts that are in unless the budget cuts them. No words stand twice."""
    pins = list(_pins(work))
    answered = {key for part in pins if part.visible for key in part.visible.entry.evidence}
    pinned = {part.visible.content.id for part in pins if part.visible}
    rest = [
        *_reports(work, leaving_out=answered),
        *_other_threads(work),
        *guidance.verdicts(work),
        *guidance.standing_rules(work),
        *guidance.background(work),
    ]
    if not (work.task or pins or rest):
        return
    yield from pins
    said = set()
    for part in rest:
        if part.key not in pinned and (words := (part.heading, part.text)) not in said:
            said.add(words)
            yield part
    yield BriefPart("task", "task", wording.without_fence(_task(work)))
    if work.reader != CHAT and (closing := _how_to_report(work)):
        yield BriefPart("closing", "closing", wording.without_fence(closing))


# The first and the last words


def _task(work: Assignment) -> str:
    """The task as it was given, and which work this is."""
    named, issue = _name(work), work.request.issue
    is_closed = not (work.is_of_branch or any(map(work.reports.is_open, work.work_ids)))
    said = []
    if is_closed:
        said.append(f"This is the record of {named}. That work is closed.")
    elif not work.task:
        said.append(f"Continue the work on {named}.")
        if work.own:
            said.append("Check what was reported against the code, and go on from there.")
    elif work.work_ids or not work.is_on_trunk:
        said.append(f"This is work on {named}.")
    if issue and not work.reports.at([f"issue:{issue}"]):
        said.append(f"Nothing is recorded on issue {issue} yet.")
    return f"{work.task}\n\n{' '.join(said)}".strip()


def _name(work: Assignment) -> str:
    """Such as "thread 5cf959cc and issue FB-7, on branch `main`"."""
    names = [f"thread {t.short_id}" for t in work.threads if t.is_live or t == work.thread]
    names += sorted(one.replace(":", " ", 1) for one in work.work_ids if one.startswith("issue:"))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
    where = f"branch `{work.branch}`" if work.branch else "this checkout"
    if work.files.folder != work.workspace.root and work.reader != CHAT:
        where += f", in the worktree `{work.files.folder}`"
    listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return f"{listed}, on {where}" if names else where


def _how_to_report(work: Assignment) -> str | None:
    """The commands that record progress so that the next brief has it."""
    if len(work.threads) == 1 and work.threads[0].is_live:
        thread = work.threads[0].short_id
        progress, flag = f"thread add {thread}", f" --thread {thread}"
    elif work.request.issue:
        progress, flag = f"comment {shlex.quote(work.request.issue)}", ""
    else:
        return None
    return (
        f"Record progress with `curator {progress} TEXT`, what is left with"
        f" `curator note followup TEXT{flag}`, and a question with `curator note blocked"
        f" TEXT{flag}`."
    )


# Answers and pins


def _pins(work: Assignment) -> Iterator[BriefPart]:
    """The answers to this work's questions, and the pins on its scopes."""
    scopes = _pin_scopes(work)
    for pin in work.reports.pins:
        note = work.reports.answered(pin)
        if not (_is_for_work(work, pin, note, scopes) and (visible := work.served(pin))):
            continue
        if note and pin.is_verified and (said := decided.exchange(pin)):
            yield BriefPart("answer", pin.id, _answer(work, note, *said), visible)
        else:
            kind: Kind = "evidence" if wording.is_evidence(visible) else "pin"
            yield BriefPart(kind, pin.id, wording.bullet(visible), visible)


def _pin_scopes(work: Assignment) -> set[str]:
    signature = signature_of(work.reader)
    agents = filter(None, [work.reader, signature and signature.actor])
    scopes = {*work.work_ids, f"branch:{work.branch}", *(f"agent:{name}" for name in agents)}
    if session := work.request.context.get("session"):
        scopes.add(f"session:{session}")
    return scopes


def _is_for_work(work: Assignment, pin: Pin, note: Entry | None, scopes: Collection[str]) -> bool:
    """An answer goes with its `note`, as it is pinned to a branch that other work may share."""
    if note and work.includes(note):
        return True
    if note and pin.kind == "branch" and work.is_of_other_work(note):
        return False
    return pin.on in scopes


def _answer(work: Assignment, note: Entry, question: str, answer: str) -> str:
    label = _ASKED.get(Note.kind.of(note), "Noted")
    if disputed := work.checkouts.get(Note.about.of(note)):
        label += f" {disputed.lane} {disputed.short_id}"
        if line := work.files.line_of(disputed):
            label += f" ({line})"
    return wording.list_item(f"{label}: “{question}”\nAnswer: {answer}")


# Where the work stands


def _reports(work: Assignment, leaving_out: Collection[str]) -> Iterator[BriefPart]:
    """Each is labelled with its round, its writer and its thread, where the work has several."""
    rounds = set(map(work.round_of, work.own))
    writers = {writer_of(entry) for entry in work.own if not isinstance(entry, Thread)}
    for entry in work.own:
        kind = _kind_of(entry)
        if entry.id in leaving_out or not kind or not (visible := work.served(entry)):
            continue
        labels = []
        if len(rounds) > 1 and kind != "goal":
            labels.append(f"round {work.round_of(entry)}")
        if len(writers) > 1 and kind != "goal":
            labels.append(f"by {one_line(writer_of(entry), 40)}")
        work_id = work.reports.work_id(entry) or ""
        if len(work.threads) > 1 and work_id.startswith("thread:"):
            labels.append(f"thread {short(work_id.removeprefix('thread:'))}")
        # A report says what kind it is only where the label above it does not.
        note_kind = Note.kind.of(entry)
        says_kind = note_kind == "dispute" or (kind == "progress" and note_kind != THREAD_UPDATE)
        text = wording.report(visible, labels, kind_is_known=not says_kind)
        yield BriefPart(kind, entry.id, text, visible)
        if handoff := wording.handoff(visible):
            yield BriefPart("handoff", f"handoff {entry.id}", handoff)


def _kind_of(report: Entry) -> Kind | None:
    """Where a report goes. A question or a follow-up that is closed or put off goes nowhere."""
    if isinstance(report, Thread):
        return "goal"
    if isinstance(report, Note) and report.kind in TO_DO_KINDS:
        if not needs_work(report):
            return None
        return "next" if report.kind == "followup" else "waiting"
    return "failed" if is_failure(report) else "progress"


def _other_threads(work: Assignment) -> Iterator[BriefPart]:
    """The threads that this work is linked with, or else those that are open beside it."""
    threads = {entry.id: entry for entry in work.reports.all if isinstance(entry, Thread)}
    ours = {thread.id for thread in work.threads}
    for thread in threads.values():
        is_beside = not ours and f"thread:{thread.id}" in work.passed_over
        if is_beside and (title := _title(work, thread)):
            text = f"- Thread {thread.short_id} is open on this branch too: {title}"
            yield BriefPart("link", thread.id, text)
        for kind, target in thread.links:
            if (thread.id in ours) == (target in ours):
                continue
            forwards, backwards = LINK_KINDS[kind]
            label, other = (
                (backwards, thread) if target in ours else (forwards, threads.get(target))
            )
            if other and (title := _title(work, other)):
                state = "still open" if other.is_live else "closed"
                text = f"- {label} thread {other.short_id}, which is {state}: {title}"
                yield BriefPart("link", f"{label} {other.id}", text)


def _title(work: Assignment, thread: Entry) -> str | None:
    visible = work.served(thread)
    return wording.summary(visible, kind_is_known=True) if visible else None
