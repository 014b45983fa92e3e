"""Importing comments, decisions and memories from the beads issue tracker.

Its data is in JSONL files, SQLite or Dolt, depending on the version. Only `bd` can read Dolt.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.strings import canonical, digest, fingerprint, one_line
from curator_tui.progress import Progress
from curator_tui.review.bd import (
    BEADS_FOLDER,
    ISSUES_FILE,
    BdMemory,
    has_bd,
    memories_by_key,
    memories_in,
    run_bd,
)
from curator_tui.review.comments import read_comment
from curator_tui.review.issues import Issue
from curator_tui.review.memory_files import Removal
from curator_tui.sources.importer import is_as_imported
from curator_tui.sources.local_paths import fully_read, place_of
from curator_tui.sources.reading import (
    LocatedRow,
    as_row,
    database_has_columns,
    database_tables,
    each,
    files_in,
    head,
    head_keys,
    json_document,
    json_objects,
    kept,
    list_at,
    needed,
    nested,
    objects_of,
    success_of,
    text_at,
    time_at,
)
from curator_tui.sources.records import (
    FullyRead,
    Item,
    Notice,
    Problem,
    Record,
    Row,
    Target,
    or_problem,
)

NAME = "beads"
_ISSUE_FILES = (ISSUES_FILE, "beads.jsonl", "bd.jsonl")
_OTHER_FILES = (
    *("*.db", "backup/comments.jsonl", "backup/issues.jsonl", "backup/config.jsonl"),
    *("context.json", "outcomes.jsonl"),
)
_MEMORY_KEY = "kv.memory."
_REMEMBERED = "bd remember: "
_IDENTIFYING_KEYS = (
    *({"issue_type"}, {"issue_id"}, {"_type", "key"}, {"_schema"}),
    *({"id", "title", "comments"}, {"id", "ts", "by"}, {"issue", "success"}),
)


def find(root: Path) -> Iterator[Path]:
    yield root / BEADS_FOLDER


def recognise(path: Path) -> bool:
    if path.is_dir():
        return path.name == BEADS_FOLDER or any(files_in(path, name) for name in _ISSUE_FILES)
    keys = head_keys(path)
    is_issue = keys >= {"id", "title", "status"} and "content" not in keys
    # A backup keeps memories among its settings.
    is_settings = path.name == "config.jsonl" and keys >= {"key", "value"}
    return (
        is_issue
        or is_settings
        or any(marks <= keys for marks in _IDENTIFYING_KEYS)
        or _is_context(path)
        or _is_memories(path)
        or _is_database(path)
    )


def _is_context(path: Path) -> bool:
    by_issue = r'(?i)\{\s*"[^"]+-[^"]+"\s*:\s*(\{\s*"(notes|findings|decisions)"|\[\s*\{\s*"date")'
    return path.name == "context.json" or bool(re.match(by_issue, head(path)))


def _is_memories(path: Path) -> bool:
    """Whether it is the output of `bd memories --json`, which only the file's name shows."""
    is_named = "memories" in path.stem.lower() and path.suffix == ".json"
    return is_named and head(path).startswith("{") and "_type" not in head_keys(path)


def _is_database(path: Path) -> bool:
    return database_has_columns(path, "issue_type", "issue_id")


def read(path: Path, target: Target) -> Iterator[Item]:
    items = _read_folder(path, target) if path.is_dir() else _read_whole(path, target)
    # `bd` and the database come first, as the exported files may be out of date.
    found: dict[object, Item] = {}
    for item in items:
        found.setdefault(item.id if isinstance(item, Record) else item, item)
    yield from _without_bulk_closings(found.values())
    if all(isinstance(item, FullyRead) for item in found.values()):
        yield Notice(
            f"{path} holds no comments or memories. Many versions of beads leave comments out of"
            " their exports: with `bd` installed, import the .beads folder."
        )


