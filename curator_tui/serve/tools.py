"""The MCP tools. None approves, pins an existing entry or renders: those are a person's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, cast

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model import fields as kinds
from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.fields import Field
from curator_tui.model.lane import BODY, Lane, Values
from curator_tui.model.lanes import LANES, NOTE, NOTE_KINDS, THREAD
from curator_tui.model.names import ON_RECORD
from curator_tui.model.visibility import Visible
from curator_tui.recall.issues import is_closed
from curator_tui.recall.recall import DEFAULT_TOP_K
from curator_tui.recall.similar import similar
from curator_tui.recall.usage import count_served
from curator_tui.recall.wording import as_json
from curator_tui.review import runs, writes
from curator_tui.review.receipts import Receipt
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_EXPLAINED = ("on", "until", "duration", "paths")
"""Fields whose name alone does not say what to send."""
_SAID_BY_CURATOR = ("scope", "actor", "branch", "created", "updated", "homes", "origin", "shared")

_ID: Field[str] = Field("id", kinds.ID, required=True)
_LIMIT: Field[int] = Field("limit", kinds.WHOLE, default=10)


class Tool(NamedTuple):
    description: str
    fields: Sequence[Field[object]]
    call: Callable[[Workspace, Values], object]
    reads_only: bool = False

    def schema(self) -> dict[str, object]:
        return {
            "type": "object",
            "properties": {field.name: _property(field) for field in self.fields},
            "required": [field.name for field in self.fields if field.required],
        }

    def run(self, workspace: Workspace, arguments: Mapping[str, object]) -> object:
        given = {name: value for name, value in arguments.items() if value is not None}
        names = [field.name for field in self.fields]
        for name in given.keys() - set(names):
            raise CuratorError(f"Unknown argument '{name}'. This tool takes {', '.join(names)}.")
        for field in self.fields:
            if field.required and field.name not in given:
                raise CuratorError(f"The argument '{field.name}' is required.")
        return self.call(workspace, given)


def _property(field: Field[object]) -> dict[str, object]:
    stored = str if field.kind is kinds.DURATION else field.kind.stored_as[-1]
    choices = NOTE_KINDS if field in NOTE.fields and field.choices else field.choices
    described: dict[str, object] = {"enum": list(choices)} if choices else {}
    if stored is list:
        described = {
            "items": {"type": "object" if field.kind is kinds.RECORDS else "string", **described}
        }
    if field.name in _EXPLAINED:
        described["description"] = field.help
    return {"type": _JSON_TYPES[stored], **described}


def _brief(visible: Visible) -> dict[str, object]:
    return _set_fields(as_json(visible))


def _set_fields(fields: Mapping[str, object]) -> dict[str, object]:
    """Only what is set, as the agent pays for every token."""
    return {
        k: v for k, v in fields.items() if v not in (None, [], "") and k not in _SAID_BY_CURATOR
    }


def _visible(workspace: Workspace, entries: Iterable[Entry]) -> list[dict[str, object]]:
    found = (visibility.on_request(entry, workspace.get) for entry in entries)
    return [_brief(visible) for visible in found if visible]


def _served(workspace: Workspace, entries: Iterable[Entry]) -> list[dict[str, object]]:
    closed = cache(partial(is_closed, workspace))
    offered = (e for e in entries if visibility.served(e, workspace.get, is_closed=closed))
    return _visible(workspace, offered)


def _write(lane: Lane, workspace: Workspace, given: Values) -> object:
    old = str(given.pop("supersedes")) if "supersedes" in given else None
    entry = Curator(workspace).write(lane.name, supersedes=old, **cast("dict[str, Any]", given))
    # These are the agent's own words, so it may have them back whatever became of them.
    result = _set_fields(entry.to_dict())
    if lane.starts == "proposed":
        result["similar"] = [
            _set_fields({"relation": one.relation, "heading": one.heading, **brief})
            for one in similar(workspace, entry)
            for brief in _visible(workspace, [one.entry])
        ]
    return result


def _writer(lane: Lane) -> Tool:
    supersedes = [Entry.supersedes] if lane.starts == "proposed" else []
    return Tool(lane.purpose, [*lane.asked_fields, *supersedes], partial(_write, lane))


def _reader(description: str, fields: Sequence[Field[object]], call: Callable[..., object]) -> Tool:
    def parsed_call(workspace: Workspace, given: Values) -> object:
        return call(
            workspace, **{field.name: field.parse(given.get(field.name)) for field in fields}
        )

    return Tool(description, fields, parsed_call, reads_only=True)


def _search(workspace: Workspace, query: str | None, limit: int) -> object:
    results: list[dict[str, object]] = []
    matches = Curator(workspace).search(query or "", limit=max(limit, 1))
    shown = (visibility.on_request(m, workspace.get) for m in matches if isinstance(m, Entry))
    count_served(workspace, filter(None, shown))
    for found in matches:
        if isinstance(found, Entry):
            results += _visible(workspace, [found])
        else:
            results.append(_set_fields(found.to_dict()))
    return results


def _recall(workspace: Workspace, run: str | None, step: int | None, **scope: Any) -> object:
    found = Curator(workspace).recall(**scope)
    count_served(workspace, (pick.visible for pick in found.picks))
    if run:
        runs.record_served(workspace, run, step or 0, found.entries)
    return found.text or "Nothing relevant is remembered."


def _inbox(workspace: Workspace, limit: int) -> object:
    items = Curator(workspace).inbox(checks=False, limit=limit)
    return [item.for_agents(workspace.get) for item in items]


def _pins(workspace: Workspace) -> object:
    return _served(workspace, workspace.entries(Slice(["pin"], ["active"])))


def _threads(workspace: Workspace, id: str | None) -> object:
    if id is None:
        return _served(workspace, workspace.entries(Slice(["thread"], ["active"])))
    thread = workspace.find_thread(id)
    if (visible := visibility.on_request(thread, workspace.get)) is None:
        raise CuratorError("That thread is flagged, and waits for a person.")
    notes = _served(
        workspace, workspace.entries(Slice(["note"], ON_RECORD, {"thread": [thread.id]}))
    )
    return _set_fields(as_json(visible) | {"notes": notes})


def _add_to_thread(workspace: Workspace, given: Values) -> object:
    return _set_fields(writes.add_to_thread(workspace, str(given.pop("id")), given).entry.to_dict())


def _weigh(
    verdict: Callable[[Curator, str], Receipt], workspace: Workspace, given: Values
) -> object:
    entry = verdict(Curator(workspace), str(given["id"])).entry
    if visible := visibility.on_request(entry, workspace.get):
        return _brief(visible)
    return _set_fields(entry.to_dict() | dict.fromkeys([*entry.prose, "diverged"]))


def _finish_run(workspace: Workspace, given: Values) -> object:
    decisions, _ = runs.finish_run(workspace, str(given["run"]), runs.parse_run(given))
    return [decision._asdict() for decision in decisions]


TOOLS: dict[str, Tool] = {
    **{
        ("thread_open" if lane is THREAD else lane.command): _writer(lane)
        for lane in LANES.values()
    },
    "thread_add": Tool("Add progress to a thread.", [_ID, BODY], _add_to_thread),
    "search": _reader(
        'Find memory. Takes "phrases", -word, lane: and tag:.',
        [Field("query", kinds.TEXT, required=True), _LIMIT],
        _search,
    ),
    "recall": _reader(
        "What is known that bears on a task. Call it before you start.",
        [
            Field("task", kinds.TEXT, default=""),
            *map(Field, ("thread", "issue", "agent", "session", "product", "suite", "test", "run")),
            *(Field(name, kinds.WHOLE) for name in ("position", "step", "budget")),
            Field("top_k", kinds.WHOLE, default=DEFAULT_TOP_K),
        ],
        _recall,
    ),
    "inbox": _reader("What waits for a person's review.", [_LIMIT.but(default=30)], _inbox),
    "pins": _reader("The pins in force.", [], _pins),
    "threads": _reader("Open threads, or one with its notes.", [_ID.but(required=False)], _threads),
    "confirm": Tool("An observation held again.", [_ID], partial(_weigh, Curator.confirm)),
    "contradict": Tool("An observation did not hold.", [_ID], partial(_weigh, Curator.contradict)),
    "run_finish": Tool(
        "End a test run. Each observation is {text, product|suite|test}.",
        [
            Field("run", required=True),
            Field("result", choices=("passed", "failed"), required=True),
            Field("failed_step", kinds.WHOLE),
            Field("observations", kinds.RECORDS),
        ],
        _finish_run,
    ),
}
