"""Moving and renaming whole sections. Each is an edit to the heading's piece, and little else."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.editing.editor import Editor, closers
from curator_tui.instructions.outline import Section
from curator_tui.model.globs import are_the_same
from curator_tui.model.strings import one_line
from curator_tui.model.tree import Piece, nest
from curator_tui.text.markdown.links import definitions, is_definition
from curator_tui.text.prose import without_code


def owners(pieces: Iterable[Piece]) -> list[str]:
    return list(dict.fromkeys(piece.owner for piece in pieces if piece.owner))


def shift(editor: Editor, section: Section, step: int) -> None:
    """Change places with the section before (-1) or after (1), at the same level."""
    outline = editor.outline(section.file)
    neighbour = outline.neighbour(section, step)
    own, other = editor.items(section), editor.items(neighbour)
    ids = {piece.id for piece in (*own, *other)}
    if not any(ids <= {one.piece.id for one in pair} for pair in outline.pieces):
        raise CuratorError("Text outside Curator's markers is in the way. Move it in your editor.")
    for pieces in (own, other):
        _gather(editor, pieces)
    # The dividers between the two stay where they are in the file.
    for pieces, ending in ((own, _ending(other)), (other, _ending(own))):
        last = next(piece for piece in reversed(pieces) if piece.level)
        editor.put_after(editor.end_of(last, before_closers=False), *ending)
    place = other[0]
    if step < 0:
        earlier = (
            p for p in editor.tree.children(place.parent) if p.level and p.order < place.order
        )
        place = place._replace(order=max((piece.order for piece in earlier), default=""))
    editor.put_after(place, own[0], gap=None)
    editor.change.about += owners(own)


def rename(editor: Editor, section: Section, title: str) -> None:
    if not (title := one_line(title, 500).lstrip("# ")):
        raise CuratorError("The heading is empty. Type its new name.")
    heading, *rest = editor.items(section)
    source = f"{'#' * section.level} {title}"
    editor.change_piece(heading, source=source)
    if heading.owner:
        editor.set(heading.owner, text=source)
    for piece in (piece for piece in rest if heading.title in piece.above):
        above = [title if old == heading.title else old for old in piece.above]
        editor.change_piece(piece, above=above)
    editor.change.about += owners([heading, *rest])


def move_to_file(editor: Editor, section: Section, name: str) -> None:
    """Put it at the end of another file. Its entries then have that file's scope."""
    target = editor.writable(name)
    if target == section.file:
        raise CuratorError(f"“{section.title}” is in {target} already.")
    editor.change.about += owners(editor.items(section))
    for entry_id in move_out(editor, section, {target: ()}):
        take_scope(editor, entry_id, section.file, target)


def move_out(
    editor: Editor,
    section: Section,
    files: Mapping[str, Sequence[str]],
    leaving: Sequence[Piece] = (),
    *,
    forwarded: bool = False,
) -> list[str]:
    """Move a section to the end of these files, and return its entries, retired ones too.

    `leaving` is a heading with its text, to stand where the section did.
    """
    pieces = editor.items(section)
    _gather(editor, pieces)
    heading, ending = editor.tree.pieces[pieces[0].id], _ending(pieces)
    staying = [*leaving[1:], *_share_definitions(editor, section, pieces, ending)]
    if leaving:
        editor.put_after(heading, leaving[0])
    _leave_behind(editor, heading, leaving[0] if leaving else None, staying)
    first = next(iter(files))
    levels = [s.level for s in editor.outline(first).sections if s.level]
    # It must not fall under the file's last section.
    top = max(min(levels), 2) if levels.count(1) == 1 else min(levels, default=heading.level)
    for piece in pieces if (rise := heading.level - top) > 0 else ():
        if piece.level and not piece.owner:
            raised = piece.at_level(piece.level - rise)
            editor.change_piece(piece, level=raised.level, source=raised.source)
    block = editor.new_block(files, heading.id, forwarded=forwarded)
    editor.put_after(Piece(parent=block.id, level=1), heading, gap=None, collects="")
    moved = owners([heading, *editor.tree.under(heading.id)])
    return [key for key in moved if key in editor.plan.entries]


