"""Working out what a render would write. Nothing here writes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from tinydb import where

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render.file_merge import FileMerge
from curator_tui.instructions.render.layout import Content, Layout
from curator_tui.instructions.render.merge import HandEdit
from curator_tui.instructions.render.proposals import Proposal, Proposer
from curator_tui.instructions.render.records import Records, record_of
from curator_tui.instructions.render.renames import find_renames, renamed_values
from curator_tui.instructions.render.splice import PADDED
from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import LANES, RULE, STANDING
from curator_tui.model.links import latest
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.model.visibility import is_rendered
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.store.tables import ADOPTED, select
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import injection_in
from curator_tui.text.markdown.blocks import is_blank
from curator_tui.text.markdown.document import MANAGED, OPAQUE, PLAIN, Document, Segment
from curator_tui.text.markdown.hashes import Hashes
from curator_tui.text.secrets import refuse_secrets


def file_access(workspace: Workspace, scope: Scope) -> FileAccess:
    return FileAccess() if scope == "global" else RepoFiles(workspace.root)


def renderable(store: Store, *, proposals: bool = False) -> dict[str, Entry]:
    """Everything that a layout needs: retired entries pass their places on."""
    status = where("status")
    standing = select(store, STANDING, status.exists() if proposals else status != "proposed")
    others = select(store, [lane for lane in LANES if lane not in STANDING], ADOPTED)
    waiting = select(store, STANDING, (status == "proposed") & ADOPTED)
    return {entry.id: entry for entry in (*standing, *others, *waiting)}


def basis(entries: Mapping[str, Entry]) -> frozenset[str]:
    placed = (entry for entry in entries.values() if is_rendered(entry) or entry.all_positions)
    return frozenset(entry.id + entry.version for entry in placed)


def plan_render(workspace: Workspace, scope: Scope = "project", *, thorough: bool = True) -> Plan:
    """`thorough` looks at every change file first, as a render must before it drops anything."""
    store = workspace.store(scope)
    store.refresh(every_file=thorough)
    # Whoever asks, private text gets no place in a file.
    if scope == "private" or not store.exists:
        return Plan(store, file_access(workspace, scope))
    return Planner(store, file_access(workspace, scope), targets(store.config)).plan()


class Planner:
    """A preview gives the entries, and the markers, that it is about to add."""

    def __init__(
        self,
        store: Store,
        disk: FileAccess,
        agents: Sequence[Agent],
        pending: Mapping[str, Entry] | None = None,
        segments: Mapping[str, Sequence[Segment]] | None = None,
    ) -> None:
        stored = renderable(store)
        self._plan = plan = Plan(store, disk, agents=agents, basis=basis(stored))
        self._segments = segments or {}
        self._records = Records(store)
        entries = stored | dict(pending or {})
        self._renames: dict[str, str] = {}
        if isinstance(disk, RepoFiles):
            self._renames = find_renames(disk, entries.values(), self._records)
        plan.updates = renamed_values(entries.values(), self._renames)
        plan.entries = {
            key: with_values(e, plan.updates.get(key, {})) for key, e in entries.items()
        }

    def plan(self, only: Collection[str] | None = None) -> Plan:
        """`only` names the files to plan, if not all."""
        plan = self._plan
        if not plan.agents:
            plan.warnings.append(
                "Rendering is off, as after an eject. `curator bootstrap` turns it on."
            )
            return plan
        ejected = [name for name in plan.store.settings.ejected if name not in self._segments]
        layout = Layout(plan.disk, plan.agents, plan.entries, ejected)
        for name in self._earlier_files():
            if real := layout.real(name, needed=False):
                layout.files.setdefault(real, Content())
        for name in sorted(layout.files):
            if (only is None or name in only) and (merge := self._merge(name, layout.files[name])):
                plan.merges[name] = merge
        # Text that changes files keeps the form that a formatter gave it.
        leaving = {
            match.found.hashes: match.found.piece.source
            for merge in plan.merges.values()
            for match in merge.alignment.file
            if match.found and match.base and not match.wanted
        }
        for merge in plan.merges.values():
            self._plan_file(merge, leaving)
        plan.held |= layout.left_alone
        plan.warnings += layout.warnings
        plan.warnings += [
            f"{old} is now {new}. Its entries follow." for old, new in self._renames.items()
        ]
        if waiting := plan.store.count(Slice(STANDING, ["proposed"], {"by_hand": [None]})):
            verb = "is" if waiting == 1 else "are"
            plan.warnings.append(f"{plural(waiting, 'proposal')} {verb} still waiting, unrendered.")
        self._refuse_loss_by_damage()
        return plan

    def _earlier_files(self) -> list[str]:
        """Files that may hold a block although nothing is to go there any more."""
        disk, agents = self._plan.disk, (None, *self._plan.agents)
        names = {
            *self._records.names,
            *(disk.own_rule_files() if isinstance(disk, RepoFiles) else ()),
        }
        return [name for name in names if (kind := kind_of(name)) is None or kind.agent in agents]

    def _merge(self, name: str, content: Content) -> FileMerge | None:
        plan, disk = self._plan, self._plan.disk
        plan.warnings += [
            f"{name}, line {number}: a merge conflict outside our markers. Resolve it by hand."
            for number in disk.document(name).conflict_lines
        ]
        segments = self._segments.get(name, disk.document(name).segments)
        if disk.read(name) is None:
            if not (any(content.blocks().values()) or content.is_wanted):
                return None
            kind = kind_of(name) if disk.is_project else None
            if kind and not disk.path(kind.folder).is_dir():
                plan.warnings.append(f"{kind.folder} is gone, so {name} is not written.")
                return None
            header = (
                [Segment(OPAQUE, content.header), Segment(PLAIN, [""])] if content.header else []
            )
            segments = [*header, Segment(MANAGED, PADDED)]
        recorded_as = self._recorded_as(name)
        return FileMerge(
            name, disk, segments, content, self._records, recorded_as, self._heir, self._is_released
        )

    def _recorded_as(self, name: str) -> str:
        names = self._records.names
        renamed = next((old for old, new in self._renames.items() if new == name), None)
        if renamed or name in names:
            return renamed or name
        return next(
            (old for old in names if "\0" not in old and self._plan.disk.real_name(old) == name),
            name,
        )

    def _heir(self, owner: str) -> str:
        entries = self._plan.entries
        return (
            latest(entries[owner], lambda key: entries.get(key or "")).id
            if owner in entries
            else owner
        )

    def _is_released(self, owner: str) -> bool:
        """Whether adopted text is the user's own again, as after an undone bootstrap."""
        entry = self._plan.entries.get(owner)
        if entry is None or entry.origin.get("source") != "bootstrap":
            return False
        return entry.status == "withdrawn" or not (entry.files or entry.shared)

    def _plan_file(self, merge: FileMerge, leaving: Mapping[Hashes, str]) -> None:
        plan, name = self._plan, merge.name
        old, document = plan.disk.read(name), plan.disk.document(name)
        plan.hand_edits[name] = self._proposals(merge)
        kept = [edit for edit, proposal in plan.hand_edits[name].items() if proposal.is_waiting]
        plan.pieces[name] = merge.pieces(kept, leaving)
        filled = merge.filled(plan.pieces[name])
        new = old
        if not _same(filled, document.segments):
            new = document.encode(filled, merge.before)
            _verify(name, new, [segment.lines for segment in filled if segment.kind == MANAGED])
        is_renamed = self._recorded_as(name) != name
        heads = self._records.heads(name)
        is_ours = old is None or any(head.made for head in merge.history.heads)
        if name in self._renames.values():
            plan.renamed_records[name] = record_of(merge.history.latest, heads, made=is_ours)
        if not any(plan.pieces[name]) and _may_go(
            name, filled, is_ours and not merge.content.is_wanted
        ):
            new = None
        is_recorded = len(heads) == 1 and merge.history.latest == merge.marks and not is_renamed
        is_news = new != old or not (is_recorded or not merge.wanted)
        record = record_of(merge.marks, heads, made=is_ours) if is_news else None
        plan.files.append(FileChange(name, old, new, record))

    def _proposals(self, merge: FileMerge) -> dict[HandEdit, Proposal]:
        plan, name = self._plan, merge.name
        if not merge.edits:
            return {}
        paths = paths_of(name, plan.disk.document(name)) if plan.disk.is_project else []
        proposer = Proposer(name, paths, merge.alignment, plan.entries)
        found = {
            e: proposer.proposal(e, plan.store, merge.history.last_written) for e in merge.edits
        }
        waiting = [proposal for proposal in found.values() if proposal.is_waiting]
        plan.warnings += [
            f"{name}: the rejected hand edit {short(proposal.id)} is undone."
            for proposal in found.values()
            if proposal.stored and proposal.stored.status == "rejected"
        ]
        if waiting:
            plan.held[name] = (
                f"{name} has {plural(len(waiting), 'hand edit')} waiting, which render keeps."
                " Decide in the inbox, or run `curator render --accept-edits`."
            )
        for proposal in waiting:
            try:
                refuse_secrets({"text": proposal.values})
                BODY.parse(proposal.values["text"])
            except CuratorError as error:
                plan.held[name] = f"{name} was edited between our markers. {error}"
                continue
            if proposal.stored is None or proposal.stored.status == "withdrawn":
                typed = datetime.fromtimestamp(plan.disk.path(name).stat().st_mtime, UTC)
                values = proposal.values | dict.fromkeys(("created", "updated"), times.stamp(typed))
                values["flagged"] = injection_in(RULE.prose(values))
                rank = f"~{len(plan.proposals):07}"
                plan.proposals[proposal.id] = previewed(proposal.id, values, rank, plan.store.scope)
        return found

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


def _may_go(name: str, segments: Sequence[Segment], was_made_by_us: bool) -> bool:
    """Whether a file of our own making has nothing left but its front matter and markers."""
    is_rule_file = any(agent.rules and agent.rules.is_ours(name) for agent in AGENTS.values())
    body = (
        segments[1:]
        if segments and segments[0].kind == OPAQUE and segments[0].lines[:1] == ["---"]
        else segments
    )
    is_main = any(name in agent.main_files for agent in AGENTS.values()) or Path(name).is_absolute()
    is_empty = all(is_blank(line) for segment in body for line in segment.lines)
    return is_empty and (is_rule_file or (was_made_by_us and not is_main))
