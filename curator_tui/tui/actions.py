"""The one table of actions. Keys, footer, help, palette and the docs' key page come from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

from curator_tui.errors import CuratorError


class Action(NamedTuple):
    name: str
    keys: str
    """Textual's names for them, separated by commas. The first is the one shown."""
    label: str
    help: str


GROUPS: dict[str, tuple[Action, ...]] = {
    "Decide": (
        Action("approve", "a", "approve", "Approve a proposal, or bring a retired entry back"),
        Action("reject", "x", "reject", "Reject it; the same text is not proposed again"),
        Action("reject_why", "X", "reject…", "Reject it, with a reason for its writer"),
        Action("resolve", "r", "resolve", "Close a note, thread or failed task, or unpin"),
        Action("supersede", "s", "supersede", "Write a successor; both entries are kept"),
        Action("pin", "p", "pin", "Pin it to a branch, thread, issue, agent or session"),
        Action("deprecate", "d", "deprecate", "Retire an entry that no longer holds"),
        Action("snooze", "z", "snooze", "Take it out of the inbox for a week"),
        Action("snooze_until", "Z", "snooze…", "Take it out of the inbox until a date"),
        Action("move", "m", "move", "File it under another lane"),
        Action("share", "S", "share", "Send an adopted entry to every agent"),
        Action("fix", "f", "fix", "Take a finding's fix, or choose between two sides"),
        Action("dismiss", "D", "dismiss", "Let it stand despite the finding, until it changes"),
        Action("promote", "P", "promote", "Make a decision, fact or anti-pattern of a comment"),
        Action("confirm", "+", "confirm", "Raise the trust in an observation"),
        Action("contradict", "-", "contradict", "Lower the trust in an observation"),
        Action("undo", "u", "undo", "Take back the last thing done in this app"),
        Action("redo", "U", "redo", "Take back the last undo"),
    ),
    "Write": (
        Action("new", "n", "new", "Write a new entry"),
        Action("edit", "e", "edit", "Correct it in a form"),
        Action("editor", "E", "editor", "Correct its text in $VISUAL or $EDITOR"),
    ),
    "Publish": (
        Action("render", "R", "render", "Preview and write the instruction files"),
        Action("copy", "y", "copy", "Copy the selection as a prompt block"),
        Action("builder", "Y", "build prompt", "Build a prompt block for a task"),
        Action("finish", "F", "finish round", "Sum the round up, and close it"),
        Action("save_copy", "w", "save", "Save what was last copied to a file"),
        Action("bootstrap", "B", "bootstrap", "Adopt files, import memory, connect agents"),
    ),
    "Look": (
        Action("filter", "/", "search", "Filter as you type; also status: tag: actor: scope:"),
        Action("sort", "o", "sort", "Sort by age, text, status, tag, actor or scope"),
        Action("retired", ".", "retired", "Show or hide retired entries"),
        Action("open", "enter", "open", "Unfold a group, or follow a link from the entry"),
        Action("back", "escape,backspace", "back", "Clear the filter or selection, or go back"),
        Action("history", "H", "history", "Every change, any of which can be undone"),
        Action("stats", "T", "stats", "Chart outcomes, the inbox's age and the files' size"),
        Action("inbox", "i", "inbox", "Go to the inbox"),
    ),
    "Move": (
        Action("down", "j,down", "down", "Next row"),
        Action("up", "k,up", "up", "Previous row"),
        Action("top", "g,home", "top", "First row"),
        Action("bottom", "G,end", "bottom", "Last row"),
        Action("page_down", "pagedown,ctrl+d", "page down", "Next page"),
        Action("page_up", "pageup,ctrl+u", "page up", "Previous page"),
        Action("next_pane", "tab,l,right", "next pane", "Next pane"),
        Action("previous_pane", "shift+tab,h,left", "previous pane", "Previous pane"),
        Action("next_lane", "]", "next lane", "Next lane"),
        Action("previous_lane", "[", "previous lane", "Previous lane"),
        Action("mark", "space", "select", "Select or deselect a row, to act on several"),
        Action("mark_all", "ctrl+a", "select all", "Select every row that is shown"),
    ),
    "App": (
        Action("palette", "ctrl+p", "palette", "Find any action, lane or theme by name"),
        Action("help", "?", "help", "Show these keys"),
        Action("quit", "q", "quit", "Quit"),
    ),
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
CURSOR = ("down", "up", "top", "bottom", "page_down", "page_up")
"""Handled by the list or pane that has the focus, on every screen."""


def cursor_bindings() -> list[BindingType]:
    return [Binding(ACTIONS[name].keys, f"go('{name}')", show=False, id=name) for name in CURSOR]


def screen_bindings() -> list[BindingType]:
    """With priority a key is handled before the next is routed, so fast typing keeps its order."""
    return [
        Binding(action.keys, f"do('{name}')", show=False, priority=True, id=name)
        for name, action in ACTIONS.items()
    ]


class Keys:
    """The keys in force, after the user's `[keys]` table."""

    def __init__(self, remapped: Mapping[str, Any] | None = None) -> None:
        self.remapped: dict[str, str] = {}
        for name, keys in (remapped or {}).items():
            if name not in ACTIONS:
                raise CuratorError(f"[keys] names the unknown action '{name}'. See docs/keys.md.")
            if not isinstance(keys, str) or not all(key.strip() for key in keys.split(",")):
                raise CuratorError(f'In [keys], {name} must be keys in quotes, such as "v,ctrl+v".')
            self.remapped[name] = keys
        owners: dict[str, str] = {}
        for name in ACTIONS:
            for key in self.all(name):
                if owners.setdefault(key, name) != name:
                    raise CuratorError(
                        f"In [keys], '{key}' is both {owners[key]} and {name}. Remap one of them."
                    )

    def all(self, name: str) -> list[str]:
        keys = self.remapped.get(name, ACTIONS[name].keys)
        return [_shown(key.strip()) for key in keys.split(",")]

    def __getitem__(self, name: str) -> str:
        return self.all(name)[0]


def _shown(key: str) -> str:
    character = None if "+" in key[1:] else key_to_character(key.replace("slash", "solidus"))
    visible = character and character.isprintable() and character != " "
    return character if character and visible else {"escape": "esc"}.get(key, key)
