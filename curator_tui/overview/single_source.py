"""Making AGENTS.md the single source: each agent's file imports it, and drops what it repeats.

What only one agent's file says stays there. A repo with no AGENTS.md gets one, made of what its
agents' files have in common, or of the only such file.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from curator_tui.checks.loading_hints import agents_in_use, is_pointer, left_in_block
from curator_tui.checks.pairs import heading_terms
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.bootstrap.adopt import Adoption
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.file_access import OffLimitsError, RepoFiles
from curator_tui.instructions.outline import Outline
from curator_tui.model.strings import fingerprint
from curator_tui.model.tree import Piece
from curator_tui.overview.fixes import PlannedFix, adoption_of, planned, root_files
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import Block, blocks, heading_title, split_bullet, units
from curator_tui.text.markdown.document import MANAGED, OPAQUE
from curator_tui.text.prose import is_negative_heading
from curator_tui.text.similarity.measure import closest

_ALIKE = 0.8


class PlacedText(NamedTuple):
    """An entry's words at one place in a file."""

    file: str
    piece: Piece
    text: str
    heading: str
    lead_in: str = ""
    """For an item of a list within an entry, the line above that list."""

    @property
    def place(self) -> str:
        return f"{self.file} > {self.heading}" if self.heading else self.file

    @property
    def is_negated(self) -> bool:
        above = self.lead_in or self.heading
        return is_negative_heading(above) and not is_negative_heading(self.text)

    def items(self) -> dict[Block, "PlacedText"]:
        """If it is a lead-in with a bullet list, the items of that."""
        lines = self.text.split("\n")
        rest = blocks(lines)[1:] if lines[1:] else []
        if any(block.kind != "item" for block in rest):
            return {}
        return {
            item: self._replace(
                text=split_bullet("\n".join(lines[item.start : item.end]))[1], lead_in=lines[0]
            )
            for item in rest
        }

    def has_context_of(self, other: "PlacedText") -> bool:
        """False under "Always" and "Never", or under "Windows" and "Linux"."""
        own, theirs = (heading_terms(one.lead_in or one.heading) for one in (self, other))
        differ = bool(own and theirs) and own.isdisjoint(theirs)
        return self.is_negated == other.is_negated and not differ


class NearDuplicate(NamedTuple):
    """Two texts that say nearly the same, or the same under headings that differ."""

    common: PlacedText
    """The one in AGENTS.md."""
    own: PlacedText
    """The one in an agent's own file."""

    @property
    def key(self) -> str:
        return self.own.piece.id


Kept = Mapping[str, Literal["common", "own"]]
"""By a pair's key, whose words AGENTS.md is to have. Both sides of any other pair stay."""


class SingleSource(NamedTuple):
    """The plan, and the near-duplicates that it leaves in both files."""

    fix: PlannedFix
    near_duplicates: list[NearDuplicate]


def least_adoption(workspace: Workspace) -> Adoption:
    """Adopting only the files in which a single source would change something."""
    fix, pairs = plan_single_source(adoption_of(workspace), {})
    changed = [file.name for file in fix.plan.changes if not file.changes_only_markers]
    return adoption_of(workspace, [COMMON_FILE, *changed, *(pair.own.file for pair in pairs)])


def plan_single_source(adoption: Adoption, kept: Kept) -> SingleSource:
    """Fill AGENTS.md if need be, drop what the other files repeat, and have them import it."""
    editor, disk = Editor(adoption.plan), adoption.plan.disk
    if not isinstance(disk, RepoFiles):
        raise CuratorError(f"Only a repo has an {COMMON_FILE} that several agents read.")
    common = editor.writable(COMMON_FILE)
    loaded = dict.fromkeys(map(disk.real_name, root_files(disk.root)))
    own_files = [name for name in loaded if name != common and name in editor.plan.merges]
    for name in (common, *own_files):
        editor.require_settled(name)
    if not (disk.read(common) or own_files):
        raise CuratorError("There is no instruction file here to make a single source of.")
    _fill_common_file(editor, common, own_files)
    in_common = [*_texts(editor, common), *_unadopted(editor.outline(common))]
    own_texts = [list(_texts(editor, name)) for name in own_files]
    pairs = [pair for texts in own_texts for pair in _drop_repeats(editor, texts, in_common)]
    for pair in (pair for pair in pairs if pair.key in kept):
        _drop(editor, pair.own, pair.common, keep_its_words=kept[pair.key] == "own")
    # A target that nobody uses gets no file here. A render makes it, once there is a shared entry.
    in_use = agents_in_use(disk.root)
    for agent in (agent for agent in editor.plan.agents if agent in in_use):
        _import_common_file(editor, disk, agent, common)
    _warn_of_repeats_that_stay(editor, own_files, in_common)
    return SingleSource(
        planned(adoption, "arrange", editor), [p for p in pairs if p.key not in kept]
    )


