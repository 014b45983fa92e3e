"""Importing and exporting agent-qa's observations.

Each is a Markdown file with a YAML header, in a folder for its product, suite or test.
"""

import contextlib
import hashlib
import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.files import Rewrite, bytes_or_none, rewrite_files
from curator_tui.model import times
from curator_tui.model.lanes import FIELDS, TIERS, Observation
from curator_tui.model.names import WRITTEN, Scope
from curator_tui.model.strings import digest, one_line, to_json
from curator_tui.sources.importer import clean_record
from curator_tui.sources.local_paths import place_of
from curator_tui.sources.origins import origin_of, seen_of
from curator_tui.sources.reading import as_row, files_in, list_at, load_yaml, read_text, text_at
from curator_tui.sources.reconcile import COUNTERS, EXPORT, log_export, merge_counter
from curator_tui.sources.records import ExportReport, Item, Problem, Record, Row, Target, or_problem
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown import front_matter

NAME = "agent-qa"
_TIER_FOLDERS = {f"{tier}s": tier for tier in TIERS}
_DEFAULT_FOLDER = "agent-qa-memory"
_CONFIG = "agent-qa.config.yaml"


def _memory_folder(root: Path) -> Path:
    """The folder that the repo's config names, else the usual one."""
    with contextlib.suppress(CuratorError, OSError, LookupError, TypeError):
        if named := load_yaml(read_text(root / _CONFIG))["services"]["memory"]["dir"]:
            return root / Path(named)
    return root / _DEFAULT_FOLDER


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.match("obs_*.md") else []
    return [file for tier in _TIER_FOLDERS for file in files_in(path, f"{tier}/*/obs_*.md")]


def recognise(path: Path) -> bool:
    is_emptied = path.is_dir() and path.name == _DEFAULT_FOLDER
    return is_emptied or bool(_files(path))


def read(path: Path, _: Target) -> Iterator[Item]:
    for file in _files(path):
        yield from or_problem(file, _observation(file))


def _observation(path: Path) -> Iterator[Record]:
    yield _record(path, *_parse(read_text(path)))


def find(root: Path) -> Iterator[Path]:
    yield _memory_folder(root)


# One observation's file


_UNQUOTED = ("id", "trust", "created", "last_confirmed", "confirmed_count", "contradicted_count")
_HEADER_KEYS = (_UNQUOTED[0], "title", *_UNQUOTED[1:], "source_test", "position", "suite_snapshot")


def _parse(text: str) -> tuple[Row, str]:
    """The header and the text of a file."""
    lines = text.split("\n")
    length = front_matter.length(lines)
    header = load_yaml("\n".join(lines[: length - 1])) if length else None
    if not isinstance(header, dict):
        raise CuratorError("it has no header between --- lines")
    header = as_row(header)
    # Only flat values are taken: YAML aliases can make a nested one enormous.
    flat: Row = {key: value for key, value in header.items() if isinstance(value, str)}
    for key in header.keys() & _HEADER_KEYS[:-1]:
        text_at(header, key)  # Raises if the value is not text.
    if snapshot := [as_row(step) for step in list_at(header, "suite_snapshot")]:
        flat["suite_snapshot"] = [{k: text_at(s, k) for k in ("test", "id")} for s in snapshot]
    return flat, "\n".join(lines[length:]).strip()


def _record(path: Path, header: Row, body: str) -> Record:
    if not body:
        hint = "; agent-qa ignores a file that has a content key" if "content" in header else ""
        raise CuratorError(f"it has no text below its header{hint}")
    scope = path.absolute().parent
    if scope.parent.name not in _TIER_FOLDERS:
        raise CuratorError("it is not in a folder under products, suites or tests")
    ours = {key: v for key, v in header.items() if key in _HEADER_KEYS[1:] or key not in FIELDS}
    key = text_at(header, "id") or path.stem
    values: Row = ours | {
        "lane": "observation",
        "text": body,
        _TIER_FOLDERS[scope.parent.name]: scope.name,
        "actor": NAME,
        "origin": {"key": key},
    }
    return Record(digest(NAME, key.lower()), values, str(path), NAME)


def _file_text(header: Mapping[str, Any], body: str) -> str:
    lines = ["---"]
    for key in dict.fromkeys((*_HEADER_KEYS, *header)):
        if (value := header.get(key)) is None or key == "content":
            continue
        if key == "suite_snapshot":
            lines.append(f"{key}:")
            for step in value:
                lines += [f"  - test: {_scalar(step['test'])}", f"    id: {_scalar(step['id'])}"]
        else:
            bare = key in (*_UNQUOTED, "position")
            lines.append(f"{_scalar(key)}: {value if bare else _scalar(value)}")
    return "\n".join([*lines, "---", body, ""])


