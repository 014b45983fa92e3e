"""The store's version of each file: which entries go there, and in what words and order."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.instructions.render.neighbours import (
    heading_named,
    insertion_among,
    renumbered,
    unused_title,
)
from curator_tui.instructions.render.wording import (
    carried_heading,
    heading_line,
    lane_heading,
    source_at,
    wording,
    wording_digest,
)
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import STANDING
from curator_tui.model.links import latest
from curator_tui.model.strings import digest
from curator_tui.model.tree import Piece, Tree, usual_gap
from curator_tui.model.visibility import is_rendered
from curator_tui.text.prose import fenced_lines, is_negative_heading

SHARED_ORDER = "9"
"""What has no place of its own gets an order that starts so, and comes after the rest."""
LAST_BLOCK_ORDER = "8"
"""The highest order of a block that is stored, and so comes before the shared entries."""


@dataclass
class FileContent:
    """What is to stand between one file's markers."""

    pieces: dict[str, Piece] = field(default_factory=dict)
    """An entry's piece has today's owner and words, and is `gone` unless it is rendered."""
    shared: list[Entry] = field(default_factory=list)
    """The entries that come here without a place. They get pieces that the store does not have."""
    import_line: str = ""
    header: Sequence[str] = ()
    """Front matter, in case we create the file."""
    is_rule_file: bool = False
    is_wanted: bool = False
    """It is to be created even if nothing goes into it."""

    def has_line(self, line: str) -> bool:
        return any(line in p.source.split() for p in self.pieces.values() if not p.gone)


def rendered_pieces(tree: Tree, block: str, staying: Container[str] = ()) -> list[Piece]:
    """The pieces of a block that are rendered, in order and with their gaps.

    A heading is dropped once it has no text under it, unless it is in `staying`.
    """
    pieces, alive = list(tree.under(block)), set[str]()
    for piece in reversed(pieces):
        stands_alone = piece.kind in ("entry", "fixed") or piece.keep or piece.id in staying
        if piece.id in alive or (stands_alone and not piece.gone):
            alive |= {piece.id, piece.parent}
    result: list[Piece] = []
    dropped: list[Piece] = []
    levels: dict[str, int] = {}
    sibling_levels: dict[str, int] = {}
    for piece in pieces:
        is_spare = dropped and (not result or result[-1].kind == "divider")
        is_shown = not (piece.gone or is_spare) if piece.kind == "divider" else piece.id in alive
        if not (is_shown and piece.source) or (piece.owner and piece.gone):
            dropped.append(piece)
            continue
        if piece.level:
            # Whatever was moved, a heading must read as its parent's child, and not its sibling's.
            level = max(piece.level, levels.get(piece.parent, 0) + 1)
            piece = piece.at_level(min(level, sibling_levels.get(piece.parent, 6)))
            levels[piece.id] = sibling_levels[piece.parent] = piece.level
        if piece.says and piece.source[0].isdigit():
            piece = renumbered(piece, result[-1] if result else None)
        gap = piece.gap
        if dropped and dropped[0].is_bullet and piece.is_bullet and gap is None:
            gap = dropped[0].gap
        usual = usual_gap(result[-1] if result else None, piece)
        result.append(piece._replace(gap=usual if gap is None else gap))
        dropped = []
    return result


