"""When a pin ends: with its last day, its thread, its issue or its branch."""

import re
from collections.abc import Iterable
from functools import cache, partial

from curator_tui import git
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Pin
from curator_tui.model.visibility import has_ended
from curator_tui.review.issues import is_closed
from curator_tui.store.workspace import Workspace

_MOST_COMMITS = 2000


def ended(workspace: Workspace, entries: Iterable[Entry]) -> dict[str, str]:
    """By id, why each pin among the entries has ended. Nothing is written to end one."""
    pins = [entry for entry in entries if isinstance(entry, Pin) and entry.is_live]
    merged = {pin.id for pin in on_merged_branches(workspace, pins)}
    closed = cache(partial(is_closed, workspace))
    found = {}
    for pin in pins:
        if pin.id in merged:
            found[pin.id] = "Its branch was merged."
        elif pin.kind == "issue" and closed(pin.target):
            found[pin.id] = "Its issue is closed."
        elif has_ended(pin, lambda _: None):
            found[pin.id] = "Its last day has passed."
        elif has_ended(pin, workspace.get):
            found[pin.id] = "Its thread is closed."
    return found


def on_merged_branches(workspace: Workspace, entries: Iterable[Entry]) -> list[Pin]:
    """The pins whose branch was merged and then deleted.

    A branch that is only missing may be misspelt or abandoned, which is for a person to say.
    """
    pins = [e for e in entries if isinstance(e, Pin) and e.kind == "branch" and e.scope != "global"]
    if not pins or (existing := git.branches(workspace.root)) is None:
        return []
    gone = [pin for pin in pins if pin.target not in existing]
    merged = _merged_branches(workspace) if gone else set()
    return [pin for pin in gone if pin.target in merged]


def _merged_branches(workspace: Workspace) -> set[str]:
    """The names of the branches whose work is in this checkout.

    The log has their changes even after a squash or a rebase. A branch that wrote none is known
    from the message of its merge commit, or from the reflog if it was a fast-forward.
    """
    store, root, most = workspace.project, workspace.root, f"--max-count={_MOST_COMMITS}"
    said = git.text(root, "log", "--merges", most, "--format=%s")
    said += "\n" + git.text(root, "log", "--walk-reflogs", most, "--format=%gs")
    patterns = (
        r"^Merge branch '([^']+)'",
        r"^Merge remote-tracking branch '[^/']+/([^']+)'",
        r"^Merge pull request #\d+ from [^/\s]+/(\S+)",
        r"^merge (\S+): ",
    )
    named = {name for pattern in patterns for name in re.findall(pattern, said, re.MULTILINE)}
    return named.union(store.history.branches() if store.exists else ())
