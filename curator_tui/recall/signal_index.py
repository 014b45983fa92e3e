"""Building the index that `signals.py` reads, and choosing what to say when a signal comes up."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.globs import as_expressions
from curator_tui.model.lanes import KNOWLEDGE, Outcome
from curator_tui.model.names import LIVE, ON_RECORD
from curator_tui.model.strings import composed
from curator_tui.recall import signals
from curator_tui.recall.recall import Pick, lessons_from
from curator_tui.recall.signals import Signal, SignalIndex, error_words
from curator_tui.recall.usage import ledger_path
from curator_tui.store.cache_files import CacheFile
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

_LATER_OUTCOMES = 200
_FILE = r"[\w./@+-]*(?:\.[A-Za-z]\w{0,9}|[A-Z][a-z]+file)"
_QUOTED = r"`+([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”"
_SOUNDS_WRONG = (
    r"(?i)error|exception|fail|fatal|panic|cannot|can't|could ?n[o']t|unable|denied|refused|invalid"
    r"|not (?:found|permitted|defined|allowed)|no (?:such|module|space)|does not exist|missing"
    r"|timed out|already|unknown|undefined|unexpected|unsupported|locked|out of|too many|fault"
)
_CODE = r"\b(?:E[A-Z]{5,}|ERR_[A-Z_]+|[A-Z]{1,3}\d{4})\b"
_CLAUSE_END = (
    r"(?i)\n|[,;.]\s|\s[-–—→]\s|\b(?:(?:fail|crash|die|exit)\w* with|failed \d+ times:"
    r"|you (?:see|get)|says|prints|gives|raises|throws|means|when|if|then|because|so)\s"
)


def build_index(workspace: Workspace, folder: str, most: int | None = None) -> SignalIndex:
    """Update the saved index with the entries that have changed, or the `most` newest of them."""
    # Note the logs' state before reading, so that a change made meanwhile makes the index stale.
    folders = (str(store.log.folder) for store in workspace.all_stores)
    logs = {log: signals.log_state(log) for log in folders}
    workspace.refresh()
    versions = {
        key: version
        for store in workspace.stores
        for within in (Slice(KNOWLEDGE, LIVE), Slice(["outcome"], ON_RECORD))
        for key, version in store.column("version", within)
    }
    file = signals.index_file(folder, str(workspace.root))
    tables, unchanged = _unchanged_part(file, versions)
    changed = [key for key in versions if key not in unchanged]
    changed, put_off = changed[:most], changed[most:] if most else []
    for key in put_off:
        del versions[key]
    if put_off or workspace.is_behind:
        logs = dict.fromkeys(logs, signals.UNFINISHED)
    index = SignalIndex(logs, ledger_path(workspace), *tables)
    for store in workspace.stores:
        for entry in store.get_all(changed):
            _add(index, entry, workspace.root)
    file.save(index, versions, quoting=[store.folder for store in workspace.stores])
    return index


def _unchanged_part(
    file: CacheFile, versions: Mapping[str, str]
) -> tuple[list[dict[str, list[str]]], set[str]]:
    """The old index's tables without the entries that have changed, and the ids that are left."""
    if not (saved := file.load(2)):
        return [{}, {}, {}], set()
    old, old_versions = SignalIndex(*saved[0]), saved[1]
    unchanged = {key for key, _ in old_versions.items() & versions.items()}
    return [
        {key: kept for key, ids in table.items() if (kept := [*unchanged & {*ids}])}
        for table in (old.cited, old.scoped, old.errors)
    ], unchanged


def _add(index: SignalIndex, entry: Entry, root: Path) -> None:
    found = [(index.errors, _errors(entry))]
    # Standing entries reach the agent through its own files, unless they are private.
    is_in_files = entry.lane_info.standing and entry.scope != "private"
    if not (is_in_files or isinstance(entry, Outcome)):
        found += [(index.cited, _cited(entry, root)), (index.scoped, _scopes(entry))]
    for table, keys in found:
        for key in set(keys):
            table.setdefault(key, []).append(entry.id)


