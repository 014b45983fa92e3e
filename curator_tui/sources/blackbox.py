"""Importing Blackbox's knowledge, notes, threads, pins, system memories and rule packets.

They are in a repo's `.bbox` folder, or in central files that hold every project's records.
"""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.git import main_checkout
from curator_tui.model import times
from curator_tui.model.lanes import AGENTS, THREAD_UPDATE
from curator_tui.model.strings import canonical, digest, fingerprint, one_line, plural, to_json
from curator_tui.sources.reading import (
    as_row,
    each,
    files_in,
    head,
    head_keys,
    json_objects,
    kept,
    list_at,
    members,
    needed,
    read_text,
    text_at,
    time_at,
)
from curator_tui.sources.records import Item, Notice, Record, Row, Target, or_problem
from curator_tui.store.derived import blackbox_id

NAME = "blackbox"
_FOLDER = ".bbox"
_CENTRAL_FILES = tuple(
    f"blackbox-{name}.json" for name in ("knowledge", "threads", "notes", "pins")
)
_FILES = (
    *("knowledge/*.json", "record/thread-*.json", *_CENTRAL_FILES),
    *("packets/**/*.json", "memories/*.md", "system-memories/*.md"),
)
_PACKET_KEYS = {"domain", "rules"}


def find(root: Path) -> Iterator[Path]:
    yield root / _FOLDER
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    yield Path(os.environ.get("BLACKBOX_STATE_DIR") or Path(state, "blackbox"))


def recognise(path: Path) -> bool:
    if path.is_dir():
        return path.name == _FOLDER or any(files_in(path, name) for name in _CENTRAL_FILES)
    if path.suffix == ".md":
        return head(path).startswith("+++")
    keys = head_keys(path)
    is_record = any(marks | {"id"} <= keys for marks, _ in _KINDS) or keys >= _PACKET_KEYS
    return path.name in _CENTRAL_FILES or is_record


def read(path: Path, target: Target) -> Iterator[Item]:
    files = [file for name in _FILES for file in files_in(path, name)] if path.is_dir() else [path]
    project = _ProjectFilter(target)
    items = [item for file in files for item in or_problem(file, _read_file(file, project))]
    # Curator also links a successor to the old entry, so that approving it retires that entry.
    replaces = {i.values.get("superseded_by"): i.id for i in items if isinstance(i, Record)}
    for item in items:
        if isinstance(item, Record) and item.id in replaces:
            item.values["supersedes"] = replaces[item.id]
    yield from items
    yield from project.notices(path)


def _read_file(path: Path, project: "_ProjectFilter") -> Iterator[Item]:
    if path.suffix == ".md":
        yield from _system_memory(path)
    elif path.name in _CENTRAL_FILES or _is_central(path):
        text = read_text(path)
        if text.strip() and not head(path).startswith("{"):
            raise CuratorError("not a JSON object")
        yield from each(members(text, str(path), depth=2), project.convert)
    else:
        yield from each(json_objects(path), project.convert_file)


def _is_central(path: Path) -> bool:
    start = r'(?i)\{\s*("version"\s*:[^,]*,\s*)?"(entries|notes|threads|pins)"\s*:\s*\[\s*[{\]]'
    return bool(re.match(start, head(path)))


def _convert(where: str, row: Row) -> Iterator[Record]:
    convert = next((convert for marks, convert in _KINDS if marks <= row.keys()), _knowledge)
    yield from convert(where, row)


