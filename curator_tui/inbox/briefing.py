"""Choosing what goes into a brief: the reports of one piece of work, and what its reader lacks."""

import bisect
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import text_or_nothing
from curator_tui.inbox import decided
from curator_tui.inbox.brief import READING_ORDER, Brief, BriefPart, Kind, fitted
from curator_tui.inbox.work import (
    TRUNKS,
    Reports,
    agent_of,
    is_failure,
    last_agent,
    needs_work,
    telling_words,
)
from curator_tui.instructions.agents.loader import Loads, loads
from curator_tui.instructions.agents.registry import agent_named, targets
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
from curator_tui.model.signatures import signature_of
from curator_tui.model.strings import (
    clean_text,
    estimate_tokens,
    fingerprint,
    one_line,
    plural,
)
from curator_tui.model.visibility import Visible
from curator_tui.recall import wording
from curator_tui.recall.recall import RecallRequest, always_told, for_prompt, recall
from curator_tui.recall.rendered import AlreadyLoaded, HandEdited
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.columns import LATEST
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.document import BEGIN, END
from curator_tui.text.prose import fenced_lines

CHAT = "chat"
DEFAULT_BUDGET = 4_000
"""In tokens. A chat window's standing rules come on top of it."""
_MORE_ON_OFFER = 20
_MOST_LEARNED = 50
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
        self._homes = {f"issue:{request.issue}"} if request.issue else set()
        if self._thread:
            self._homes |= reports.homes_with(f"thread:{self._thread.id}")
        self._is_of_branch = not self._homes
        self._branch = request.branch or reports.branch_of(reports.at(self._homes))
        self._refuse_unknown_branch()
        on_branch = [entry for entry in reports.all if entry.branch == self._branch]
        self._writer: str | None = None
        """On a trunk, the one writer whose part of it this brief is about."""
        if self._is_of_branch:
            if self._branch in TRUNKS and asked_for in {_writer_of(e) for e in on_branch}:
                self._writer = asked_for
            self._homes = self._homes_on_branch(on_branch)
        self._own = list(filter(self._belongs, reports.all))
        self.reader = asked_for or agent_of(workspace.agent) or last_agent(self._own)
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

    def _homes_on_branch(self, on_branch: Sequence[Entry]) -> set[str]:
        """The open threads and issues of the branch. On a trunk, a task picks among them."""
        reports = self._reports
        homes = {reports.home(e) for e in on_branch if self._writer in (None, _writer_of(e))}
        if self._branch not in TRUNKS:
            return set(filter(None, homes))
        open_threads = {
            home: thread
            for thread in reports.all
            if isinstance(thread, Thread) and thread.is_live
            if (home := f"thread:{thread.id}") in homes
            if reports.branch_of(reports.at([home])) == self._branch
        }
        if self._task:
            wanted = telling_words(self._task)
            shared = {
                home: 2 * len(wanted & telling_words(thread.text))
                + len(wanted & telling_words(" ".join(e.text for e in reports.at([home]))))
                for home, thread in open_threads.items()
            }
            best = max([2, *shared.values()])
            open_threads = {home: t for home, t in open_threads.items() if shared[home] == best}
        return {one for home in open_threads for one in reports.homes_with(home)}

    def _belongs(self, entry: Entry) -> bool:
        """Whether a report or a proposal is part of this work."""
        if home := self._reports.home(entry):
            return home in self._homes
        if entry.branch != self._branch or entry.is_imported:
            return False
        if self._branch not in TRUNKS:
            return True
        # A trunk never ends, so what is settled there is told for two rounds only.
        is_recent = self._round_of(entry) >= len(self._checkouts.round_ends)
        is_current = is_recent or needs_work(entry) or not isinstance(entry, Note | Outcome)
        return self._is_of_branch and is_current and self._writer in (None, _writer_of(entry))

    def _round_of(self, entry: Entry) -> int:
        return 1 + bisect.bisect_left(self._checkouts.round_ends, entry.created)

    @cached_property
    def _threads(self) -> list[Entry]:
        return [entry for entry in self._own if isinstance(entry, Thread)]

    @cached_property
    def _folder(self) -> Path:
        """The checkout in which the reader will work."""
        is_here = self._branch in (None, self._workspace.branch)
        found = None if is_here else self._checkouts.folders.get(self._branch)
        return found or self._workspace.root

    @cached_property
    def _loads(self) -> list[Loads]:
        """What the reader loads. If it is not known, what each agent with any files here does."""
        workspace, folder = self._workspace, self._folder
        is_known = self.reader in AGENTS
        agents = [agent_named(self.reader or "")] if is_known else targets(workspace.project.config)
        start = workspace.start if folder == workspace.root else folder
        found = [loads(agent, folder, start, host=self.reader != CHAT) for agent in agents]
        if self._branch != workspace.branch and self._branch not in self._checkouts.folders:
            names = {f.path for one in found for f in one.files if (folder / f.path).is_file()}
            on_branch = {
                (folder / name).resolve(): git.run(folder, "show", f"{self._branch}:./{name}")
                for name in names
                if not (folder / name).is_symlink() and self._branch in self._checkouts.branches
            }
            found = [loads(agent, folder, start, planned=on_branch) for agent in agents]
        return [one for one in found if one.files]

    @cached_property
    def _loaded(self) -> list[AlreadyLoaded]:
        found = [] if self.reader == CHAT else self._loads
        return [AlreadyLoaded(one.agent, self._workspace, report=one) for one in found]

    def _is_loaded(self, entry: Entry) -> bool:
        have_it = [one.in_instructions(entry) or one.in_memory(entry) for one in self._loaded]
        return bool(have_it) and all(have_it)

    def _is_nearly_loaded(self, entry: Entry) -> bool:
        """Whether it is an adopted passage of which the reader's files have a close copy."""
        if not entry.positions or self.reader == CHAT:
            return False
        runs = _word_runs(entry.text)
        return bool(self._loaded_runs) and all(
            2 * len(runs & loaded) > len(runs) for loaded in self._loaded_runs
        )

    @cached_property
    def _loaded_runs(self) -> list[set[tuple[str, ...]]]:
        return [_word_runs("\n".join(file.text for file in one.files)) for one in self._loads]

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
        yield BriefPart(
            "task", "task", self._opening(has_steps=any(p.kind == "next" for p in rest))
        )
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

    def _opening(self, *, has_steps: bool) -> str:
        issues = sorted(home for home in self._homes if home.startswith("issue:"))
        names = [f"thread {thread.short_id}" for thread in self._threads]
        names += [home.replace(":", " ", 1) for home in issues]
        where = f"branch `{self._branch}`" if self._branch else "this checkout"
        if self._folder != self._workspace.root and self.reader != CHAT:
            where += f", in the worktree `{self._folder}`"
        what = f"{' and '.join(names)}, on {where}" if names else where
        if self._task:
            is_plain = not names and self._branch in TRUNKS
            text = self._task if is_plain else f"{self._task}\n\nThis is work on {what}."
        else:
            start = "the steps under “Next”" if has_steps else "what the notes leave undone"
            text = f"Continue the work on {what}." + (f" Go on with {start}." if self._own else "")
        if self._request.issue and not self._reports.at([f"issue:{self._request.issue}"]):
            text += f" Nothing is recorded on issue {self._request.issue} yet."
        if self._thread and not self._thread.is_live:
            text += f" That thread is {self._thread.status}."
        return wording.without_fence(text)

    def _pins(self) -> Iterator[BriefPart]:
        """The answers to this work's questions, and the pins on its scopes."""
        signature = signature_of(self.reader)
        agents = [self.reader, signature and signature.actor]
        scopes = {*self._homes, f"branch:{self._branch}", *(f"agent:{a}" for a in agents if a)}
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
                    verb += f" ({line})" if (line := self._line_of(disputed)) else ""
                text = wording.list_item(f"{verb}: “{said[0]}”\nAnswer: {said[1]}")
                yield BriefPart("answer", pin.id, text, visible)
            else:
                kind: Kind = "evidence" if wording.is_evidence(visible) else "pin"
                yield BriefPart(kind, pin.id, wording.bullet(visible), visible)

    def _is_anothers(self, note: Entry) -> bool:
        """Whether a note that does not belong to this work is known to belong to other work."""
        if self._reports.home(note):
            return True
        if self._writer:
            return _writer_of(note) != self._writer
        ours = {agent_of(entry.actor) for entry in self._own} - {None}
        return bool(ours) and agent_of(note.actor) not in {*ours, None}

    def _evidence(self, answered: Collection[str]) -> Iterator[BriefPart]:
        writers = Counter(_writer_of(e) for e in self._own if not isinstance(e, Thread))
        for entry in self._own:
            if entry.id in answered or not (kind := _kind_of(entry)):
                continue
            if not (visible := self._served(entry)):
                continue
            labels = [f"round {self._round_of(entry)}"] if self._has_rounds else []
            labels += [f"by {one_line(_writer_of(entry), 40)}"] if len(writers) > 1 else []
            if len(self._threads) > 1 and (home := self._reports.home(entry)):
                labels.append(f"thread {short(home[7:])}" if home.startswith("thread:") else "")
            if kind == "goal":
                labels = labels[-1:] if len(self._threads) > 1 else []
            is_bare = kind != "progress" or Note.kind.of(entry) == THREAD_UPDATE
            is_bare = is_bare and Note.kind.of(entry) != "dispute"
            text = wording.report(visible, list(filter(None, labels)), kind_is_known=is_bare)
            yield BriefPart(kind, entry.id, text, visible)
            if handoff := wording.handoff(visible):
                yield BriefPart("handoff", f"handoff {entry.id}", handoff)

    def _links(self) -> Iterator[BriefPart]:
        """The other threads that this work's threads link to, and those that link to them."""
        threads = {e.id: e for e in self._reports.all if isinstance(e, Thread)}
        ours = {thread.id for thread in self._threads}
        for thread in threads.values():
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
            if self._is_loaded(entry):
                rendered += [entry] if when[entry.id] > worked else []
                continue
            text = self._in_force(visible)
            if verb == "edit" and self._workspace.project.history.rendered_files(entry.id):
                text += "\n  This is a new wording. Where your files differ, this holds."
            if when[entry.id] > worked:
                yield BriefPart("decided", entry.id, text, visible)
            elif self.reader != CHAT:
                yield BriefPart("background", entry.id, text, visible)
        if rendered:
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
        if entry.lane in KNOWLEDGE and not entry.is_placeholder and self._is_loaded(entry):
            is_gone = entry.status == "deprecated" or (entry.hand_edit and not entry.covered_by)
            text = f"Your files still have {self._as_loaded(entry)}, but it is retired."
            if is_gone:
                return decided.with_reason(text, visible)
        if entry.status != "rejected" or entry.is_placeholder or not self._belongs(entry):
            return None
        # A reason rules something out for as long as the work goes on.
        is_lasting = entry.status_why and not decided.was_a_repeat(entry)
        if decided.was_a_repeat(entry) and not entry.covered_by:
            return None
        return decided.not_adopted(visible, self._get) if is_news or is_lasting else None

    def _in_force(self, visible: Visible) -> str:
        """An approved entry, and which passage of the reader's files it overrides."""
        old = self._get(visible.entry.supersedes)
        if not (old and self._is_loaded(old)):
            return wording.bullet(visible)
        new = decided.new_part(visible, self._get)
        what = "the" if new is visible else "the matching item of the"
        return f"{wording.bullet(new)}\n  This replaces {what} {self._as_loaded(old)}."

    def _as_loaded(self, entry: Entry) -> str:
        """Where the reader's files have a retired entry. Its words are not repeated."""
        return decided.named(entry, self._line_of(entry))

    def _line_of(self, entry: Entry) -> str:
        """The FILE:LINE at which the reader loads an entry. Empty if it is not found."""
        first_line = entry.text.partition("\n")[0].strip()
        places = (
            f"{file.path}:{number}"
            for one in self._loads
            for file in one.files
            for number, line in enumerate(text_or_nothing(self._folder / file.path).split("\n"), 1)
            if line.rstrip().endswith(first_line)
        )
        return next(places, "") if self._is_loaded(entry) else ""

    def _standing(self) -> Iterator[BriefPart]:
        """For a chat window, what an agent would have loaded from its files."""
        if self.reader != CHAT:
            return
        files = {file.path: file for one in self._loads for file in one.at_start}
        edited, seen = HandEdited(self._workspace), set()
        rules = [
            visible
            for entry in self._workspace.entries(Slice(STANDING, ["active"]))
            if entry.shared or not files.keys().isdisjoint(entry.files)
            if entry not in edited
            if (visible := self._served(self._get(entry.id) or entry))
        ]
        order = list(dict.fromkeys(["", *(wording.heading_of(rule.entry) for rule in rules)]))
        for rule in sorted(rules, key=lambda rule: order.index(wording.heading_of(rule.entry))):
            heading = wording.without_fence(wording.heading_of(rule.entry))
            text = wording.bullet(rule, headed=False)
            yield BriefPart("standing", rule.entry.id, text, rule, heading)
        for name in files:
            text = wording.without_fence(_hand_written(text_or_nothing(self._folder / name)))
            if text and fingerprint(text) not in seen:
                seen.add(fingerprint(text))
                yield BriefPart("standing", name, text, heading=wording.without_fence(name))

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
        learned = self._checkouts.entries(since._replace(having={"imported": [None]}))
        learned = [entry for entry in learned if entry.branch == self._branch][-_MOST_LEARNED:]
        # On a trunk, a fact with no home may be anybody's.
        found = [e for e in learned if self._reports.home(e) or e.branch not in TRUNKS]
        found = list(filter(self._belongs, found))
        workspace, request = self._workspace, self._recall_request
        if request.task:
            picks = for_prompt(workspace, request, lambda entry: not self._is_loaded(entry))
        else:
            picks = always_told(workspace, request)
        if request.product or request.suite or request.test:
            picks += [p for p in recall(workspace, request).picks if p.entry.lane == "observation"]
        matches = [pick.entry for pick in picks if not self._is_other_work(pick.entry)]
        return self._as_background([*found, *matches])

    def _is_other_work(self, entry: Entry) -> bool:
        """Whether a report that matches by its words has a brief of its own to go into."""
        home = self._reports.home(entry) if isinstance(entry, Comment | Outcome) else None
        is_asked_for = self._task and self._is_of_branch
        return bool(home and not is_asked_for and self._reports.is_open(home))

    def more_on_offer(self) -> Iterator[BriefPart]:
        """Weaker matches, which a person may tick in."""
        request = self._recall_request
        found = recall(self._workspace, request).entries if request.task else []
        return self._as_background(found)

    def _as_background(self, entries: Sequence[Entry]) -> Iterator[BriefPart]:
        for entry in (self._get(entry.id) or entry for entry in entries):
            visible = None if isinstance(entry, Pin) else self._served(entry)
            if visible and not (self._is_loaded(entry) or self._is_nearly_loaded(entry)):
                kind: Kind = "related" if wording.is_evidence(visible) else "background"
                yield BriefPart(kind, entry.id, self._in_force(visible), visible)


def _word_runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False))


def _hand_written(markdown: str) -> str:
    """What a file says outside Curator's markers, without imports and with its headings lowered."""
    outside = re.sub(f"(?s){re.escape(BEGIN)}.*?{re.escape(END)}", "", markdown)
    lines = outside.lstrip("\ufeff").splitlines()
    code = fenced_lines(lines)
    kept = [
        line if at in code else re.sub(r"^#{1,3} ", "#### ", line)
        for at, line in enumerate(lines)
        if at in code or not re.fullmatch(r"@\S+\s*|<!--.*-->\s*", line)
    ]
    has_words = any(line.strip() and not line.startswith("#") for line in kept)
    return "\n".join(kept).strip() if has_words else ""


def _writer_of(entry: Entry) -> str:
    return agent_of(entry.actor) or entry.actor


def _kind_of(report: Entry) -> Kind | None:
    """Where a report goes. A question or a follow-up that is closed or put off goes nowhere."""
    kind = Note.kind.of(report)
    if isinstance(report, Thread):
        return "goal"
    if isinstance(report, Note) and kind in ("blocked", "dispute", "followup"):
        return None if not needs_work(report) else "next" if kind == "followup" else "waiting"
    return "failed" if is_failure(report) else "progress"
