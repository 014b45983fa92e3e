"""The keys that take back what was done in the app."""

from collections.abc import Callable
from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.review import undo as undoing
from curator_tui.review.receipts import Receipt
from curator_tui.store.change import Change
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.busy import write
from curator_tui.tui.handlers.desk import Desk, handles, subject
from curator_tui.tui.panes.places import plain_item

VIA = "tui"

Changes = dict[str, Change]
"""One action's, by scope."""


@handles("undo")
def undo(desk: Desk) -> None:
    changes = desk.done.pop() if desk.done else _from_earlier_runs(desk)
    desk.tried.update(change.id for change in changes.values())
    _take_back(desk, "Undid", undoing.undo, changes, desk.undone)


@handles("redo")
def redo(desk: Desk) -> None:
    if not desk.undone:
        raise CuratorError("There is no undo to take back.")
    _take_back(desk, "Redid", undoing.redo, desk.undone.pop(), desk.done)


def _from_earlier_runs(desk: Desk) -> dict[str, Change]:
    def was_made_here(change: Change) -> bool:
        return (change.details or {}).get("via") == VIA and change.id not in desk.tried

    try:
        return undoing.last_of_actor(desk.workspace, was_made_here)
    except CuratorError:
        history = desk.keys["history"]
        raise CuratorError(f"Nothing to undo here. {history} lists every change.") from None


def _take_back(
    desk: Desk,
    did: str,
    invert: Callable[[Workspace, Changes], Receipt],
    changes: Changes,
    stack: list[Changes],
) -> None:
    def show(receipt: Receipt) -> None:
        stack.append(changes)
        # After an approval is undone, the proposal is the row to come back to.
        entries = sorted(receipt.entries, key=lambda e: (e.status != "proposed", not e.is_live))
        desk.reload(plain_item(entries[0]) if entries else None)
        what = subject(entries[:1] if len(entries) == 2 else entries)
        desk.say(f"{did} {next(iter(changes.values())).verb}: {what}", text.GOOD)

    workspace = desk.workspace
    size = sum(workspace.store(scope).history.size(change) for scope, change in changes.items())
    write(desk.app, workspace, size, partial(invert, workspace, changes), show, desk.refuse)
