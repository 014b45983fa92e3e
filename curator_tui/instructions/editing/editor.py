"""A working copy of the tree of sections, and the change to the store that makes it so."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.outline import Outline, Section, outline_of
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.layout import LAST_BLOCK_ORDER, rendered_pieces
from curator_tui.instructions.render.planner import Planner
from curator_tui.instructions.render.wording import is_verbatim, wording_digest
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.strings import digest, plural
from curator_tui.model.tree import Fields, Piece, Tree, TreeEdit, as_json, orders_between
from curator_tui.store.derived import previewed, with_values
from curator_tui.text.markdown.document import MANAGED
from curator_tui.text.markdown.links import Target, anchors, is_definition, relinked


@dataclass
class Rearrangement:
    """What to write to the store."""

    plan: Plan
    """What it was worked out from."""
    updated: dict[str, Values] = field(default_factory=dict)
    created: dict[str, Values] = field(default_factory=dict)
    tree: TreeEdit = field(default_factory=TreeEdit)
    about: list[str] = field(default_factory=list)
    """The ids of the entries that the person acted on."""
    warnings: list[str] = field(default_factory=list)

    def entries(self) -> dict[str, Entry]:
        """Those that it changes, as they will be."""
        scope, known = self.plan.store.scope, self.plan.entries
        new = {key: previewed(key, values, "~", scope) for key, values in self.created.items()}
        return new | {key: with_values(known[key], v) for key, v in self.updated.items()}

    def preview(self) -> Plan:
        """The render that would follow it."""
        store = self.plan.store
        return Planner(
            store, self.plan.disk, targets(store.config), self.entries(), self.tree
        ).plan()


class Editor:
    """Collects edits to the tree and to entries. Its pieces are as a render shows them."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.change = plan, Rearrangement(plan)
        rendered = (p for merge in plan.merges.values() for p in merge.inputs.tree.pieces.values())
        self.tree = Tree([*plan.tree.pieces.values(), *rendered])
        self._outlines: dict[str, Outline] = {}
        self._edits: dict[str, Fields] = defaultdict(dict)
        self._left: dict[str, str] = {}
        """By piece that was moved, the file that its links were written for."""
        self._by_owner: dict[str, list[str]] = defaultdict(list)
        for piece in self.tree.pieces.values():
            self._by_owner[piece.owner].append(piece.id)

    # Looking

    def outline(self, name: str) -> Outline:
        if name not in self._outlines:
            self._outlines[name] = Outline(self.plan, name)
        return self._outlines[name]

    def outline_named(self, typed: str) -> Outline:
        """For a name that a person gave, which has to be one of the instruction files."""
        if typed not in self._outlines:
            self._outlines[typed] = outline_of(self.plan, typed)
        return self._outlines[typed]

    def writable(self, name: str) -> str:
        """The real name of a file that may be given text."""
        real = self.plan.disk.check(name)
        if real in self.plan.store.settings.ejected:
            raise CuratorError(f"{real} was ejected. `curator bootstrap {real}` takes it up again.")
        return real

    def require_settled(self, name: str) -> None:
        if waiting := self.plan.waiting(name):
            raise CuratorError(
                f"{name} has {plural(len(waiting), 'hand edit')} waiting. Decide on that first."
            )

    def heading(self, section: Section) -> Piece:
        located = (one for pair in self.outline(section.file).pieces for one in pair)
        found = next((one.piece for one in located if one.line == section.line), None)
        if found is None or not found.level:
            raise CuratorError(
                f"The heading “{section.title}” is outside Curator's markers."
                f" `curator bootstrap {section.file}` adopts it."
            )
        if found.id not in self.tree.pieces:
            self.require_settled(section.file)
        return self.tree.pieces[found.id]

    def items(self, section: Section) -> list[Piece]:
        """A section's heading and all that is rendered under it. It must be free to be changed."""
        self.require_settled(section.file)
        self.heading(section)
        located = (one for pair in self.outline(section.file).pieces for one in pair)
        return [self.tree.pieces[one.piece.id] for one in located if section.holds(one.line)]

    def pieces_of(self, entry_id: str) -> list[Piece]:
        """Wherever an entry is rendered. An eject leaves its pieces in a block with no file."""
        pieces = (self.tree.pieces[key] for key in self._by_owner[entry_id])
        return [piece for piece in pieces if not piece.gone and self.files_of(piece)]

    def files_of(self, piece: Piece) -> list[str]:
        return [self.plan.disk.real_name(name) for name in self.tree.ancestry(piece.id)[-1].files]

    def blocks_in(self, name: str) -> list[Piece]:
        return [block for block in self.tree.blocks if name in self.files_of(block)]

    # Changing

    def add(self, piece: Piece) -> Piece:
        self.tree.put(piece)
        self._by_owner[piece.owner].append(piece.id)
        self._edits[piece.id] |= {}
        return piece

    def change_piece(self, piece: Piece, **fields: Any) -> Piece:
        piece = self.tree.pieces[piece.id]
        if fields.get("parent", piece.parent) != piece.parent:
            old_file = self.files_of(piece)[0]
            for moved in (piece, *self.tree.under(piece.id)):
                self._left.setdefault(moved.id, old_file)
        before = as_json(piece._asdict())
        self._edits[piece.id] |= {
            name: value for name, value in as_json(fields).items() if value != before[name]
        }
        self.tree.put(piece := piece._replace(**fields))
        return piece

    def put_after(self, place: Piece, *pieces: Piece, **fields: Any) -> None:
        """Make these the siblings that follow `place`. If that has no order, they come first."""
        orders = self.tree.orders_after(place, [piece.id for piece in pieces])
        for piece, order in zip(pieces, orders, strict=True):
            at = {"parent": place.parent, "order": order, "above": place.above, **fields}
            if piece.id in self.tree.pieces:
                self.change_piece(piece, **at)
            else:
                self.add(piece._replace(**at))

    def end_of(self, parent: Piece, *, level: int = 0, before_closers: bool = True) -> Piece:
        """The place for a last piece of text, or with `level` a last subsection."""
        siblings = [p for p in self.tree.children(parent.id) if bool(p.level) == bool(level)]
        del siblings[len(siblings) - len(closers(siblings) if before_closers else ()) :]
        return siblings[-1] if siblings else Piece(parent=parent.id, level=level)

    def new_block(self, files: Mapping[str, Sequence[str]], seed: str, **fields: Any) -> Piece:
        """A block after the others of these files, but before their shared entries."""
        orders = (block.order for name in files for block in self.blocks_in(name))
        block_id = self.tree.unused_id("block", seed, *files)
        last = max((order for order in orders if order < LAST_BLOCK_ORDER), default="")
        (order,) = orders_between(last, LAST_BLOCK_ORDER, [block_id])
        return self.add(Piece(block_id, "block", order=order, files=dict(files), **fields))

    def set(self, entry_id: str, **values: object) -> None:
        change = self.change
        (change.created.get(entry_id) or change.updated.setdefault(entry_id, {})).update(values)

    def create(self, values: Values, *seed: str) -> str:
        """Its id follows from `seed`, so that two branches that do the same make one entry."""
        entry_id = digest(*seed)
        while entry_id in self.change.created or self.plan.store.get(entry_id):
            entry_id = digest(entry_id)
        self.change.created[entry_id] = {"lane": "rule", "status": "active", **values}
        return entry_id

    def finish(self, *, relink: bool = True, pending: Mapping[str, Entry] = {}) -> Rearrangement:
        """`pending` has entries that the plan does not know, or that have changed since."""
        if relink:
            self._relink()
        entries = self.plan.entries | dict(pending) | self.change.entries()
        stored, created, changed = self.plan.tree.pieces, dict[str, Fields](), dict[str, Fields]()
        for piece_id, fields in self._edits.items():
            piece, old = self.tree.pieces[piece_id], stored.get(piece_id)
            if piece.owner and (old is None or old.owner != piece.owner or "source" in fields):
                entry = entries[piece.owner]
                digested = "" if is_verbatim(entry, piece.source) else wording_digest(entry)
                fields = fields | {"owner": piece.owner, "source": piece.source, "says": digested}
                piece = piece._replace(
                    says=digested, gone=fields.get("gone", bool(old and old.gone))
                )
            if old and old.owner != piece.owner:
                # The predecessor keeps its own place, in case its successor is undone.
                piece = piece._replace(id=self.tree.unused_id(piece.owner, old.id), replaces=old.id)
            if piece.id in stored:
                changed |= {piece.id: fields} if fields else {}
            elif not piece.gone or piece.replaces or piece.level:
                created[piece.id] = piece.fields()
            # What it hangs from is repeated, as a cherry-pick or format 1 may not supply that.
            for above in self.tree.ancestry(piece.id if piece.level else piece.parent):
                created.setdefault(above.id, stored.get(above.id, above).fields())
        self.change.tree = TreeEdit(create=created, set=changed) if created or changed else {}
        return self.change

    def _relink(self) -> None:
        """Rewrite links in the text that moved, and those that lead to its headings."""
        moved = self._moved_anchors()

        def follow(name: str, target: Target) -> Target:
            key = (self.plan.disk.real_name(target[0]), target[1]) if target[1] else None
            return next(
                (c for c in moved.get(key, ()) if c[0] == name), moved.get(key, [target])[0]
            )

        reworded: set[str] = set()
        for piece in list(self.tree.pieces.values()):
            if not (piece.id in self._left or (moved and "#" in piece.source and not piece.level)):
                continue
            name = next(iter(self.files_of(piece)), "")
            rewrite = partial(
                relinked,
                old_file=self._left.get(piece.id, name),
                new_file=name,
                follow=partial(follow, name),
            )
            if name and (source := rewrite(piece.source)) != piece.source:
                self.change_piece(piece, source=source)
                if (entry := self.plan.entries.get(piece.owner)) and entry.id not in reworded:
                    reworded.add(entry.id)
                    self.set(entry.id, text=rewrite(entry.text))
        # Copies of a reworded entry in other files must go on reading as they did.
        for piece in (piece for key in reworded for piece in self.pieces_of(key)):
            if piece.id in self.plan.tree.pieces:
                self._edits[piece.id]["source"] = piece.source
        self.change.warnings += _dead_links(self.plan.disk, moved)

    def _moved_anchors(self) -> dict[Target | None, list[Target]]:
        """By what a link to a heading said before, what it has to say now."""
        touched = (self.tree.pieces[key] for key in self._edits)
        names = {name for piece in touched if piece.level for name in self.files_of(piece)}
        before: dict[str, Target] = {}
        for name in sorted((names | set(self._left.values())) & self.plan.pieces.keys()):
            headings = [piece for pair in self.plan.pieces[name] for piece in pair if piece.level]
            before |= {key: (name, anchor) for key, anchor in _anchors_of(headings)}
        moved: dict[Target | None, list[Target]] = defaultdict(list)
        for name in sorted(names):
            pieces = (
                piece for b in self.blocks_in(name) for piece in rendered_pieces(self.tree, b.id)
            )
            for key, anchor in _anchors_of([piece for piece in pieces if piece.level]):
                if key in before and before[key] != (name, anchor):
                    moved[before[key]].append((name, anchor))
        return dict(moved)


