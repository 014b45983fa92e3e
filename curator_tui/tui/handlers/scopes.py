"""The key that moves entries between stores, and the offer to keep a preference private."""

from collections.abc import Callable, Sequence

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Preference
from curator_tui.model.names import Scope
from curator_tui.review.scopes import move_to_scope
from curator_tui.tui.dialogs.menu import Menu
from curator_tui.tui.handlers.controller import Controller, handles, subject

_STORES: dict[Scope, str] = {
    "private": "Only you, in this repo. Never committed",
    "project": "Everyone in this repo. Committed",
    "global": "Only you, in all your repos",
}


@handles("scope")
def choose_scope(controller: Controller) -> None:
    entries = controller.browser.selection
    approve = all(entry.is_harvested for entry in entries)
    title = f"Approve {subject(entries)} into" if approve else f"Keep {subject(entries)} in"
    menu = Menu(title, list(_STORES.items()), lettered=False)
    controller.ask(menu, lambda at: _move(controller, entries, list(_STORES)[at], approve=approve))


def _move(
    controller: Controller, entries: Sequence[Entry], scope: Scope, *, approve: bool = False
) -> None:
    left_project = scope != "project" and any(entry.scope == "project" for entry in entries)
    controller.decide(
        f"{'Approved as' if approve else 'Made'} {scope}:",
        lambda: move_to_scope(controller.workspace, entries, scope, approve=approve),
        stay=not approve,
        remark="; the project's log keeps the old text" if left_project else "",
    )


def offer_private(
    controller: Controller, own: list[Entry], approve_all: Callable[[], None]
) -> None:
    """`own` are the selected preferences that name a user."""
    users = ", ".join(dict.fromkeys(str(Preference.user.of(entry)) for entry in own))
    others = len(own) < len(controller.browser.selection)
    options = [
        ("private", f"Approve {subject(own)} for you alone" + "; the rest wait" * others),
        ("project", "Approve, and render for everyone"),
    ]

    def chosen(index: int) -> None:
        if index:
            approve_all()
        else:
            _move(controller, own, "private", approve=True)

    controller.ask(Menu(f"A preference of {users}", options, lettered=False), chosen)
