"""Working out what a render would write. Nothing here writes."""

from collections.abc import Callable, Mapping, Sequence

from tinydb import where

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render import records
from curator_tui.instructions.render.hand_edits import HandEdits, Proposal
from curator_tui.instructions.render.layout import Content, Layout
from curator_tui.instructions.render.splice import Splicer
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import LANES, STANDING
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.model.visibility import is_rendered
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.tables import ADOPTED, select
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import is_blank
from curator_tui.text.markdown.document import MANAGED, OPAQUE, Document, Segment
from curator_tui.text.secrets import refuse_secrets


def file_access(workspace: Workspace, scope: Scope) -> FileAccess:
    return FileAccess() if scope == "global" else RepoFiles(workspace.root)


def renderable(store: Store, *, proposals: bool = False) -> dict[str, Entry]:
    """Everything that a layout needs: retired entries pass their places on."""
    status = where("status")
    standing = select(store, STANDING, status.exists() if proposals else status != "proposed")
    return {entry.id: entry for entry in (*standing, *select(store, LANES, ADOPTED))}


def basis(entries: Mapping[str, Entry]) -> frozenset[str]:
    return frozenset(entry.id + entry.version for entry in entries.values() if is_rendered(entry))


def plan_render(workspace: Workspace, scope: Scope = "project", *, thorough: bool = True) -> Plan:
    """`thorough` looks at every change file first, as a render must before it drops anything."""
    store = workspace.store(scope)
    store.refresh(every_file=thorough)
    if not store.exists:
        return Plan(store, file_access(workspace, scope))
    return Planner(store, file_access(workspace, scope), targets(store.config)).plan()


