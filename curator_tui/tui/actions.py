"""The table of actions, and the keys that are bound to them.

The bindings, the footer, help, the palette and the docs' key page all come from this table.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, cast

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import Keys as TextualKeys
from textual.keys import key_to_character

from curator_tui.errors import CuratorError

if TYPE_CHECKING:
    from curator_tui.tui.app import CuratorApp


class Action(NamedTuple):
    """Something that a key does."""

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
        Action("covered", "=", "covered", "Turn it down, as the closest entry says it already"),
        Action("resolve", "r", "resolve", "Close a note, thread or failed task, or unpin"),
        Action("answer", "A", "answer", "Answer a note with a pin for its writer, and close it"),
        Action("supersede", "s", "supersede", "Write a successor; both entries are kept"),
        Action("supersede_1", "1", "replace 1", "Approve it in place of the first similar entry"),
        Action("supersede_2", "2", "replace 2", "Approve it in place of the second"),
        Action("supersede_3", "3", "replace 3", "Approve it in place of the third"),
        Action("pin", "p", "pin", "Pin it to a branch, thread, issue, agent or session"),
        Action("deprecate", "d", "deprecate", "Retire an entry that no longer holds"),
        Action("snooze", "z", "snooze", "Take it out of the inbox for a week"),
        Action("snooze_until", "Z", "snooze…", "Take it out of the inbox until a date"),
        Action("move", "m", "move", "File it under another lane; a section, in another file"),
        Action("scope", "M", "store", "Move it to the private, project or global store"),
        Action("share", "S", "share", "Send an adopted entry to every agent"),
        Action("guard", "!", "guard", "Have the hook refuse the calls that break this rule"),
        Action("fix", "f", "fix", "Take a finding's fix, or choose between two sides"),
        Action("dismiss", "D", "dismiss", "Let it stand despite the finding, until it changes"),
        Action("promote", "P", "promote", "Make a decision, fact or anti-pattern of a comment"),
        Action("confirm", "+", "confirm", "Confirm an agent's verdict, or an observation"),
        Action("contradict", "-", "contradict", "Lower the trust in an observation"),
        Action("propose", "greater_than_sign", "propose", "Propose it to a repo that you follow"),
        Action("undo", "u", "undo", "Take back the last thing done in this app"),
        Action("redo", "U", "redo", "Take back the last undo"),
    ),
    "Write": (
        Action("new", "n", "new", "Write a new entry; on a thread, a note in it"),
        Action("link", "L", "link", "Link a thread to another, or unlink them"),
        Action("edit", "e", "edit", "Correct it in a form, or rename a section"),
        Action("editor", "E", "editor", "Correct it, or a section, in $VISUAL or $EDITOR"),
    ),
    "Files": (
        Action("audit", "C", "audit", "Have your agent check it, or the repo, against the code"),
        Action("extract", "c", "extract", "Take a section out of every prompt; on a file, several"),
        Action("section_up", "K", "move up", "Move a section above the one before it"),
        Action("section_down", "J", "move down", "Move a section below the next one"),
        Action("place", "I", "place", "Choose the section that an entry is rendered in"),
        Action("accept_edits", "O", "accept edits", "Approve all the hand edits of a file"),
    ),
    "Publish": (
        Action("render", "R", "render", "Preview and write the instruction files"),
        Action("copy", "y", "copy", "Copy it as a prompt block; a finding, as an audit request"),
        Action(
            "builder", "Y", "brief", "Build the next prompt for a task, thread, issue or branch"
        ),
        Action(
            "finish",
            "F",
            "finish round",
            "Close the round, and get a brief for each open piece of work",
        ),
        Action("save_copy", "w", "save", "Save what was last copied to a file"),
        Action("bootstrap", "B", "bootstrap", "Adopt files, import memory, connect agents"),
        Action("follow", "less_than_sign", "follow", "Follow a repo, update from it, or stop"),
        Action("harvest", "V", "harvest", "Propose what your agents' transcripts show"),
    ),
    "Look": (
        Action("filter", "/", "search", "Filter as you type; also status: tag: file: section:"),
        Action("sort", "o", "sort", "Sort by age, text, status, tag, actor, scope or use"),
        Action("retired", ".", "retired", "Show or hide retired entries"),
        Action("open", "enter", "open", "Unfold a group or a section, or follow a link"),
        Action("back", "escape,backspace", "back", "Clear the filter or selection, or go back"),
        Action("history", "H", "history", "Every change, any of which can be undone"),
        Action("stats", "T", "stats", "Chart outcomes, the inbox's age and the files' size"),
        Action("inbox", "i", "inbox", "Go to the inbox"),
        Action("repos", "W", "repos", "Switch to another of your repos"),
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
        Action("next_lane", "]", "next lane", "Next row of the sidebar"),
        Action("previous_lane", "[", "previous lane", "Previous row of the sidebar"),
        Action("mark", "space", "select", "Select or deselect a row, to act on several"),
        Action("mark_all", "ctrl+a", "select all", "Select every row that is shown"),
    ),
    "App": (
        Action("menu", "v", "more", "List all that applies to the selection"),
        Action("palette", "ctrl+p", "palette", "Find any action, lane or theme by name"),
        Action("help", "?", "help", "Show these keys"),
        Action("quit", "q", "quit", "Quit"),
    ),
}
MAIN = {action.name: action for group in GROUPS.values() for action in group}
"""The main screen's actions."""
ROUND = (
    *("down", "approve", "reject", "edit", "answer", "resolve", "undo"),
    *("render", "builder", "finish", "next_lane", "menu", "quit"),
)
"""What a round of review needs, in the order that it needs them."""
SUPERSEDE_SIMILAR = ("supersede_1", "supersede_2", "supersede_3")
"""One action for each of the similar entries that are shown beside a proposal."""


