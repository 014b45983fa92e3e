"""Giving one entry a place: in a section, or in its folder's own instruction files."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.editing.sections import take_scope
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.neighbours import (
    first_insertion,
    heading_named,
    insertion_among,
    unused_title,
)
from curator_tui.instructions.render.wording import carried_heading, heading_line, lane_heading
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Standing
from curator_tui.model.strings import digest
from curator_tui.model.tree import Piece
from curator_tui.store.derived import with_values
from curator_tui.text.markdown.blocks import split_bullet


class Place(NamedTuple):
    """Where an entry is to go."""

    file: str
    heading: Piece | None
    """None for the end of the file."""


def find_place(editor: Editor, typed: str) -> Place:
    """Read FILE#SECTION, and refuse a place where Curator cannot write."""
    name, _, title = (part.strip() for part in typed.partition("#"))
    if not name:
        raise CuratorError("A place is FILE#SECTION, such as AGENTS.md#Testing.")
    outline = editor.outline_named(name)
    editor.writable(name)
    return Place(outline.name, editor.heading(outline.find(title)) if title else None)


def put_in(editor: Editor, entry: Entry, place: Place, after: str | None = None) -> None:
    """Below the section's last rule, or beside the entry `after`."""
    old = _take_out(editor, entry, but_in=place.file)
    old_file = editor.files_of(old)[0] if old else None
    _put(editor, entry, place.file, place.heading, old, after)
    take_scope(editor, entry.id, old_file, place.file)
    editor.change.about.append(entry.id)


def _take_out(editor: Editor, entry: Entry, but_in: str | None = None) -> Piece | None:
    """Take it out of its places. With `but_in`, one is left to be moved: that file's, if any."""
    pieces = [piece for piece in editor.pieces_of(entry.id) if piece.id in editor.plan.tree.pieces]
    pieces.sort(key=lambda piece: but_in not in editor.files_of(piece))
    for piece in pieces[bool(but_in) :]:
        editor.change_piece(piece, gone=True)
    return pieces[0] if pieces and but_in else None


def _put(
    editor: Editor,
    entry: Entry,
    name: str,
    heading: Piece | None,
    old: Piece | None,
    after: str | None = None,
) -> None:
    heading = heading or _own_heading(editor, entry, name)
    siblings = editor.tree.children(heading.id)
    if old is None or old.says:
        in_the_file = _staying(editor, entry, name)
        own = [piece for piece in in_the_file if piece.parent == heading.id and not piece.level]
        insertion = (
            insertion_among(own, heading.title, after) if own else first_insertion(in_the_file)
        )
        scoped = list(entry.paths) != paths_of(name, editor.outline(name).document)
        titles = " ".join(piece.title for piece in editor.tree.ancestry(heading.id))
        source = insertion.source(entry, scoped=scoped, heading=titles)
        # The id does not name the place, so two branches that place it differently place it once.
        piece = old or Piece(editor.tree.unused_id(entry.id), owner=entry.id)
        editor.put_after(
            insertion.below or editor.end_of(heading), piece, source=source, gap=insertion.gap
        )
        return
    # Text that was written by hand keeps its form, apart from its bullet.
    place = next((p for p in siblings if after and p.owner == after), editor.end_of(heading))
    above = [p for p in siblings if not (p.gone or p.level) and p.order <= place.order]
    bullet = split_bullet(above[-1].source)[0] if above else ""
    is_loose = len(above) > 1 and above[-2].is_bullet and bool(above[-1].gap)
    fits = bullet and len(split_bullet(old.source)[0]) == len(bullet)
    source = bullet + old.source[len(bullet) :] if fits else old.source
    editor.put_after(place, old, source=source, gap="\n" if is_loose else None)


def _staying(editor: Editor, entry: Entry, name: str) -> list[Piece]:
    """A file's pieces, without those that show an entry as shared until it is given its place."""
    plan = editor.plan
    planned = plan.merges[name].inputs.tree.pieces if name in plan.merges else {}
    passing = {
        key
        for key, piece in planned.items()
        if piece.owner and key not in plan.tree.pieces
        if Standing.place.of(plan.entries.get(piece.owner, entry))
    }
    pieces = (piece for block in editor.blocks_in(name) for piece in editor.tree.under(block.id))
    return [p for p in pieces if not (p.gone or p.owner == entry.id or p.id in passing)]


def _own_heading(editor: Editor, entry: Entry, name: str) -> Piece:
    """The heading that it had, or else its lane's, so that no other stands over it."""
    title = carried_heading(entry.headings, from_elsewhere=bool(entry.field("under")))
    title = title if title and not kind_of(title) else lane_heading(entry)
    pieces = [piece for block in editor.blocks_in(name) for piece in editor.tree.under(block.id)]
    if found := heading_named(title, pieces):
        return found
    source = heading_line(unused_title(title, editor.outline(name).document))
    block = editor.new_block({name: ()}, source)
    heading = Piece(digest(block.id, source), "heading", source=source, level=2)
    editor.put_after(Piece(parent=block.id, level=2), heading)
    return editor.tree.pieces[heading.id]


def folder_of(plan: Plan, globs: Sequence[str]) -> str | None:
    """The folder, with its slash, if the globs stand for all of one that exists and no more."""
    pattern = r"(?:\./)?([^*?\[{]+?)(?:/|/\*\*|/\*\*/\*)?"
    named = re.fullmatch(pattern, globs[0]) if len(globs) == 1 else None
    if not (named and plan.disk.is_project) or {"..", ".git", ""} & set(named[1].split("/")):
        return None
    return f"{named[1]}/" if plan.disk.path(named[1]).is_dir() else None


def folder_files(editor: Editor, folder: str) -> tuple[list[str], bool]:
    """The files in a folder through which each agent gets a text once.

    Also says whether an agent needs a new file there that imports the folder's AGENTS.md.
    """
    disk, common = editor.plan.disk, folder + COMMON_FILE
    files, is_forwarded = [], False
    for agent in editor.plan.agents:
        own = folder + agent.main_files[0]
        imports = disk.real_name(common) in disk.loaded_with(disk.real_name(own), agent)
        files.append(own if disk.path(own).exists() and not imports else common)
        is_forwarded |= own != common and not disk.path(own).exists()
    return list(dict.fromkeys(map(editor.writable, files))), is_forwarded


def put_in_folder(editor: Editor, entry: Entry, folder: str) -> None:
    files, is_forwarded = folder_files(editor, folder)
    old = _take_out(editor, entry, but_in=files[0])
    editor.set(entry.id, shared=False, paths=[f"{folder}**"])
    in_scope = with_values(entry, {"paths": [f"{folder}**"]})
    for name in files:
        heading = _own_heading(editor, in_scope, name)
        _put(editor, in_scope, name, heading, old if name == files[0] else None)
        if is_forwarded:
            editor.change_piece(editor.tree.ancestry(heading.id)[-1], forwarded=True)


def share_by_paths(editor: Editor, entry: Entry) -> None:
    """Take an adopted entry out of its files, so that each agent gets it in its form for paths."""
    kinds = [kind_of(name) for name in entry.files]
    readers = {kind.agent.name for kind in kinds if kind and kind.agent and kind.agent.rules}
    is_only_theirs = all(kind and kind.agent and kind.agent.rules for kind in kinds)
    _take_out(editor, entry)
    editor.set(entry.id, shared=True)
    if is_only_theirs and not (entry.shared or entry.providers):
        editor.set(entry.id, providers=sorted(readers))