def _scalar(text: str) -> str:
    """Quoted unless YAML can only read it as this text. A JSON string is a YAML string."""
    is_word = text.lower() in ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
    is_plain = re.fullmatch(r"[A-Za-z](?:[A-Za-z0-9_./ -]*[A-Za-z0-9])?", text) and not is_word
    return text if is_plain else to_json(text)


# Exporting

_KEY = re.compile(r"obs_[a-z]{2,}(-[a-z]{2,}){5,9}")
_SYLLABLES = [first + second for first in "bdfghjklmnprstvz" for second in "aeio"]
_PRECEDENCE = {"active": 2, "proposed": 1}
# What agent-qa's security scan looks for. It silently skips a file that matches.
_HIDDEN_BY_SCAN = re.compile(
    r"(?i)you are now\s|ignore (?:previous|all|above|prior) instructions|do not tell the user"
    r"|authorized_keys|(?:~|\$HOME)/\.ssh|\bcat\s.*(?:\.env|credentials|\.netrc|\.pgpass)"
    r"|system prompt override|disregard (?:your|all|any) (?:instructions|rules)"
    r"|act as (?:if|though) you (?:have no|don't have) (?:restrictions|limits)"
    r"|\b(?:curl|wget)\s.*\$\{?\w*(?:KEY|TOKEN|SECRET|PASSWORD)"
    "|[\u200b-\u200d\u2060\ufeff\u202a-\u202e]"
)


def export(workspace: Workspace, scope: Scope, folder: Path | None) -> ExportReport:
    """Write the store's observations into `folder`, by default the repo's memory folder."""
    if folder is None:
        folder = _memory_folder(workspace.root)
        if not folder.resolve().is_relative_to(workspace.root):
            raise CuratorError(f"{folder} leads out of this repo. Give it as PATH to write there.")
    wanted = Slice(["observation"], WRITTEN)
    by_key: dict[str, list[Observation]] = defaultdict(list)
    for entry in workspace.store(scope).entries(wanted):
        if isinstance(entry, Observation) and not entry.is_purged:
            by_key[_key(entry)].append(entry)
    report = ExportReport()
    if not by_key:
        return report
    place, is_new = place_of(folder, Target(workspace.root, scope)), not folder.exists()
    with _locked(folder), workspace.change(scope, EXPORT) as draft:
        for key, entries in by_key.items():
            try:
                # Read again under the lock, as a verdict may have come between.
                fresh = (draft[entry.id] for entry in entries)
                now = [entry for entry in fresh if isinstance(entry, Observation)] or entries
                if not _was_deleted(folder, key, now, None if is_new else place):
                    _export(folder, place, key, now, draft, report)
                elif live := [entry.short_id for entry in now if entry.is_live]:
                    report.notices.append(
                        f"agent-qa deleted {live[-1]}, so it is not written again."
                    )
            except (CuratorError, OSError) as error:
                report.problems.append(Problem(entries[-1].short_id, str(error)))
    return report


def _key(entry: Observation) -> str:
    """The id that agent-qa knows an entry by. It must be words, so one is spelt from our own id."""
    if _KEY.fullmatch(known := str(origin_of(entry).get("key"))):
        return known
    syllables = [_SYLLABLES[byte % 64] for byte in hashlib.sha256(entry.id.encode()).digest()]
    return "obs_" + "-".join(syllables[at] + syllables[at + 1] for at in range(0, 20, 2))


def _was_deleted(folder: Path, key: str, entries: list[Observation], place: str | None) -> bool:
    """Whether agent-qa has deleted an observation's file, which is how it retires one.

    `place` is None for a folder that did not exist before this export.
    """
    was_there = any(e.origin.get("gone") or e.origin.get("place", "") == place for e in entries)
    return was_there and not any(_path(folder, entry, key).exists() for entry in entries)