def _as_on_main(name: str, help: str) -> Action:
    """A dialog's action that follows a key of the main screen, wherever that is remapped to."""
    return MAIN[name]._replace(help=help)


_CANCEL = Action("cancel", "escape,q", "cancel", "Close it, with nothing done")
_LEAVE = Action("leave", "escape", "cancel", "Close it; what was typed takes a second press")
_CHOOSE = Action("choose", "enter", "go on", "Go on with what is chosen")
_WRITE = Action("write", "enter,y", "write", "Write what the diff shows")
_TICK = _as_on_main("mark", "Tick or untick a row")
_HELP = MAIN["help"]

DIALOGS: dict[str, tuple[Action, ...]] = {
    "Form": (
        Action("save", "enter,ctrl+s", "save", "Save it"),
        Action("new_line", "ctrl+n,ctrl+j,shift+enter", "new line", "Start a new line of text"),
        _LEAVE,
    ),
    "Menu": (_CHOOSE._replace(help="Pick the row; so does the key before it"), _CANCEL),
    "Picker": (_CHOOSE._replace(help="Pick the row"), _LEAVE._replace(help="Close it")),
    "Checklist": (_TICK, _CHOOSE, _CANCEL),
    "Diff": (_WRITE, _CANCEL),
    "Round": (
        _CHOOSE._replace(help="Close the round and copy its summary"),
        _as_on_main("copy", "Only copy the summary"),
        _CANCEL,
    ),
    "Briefs": (
        _CHOOSE._replace(help="Copy this brief, and move to the next"),
        _as_on_main("copy", "The same"),
        _as_on_main("builder", "Change it in the builder first"),
        _as_on_main("next_pane", "Switch between the list and the brief"),
        _CANCEL._replace(help="Close it"),
    ),
    "Side by side": (
        Action("keep_left", "1", "keep left", "Keep the left one"),
        Action("keep_right", "2", "keep right", "Keep the right one"),
        Action("merge", "m", "merge", "Write one entry in place of both"),
        Action("keep_both", "b", "keep both", "Keep both"),
        Action(
            "keep_rest", "B", "keep all the rest", "In bootstrap, keep both of every other pair"
        ),
        _CANCEL,
    ),
    "Render": (
        _WRITE,
        Action("stage", "s", "stage", "Write, and stage the files with the store in git"),
        _as_on_main("next_pane", "Next tab: what each agent will load"),
        _as_on_main("previous_pane", "Previous tab"),
        Action("other_scope", "p", "scope", "Switch between the project's files and your own"),
        _HELP,
        _CANCEL,
    ),
    "Bootstrap": (
        _CHOOSE._replace(help="See the diff"),
        _TICK._replace(help="Accept or skip a section, or a whole file"),
        _as_on_main("approve", "Accept it and move on"),
        _as_on_main("reject", "Skip it and move on"),
        _as_on_main("move", "File it under another lane"),
        Action("share_all", "s", "share", "Send the entries to every agent, or keep them in place"),
        Action("trust_team", "t", "team", "Accept the edits that the team commits, or review them"),
        _HELP,
        _CANCEL,
    ),
    "History": (
        _as_on_main("undo", "Undo this change"),
        Action("by_actor", "a", "by actor", "Show only one actor's changes"),
        Action("by_entry", "e", "by entry", "Show only those to the entry that was selected"),
        _HELP,
        _CANCEL,
    ),
    "Prompt builder": (
        _CHOOSE._replace(help="Copy the brief"),
        _as_on_main("copy", "Copy it, from the list"),
        _TICK._replace(help="Tick a part in or out"),
        _LEAVE._replace(help="Close it"),
    ),
}
"""What each dialog adds to the cursor keys."""

