"""Plain output. Everything printed passes through `printable` or `to_json`."""

import sys

from curator_tui.model.json_text import to_json
from curator_tui.model.lanes import Observation
from curator_tui.model.strings import one_line, plural, printable
from curator_tui.progress import as_lines
from curator_tui.review.describe import summary
from curator_tui.review.receipts import Receipt

_MOST_LINES = 20


def say(text: str) -> None:
    print(printable(text))


def print_json(value: object) -> None:
    print(to_json(value, indent=2))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(message: str) -> None:
    warn("curator: " + " ".join(message.split()))


@as_lines
def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def report(receipt: Receipt, as_json: bool, *, single: bool = False) -> None:
    """Say what became of the entries. Rich is not loaded: agents run this on every write."""
    if as_json:
        entries = [entry.to_dict() for entry in receipt.entries]
        print_json(entries[0] if single else entries)
        return
    for entry in receipt.entries[:_MOST_LINES]:
        state = entry.status if receipt.changes else f"already {entry.status}"
        if isinstance(entry, Observation):
            state += f", trust {entry.trust:.2f}"
        if entry.withheld and entry.is_live:
            state += f", not served ({entry.withheld})"
        if entry.is_live and entry.snoozed_until:
            state += f", snoozed until {entry.snoozed_until}"
        say(f"{entry.short_id}  {entry.lane}, {state}: {one_line(summary(entry), 80)}")
    if (more := len(receipt.entries) - _MOST_LINES) > 0:
        say(f"and {plural(more, 'more entry')}")


def copy_out(block: str) -> None:
    from curator_tui.recall.clipboard import copy_with_helper, osc52

    terminal = next((stream for stream in (sys.stderr, sys.stdout) if stream.isatty()), None)
    if terminal:
        print(osc52(block), end="", file=terminal, flush=True)
    if copy_with_helper(block):
        warn("Copied to the system clipboard.")
    elif terminal:
        warn("Sent to the terminal by OSC 52, which cannot confirm a copy. `> FILE` saves it.")
    else:
        warn("Not copied: there is no clipboard and no terminal here. `> FILE` saves it.")
