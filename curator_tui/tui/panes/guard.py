"""The part of a rule's pane that shows its guard, and the latest calls that it stopped."""

from textual.content import Content

from curator_tui.model import times
from curator_tui.model.guard import guard_of
from curator_tui.model.strings import one_line
from curator_tui.recall.usage import stops, stops_in_words
from curator_tui.tui import markdown, text
from curator_tui.tui.panes.detail import Subject

_LATEST = 3


def guard_part(subject: Subject) -> Content | None:
    entry = subject.entry
    if (guard := guard_of(entry)) is None:
        return None
    stopped = stops(subject.workspace).get(entry.id, [])
    return text.part(
        "Guard" if entry.is_active else "Guard, not in force",
        markdown.styled(str(guard)),
        text.literal(stops_in_words(stopped), text.WARN if stopped else text.MUTED),
        *(call_line(stop.time, stop.call) for stop in stopped[:_LATEST]),
    )


def call_line(time: str, call: str) -> Content:
    when = text.literal(f" · {times.ago(time)}" if time else "", text.MUTED)
    return text.hanging(text.literal("· ", text.MUTED), text.literal(one_line(call, 120)) + when)
