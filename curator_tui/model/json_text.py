"""JSON that is safe to print, and parsing JSON that someone else wrote."""

import json
import re
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.strings import UNPRINTABLE

MAX_JSON_DEPTH = 64


def to_json(value: object, indent: int | None = None, *, gap: str | None = None) -> str:
    """Readable JSON in which nothing can act on a terminal. `gap` follows each comma and colon."""
    separators = None if gap is None else (f",{gap}", f":{gap}")
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return re.sub(UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", text)


def from_json(text: str) -> Any:
    """Parse JSON that someone else wrote."""
    too_deep = CuratorError(f"JSON is nested over the limit of {MAX_JSON_DEPTH} levels")
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        where = (f"line {error.lineno}, " if error.lineno > 1 else "") + f"column {error.colno}"
        raise CuratorError(f"not valid JSON ({error.msg}: {where})") from None
    except ValueError as error:
        raise CuratorError(f"not valid JSON ({error})") from None
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH and _too_deep(value):
        raise too_deep
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise CuratorError("JSON holds half of a surrogate pair") from None
    return value


def _finite(literal: str) -> float:
    number = float(literal)
    if number - number != 0:
        raise ValueError(f"{literal[:20]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (dict, list))]
        if not containers:
            return False
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return True
