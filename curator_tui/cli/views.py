"""Output for people. Stored text is never markup, and Rich is loaded only for a terminal."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import Thread
from curator_tui.model.strings import one_line, printable
from curator_tui.review import describe
from curator_tui.review.timeline import Event

if TYPE_CHECKING:
    from curator_tui.recall.search.guides import Guide
    from curator_tui.recall.similar import Similar

Line = list[tuple[str, str]]
"""Stretches of text, each with its Rich style."""

_STATUS_STYLES = {"proposed": "yellow", "active": "green"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def literal(text: str, style: str = "") -> Line:
    return [(printable(text), style)]


def print_lines(lines: Iterable[Line], *, whole: bool = False) -> None:
    """Lines are cut at a terminal's edge unless wanted `whole`; a pipe always gets them whole."""
    if not sys.stdout.isatty():
        sys.stdout.writelines("".join(text for text, _ in line) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    text = Text("\n").join(Text.assemble(*line) for line in lines)
    Console().print(text, soft_wrap=whole, no_wrap=True, overflow=None if whole else "ellipsis")


def _width(line: Line) -> int:
    text = "".join(text for text, _ in line)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def columns(rows: Sequence[Sequence[Line]]) -> list[Line]:
    """Line cells up. Rich's tables take seconds for thousands of rows."""
    widths = [max(map(_width, column)) for column in zip(*(row[:-1] for row in rows), strict=True)]
    lines = []
    for row in rows:
        line: Line = []
        for cell, width in zip(row, widths, strict=False):
            line += [*cell, (" " * (width - _width(cell) + 2), "")]
        lines.append(line + row[-1])
    return lines


def entry_lines(entries: Iterable["Entry | Guide"], words: Mapping[str, str] = {}) -> list[Line]:
    """`words` holds, by id, what to show in place of an entry's headline."""
    return columns([_entry_cells(entry, words.get(entry.id)) for entry in entries])


def _entry_cells(entry: "Entry | Guide", words: str | None) -> Sequence[Line]:
    if not isinstance(entry, Entry):
        return literal(entry.id, "cyan"), literal("guide"), [], [], literal(entry.title)
    state = describe.state(entry)
    return (
        literal(entry.short_id, "cyan"),
        literal(entry.lane if entry.scope == "project" else f"{entry.lane} ({entry.scope})"),
        literal(state, _STATUS_STYLES.get(state, "dim")),
        literal(times.age(entry.created).rjust(4), "dim"),
        literal(words or describe.summary(entry)),
    )


def event_lines(events: Iterable[Event]) -> list[Line]:
    return columns(
        [
            (
                literal(short(event.change.id), "cyan"),
                literal(times.age(event.change.time).rjust(4), "dim"),
                literal(one_line(event.change.actor, 24)),
                literal(
                    one_line(event.change.verb) + (" (undone)" if event.undone else ""), "bold"
                ),
                literal(event.summary()),
            )
            for event in events
        ]
    )


def diff_lines(diff: str) -> list[Line]:
    return [literal(line, _DIFF_STYLES.get(line[:1], "")) for line in diff.split("\n")]


def print_entry(
    entry: Entry, chain: Sequence[Entry], events: Sequence[Event], similar: Sequence["Similar"]
) -> None:
    head = literal(f"{entry.id} · {entry.lane} · {describe.state(entry)}", "bold")
    title = [literal(entry.title, "bold")] if entry.title else []
    facts = [
        literal(f"{name}: ", "dim") + literal(value) for _, name, value in describe.facts(entry)
    ]
    byline = literal(describe.byline(entry), "dim")
    print_lines([head, byline, [], *title, literal(entry.text), *facts], whole=True)
    for block in describe.evidence(entry):
        rows = (literal(f"{name}: ", "dim") + literal(value) for _, name, value in block)
        print_lines([[], *rows], whole=True)
    notes = [
        (literal(short(note.id), "cyan"), literal(f"{note.kind}: {one_line(note.text)}"))
        for note in (entry.notes if isinstance(entry, Thread) else ())
    ]
    sections = {
        "Notes": columns(notes),
        "Similar": entry_lines(
            [one.entry for one in similar], {one.entry.id: one.summary for one in similar}
        ),
        "Chain": entry_lines(chain) if len(chain) > 1 else [],
        "History": event_lines(events),
    }
    for heading, lines in sections.items():
        if lines:
            print_lines([[], literal(heading, "bold"), *lines])