def _texts(editor: Editor, name: str) -> Iterator[PlacedText]:
    """The entries in a file, as the edits so far leave it."""
    rendered = {p.id: p for pairs in editor.plan.pieces.values() for pair in pairs for p in pair}
    for block in editor.blocks_in(name):
        for piece, headings in editor.tree.with_headings(block):
            is_retired = "status" in editor.change.updated.get(piece.owner, ())
            is_entry = piece.id in rendered and piece.owner and not piece.level
            if is_entry and not (piece.gone or is_retired):
                yield PlacedText(name, piece, split_bullet(piece.source)[1], "".join(headings[-1:]))


def _unadopted(outline: Outline, only: str | None = None) -> Iterator[PlacedText]:
    """The text outside our markers, such as another tool's block. Its pieces are blank."""
    for kind, lines in outline.document.segments:
        heading = ""
        for unit in units(lines) if kind != MANAGED and only in (None, kind) else ():
            own = lines[unit.start : unit.end]
            heading = heading_title(own) if unit.level else heading
            if unit.kind == "entry":
                yield PlacedText(outline.name, Piece(), split_bullet("\n".join(own))[1], heading)


# Dropping what an agent would get twice


def _drop_repeats(
    editor: Editor, texts: Sequence[PlacedText], common: Sequence[PlacedText]
) -> list[NearDuplicate]:
    """Drop the plain repeats from an agent's file, and return those that need a person."""
    by_words: dict[str, list[PlacedText]] = defaultdict(list)
    for one in (part for whole in common for part in (whole, *whole.items().values())):
        by_words[fingerprint(one.text)].append(one)

    def match(own: PlacedText) -> PlacedText | None:
        return next(
            (one for one in by_words[fingerprint(own.text)] if one.has_context_of(own)), None
        )

    pairs, unpaired = [], {at: one.text for at, one in enumerate(common) if one.piece.owner}
    for own in texts:
        matches = {item: match(text) for item, text in own.items().items()}
        repeated = {item: same for item, same in matches.items() if same}
        if same := match(own):
            _drop(editor, own, same)
        elif repeated and len(repeated) == len(matches):
            _drop(editor, own, next(iter(repeated.values())))
        elif repeated:
            _drop_items(editor, own, list(repeated))
        elif (at := closest(own.text, unpaired, _ALIKE)) is not None:
            del unpaired[at]
            pairs.append(NearDuplicate(common[at], own))
    return pairs


def _warn_of_repeats_that_stay(
    editor: Editor, own_files: Sequence[str], common: Sequence[PlacedText]
) -> None:
    """A tool such as beads writes its block into every file, where the import then repeats it."""
    said = {fingerprint(one.text) for one in common}
    for name in own_files:
        foreign = _unadopted(editor.outline(name), only=OPAQUE)
        if any(fingerprint(one.text) in said for one in foreign):
            editor.change.warnings.append(
                f"Passages of {COMMON_FILE} will arrive twice. {left_in_block(name)}"
            )


def _drop_items(editor: Editor, own: PlacedText, items: Sequence[Block]) -> None:
    """Shorten a list, unless that would change it in another file too."""
    entry = editor.plan.entries[own.piece.owner]
    if len(editor.pieces_of(entry.id)) == 1 and entry.text == own.text:
        gone = {line for item in items for line in range(item.start, item.end)}
        kept = (line for at, line in enumerate(own.text.split("\n")) if at not in gone)
        editor.set(entry.id, text=re.sub(r"\n{3,}(?=[-*+] )", "\n\n", "\n".join(kept)).strip())
        editor.change.about.append(entry.id)