class _ProjectFilter:
    """Converts the rows that belong in the target store, and counts those of other projects."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._roots = {target.root, main_checkout(target.root)}
        self._left_out: Counter[str] = Counter()
        starts = map(head, files_in(target.root / _FOLDER, "knowledge/*.json"))
        self._ids = set(re.findall(r'"project_id"\s*:\s*"(\w+)"', "".join(starts)))

    def convert(self, where: str, row: Row) -> Iterator[Record]:
        named = text_at(row, "project", "project_id")
        wanted = not named if self._target.scope == "global" else self._is_ours(row)
        if wanted:
            yield from _convert(where, row)
        else:
            self._left_out[named] += 1

    def convert_file(self, where: str, row: Row) -> Iterator[Record]:
        """Convert a row that has its own file. Of those, only packets are filtered by project."""
        is_claimed = "rules" in row and row.get("project")
        yield from (self.convert if is_claimed else _convert)(where, row)

    def _is_ours(self, row: Row) -> bool:
        path, project_id = text_at(row, "project"), text_at(row, "project_id")
        name = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
        if self._target.project:
            return self._target.project in (path, name, project_id)
        if not path or project_id in self._ids:
            return project_id in self._ids
        if os.path.isdir(path):
            return Path(path).resolve() in self._roots
        # The store came from another machine, or the checkout has moved.
        return name in {root.name for root in self._roots}

    def notices(self, path: Path) -> Iterator[Notice]:
        if unscoped := self._left_out.pop("", 0):
            yield Notice(
                f"{path}: left out {plural(unscoped, 'record')} of no project."
                " --global takes those into your own store."
            )
        if others := self._left_out.total():
            names = one_line(", ".join(sorted(self._left_out)))
            how = "Leave out --global" if self._target.scope == "global" else "Use --project"
            yield Notice(
                f"{path}: left out {plural(others, 'record')} of {names}."
                f" {how} if one of those is this repo."
            )


# Each kind of record


_STATUSES = {
    "active": "proposed",
    "draft": "proposed",
    "superseded": "superseded",
    "disabled": "deprecated",
    "deleted": "deprecated",
}
_PROVIDERS = {"agents": "codex", "vibe": "codex"}
_PIN_KINDS = {"work_item": "issue", "bro": "agent"}


def _record(where: str, row: Row, values: Row) -> Record:
    key = needed(row, "id")
    stamps = {
        "actor": text_at(row, "bro", "provider") or NAME,
        "created": time_at(row, "created_at"),
        "updated": time_at(row, "updated_at", "last_activity", "resolved_at"),
        "origin": {"key": key},
    }
    return Record(blackbox_id(key), values | stamps, where, NAME)


def _knowledge(where: str, row: Row) -> Iterator[Record]:
    text, title = needed(row, "content"), text_at(row, "title")
    values = {
        **_lane(row),
        **_status(row),
        "text": text,
        # Blackbox fills in a missing title with the start of the text.
        "title": None if canonical(text).startswith(canonical(title).rstrip(". …")) else title,
        "why": row.get("rationale"),
        "tags": text_at(row, "cluster"),
        **kept(row, "priority", "approval", "variants", "links"),
        "review_at": time_at(row, "review_at"),
        "expires_at": time_at(row, "expires_at"),
    }
    earlier = {"lane": values["lane"], "title": None if title == text[:60] + "..." else title}
    placement = as_row(row.get("render_placement") or {})
    # A "satellite" is read only on demand, which in Curator is a fact.
    if text_at(placement, "placement").lower() == "satellite":
        values |= {"lane": "fact", "domain": text_at(placement, "topic") or row.get("category")}
    yield _record(where, row, values)._replace(old_values=earlier)


def _lane(row: Row) -> Row:
    category = text_at(row, "category").lower()
    if category != "decision" and str(row.get("render")).lower() == "false":
        return {"lane": "fact", "domain": category}
    named = [_PROVIDERS.get(name := str(p).lower(), name) for p in list_at(row, "providers")]
    # If Curator knows none of them, the record is refused: an empty list would mean every agent.
    audience = {"providers": [name for name in named if name in AGENTS] or named}
    if category == "decision":
        return {"lane": "decision", **audience}
    if category == "profile":
        inferred = text_at(row, "approval").lower() == "agent_inferred"
        return {"lane": "preference", "source": "inferred" if inferred else "stated", **audience}
    return {"lane": "rule", "category": category, **audience}


def _status(row: Row) -> Row:
    status = text_at(row, "status").lower() or "active"
    if status not in _STATUSES:
        raise CuratorError(f"its status '{one_line(status, 40)}' is not {', '.join(_STATUSES)}")
    # In Blackbox the old entry names its successor.
    if status == "superseded" and (successor := text_at(row, "supersedes")):
        return {"status": "superseded", "superseded_by": blackbox_id(successor)}
    if _STATUSES[status] != "proposed":
        return {"status": "deprecated", "status_why": f"It is {status} in Blackbox."}
    if (expiry := time_at(row, "expires_at")) and times.days_since(expiry) > 0:
        return {"status": "deprecated", "status_why": f"It expired on {expiry[:10]}."}
    return {"status": "proposed"}


def _note(where: str, row: Row) -> Iterator[Record]:
    thread_id = text_at(row, "thread_id")
    values = {
        "lane": "note",
        "text": needed(row, "body"),
        "kind": row.get("kind"),
        "thread": thread_id and blackbox_id(thread_id),
        "status": "resolved" if text_at(row, "resolution").lower() == "addressed" else "active",
        "status_why": row.get("resolution_note"),
        **kept(row, "task_id", "session_id"),
    }
    yield _record(where, row, values)


def _thread(where: str, row: Row) -> Iterator[Record]:
    is_over = text_at(row, "status").lower() in ("resolved", "promoted")
    promoted = text_at(row, "promoted_to")
    # `promoted_to` names an entry, or else the document that the thread became.
    if re.fullmatch(r"(?i)(knowledge:)?[0-9a-f]{8,16}", promoted):
        promoted = blackbox_id(promoted)[:8]
    values = {
        "lane": "thread",
        "text": needed(row, "topic"),
        "title": row.get("name"),
        "tags": text_at(row, "kind"),
        "status": "resolved" if is_over else "active",
        "status_why": promoted and f"Promoted to {promoted}.",
        **kept(row, "handoff_doc", "edges"),
    }
    yield (opened := _record(where, row, values))
    shared = {name: opened.values[name] for name in ("actor", "created", "status")}
    for text in list_at(row, "notes"):
        update = {"lane": "note", "kind": THREAD_UPDATE, "thread": opened.id, "text": text}
        yield Record(digest(str(opened.id), fingerprint(str(text))), update | shared, where, NAME)


def _pin(where: str, row: Row) -> Iterator[Record]:
    kind, target = needed(row, "scope").lower(), needed(row, "target")
    if kind in ("thread", "work_item") and target.lower().startswith("thread-"):
        kind, target = "thread", blackbox_id(target)
    values = {
        "lane": "pin",
        "text": needed(row, "content"),
        "title": row.get("title"),
        "on": f"{_PIN_KINDS.get(kind, kind)}:{target}",
    }
    if expiry := time_at(row, "expires_at"):
        # `until` is the last day on which a pin holds, and `expires_at` the moment that it stops.
        values["until"] = times.stamp(times.parse_time(max(expiry, "1970-01-02")) - timedelta(0, 1))
    yield _record(where, row, values)


# System memories and rule packets become facts, so that a search finds them

_SIGNS = {"eq": "=", "ge": ">=", "gt": ">", "le": "<=", "lt": "<", "stringcontains": "contains"}
_JOINS = {"all": " and ", "and": " and ", "any": " or ", "or": " or "}
_STATES = {"keyexists": "is present", "ismissing": "is missing"}


def _system_memory(path: Path) -> Iterator[Record]:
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
    yield _record(str(path), {"id": f"sm-{path.stem}"}, values)


def _packet(where: str, row: Row) -> Iterator[Record]:
    domain = needed(row, "domain")
    rules = [f"- {_rule(as_row(rule))}" for rule in list_at(row, "rules")]
    values = {
        "lane": "fact",
        "text": "\n".join([f"Rules for {domain}:", *rules]),
        "title": f"Rule packet: {domain}",
        "domain": domain,
        "source": "Blackbox rule packet",
    }
    # A packet gets its id when Blackbox compiles it. One that is kept in a repo has only a domain.
    yield _record(where, row | {"id": text_at(row, "id") or f"packet:{domain}"}, values)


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


# Tried in order: the keys that identify a kind of record, and its reader.
_KINDS: tuple[tuple[set[str], Callable[[str, Row], Iterable[Record]]], ...] = (
    (_PACKET_KEYS, _packet),
    ({"topic", "status"}, _thread),
    ({"body", "kind"}, _note),
    ({"content", "category"}, _knowledge),
    ({"content", "target"}, _pin),
)
