"""The keys that take back what was done in the app."""

from collections.abc import Callable
from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.review import undo as undoing
from curator_tui.review.receipts import Changes, Receipt
from curator_tui.store.change import Change
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.busy import write
from curator_tui.tui.handlers.controller import Controller, handles, subject
from curator_tui.tui.panes.sidebar import plain_item

VIA = "tui"


@handles("undo")
def undo(controller: Controller) -> None:
    changes = controller.done.pop() if controller.done else _from_earlier_runs(controller)
    controller.tried.update(changes.values())
    _take_back(controller, "Undid", undoing.undo, changes, controller.undone)


@handles("redo")
def redo(controller: Controller) -> None:
    if not controller.undone:
        raise CuratorError("There is no undo to take back.")
    _take_back(controller, "Redid", undoing.redo, controller.undone.pop(), controller.done)


def _from_earlier_runs(controller: Controller) -> Changes:
    def was_made_here(change: Change) -> bool:
        return change.detail("via") == VIA and change.id not in controller.tried

    try:
        return undoing.last_of_actor(controller.workspace, was_made_here)
    except CuratorError:
        history = controller.keys["history"]
        raise CuratorError(f"Nothing to undo here. {history} lists every change.") from None


def _take_back(
    controller: Controller,
    did: str,
    invert: Callable[[Workspace, Changes], Receipt],
    changes: Changes,
    stack: list[Changes],
) -> None:
    def show(receipt: Receipt) -> None:
        stack.append(changes)
        # After an approval is undone, the proposal is the row to come back to.
        entries = sorted(receipt.entries, key=lambda e: (e.status != "proposed", not e.is_live))
        controller.reload(plain_item(entries[0]) if entries else None)
        what = subject(entries[:1] if len(entries) == 2 else entries)
        controller.say(f"{did} {next(iter(found.values())).verb}: {what}", text.GOOD)

    workspace = controller.workspace
    found = undoing.looked_up(workspace, changes)
    size = sum(workspace.store(scope).history.size(change) for scope, change in found.items())
    write(
        controller.app,
        workspace,
        size,
        partial(invert, workspace, changes),
        show,
        controller.refuse,
    )