def _export(
    folder: Path,
    place: str,
    key: str,
    entries: list[Observation],
    draft: Draft,
    report: ExportReport,
) -> None:
    """Write one observation's file. `entries` are the wordings that it has had, oldest first."""
    entry = max(reversed(entries), key=lambda entry: _PRECEDENCE.get(entry.status, 0))
    path = _path(folder, entry, key)
    old = bytes_or_none(path)
    if old is None and entry.status not in ("active", "deprecated"):
        # agent-qa has no way to mark an observation as unverified.
        if entry.is_proposed:
            report.notices.append(f"{entry.short_id} is left out until it is approved.")
        return
    header, body = _header(entry, key), entry.text
    ours = clean_record(_record(path, header, body))
    origin = {"place": place} | origin_of(entry) | ours.values["origin"]
    theirs = None
    if old is not None:
        their_header, their_body = _parse(read_text(path))
        theirs = clean_record(_record(path, their_header, their_body)).values
        header = their_header | header | _merged_counters(entry, header, theirs)
        judged = [e for e in entries if e is entry or e.status != "proposed"]
        digests = [origin["digest"], *(origin_of(e).get("digest") for e in judged)]
        if theirs["origin"]["digest"] not in digests:
            header["title"], body = their_header.get("title", header["title"]), their_body
            origin["digest"] = origin_of(entry).get("digest")
            report.notices.append(f"{path} was reworded in agent-qa. Import it to review that.")
    if clean_record(_record(path, header, body)).values == theirs:
        report.known += 1
    else:
        rewrite_files([Rewrite(path, old, _file_text(header, body).encode())])
        report.written += 1
        if entry.is_live and _HIDDEN_BY_SCAN.search(f"{header['title']}\n{body}"):
            report.notices.append(
                f"agent-qa's security scan will hide {entry.short_id}. Reword it."
            )
        if entry.is_live and entry.position is not None and "position" not in header:
            report.notices.append(
                f"{entry.short_id} was written without its position, so it holds for the whole"
                " suite: agent-qa takes a position only with the suite's list of tests."
            )
    if origin != origin_of(entry):
        draft.set(entry.id, origin=origin, updated=entry.updated)
        if len(entries) == 1 and entry.id != ours.id:
            log_export(draft, entry.id, str(ours.id))


def _path(folder: Path, entry: Observation, key: str) -> Path:
    tier = entry.tier
    name = str(entry.field(tier) or "")
    if name in ("", ".") or re.search(r"\.\.|[/\\\0]", name):
        raise CuratorError(f"agent-qa cannot use '{one_line(name, 60)}' as the name of a {tier}")
    path = folder / f"{tier}s" / name / f"{key}.md"
    if not path.resolve().is_relative_to(folder.resolve()):
        raise CuratorError(f"{path} is behind a link that leaves the memory folder")
    return path


def _header(entry: Observation, key: str) -> Row:
    header = {
        "id": key,
        "title": entry.title or one_line(entry.text, 80),
        "trust": f"{entry.trust if entry.is_live else 0:g}",
        "created": entry.created,
        "last_confirmed": entry.last_confirmed or entry.created,
        "confirmed_count": max(entry.confirmed_count, 0),
        "contradicted_count": max(entry.contradicted_count, 0),
        "source_test": str(entry.field("source_test") or entry.test or "curator"),
    }
    snapshot = entry.field("suite_snapshot")
    is_valid = isinstance(snapshot, list) and all(
        isinstance(step, dict) and all(isinstance(step.get(k), str) for k in ("test", "id"))
        for step in snapshot
    )
    # agent-qa refuses a position without the list of tests that it counts in.
    if entry.tier == "suite" and entry.position is not None and snapshot and is_valid:
        header |= {"position": entry.position, "suite_snapshot": snapshot}
    return header


def _merged_counters(entry: Observation, ours: Row, theirs: Row) -> Row:
    """Our counts, plus what agent-qa's runs have counted since the last import or export."""
    merged: Row = {
        name: merge_counter(name, float(ours[name]), theirs[name], seen_of(entry).get(name))
        for name in COUNTERS
        if name in theirs
    }
    merged["trust"] = f"{merged.get('trust', entry.trust) if entry.is_live else 0:g}"
    merged["last_confirmed"] = max(ours["last_confirmed"], theirs.get("last_confirmed", ""))
    return merged


# The lock that agent-qa's own writer takes on its memory folder

_LOCK_FILE = ".curator.lock"
LOCK_WAIT_SECONDS = 120
_STALE_SECONDS = 240
_POLL_SECONDS = 0.2


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    path = folder / _LOCK_FILE
    folder.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while not _try_to_lock(path):
        if _is_stale(path):
            path.unlink(missing_ok=True)
        elif time.monotonic() >= deadline:
            raise CuratorError(f"agent-qa still holds {path}. Repeat when its run has finished.")
        else:
            time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        if _holder(path)[0] in (os.getpid(), None):
            path.unlink(missing_ok=True)


def _try_to_lock(path: Path) -> bool:
    try:
        with path.open("x") as stream:
            json.dump({"pid": os.getpid(), "timestamp": times.stamp(times.now())}, stream)
    except FileExistsError:
        return False
    # Another writer may have found the file still empty, and replaced it as stale.
    return _holder(path)[0] == os.getpid()


def _holder(path: Path) -> tuple[int | None, float]:
    """Who holds the lock, and for how many seconds."""
    try:
        held = json.loads(path.read_bytes())
        return int(held["pid"]), (times.now() - times.parse_time(held["timestamp"])).total_seconds()
    except (OSError, ValueError, LookupError, TypeError, OverflowError, CuratorError):
        return None, 0


def _is_stale(path: Path) -> bool:
    pid, age = _holder(path)
    if pid is None or pid <= 0 or age > _STALE_SECONDS:
        return True
    if os.name == "nt":  # There, signal 0 would send Ctrl+C to the process.
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return True
    return False
