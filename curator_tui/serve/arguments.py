"""Reading a tool's arguments as the model meant them."""

import contextlib
import re
from collections.abc import Collection

from curator_tui.errors import CuratorError
from curator_tui.model.json_text import from_json
from curator_tui.serve.protocol import Json

_ADDED_BY_AGENTS = ("wait_for_previous",)
"""Gemini puts this in every tool's schema for its own use, and then passes it on."""
_ZERO_MEANS_UNSET = ("top_k", "limit", "budget")
_CALL_TAGS = ("parameter", "invoke", "function_calls", "function", "tool_call", "arg_value")


def as_meant(arguments: object, schema: Json) -> Json:
    """Models fill in what they could leave out, and send lists as text."""
    given = _unquoted(arguments) or {}
    if not isinstance(given, dict):
        raise CuratorError("The arguments must be a JSON object.")
    properties, meant = schema["properties"], {}
    for name, value in given.items():
        if name in _ADDED_BY_AGENTS or (name not in schema["required"] and _is_unset(name, value)):
            continue
        if isinstance(value, str) and (tag := _leaked_tag(name, value, properties)):
            raise CuratorError(
                f"The argument '{name}' holds {tag}, which is markup of the tool call. Nothing was"
                " written. Send each argument by itself."
                " If the tag is meant, put it in backticks."
            )
        if properties.get(name, {}).get("type") == "array":
            value = parsed if isinstance(parsed := _unquoted(value), list) else [parsed]
        meant[name] = value
    return meant


def _is_unset(name: str, value: object) -> bool:
    text = str(value).strip().lower()
    if name in _ZERO_MEANS_UNSET and text in ("0", "0.0", "-1"):
        return True
    return value is None or not text or (name == "supersedes" and text in ("null", "none", "[]"))


def _unquoted(value: object) -> object:
    """A list or an object that was sent as text. Anything else, such as `[ab].py`, is left."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for text in (value, value.replace("'", '"')):
            with contextlib.suppress(CuratorError):
                return from_json(text)
    return value


def _leaked_tag(name: str, text: str, names: Collection[str]) -> str | None:
    """A tag that closes what the text never opened, or that opens another argument."""
    if "<" not in text:
        return None
    prose = re.sub("`[^`]*`", "", re.sub("(?s)```.*?```", "", text))
    opened = set()
    for tag in re.finditer(r"<(/?)(?:\w+:)?(\w+)(?:(?: name)?=[\"']?(\w+)[\"']?)?(>?)", prose):
        closes, word, argument, end = tag.groups()
        if word == "parameter" and argument in names:
            return tag[0]
        if closes and end and word in (*_CALL_TAGS, name) and word not in opened:
            return tag[0]
        opened.add(word)
    return None
