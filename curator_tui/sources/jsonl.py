"""Curator's own exchange format: one entry a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curator_tui.model.text import digest, to_json
from curator_tui.sources.records import Problem, Record, json_lines
from curator_tui.store.change import ID_PATTERN
from curator_tui.store.slices import EVERYTHING
from curator_tui.store.store import Store

_LINKS = ("supersedes", "superseded_by", "thread", "entry", "removes")


def read(path: Path) -> Iterator[Record | Problem]:
    for line in json_lines(path):
        yield line if isinstance(line, Problem) else record(*line)


def record(where: str, given: dict[str, Any]) -> Record:
    values = {key.strip().lower(): value for key, value in given.items()}
    values |= {link: _our_id(values[link]) for link in _LINKS if values.get(link)}
    given_id = values.pop("id", None)
    return Record(_our_id(given_id) if given_id else _content_id(values), values, where)


def _our_id(given: object) -> str:
    """Ids are hex digits; any other is mapped to some, the same way wherever it is named."""
    text = str(given).strip().lower()
    return text if ID_PATTERN.fullmatch(text) else digest("jsonl", text)


def _content_id(values: dict[str, Any]) -> str:
    """The same for a line whose status or spacing differs."""
    identity = {key: value for key, value in values.items() if key not in ("status", "updated")}
    identity["lane"] = str(values.get("lane")).strip().lower()
    identity["text"] = " ".join(str(values.get("text")).split())
    return digest("jsonl", json.dumps(identity, sort_keys=True))


def lines(store: Store) -> Iterator[str]:
    """Every entry, whatever its status, oldest first."""
    return (to_json(entry.public()) + "\n" for entry in store.entries(EVERYTHING))
