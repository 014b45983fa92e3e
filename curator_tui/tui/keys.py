"""The keys in force: the table of actions as bindings, after the user's `[keys]`."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, cast

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import Keys as TextualKeys
from textual.keys import key_to_character

from curator_tui.errors import CuratorError
from curator_tui.tui.actions import ACTIONS, CURSOR, DIALOGS, MAIN

if TYPE_CHECKING:
    from curator_tui.tui.app import CuratorApp

_NAMED_KEYS = {"slash", *(key.value for key in TextualKeys)}
_MODIFIERS = {"ctrl", "alt", "shift", "super"}


def cursor_bindings() -> list[BindingType]:
    return [Binding(ACTIONS[name].keys, f"go('{name}')", show=False, id=name) for name in CURSOR]


def screen_bindings() -> list[BindingType]:
    """With priority a key is handled before the next is routed, so fast typing keeps its order."""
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
    def __init__(self, remapped: Mapping[str, object] | None = None) -> None:
        self.remapped = {name: _checked(name, keys) for name, keys in (remapped or {}).items()}
        dialogs = ([*CURSOR, *(action.name for action in rows)] for rows in DIALOGS.values())
        for names in (MAIN, *dialogs) if self.remapped else ():
            self._refuse_clashes(names)

    def _refuse_clashes(self, names: Iterable[str]) -> None:
        owners: dict[str, str] = {}
        for name in names:
            for key in self.all(name):
                if owners.setdefault(key, name) != name:
                    raise CuratorError(
                        f"In [keys], '{key}' is both {owners[key]} and {name}. Remap one of them."
                    )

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
