"""Undo appends the inverse of a change; nothing is taken out of the log."""

import contextlib
from collections.abc import Callable, Iterator, Mapping

from curator_tui.errors import CuratorError
from curator_tui.model.entry import short
from curator_tui.model.names import Scope, Verb
from curator_tui.model.strings import one_line
from curator_tui.model.tree import as_json
from curator_tui.progress import reporting
from curator_tui.review import memory_files
from curator_tui.review.receipts import PAIR, Changes, Receipt, receipt
from curator_tui.store.change import EXCERPT, Change, Edit, Step, new_id
from curator_tui.store.draft import Draft
from curator_tui.store.fold import fold
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

FINAL: dict[Verb, str] = {
    "render": "A render only mirrors the store. Undo the verdict behind it, then render again.",
    "serve": "That only records what a step was told, so there is nothing to undo.",
    "export": "An export has left Curator already, so it cannot be taken back here.",
    "eject": "An eject is taken back by running `curator bootstrap`.",
    "purge": "Purged text is gone, so a purge cannot be undone.",
}
_BATCH = 200


def last_of_actor(workspace: Workspace, wanted: Callable[[Change], bool] = bool) -> Changes:
    """This actor's newest change that still stands, by its scope."""
    found = [
        (change.time, store.scope, change)
        for store in workspace.stores
        if (change := next(filter(wanted, _standing_changes(store, workspace.actor)), None))
    ]
    if not found:
        raise CuratorError(f"{workspace.actor} has nothing to undo. See `curator log`.")
    _, scope, change = max(found, key=lambda candidate: candidate[0])
    return {scope: change.id}


def _standing_changes(store: Store, actor: str) -> Iterator[Change]:
    offset = 0
    while batch := store.history.changes(actor=actor, limit=_BATCH, offset=offset):
        offset += _BATCH
        for change in batch:
            # Proposals made of hand edits are part of a render, not something the actor chose.
            # An excerpt is taken back where its original was made.
            chosen = not (
                change.undoes or change.verb in (*FINAL, "propose") or change.detail(EXCERPT)
            )
            if chosen and not store.history.is_undone(change.id):
                yield change


def changes_named(workspace: Workspace, prefix: str | None) -> Changes:
    """The change whose id starts so, or else this actor's last."""
    if prefix is None:
        (prefix,) = last_of_actor(workspace).values()
    store, change = workspace.find_change(prefix)
    halves = {
        other.scope: half.id
        for other in (workspace.stores if change.detail(PAIR) else ())
        for half in other.history.changes(verb=change.verb)
        if half.detail(PAIR) == change.detail(PAIR)
    }
    return halves | {store.scope: change.id}


def looked_up(workspace: Workspace, changes: Changes) -> dict[Scope, Change]:
    """In the one order in which stores are locked."""
    return {scope: workspace.find_change(changes[scope])[1] for scope in sorted(changes)}


def undo(workspace: Workspace, changes: Changes) -> Receipt:
    """Take back changes, given by scope: all of them, or none if their fields have moved on."""
    drafts: list[Draft] = []
    pair = new_id()
    with contextlib.ExitStack() as stack:
        for scope, change in looked_up(workspace, changes).items():
            if reason := FINAL.get(change.verb):
                raise CuratorError(reason)
            store = workspace.store(scope)
            drafts.append(draft := stack.enter_context(workspace.change(scope, "undo")))
            line = store.history.undoings(change.id)
            if len(line) % 2:
                raise CuratorError(
                    f"Change {short(change.id)} is already undone."
                    f" To bring it back, undo {short(line[-1].id)}."
                )
            target = (line or [change])[-1]
            draft.undoes = target.id
            if change.detail(PAIR):
                draft.details[PAIR] = pair
            for edit in reporting(store.cache.progress, "Undoing", store.history.edits(target)):
                _invert(draft, target, edit, store.history.steps(edit["entry"]))
            _invert_tree(draft, store, target)
            # Text whose adoption is undone is given back to the user, which needs its marks.
            for name, counts in (
                store.history.marks(target).items() if change.verb != "bootstrap" else ()
            ):
                draft.note_rendered(name, {mark: -count for mark, count in counts.items()})
            memory_files.take_back(workspace, draft, target)
    about = [(d.scope, key) for d in drafts for key in d.edits or _moved_by(workspace, d)]
    done = receipt(workspace, drafts, about)
    if len(drafts) > 1:
        _warn_of_withdrawn_copies(workspace, done)
    return done


