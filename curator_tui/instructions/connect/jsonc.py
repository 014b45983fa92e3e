"""Adding to and removing from JSON settings in place, so that comments and layout survive."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.strings import from_json

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"]+')


class _JsonValue(NamedTuple):
    """A value, with the key before it if it is an object's member."""

    key: str | None
    start: int
    value_start: int
    end: int
    children: list["_JsonValue"]


def _without_comments(text: str) -> str:
    """The text with its comments blanked out, so that offsets still hold for the original."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(r"[^\n]", " ", match[0])

    return re.sub(f"{_STRING}|{_COMMENT}", blank, text)


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas."""
    trailing_comma = rf"({_STRING})|,(?=\s*[}}\]])"
    return from_json(re.sub(trailing_comma, lambda m: m[1] or " ", _without_comments(text)))


def _tree(text: str) -> _JsonValue:
    loads(text)
    tokens = _TOKEN.finditer(_without_comments(text))
    return _node(next(tokens), tokens)


def _node(
    first: re.Match[str], tokens: Iterator[re.Match[str]], key: re.Match[str] | None = None
) -> _JsonValue:
    last, children = first, []
    while first[0] in "{[" and (last := next(tokens))[0] not in ("}", "]"):
        if last[0] == ",":
            continue
        if first[0] == "{":
            next(tokens)
            children.append(_node(next(tokens), tokens, last))
        else:
            children.append(_node(last, tokens))
    name = json.loads(key[0]) if key else None
    return _JsonValue(name, (key or first).start(), first.start(), last.end(), children)


def _descend(text: str, path: Sequence[str]) -> list[_JsonValue]:
    """The nodes along a path, from the root, as far as they exist."""
    nodes = [_tree(text)]
    for key in path:
        if text[nodes[-1].value_start] != "{":
            raise CuratorError(f"what should hold '{key}' is not an object")
        child = next((node for node in reversed(nodes[-1].children) if node.key == key), None)
        if child is None:
            break
        nodes.append(child)
    return nodes


def _value(text: str, node: _JsonValue) -> Any:
    return loads(text[node.value_start : node.end])


def with_member(text: str, path: Sequence[str], value: object) -> str:
    """Set a member, making the objects on the way. One that is there is left as it is."""
    nodes = _descend(text, path)
    if len(nodes) > len(path):
        return text
    key, *rest = path[len(nodes) - 1 :]
    for name in reversed(rest):
        value = {name: value}
    return _insert(text, nodes, f"{json.dumps(key)}: ", value)


def with_item(text: str, path: Sequence[str], item: object, is_ours: Callable[[Any], bool]) -> str:
    """Append to a list, unless it holds one of ours already."""
    nodes = _descend(text, path)
    if len(nodes) <= len(path):
        return with_member(text, path, [item])
    if text[nodes[-1].value_start] != "[":
        raise CuratorError(f"'{path[-1]}' is not a list")
    held = any(is_ours(_value(text, child)) for child in nodes[-1].children)
    return text if held else _insert(text, nodes, "", item)


def _insert(text: str, nodes: Sequence[_JsonValue], label: str, value: object) -> str:
    parent = nodes[-1]
    if parent.children and "\n" not in text[parent.value_start : parent.end]:
        at = parent.children[-1].end
        return f"{text[:at]}, {label}{json.dumps(value)}{text[at:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    indent = newline + step * len(nodes)
    written = indent + label + json.dumps(value, indent=step).replace("\n", indent)
    # New text goes after any comment that follows the last member, and the comma before it.
    at = len(text[: parent.end - 1].rstrip())
    closing = "" if "\n" in text[at : parent.end] else newline + step * (len(nodes) - 1)
    comma_at = parent.children[-1].end if parent.children else at
    needs_comma = parent.children and "," not in _without_comments(text)[comma_at:at]
    comma = "," if needs_comma else ""
    return text[:comma_at] + comma + text[comma_at:at] + written + closing + text[at:]


def without(text: str, path: Sequence[str], is_ours: Callable[[Any], bool] | None = None) -> str:
    """Remove a member, or our items from a list, and then the containers that this leaves empty."""
    nodes = _descend(text, path)
    if len(nodes) <= len(path):
        return text
    if is_ours:
        item = next((child for child in nodes[-1].children if is_ours(_value(text, child))), None)
        if item is None:
            return text
        nodes.append(item)
    while len(nodes) > 2 and _holds_only(text, nodes[-2], nodes[-1]):
        nodes.pop()
    shorter = _remove(text, nodes[-2], nodes[-1])
    return without(shorter, path, is_ours)


def _holds_only(text: str, parent: _JsonValue, child: _JsonValue) -> bool:
    around = text[parent.value_start + 1 : child.start] + text[child.end : parent.end - 1]
    return not around.strip(" \t\r\n,")


def _remove(text: str, parent: _JsonValue, child: _JsonValue) -> str:
    bare = _without_comments(text)
    start = len(text[: child.start].rstrip())
    if comma := re.match(r"\s*,", bare[child.end :]):
        return (
            text[:start]
            + text[child.end : child.end + comma.end() - 1]
            + text[child.end + comma.end() :]
        )
    before = len(bare[: child.start].rstrip())
    if len(parent.children) > 1:
        return text[: before - 1] + text[before:start] + text[child.end :]
    return text[:start] + text[child.end :]
