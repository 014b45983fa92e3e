"""What the commands print.

Stored text is never read as markup: it all passes through `printable` or `to_json`. Rich is slow
to import, so it is loaded only for coloured lines on a terminal.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import Observation, Thread
from curator_tui.model.strings import one_line, plural, printable, to_json
from curator_tui.progress import as_lines
from curator_tui.review import describe

if TYPE_CHECKING:
    from curator_tui.instructions.plan import Plan
    from curator_tui.recall.search.guides import Guide
    from curator_tui.recall.similar import Similar
    from curator_tui.review.receipts import Receipt
    from curator_tui.review.timeline import Event

Line = list[tuple[str, str]]
"""Stretches of text, each with its Rich style."""

_STATUS_STYLES = {"proposed": "yellow", "active": "green"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}
_MOST_LINES = 20


def say(text: str) -> None:
    print(printable(text))


def print_json(value: object) -> None:
    print(to_json(value, indent=2))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(message: str) -> None:
    """Print an error, as one line."""
    warn("curator: " + " ".join(message.split()))


@as_lines
def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def report(
    receipt: Receipt, as_json: bool, *, single: bool = False, approved: bool = False
) -> None:
    """Say what became of the entries. With `single`, the JSON is one object and not an array."""
    if as_json:
        entries = [entry.to_dict() for entry in receipt.entries]
        print_json(entries[0] if single else entries)
        return
    for entry in receipt.entries[:_MOST_LINES]:
        state = entry.status if receipt.changes else f"already {entry.status}"
        if approved and entry.is_placeholder and entry.withheld and receipt.changes:
            state = "approved"  # It is stored as resolved, like one that was only closed.
        if entry.covered_by and entry.status == "rejected":
            state += f", covered by {short(entry.covered_by)}"
        elif entry.covered_by and entry.status_why:
            state = entry.status_why.rstrip(".").replace("Approved", "approved")
        if isinstance(entry, Observation):
            state += f", trust {entry.trust:.2f}"
        if entry.withheld and entry.is_live and not entry.is_placeholder:
            state += f", not served ({entry.withheld})"
        if entry.is_live and entry.snoozed_until:
            state += f", snoozed until {entry.snoozed_until}"
        summary = one_line(describe.summary(entry), 80)
        say(f"{entry.short_id}  {describe.kind(entry)}, {state}: {summary}")
    if (more := len(receipt.entries) - _MOST_LINES) > 0:
        say(f"and {plural(more, 'more entry')}")


def report_items(before: Entry, after: Entry, as_json: bool) -> None:
    """Say how much of a list or a table a verdict has changed."""
    from difflib import ndiff

    from curator_tui.review.item_changes import items_of

    if not (found := items_of(before)) or not before.is_live:
        return
    tell, kind, name = warn if as_json else say, found[0].kind, before.short_id
    if not after.is_live:
        tell(f"All {len(found)} {kind}s of {name} were replaced. `--item N` replaces only one.")
    elif after.text != before.text:
        tell(f"Only one {kind} of {name} changed. It stays in force, with its other {kind}s:")
        lines = ndiff(before.text.split("\n"), after.text.split("\n"))
        tell("\n".join(f"  {line}" for line in lines if line[0] in "-+"))


def copy_out(block: str) -> None:
    """Put text on the clipboard, and say whether that is known to have worked."""
    from curator_tui.clipboard import copy_with_helper, osc52

    terminal = next((stream for stream in (sys.stderr, sys.stdout) if stream.isatty()), None)
    if terminal:
        print(osc52(block), end="", file=terminal, flush=True)
    if copy_with_helper(block):
        warn("Copied to the system clipboard.")
    elif terminal:
        warn("Sent to the terminal by OSC 52, which cannot confirm a copy. `> FILE` saves it.")
    else:
        warn("Not copied: there is no clipboard and no terminal here. `> FILE` saves it.")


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


def entry_lines(entries: Iterable[Entry | Guide], words: Mapping[str, str] = {}) -> list[Line]:
    """`words` holds, by id, what to show in place of an entry's headline."""
    return columns([_entry_cells(entry, words.get(entry.id)) for entry in entries])


def _entry_cells(entry: Entry | Guide, words: str | None) -> Sequence[Line]:
    if not isinstance(entry, Entry):
        return literal(entry.id, "cyan"), literal("guide"), [], [], literal(entry.title)
    state = describe.state(entry)
    return (
        literal(entry.short_id, "cyan"),
        literal(describe.kind(entry) + ("" if entry.scope == "project" else f" ({entry.scope})")),
        literal(state, _STATUS_STYLES.get(state, "dim")),
        literal(times.age(entry.created).rjust(4), "dim"),
        literal(words or describe.marked(entry, describe.summary(entry))),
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
    entry: Entry,
    chain: Sequence[Entry],
    events: Sequence[Event],
    similar: Sequence[Similar],
    remarks: Mapping[str, str],
) -> None:
    """`remarks` are labelled facts that the entry does not hold itself."""
    head = literal(f"{entry.id} · {entry.lane} · {describe.state(entry)}", "bold")
    title = [literal(entry.title, "bold")] if entry.title else []
    facts = [
        literal(f"{name}: ", "dim") + literal(value) for _, name, value in describe.facts(entry)
    ]
    facts += [literal(f"{name}: ", "dim") + literal(said) for name, said in remarks.items() if said]
    byline = literal(describe.byline(entry), "dim")
    if describe.is_dropped(entry):
        from curator_tui.recall.wording import RETIRED_NOTICE

        title.insert(0, literal(f"Not in force. {RETIRED_NOTICE}", "yellow"))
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


def print_diffs(plan: Plan) -> None:
    for file in plan.changes:
        print_lines(diff_lines(file.diff()), whole=True)


def print_done(plan: Plan) -> None:
    for file in plan.changes:
        say(f"{_DONE[file.action]} {file.name}")


def print_trouble(plan: Plan) -> None:
    for warning in plan.warnings:
        warn(f"Warning: {warning}")
    for reason in plan.held.values():
        complain(reason)