def _drop(
    editor: Editor, own: PlacedText, common: PlacedText, *, keep_its_words: bool = False
) -> None:
    """Take a text out of an agent's file, in favour of its match in AGENTS.md."""
    if own.piece.id not in editor.plan.tree.pieces and own.piece.owner == common.piece.owner:
        return  # It is a shared entry, which no render puts in a file that imports it.
    editor.change.about.append(own.piece.owner)
    if not common.piece.owner and len(editor.pieces_of(own.piece.owner)) == 1:
        editor.set(own.piece.owner, status="deprecated", status_why=f"{COMMON_FILE} says it.")
        return
    editor.change_piece(own.piece, gone=True)
    old, new = own.piece.owner, common.piece.owner
    if keep_its_words:
        old, new = new, old
    if keep_its_words and old != new:
        editor.change_piece(common.piece, owner=new, source=own.piece.source)
    if old != new and (keep_its_words or not editor.pieces_of(old)):
        editor.set(old, status="superseded", superseded_by=new)
        if editor.plan.entries[old].shared:
            editor.set(new, shared=True)
        if not editor.plan.entries[new].supersedes:
            editor.set(new, supersedes=old)


def _import_common_file(editor: Editor, disk: RepoFiles, agent: Agent, common: str) -> None:
    """Put `@AGENTS.md` at the top of an agent's file, unless the agent gets AGENTS.md anyway."""
    text = {disk.path(common): disk.read(common) or b"\n"}
    view = loads(agent, disk.root, planned=text, host=False)
    if any(disk.real_name(file.path) == common for file in view.files) or not agent.import_depth:
        return
    try:
        name = editor.writable(disk.main_file(agent))
    except OffLimitsError as error:
        editor.change.warnings.append(str(error))
        return
    line = disk.import_line(name)
    if name in editor.plan.merges and editor.plan.merges[name].inputs.content.import_line:
        return
    stored = (block for block in editor.blocks_in(name) if block.id in editor.plan.tree.pieces)
    block = next(stored, None) or editor.new_block({name: ()}, line)
    piece = Piece(editor.tree.unused_id("single source", name), "fixed", source=line)
    editor.put_after(Piece(parent=block.id), piece)


# Making AGENTS.md


def _fill_common_file(editor: Editor, common: str, own_files: Sequence[str]) -> None:
    """If AGENTS.md is missing or only points to an agent's file, move that file's text into it."""
    disk = editor.plan.disk
    agents = {disk.real_name(n): a for a in AGENTS.values() for n in a.main_files}
    mains = [name for name in own_files if name in agents] or list(own_files[:1])
    text = "\n".join(disk.document(common).lines).strip()
    source = next((name for name in mains if not text or is_pointer(text, name)), None)
    if source is None:
        return
    for pointer in list(_texts(editor, common)):
        if PurePosixPath(source).name in pointer.text:
            why = f"{COMMON_FILE} became the single source."
            editor.set(pointer.piece.owner, status="deprecated", status_why=why)
    texts = list(_texts(editor, source))
    others = {fingerprint(o.text) for name in mains if name != source for o in _texts(editor, name)}
    if others:
        staying = {one.piece.id for one in texts if fingerprint(one.text) not in others}
    else:
        staying = {one.piece.id for one in texts if _names_its_agent(one)}
    if len(staying) == len(texts):
        raise CuratorError(
            f"There is no text for all agents in {' and '.join(mains)}."
            f" Write an {COMMON_FILE} with what they should share."
        )
    for block in editor.blocks_in(source):
        _move_block(editor, block, common, staying)
    editor.change.about += [one.piece.owner for one in texts if one.piece.id not in staying]


def _names_its_agent(one: PlacedText) -> bool:
    name = kind.tool.split()[0] if (kind := kind_of(one.file)) else one.file
    return bool(re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w/-])", one.text))


def _move_block(editor: Editor, block: Piece, common: str, staying: set[str]) -> None:
    """Move a block's sections to AGENTS.md. What stays gets a copy of its headings."""
    if block.id not in editor.plan.tree.pieces:
        return  # It holds only shared entries, which go to AGENTS.md by themselves.
    tree, copies = editor.tree, {block.id: block.id}
    top, pieces = list(tree.children(block.id)), list(tree.under(block.id))
    for piece in pieces:
        if piece.id in staying or (piece.kind == "fixed" and piece.source.startswith("@")):
            for above in reversed(tree.ancestry(piece.parent)[:-1]):
                if above.id not in copies:
                    copies[above.id] = tree.unused_id("staying", above.id)
                    copy = above._replace(id=copies[above.id], parent=copies[above.parent])
                    editor.add(copy._replace(kind="heading", owner="", collects=""))
            editor.change_piece(piece, parent=copies[piece.parent])
            top = [other for other in top if other.id != piece.id]
    target = editor.new_block({common: ()}, block.id)
    for piece in top:
        editor.change_piece(piece, parent=target.id)
        if piece.level and not piece.owner and kind_of(piece.title):
            editor.change_piece(piece, source=piece.source.replace(piece.title, COMMON_FILE))
