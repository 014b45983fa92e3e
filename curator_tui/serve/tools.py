"""The MCP tools. None approves, pins an existing entry or renders: those are a person's."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import inbox
from curator_tui.model import fields as kinds
from curator_tui.model.entry import Entry
from curator_tui.model.fields import Field
from curator_tui.model.lane import BODY, Lane, Values
from curator_tui.model.lanes import AWAITS_APPROVAL, LANES, NOTE, NOTE_KINDS, ON_RECORD, THREAD
from curator_tui.recall.recall import DEFAULT_TOP_K, Request, recall
from curator_tui.recall.search.engine import search
from curator_tui.recall.similar import similar
from curator_tui.review import runs, verdicts, writes
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_EXPLAINED = ("on", "until", "duration", "paths")
"""Fields whose name alone does not say what to send."""
_SAID_BY_CURATOR = ("scope", "actor", "branch", "created", "updated", "homes", "origin", "shared")

_ID = Field("id", kinds.ID, required=True)
_LIMIT = Field("limit", kinds.WHOLE, default=10)


class Tool(NamedTuple):
    description: str
    fields: Sequence[Field]
    call: Callable[[Workspace, Values], object]
    reads_only: bool = False

    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {field.name: _property(field) for field in self.fields},
            "required": [field.name for field in self.fields if field.required],
        }

    def run(self, workspace: Workspace, arguments: Mapping[str, Any]) -> object:
        given = {name: value for name, value in arguments.items() if value is not None}
        names = [field.name for field in self.fields]
        for name in given.keys() - set(names):
            raise CuratorError(f"Unknown argument '{name}'. This tool takes {', '.join(names)}.")
        for field in self.fields:
            if field.required and field.name not in given:
                raise CuratorError(f"The argument '{field.name}' is required.")
        return self.call(workspace, given)


def _property(field: Field) -> dict[str, Any]:
    stored = str if field.kind is kinds.DURATION else field.kind.stored_as[-1]
    choices = NOTE_KINDS if field in NOTE.fields and field.choices else field.choices
    described: dict[str, Any] = {"enum": list(choices)} if choices else {}
    if stored is list:
        described = {
            "items": {"type": "object" if field.kind is kinds.RECORDS else "string", **described}
        }
    if field.name in _EXPLAINED:
        described["description"] = field.help
    return {"type": _JSON_TYPES[stored], **described}


def _brief(entry: Entry) -> dict[str, Any]:
    """Only what is set, as the agent pays for every token."""
    public = entry.public().items()
    return {k: v for k, v in public if v not in (None, [], "") and k not in _SAID_BY_CURATOR}


def _write(lane: Lane, workspace: Workspace, given: Values) -> object:
    old = workspace.find(str(given.pop("supersedes"))) if "supersedes" in given else None
    entry = writes.write(workspace, lane, given, supersedes=old).entry
    result = _brief(entry)
    if lane.starts == "proposed":
        result["similar"] = [{"relation": how, **_brief(e)} for how, e in similar(workspace, entry)]
    return result


def _writer(lane: Lane) -> Tool:
    supersedes = [Field("supersedes", kinds.ID)] * (lane.starts == "proposed")
    return Tool(lane.purpose, [*lane.asked_fields, *supersedes], partial(_write, lane))


def _reader(description: str, fields: Sequence[Field], call: Callable[..., object]) -> Tool:
    def parsed_call(workspace: Workspace, given: Values) -> object:
        return call(
            workspace, **{field.name: field.parse(given.get(field.name)) for field in fields}
        )

    return Tool(description, fields, parsed_call, reads_only=True)


def _search(workspace: Workspace, query: str | None, limit: int) -> object:
    return [_brief(entry) for entry in search(workspace, query or "", max(limit, 1))]


def _recall(workspace: Workspace, run: str | None, step: int | None, **scope: Any) -> object:
    found = recall(workspace, Request(**scope))
    if run:
        runs.record_served(workspace, run, step or 0, found.entries)
    return found.text or "Nothing relevant is remembered."


def _inbox(workspace: Workspace, limit: int) -> object:
    workspace.look_elsewhere()
    items = (item for group in inbox(workspace) for item in group.items())
    # A flagged text must not reach an agent by this door either.
    return [
        item.public() | ({"text": None} if item.entry.get("withheld") == AWAITS_APPROVAL else {})
        for item in islice(items, limit)
    ]


def _pins(workspace: Workspace) -> object:
    return [_brief(pin) for pin in workspace.entries(Slice(["pin"], ["active"]))]


def _threads(workspace: Workspace, id: str | None) -> object:
    if id is None:
        threads = workspace.entries(Slice(["thread"], ["active"]))
        return [_brief(Entry(thread, notes=None)) for thread in threads]
    thread = workspace.find_thread(id)
    if thread.get("withheld"):
        raise CuratorError("That thread is flagged, and waits for a person.")
    served = [note for note in thread["notes"] if note["status"] in ON_RECORD]
    return _brief(Entry(thread, notes=served))


def _add_to_thread(workspace: Workspace, given: Values) -> object:
    return _brief(writes.add_to_thread(workspace, str(given.pop("id")), given).entry)


def _weigh(verb: str, workspace: Workspace, given: Values) -> object:
    return _brief(verdicts.weigh(workspace, verb, [workspace.find(str(given["id"]))]).entry)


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
    "inbox": _reader("What waits for a person's review.", [_LIMIT._replace(default=30)], _inbox),
    "pins": _reader("The pins in force.", [], _pins),
    "threads": _reader(
        "Open threads, or one with its notes.", [_ID._replace(required=False)], _threads
    ),
    "confirm": Tool("An observation held again.", [_ID], partial(_weigh, "confirm")),
    "contradict": Tool("An observation did not hold.", [_ID], partial(_weigh, "contradict")),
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
