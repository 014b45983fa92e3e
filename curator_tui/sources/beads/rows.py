"""The objects that beads writes, in every version, as records."""

from collections.abc import Iterator
from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.model.strings import canonical, digest
from curator_tui.review.comments import read_comment
from curator_tui.sources.beads import issues
from curator_tui.sources.beads.issues import NAME as NAME
from curator_tui.sources.reading import each, list_at, needed, nested, text_at, time_at
from curator_tui.sources.records import Item, Notice, Record, Row

_OVER = ("closed", "tombstone")


def convert(where: str, row: Row) -> Iterator[Item]:
    if "schema_version" in row and "data" in row:
        data = row["data"]
        yield from each(nested(where, data if isinstance(data, list) else [data], "item"), convert)
    elif text_at(row, "_type").lower() == "memory":
        yield memory(where, needed(row, "key"), needed(row, "value"))
    elif "issue_id" in row:
        yield from comment({}, where, row)
    elif row.keys() & {"title", "comments"}:
        yield from each(nested(where, list_at(row, "comments"), "comment"), partial(comment, row))
        yield from issues.records(where, row)
    elif not ("_schema" in row or row.keys() >= {"id", "ts"}):  # A header, or a deletion.
        raise CuratorError("it is not a beads issue, comment or memory")


def comment(issue: Row, where: str, row: Row) -> Iterator[Item]:
    """`issue` is empty where a file holds comments alone."""
    issue_id = text_at(row, "issue_id") or needed(issue, "id")
    if "text" not in row:
        raise CuratorError("it has no text")
    if not (text := text_at(row, "text")):
        yield Notice(f"{where}: left out an empty comment on {issue_id}.")
        return
    author, created = text_at(row, "author"), time_at(row, "created_at")
    values = read_comment(text) | {
        "text": text,
        "issue": issue_id,
        "actor": author or NAME,
        "created": created,
        "tags": issue.get("labels"),
    }
    if values["lane"] == "outcome":
        values |= {"title": issue.get("title"), "agent": author}
        values["task_type"] = text_at(issue, "original_type", "issue_type").lower()
        if text_at(issue, "status").lower() in _OVER:
            values["origin"] = {"closed": True}
    # beads renumbers comments when it imports them, and stores their times in whole seconds.
    key = echo(issue_id, author, text)
    yield Record(digest(key, (created or "")[:19]), values, where, NAME, key)


def echo(issue_id: str, author: str, text: str) -> str:
    """Identifies a comment without the time, which beads sets when one is posted."""
    return digest(NAME, *map(canonical, (issue_id.lower(), author.lower(), text)))


def memory(where: str, key: str, text: str) -> Record:
    values = {"lane": "fact", "text": text, "source": f"bd remember: {key}", "actor": NAME}
    return Record(digest(NAME, "memory", key.lower()), values, where, NAME)


def memories(where: str, row: Row) -> Iterator[Record]:
    """What `bd memories --json` prints: texts by key."""
    inner = row.get("data") if "schema_version" in row else None
    for key, text in (inner if isinstance(inner, dict) else row).items():
        if key != "schema_version":
            yield memory(where, key, text)
