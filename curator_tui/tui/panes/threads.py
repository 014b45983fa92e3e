"""Threads in the app: which are blocked or idle, one as a conversation, and the pins."""

from typing import TYPE_CHECKING

from textual.content import Content

from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.threads import (
    ThreadActivity,
    ThreadState,
    activity_in,
    count_with_questions,
    is_open_question,
    open_threads,
)
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import THREAD, Note, Pin, Thread
from curator_tui.model.names import LIVE
from curator_tui.model.strings import one_line, plural
from curator_tui.review import describe
from curator_tui.store.pages import Listed, Pages
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui import markdown, text
from curator_tui.tui.panes import detail
from curator_tui.tui.panes.lists import SidebarPlace, plain_item
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.review.threads import Linked
    from curator_tui.tui.panes.browser import Browser

_MOST_NOTES = 200
_KIND_STYLES = {"blocked": text.BAD, "dispute": text.BAD, "done": text.GOOD, "update": "bold"}


def first_question(browser: "Browser", entry: Entry) -> Note | None:
    """The oldest open question, if the entry is a thread that has one."""
    if not isinstance(entry, Thread):
        return None
    return next(
        iter(activity_in(browser.workspace, browser.snapshot.unrecorded, entry).questions), None
    )


# The list


def groups(
    _: SidebarPlace, workspace: Workspace, unrecorded: Unrecorded, within: Slice
) -> list[Group]:
    """Blocked threads, then active and idle ones, each with the latest activity first."""
    by_state: dict[ThreadState, Listed] = {
        "blocked": Listed(),
        "active": Listed(),
        "idle": Listed(),
    }
    for activity in open_threads(workspace, unrecorded, within):
        by_state[activity.state].append(activity.thread)
    found = [Group(state.capitalize(), threads, plain_item) for state, threads in by_state.items()]
    retired = within._replace(statuses=[one for one in within.statuses if one not in LIVE])
    return [*found, Group("Closed", Pages(workspace.stores, retired), plain_item)]


def row(item: InboxItem, usual: Row, browser: "Browser") -> Row:
    """After its title comes what it waits for, or else its latest note."""
    activity = activity_in(browser.workspace, browser.snapshot.unrecorded, item.entry)
    if activity.blockers and not activity.questions:
        latest = f"waits for {activity.blockers[0].headline}"
    else:
        latest = next((note.text for note in (*activity.questions, *activity.notes[-1:])), "")
    cells = [*usual.cells, (" · ", "muted"), *markdown.cells(latest, "muted")]
    has_heading = browser.place.lane is THREAD or item.reason == "stale-thread"
    state = activity.state if activity.state in ("blocked", "idle") and not has_heading else ""
    return usual._replace(
        cells=cells if latest else usual.cells,
        right=times.age(activity.last_activity),
        byline=one_line(item.entry.branch or "detached", 16) if item.entry.is_elsewhere else "",
        flag=plural(len(activity.questions), "question")
        if activity.questions and has_heading
        else state,
    )


def badge(browser: "Browser") -> str:
    """How many open threads have a question for the person."""
    waiting = count_with_questions(browser.workspace, browser.snapshot.unrecorded)
    return f"{waiting} ?" if waiting else ""


def pin_groups(_: SidebarPlace, workspace: Workspace, __: Unrecorded, within: Slice) -> list[Group]:
    """A pin that has ended with its work is folded away, though no verdict has retired it."""
    from curator_tui.review.pins import ended

    pins = workspace.entries(within)[::-1]
    over = ended(workspace, pins)
    live = [pin for pin in pins if pin.is_live and pin.id not in over]
    return [
        Group("Proposed", Listed(pin for pin in live if pin.is_proposed), plain_item),
        Group("Active", Listed(pin for pin in live if pin.is_active), plain_item),
        Group(
            "Ended",
            Listed(pin for pin in pins if pin.id in over),
            lambda pin: InboxItem("", pin, over.get(pin.id, "")),
            collapsed=True,
        ),
        Group("Retired", Listed(pin for pin in pins if not pin.is_live), plain_item),
    ]


# The pane


