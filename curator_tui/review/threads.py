"""Threads: linking them, closing them, and reading one as a conversation."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lanes import (
    LINK_KINDS,
    NOTE,
    THREAD,
    THREAD_UPDATE,
    Pin,
    Thread,
    ThreadLink,
    read_links,
)
from curator_tui.model.names import WRITTEN
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.review.verdicts import retire
from curator_tui.review.writes import question_and_answer, read_values, write
from curator_tui.store.checkouts import Checkouts
from curator_tui.store.derived import blackbox_id
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

LINK_KIND: Field[str] = Field("kind", LINE, choices=tuple(LINK_KINDS), default="relates_to")


class Linked(NamedTuple):
    """A link as one of its two threads sees it."""

    label: str
    """Such as "Blocked by", or from the other end "Blocks"."""
    thread: Thread
    """The other thread."""


def find_in_any_checkout(workspace: Workspace, typed: str) -> Thread:
    """The thread with this id, which may so far be only in another worktree."""
    found = workspace.find(typed, lambda: _threads_elsewhere(workspace).values())
    return found if isinstance(found, Thread) else workspace.find_thread(typed)


def _threads_elsewhere(workspace: Workspace) -> dict[str, Entry]:
    return Checkouts(workspace).only_elsewhere(lambda entry: isinstance(entry, Thread))


def _lookup(workspace: Workspace) -> Callable[[str], Entry | None]:
    """Finds a link's target. The other checkouts are read only if this one lacks it."""
    elsewhere = cache(lambda: _threads_elsewhere(workspace))
    return lambda target: workspace.get(target) or elsewhere().get(target)


def links_of(workspace: Workspace, thread: Thread) -> list[Linked]:
    """The threads that it links to, then those of this checkout that link to it."""
    lookup = _lookup(workspace)
    found = [
        Linked(LINK_KINDS[kind][0], other)
        for kind, target in thread.links
        if isinstance(other := lookup(target), Thread) and other.status in WRITTEN
    ]
    found += [
        Linked(LINK_KINDS[kind][1], other)
        for other in workspace.of_lane(Thread, Slice(statuses=WRITTEN, having={"linked": [True]}))
        for kind, target in other.links
        if target == thread.id
    ]
    return list(dict.fromkeys(found))


def link(workspace: Workspace, thread: Thread, other: Thread, kind: str) -> Receipt:
    _require_here(thread)
    new = ThreadLink(str(LINK_KIND.parse(kind)), other.id)
    if thread.id == other.id:
        raise CuratorError("A thread cannot be linked to itself. Name another one.")
    if new.kind == "relates_to" and new._replace(target=thread.id) in other.links:
        return Receipt([thread], {})
    if new.kind != "relates_to" and _leads_to(workspace, other, thread, new.kind):
        raise CuratorError(
            f"That would make a circle, as {new.kind} links lead from {other.short_id} to"
            f" {thread.short_id} already. Remove one of those first."
        )
    with workspace.change(thread.scope, "thread") as draft:
        links = dict.fromkeys([*read_links(draft[thread.id].field("links")), new])
        draft.update(thread.id, {"links": [one._asdict() for one in links]})
    return receipt(workspace, [draft], [(thread.scope, thread.id)])


def _require_here(thread: Thread) -> None:
    if thread.is_elsewhere:
        raise CuratorError(
            f"{thread.short_id} is only on {thread.branch or 'another checkout'} so far."
            " Change its links there, or merge that first."
        )


def _leads_to(workspace: Workspace, start: Thread, end: Thread, kind: str) -> bool:
    reached = [start.id]
    for entry in map(_lookup(workspace), reached):
        links = entry.links if isinstance(entry, Thread) else ()
        reached += [one.target for one in links if one.kind == kind and one.target not in reached]
    return end.id in reached


def unlink(workspace: Workspace, thread: Thread, other: Thread) -> Receipt:
    """Remove the links from one thread to another, or else those that lead the other way."""
    if not any(one.target == other.id for one in thread.links):
        thread, other = other, thread
    if not any(one.target == other.id for one in thread.links):
        raise CuratorError(f"{other.short_id} and {thread.short_id} are not linked.")
    _require_here(thread)
    with workspace.change(thread.scope, "thread") as draft:
        current = draft[thread.id]
        links = [one for one in read_links(current.field("links")) if one.target != other.id]
        values: dict[str, object] = {"links": [one._asdict() for one in links]}
        if isinstance(edges := current.field("edges"), list):
            values["edges"] = [
                edge
                for edge in edges
                if not any(blackbox_id(one.target) == other.id for one in read_links([edge]))
            ]
        draft.update(thread.id, values)
    return receipt(workspace, [draft], [(thread.scope, thread.id)])


def add_progress(
    workspace: Workspace, thread: Thread, given: Mapping[str, object], handoff: str | None
) -> Receipt:
    """Write a progress note. Whoever works on a thread may renew its handoff: it is no verdict."""
    renewed = read_values(workspace, THREAD, {"handoff": handoff}) if handoff else {}
    values = {**given, "kind": THREAD_UPDATE, "thread": thread.id}
    return write(workspace, NOTE, values, verb="thread", on_thread=renewed)


def close(workspace: Workspace, thread: Thread, why: str | None) -> Receipt:
    if workspace.agent and thread.actor != workspace.actor:
        raise CuratorError(
            f"{thread.actor} opened {thread.short_id}, and an agent closes only its own threads."
            " Write a `done` note in it, and a person will close it."
        )
    return retire(workspace, "resolve", [thread], why)


def words_of_answer(pin: Pin) -> str:
    """An answer without the question that its pin quotes."""
    return parts[1] if (parts := question_and_answer(pin)) else pin.text


def answers_to(workspace: Workspace, notes: list[Entry]) -> dict[str, Pin]:
    """By a note's id, the pin that answers it, also if that has ended."""
    wanted = {note.id for note in notes if note.status == "resolved"}
    pins = workspace.of_lane(Pin, Slice(statuses=WRITTEN)) if wanted else []
    return {key: pin for pin in pins for key in pin.evidence if key in wanted}
