"""A working copy of the files' pieces, and the change to the store that makes it so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.editing.dead_links import dead_links
from curator_tui.instructions.editing.positions import Arrangement, unplaced
from curator_tui.instructions.outline import Outline, Section
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import Planner
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.positions import SHARED_BLOCK, Piece, Position
from curator_tui.model.strings import plural
from curator_tui.store.change import new_id
from curator_tui.store.derived import previewed, with_values
from curator_tui.text.markdown.blocks import heading_title
from curator_tui.text.markdown.links import Target, anchors, relinked


@dataclass(eq=False)
class Item:
    piece: Piece
    origin: str
    """The file that its links were written for."""
    line: int = 0
    """Where it stood in that file, if it did."""
    anchor: str = ""
    """For a heading, the anchor that it had there."""

    def copy(self) -> "Item":
        """For another file."""
        return Item(unplaced(self.piece), self.origin, self.line, self.anchor)


@dataclass
class Rearrangement:
    """What to write to the store."""

    plan: Plan
    """What it was worked out from."""
    updated: dict[str, Values] = field(default_factory=dict)
    created: dict[str, Values] = field(default_factory=dict)
    about: list[str] = field(default_factory=list)
    """The ids of the entries that the person acted on."""
    warnings: list[str] = field(default_factory=list)

    def entries(self) -> dict[str, Entry]:
        """Those that it changes, as they will be."""
        scope = self.plan.store.scope
        found = {
            key: previewed(key, values, f"~{key}", scope) for key, values in self.created.items()
        }
        return found | {
            key: with_values(self.plan.entries[key], v) for key, v in self.updated.items()
        }

    def preview(self) -> Plan:
        """The render that would follow it."""
        store = self.plan.store
        return Planner(store, self.plan.disk, targets(store.config), self.entries()).plan()


class Editor:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.change = Rearrangement(
            plan, {key: dict(values) for key, values in plan.updates.items()}
        )
        self.headers: dict[str, Sequence[str]] = {}
        self.forwarded: set[str] = set()
        self._outlines: dict[str, Outline] = {}
        self._files: dict[str, list[list[Item]]] = {}
        self._touched: set[str] = set()

    def outline(self, name: str) -> Outline:
        if name not in self._outlines:
            self._outlines[name] = Outline(self.plan, name)
        return self._outlines[name]

    def read(self, name: str) -> list[list[Item]]:
        """For each pair of markers, the store's pieces in the form that the file has them."""
        if name not in self._files:
            outline, merge = self.outline(name), self.plan.merges.get(name)
            planned = (match for pair in self.plan.pieces.get(name, ()) for match, _ in pair)
            located = dict(
                zip(planned, (one for pair in outline.pieces for one in pair), strict=False)
            )
            anchor_at = {
                section.line: section.anchor for section in outline.sections if section.level
            }
            pairs: list[list[Item]] = [[] for _ in (merge.wanted if merge else ())] or [[]]
            for match in merge.alignment.store if merge else ():
                line, piece = located.get(match, (0, match.piece))
                piece = match.piece if match.is_typed else piece
                pairs[match.pair].append(Item(piece, name, line, anchor_at.get(line, "")))
            self._files[name] = pairs
        return self._files[name]

    def edit(self, name: str) -> list[list[Item]]:
        self._touched.add(name)
        return self.read(name)

    def writable(self, name: str) -> str:
        """The real name of a file that may be given text."""
        real = self.plan.disk.check(name)
        if real in self.plan.store.settings.ejected:
            raise CuratorError(f"{real} was ejected. `curator bootstrap {real}` takes it up again.")
        return real

    def heading(self, section: Section) -> tuple[list[Item], int]:
        """The pair of markers that a section starts in, and where in it."""
        for pair in self.edit(section.file):
            for at, item in enumerate(pair):
                is_heading = item.piece.level and item.origin == section.file
                if is_heading and item.line == section.line:
                    return pair, at
        raise CuratorError(
            f"The heading “{section.title}” is outside Curator's markers."
            f" `curator bootstrap {section.file}` adopts it."
        )

    def items(self, section: Section) -> list[Item]:
        """A section's heading and text, without the dividers and lone tags that close it off."""
        self.require_settled(section.file)
        self.heading(section)
        inside = [
            item
            for pair in self.read(section.file)
            for item in pair
            if item.origin == section.file and section.holds(item.line)
        ]
        while is_closing(inside[-1].piece):
            inside.pop()
        return inside

    def require_settled(self, name: str) -> None:
        if waiting := self.plan.waiting(name):
            raise CuratorError(
                f"{name} has {plural(len(waiting), 'hand edit')} waiting. Decide on that first."
            )

    def remove(self, name: str, items: Sequence[Item]) -> None:
        gone = set(items)
        for pair in self.edit(name):
            # A lane's heading over the shared entries goes with the last of them.
            for at, item in enumerate(pair):
                if item.piece.level and item.piece.block == SHARED_BLOCK and item.line:
                    below = {*takewhile(lambda later: not later.piece.level, pair[at + 1 :])}
                    gone |= {item} if below and below <= gone else set()
            pair[:] = [item for item in pair if item not in gone]

    def set(self, entry_id: str, **values: object) -> None:
        change = self.change
        (change.created.get(entry_id) or change.updated.setdefault(entry_id, {})).update(values)

    def create(self, values: Values) -> str:
        self.change.created[entry_id := new_id()] = {"lane": "rule", "status": "active", **values}
        return entry_id

    def finish(self, *, relink: bool = True) -> Rearrangement:
        if relink:
            self._relink()
        entries = self.plan.entries | self.change.entries()
        by_entry: dict[str, list[Position]] = defaultdict(list)
        for name in sorted(self._touched):
            arrangement = Arrangement(name, self.plan.merges.get(name), self.outline(name), entries)
            arrangement.header = tuple(self.headers.get(name, arrangement.header))
            arrangement.forwarded |= name in self.forwarded
            pairs = [[item.piece for item in pair] for pair in self._files[name]]
            for holder, positions in arrangement.positions(pairs).items():
                by_entry[holder] += positions
        real_name = cache(self.plan.disk.real_name)
        for entry in entries.values():
            others = [
                p
                for p in entry.all_positions
                if "\0" in p.path or real_name(p.path) not in self._touched
            ]
            positions = [*others, *by_entry[entry.id]]
            if entry.status != "withdrawn" and set(positions) != set(entry.all_positions):
                self.set(entry.id, homes=[position.record() for position in positions])
        return self.change

    def _relink(self) -> None:
        """Rewrite links in the text that moved, and those that lead to its headings."""
        moved: dict[Target, list[Target]] = defaultdict(list)
        for name in sorted(self._touched):
            own = [item for pair in self._files[name] for item in pair if item.piece.level]
            titles = (heading_title(item.piece.source.split("\n")) for item in own)
            for item, anchor in zip(own, anchors(titles), strict=True):
                if item.anchor and (name, anchor) != (item.origin, item.anchor):
                    moved[item.origin, item.anchor].append((name, anchor))

        def follow(name: str, target: Target) -> Target:
            copies = (
                moved.get((self.plan.disk.real_name(target[0]), target[1])) if target[1] else None
            )
            return (
                next((copy for copy in copies if copy[0] == name), copies[0]) if copies else target
            )

        linking = (
            n
            for n, merge in self.plan.merges.items()
            if any("#" in m.piece.source and not m.level for m in merge.alignment.store)
        )
        reworded: set[str] = set()
        for name in dict.fromkeys([*sorted(self._touched), *(linking if moved else ())]):
            for item in (item for pair in self.read(name) for item in pair):
                rewrite = partial(
                    relinked, old_file=item.origin, new_file=name, follow=partial(follow, name)
                )
                if (source := rewrite(item.piece.source)) != item.piece.source:
                    item.piece = item.piece._replace(source=source)
                    self._touched.add(name)
                    if (
                        entry := self.plan.entries.get(item.piece.owner)
                    ) and entry.id not in reworded:
                        reworded.add(entry.id)
                        self.set(entry.id, text=rewrite(entry.text))
        # Copies of a reworded entry in other files must go on reading as they did.
        for name, merge in self.plan.merges.items():
            if any(slot.piece.owner in reworded for slot in merge.content.slots):
                self.edit(name)
        self.change.warnings += dead_links(self.plan.disk, moved)


def is_closing(piece: Piece) -> bool:
    is_tag = piece.kind == "fixed" and not piece.level and piece.source.lstrip().startswith("<")
    return is_tag or piece.kind == "divider"
