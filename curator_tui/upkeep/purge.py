"""Purging: removing an entry's text from the log, the caches, the files and git's index."""

from collections.abc import Collection
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import decode, text_or_nothing
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.model.correction import correction_of
from curator_tui.model.entry import Entry
from curator_tui.recall.already_loaded import bare
from curator_tui.review.memory_files import forget_copies
from curator_tui.store import rewriting
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import EVERYTHING, Store
from curator_tui.store.workspace import Workspace
from curator_tui.upkeep import caches


class Purge(NamedTuple):
    """What a purge did."""

    ids: list[str]
    rewritten: list[str]
    """The instruction files that held the text."""
    left: list[str]
    """Where the text may remain, each with the reason."""


def purge(workspace: Workspace, entry: Entry) -> Purge:
    store = workspace.store(entry.scope)
    rewriting.resolve_conflicts(store)
    wordings, unstaged = _wordings(store, entry), _unstaged(workspace)
    forget_copies(workspace, entry)
    with workspace.change(entry.scope, "purge") as draft:
        ids = [entry.id, *(other.id for other in _quoting(store, entry))]
        for entry_id in ids:
            draft.purge(entry_id)
    scrub(workspace, store, ids)
    left = caches.forget_purged(workspace, store, rewriting.purged_ids(store))
    left += [f"{path} is damaged, so it was not rewritten." for path in store.damaged_files()]
    try:
        rewritten, held = _render_without(workspace, entry)
    except CuratorError as error:
        rewritten, held = [], [str(error)]
    if entry.scope == "project":
        left += restage_log(store, ids)
        left += _restage_files(workspace, wordings, rewritten, unstaged)
    return Purge(ids, rewritten, left + held)


def _quoting(store: Store, entry: Entry) -> list[Entry]:
    """The entries that copy its words: pins of it, edits that quote it, and its answer."""
    found = store.entries(EVERYTHING._replace(having={"entry": [entry.id]}))
    found += store.entries(EVERYTHING._replace(having={"removes": [entry.id], "by_hand": [None]}))
    edits = store.entries(EVERYTHING._replace(having={"by_hand": [True]}))
    found += [e for e in edits if e.is_placeholder and entry.id in (e.removes, *e.evidence)]
    for other in store.entries(EVERYTHING._replace(having={"withheld": ["correction"]})):
        # One that came before its file was adopted names no entry.
        quoted = correction_of(other)
        is_in_it = quoted and quoted.file in entry.files and quoted.old.strip() in entry.text
        found += [other] if is_in_it or entry.id in other.evidence else []
    if entry.lane == "note":
        pins = store.entries(EVERYTHING._replace(lanes=["pin"]))
        found += [pin for pin in pins if entry.id in pin.evidence]
    return found


def _wordings(store: Store, entry: Entry) -> set[str]:
    """Every text that the entry has had, as any of them may have been staged."""
    edits = (step.edit for step in store.history.steps(entry.id))
    values = (part for edit in edits for part in (edit.get("create", {}), edit.get("set", {})))
    return {bare(part.get("text", "")) for part in values} - {""}


def _render_without(workspace: Workspace, entry: Entry) -> tuple[list[str], list[str]]:
    """Render the files that hold an entry's text. Returns them, and why any was held back."""
    plan, words = plan_render(workspace, entry.scope), bare(entry.text)

    def held_it(name: str) -> bool:
        text = decode(plan.disk.read(name) or b"", name)[0]
        return words in bare(text) or name in plan.store.history.rendered_files(entry.id)

    plan.files = [file for file in plan.changes if held_it(file.name)]
    plan.unrecorded = {}
    publish(workspace, plan)
    return [file.name for file in plan.files], list(plan.held.values())


def scrub(workspace: Workspace, store: Store, ids: Collection[str]) -> int:
    """Rewrite the log files that hold text of these entries, and return how many did."""
    logs = [
        store.log,
        *filter(None, [workspace.shared_log.log if store.scope == "project" else None]),
    ]
    with store.cache.locked():
        return sum(rewriting.scrub(log, ids) for log in logs)


def restage_log(store: Store, ids: Collection[str]) -> list[str]:
    """Stage the store if git's index has these entries, or the next commit would keep their text.

    All of it is staged, as by `render --stage`: a scrubbed file belongs with its purge.
    """
    searching = ("grep", "--cached", "--quiet", "--fixed-strings", "-f", "-", "--", "log")
    if git.run(store.folder, *searching, stdin="\n".join(ids).encode()) is None:
        return []
    if git.run(store.folder, "add", "--all", "--", ".") is None:
        return [f"git's index still has the old log. Run `git add {STORE_FOLDER}`."]
    return []


def _unstaged(workspace: Workspace) -> set[str]:
    """The tracked files that differ from git's index."""
    return set(git.paths(workspace.root, "diff", "--name-only", "--relative", "-z") or ())


def _restage_files(
    workspace: Workspace, wordings: set[str], rewritten: list[str], unstaged_before: set[str]
) -> list[str]:
    """Stage each instruction file whose staged version has the text, or say that it must be.

    A file that had unstaged edits is left to the person, who may not want those committed.
    """
    root, left = workspace.root, []
    for name in sorted(_unstaged(workspace)):
        if name in rewritten and name not in unstaged_before and git.stage(root, [root / name]):
            continue
        if name in rewritten or name.lower().endswith((".md", ".mdc")):
            staged = bare(decode(git.run(root, "cat-file", "blob", f":./{name}") or b"", name)[0])
            present = bare(text_or_nothing(root / name))
            if any(staged.count(words) > present.count(words) for words in wordings):
                left.append(f"git's index still has it in {name}. Run `git add {name}`.")
    return left
