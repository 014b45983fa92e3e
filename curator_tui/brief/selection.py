"""Choosing what goes into a brief: the reports of one piece of work, and what its reader lacks."""

import bisect
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from curator_tui.brief import decided
from curator_tui.brief.prompt import READING_ORDER, Brief, BriefPart, Kind, fitted
from curator_tui.brief.reader import CHAT, ReadersFiles
from curator_tui.brief.work import (
    TO_DO_KINDS,
    TRUNKS,
    Reports,
    agent_of,
    is_failure,
    last_agent,
    likeness,
    needs_work,
    writer_of,
)
from curator_tui.errors import CuratorError
from curator_tui.model import visibility
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import (
    AGENTS,
    KNOWLEDGE,
    LINK_KINDS,
    STANDING,
    THREAD_UPDATE,
    Comment,
    Note,
    Outcome,
    Pin,
    Thread,
)
from curator_tui.model.links import predecessors
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import clean_text, estimate_tokens, one_line, plural
from curator_tui.model.visibility import Visible
from curator_tui.recall import wording
from curator_tui.recall.recall import RecallRequest, always_told, for_prompt, recall
from curator_tui.recall.rendered import HandEdited
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.columns import LATEST
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

DEFAULT_BUDGET = 4_000
"""In tokens. A chat window's standing rules come on top of it."""
_MORE_ON_OFFER = 20
_MOST_LEARNED = 50
_MOST_NAMED = 5
_LIKE_ENOUGH = 2
_NEW_WORDING = "This is a new wording. Where your files differ, this holds."
_NEW_ITEMS = "This replaces the same part of the list or table in your files. The rest of it holds."
_ASKED = {"blocked": "Asked", "dispute": "Disputed", "assumption": "Assumed"}


class BriefRequest(NamedTuple):
    """What to write a brief on, and for whom."""

    task: str = ""
    thread: str | None = None
    issue: str | None = None
    branch: str | None = None
    reader: str | None = None
    budget: int | None = None
    context: Mapping[str, Any] = {}
    """More of recall's scope, such as a session or a test suite."""


def write_brief(workspace: Workspace, request: BriefRequest) -> Brief:
    writer = _BriefWriter(workspace, request)
    parts: dict[str, BriefPart] = {}
    for part in writer.parts():
        parts.setdefault(part.key, part)
    chosen = frozenset(parts)
    for part in writer.more_on_offer():
        parts.setdefault(part.key, part)
    ordered = sorted(parts.values(), key=lambda part: READING_ORDER.index(part.kind))
    standing = sum(
        estimate_tokens(f"{p.heading} {p.text}") for p in ordered if p.kind == "standing"
    )
    budget = DEFAULT_BUDGET + standing if request.budget is None else request.budget
    return fitted(Brief(ordered, chosen, frozenset(), writer.reader, budget))


