"""What became of entries on this machine: how often each was served, and enforced."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from curator_tui import git
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.links import latest
from curator_tui.model.strings import plural
from curator_tui.model.visibility import Visible
from curator_tui.recall.ledger import open_ledger
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace


class Usage(NamedTuple):
    """How often one entry has been served, and when last."""

    times_served: int = 0
    last_served: str = ""

    def __str__(self) -> str:
        if not self.times_served:
            return "Never served"
        return f"Served {plural(self.times_served, 'time')}, last {times.ago(self.last_served)}"


def ledger_path(workspace: Workspace, store: Store | None = None) -> str | None:
    """The ledger that counts a store's entries. A repo's worktrees share one.

    Conversations are kept in the ledger of the first store that exists, which is the default.
    """
    if (store := store or next(iter(workspace.stores), None)) is None:
        return None
    common = git.common_folder(workspace.root) if store is not workspace.personal else None
    return str((common / "curator" if common else store.folder / "cache") / "served.sqlite")


def count_served(workspace: Workspace, served: Iterable[Visible]) -> None:
    """Add one to the count of each of these entries."""
    entries = {entry for visible in served for entry in visible}
    for store in workspace.stores:
        if ids := [entry.id for entry in entries if entry.scope == store.scope]:
            with open_ledger(ledger_path(workspace, store), writing=True) as ledger:
                ledger.count(ids)


def usage(workspace: Workspace, ids: Sequence[str] | None = None) -> dict[str, Usage]:
    """By id, for the entries that were ever served."""
    found: dict[str, Usage] = {}
    for store in workspace.stores:
        with open_ledger(ledger_path(workspace, store)) as ledger:
            found |= {key: Usage(n, _stamp(last)) for key, n, last in ledger.counts(ids)}
    return found


def usage_of(workspace: Workspace, entry: Entry) -> Usage:
    return usage(workspace, [entry.id]).get(entry.id, Usage())


def sort_keys(workspace: Workspace, ids: Iterable[str]) -> dict[str, str]:
    """By id, a text that sorts from never served to served most."""
    used = usage(workspace)
    return {key: "{:012} {}".format(*used.get(key, Usage())) for key in ids}


class Stop(NamedTuple):
    """A tool call that a guard refused."""

    time: str
    agent: str
    call: str


def stops(workspace: Workspace) -> dict[str, list[Stop]]:
    """By rule's id, the calls that its guard stopped, newest first. A successor inherits them."""
    with open_ledger(ledger_path(workspace)) as ledger:
        rows = ledger.stops()
    rules = filter(None, map(workspace.get, {row[0] for row in rows}))
    heirs = {rule.id: latest(rule, workspace.get).id for rule in rules}
    found: dict[str, list[Stop]] = {}
    for key, seconds, agent, call in rows:
        if key in heirs:
            found.setdefault(heirs[key], []).append(Stop(_stamp(seconds), agent, call))
    return found


def stops_in_words(stopped: Sequence[Stop]) -> str:
    return f"Stopped {plural(len(stopped), 'call') if stopped else 'no call'} on this machine"


def hook_runs(workspace: Workspace) -> dict[str, str]:
    """By agent, when its hook last saw a start, a prompt, or a call that a guard concerns."""
    with open_ledger(ledger_path(workspace)) as ledger:
        return {agent: _stamp(last) for agent, last in ledger.runs().items()}


def _stamp(seconds: float) -> str:
    return times.stamp(datetime.fromtimestamp(seconds, UTC))