def _anchors_of(headings: Sequence[Piece]) -> Iterator[tuple[str, str]]:
    return zip((p.id for p in headings), anchors(p.title for p in headings), strict=True)


def closers(pieces: Sequence[Piece]) -> list[Piece]:
    """The dividers, lone tags and link definitions with which these pieces end."""

    def closes(piece: Piece) -> bool:
        is_tag = piece.source.lstrip().startswith("<") or is_definition(piece.source)
        return piece.kind == "divider" or (piece.kind == "fixed" and is_tag)

    return list(takewhile(closes, reversed(pieces)))[::-1]


def _dead_links(disk: FileAccess, moved: Mapping[Target | None, Sequence[Target]]) -> Iterator[str]:
    """A warning for each link to a moved heading from text that is not Curator's to rewrite."""
    wanted = [f"#{target[1]}".encode() for target in moved if target]
    for name in repo_files(disk.root, ".md") if wanted and isinstance(disk, RepoFiles) else ():
        found: list[Target] = []

        def note(target: Target, found: list[Target] = found) -> Target:
            found.append(target)
            return target

        with contextlib.suppress(CuratorError, OSError):
            data = disk.read(name) or b""
            if disk.real_name(name) == name and any(anchor in data for anchor in wanted):
                plain = (s.lines for s in disk.document(name).segments if s.kind != MANAGED)
                relinked("\n".join(line for lines in plain for line in lines), name, name, note)
        for target in filter(moved.__contains__, dict.fromkeys(found)):
            old, new = "#".join(target), "#".join(moved[target][0])
            yield f"{name} links to {old}, outside our markers. Change that link to {new}."
