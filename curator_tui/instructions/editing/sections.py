"""Moving and renaming whole sections."""

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing.editor import Editor, Item
from curator_tui.instructions.outline import Section
from curator_tui.model.positions import SHARED_BLOCK
from curator_tui.model.strings import one_line
from curator_tui.text.markdown.blocks import heading_title


def owners(items: list[Item]) -> list[str]:
    return [item.piece.owner for item in items if item.piece.owner]


def shift(editor: Editor, section: Section, step: int) -> None:
    """Change places with the section before (-1) or after (1), at the same level."""
    siblings = [
        other
        for other in editor.outline(section.file).sections
        if other.level == section.level and other.headings[:-1] == section.headings[:-1]
    ]
    at = siblings.index(section) + step
    if not 0 <= at < len(siblings):
        raise CuratorError(
            f"“{section.title}” is the {'last' if step > 0 else 'first'} at its level."
        )
    upper, lower = sorted((section, siblings[at]), key=lambda one: one.line)
    (pair, start), above, below = editor.heading(upper), editor.items(upper), editor.items(lower)
    if below[-1] not in pair:
        raise CuratorError("Text outside Curator's markers is in the way. Move it in your editor.")
    between = pair[start + len(above) : pair.index(below[0])]
    pair[start : pair.index(below[-1]) + 1] = [*below, *between, *above]
    editor.change.about += owners(above if section == upper else below)


def rename(editor: Editor, section: Section, title: str) -> None:
    title = one_line(title, 500).lstrip("# ")
    if not title:
        raise CuratorError("The heading is empty. Type its new name.")
    items = editor.items(section)
    heading = items[0]
    if heading.piece.owner:
        editor.set(heading.piece.owner, text=f"{'#' * section.level} {title}")
    heading.piece = heading.piece._replace(source=f"{'#' * section.level} {title}")
    editor.change.about += owners(items)


def move_to_file(editor: Editor, section: Section, name: str) -> None:
    """Put it at the end of another file. Its entries then have that file's scope."""
    target = editor.writable(name)
    if target == section.file:
        raise CuratorError(f"“{section.title}” is in {target} already.")
    items = editor.items(section)
    editor.remove(section.file, items)
    append(editor, target, items)
    for entry_id in owners(items):
        adopt_scope(editor, entry_id, section.file, target)
    editor.change.about += owners(items)


def append(editor: Editor, name: str, items: list[Item]) -> None:
    """Add a section to a file, at a level where it does not fall under the file's last one."""
    pairs = editor.edit(name)
    present = {item.piece.owner for pair in pairs for item in pair if item.piece.owner}
    present -= {item.piece.owner for item in pairs[-1] if item.piece.block == SHARED_BLOCK}
    pairs[-1][:] = [
        item
        for item in pairs[-1]
        if item.piece.owner not in owners(items) or item.piece.owner in present
    ]
    levels = [s.level for s in editor.outline(name).sections if s.level]
    top = max(min(levels), 2) if levels.count(1) == 1 else min(levels, default=6)
    rise = max(items[0].piece.level - top, 0) if levels else 0
    copies = [item.copy() for item in items if item.piece.owner not in present]
    for copy in (copy for copy in copies if copy.piece.level and rise and not copy.piece.owner):
        level, title = copy.piece.level - rise, heading_title(copy.piece.source.split("\n"))
        copy.piece = copy.piece._replace(level=level, source=f"{'#' * level} {title}")
    # The shared entries stay last, where a render puts them.
    end = next(
        (
            at
            for at, item in enumerate(pairs[-1])
            if item.line and item.piece.block == SHARED_BLOCK and item.piece.level
        ),
        len(pairs[-1]),
    )
    pairs[-1][end:end] = copies


def adopt_scope(editor: Editor, entry_id: str, old_file: str | None, new_file: str) -> None:
    """An entry that is put in a file for some paths, or for reading on request, is only there."""
    plan, entry = editor.plan, editor.plan.entries[entry_id]
    if not plan.disk.is_project:
        return
    old, new = (paths_of(n, editor.outline(n).document) if n else [] for n in (old_file, new_file))
    if kind_of(new_file) and (new or list(entry.paths) == old):
        editor.set(entry_id, paths=new)
    mains = (plan.disk.real_name(plan.disk.main_file(agent) or "") for agent in plan.agents)
    if new_file not in mains:
        editor.set(entry_id, shared=False)
