"""The fold: working an entry out from the changes that edit it.

It depends on nothing but those changes, so every clone reaches the same result.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from curator_tui.model.lanes import FIELDS, read_links
from curator_tui.model.names import LIVE
from curator_tui.model.strings import merge_lines
from curator_tui.store.approvals import unapproved, waiting_verdict
from curator_tui.store.change import EXCERPT, Change, Document, Step
from curator_tui.store.derived import completed, derive

PURGED = "[purged]"

_WORDLESS = frozenset(
    {"lane", "status", "actor", "branch", "created", "updated", "shared"}
    | {"supersedes", "superseded_by", "supports", "thread", "entry", "removes"}
)
_CREATION = frozenset({""})
_AUTOMATIC = ("propose", "import", "follow")
"""These retire waiting entries by themselves, which overrules no verdict on another branch."""

# Two branches may set these differently without anyone needing to choose.
_QUIET_FIELDS = frozenset(
    {"superseded_by", "snoozed_until", "status_why", "homes", "origin", "in"}
    | {"last_confirmed", "evidence", "supports", "dismissed", "links"}
)


class _Write(NamedTuple):
    """One change's value for a field."""

    change: Change
    value: Any
    roots: frozenset[str]
    """Where its line of replaced writes starts: the creation, or a gap in the log."""


def steps_by_entry(changes: Iterable[Change]) -> dict[str, list[Step]]:
    """For changes that the cache does not hold, such as another branch's."""
    steps: dict[str, list[Step]] = {}
    for change in changes:
        for position, edit in enumerate(change.edits):
            steps.setdefault(edit["entry"], []).append(Step(change, position, edit))
    return steps


def fold_unordered(steps: Iterable[Step]) -> Document | None:
    """`fold`, for steps that are not yet in the log's order."""
    return fold(sorted(steps, key=lambda step: (step.change.number, step.change.id)))


def fold(steps: Sequence[Step]) -> Document | None:
    """The entry that its steps, in log order, add up to. None until its creation arrives."""
    steps = _each_once(steps)
    first = next((step for step in steps if "create" in step.edit), None)
    if first is None:
        return None
    values = _created(first)
    heads: dict[str, list[_Write]] = {}
    roots: dict[tuple[str, str], frozenset[str]] = {}
    counted: set[str] = set()
    for change, _, edit in steps:
        for name, value in edit.get("set", {}).items():
            replaced = edit.get("replaces", {}).get(name, [])
            line = [roots.get((name, write), frozenset({write})) for write in replaced]
            write = _Write(change, value, frozenset().union(*line) or _CREATION)
            roots[name, change.id] = write.roots
            rivals = [
                head
                for head in heads.get(name, [])
                if head.change.id not in replaced and head.roots & write.roots
            ]
            heads[name] = [*rivals, write]
            if name in ("status", "superseded_by") and rivals:
                heads[name] = [w for w in heads[name] if w.change.verb not in _AUTOMATIC] or [write]
            if name == "homes":
                from curator_tui.store.format1 import last_headings

                values["_headings"] = last_headings(values)
            values[name] = heads[name][-1].value
            if name == "links" and rivals:
                values[name] = [one._asdict() for w in heads[name] for one in read_links(w.value)]
        # Two branches can undo the same change; its amounts are taken back once.
        if (counts_as := f"{change.undoes}~" if change.undoes else change.id) not in counted:
            counted.add(counts_as)
            for name, amount in edit.get("add", {}).items():
                base = values.get(name)
                usual = cast("float", FIELDS[name].default or 0)
                values[name] = (usual if base is None else base) + amount
        if edit.keys() & {"set", "add"} and "updated" not in edit.get("set", {}):
            values["updated"] = change.time
    links = heads.get("superseded_by")
    if links and links[-1].change.verb in _AUTOMATIC and values["status"] != "superseded":
        values["superseded_by"] = None
    if any(step.edit.get("purge") for step in steps):
        retired = "superseded" if values.get("superseded_by") else "deprecated"
        values, heads = without_text(values) | {"status": retired, "purged": True}, {}
    return _finished(values, heads, steps, first)


def _each_once(steps: Sequence[Step]) -> Sequence[Step]:
    """An excerpt counts as its original, until a merge brings that."""
    if not any(step.change.detail(EXCERPT) for step in steps):
        return steps
    once = {step.change.original.id: step._replace(change=step.change.original) for step in steps}
    once |= {step.change.id: step for step in steps if not step.change.detail(EXCERPT)}
    return sorted(once.values(), key=lambda step: (step.change.number, step.change.id))


def _created(step: Step) -> Document:
    change, fields = step.change, step.edit["create"]
    created = fields.get("created", change.time)
    stamps = {"actor": change.actor, "branch": change.branch, "created": created}
    return {**stamps, "updated": created, **fields}


def without_text(values: Document) -> Document:
    """What a purge leaves: no wording, but the links and the place that others rely on."""
    kept = {name: value for name, value in values.items() if name in _WORDLESS}
    if "text" in values:
        kept["text"] = PURGED
    if homes := values.get("homes"):
        from curator_tui.store.format1 import without_words

        kept["homes"] = without_words(homes)
    return kept