def _warn_of_withdrawn_copies(workspace: Workspace, done: Receipt) -> None:
    """Words that came from a personal store stay in the project's log, which is committed."""
    copies = [e for e in done.entries if e.scope == "project" and e.status == "withdrawn"]
    if copies:
        others = " Do the same for each withdrawn copy." if len(copies) > 1 else ""
        workspace.project.notices.append(
            f"The project's log keeps the text. `curator purge {copies[0].short_id}` removes it."
            + others
        )


def _moved_by(workspace: Workspace, draft: Draft) -> list[str]:
    """The entries under the pieces that a change has edited."""
    if not (edited := draft.tree.get("set")):
        return []
    tree = workspace.store(draft.scope).history.tree()
    pieces = (
        p for key in edited if key in tree.pieces for p in (tree.pieces[key], *tree.under(key))
    )
    return list(dict.fromkeys(piece.owner for piece in pieces if piece.owner))


def redo(workspace: Workspace, changes: Changes) -> Receipt:
    """Bring undone changes back, by undoing their undos."""
    found = looked_up(workspace, changes).items()
    lines = {scope: workspace.store(scope).history.undoings(change.id) for scope, change in found}
    if not all(len(line) % 2 for line in lines.values()):
        raise CuratorError("That change has been brought back already.")
    return undo(workspace, {scope: line[-1].id for scope, line in lines.items()})


def _invert(draft: Draft, change: Change, edit: Edit, steps: list[Step]) -> None:
    at = next(index for index, step in enumerate(steps) if step.change.id == change.id)
    before, after, now = _state(steps, at), _state(steps, at + 1), fold(steps)
    if before is None or after is None or now is None:
        return
    entry_id = edit["entry"]
    only_created = "create" in edit and not edit.keys() & {"set", "add"}
    written = edit["create"] if only_created else edit.get("set", {})
    for name in written:
        if name not in ("updated", "last_confirmed") and now.get(name) != after.get(name):
            culprit = _last_writer(steps, name)
            raise CuratorError(
                f"Cannot undo {change.verb} {short(change.id)}: the {name} of {short(entry_id)} has"
                f" changed since, in {culprit.verb} {short(culprit.id)} by {culprit.actor}."
                " Undo that first."
            )
    if only_created:
        draft.set(entry_id, status="withdrawn")
    else:
        draft.restore(entry_id, {name: before.get(name) for name in written})
    if amounts := edit.get("add"):
        draft.add(entry_id, **{name: -amount for name, amount in amounts.items()})


def _invert_tree(draft: Draft, store: Store, change: Change) -> None:
    if not (edit := store.history.tree_edit(change)):
        return
    before, now = store.history.tree(before=change).pieces, store.history.tree().pieces
    new = edit.get("create", {}).keys() - before.keys()
    undone: dict[str, dict[str, object]] = {key: {"gone": True} for key in new}
    for key, fields in edit.get("set", {}).items():
        if key in before and key not in new:
            current, old = as_json(now[key]._asdict()), as_json(before[key]._asdict())
            if any(current[name] != value for name, value in fields.items()):
                raise CuratorError(
                    f"Cannot undo {change.verb} {short(change.id)}:"
                    f" “{one_line(now[key].title, 40)}” has changed since. Undo that first."
                )
            undone[key] = {name: old[name] for name in fields}
    for key in (key for key in new if now[key].replaces):
        undone[key]["replaces"] = ""
    draft.edit_tree({"set": undone})


def _state(steps: list[Step], count: int) -> Mapping[str, object] | None:
    """The entry after its first `count` steps, and its creation wherever that stands."""
    creations = [
        step._replace(edit={"entry": step.edit["entry"], "create": step.edit["create"]})
        for step in steps[count:]
        if "create" in step.edit
    ]
    return fold([*steps[:count], *creations])


def _last_writer(steps: list[Step], name: str) -> Change:
    writers = [s for s in steps if name in s.edit.get("set", {}) or name in s.edit.get("add", {})]
    return (writers or steps)[-1].change