class Layout:
    """The content of every file. `entries` holds all that has a place, in any status."""

    def __init__(
        self,
        disk: FileAccess,
        agents: Sequence[Agent],
        entries: Mapping[str, Entry],
        tree: Tree,
        ejected: Collection[str] = (),
    ) -> None:
        self.files: dict[str, FileContent] = defaultdict(FileContent)
        self.left_alone: dict[str, str] = {}
        """Why a file that has something coming is not written."""
        self.warnings: list[str] = []
        self.rendered: dict[str, Piece] = {}
        """By entry, one of the pieces in which it is rendered."""
        self._disk, self._agents, self._ejected = disk, agents, ejected
        self._entries, self._tree = entries, tree
        self._checked: dict[str, str | OffLimitsError] = {}
        self._places: dict[str, dict[str, Piece]] = defaultdict(dict)
        """By entry and file, its piece."""
        self._headings: dict[str, str] = {}
        self._first_rank: dict[str, str] = {}
        """By entry, the rank of its oldest predecessor, so that a successor keeps that position."""
        for entry in entries.values():
            heir = self.heir(entry.id)
            self._first_rank[heir] = min(self._first_rank.get(heir, entry.rank), entry.rank)
        self._place_blocks()
        self._place_shared()
        self._import_folder_files()
        for name, content in self.files.items():
            content.pieces |= {piece.id: piece for piece in self._shared_pieces(name, content)}
            self.rendered |= {p.owner: p for p in content.pieces.values() if p.owner and not p.gone}

    def include(self, name: str) -> None:
        """Add a file that has nothing coming, as it may still hold an earlier render."""
        if name not in self.files:
            pieces = self._shared_pieces(name, self.files[name])
            self.files[name].pieces = {piece.id: piece for piece in pieces}

    def heir(self, key: str) -> str:
        """The id of an entry's last successor. Any other key stays as it is."""
        entry = self._entries.get(key)
        if entry is None or not entry.superseded_by:
            return key
        return latest(entry, lambda other: self._entries.get(other or "")).id

    def file_to_write(self, name: str, *, needed: bool = True) -> str | None:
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

    def _place_blocks(self) -> None:
        pieces = self._tree.pieces.values()
        replaced = {(piece.replaces, self.heir(piece.owner)) for piece in pieces if piece.replaces}
        for block in self._tree.blocks:
            held = [
                (piece._replace(gone=True), trail)
                if replaced and (piece.id, self.heir(piece.owner)) in replaced
                else (piece, trail)
                for piece, trail in self._tree.with_headings(block)
            ]
            is_used = any(not piece.gone for piece, _ in held)
            for path, header in block.files.items() if is_used else ():
                kind = kind_of(path)
                is_target = kind is None or kind.agent in (None, *self._agents)
                name = self.file_to_write(path) if is_target else None
                if name and block.id not in (content := self.files[name]).pieces:
                    content.header = content.header or header
                    content.pieces[block.id] = block
                    for piece, trail in held:
                        content.pieces[piece.id] = self._as_it_is_now(name, piece, trail)

    def _as_it_is_now(self, name: str, piece: Piece, headings: Sequence[str]) -> Piece:
        """A stored piece with its entry's heir as the owner, and with that heir's words."""
        if not piece.owner or piece.gone:
            return piece
        if (heir := self._entries.get(self.heir(piece.owner))) is None:
            return piece._replace(gone=True)
        # A heading that only repeats the file's name would say nothing in another.
        if headings and headings[-1] and not kind_of(headings[-1]):
            self._headings.setdefault(heir.id, carried_heading(headings))
        # Two entries that were merged into one leave it a single place in a file: the newer one's.
        rival = self._places[heir.id].get(name)
        wins = rival is None or self._entries[piece.owner].rank > self._entries[rival.owner].rank
        if wins:
            self._places[heir.id][name] = piece
            if rival:
                self._hide(name, rival.id)
        source = source_at(heir, piece, " ".join(headings))
        return piece._replace(owner=heir.id, source=source, gone=not (wins and is_rendered(heir)))

    def _hide(self, name: str, piece_id: str) -> None:
        pieces = self.files[name].pieces
        pieces[piece_id] = pieces[piece_id]._replace(gone=True)

    def _place_shared(self) -> None:
        shared = [e for e in self._entries.values() if is_rendered(e) and e.shared]
        shared.sort(key=lambda entry: self._first_rank.get(entry.id, entry.rank))
        mains = {a: name for a in self._agents if (name := self._disk.main_file(a))}
        reach = {a: self._reach(a, name, creating=bool(shared)) for a, name in mains.items()}
        # A file that is imported is filled before those that import it.
        mains = {agent: mains[agent] for agent in sorted(mains, key=lambda a: len(reach[a]))}
        for entry in shared:
            self._share(entry, mains, reach)

    def _reach(self, agent: Agent, name: str, *, creating: bool) -> set[str]:
        """The files that an agent loads at the start, once missing targets are created."""
        disk, real = self._disk, self.file_to_write(name, needed=False)
        if real is None:
            return {name} if name in self._ejected else set()
        content = self.files[real]
        reached = disk.loaded_with(real, agent)
        if not isinstance(disk, RepoFiles):
            return reached
        content.is_wanted |= creating
        common = self.file_to_write(COMMON_FILE, needed=False)
        if agent.import_depth and common and common != real:
            is_used = any(COMMON_FILE in other.main_files for other in self._agents)
            may_create = creating and not content.pieces and bool(is_used or disk.read(common))
            line = disk.import_line(real)
            if self._give_import(real, line, may_create) or content.has_line(line):
                reached |= disk.loaded_with(common, agent)
        return reached

    def _give_import(self, name: str, line: str, may_create: bool) -> bool:
        """Whether the file gets the import line: if we create it, or it has that in its markers."""
        typed = (text.strip() for pair in self._disk.document(name).pairs for text in pair)
        is_new = may_create and self._disk.read(name) is None
        # A line that the tree has, or had, is the tree's to keep or drop.
        is_stored = any(line in piece.source.split() for piece in self.files[name].pieces.values())
        if is_new or (line in typed and not is_stored):
            self.files[name].import_line = line
        return bool(self.files[name].import_line)

    def _share(
        self, entry: Entry, mains: Mapping[Agent, str], reach: Mapping[Agent, set[str]]
    ) -> None:
        """Add a shared entry to the fewest files that bring it to each agent that it is for.

        `mains` has each agent's main file, and `reach` all the files that it loads at the start.
        """
        providers, placed_in = entry.providers or list(AGENTS), self._places[entry.id]
        holders = {*placed_in, *(name for name in self._ejected if self._is_left_in(name, entry))}
        for agent, main in mains.items():
            if agent.name not in providers or any(_reads(agent, n, entry.paths) for n in placed_in):
                continue
            rules = agent.rules if self._needs_rule_file(entry, main) else None
            if not rules and holders & reach[agent]:
                continue
            name = self.file_to_write(rules.name_for(entry.paths) if rules else main)
            if name and name not in holders:
                self.files[name].shared.append(entry)
                holders.add(name)
                if rules:
                    self.files[name].header = ["---", *rules.header(entry.paths), "---"]
                    self.files[name].is_rule_file = True
        for agent, main in mains.items():
            name = self.file_to_write(main, needed=False)
            if name and name in placed_in and (holders - {name}) & reach[agent]:
                # The file imports the shared copy, so its own would arrive twice.
                self._hide(name, placed_in[name].id)
        self.warnings += _misdeliveries(entry, holders, reach)

    def _needs_rule_file(self, entry: Entry, main: str) -> bool:
        """Whether it is for only some paths, or for only some of those who read this main file."""
        agents = (AGENTS[name] for name in entry.providers or AGENTS if name in AGENTS)
        is_too_public = main == COMMON_FILE and not any(one.needs_common_file for one in agents)
        return self._disk.is_project and (bool(entry.paths) or is_too_public)

    def _is_left_in(self, name: str, entry: Entry) -> bool:
        """Whether an ejected file still has the entry's words."""
        try:
            text = "\n".join(self._disk.document(self._disk.check(name)).lines)
        except (CuratorError, OSError):
            return False
        return wording(entry, scoped=True) in text

    def _import_folder_files(self) -> None:
        """Give a folder's AGENTS.md to the agents that read a file of their own there."""
        for name, content in list(self.files.items()):
            blocks = (block for block in content.pieces.values() if block.forwarded)
            held = (content.pieces[p.id] for block in blocks for p in self._tree.under(block.id))
            is_forwarded = name.endswith(COMMON_FILE) and any(p.owner and not p.gone for p in held)
            for agent in self._agents if is_forwarded else ():
                own = posixpath.join(posixpath.dirname(name), agent.main_files[0])
                real = self.file_to_write(own, needed=False) if agent.import_depth else None
                if real and real != name:
                    self._give_import(real, f"@{COMMON_FILE}", may_create=True)

    def _shared_pieces(self, name: str, content: FileContent) -> Iterator[Piece]:
        """A last block, with the import line and a section for each lane or inherited heading."""
        block = Piece(digest("shared", name), "block", order=SHARED_ORDER, files={name: ()})
        yield content.pieces.get(block.id, block)
        if content.import_line:
            line_id = self._tree.unused_id("import", name)
            yield Piece(line_id, "fixed", block.id, "0", content.import_line)
        sections: dict[str, list[Piece]] = defaultdict(list)
        for entry in content.shared:
            title = self._own_heading(entry)
            group = 0 if title else 1 + STANDING.index(entry.lane)
            title = title or lane_heading(entry)
            source = wording(entry, scoped=not content.is_rule_file, heading=title)
            order = f"{SHARED_ORDER}{group}{_digits(self._first_rank.get(entry.id, entry.rank))}"
            piece_id = self._tree.unused_id("shared", name, entry.id)
            sections[title].append(Piece(piece_id, "entry", "", order, source, owner=entry.id))
        headings = [piece for piece in content.pieces.values() if piece.level and not piece.gone]
        # After an eject, the heading over the shared entries may have been adopted.
        collecting = {p.title: p for p in headings[-1:]} | {p.collects: p for p in headings}
        for title, pieces in sections.items():
            named = collecting.get(title) or heading_named(title, headings)
            if named and ((own := self._rules_under(named, content)) or not named.collects):
                yield from self._among_its_rules(named, own, content, pieces)
                continue
            order = min(piece.order for piece in pieces)
            new = Piece(self._tree.unused_id("shared", name, title), "heading", block.id, order)
            new = new._replace(
                source=heading_line(self._unused(title, name)), level=2, collects=title
            )
            yield (heading := collecting.get(title, new))
            # Formatters put blank lines between all of a list's items if one has a blank line.
            is_loose = any("\n\n" in p.source and "\n\n" in _mask_code(p.source) for p in pieces)
            yield from (
                p._replace(parent=heading.id, gap="\n" if is_loose else None) for p in pieces
            )

    def _rules_under(self, heading: Piece, content: FileContent) -> list[Piece]:
        """The text directly under a heading.

        Lines that were typed among the shared entries are left out, as they must not move those.
        """
        own = (p for p in content.pieces.values() if p.parent == heading.id and not p.level)
        return [
            piece
            for piece in own
            if not piece.gone
            and not (heading.collects and (e := self._entries.get(piece.owner)) and e.hand_edit)
        ]

    def _among_its_rules(
        self, heading: Piece, own: Sequence[Piece], content: FileContent, pieces: Sequence[Piece]
    ) -> Iterator[Piece]:
        """Shared entries under a heading that the file has already, in the form of those there."""
        insertion = insertion_among(own, heading.title)
        start = f"{insertion.below.order:0<12}" if insertion.below else ""
        for piece in pieces:
            entry = self._entries[piece.owner]
            source = insertion.source(entry, scoped=not content.is_rule_file, heading=heading.title)
            at = piece._replace(parent=heading.id, order=start + piece.order, gap=insertion.gap)
            yield at._replace(source=source, says=wording_digest(entry))

    def _unused(self, title: str, name: str) -> str:
        try:
            return unused_title(title, self._disk.document(name))
        except (CuratorError, OSError):
            return title

    def _own_heading(self, entry: Entry) -> str:
        """The heading that goes along with a shared entry, as it may give the words their sense."""
        from_elsewhere = bool(entry.field("under"))
        title = carried_heading(entry.headings, from_elsewhere=from_elsewhere)
        goes_along = (from_elsewhere and not kind_of(title)) or is_negative_heading(title)
        return self._headings.get(entry.id) or (title if goes_along else "")