def _read_folder(folder: Path, target: Target) -> Iterator[Item]:
    store = _redirected(folder)
    files = [file for name in _file_names(store) for file in files_in(store, name)]
    has_memories = False
    if folder.name == BEADS_FOLDER and target.runs_programs and has_bd():
        try:
            yield from _read_through_bd(root := folder.absolute().parent, target.progress)
            with contextlib.suppress(CuratorError):  # Versions before 0.58 have no memories.
                memories = _memories("bd memories", memories_in(root))
                yield from _with_place(memories, folder, target)
                has_memories = True
        except (CuratorError, OSError) as error:
            failed = Notice(f"Only the files in {folder} were read, as {error}")
            yield failed if files else Problem(str(folder), str(error))
    elif any((store / name).is_dir() for name in ("dolt", "embeddeddolt")):
        yield Notice(f"{folder} is a Dolt store, so its files may be stale. Install `bd` for all.")
    for file in sorted(dict.fromkeys(files), key=lambda file: file.suffix != ".db"):
        if file.suffix != ".db" or _is_database(file):
            items = or_problem(file, _read_whole(file, target))
            # An out-of-date file must not bring back what `bd` has forgotten.
            yield from (item for item in items if not (has_memories and _is_memory(item)))


def _read_whole(file: Path, target: Target) -> Iterator[Item]:
    return _with_place(_read_file(file), file, target)


def _with_place(items: Iterable[Item], path: Path, target: Target) -> Iterator[Item]:
    """Note where each memory was read, so that it counts as forgotten once it is gone from there.

    That does not hold for comments, which many versions leave out of their files.
    """
    is_sound, origin = True, {"origin": {"place": place_of(path, target)}}
    for item in items:
        is_sound &= not isinstance(item, Problem)
        if isinstance(item, Record) and _is_memory(item):
            item = item._replace(values=item.values | origin)
        yield item
    if is_sound:
        yield from fully_read(NAME, path, target, BEADS_FOLDER, ("fact",))


def _is_memory(item: Item) -> bool:
    return isinstance(item, Record) and item.values["lane"] == "fact"


def _redirected(folder: Path) -> Path:
    """The folder that a `redirect` file points to, else this one."""
    with contextlib.suppress(OSError, ValueError):
        lines = map(str.strip, head(folder / "redirect").splitlines())
        if named := next((line for line in lines if line and not line.startswith("#")), ""):
            moved = folder.parent / named
            return moved if moved.is_dir() and recognise(moved) else folder
    return folder


def _file_names(folder: Path) -> tuple[str, ...]:
    with contextlib.suppress(CuratorError, OSError):
        named = text_at(as_row(json_document(folder / "metadata.json")), "jsonl_export")
        if re.fullmatch(r"\w[\w.-]{0,100}", named):
            return (named, *_ISSUE_FILES, *_OTHER_FILES)
    return (*_ISSUE_FILES, *_OTHER_FILES)


def _read_file(path: Path) -> Iterator[Item]:
    if _is_database(path):
        yield from _read_database(path)
    elif _is_context(path):
        yield from _context_file(path)
    elif path.name == "config.jsonl":
        yield from each(json_objects(path), _setting)
    else:
        yield from each(json_objects(path), _memories if _is_memories(path) else _file_row)


def _file_row(where: str, row: Row) -> Iterator[Item]:
    is_outcome = "issue" in row or ("success" in row and "text" not in row)
    return _old_outcome(where, row) if is_outcome else _convert(where, row)


def _read_database(path: Path) -> Iterator[Item]:
    tables = database_tables(path, ("issues", "labels", "comments", "config"))
    by_id: dict[object, Row] = {
        issue.get("id"): issue | {"labels": []} for _, issue in tables["issues"]
    }
    for _, row in tables["labels"]:
        if row.get("issue_id") in by_id:
            by_id[row.get("issue_id")]["labels"].append(row.get("label"))
    for where, row in tables["comments"]:
        yield from or_problem(where, _comment(by_id.get(row.get("issue_id"), {}), where, row))
    for where, row in tables["issues"]:
        yield from or_problem(where, _issue_records(where, by_id[row.get("id")]))
    yield from each(tables["config"], _setting)