ACTIONS = {action.name: action for group in DIALOGS.values() for action in group} | MAIN
CURSOR = ("down", "up", "top", "bottom", "page_down", "page_up")
"""Handled by the list or pane that has the focus, on every screen."""


_ADDED_LATER = {
    *("audit", "covered", "follow", "guard", "link", "menu", "propose", "repos", "trust_team")
}
_NO_KEY = "unbound"
_NAMED_KEYS = {"slash", *(key.value for key in TextualKeys)}
_MODIFIERS = {"ctrl", "alt", "shift", "super"}


def cursor_bindings() -> list[BindingType]:
    return [Binding(ACTIONS[name].keys, f"go('{name}')", show=False, id=name) for name in CURSOR]


def screen_bindings() -> list[BindingType]:
    """The main screen's keys.

    With priority a key is handled before the next is routed, so fast typing keeps its order.
    """
    return [
        Binding(action.keys, f"do('{name}')", show=False, priority=True, id=name)
        for name, action in MAIN.items()
    ]


def dialog_bindings(title: str, action: str = "{}") -> list[BindingType]:
    """Each key runs the dialog's `action_NAME`, unless `action` is another template."""
    return [
        Binding(row.keys, action.format(row.name), show=False, id=row.name)
        for row in DIALOGS[title]
    ]


class Keys:
    """The keys in force for each action, after the user's `[keys]`."""

    def __init__(self, remapped: Mapping[str, object] | None = None) -> None:
        self.remapped = {name: _checked(name, keys) for name, keys in (remapped or {}).items()}
        self._chosen = set(self.remapped)
        dialogs = ([*CURSOR, *(action.name for action in rows)] for rows in DIALOGS.values())
        for names in (MAIN, *dialogs) if self.remapped else ():
            self._settle_clashes(names)

    def _settle_clashes(self, names: Iterable[str]) -> None:
        """A key that was added since the first release gives way, so that old settings still work.

        Its action stays in the palette. Any other clash is a mistake in the settings.
        """
        owners: dict[str, str] = {}
        for name in sorted(names, key=lambda name: name in _ADDED_LATER - self._chosen):
            for key in self.all(name):
                if owners.setdefault(key, name) == name or key == _NO_KEY:
                    continue
                if name not in _ADDED_LATER or name in self._chosen:
                    raise CuratorError(
                        f"In [keys], '{key}' is both {owners[key]} and {name}. Remap one of them."
                    )
                self.remapped[name] = _NO_KEY

    def all(self, name: str) -> list[str]:
        return [_shown(key) for key in self.remapped.get(name, ACTIONS[name].keys).split(",")]

    def __getitem__(self, name: str) -> str:
        return self.all(name)[0]


def keys_of(node: DOMNode) -> Keys:
    return cast("CuratorApp", node.app).keys


def _checked(name: str, keys: object) -> str:
    if name not in ACTIONS:
        raise CuratorError(f"[keys] names the unknown action '{name}'. See docs/keys.md.")
    named = [_named(key.strip()) for key in keys.split(",")] if isinstance(keys, str) else [""]
    for key in named:
        *modifiers, last = [key] if len(key) == 1 else key.split("+")
        is_known = len(last) == 1 or last in _NAMED_KEYS or key_to_character(last)
        if not (is_known and _MODIFIERS.issuperset(modifiers)):
            raise CuratorError(f'In [keys], {name} must be keys in quotes, such as "v,ctrl+v".')
    return ",".join(named)


def _named(key: str) -> str:
    """Case matters only in a lone letter."""
    return key if len(key) == 1 else {"esc": "escape"}.get(key.lower(), key.lower())


@cache
def _shown(key: str) -> str:
    character = None if "+" in key[1:] else key_to_character(key.replace("slash", "solidus"))
    visible = character and character.isprintable() and character != " "
    return character if character and visible else {"escape": "esc"}.get(key, key)
