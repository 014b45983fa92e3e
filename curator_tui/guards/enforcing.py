"""The hook's part: refusing a call that breaks a guard, and noting what a call has done.

Most calls concern no guard. For those, one small file is read and no store is opened.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.recall import signals
from curator_tui.store.cache_files import FOLDER, GUARDS, CacheFile

if TYPE_CHECKING:
    from curator_tui.guards.calls import ToolCall
    from curator_tui.recall.hook_event import HookEvent
    from curator_tui.store.workspace import Workspace

_REVISION = 1
_LONGEST_SHOWN = 300


class IndexedGuard(NamedTuple):
    """What the hook needs of a guard that is in force."""

    rule: str
    matcher: Sequence[object]
    deny: bool
    providers: Sequence[str]
    wording: str
    """The rule as an agent is told it."""


class GuardIndex(NamedTuple):
    """The guards of a repo and of its user, for as long as no log changes."""

    logs: dict[str, object]
    ledger: str | None
    guards: Sequence[IndexedGuard]


def _index_file(folder: str, root: str) -> CacheFile:
    inputs = map(os.environ.get, signals.SETTINGS)
    return CacheFile(os.path.join(folder, FOLDER, GUARDS.name), _REVISION, root, *inputs)


def saved_index(root: str) -> GuardIndex | None:
    """The index in the cache. None if it is missing or stale."""
    if (folder := signals.index_folder(root)) is None:
        return GuardIndex({}, None, [])
    if not (saved := _index_file(folder, root).load(1)):
        return None
    logs, ledger, guards = saved[0]
    if any(signals.log_state(log) != state for log, state in logs.items()):
        return None
    return GuardIndex(logs, ledger, list(map(IndexedGuard._make, guards)))


def build_index(workspace: Workspace) -> GuardIndex:
    from curator_tui.guards.matching import matcher_for
    from curator_tui.model import visibility
    from curator_tui.model.guard import guard_in_force
    from curator_tui.recall.usage import ledger_path
    from curator_tui.recall.wording import bullet
    from curator_tui.review.guards import GUARDED

    # Note the logs' state before reading, so that a change made meanwhile makes the index stale.
    folders = (str(store.log.folder) for store in workspace.all_stores)
    logs = {log: signals.log_state(log) for log in folders}
    workspace.refresh()
    guards = []
    for rule in workspace.entries(GUARDED):
        if (guard := guard_in_force(rule)) and (visible := visibility.served(rule, workspace.get)):
            wording, required = bullet(visible), "` or `".join(guard.require)
            wording += f"\n  Not run since the last edit: `{required}`" if required else ""
            guards.append(
                IndexedGuard(rule.id, matcher_for(guard), guard.deny, rule.providers, wording)
            )
    index, root = GuardIndex(logs, ledger_path(workspace), guards), str(workspace.root)
    if not workspace.is_behind and (folder := signals.index_folder(root)):
        _index_file(folder, root).save(index, quoting=[store.folder for store in workspace.stores])
    return index


def enforce(index: GuardIndex, event: HookEvent, root: str, start: str) -> str | None:
    """Judge a call and record it. Returns why it is refused, or None if it is not."""
    if not index.guards:
        return None
    from curator_tui import git
    from curator_tui.guards.calls import GuardedRepo, ToolCall
    from curator_tui.guards.matching import Matcher

    call = ToolCall(os.path.join(start, event.folder), event.command, event.edited_files)
    effects = GuardedRepo(root, git.branch).effects(call)
    matchers = ((guard, Matcher._make(guard.matcher)) for guard in index.guards)
    concerned = [
        (guard, matcher)
        for guard, matcher in matchers
        if matcher.is_concerned(effects)
        and (not guard.providers or event.agent.name in guard.providers)
    ]
    if not concerned:
        return None
    from curator_tui.recall.ledger import open_ledger

    # A subagent's edits count for its parent's commit, so this is not `event.conversation`.
    session = event.session or ""
    with open_ledger(index.ledger, writing=True) as ledger:
        ledger.note_run(event.agent.name)
        unchecked, refusing = ledger.unchecked(session), []
        unchecked_after: dict[str, bool] = {}
        for guard, matcher in concerned:
            breaks, unchecked_after[guard.rule] = matcher.judge(effects, guard.rule in unchecked)
            if not (breaks and event.is_before_the_call):
                continue
            key, attempt = _key(guard, event, call), event.text("tool_use_id") or None
            # Without a ledger, the second try could not be told from the first.
            if guard.deny or (ledger.is_on_disk and not ledger.has_stopped(key)):
                ledger.note_stop(guard.rule, key, attempt, event.agent.name, call_line(call, root))
                refusing.append(guard)
        if refusing:
            return _refusal(refusing)
        for rule, is_unchecked in unchecked_after.items():
            ledger.note_unchecked(session, rule, is_unchecked)
    return None


def _key(guard: IndexedGuard, event: HookEvent, call: ToolCall) -> str:
    """What names a call in the ledger. It ignores the description, which a retry may reword."""
    ignored = ("description", "instruction")
    given = sorted(item for item in event.tool_input.items() if item[0] not in ignored)
    what = (os.path.normpath(call.folder), call.command.strip() or given)
    return f"{guard.rule} {event.conversation} {zlib.crc32(ascii(what).encode()):x}"


def call_line(call: ToolCall, root: str) -> str:
    """A call on one line, without secrets."""
    from curator_tui.model.strings import one_line, printable
    from curator_tui.text.secrets import redact

    files = ", ".join(file.removeprefix(os.path.join(root, "")) for file in call.files)
    return printable(one_line(redact(call.command[:8000] or f"edit {files}"), _LONGEST_SHOWN))


def _refusal(guards: Sequence[IndexedGuard]) -> str:
    lines = [f"Curator stopped this call. It breaks {'these rules' if guards[1:] else 'a rule'}:"]
    lines += (guard.wording for guard in guards)
    if any(guard.deny for guard in guards):
        advice = "It will be refused again. Keep to the rule, or ask the user."
    else:
        advice = "Keep to the rule. Only if the user asked for this, make the same call again."
    return "\n".join([*lines, advice])