def _cited(entry: Entry, root: Path) -> Iterator[str]:
    for word in re.findall(r"[\w./@+-]+", composed(" ".join(entry.prose.values()))):
        path = word.rstrip(".").removeprefix("./").lstrip("/")
        if len(path) < 200 and re.fullmatch(_FILE, path):
            # `README.md` means the one at the root, if there is one there.
            yield path if (root / path).is_file() else f"/{path}"


def _scopes(entry: Entry) -> Iterator[str]:
    """Regular expressions for its `--path` globs, or for the folder that it was adopted from."""
    from_files = (PurePosixPath(position.path) for position in entry.positions)
    folders = [file.parent for file in from_files if file.parent.name and "/." not in f"/{file}"]
    globs = entry.paths or [f"{folder}/**" for folder in folders]
    return (regex for regex, includes in (as_expressions(globs) if globs else ()) if includes)


def _errors(entry: Entry) -> Iterator[str]:
    """The errors that an entry quotes, each as words that must all come up, in order."""
    if isinstance(entry, Outcome):
        lines = (entry.error or "").splitlines()
        wrong_lines = [line for line in lines if re.search(_SOUNDS_WRONG, line)] or lines
        yield from _phrases(wrong_lines[-2:], shortest=2)
        return
    prose = "\n".join(entry.prose.values())
    if not (re.search(_SOUNDS_WRONG, prose) or re.search(_CODE, prose)):
        return
    quoted = ["".join(groups) for groups in re.findall(_QUOTED, prose)]
    for texts, shortest in ((quoted, 2), (re.split(_CLAUSE_END, prose), 3)):
        wrong = (t for t in texts if re.search(_SOUNDS_WRONG, t) or re.search(_CODE, t))
        yield from _phrases(wrong, shortest)


def _phrases(texts: Iterable[str], shortest: int) -> Iterator[str]:
    for text in texts:
        words = error_words(text)
        if shortest <= len(words.split()) <= 40 or (words and re.search(_CODE, text)):
            yield words


def signalled(workspace: Workspace, found: Sequence[Signal], agent: str) -> list[Pick]:
    """What to say for these signals, with verified and then newer entries first."""
    picks: dict[str, Pick] = {}
    for signal in found:
        if (entry := workspace.get(signal.entry_id)) is None:
            continue
        for told in _fix_for(workspace, entry) if isinstance(entry, Outcome) else [entry]:
            visible = visibility.served(told, workspace.get, agent)
            if visible and not visibility.is_outdated(told):
                why = f"names {signal.file or 'this error'}"
                picks.setdefault(told.id, Pick(visible, 1.0, why))
    newest = sorted(picks.values(), key=lambda pick: pick.entry.rank, reverse=True)
    return sorted(newest, key=lambda pick: not pick.entry.is_verified)


def _fix_for(workspace: Workspace, failure: Outcome) -> list[Entry]:
    """The lesson drawn from a failure, else what worked next. A bare failure gives nothing."""
    if lesson := lessons_from(workspace, [failure]).get(failure.id):
        return [lesson]
    if failure.success:
        return [failure]
    if failure.issue:
        having: dict[str, Sequence[object]] = {"issue": [failure.issue]}
    else:
        having = {"task_type": [failure.task_type]}
    successes = Slice(["outcome"], ON_RECORD, {"success": [True], **having})
    for success in reversed(workspace.store(failure.scope).page(successes, 0, _LATER_OUTCOMES)):
        if success.rank > failure.rank and (failure.issue or _is_same_task(success, failure)):
            return [failure, success]
    return [failure] if failure.feedback or failure.why else []


def _is_same_task(success: Entry, failure: Outcome) -> bool:
    from curator_tui.text.similarity.compare import same_strategy

    is_soon_after = failure.task_type and success.created[:10] == failure.created[:10]
    return bool(is_soon_after) or same_strategy(success.text, failure.text)
