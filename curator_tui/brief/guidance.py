"""The parts of a brief that add to what the reader loads: verdicts, rules and background."""

from collections.abc import Iterable, Iterator, Sequence

from curator_tui.brief import decided
from curator_tui.brief.assignment import Assignment
from curator_tui.brief.prompt import BriefPart, Kind
from curator_tui.brief.reader import CHAT
from curator_tui.brief.work import agent_of, needs_work
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AGENTS, KNOWLEDGE, STANDING, Comment, Outcome, Pin
from curator_tui.model.links import predecessors
from curator_tui.model.strings import plural
from curator_tui.model.visibility import Visible
from curator_tui.recall import wording
from curator_tui.recall.already_loaded import HandEdited
from curator_tui.recall.recall import RecallRequest, always_served, for_prompt, recall
from curator_tui.store.columns import LATEST
from curator_tui.store.store import Slice

_MORE_ON_OFFER = 20
_MOST_LEARNED = 50
_NEW_WORDING = "This is a new wording. Where your files differ, this holds."
_NEW_ITEMS = "This replaces the same part of the list or table in your files. The rest of it holds."


# Verdicts


def verdicts(work: Assignment) -> Iterator[BriefPart]:
    """What the reviewer decided that the reader cannot know, and what became of proposals."""
    round_before, this_round = ["", "", *work.checkouts.round_ends][-2:]
    by_agents = [entry for entry in work.own if agent_of(entry.actor)] or work.own
    # For work that has not begun, the round that was just closed is still news.
    last_worked = by_agents[-1].created if by_agents else round_before
    # An agent may go on writing during a review, and not see that review's verdicts.
    news_since = min(last_worked, this_round)
    began = min([news_since, *(entry.created for entry in work.own)])
    changes = work.checkouts.changes(decided.DECIDING, began, work.branch)
    decided_at = {edit["entry"]: change.time for change in changes for edit in change.edits}
    newly_rendered = []
    for verb, visible in decided.verdicts_in(changes, work.checkouts.get):
        entry, when = visible.entry, decided_at[visible.entry.id]
        if not entry.is_live:
            if text := _dropped(work, visible, is_news=when > news_since):
                yield BriefPart("dropped", entry.id, wording.list_item(text))
        elif verb in ("dismiss", "snooze") or not _concerns_reader(work, entry):
            continue
        elif work.files.have(entry):
            if when > last_worked:
                newly_rendered.append(entry)
        elif when > last_worked:
            yield BriefPart("decided", entry.id, _approved(work, verb, visible), visible)
        elif work.reader != CHAT:
            yield BriefPart("background", entry.id, _approved(work, verb, visible), visible)
    if newly_rendered and work.own:
        yield BriefPart("decided", "rendered", _read_again(newly_rendered))


def _concerns_reader(work: Assignment, entry: Entry) -> bool:
    is_wanted = entry.lane in STANDING or (entry.lane in KNOWLEDGE and work.includes(entry))
    return is_wanted and work.served(entry) is not None


def _dropped(work: Assignment, visible: Visible, *, is_news: bool) -> str | None:
    """What the reader needs to know of an entry that was rejected or retired, if anything."""
    entry = visible.entry
    is_gone = entry.status == "deprecated" or (entry.hand_edit and not entry.covered_by)
    if is_gone and entry.lane in KNOWLEDGE and not entry.is_placeholder and work.files.have(entry):
        text = f"Your files still have {_as_loaded(work, entry)}, but it is retired."
        return decided.with_reason(text, visible)
    if entry.status != "rejected" or entry.is_placeholder or not work.includes(entry):
        return None
    if decided.was_a_repeat(entry):
        is_told = is_news and entry.covered_by is not None
    else:
        # A reason rules something out for as long as the work goes on.
        is_told = is_news or entry.status_why is not None
    return decided.not_adopted(visible, work.checkouts.get) if is_told else None


def _approved(work: Assignment, verb: decided.Decided, visible: Visible) -> str:
    """An entry that the reader's files lack. After an edit, they may have its old wording."""
    text = _in_force(work, visible)
    if verb == "edit" and work.workspace.project.history.rendered_files(visible.entry.id):
        is_part = visible.content.text != visible.entry.text
        text += f"\n  {_NEW_ITEMS if is_part else _NEW_WORDING}"
    return text


def _in_force(work: Assignment, visible: Visible) -> str:
    """An entry as a list item, with the passage of the reader's files that it overrides."""
    old = next(filter(work.files.have, predecessors(visible.entry, work.checkouts.get)), None)
    if old is None:
        return wording.bullet(visible)
    new = decided.new_part(visible, old)
    what = "the" if new is visible else "the matching item of the"
    return f"{wording.bullet(new)}\n  This replaces {what} {_as_loaded(work, old)}."


