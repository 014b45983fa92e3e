"""One observation file: YAML between `---` lines, then the text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.json_text import to_json
from curator_tui.model.lanes import FIELDS, TIERS
from curator_tui.model.strings import digest
from curator_tui.sources.reading import as_row, list_at, load_yaml, text_at
from curator_tui.sources.records import Record, Row
from curator_tui.text.markdown import front_matter

NAME = "agent-qa"
FOLDERS = {f"{tier}s": tier for tier in TIERS}

_BARE = ("id", "trust", "created", "last_confirmed", "confirmed_count", "contradicted_count")
_ORDER = (_BARE[0], "title", *_BARE[1:], "source_test", "position", "suite_snapshot")


def parse(text: str) -> tuple[Row, str]:
    lines = text.split("\n")
    length = front_matter.length(lines)
    header = load_yaml("\n".join(lines[: length - 1])) if length else None
    if not isinstance(header, dict):
        raise CuratorError("it has no header between --- lines")
    header = as_row(header)
    # Only flat values are taken: YAML aliases can make a nested one enormous.
    flat: Row = {key: value for key, value in header.items() if isinstance(value, str)}
    for key in header.keys() & _ORDER[:-1]:
        text_at(header, key)
    if snapshot := [as_row(step) for step in list_at(header, "suite_snapshot")]:
        flat["suite_snapshot"] = [{k: text_at(s, k) for k in ("test", "id")} for s in snapshot]
    return flat, "\n".join(lines[length:]).strip()


def record(path: Path, header: Row, body: str) -> Record:
    if not body:
        hint = "; agent-qa ignores a file that has a content key" if "content" in header else ""
        raise CuratorError(f"it has no text below its header{hint}")
    scope = path.absolute().parent
    if scope.parent.name not in FOLDERS:
        raise CuratorError("it is not in a folder under products, suites or tests")
    ours = {key: v for key, v in header.items() if key in _ORDER[1:] or key not in FIELDS}
    key = text_at(header, "id") or path.stem
    values: Row = ours | {
        "lane": "observation",
        "text": body,
        FOLDERS[scope.parent.name]: scope.name,
        "actor": NAME,
        "origin": {"key": key},
    }
    return Record(digest(NAME, key.lower()), values, str(path), NAME)


def written(header: Mapping[str, Any], body: str) -> str:
    lines = ["---"]
    for key in dict.fromkeys((*_ORDER, *header)):
        if (value := header.get(key)) is None or key == "content":
            continue
        if key == "suite_snapshot":
            lines.append(f"{key}:")
            for step in value:
                lines += [f"  - test: {_scalar(step['test'])}", f"    id: {_scalar(step['id'])}"]
        else:
            bare = key in (*_BARE, "position")
            lines.append(f"{_scalar(key)}: {value if bare else _scalar(value)}")
    return "\n".join([*lines, "---", body, ""])


def _scalar(text: str) -> str:
    """Quoted unless YAML can only read it as this text. A JSON string is a YAML string."""
    is_word = text.lower() in ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
    is_plain = re.fullmatch(r"[A-Za-z](?:[A-Za-z0-9_./ -]*[A-Za-z0-9])?", text) and not is_word
    return text if is_plain else to_json(text)