class Planner:
    """Bootstrap previews itself by giving the entries and markers that it is about to add."""

    def __init__(
        self,
        store: Store,
        disk: FileAccess,
        agents: Sequence[Agent],
        pending: Mapping[str, Entry] | None = None,
        segments: Mapping[str, Sequence[Segment]] | None = None,
    ) -> None:
        entries = renderable(store)
        self._plan = Plan(store, disk, agents=agents, basis=basis(entries))
        self._agents = agents
        self._entries = entries | dict(pending or {})
        self._segments = segments or {}
        self._recorded = records.recorded(store)

    def plan(self) -> Plan:
        plan = self._plan
        if not self._agents:
            plan.warnings.append(
                "Rendering is off, as after an eject. `curator bootstrap` turns it on."
            )
            return plan
        layout = Layout(plan.disk, self._agents, self._entries)
        for name in self._earlier_files():
            if real := layout.real(name, needed=False):
                layout.files.setdefault(real, Content())
        for name in sorted(layout.files):
            self._plan_file(name, layout.files[name])
        plan.held |= layout.left_alone
        plan.warnings += layout.warnings
        if waiting := plan.store.count(Slice(STANDING, ["proposed"])):
            verb = "is" if waiting == 1 else "are"
            plan.warnings.append(f"{plural(waiting, 'proposal')} {verb} still waiting, unrendered.")
        self._refuse_loss_by_damage()
        return plan

    def _earlier_files(self) -> list[str]:
        """Files that may hold a block although nothing is to go there any more."""
        disk = self._plan.disk
        if not isinstance(disk, RepoFiles):
            return []
        names = {*self._recorded, *disk.own_rule_files()}
        return [name for name in names if (kind := kind_of(name)) and kind.agent in self._agents]

    def _plan_file(self, name: str, content: Content) -> None:
        plan = self._plan
        old, document = plan.disk.read(name), plan.disk.document(name)
        plan.warnings += [
            f"{name}, line {number}: a merge conflict outside our markers. Resolve it by hand."
            for number in document.conflict_lines
        ]
        segments = list(self._segments.get(name, document.segments))
        blocks = content.blocks()
        if old is None:
            if not (any(blocks.values()) or content.is_wanted):
                return
            kind = kind_of(name) if plan.disk.is_project else None
            if kind and not plan.disk.path(kind.folder).is_dir():
                plan.warnings.append(f"{kind.folder} is gone, so {name} is not written.")
                return
            segments = [Segment(OPAQUE, content.header), Segment(MANAGED, [])]
        history = [records.parse_record(*record) for record in self._recorded.get(name, ())]
        pieces = [*content.originals, *(piece for block in blocks.values() for piece in block)]
        known = records.Known(
            [(piece.owner, records.hashes_of(piece.source)) for piece in pieces]
            + [piece for record in history for piece in record.pieces]
        )
        splicer = Splicer(segments, blocks, content.originals, known)
        splicer.release(self._released_from(name))
        splicer.anchor(was_rendered=bool(history))
        filled, written = splicer.filled()
        found = [segment.lines for segment in splicer.segments if segment.kind == MANAGED]
        wanted = [segment.lines for segment in filled if segment.kind == MANAGED]
        if old is not None and list(map(list, found)) != wanted:
            edits = HandEdits(name, known, history, written, self._entries).find(found)
            if self._hold_for(name, edits):
                return
        new = old
        if not _same(filled, document.segments):
            new = document.encode(filled, splicer.segments)
            _verify(name, new, wanted)
        if not written and _is_empty_rule_file(name, filled):
            new = None
        record = records.record_of(written)
        is_recorded = any(text == record for _, text in self._recorded.get(name, ()))
        is_news = new != old or (wanted and not is_recorded)
        plan.files.append(FileChange(name, old, new, record if is_news else None))

    def _released_from(self, name: str) -> Callable[[str], bool]:
        disk = self._plan.disk

        def is_released(owner: str) -> bool:
            entry = self._entries.get(owner)
            if entry is None or entry.origin.get("source") != "bootstrap":
                return False
            paths = {position.path for position in entry.positions}
            lives_here = name in paths or name in map(disk.real_name, filter(kind_of, paths))
            return entry.status == "withdrawn" or not (lives_here or entry.shared)

        return is_released

    def _hold_for(self, name: str, edits: Sequence[Proposal]) -> bool:
        """Leave a file alone while one of its hand edits waits for a verdict."""
        plan, waiting = self._plan, []
        for edit in edits:
            earlier = plan.store.get(edit.id)
            if earlier is None or earlier.status in ("proposed", "withdrawn"):
                waiting.append((edit, earlier))
            elif earlier.status == "rejected":
                plan.warnings.append(
                    f"{name}: the rejected hand edit {earlier.short_id} is undone."
                )
        try:
            for edit, _ in waiting:
                refuse_secrets({"text": edit.values})
                BODY.parse(edit.values["text"])
        except CuratorError as error:
            plan.held[name] = f"{name} was edited between our markers. {error}"
            return True
        for edit, earlier in waiting:
            if earlier is None or earlier.status == "withdrawn":
                plan.proposals[edit.id] = edit
        if waiting:
            then = "Render puts that in the inbox" if plan.proposals else "That is in the inbox"
            plan.held[name] = (
                f"{name} was edited between our markers ({plural(len(waiting), 'change')})."
                f" {then}; the file is left alone until it is approved or rejected."
            )
        return bool(waiting)

    def _refuse_loss_by_damage(self) -> None:
        damaged = self._plan.store.damaged_files()
        for file in self._plan.changes if damaged else ():
            removed = (line[1:] for line in file.diff().split("\n")[2:] if line.startswith("-"))
            if not all(map(is_blank, removed)):
                raise CuratorError(
                    f"{next(iter(damaged))} is damaged, and a render would now drop text from"
                    f" {file.name}. Restore that change file from git, or delete it."
                )


def _same(one: Sequence[Segment], other: Sequence[Segment]) -> bool:
    def shape(segments: Sequence[Segment]) -> list[object]:
        return [
            item
            for kind, lines in segments
            for item in ([list(lines)] if kind == MANAGED else lines)
        ]

    return shape(one) == shape(other)


def _verify(name: str, data: bytes, wanted: Sequence[Sequence[str]]) -> None:
    """The last guard: the new file must read back with exactly the blocks that were meant."""
    try:
        found = [list(s.lines) for s in Document(name, data).segments if s.kind == MANAGED]
    except CuratorError:
        found = []
    if found != wanted:
        raise CuratorError(
            f"An entry would break the markers in {name}, so nothing was written."
            " Look for a marker or an unclosed fence in the entries last approved."
        )


def _is_empty_rule_file(name: str, segments: Sequence[Segment]) -> bool:
    is_ours = any(agent.rules and agent.rules.is_ours(name) for agent in AGENTS.values())
    return is_ours and all(is_blank(line) for s in segments[1:] for line in s.lines)
