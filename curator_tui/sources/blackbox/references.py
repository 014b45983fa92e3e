"""Blackbox's system memories and rule packets, as facts that a search can find."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.json_text import to_json
from curator_tui.sources.blackbox.rows import record
from curator_tui.sources.reading import as_row, list_at, needed, read_text, text_at
from curator_tui.sources.records import Record, Row

_SIGNS = {"eq": "=", "ge": ">=", "gt": ">", "le": "<=", "lt": "<", "stringcontains": "contains"}
_JOINS = {"all": " and ", "and": " and ", "any": " or ", "or": " or "}
_STATES = {"keyexists": "is present", "ismissing": "is missing"}


def memory(path: Path) -> Iterator[Record]:
    parts = re.split(r"(?m)^\+\+\+[ \t]*$", read_text(path), maxsplit=2)
    if len(parts) < 3:
        raise CuratorError("it has no header between +++ lines")
    try:
        header = as_row(tomllib.loads(parts[1]))
    except (ValueError, RecursionError) as error:
        raise CuratorError(f"its header is not valid TOML ({error})") from None
    values = {
        "lane": "fact",
        "text": parts[2],
        "title": text_at(header, "title"),
        "tags": [str(tag) for tag in list_at(header, "tags")],
        "source": "Blackbox system memory",
    }
    yield record(str(path), {"id": f"sm-{path.stem}"}, values)


def packet(where: str, row: Row) -> Iterator[Record]:
    domain = needed(row, "domain")
    rules = [f"- {_rule(as_row(rule))}" for rule in list_at(row, "rules")]
    values = {
        "lane": "fact",
        "text": "\n".join([f"Rules for {domain}:", *rules]),
        "title": f"Rule packet: {domain}",
        "domain": domain,
        "source": "Blackbox rule packet",
    }
    yield record(where, row, values)


def _rule(rule: Row) -> str:
    is_fallback = text_at(rule, "emit").lower() == "fallback"
    when = f"{'otherwise, ' * is_fallback}if {_condition(rule.get('antecedent'))}"
    verdict = text_at(rule, "classification")
    then = f"{rule.get('consequent')} ({verdict})" if verdict else rule.get("consequent")
    return f"{text_at(rule, 'id')}: {when.removesuffix(', if true')}, then {then}"


def _condition(given: object) -> str:
    test = as_row(given)
    op, field = text_at(test, "op").lower(), text_at(test, "field")
    if op in _SIGNS:
        return f"{field} {_SIGNS[op]} {to_json(test.get('needle', test.get('value')))}"
    if op in _STATES:
        return f"{field} {_STATES[op]}"
    if op in _JOINS:
        return f"({_JOINS[op].join(map(_condition, list_at(test, 'args')))})"
    if op == "not":
        return f"not {_condition(test.get('arg'))}"
    return "true" if op == "true" else to_json(test)