def _as_loaded(work: Assignment, entry: Entry) -> str:
    """Where the reader's files have a retired entry. Its words are not repeated."""
    return decided.named(entry, work.files.line_of(entry))


def _read_again(rendered: Sequence[Entry]) -> str:
    headings = dict.fromkeys(filter(None, map(wording.heading_of, rendered)))
    under = f", under {', '.join(f'“{heading}”' for heading in headings)}" if headings else ""
    return wording.without_fence(
        f"- {plural(len(rendered), 'change')} to your instruction files{under}. Read them"
        " again if this conversation began before that."
    )


# Standing rules


def standing_rules(work: Assignment) -> Iterator[BriefPart]:
    """For a chat window, what an agent would have loaded from its files."""
    if work.reader != CHAT:
        return
    files, edited = set(work.files.in_every_prompt), HandEdited(work.workspace)
    by_heading: dict[str, list[Visible]] = {"": []}
    for entry in work.workspace.entries(Slice(STANDING, ["active"])):
        is_loaded = (entry.shared or not files.isdisjoint(entry.files)) and entry not in edited
        if is_loaded and (rule := work.served(work.checkouts.get(entry.id) or entry)):
            by_heading.setdefault(wording.heading_of(rule.entry), []).append(rule)
    for heading, rules in by_heading.items():
        for rule in rules:
            text = wording.bullet(rule, headed=False)
            yield BriefPart("standing", rule.entry.id, text, rule, wording.without_fence(heading))
    for name, text in work.files.hand_written():
        heading = wording.without_fence(name)
        yield BriefPart("standing", name, wording.without_fence(text), heading=heading)


# What else is relevant


def background(work: Assignment) -> Iterator[BriefPart]:
    """What this work has learned, and what else matches it strongly."""
    workspace, request = work.workspace, _recall_request(work)
    if request.task:
        picks = for_prompt(workspace, request, lambda entry: not work.files.have(entry))
    else:
        picks = always_served(workspace, request)
    if request.product or request.suite or request.test:
        picks += [p for p in recall(workspace, request).picks if p.entry.lane == "observation"]
    matches = [pick.entry for pick in picks if not _has_its_own_brief(work, pick.entry)]
    return _as_background(work, [*_learned(work), *matches])


def weaker_matches(work: Assignment) -> Iterator[BriefPart]:
    """What is left out of the brief unless a person ticks it."""
    request = _recall_request(work)
    return _as_background(work, recall(work.workspace, request).entries if request.task else [])


def _recall_request(work: Assignment) -> RecallRequest:
    """Without a task, the work's goals and open steps are searched for."""
    steps = filter(needs_work, work.own)
    about = work.task or " ".join(entry.text for entry in (*work.threads, *steps))
    agent = work.reader if work.reader in AGENTS else None
    return RecallRequest(about, agent=agent, top_k=_MORE_ON_OFFER, **work.request.context)


def _learned(work: Assignment) -> list[Entry]:
    """The newest facts and heuristics that were written in the course of this work."""
    began = work.own[0].created if work.own else LATEST
    since = Slice(
        ["fact", "heuristic"], having={"imported": [None]}, between={"created": (began, LATEST)}
    )
    # Some of the newest will be other branches', so more are read than are kept.
    newest = work.checkouts.entries(since, newest=10 * _MOST_LEARNED)
    learned = [entry for entry in newest if entry.branch == work.branch][-_MOST_LEARNED:]
    if work.is_on_trunk:
        # There, a fact that belongs to no thread or issue may be anybody's.
        learned = list(filter(work.reports.work_id, learned))
    return list(filter(work.includes, learned))


def _has_its_own_brief(work: Assignment, entry: Entry) -> bool:
    """Whether a match is a report of other open work. One that a task alone finds is kept."""
    if not isinstance(entry, Comment | Outcome) or (work.task and work.is_of_branch):
        return False
    work_id = work.reports.work_id(entry)
    return bool(work_id and work.reports.is_open(work_id))


def _as_background(work: Assignment, entries: Iterable[Entry]) -> Iterator[BriefPart]:
    for entry in (work.checkouts.get(entry.id) or entry for entry in entries):
        visible = None if isinstance(entry, Pin) else work.served(entry)
        if visible and not (work.files.have(entry) or work.files.have_a_copy_of(entry)):
            kind: Kind = "related" if wording.is_evidence(visible) else "background"
            yield BriefPart(kind, entry.id, _in_force(work, visible), visible)
