"""Rich output for people. Stored text always goes in as `Text`, so it is never markup."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.text import one_line, printable
from curator_tui.review import describe
from curator_tui.review.timeline import Event

_STATUS_STYLES = {"proposed": "yellow", "active": "green"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def literal(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def console() -> Console:
    return Console(highlight=False, markup=False, emoji=False)


def print_lines(lines: Iterable[Text]) -> None:
    """Cut lines at a terminal's edge; a pipe gets them whole."""
    out = console()
    if out.is_terminal:
        out.print(Text("\n").join(lines), no_wrap=True, overflow="ellipsis")
    else:
        for line in lines:
            print(line.plain)


def columns(rows: Sequence[Sequence[Text]]) -> list[Text]:
    """Line cells up. Rich's tables take seconds for thousands of rows."""
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        line = Text()
        for cell, width in zip(row[:-1], widths, strict=False):
            line.append_text(cell).append(" " * (width - cell_len(cell.plain) + 2))
        lines.append(line.append_text(row[-1]))
    return lines


def entry_lines(entries: Iterable[Entry]) -> list[Text]:
    return columns(
        [
            (
                literal(entry.short_id, "cyan"),
                literal(entry["lane"] + " (global)" * (entry["scope"] == "global")),
                literal(describe.state(entry), _STATUS_STYLES.get(describe.state(entry), "dim")),
                literal(times.age(entry["created"]).rjust(4), "dim"),
                literal(entry.headline),
            )
            for entry in entries
        ]
    )


def event_lines(events: Iterable[Event]) -> list[Text]:
    return columns(
        [
            (
                literal(short(event.change.id), "cyan"),
                literal(times.age(event.change.time).rjust(4), "dim"),
                literal(one_line(event.change.actor, 24)),
                literal(one_line(event.change.verb) + " (undone)" * event.undone, "bold"),
                literal(event.summary()),
            )
            for event in events
        ]
    )


def diff_lines(diff: str) -> list[Text]:
    return [literal(line, _DIFF_STYLES.get(line[:1], "")) for line in diff.split("\n")]


def print_whole(lines: Iterable[Text]) -> None:
    console().print(Text("\n").join(lines), soft_wrap=True)


def print_entry(entry: Entry, chain: Sequence[Entry], events: Sequence[Event]) -> None:
    head = literal(f"{entry.id} · {entry['lane']} · {describe.state(entry)}", "bold")
    title = [literal(entry["title"], "bold")] if entry.get("title") else []
    print_whole([head, literal(describe.byline(entry), "dim"), Text(), *title, literal(entry.text)])
    if facts := describe.facts(entry):
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim")
        table.add_column(overflow="fold")
        for label, value in facts:
            table.add_row(literal(label), literal(value))
        console().print(Text(), table)
    notes = [
        (literal(short(note["id"]), "cyan"), literal(f"{note['kind']}: {one_line(note['text'])}"))
        for note in entry.get("notes") or ()
    ]
    sections = {
        "Notes": columns(notes),
        "Chain": entry_lines(chain) if len(chain) > 1 else [],
        "History": event_lines(events),
    }
    for heading, lines in sections.items():
        if lines:
            print_lines([Text(), Text(heading, "bold"), *lines])