def _setting(where: str, row: Row) -> Iterator[Record]:
    if (key := text_at(row, "key")).startswith(_MEMORY_KEY):
        yield _memory(where, key.removeprefix(_MEMORY_KEY), needed(row, "value"))


# Issues, comments and memories as records


def _convert(where: str, row: Row) -> Iterator[Item]:
    if "schema_version" in row and "data" in row:
        data = row["data"]
        yield from each(nested(where, data if isinstance(data, list) else [data], "item"), _convert)
    elif text_at(row, "_type").lower() == "memory":
        yield _memory(where, needed(row, "key"), needed(row, "value"))
    elif "issue_id" in row:
        yield from _comment({}, where, row)
    elif row.keys() & {"title", "comments"}:
        yield from each(nested(where, list_at(row, "comments"), "comment"), partial(_comment, row))
        yield from _issue_records(where, row)
    elif not ("_schema" in row or row.keys() >= {"id", "ts"}):  # A header, or a deletion.
        raise CuratorError("it is not a beads issue, comment or memory")


def _comment(issue: Row, where: str, row: Row) -> Iterator[Item]:
    """A comment's record. `issue` is empty if the file holds only comments."""
    issue_id = text_at(row, "issue_id") or needed(issue, "id")
    if "text" not in row:
        raise CuratorError("it has no text")
    if not (text := text_at(row, "text")):
        yield Notice(f"{where}: left out an empty comment on {issue_id}.")
        return
    author, created = text_at(row, "author"), time_at(row, "created_at")
    about = Issue.from_beads(issue)
    values: Row = read_comment(text) | {
        "text": text,
        "issue": issue_id,
        "actor": author or NAME,
        "created": created,
        "tags": issue.get("labels"),
        "origin": about.as_origin(),
    }
    if values["lane"] == "outcome":
        values |= {"title": issue.get("title"), "agent": author}
        values["task_type"] = text_at(issue, "original_type", "issue_type").lower()
        if about.is_closed:
            values["origin"] |= {"closed": True}
    # beads renumbers comments when it imports them, and stores their times in whole seconds.
    key = comment_key(issue_id, author, text)
    # Earlier releases logged an export under the id as it was typed, such as b0z for fb-b0z.
    short_key = comment_key(issue_id.rpartition("-")[2], author, text)
    yield Record(digest(key, (created or "")[:19]), values, where, NAME, (key, short_key))


def comment_key(issue_id: str, author: str, text: str) -> str:
    """Identifies a comment without the time, which beads sets when one is posted."""
    return digest(NAME, *map(canonical, (issue_id.lower(), author.lower(), text)))


def _memory(where: str, key: str, text: str) -> Record:
    values = {"lane": "fact", "text": text, "source": _REMEMBERED + key, "actor": NAME}
    return Record(digest(NAME, "memory", key.lower()), values, where, NAME)


def _memories(where: str, row: Row) -> Iterator[Record]:
    for key, text in memories_by_key(row).items():
        yield _memory(where, key, text)


_CLOSING = "closed"
_FEWEST_WORDS = 3
_CLOSED_IN_BULK = 5
# The words of remarks such as "Fixed and merged to main", which teach nothing.
_ROUTINE = """
a all already an and are as at auto been by closed closing commit commits complete completed done
duplicate finished fix fixed for has implemented implementation in into is issue it main merged now
of on pass passed passing pr pushed resolved see stale starting superseded task test tests the this
to verified via was with work working
"""
_ROUTINE_WORDS = frozenset(_ROUTINE.split())