def conversation(subject: detail.Subject) -> Content:
    """Open questions first, so that no number of later notes pushes them out of view."""
    from curator_tui.review.threads import answers_to, links_of

    workspace, keys = subject.workspace, subject.keys
    activity = activity_in(workspace, subject.unrecorded, subject.entry)
    thread, questions = activity.thread, activity.questions
    answers = answers_to(workspace, [*activity.notes])
    settled = [note for note in activity.notes if not is_open_question(note)]
    said = [_exchange(note, answers.get(note.id)) for note in settled[-_MOST_NOTES:]]
    if earlier := len(settled) - len(said):
        where = f"`curator show {thread.short_id}` lists {plural(earlier, 'earlier note')}."
        said.insert(0, text.literal(where, text.MUTED))
    if not activity.notes and thread.is_live:
        said = [text.literal(f"No notes yet. {keys['new']} writes one.", text.MUTED)]
    asked = f"{plural(len(questions), 'open question')} · {keys['answer']} answers"
    parts = {
        asked: [text.paragraphs(map(_exchange, questions))] if questions else [],
        "Handoff": [markdown.styled(thread.handoff)] if thread.handoff else [],
        "Notes": [text.paragraphs(said)] if said else [],
        "Pins": _pins(workspace, thread, leaving_out={pin.id for pin in answers.values()}),
        "Links": list(map(_link, links_of(workspace, thread))),
    }
    shown = (text.part(title, *rows) for title, rows in parts.items() if rows)
    return text.paragraphs([_head(subject, activity), *shown])


def _head(subject: detail.Subject, activity: ThreadActivity) -> Content:
    thread = activity.thread
    rows = [text.literal(thread.title, "bold")] if thread.title else []
    rows.append(markdown.styled(thread.text).stylize("" if thread.title else "bold"))
    rows += [
        text.fact(label, value)
        for field, label, value in describe.facts(thread)
        if field not in ("handoff", "last_activity", "origin")
    ]
    if activity.state == "blocked":
        waits = (f"Waits for “{one_line(other.headline, 80)}”" for other in activity.blockers)
        rows += [text.literal(words, text.WARN) for words in waits]
    elif activity.state == "idle" and not subject.item.detail:
        days = int(times.days_since(activity.last_activity))
        rows.append(text.literal(f"Idle for {plural(days, 'day')}", text.WARN))
    return text.paragraphs([text.lines(rows), *detail.warnings(subject)])


def _exchange(note: Note, answer: Pin | None = None) -> Content:
    """A note under its kind and author, and the answer that it got."""
    from curator_tui.review.threads import words_of_answer

    style = _KIND_STYLES.get(note.kind, text.ACCENT) if note.is_live else text.MUTED
    is_plain = note.status in ("active", "resolved")
    remark = "flagged" if note.withheld else "" if is_plain else note.status
    rows = [_speaker(note.kind.capitalize(), style, note, remark)]
    words = f"{note.title}: {note.text}" if note.title else note.text
    rows.append(markdown.styled(words))
    rows += [text.fact("Why", note.why)] if note.why else []
    if answer:
        reply = [_speaker("Answer", text.GOOD, answer), markdown.styled(words_of_answer(answer))]
        rows.append(text.hanging(text.literal("└ ", text.GOOD), text.lines(reply)))
    elif note.status_why and not note.is_live:
        rows.append(text.fact(note.status.capitalize(), note.status_why))
    return text.lines(rows)


def _speaker(kind: str, style: str, entry: Entry, remark: str = "") -> Content:
    where = entry.branch if entry.is_elsewhere else ""
    byline = filter(None, (one_line(entry.actor, 24), where, times.age(entry.created), remark))
    return text.literal(kind, style) + text.literal("".join(f" · {w}" for w in byline), text.MUTED)


def _pins(workspace: Workspace, thread: Thread, leaving_out: set[str]) -> list[Content]:
    rows = []
    for pin in workspace.of_lane(Pin, Slice(having={"on": [f"thread:{thread.id}"]})):
        if pin.id not in leaving_out:
            words = markdown.styled((workspace.get(pin.entry) or pin).text)
            labels = ["" if pin.is_verified else "unverified", pin.until and f"until {pin.until}"]
            said = ", ".join(filter(None, labels))
            words += text.literal(f" ({said})" if said else "", text.MUTED)
            rows.append(text.hanging(text.literal("• ", text.MUTED), words))
    return rows


def _link(link: "Linked") -> Content:
    other = link.thread
    said = text.fact(link.label, markdown.words(other.headline))
    return said + text.literal("" if other.is_live else " (closed)", text.MUTED)
