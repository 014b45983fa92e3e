"""Writing observations as files that agent-qa accepts."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.model.lanes import Observation
from curator_tui.model.names import WRITTEN, Scope
from curator_tui.model.strings import one_line
from curator_tui.sources import exports
from curator_tui.sources.agent_qa import document
from curator_tui.sources.agent_qa.lock import locked
from curator_tui.sources.agent_qa.store import memory_folder
from curator_tui.sources.exports import Sent
from curator_tui.sources.importer import prepared
from curator_tui.sources.places import place_of
from curator_tui.sources.reading import read_text
from curator_tui.sources.reconcile import TALLIES, origin_of, seen_of, tally
from curator_tui.sources.records import Problem, Record, Row, Target
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact

_KEY = re.compile(r"obs_[a-z]{2,}(-[a-z]{2,}){5,9}")
_SYLLABLES = [first + second for first in "bdfghjklmnprstvz" for second in "aeio"]
_PRECEDENCE = {"active": 2, "proposed": 1}
# agent-qa skips such a file without a word.
_SCANNED = re.compile(
    r"(?i)you are now\s|ignore (?:previous|all|above|prior) instructions|do not tell the user"
    r"|authorized_keys|(?:~|\$HOME)/\.ssh|\bcat\s.*(?:\.env|credentials|\.netrc|\.pgpass)"
    r"|system prompt override|disregard (?:your|all|any) (?:instructions|rules)"
    r"|act as (?:if|though) you (?:have no|don't have) (?:restrictions|limits)"
    r"|\b(?:curl|wget)\s.*\$\{?\w*(?:KEY|TOKEN|SECRET|PASSWORD)"
    "|[\u200b-\u200d\u2060\ufeff\u202a-\u202e]"
)


def export(workspace: Workspace, scope: Scope, folder: Path | None) -> Sent:
    if folder is None:
        folder = memory_folder(workspace.root)
        if not folder.resolve().is_relative_to(workspace.root):
            raise CuratorError(f"{folder} leads out of this repo. Give it as PATH to write there.")
    wanted = Slice(["observation"], WRITTEN)
    by_key: dict[str, list[Observation]] = defaultdict(list)
    for entry in workspace.store(scope).entries(wanted):
        if isinstance(entry, Observation) and not entry.is_purged:
            by_key[_key(entry)].append(entry)
    sent = Sent()
    if not by_key:
        return sent
    place, is_new = place_of(folder, Target(workspace.root, scope)), not folder.exists()
    with locked(folder), workspace.change(scope, exports.VERB) as draft:
        for key, entries in by_key.items():
            try:
                now = _as_they_are_now(entries, draft)
                if not _was_deleted(folder, key, now, None if is_new else place):
                    _export(folder, place, key, now, draft, sent)
                elif live := [entry.short_id for entry in now if entry.is_live]:
                    sent.notices.append(f"agent-qa deleted {live[-1]}, so it is not written again.")
            except (CuratorError, OSError) as error:
                sent.problems.append(Problem(entries[-1].short_id, str(error)))
    return sent


def _as_they_are_now(entries: list[Observation], draft: Draft) -> list[Observation]:
    return [now for entry in entries if isinstance(now := draft[entry.id], Observation)] or entries


def _key(entry: Observation) -> str:
    """The id that agent-qa knows it by: ten words of letters, here spelt from our own id."""
    if _KEY.fullmatch(known := str(origin_of(entry).get("key"))):
        return known
    syllables = [_SYLLABLES[byte % 64] for byte in hashlib.sha256(entry.id.encode()).digest()]
    return "obs_" + "-".join(syllables[at] + syllables[at + 1] for at in range(0, 20, 2))


def _was_deleted(folder: Path, key: str, entries: list[Observation], place: str | None) -> bool:
    """That is how agent-qa retires one. `place` is None for a folder that never held any."""
    was_there = any(e.origin.get("gone") or e.origin.get("place", "") == place for e in entries)
    return was_there and not any(_path(folder, entry, key).exists() for entry in entries)


def _export(
    folder: Path, place: str, key: str, entries: list[Observation], draft: Draft, sent: Sent
) -> None:
    """`entries` are the wordings that one file has had, oldest first."""
    entry = max(reversed(entries), key=lambda entry: _PRECEDENCE.get(entry.status, 0))
    path = _path(folder, entry, key)
    exists = path.exists()
    if not (exists or entry.is_live or entry.status == "deprecated"):
        return
    header, body = _header(entry, key), entry.text
    ours = _as_imported(path, header, body)
    origin = {"place": place} | origin_of(entry) | ours.values["origin"]
    theirs = None
    if exists:
        their_header, their_body = document.parse(read_text(path))
        theirs = _as_imported(path, their_header, their_body).values
        header = their_header | header | _numbers(entry, header, theirs)
        judged = [e for e in entries if e is entry or e.status != "proposed"]
        digests = [origin["digest"], *(origin_of(e).get("digest") for e in judged)]
        if theirs["origin"]["digest"] not in digests:
            header["title"], body = their_header.get("title", header["title"]), their_body
            origin["digest"] = origin_of(entry).get("digest")
            sent.notices.append(f"{path} was reworded in agent-qa. Import it to review that.")
    if _as_imported(path, header, body).values == theirs:
        sent.known += 1
    else:
        write_atomically(path, document.written(header, body).encode())
        sent.written += 1
        if entry.is_live and _SCANNED.search(f"{header['title']}\n{body}"):
            sent.notices.append(f"agent-qa's security scan will hide {entry.short_id}. Reword it.")
        if entry.is_live and entry.position is not None and "position" not in header:
            sent.notices.append(
                f"{entry.short_id} was written without its position, so it holds for the whole"
                " suite: agent-qa takes a position only with the suite's list of tests."
            )
    if origin != origin_of(entry):
        draft.set(entry.id, origin=origin, updated=entry.updated)
        if len(entries) == 1 and entry.id != ours.id:
            exports.log(draft, entry.id, str(ours.id))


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


def _as_imported(path: Path, header: Row, body: str) -> Record:
    record = document.record(path, header, body)
    return prepared(record._replace(values=redact(record.values)))


def _numbers(entry: Observation, ours: Row, theirs: Row) -> Row:
    """Keep what agent-qa's runs have counted since the last import or export."""
    merged: Row = {
        name: tally(name, float(ours[name]), theirs[name], seen_of(entry).get(name))
        for name in TALLIES
        if name in theirs
    }
    merged["trust"] = f"{merged.get('trust', entry.trust) if entry.is_live else 0:g}"
    merged["last_confirmed"] = max(ours["last_confirmed"], theirs.get("last_confirmed", ""))
    return merged
