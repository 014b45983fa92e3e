"""Giving one entry a place: in a section, or in its folder's own instruction files."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing.editor import Editor, Item, is_closing
from curator_tui.instructions.editing.sections import adopt_scope, append
from curator_tui.instructions.outline import Section, outline_of
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.compose import lane_heading
from curator_tui.instructions.render.wording import heading_line, wording
from curator_tui.model.entry import Entry
from curator_tui.model.positions import Piece
from curator_tui.store.derived import with_values
from curator_tui.text.markdown.blocks import is_bullet, split_bullet


class Place(NamedTuple):
    file: str
    section: Section | None
    """None for the end of the file."""


def find_place(editor: Editor, typed: str) -> Place:
    """Read FILE#SECTION, and refuse a place where Curator cannot write."""
    name, _, heading = typed.partition("#")
    if not name.strip():
        raise CuratorError("A place is FILE#SECTION, such as AGENTS.md#Testing.")
    outline = outline_of(editor.plan, name.strip())
    editor.writable(name.strip())
    section = editor.outline(outline.name).find(heading.strip()) if heading.strip() else None
    if section:
        editor.heading(section)
    return Place(outline.name, section)


def put_in(editor: Editor, entry: Entry, place: Place, after: str | None = None) -> None:
    """At the end of the section's own text, or directly below the entry `after`."""
    old = _take_out(editor, entry, [place.file])
    if place.section is None:
        _append(editor, entry, place.file, old)
    else:
        pair, start = editor.heading(place.section)
        end = next((at for at in range(start + 1, len(pair)) if pair[at].piece.level), len(pair))
        while is_closing(pair[end - 1].piece):
            end -= 1
        end = next(
            (at + 1 for at in range(start, end) if after and pair[at].piece.owner == after), end
        )
        pair.insert(end, _item(editor, entry, place.file, old, pair[start:end], place.section.path))
    adopt_scope(editor, entry.id, old.origin if old else None, place.file)
    editor.change.about.append(entry.id)


def _take_out(editor: Editor, entry: Entry, files: Sequence[str]) -> Item | None:
    """Remove it from these files and from its positions. Returns what it was in the first."""
    merges = editor.plan.merges.items()
    holding = [
        name
        for name, merge in merges
        if any(s.piece.owner == entry.id for s in merge.content.slots)
    ]
    first = None
    for name in dict.fromkeys([*holding, *files]):
        items = [
            item for pair in editor.read(name) for item in pair if item.piece.owner == entry.id
        ]
        editor.remove(name, items)
        first = first or (items[0] if items and name in holding else None)
    return first


def _item(
    editor: Editor, entry: Entry, name: str, old: Item | None, above: Sequence[Item], heading: str
) -> Item:
    last = above[-1].piece if above else Piece("")
    bullet = split_bullet(last.source)[0] if is_bullet(last) else "- "
    is_loose = len(above) > 1 and is_bullet(above[-2].piece) and bool(last.gap)
    gap = "\n" if is_loose or not is_bullet(last) else ""
    if old:
        old_bullet = split_bullet(old.piece.source)[0]
        source = old.piece.source
        if is_bullet(last) and len(old_bullet) == len(bullet):
            source = bullet + source[len(bullet) :]
        return Item(Piece(source, gap=gap, owner=entry.id), old.origin)
    scoped = list(entry.paths) != paths_of(name, editor.outline(name).document)
    return Item(
        Piece(wording(entry, bullet, scoped=scoped, heading=heading), gap=gap, owner=entry.id), name
    )


def _append(editor: Editor, entry: Entry, name: str, old: Item | None) -> None:
    """Under the heading that it had, or else its lane's, so that no other stands over it."""
    title = (
        entry.headings[-1]
        if entry.headings and not kind_of(entry.headings[-1])
        else lane_heading(entry)
    )
    heading = Piece(heading_line(title), "heading", 2)
    for pair in editor.edit(name):
        for start in (at for at, item in enumerate(pair) if item.piece.source == heading.source):
            end = next(
                (at for at in range(start + 1, len(pair)) if pair[at].piece.level), len(pair)
            )
            pair.insert(end, _item(editor, entry, name, old, pair[start:end], title))
            return
    append(editor, name, [Item(heading, name), _item(editor, entry, name, old, [], title)])


def folder_of(plan: Plan, globs: Sequence[str]) -> str | None:
    """The folder, with its slash, if the globs stand for all of one that exists and no more."""
    named = (
        re.fullmatch(r"(?:\./)?([^*?\[{]+?)(?:/|/\*\*|/\*\*/\*)?", globs[0])
        if len(globs) == 1
        else None
    )
    if not (named and plan.disk.is_project) or {"..", ".git", ""} & set(named[1].split("/")):
        return None
    return f"{named[1]}/" if plan.disk.path(named[1]).is_dir() else None


def folder_files(editor: Editor, folder: str) -> list[str]:
    """The files in a folder through which each agent gets a text once."""
    disk, common, files = editor.plan.disk, folder + COMMON_FILE, list[str]()
    for agent in editor.plan.agents:
        own = folder + agent.main_files[0]
        imports = agent.import_depth and disk.real_name(common) in disk.loaded_with(
            disk.real_name(own), 4
        )
        files.append(own if disk.path(own).exists() and not imports else common)
        if not disk.path(own).exists() and own != common:
            editor.forwarded.add(disk.real_name(common))
    return list(dict.fromkeys(map(editor.writable, files)))


def put_in_folder(editor: Editor, entry: Entry, folder: str) -> None:
    files = folder_files(editor, folder)
    old = _take_out(editor, entry, files)
    editor.set(entry.id, shared=False, paths=[f"{folder}**"])
    in_scope = with_values(entry, {"paths": [f"{folder}**"]})
    for name in files:
        _append(editor, in_scope, name, old)


def share_by_paths(editor: Editor, entry: Entry) -> None:
    """Take an adopted entry out of its files, so that each agent gets it in its form for paths."""
    kinds = [kind_of(name) for name in entry.files]
    readers = {kind.agent.name for kind in kinds if kind and kind.agent and kind.agent.rules}
    is_only_theirs = all(kind and kind.agent and kind.agent.rules for kind in kinds)
    _take_out(editor, entry, [])
    editor.set(entry.id, shared=True)
    if is_only_theirs and not (entry.shared or entry.providers):
        editor.set(entry.id, providers=sorted(readers))
