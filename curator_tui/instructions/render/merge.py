"""The three-way merge: finding the hand edits, and writing the store's changes around them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from curator_tui.instructions.render.alignment import Alignment, Match
from curator_tui.model.names import HandEditKind


class HandEdit(NamedTuple):
    kind: HandEditKind
    matches: tuple[Match, ...]
    """Several only for pieces that were moved together."""


class Placed(NamedTuple):
    match: Match
    as_typed: bool
    """Whether its words are the file's, where those differ from the store's."""


def hand_edits(alignment: Alignment, *, with_moves: bool = True) -> list[HandEdit]:
    """Where the file differs both from the last render and from the store."""
    edits = []
    for at, match in enumerate(alignment.file):
        if match.is_typed and not _heads_new_text(alignment.file, at):
            kind: HandEditKind = "reword" if match.wanted else "add"
            edits.append(HandEdit(kind if match.is_entry else "heading", (match,)))
    edits += _moves(alignment) if with_moves else ()
    for at, match in enumerate(alignment.store):
        if match.base and not match.found and not _went_by_itself(alignment.store, at):
            edits.append(HandEdit("delete" if match.is_entry else "heading", (match,)))
    return edits


def section(side: Sequence[Match], at: int) -> list[Match]:
    """What stands under the heading at this index."""
    level = side[at].level
    following = (side[later] for later in range(at + 1, len(side)))
    return list(takewhile(lambda m: not 0 < m.level <= level, following)) if level else []


def _heads_new_text(file: Sequence[Match], at: int) -> bool:
    """A new heading over nothing but new or moved entries is a part of those edits."""
    entries = [match for match in section(file, at) if match.is_entry]
    is_all_new = all(match.base is None or match.moved_in_file for match in entries)
    return file[at].wanted is None and bool(entries) and is_all_new


def _went_by_itself(store: Sequence[Match], at: int) -> bool:
    """A heading goes with the last of its entries, and formatters move link definitions."""
    if not store[at].is_entry and re.match(r" {0,3}\[[^\]]+\]:", store[at].piece.source):
        return True
    entries = [match for match in section(store, at) if match.is_entry and match.base]
    return bool(entries) and all(match.moved_in_file or not match.found for match in entries)


def _moves(alignment: Alignment) -> Iterator[HandEdit]:
    def neighbours(side: Sequence[Match]) -> dict[Match, tuple[Match | None, Match | None]]:
        everywhere = [match for match in side if match.base and match.found and match.wanted]
        around = [None, *everywhere, None]
        return {match: (around[at], around[at + 2]) for at, match in enumerate(everywhere)}

    in_file, in_store = neighbours(alignment.file), neighbours(alignment.store)
    # New headings divide what was moved, as each part may be accepted by itself.
    shown = (match for match in alignment.file if match in in_file or match.level)
    for is_moved, group in groupby(shown, lambda match: match.moved_in_file and match in in_file):
        run = tuple(group)
        if is_moved and any(in_file[match] != in_store[match] for match in run):
            yield HandEdit("move", run)


def merged(
    alignment: Alignment,
    edits: Sequence[HandEdit],
    kept: Collection[HandEdit],
    *,
    into_base: bool = False,
) -> list[Placed]:
    """The store's pieces, or the last render's, with the kept edits in them."""
    target = alignment.base if into_base else alignment.store
    typed = {m for edit in kept if edit.kind != "move" for m in edit.matches if m.found}
    deleted = {m for edit in kept for m in edit.matches if not m.found}
    from_file = {m for edit in kept if edit.kind == "move" for m in edit.matches}
    from_file |= typed - {*target}
    in_edits = {match for edit in edits for match in edit.matches}
    present = ({*target} - deleted) | typed
    for at, match in reversed(list(enumerate(target))):
        if match.base and match.wanted and not match.found and match not in in_edits:
            staying = (m for m in section(target, at) if m not in from_file)
            if not any(m in present and m.is_entry for m in staying):
                present.remove(match)
    # What was typed keeps the heading over it, also one that is new or that the store has dropped.
    for at, match in enumerate(alignment.file):
        is_unlisted = match not in present and match not in in_edits
        if is_unlisted and any(m in from_file or m in typed for m in section(alignment.file, at)):
            present.add(match)
            from_file.add(match)
    from_store = {
        match
        for match in present - from_file
        if (match.moved_in_store and not into_base)
        or match.moved_in_file
        or not (match.base and match.found)
    }
    order = _ordered(alignment.file, target, present, from_file, from_store)
    return [Placed(match, match in typed or match.wanted is None) for match in order]


def _ordered(
    file: Sequence[Match],
    target: Sequence[Match],
    present: set[Match],
    from_file: set[Match],
    from_store: set[Match],
) -> list[Match]:
    """What neither side moved keeps its order. The rest follows what it follows on its own side."""
    followers: dict[Match | None, list[Match]] = defaultdict(list)
    sides = ((file, from_file, from_store), (target, from_store, from_file))
    for side, own, others in sides:
        previous, heading_left = None, False
        for match in (match for match in side if match in present):
            if match in own:
                followers[previous].append(match)
            if match.level:
                heading_left = match in others
            # Follow a piece that the other side moved only if its whole section went with it.
            if match not in others or heading_left:
                previous = match
    floating = from_file | from_store
    steady = [match for match in target if match in present and match not in floating]
    order: dict[Match | None, None] = {}
    # If each side put a piece after the other's, both come last rather than get lost.
    leftovers = (match for match in (*file, *target) if match in floating)
    for root in (None, *steady, *leftovers):
        lines: list[Match | None] = [root]
        headings: list[Match] = []
        while lines or headings:
            item = (lines or headings).pop()
            if item not in order:
                order[item] = None
                # Both sides' bullets come before a heading that either added after them.
                for follower in reversed(followers[item]):
                    (headings if follower.level else lines).append(follower)
    return [match for match in order if match]