def _finished(
    values: Document, heads: Mapping[str, list[_Write]], steps: Sequence[Step], first: Step
) -> Document:
    """The entry's document: its values, the bookkeeping, and what branches disagree on."""
    mismatches = unapproved(steps, first, values)
    if mismatches:
        is_plain_pin = values["lane"] == "pin" and not values.get("flagged")
        values |= {"approved": False} if is_plain_pin else {"status": "proposed"}
        values["_lost_approval"] = True
    merged = None if mismatches else _merged_corrections(heads.get("text", ()), steps, first)
    document = completed(values | {"text": merged} if merged else values)
    document["id"], document["_created_in"] = first.edit["entry"], first.change.id
    document["_rank"] = f"{first.change.number:012}{first.change.id[:8]}{first.position:07}"
    document["_version"] = f"{len(steps)}:{steps[-1].change.id[:8]}"
    if verdict := waiting_verdict(steps):
        document["_agent_verdict"] = [verdict.id, verdict.verb, verdict.actor]
    if heads:
        document["_heads"] = {name: [w.change.id for w in writes] for name, writes in heads.items()}
    if len(successors := heads.get("superseded_by", ())) > 1:
        document["_successors"] = [write.value for write in successors]
    diverged = {
        name: [_side(write.change, write.value) for write in writes]
        for name, writes in heads.items()
        if name not in _QUIET_FIELDS and any(w.value != writes[-1].value for w in writes)
        if not (merged and name == "text")
    } | {
        name: [_side(found.approval, found.approved), _side(found.rewording, found.current)]
        for name, found in mismatches.items()
    }
    if diverged:
        document["diverged"] = diverged
    return document


def _merged_corrections(heads: Sequence[_Write], steps: Sequence[Step], first: Step) -> str | None:
    """The text with all branches' corrections, if they changed different lines, as of a table."""
    if len(heads) < 2:
        return None
    writes = {step.change.id: step for step in steps if "text" in step.edit.get("set", {})}

    def with_earlier(change: str) -> set[str]:
        line = [change]
        for one in line:
            replaced = writes[one].edit.get("replaces", {}).get("text", ())
            line += [other for other in replaced if other in writes and other not in line]
        return set(line)

    branches = [with_earlier(head.change.id) for head in heads]
    common = set.intersection(*branches)
    # Only the approval of a correction rewords an entry under that verb.
    if any(writes[one].change.verb != "approve" for one in set.union(*branches) - common):
        return None
    texts = [first.edit["create"], *(writes[one].edit["set"] for one in writes if one in common)]
    return merge_lines(str(texts[-1].get("text")), [str(head.value) for head in heads])


def _side(change: Change, value: object) -> Document:
    return {"value": value, "change": change.id, "actor": change.actor, "branch": change.branch}


# What follows for entries that are linked by supersession, once each has been folded

Documents = Mapping[str, Document]


def settle_successions(entries: Documents) -> None:
    """Mark the successors that lost to a rival, and pass headings and files on to the others."""
    linked = {key: e for key, e in entries.items() if e["supersedes"] or e["superseded_by"]}
    _break_rings(linked)
    for entry in linked.values():
        if entry["status"] in LIVE and entry["superseded_by"] in entries:
            # One branch restored it, and another replaced it. Both cannot stand in one place.
            entry["status"] = "superseded"
            derive(entry)
        if entry["status"] in LIVE and (rival := _rival(entry, entries)):
            entry.update(status="proposed", _rival=rival)
            derive(entry)
    for key in ("_headings", "_files"):
        _pass_on(key, linked, entries)


def _chain(entry: Document, link: str, entries: Documents) -> Iterator[Document]:
    """The entry itself, then those that the link leads to."""
    seen: set[str] = set()
    following: Document | None = entry
    while following and following["id"] not in seen:
        seen.add(following["id"])
        yield following
        following = entries.get(following[link])


def _rival(entry: Document, entries: Documents) -> str | None:
    """The end of the winning chain, if this entry is the end of one that lost in a merge."""
    for member in _chain(entry, "supersedes", entries):
        old = entries.get(member["supersedes"])
        if old is None or old["superseded_by"] in (None, member["id"]):
            continue
        if member is entry or member["id"] in old.get("_successors", ()):
            *_, winner = _chain(old, "superseded_by", entries)
            if winner is not entry:
                return str(winner["superseded_by"] or winner["id"])
    return None


def _break_rings(entries: Documents) -> None:
    """Reopen one entry of each ring of successors, which a merge can make, or all are retired."""
    walked: set[str] = set()
    for start in sorted(entries):
        path: list[str] = []
        at = start
        while at in entries and at not in walked:
            walked.add(at)
            path.append(at)
            at = entries[at]["superseded_by"]
        if at in path:
            returning = entries[min(path[path.index(at) :])]
            returning.update(status="proposed", supersedes=None, superseded_by=None)
            derive(returning)


def _pass_on(key: str, linked: Documents, entries: Documents) -> None:
    """Give successors their predecessor's headings or files, as they are rendered in its place."""
    for entry in sorted(linked.values(), key=lambda entry: entry["_rank"]):
        old = entries.get(entry["supersedes"])
        if old and key in old:
            entry.setdefault(key, old[key])
        for later in _chain(entry, "superseded_by", entries) if key in entry else ():
            if later is not entry and key in later:
                break
            later[key] = entry[key]