def _mask_code(source: str) -> str:
    """The source with a plain word for each line of fenced code, so that none is blank."""
    lines, code = source.split("\n"), fenced_lines(source.split("\n"))
    return "\n".join("code" if at in code else line for at, line in enumerate(lines))


def _digits(rank: str) -> str:
    """An entry's rank, which sorts by age, as the digits of an order."""
    if rank.startswith("~"):  # It is not in the log yet.
        return "9" + "".join(filter(str.isdigit, rank)) + "1"
    return f"{rank[:12]}{int(rank[12:20], 16):010}{rank[20:]}1"


def _misdeliveries(
    entry: Entry, holders: set[str], reach: Mapping[Agent, set[str]]
) -> Iterator[str]:
    """Warnings that an entry in these files reaches an agent that it is not for, or none at all."""
    providers = entry.providers or list(AGENTS)
    for agent, loaded in reach.items():
        if agent.name not in providers and (files := holders & loaded):
            yield (
                f"{entry.short_id} is meant for {', '.join(providers)}, but {agent.title}"
                f" loads it too, from {min(files)}."
            )
    if not holders and not any(agent.name in providers for agent in reach):
        yield (
            f"{entry.short_id} is for {', '.join(providers)}, which is not in render.targets"
            " in config.toml, so it is not rendered."
        )


def _reads(agent: Agent, name: str, globs: Sequence[str]) -> bool:
    """Whether an adopted file already brings its entries to an agent, within their scope."""
    kind = kind_of(name)
    is_its_own = kind is not None and kind.agent is agent
    return is_its_own or (
        name.endswith(COMMON_FILE) and bool(globs) and agent.reads_nested_common_files
    )
