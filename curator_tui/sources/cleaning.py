"""Turning a source's values into a lane's, and telling whether two say the same."""

import json

from curator_tui.errors import CuratorError
from curator_tui.model.json_text import to_json
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import FIELDS, KEPT_FIELDS, LANES, PIN, THREAD, lane_named
from curator_tui.model.strings import canonical, clean_text, digest
from curator_tui.sources.records import Row
from curator_tui.store.change import RESERVED_FIELDS

_OWN = {
    name: {field.name: field for field in (*KEPT_FIELDS, *lane.all_fields)}
    for name, lane in LANES.items()
}
_ANY = {name: field.but(choices=()) for name, field in FIELDS.items()}
_WORDING = ("text", "why", "instead", "condition", "providers", "paths", "on", "until")
# In the other lanes a title is borrowed, and only some of a tool's files carry it.
_UNTITLED = ("comment", "outcome", "thread")


def cleaned(given: Row) -> Row:
    for required in ("lane", "text"):
        if required not in given:
            raise CuratorError(f"it has no {required}")
    lane = lane_named(str(given["lane"]))
    values: Row = {"lane": lane.name, "status": lane.starts}
    for name, value in given.items():
        if name == "lane" or name in RESERVED_FIELDS or name.startswith("_") or value is None:
            continue
        field = _OWN[lane.name].get(name) or _ANY.get(name)
        if field is None or isinstance(value, (dict, list)):
            clean_text(to_json(value), name)
        # What no lane declares is not ours to understand, but not ours to lose either.
        parsed = field.parse(value) if field else value
        if field and not field.can_hold(parsed):
            raise CuratorError(f"its {field.label} is out of range")
        if parsed is not None:
            values[name] = parsed
    lane.require(values, only={BODY.name: None})
    if lane is PIN and values.get("on"):
        lane.require(values)
    if lane is THREAD and "updated" in values:
        values.setdefault("last_activity", values["updated"])
    return values


def wording_digest(values: Row) -> str:
    """Differs when a record says something else, but not when only its counts or state moved."""
    names = _WORDING if values["lane"] in _UNTITLED else (*_WORDING, "title")
    said = (canonical(str(values.get(name) or "")) for name in names)
    return digest(values["lane"], *said)


def content_id(values: Row) -> str:
    """For a record with no id: the same whatever its status, spacing or spelling of dates."""
    identity = {key: value for key, value in values.items() if key not in ("status", "updated")}
    identity["text"] = canonical(values["text"])
    return digest("jsonl", json.dumps(identity, sort_keys=True))
