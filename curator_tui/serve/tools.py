"""The MCP tools. None approves, pins an existing entry or renders, as a person decides those."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model import fields as kinds
from curator_tui.model.entry import Entry
from curator_tui.model.fields import Field
from curator_tui.model.lane import BODY, WHY, Lane
from curator_tui.model.lanes import HANDOFF, LANES, NOTE, NOTE_KINDS, THREAD
from curator_tui.model.names import SCOPES, Scope
from curator_tui.model.visibility import Visible
from curator_tui.recall.wording import as_json
from curator_tui.review.receipts import Receipt
from curator_tui.serve.limit import MOST_TOKENS
from curator_tui.serve.protocol import Json
from curator_tui.text.injection import find_injection
from curator_tui.text.secrets import redact

if TYPE_CHECKING:
    from curator_tui.recall.similar import Similar

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_DESCRIBED = ("on", "until", "duration", "paths", "about")
"""Fields whose name alone does not say what to send."""
_BOOKKEEPING = ("scope", "actor", "branch", "created", "updated", "homes", "origin", "shared")
"""Fields that Curator fills in, and that an agent has no use for."""

_LOCAL = {"openWorldHint": False}
_UNQUOTED = {"detail": "It waits for a person.", "reference": None, "suggestion": None}
_ID: Field[str] = Field("id", kinds.ID, required=True)
_SCOPE: Field[str] = Field("scope", choices=SCOPES, default="project")
_LIMIT: Field[int] = Field("limit", kinds.WHOLE, default=10)


class Tool(NamedTuple):
    """One MCP tool: its arguments, and the function that answers a call."""

    description: str
    fields: Sequence[Field[object]]
    call: Callable[[Curator, Json], object]
    reads_only: bool = False
    may_log: bool = False
    """Whether it can add to the log what it served, though it changes no entry."""

    def annotations(self) -> Json:
        """What MCP lets a client know of its effects. No tool destroys, or leaves this machine."""
        is_read_only = self.reads_only and not self.may_log
        return {"readOnlyHint" if is_read_only else "destructiveHint": is_read_only} | _LOCAL

    def schema(self) -> dict[str, object]:
        return {
            "type": "object",
            "properties": {field.name: _property(field) for field in self.fields},
            "required": [field.name for field in self.fields if field.required],
        }

    def run(self, curator: Curator, arguments: Mapping[str, object]) -> object:
        given = {name: value for name, value in arguments.items() if value is not None}
        names = [field.name for field in self.fields]
        for name in given.keys() - set(names):
            raise CuratorError(f"Unknown argument '{name}'. This tool takes {', '.join(names)}.")
        for field in self.fields:
            if field.required and field.name not in given:
                raise CuratorError(f"The argument '{field.name}' is required.")
        curator.take_verdicts()
        return self.call(curator, given)


def _property(field: Field[object]) -> dict[str, object]:
    stored = str if field.kind is kinds.DURATION else field.kind.stored_as[-1]
    choices = NOTE_KINDS if field in NOTE.fields and field.choices else field.choices
    described: dict[str, object] = {"enum": list(choices)} if choices else {}
    if stored is list:
        described = {
            "items": {"type": "object" if field.kind is kinds.RECORDS else "string", **described}
        }
    if field.name in _DESCRIBED:
        described["description"] = field.help
    return {"type": _JSON_TYPES[stored], **described}


def _for_agent(visible: Visible) -> dict[str, object]:
    return _set_fields(as_json(visible))


def _set_fields(fields: Mapping[str, object]) -> dict[str, object]:
    """Only what is set, as the agent pays for every token."""
    return {k: v for k, v in fields.items() if v not in (None, [], "") and k not in _BOOKKEEPING}


def _visible(curator: Curator, entries: Iterable[Entry]) -> list[dict[str, object]]:
    return [_for_agent(visible) for visible in map(curator.visible, entries) if visible]


def _write(lane: Lane, curator: Curator, given: Json) -> object:
    old = str(given.pop("supersedes")) if "supersedes" in given else None
    scope = _SCOPE.parse(given.pop("scope", None))
    entry = curator.write(lane.name, supersedes=old, scope=cast("Scope", scope), **given)
    # The agent just sent this text, so it is returned even if it is withheld from agents.
    result = _set_fields(entry.to_dict())
    if lane.starts == "proposed":
        result["similar"] = [
            found for one in curator.similar(entry) for found in _close(curator, one)
        ]
        if (alike := curator.lookalike(entry)) and not find_injection(str(alike)):
            result["resembles"] = str(alike)
    elif about := curator.disputed(entry):
        # An agent reads rules in files, which have no ids.
        for found in _close(curator, about):
            result["at_issue" if "about" in result else "may_be_about"] = found
    return result


def _close(curator: Curator, one: "Similar") -> list[dict[str, object]]:
    own = {"relation": one.relation, "heading": one.heading, **one.item_fields}
    return [_set_fields(own | brief) for brief in _visible(curator, [one.entry])]


def _writer(lane: Lane) -> Tool:
    supersedes = [Entry.supersedes] if lane.starts == "proposed" else []
    return Tool(lane.purpose, [*lane.asked_fields, *supersedes, _SCOPE], partial(_write, lane))


def _reader(description: str, fields: Sequence[Field[object]], call: Callable[..., object]) -> Tool:
    def parsed_call(curator: Curator, given: Json) -> object:
        return call(curator, **{field.name: field.parse(given.get(field.name)) for field in fields})

    return Tool(description, fields, parsed_call, reads_only=True)


def _search(curator: Curator, query: str | None, limit: int) -> object:
    results: list[dict[str, object]] = []
    matches = curator.search(query or "", limit=max(limit, 1), count=True)
    for found in matches:
        if isinstance(found, Entry):
            results += _visible(curator, [found])
        else:
            results.append(_set_fields(found.to_dict()))
    return results


def _recall(curator: Curator, run: str | None, step: int | None, **scope: Any) -> object:
    scope["budget"] = min(scope["budget"] or MOST_TOKENS, MOST_TOKENS)
    found = curator.recall(run=run or None, step=step or 0, count=True, **scope)
    return found.text or "Nothing relevant is remembered."


def _brief(curator: Curator, **scope: Any) -> object:
    reader = scope.pop("for")
    scope["budget"] = scope["budget"] and min(scope["budget"], MOST_TOKENS)
    found = curator.rounds.brief(reader=reader, count=True, **scope)
    return found.text or "There is no work to take up here. Give a task, a thread or an issue."


def _inbox(curator: Curator, limit: int) -> object:
    items = curator.inbox(checks=False, limit=limit)
    return [item.for_agents(curator.workspace.get) for item in items]


def _pins(curator: Curator) -> object:
    return _visible(curator, curator.pins())


def _threads(curator: Curator, id: str | None) -> object:
    if id is None:
        return _visible(curator, curator.threads())
    thread, notes = curator.thread(id)
    if (visible := curator.visible(thread)) is None:
        raise CuratorError("That thread is flagged, and waits for a person.")
    links = [
        {"link": label, "id": other.id, "status": other.status, "text": other.text}
        for label, other in curator.links(thread)
        if curator.visible(other)
    ]
    return _set_fields(as_json(visible) | {"notes": _visible(curator, notes), "links": links})


def _add_to_thread(curator: Curator, given: Json) -> object:
    return _set_fields(curator.add_to_thread(str(given.pop("id")), **given).entry.to_dict())


def _close_thread(curator: Curator, given: Json) -> object:
    thread = curator.close_thread(str(given["id"]), why=given.get("why")).entry
    return {"id": thread.id, "status": thread.status}


def _weigh(verdict: Callable[[Curator, str], Receipt], curator: Curator, given: Json) -> object:
    entry = verdict(curator, str(given["id"])).entry
    if visible := curator.visible(entry):
        return _for_agent(visible)
    return _set_fields(entry.to_dict() | dict.fromkeys([*entry.prose, "diverged"]))


def _finish_run(curator: Curator, given: Json) -> object:
    decisions, _ = curator.rounds.finish_run(str(given["run"]), given)
    return [decision._asdict() for decision in decisions]


def _lint(curator: Curator, limit: int) -> object:
    from curator_tui.audit.request import may_be_quoted

    found = filter(may_be_quoted, curator.upkeep.beyond_baseline(curator.lint(for_others=True)))
    # These two would quote the very text that is not to reach an agent.
    unsafe = ("secret", "injection")
    return [
        _set_fields(redact(one.to_dict()) | (_UNQUOTED if one.check in unsafe else {}))
        for one in list(found)[: max(limit, 1)]
    ]


def _audit(curator: Curator, file: str | None, all: bool, part: int) -> object:
    requests = curator.files.audit(file, everything=all)
    if not requests:
        return "Nothing is due for an audit. `all` asks again about what was audited lately."
    if not 1 <= part <= len(requests):
        raise CuratorError(f"`part` must be from 1 to {len(requests)}.")
    # Without `all`, a part that was answered is no longer asked about.
    following = f"with part {part + 1}" if all else "again"
    return requests[part - 1].text(next_part=f"calling `audit` {following}")


def _audit_reply(curator: Curator, given: Json) -> object:
    result = curator.files.audit_reply(given)
    note = f"{result.warning} {result.adoption_advice}".strip()
    return result.to_dict() | ({"tell_the_user": note} if note else {})


TOOLS: dict[str, Tool] = {
    **{
        ("thread_open" if lane is THREAD else lane.command): _writer(lane)
        for lane in LANES.values()
    },
    "thread_add": Tool("Add progress to a thread.", [_ID, BODY, HANDOFF], _add_to_thread),
    "thread_close": Tool("Close a thread that you opened.", [_ID, WHY], _close_thread),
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
            *(Field(name, kinds.WHOLE) for name in ("position", "step", "budget", "top_k")),
            Field("user"),
            Field("own", kinds.FLAG, default=False),
        ],
        _recall,
    )._replace(may_log=True),
    "brief": _reader(
        "Where a thread, issue or branch stands, with the answers and what is next.",
        [
            Field("task", kinds.TEXT, default=""),
            *map(Field, ("thread", "issue", "branch", "for")),
            Field("budget", kinds.WHOLE),
        ],
        _brief,
    ),
    "inbox": _reader("What waits for a person's review.", [_LIMIT.but(default=30)], _inbox),
    "pins": _reader("The pins in force.", [], _pins),
    "threads": _reader("Open threads, or one with its notes.", [_ID.but(required=False)], _threads),
    "lint": _reader("Stale or clashing instructions.", [_LIMIT.but(default=50)], _lint),
    "audit": _reader(
        "A request to check the instructions, or FILE#SECTION, against the code.",
        [
            Field("file"),
            Field("all", kinds.FLAG, default=False),
            Field("part", kinds.WHOLE, default=1),
        ],
        _audit,
    ),
    "audit_reply": Tool(
        "Answer an audit, as its request describes.",
        [Field("findings", kinds.RECORDS, required=True), Field("request")],
        _audit_reply,
    ),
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