def _issue_records(where: str, row: Row) -> Iterator[Record]:
    """What an issue itself remembers: why it was closed, its notes, or the decision that it is."""
    issue, issue_id = Issue.from_beads(row), text_at(row, "id")
    is_ephemeral = "-wisp-" in issue_id or row.get("ephemeral") or row.get("wisp")
    if is_ephemeral or issue.status == "tombstone":
        return
    reason, notes = (text_at(row, key) for key in ("close_reason", "notes"))
    reason, notes = (text if _says_something(text) else "" for text in (reason, notes))
    is_decision = text_at(row, "issue_type").lower() == "decision"
    if not (reason or notes or is_decision):
        return
    shared = {
        "issue": needed(row, "id"),
        "title": text_at(row, "title"),
        "tags": row.get("labels"),
        "actor": text_at(row, "assignee", "created_by") or NAME,
    }

    def record(part: str, values: Row, *time_keys: str) -> Record:
        values = shared | values | {"created": time_at(row, *time_keys, "created_at")}
        return Record(digest(NAME, part, issue_id.lower()), values, where, NAME)

    if is_decision:
        text = text_at(row, "description", "design") or needed(row, "title")
        whys = (why for why in (text_at(row, "design"), notes, reason) if why and why != text)
        why = "\n\n".join(whys) or f"Decided in {issue_id}."
        yield record("decision", {"lane": "decision", "text": text, "why": why})
        return
    origin = issue.as_origin() | ({"closed": True} if issue.is_closed else {})
    comment = {"lane": "comment", "origin": origin}
    if notes:
        yield record("notes", comment | {"kind": "notes", "text": notes}, "updated_at")
    if reason and reason != notes:
        yield record(_CLOSING, comment | {"kind": _CLOSING, "text": reason}, "closed_at")


def _says_something(text: str) -> bool:
    # Ids, hashes and counts are no words. Scripts without spaces count by the character.
    words = re.findall(r"[\u3040-\u9fff]{1,2}|[^\W\d_]{2,}", re.sub(r"[!-~]*\d[!-~]*", "", text))
    return sum(word.lower() not in _ROUTINE_WORDS for word in words) >= _FEWEST_WORDS


def _without_bulk_closings(items: Iterable[Item]) -> list[Item]:
    """Drop the close reasons that many issues share, as those describe a clean-up."""

    def reason(item: Item) -> str | None:
        if isinstance(item, Record) and item.values.get("kind") == _CLOSING:
            return fingerprint(item.values["text"])
        return None

    found = [(item, reason(item)) for item in items]
    counts = Counter(said for _, said in found if said)
    return [item for item, said in found if not said or counts[said] < _CLOSED_IN_BULK]


# context.json and outcomes.jsonl, which some setups keep instead of comments

_CONTEXT_KINDS = {
    "notes": "",
    "findings": "finding: ",
    "decisions": "decision: ",
    "errors": "error: ",
    "blockers": "blocker: ",
    "blockers_resolved": "blocker: ",
}


def _context_file(path: Path) -> Iterator[Item]:
    document = json_document(path)
    if not isinstance(document, dict):
        raise CuratorError("not a JSON object with a key for each issue")
    for issue_id, held in document.items():
        where = f"{path}, issue {one_line(issue_id, 40)}"
        yield from or_problem(where, _context_of_issue(where, issue_id, held))


def _context_of_issue(where: str, issue_id: str, held: object) -> Iterator[Item]:
    groups = {"notes": held} if isinstance(held, list) else as_row(held)
    issue = {"id": issue_id, "labels": groups.get("tags")}
    for group, kind in _CONTEXT_KINDS.items():
        notes = [{"text": n} if isinstance(n, str) else n for n in list_at(groups, group)]
        yield from each(nested(where, notes, group), partial(_context_note, issue, kind))


def _context_note(issue: Row, kind: str, where: str, row: Row) -> Iterator[Item]:
    lines = [f"[context] {kind}{needed(row, 'text', 'what', 'blocker')}"]
    details = kept(row, "why", "alternatives", "resolution", "source", "confidence")
    for name, value in details.items():
        said = ", ".join(map(str, value)) if isinstance(value, list) else value
        lines.append(f"{name.capitalize()}: {said}")
    created = time_at(row, "date", "timestamp", "created_at")
    yield from _comment(issue, where, {"text": "\n".join(lines), "created_at": created})


