"""Which entries go into which file."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.instructions.render import compose
from curator_tui.instructions.render.wording import is_verbatim, says, spells_scope, wording
from curator_tui.model.entry import Entry
from curator_tui.model.links import latest
from curator_tui.model.names import Status
from curator_tui.model.positions import SHARED_BLOCK, Piece, Position
from curator_tui.model.visibility import is_rendered
from curator_tui.text.markdown.blocks import split_bullet
from curator_tui.text.markdown.document import MANAGED

_ONCE_APPROVED: tuple[Status, ...] = ("active", "superseded", "deprecated")


class Slot(NamedTuple):
    """A piece as a position stores it, whether or not it is rendered."""

    piece: Piece
    holder: str = ""
    """The entry that has the position. Its successor may be the piece's owner."""


@dataclass
class Content:
    """What one file's blocks are to hold."""

    adopted: dict[tuple[float, float], Piece] = field(default_factory=dict)
    """By block and order. The piece of an entry that is no longer rendered has no source."""
    originals: list[Piece] = field(default_factory=list)
    """The pieces as they were adopted."""
    slots: list[Slot] = field(default_factory=list)
    forwarded: bool = False
    shared: list[Entry] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    """By shared entry, the heading that it was adopted under, if any."""
    import_line: str = ""
    header: list[str] = field(default_factory=list)
    """Front matter, for a rule file that we make."""
    is_rule_file: bool = False
    is_wanted: bool = False
    """It is to be created even if nothing goes into it."""

    def blocks(self) -> dict[float, list[Piece]]:
        grouped: dict[float, list[Piece]] = defaultdict(list)
        for key in sorted(self.adopted):
            grouped[key[0]].append(self.adopted[key])
        imported = [Piece(self.import_line, "fixed")] if self.import_line else []
        shared = compose.shared_pieces(self.shared, self.headings, scoped=not self.is_rule_file)
        blocks = {
            key: compose.surviving(compose.collect(held, shared)) for key, held in grouped.items()
        }
        return blocks | {SHARED_BLOCK: imported + shared}