def _gather(editor: Editor, pieces: Sequence[Piece]) -> None:
    """Make all that reads as a part of the section hang from its heading, and be stored there."""
    for piece, at in zip(pieces, nest(piece.level for piece in pieces), strict=True):
        if at is not None and editor.tree.pieces[piece.parent].kind == "block":
            end = editor.end_of(pieces[at], level=piece.level, before_closers=False)
            editor.put_after(end, piece)
        elif piece.id not in editor.plan.tree.pieces:
            editor.change_piece(piece)


def _ending(pieces: Sequence[Piece]) -> list[Piece]:
    """The last lines of a section that belong to what is around it, and so do not move with it."""
    ending = closers(pieces)
    text = without_code("\n".join(piece.source for piece in pieces[: len(pieces) - len(ending)]))
    kept = 0
    for count, piece in enumerate(ending, start=1):
        tags = re.findall(r"</([\w-]+)>", piece.source)
        if any(len(re.findall(rf"<{tag}\b", text)) > text.count(f"</{tag}>") for tag in tags):
            kept = count
        text += piece.source
    return ending[kept:]


def _share_definitions(
    editor: Editor, section: Section, pieces: Sequence[Piece], ending: Sequence[Piece]
) -> list[Piece]:
    """Give the section the link definitions that it uses. Returns all that it leaves behind."""
    outline = editor.outline(section.file)
    inside = outline.text(section)
    outside = "\n".join([*outline.lines[: section.line - 1], *outline.lines[section.end - 1 :]])
    known = definitions(outline.lines)

    def used_in(text: str, lines: Iterable[str]) -> list[str]:
        prose = without_code(text).casefold()
        return [x for x in lines if re.search(rf"\[{re.escape(known[x])}\](?!:)", prose)]

    def copy(lines: Sequence[str], purpose: str) -> Piece:
        piece_id = editor.tree.unused_id(purpose, pieces[0].id, *lines)
        return Piece(piece_id, "fixed", source="\n".join(lines))

    moving = [line for piece in pieces if piece not in ending for line in piece.source.split("\n")]
    if lacking := used_in(inside, (line for line in known if line not in moving)):
        last = next(piece for piece in reversed(pieces) if piece.level)
        editor.put_after(editor.end_of(last, before_closers=False), copy(lacking, "taken"))
    unused = set(lacking).difference(used_in(outside, lacking))
    for piece in (one.piece for pair in outline.pieces for one in pair if unused):
        rest = [line for line in piece.source.split("\n") if line not in unused]
        if is_definition(piece.source) and (source := "\n".join(rest)) != piece.source:
            editor.change_piece(piece, **({"source": source} if rest else {"gone": True}))
    needed = used_in(outside, (line for line in known if line in moving))
    return [*([copy(needed, "left")] if needed else []), *ending]


def _leave_behind(
    editor: Editor, heading: Piece, stub: Piece | None, pieces: Sequence[Piece]
) -> None:
    """Put these where the section was: under its stub, or else at the end of what is above it."""
    above = stub or editor.tree.pieces[heading.parent]
    earlier = takewhile(lambda piece: piece.id != heading.id, editor.tree.under(above.id))
    headings = [piece for piece in earlier if piece.level and not piece.gone]
    if not stub:
        # Two dividers would follow each other.
        for piece in (piece for piece in pieces if piece.kind == "divider"):
            editor.change_piece(piece, gone=True)
    editor.put_after(editor.end_of([above, *headings][-1], before_closers=False), *pieces)


def take_scope(editor: Editor, entry_id: str, old_file: str | None, new_file: str) -> None:
    """An entry that is put in a file for some paths, or for reading on request, is only there."""
    plan, entry = editor.plan, editor.plan.entries[entry_id]
    if not plan.disk.is_project:
        return
    old, new = (paths_of(n, editor.outline(n).document) if n else [] for n in (old_file, new_file))
    if kind_of(new_file) and (new or are_the_same(entry.paths, old)):
        editor.set(entry_id, paths=new)
    mains = (plan.disk.real_name(plan.disk.main_file(agent) or "") for agent in plan.agents)
    if new_file not in mains:
        editor.set(entry_id, shared=False)