def _old_outcome(where: str, row: Row) -> Iterator[Record]:
    issue_id, created = needed(row, "issue", "issue_id"), time_at(row, "closed", "timestamp")
    minutes, approach = text_at(row, "duration_min"), text_at(row, "approach")
    complexity = text_at(row, "complexity")
    values = {
        "lane": "outcome",
        "text": text_at(row, "title") or issue_id,
        "issue": issue_id,
        "strategy": None if approach.lower() == "unknown" else approach,
        "complexity": None if complexity.lower() == "unknown" else complexity,
        "duration": f"{minutes}min" if minutes else row.get("duration"),
        "actor": NAME,
        "created": created,
        "origin": {"closed": True} if row.get("closed") else None,
        "success": success_of(row),
        **kept(row, "reason", "tags", "blockers_hit"),
    }
    yield Record(digest(NAME, "outcome", issue_id.lower(), created or ""), values, where, NAME)


# The `bd` program


def _bd_rows(root: Path, *arguments: str) -> list[LocatedRow]:
    output = run_bd(root, *arguments)
    found: list[LocatedRow] = []
    # Go prints an empty list as null.
    for placed in objects_of("" if output.strip() == "null" else output, f"bd {arguments[0]}"):
        data = None if isinstance(placed, Problem) else placed[1].get("data")
        found += nested(placed[0], data, "item") if isinstance(data, list) else [placed]
    return found


def bd_comments(root: Path, issue: Row) -> Iterator[LocatedRow]:
    if (issue_id := needed(issue, "id")).startswith("-"):
        raise CuratorError(f"bd would read the issue '{one_line(issue_id, 40)}' as a flag")
    yield from _bd_rows(root, "comments", issue_id, "--json")


def _read_through_bd(root: Path, progress: Progress | None) -> Iterator[Item]:
    try:
        listed = _bd_rows(root, "export")
    except CuratorError:
        listed = _bd_rows(root, "list", "--all", "--limit", "0", "--json")
    yield from (item for item in each(listed, _convert) if not _is_memory(item))
    issues = [p[1] for p in listed if not isinstance(p, Problem) and "title" in p[1]]
    # Many versions export no comments: some give a count instead, and the oldest nothing.
    is_oldest = not any(issue.keys() & {"comments", "comment_count"} for issue in issues)
    asked = [i for i in issues if not i.get("comments") and (i.get("comment_count") or is_oldest)]
    for done, issue in enumerate(asked, start=1):
        comments = each(bd_comments(root, issue), partial(_comment, issue))
        yield from or_problem(f"bd comments {issue.get('id')}", comments)
        if progress:
            progress("Asking bd", done, len(asked))


def plan_removal(path: Path, entries: Sequence[Entry], target: Target) -> Removal:
    """Have `bd` forget the entries that were its memories, if it still has them in those words."""
    root, wanted = path.absolute().parent, [entry for entry in entries if entry.lane == "fact"]
    if not wanted:
        return Removal([], {})
    held = None
    with contextlib.suppress(CuratorError, OSError):
        held = memories_in(root) if path.name == BEADS_FOLDER else None
    if held is None:
        keys = (str(e.field("source")).removeprefix(_REMEMBERED) for e in wanted)
        commands = (BdMemory("", key, "").forgetting for key in keys)
        advice = (f"`bd prime` gives it to agents until you run `{one}`." for one in commands)
        return Removal([], {}, advice=tuple(advice))
    found = {
        BdMemory(str(root), key, text): entry
        for key, text in held.items()
        for entry in wanted
        if (record := _memory("", key, text)).id == entry.origin.get("first", entry.id)
        if is_as_imported(record, entry, target)
    }
    return Removal(list(found.values()), {}, tuple(found))