class _BriefWriter:
    """Gathers the parts of one brief."""

    def __init__(self, workspace: Workspace, request: BriefRequest) -> None:
        self._workspace, self._request = workspace, request
        self._task = clean_text(request.task, "task")
        self._checkouts = checkouts = Checkouts(workspace)
        self._get = checkouts.get
        self._reports = reports = Reports(checkouts, request.issue)
        self._thread = self._find_thread(request.thread) if request.thread else None
        asked_for = self._find_reader(request.reader)
        self._work_ids = {f"issue:{request.issue}"} if request.issue else set()
        if self._thread:
            self._work_ids |= reports.work_ids_with(f"thread:{self._thread.id}")
        self._is_of_branch = not self._work_ids
        self._branch = request.branch or reports.branch_of(reports.at(self._work_ids))
        self._refuse_unknown_branch()
        on_branch = [entry for entry in reports.all if entry.branch == self._branch]
        self._writer: str | None = None
        """On a trunk, the one writer whose part of it this brief is about."""
        self._passed_over: set[str] = set()
        """On a trunk, the open work that the task is not about."""
        if self._is_of_branch:
            if self._branch in TRUNKS and asked_for in {writer_of(e) for e in on_branch}:
                self._writer = asked_for
            self._work_ids = self._work_ids_on_branch(on_branch)
        self._own = list(filter(self._belongs, reports.all))
        self.reader = asked_for or agent_of(workspace.agent) or last_agent(self._own)
        self._files = ReadersFiles(checkouts, self.reader, self._branch)
        self._has_rounds = len({self._round_of(entry) for entry in self._own}) > 1

    # Which work is meant, and who reads

    def _find_thread(self, typed: str) -> Entry:
        elsewhere = self._checkouts.changed_elsewhere.values
        found = self._workspace.find(typed, elsewhere)
        thread = self._get(found.id) or found
        if not isinstance(thread, Thread):
            return self._workspace.find_thread(typed)
        if thread.withheld:
            raise CuratorError("That thread is flagged, and waits for a person.")
        return thread

    def _find_reader(self, typed: str | None) -> str | None:
        if not typed:
            return None
        name = typed.strip().lower()
        if known := CHAT if name == CHAT else agent_of(name):
            return known
        if any(entry.actor == typed for entry in self._reports.all):
            return typed
        choices = ", ".join((*AGENTS, CHAT))
        raise CuratorError(f"Unknown reader '{one_line(typed, 40)}'. Choose from {choices}.")

    def _refuse_unknown_branch(self) -> None:
        name, reports = self._request.branch, self._reports
        named = {*(e.branch for e in reports.all), *(pin.target for pin in reports.pins)}
        if name and name not in self._checkouts.branches | named:
            raise CuratorError(f"There is no branch '{one_line(name, 80)}'. See `git branch`.")

    def _work_ids_on_branch(self, on_branch: Sequence[Entry]) -> set[str]:
        """The open threads and issues of the branch. On a trunk, a task picks among them."""
        reports = self._reports
        work_ids = {reports.work_id(e) for e in on_branch if self._writer in (None, writer_of(e))}
        if self._branch not in TRUNKS:
            return set(filter(None, work_ids))
        on_trunk = {
            work_id: own
            for work_id in filter(None, work_ids)
            if (own := reports.at([work_id])) and reports.branch_of(own) == self._branch
            if work_id not in reports.thread_of_issue and reports.is_open(work_id)
            if work_id.startswith("thread:") or self._is_recent(own[-1])
        }
        picked = set(on_trunk)
        if self._task:
            scores = {
                work_id: likeness(self._task, work_id, own) for work_id, own in on_trunk.items()
            }
            best = max([_LIKE_ENOUGH, *scores.values()])
            picked = {work_id for work_id, score in scores.items() if score == best}
        self._passed_over = set(on_trunk) - picked
        return {one for work_id in picked for one in reports.work_ids_with(work_id)}

    def _belongs(self, entry: Entry) -> bool:
        """Whether a report or a proposal is part of this work."""
        if work_id := self._reports.work_id(entry):
            return work_id in self._work_ids
        if entry.branch != self._branch or entry.is_imported:
            return False
        if self._branch not in TRUNKS:
            return True
        is_report = isinstance(entry, Note | Outcome)
        is_current = self._is_recent(entry) or needs_work(entry) or not is_report
        return self._is_of_branch and is_current and self._writer in (None, writer_of(entry))

    def _is_recent(self, entry: Entry) -> bool:
        """A trunk never ends, so what is settled there is told for this round and the last."""
        return self._round_of(entry) >= len(self._checkouts.round_ends)

    def _round_of(self, entry: Entry) -> int:
        return 1 + bisect.bisect_left(self._checkouts.round_ends, entry.created)

    @cached_property
    def _threads(self) -> list[Entry]:
        return [entry for entry in self._own if isinstance(entry, Thread)]

    def _served(self, entry: Entry) -> Visible | None:
        if self.reader == CHAT and entry.providers:
            return None
        return visibility.served(entry, self._get, self.reader, self._reports.is_closed)

    # The parts. Where two have one key, the first is kept.

    def parts(self) -> Iterator[BriefPart]:
        pins = list(self._pins())
        yield from pins
        answered = {key for part in pins if part.visible for key in part.visible.entry.evidence}
        pinned = {part.visible.content.id for part in pins if part.visible}
        rest = [*self._evidence(answered), *self._links(), *self._decisions()]
        rest += [*self._standing(), *self._background()]
        said = set()
        for part in rest:
            if part.key not in pinned and (words := (part.heading, part.text)) not in said:
                said.add(words)
                yield part
        if not (self._task or pins or rest):
            return
        yield BriefPart("task", "task", self._opening({part.kind for part in (*pins, *rest)}))
        if self.reader != CHAT and (closing := self._closing()):
            yield BriefPart("closing", "closing", wording.without_fence(closing))

    def _closing(self) -> str | None:
        """How to report, so that the next brief has it."""
        if len(self._threads) == 1 and self._threads[0].is_live:
            thread = self._threads[0].short_id
            progress, flag = f"thread add {thread}", f" --thread {thread}"
        elif self._request.issue:
            progress, flag = f"comment {shlex.quote(self._request.issue)}", ""
        else:
            return None
        return (
            f"Record progress with `curator {progress} TEXT`, what is left with"
            f" `curator note followup TEXT{flag}`, and a question with `curator note blocked"
            f" TEXT{flag}`."
        )

    def _opening(self, kinds: Collection[Kind]) -> str:
        issues = sorted(work_id for work_id in self._work_ids if work_id.startswith("issue:"))
        names = [f"thread {thread.short_id}" for thread in self._threads]
        names += [work_id.replace(":", " ", 1) for work_id in issues]
        if names[_MOST_NAMED + 1 :]:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
        where = f"branch `{self._branch}`" if self._branch else "this checkout"
        if self._files.folder != self._workspace.root and self.reader != CHAT:
            where += f", in the worktree `{self._files.folder}`"
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        what = f"{listed}, on {where}" if names else where
        if not self._task:
            plan = (
                "“Next” is what was last planned"
                if "next" in kinds
                else "The notes say what is done"
            )
            start = f"{plan}: check that against the code, and go on from there."
            said = [f"Continue the work on {what}.", start if self._own else ""]
        else:
            said = [f"This is work on {what}."] if names or self._branch not in TRUNKS else []
        if "answer" in kinds:
            said.append("Follow the reviewer's answers below.")
        if self._request.issue and not self._reports.at([f"issue:{self._request.issue}"]):
            said.append(f"Nothing is recorded on issue {self._request.issue} yet.")
        if self._thread and not self._thread.is_live:
            said.append(f"That thread is {self._thread.status}.")
        return wording.without_fence(f"{self._task}\n\n{' '.join(filter(None, said))}".strip())

    def _pins(self) -> Iterator[BriefPart]:
        """The answers to this work's questions, and the pins on its scopes."""
        signature = signature_of(self.reader)
        agents = [self.reader, signature and signature.actor]
        scopes = {*self._work_ids, f"branch:{self._branch}", *(f"agent:{a}" for a in agents if a)}
        scopes |= {f"session:{name}" for name in [self._request.context.get("session")] if name}
        for pin in self._reports.pins:
            note = self._reports.answered(pin)
            is_ours = pin.on in scopes
            if note and (self._belongs(note) or pin.kind == "branch"):
                is_ours = self._belongs(note) or (is_ours and not self._is_anothers(note))
            if not (is_ours and (visible := self._served(pin))):
                continue
            if note and pin.is_verified and (said := decided.exchange(pin)):
                verb = _ASKED.get(Note.kind.of(note), "Noted")
                if disputed := self._get(Note.about.of(note)):
                    verb += f" {disputed.lane} {disputed.short_id}"
                    verb += f" ({line})" if (line := self._files.line_of(disputed)) else ""
                text = wording.list_item(f"{verb}: “{said[0]}”\nAnswer: {said[1]}")
                yield BriefPart("answer", pin.id, text, visible)
            else:
                kind: Kind = "evidence" if wording.is_evidence(visible) else "pin"
                yield BriefPart(kind, pin.id, wording.bullet(visible), visible)

    def _is_anothers(self, note: Entry) -> bool:
        """Whether a note that does not belong to this work is known to belong to other work."""
        if self._is_of_branch and not (self._writer or (self._task and self._work_ids)):
            return False
        if self._reports.work_id(note):
            return True
        if self._writer:
            return writer_of(note) != self._writer
        ours = {agent_of(entry.actor) for entry in self._own} - {None}
        return bool(ours) and agent_of(note.actor) not in {*ours, None}

    def _evidence(self, answered: Collection[str]) -> Iterator[BriefPart]:
        writers = Counter(writer_of(e) for e in self._own if not isinstance(e, Thread))
        for entry in self._own:
            if entry.id in answered or not (kind := _kind_of(entry)):
                continue
            if not (visible := self._served(entry)):
                continue
            labels = [f"round {self._round_of(entry)}"] if self._has_rounds else []
            labels += [f"by {one_line(writer_of(entry), 40)}"] if len(writers) > 1 else []
            if len(self._threads) > 1 and (work_id := self._reports.work_id(entry)):
                labels.append(
                    f"thread {short(work_id[7:])}" if work_id.startswith("thread:") else ""
                )
            if kind == "goal":
                labels = labels[-1:] if len(self._threads) > 1 else []
            is_bare = kind != "progress" or Note.kind.of(entry) == THREAD_UPDATE
            is_bare = is_bare and Note.kind.of(entry) != "dispute"
            text = wording.report(visible, list(filter(None, labels)), kind_is_known=is_bare)
            yield BriefPart(kind, entry.id, text, visible)
            if handoff := wording.handoff(visible):
                yield BriefPart("handoff", f"handoff {entry.id}", handoff)

    def _links(self) -> Iterator[BriefPart]:
        """The other threads that this work is linked with, or else those open beside it."""
        threads = {e.id: e for e in self._reports.all if isinstance(e, Thread)}
        ours = {thread.id for thread in self._threads}
        for thread in threads.values():
            is_beside = not ours and f"thread:{thread.id}" in self._passed_over
            if is_beside and (visible := self._served(thread)):
                title = wording.summary(visible, kind_is_known=True)
                text = f"- Thread {thread.short_id} is open on this branch too: {title}"
                yield BriefPart("link", thread.id, text)
            for kind, target in thread.links:
                other = threads.get(target) if thread.id in ours else thread
                if other and (thread.id in ours) != (target in ours):
                    label = LINK_KINDS[kind][target in ours]
                    state = "still open" if other.is_live else "closed"
                    if visible := self._served(other):
                        title = wording.summary(visible, kind_is_known=True)
                        text = f"- {label} thread {other.short_id}, which is {state}: {title}"
                        yield BriefPart("link", f"{label} {other.id}", text)

    def _decisions(self) -> Iterator[BriefPart]:
        """What the reviewer decided that the reader cannot know, and what became of proposals."""
        round_before, this_round = ["", "", *self._checkouts.round_ends][-2:]
        by_agents = [entry for entry in self._own if agent_of(entry.actor)] or self._own
        # For work that has not begun, the round that was just closed is still news.
        worked = by_agents[-1].created if by_agents else round_before
        # An agent may go on writing during a review, and not see that review's verdicts.
        news_since = min(worked, this_round)
        began = min([news_since, *(entry.created for entry in self._own)])
        changes = self._checkouts.changes(decided.DECIDING, began, self._branch)
        when = {edit["entry"]: change.time for change in changes for edit in change.edits}
        rendered = []
        for verb, visible in decided.verdicts_in(changes, self._get):
            entry = visible.entry
            if not entry.is_live:
                if text := self._dropped(visible, is_news=when[entry.id] > news_since):
                    yield BriefPart("dropped", entry.id, wording.list_item(text))
                continue
            is_for_reader = entry.lane in STANDING or (
                entry.lane in KNOWLEDGE and self._belongs(entry)
            )
            if verb in ("dismiss", "snooze") or not (is_for_reader and self._served(entry)):
                continue
            if self._files.have(entry):
                rendered += [entry] if when[entry.id] > worked else []
                continue
            text = self._in_force(visible)
            if verb == "edit" and self._workspace.project.history.rendered_files(entry.id):
                is_part = visible.content.text != entry.text
                text += f"\n  {_NEW_ITEMS if is_part else _NEW_WORDING}"
            if when[entry.id] > worked:
                yield BriefPart("decided", entry.id, text, visible)
            elif self.reader != CHAT:
                yield BriefPart("background", entry.id, text, visible)
        if rendered and self._own:
            places = dict.fromkeys(filter(None, map(wording.heading_of, rendered)))
            under = f", under {', '.join(f'“{place}”' for place in places)}" if places else ""
            text = (
                f"- {plural(len(rendered), 'change')} to your instruction files{under}. Read them"
                " again if this conversation began before that."
            )
            yield BriefPart("decided", "rendered", wording.without_fence(text))

    def _dropped(self, visible: Visible, *, is_news: bool) -> str | None:
        """What the reader needs to know of an entry that was rejected or retired, if anything."""
        entry = visible.entry
        if entry.lane in KNOWLEDGE and not entry.is_placeholder and self._files.have(entry):
            is_gone = entry.status == "deprecated" or (entry.hand_edit and not entry.covered_by)
            text = f"Your files still have {self._as_loaded(entry)}, but it is retired."
            if is_gone:
                return decided.with_reason(text, visible)
        if entry.status != "rejected" or entry.is_placeholder or not self._belongs(entry):
            return None
        if decided.was_a_repeat(entry):
            is_told = is_news and entry.covered_by is not None
        else:
            # A reason rules something out for as long as the work goes on.
            is_told = is_news or entry.status_why is not None
        return decided.not_adopted(visible, self._get) if is_told else None

    def _in_force(self, visible: Visible) -> str:
        """An approved entry, and which passage of the reader's files it overrides."""
        old = next(filter(self._files.have, predecessors(visible.entry, self._get)), None)
        if old is None:
            return wording.bullet(visible)
        new = decided.new_part(visible, old)
        what = "the" if new is visible else "the matching item of the"
        return f"{wording.bullet(new)}\n  This replaces {what} {self._as_loaded(old)}."

    def _as_loaded(self, entry: Entry) -> str:
        """Where the reader's files have a retired entry. Its words are not repeated."""
        return decided.named(entry, self._files.line_of(entry))

    def _standing(self) -> Iterator[BriefPart]:
        """For a chat window, what an agent would have loaded from its files."""
        if self.reader != CHAT:
            return
        files, edited = set(self._files.in_every_prompt), HandEdited(self._workspace)
        rules = [
            visible
            for entry in self._workspace.entries(Slice(STANDING, ["active"]))
            if entry.shared or not files.isdisjoint(entry.files)
            if entry not in edited
            if (visible := self._served(self._get(entry.id) or entry))
        ]
        order = list(dict.fromkeys(["", *(wording.heading_of(rule.entry) for rule in rules)]))
        for rule in sorted(rules, key=lambda rule: order.index(wording.heading_of(rule.entry))):
            heading = wording.without_fence(wording.heading_of(rule.entry))
            text = wording.bullet(rule, headed=False)
            yield BriefPart("standing", rule.entry.id, text, rule, heading)
        for name, text in self._files.hand_written():
            heading = wording.without_fence(name)
            yield BriefPart("standing", name, wording.without_fence(text), heading=heading)

    @cached_property
    def _recall_request(self) -> RecallRequest:
        steps = [entry.text for entry in self._own if needs_work(entry)]
        about = self._task or " ".join([*(thread.text for thread in self._threads), *steps])
        agent = self.reader if self.reader in AGENTS else None
        return RecallRequest(about, agent=agent, top_k=_MORE_ON_OFFER, **self._request.context)

    def _background(self) -> Iterator[BriefPart]:
        """What this work has learned, and what else matches it strongly."""
        began = self._own[0].created if self._own else LATEST
        since = Slice(["fact", "heuristic"], between={"created": (began, LATEST)})
        # Some of the newest will be other branches', so more are read than are kept.
        not_imported = since._replace(having={"imported": [None]})
        learned = self._checkouts.entries(not_imported, newest=10 * _MOST_LEARNED)
        learned = [entry for entry in learned if entry.branch == self._branch][-_MOST_LEARNED:]
        # On a trunk, a fact that belongs to no thread or issue may be anybody's.
        found = [e for e in learned if self._reports.work_id(e) or e.branch not in TRUNKS]
        found = list(filter(self._belongs, found))
        workspace, request = self._workspace, self._recall_request
        if request.task:
            picks = for_prompt(workspace, request, lambda entry: not self._files.have(entry))
        else:
            picks = always_told(workspace, request)
        if request.product or request.suite or request.test:
            picks += [p for p in recall(workspace, request).picks if p.entry.lane == "observation"]
        matches = [pick.entry for pick in picks if not self._is_other_work(pick.entry)]
        return self._as_background([*found, *matches])

    def _is_other_work(self, entry: Entry) -> bool:
        """Whether a report that matches by its words has a brief of its own to go into."""
        work_id = self._reports.work_id(entry) if isinstance(entry, Comment | Outcome) else None
        is_asked_for = self._task and self._is_of_branch
        return bool(work_id and not is_asked_for and self._reports.is_open(work_id))

    def more_on_offer(self) -> Iterator[BriefPart]:
        """Weaker matches, which a person may tick in."""
        request = self._recall_request
        found = recall(self._workspace, request).entries if request.task else []
        return self._as_background(found)

    def _as_background(self, entries: Sequence[Entry]) -> Iterator[BriefPart]:
        for entry in (self._get(entry.id) or entry for entry in entries):
            visible = None if isinstance(entry, Pin) else self._served(entry)
            if visible and not (self._files.have(entry) or self._files.have_a_copy_of(entry)):
                kind: Kind = "related" if wording.is_evidence(visible) else "background"
                yield BriefPart(kind, entry.id, self._in_force(visible), visible)


def _kind_of(report: Entry) -> Kind | None:
    """Where a report goes. A question or a follow-up that is closed or put off goes nowhere."""
    kind = Note.kind.of(report)
    if isinstance(report, Thread):
        return "goal"
    if isinstance(report, Note) and kind in TO_DO_KINDS:
        return None if not needs_work(report) else "next" if kind == "followup" else "waiting"
    return "failed" if is_failure(report) else "progress"