class Layout:
    """`entries` holds the standing lanes and whatever was adopted, in any status."""

    def __init__(
        self,
        disk: FileAccess,
        agents: Sequence[Agent],
        entries: Mapping[str, Entry],
        ejected: Collection[str] = (),
    ) -> None:
        self.files: dict[str, Content] = defaultdict(Content)
        self.left_alone: dict[str, str] = {}
        """Why a file that has something coming is not written."""
        self.warnings: list[str] = []
        self._disk = disk
        self._agents = agents
        self._entries = entries
        self._ejected = ejected
        self._checked: dict[str, str | OffLimitsError] = {}
        self._places: dict[str, dict[str, str]] = defaultdict(dict)
        """By entry and file, the adopted entry whose place it has there."""
        self._headings: dict[str, str] = {}
        self._seniority = {entry.id: entry.rank for entry in entries.values()}
        self._place_adopted()
        self._place_shared()
        self._forward()

    def real(self, name: str, *, needed: bool = True) -> str | None:
        """The file to write for a name, or None if it is off limits."""
        if name not in self._checked:
            try:
                self._checked[name] = self._disk.check(name)
            except OffLimitsError as error:
                self._checked[name] = error
        result = self._checked[name]
        if isinstance(result, str):
            return None if result in self._ejected else result
        if needed:
            self.left_alone[name] = str(result)
        return None

    def _place_adopted(self) -> None:
        # Newest first: a successor's own position wins over those that it inherits.
        for entry in sorted(self._entries.values(), key=lambda entry: entry.rank, reverse=True):
            heir = latest(entry, self._lookup)
            if heir.id in self._seniority:
                self._seniority[heir.id] = min(self._seniority[heir.id], entry.rank)
            # The first release gave a hand edit its position before it was approved.
            settled = entry.status in _ONCE_APPROVED or not entry.edited_file or entry.edit_kind
            if entry.status != "withdrawn" and settled:
                for name, position in self._positions(entry):
                    self._take_position(name, position, heir)

    def _lookup(self, entry_id: str | None) -> Entry | None:
        return self._entries.get(entry_id or "")

    def _positions(self, entry: Entry) -> Iterator[tuple[str, Position]]:
        for position in entry.all_positions:
            kind = kind_of(position.path)
            if (kind is None or kind.agent in (None, *self._agents)) and (
                name := self.real(position.path)
            ):
                yield name, position

    def _take_position(self, name: str, position: Position, heir: Entry) -> None:
        content, piece = self.files[name], position.piece
        content.originals += [*position.frame, piece]
        content.header = content.header or list(position.header)
        content.forwarded |= position.forwarded and is_rendered(heir)
        for part in position.frame:
            if content.adopted.setdefault((part.block, part.order), part) is part:
                content.slots.append(Slot(part))
        if piece.kind == "vacated":
            return
        content.slots.append(Slot(piece._replace(owner=heir.id), piece.owner))
        # A heading that only repeats the file's name would say nothing in another.
        if position.headings and position.headings[-1] and not kind_of(position.headings[-1]):
            self._headings.setdefault(heir.id, position.headings[-1])
        key = (piece.block, piece.order)
        if key in content.adopted:
            return
        # Two entries that were merged into one leave it a single place in a file.
        first = self._places[heir.id].setdefault(name, piece.owner) == piece.owner
        source = source_at(heir, position) if first and is_rendered(heir) else ""
        content.adopted[key] = piece._replace(source=source, owner=heir.id)

    def _place_shared(self) -> None:
        rendered = [entry for entry in self._entries.values() if is_rendered(entry)]
        shared = [entry for entry in rendered if entry.shared]
        shared.sort(key=lambda entry: self._seniority[entry.id])
        mains = {a: name for a in self._agents if (name := self._disk.main_file(a))}
        reach = {a: self._reach(a, name, creating=bool(shared)) for a, name in mains.items()}
        # A file that is imported is filled before those that import it.
        order = sorted(mains, key=lambda agent: len(reach[agent]))
        for entry in shared:
            self._share(entry, {agent: mains[agent] for agent in order}, reach)

    def _reach(self, agent: Agent, name: str, *, creating: bool) -> set[str]:
        """The files that an agent loads at the start, once missing targets are created."""
        disk, real = self._disk, self.real(name, needed=False)
        if real is None:
            return {name} if name in self._ejected else set()
        content = self.files[real]
        reached = disk.loaded_with(real, agent.import_depth)
        if not isinstance(disk, RepoFiles):
            return reached
        content.is_wanted |= creating
        common = self.real(COMMON_FILE, needed=False)
        if agent.import_depth and common not in (None, real):
            line = disk.import_line(real)
            is_used = any(COMMON_FILE in other.main_files for other in self._agents)
            is_new = creating and disk.read(real) is None and not content.adopted
            in_block = self._has_line(real, line)
            is_adopted = any(line in piece.source.split() for piece in content.originals)
            if (in_block and not is_adopted) or (is_new and (is_used or disk.read(common or ""))):
                content.import_line = line
                reached |= disk.loaded_with(common or "", agent.import_depth - 1)
        return reached

    def _share(
        self, entry: Entry, mains: Mapping[Agent, str], reach: Mapping[Agent, set[str]]
    ) -> None:
        providers, globs = entry.providers or list(AGENTS), entry.paths
        adopted_in = set(self._places[entry.id])
        holders = adopted_in | {name for name in self._ejected if self._is_left_in(name, entry)}
        for agent, main in mains.items():
            if agent.name not in providers or any(
                _reads(agent, name, globs) for name in adopted_in
            ):
                continue
            # AGENTS.md is read by others too, so it cannot hold what is only for some.
            limited = "codex" not in providers and main == COMMON_FILE
            in_rule_file = agent.rules if self._disk.is_project and (globs or limited) else None
            if not in_rule_file and holders & reach[agent]:
                continue
            if name := self.real(in_rule_file.name_for(globs) if in_rule_file else main):
                self.files[name].shared.append(entry)
                self.files[name].headings[entry.id] = self._headings.get(entry.id, "")
                holders.add(name)
                if in_rule_file:
                    self.files[name].header = ["---", *in_rule_file.header(globs), "---"]
                    self.files[name].is_rule_file = True
        for agent, main in mains.items():
            name = self.real(main, needed=False)
            if name in adopted_in and (holders - {name}) & reach[agent]:
                self._leave_position(name or "", entry)
            if agent.name not in providers and (seen := sorted(holders & reach[agent])):
                self.warnings.append(
                    f"{entry.short_id} is meant for {', '.join(providers)}, but {agent.title}"
                    f" loads it too, from {seen[0]}."
                )
        if not holders and not any(agent.name in providers for agent in mains):
            self.warnings.append(
                f"{entry.short_id} is for {', '.join(providers)}, which is not in render.targets"
                " in config.toml, so it is not rendered."
            )

    def _is_left_in(self, name: str, entry: Entry) -> bool:
        """Whether an ejected file still has the entry's words."""
        try:
            text = "\n".join(self._disk.document(self._disk.check(name)).lines)
        except (CuratorError, OSError):
            return False
        return wording(entry, scoped=True) in text

    def _forward(self) -> None:
        """Give a folder's AGENTS.md to the agents that read a file of their own there."""
        for name, content in list(self.files.items()):
            for agent in self._agents if content.forwarded else ():
                own = posixpath.join(posixpath.dirname(name), agent.main_files[0])
                real = self.real(own, needed=False) if agent.import_depth else None
                if real is None or real == name:
                    continue
                line = f"@{COMMON_FILE}"
                is_adopted = any(
                    line in piece.source.split() for piece in self.files[real].originals
                )
                if self._disk.read(real) is None or (self._has_line(real, line) and not is_adopted):
                    self.files[real].import_line = line

    def _has_line(self, name: str, line: str) -> bool:
        segments = self._disk.document(name).segments
        return any(s.kind == MANAGED and line in map(str.strip, s.lines) for s in segments)

    def _leave_position(self, name: str, entry: Entry) -> None:
        """The file imports the shared copy, so its own would arrive twice."""
        adopted = self.files[name].adopted
        for key, piece in adopted.items():
            if piece.owner == entry.id:
                adopted[key] = piece._replace(source="")


def _reads(agent: Agent, name: str, globs: Sequence[str]) -> bool:
    """Whether an adopted file already brings its entries to an agent, within their scope."""
    kind = kind_of(name)
    is_its_own = kind is not None and kind.agent is agent
    return is_its_own or (name.endswith(COMMON_FILE) and bool(globs) and agent.name == "cursor")


def source_at(entry: Entry, position: Position) -> str:
    piece, heading = position.piece, " ".join(position.headings)
    if is_verbatim(entry, piece.source) or (piece.says and piece.says == says(entry)):
        return piece.source
    bullet, text = split_bullet(piece.source)
    return wording(entry, bullet, scoped=spells_scope(text), source=piece.source, heading=heading)
