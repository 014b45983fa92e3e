"""Working out what a render would write. Nothing here writes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.discover import paths_of
from curator_tui.instructions.file_access import FileAccess, RepoFiles, can_be_path
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render import final_check
from curator_tui.instructions.render.file_merge import PADDED, FileMerge
from curator_tui.instructions.render.last_render import MADE, MENDED, LastRender
from curator_tui.instructions.render.layout import FileContent, Layout
from curator_tui.instructions.render.proposals import (
    EditProposal,
    Proposer,
    by_commit,
    find_stored,
    readings_in,
)
from curator_tui.instructions.render.reading import MergeInputs
from curator_tui.instructions.render.renames import find_renames, renamed_blocks, renamed_paths
from curator_tui.instructions.versions import Versions, is_on_default_branch
from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import RULE, STANDING
from curator_tui.model.names import STATUSES, Scope
from curator_tui.model.strings import plural
from curator_tui.model.tree import TreeEdit
from curator_tui.model.visibility import is_rendered
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.store import EVERYTHING, Slice, Store
from curator_tui.store.trees import places_in, with_place
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import injection_in
from curator_tui.text.markdown.blocks import is_blank
from curator_tui.text.markdown.document import MANAGED, OPAQUE, PLAIN, Segment
from curator_tui.text.markdown.hashes import Hashes, hashes_of
from curator_tui.text.secrets import refuse_secrets

_DECIDED = Slice(STANDING, [status for status in STATUSES if status != "proposed"])
_PLACED = EVERYTHING._replace(having={"adopted": [True]})


def file_access(workspace: Workspace, scope: Scope) -> FileAccess:
    return FileAccess() if scope == "global" else RepoFiles(workspace.root)


def renderable(store: Store, *, proposals: bool = False) -> dict[str, Entry]:
    """Everything that a layout needs. Retired entries are in it, as they pass their places on."""
    found = {e.id: e for e in store.entries(Slice(STANDING, STATUSES) if proposals else _DECIDED)}
    placed = [key for key, _ in store.column("id", _PLACED) if key not in found]
    return found | {entry.id: entry for entry in store.get_all(placed)}


def store_fingerprint(store: Store) -> object:
    """A value that differs after any change to the store that could change a file."""
    versions = (store.column("version", part) for part in (Slice(STANDING, ["active"]), _PLACED))
    return store.history.tree_version(), *versions


def plan_render(workspace: Workspace, scope: Scope = "project", *, thorough: bool = True) -> Plan:
    """Plan the render of one store.

    `thorough` looks at every change file first, as a render must before it drops anything.
    """
    store = workspace.store(scope)
    store.refresh(every_file=thorough)
    # Whoever asks, private text gets no place in a file.
    if scope == "private" or not store.exists:
        return Plan(store, file_access(workspace, scope))
    return Planner(store, file_access(workspace, scope), targets(store.config)).plan()


class Planner:
    """Makes a `Plan` for one store.

    To preview a change that is not in the store yet, give the entries that it makes or alters as
    `pending`, its edit to the tree, and the `segments` of each file that it adds markers to.
    `after` is an adoption's plan, which is taken as carried out for the files in `segments`.
    """

    def __init__(
        self,
        store: Store,
        disk: FileAccess,
        agents: Sequence[Agent],
        pending: Mapping[str, Entry] = {},
        tree_edit: TreeEdit | None = None,
        segments: Mapping[str, Sequence[Segment]] = {},
        after: Plan | None = None,
    ) -> None:
        self._plan = plan = Plan(
            store, disk, agents=agents, store_fingerprint=store_fingerprint(store)
        )
        self._segments, self._renames = segments, dict[str, str]()
        entries, plan.tree = renderable(store) | dict(pending), store.history.tree()
        self._adopted = (tree_edit or {}).get("create", {}).keys()
        self._after = after
        if after:
            plan.tree, self._adopted = after.tree, {}.keys()
        if tree_edit or after:
            plan.tree = plan.tree.edited(tree_edit or {})
            places = places_in(plan.tree)
            entries |= {k: with_place(e, places[k]) for k, e in entries.items() if k in places}
        if isinstance(disk, RepoFiles):
            self._renames = find_renames(disk, plan.tree, store)
            plan.updates = renamed_paths(entries.values(), self._renames)
            plan.updates |= dict(self._no_longer_shared(entries))
            if tree_edit := renamed_blocks(plan.tree, self._renames):
                plan.tree_updates, plan.tree = tree_edit, plan.tree.edited(tree_edit)
        plan.entries = entries | {k: with_values(entries[k], v) for k, v in plan.updates.items()}
        ejected = [name for name in store.settings.ejected if name not in segments]
        self._layout = Layout(disk, agents, plan.entries, plan.tree, ejected)
        self._damaged = list(store.damaged_files())
        self._is_on_default_branch = cache(is_on_default_branch)
        self._rendered_files = store.history.rendered_files()
        by_hand = Slice(STANDING, ["proposed", "rejected"], {"by_hand": [True]})
        self._recorded_edits = store.entries(by_hand)

    def _no_longer_shared(
        self, entries: Mapping[str, Entry]
    ) -> Iterator[tuple[str, dict[str, object]]]:
        """Updates for the entries that a git merge has left only in an extracted file.

        Shared as well, they would be back in every prompt.
        """
        disk = self._plan.disk
        mains = {disk.real_name(name) for agent in AGENTS.values() for name in agent.main_files}
        for entry in entries.values():
            files = [self._renames.get(name, name) for name in entry.files]
            if not files or entry.field("shared") is not None or not is_rendered(entry):
                continue
            if not any(n in mains or _is_our_rule_file(n) or not can_be_path(n) for n in files):
                paths = paths_of(files[0], disk.document(files[0])) if kind_of(files[0]) else []
                yield entry.id, {"shared": False, "paths": paths or list(entry.paths)}

    def plan(self) -> Plan:
        plan, layout = self._plan, self._layout
        if not plan.agents:
            plan.warnings.append(
                "Rendering is off, as after an eject. `curator bootstrap` turns it on."
            )
            return plan
        for name in self._earlier_files():
            if real := layout.file_to_write(name, needed=False):
                layout.include(real)
        for name in sorted(layout.files):
            if merge := self._merge(name, layout.files[name]):
                plan.merges[name] = merge
            elif name in self._rendered_files:
                # An earlier render deleted it, and staging has yet to.
                plan.files.append(FileChange(name, None, None))
        self._propose()
        # Text that changes files keeps the form that a formatter gave it.
        arriving = {o.hashes: o.piece.source for m in plan.merges.values() for o in m.left_over()}
        for merge in plan.merges.values():
            plan.files.append(self._file_change(merge, arriving))
        plan.held |= layout.left_alone
        plan.warnings += [*layout.warnings, *self._warnings()]
        return plan

    def _earlier_files(self) -> list[str]:
        """Files that may have markers although nothing is to go there any more."""
        disk, agents = self._plan.disk, (None, *self._plan.agents)
        ours = disk.own_rule_files() if isinstance(disk, RepoFiles) else []
        names = {*self._rendered_files, *ours}
        return [name for name in names if (kind := kind_of(name)) is None or kind.agent in agents]

    def _merge(self, name: str, content: FileContent) -> FileMerge | None:
        """One file's merge. None if the file is missing and is not to be created."""
        plan, disk, layout = self._plan, self._plan.disk, self._layout
        document, is_missing = disk.document(name), disk.read(name) is None
        segments = self._segments.get(name, document.segments)

        def texts() -> list[str]:
            stored = (piece.source for piece in plan.tree.pieces.values())
            in_file = ("\n".join(segment.lines) for segment in segments)
            return [*stored, *(piece.source for piece in content.pieces.values()), *in_file]

        last = LastRender(plan.store, self._last_rendered_name(name), layout.heir, texts)
        recorded = (
            (hashes, layout.heir(key))
            for entry in self._unfinished(name, last)
            for hashes, key in readings_in(entry)
        )
        if is_missing or (name in self._segments and not document.has_block):
            last.forget()
        if self._after and name in self._segments:
            last = last.after(self._after.merges[name].marks())
        # What is being adopted is in the file as if it had been rendered.
        for piece in (plan.tree.pieces[key] for key in self._adopted & content.pieces.keys()):
            if piece.source and name in self._segments:
                last.words[layout.heir(piece.key)].add(hashes_of(piece.source))
        inputs = MergeInputs(content, last, layout.rendered, recorded)
        if is_missing:
            kind = kind_of(name) if disk.is_project else None
            if not (inputs.wanted or content.is_wanted):
                return None
            if kind and not disk.path(kind.folder).is_dir():
                plan.warnings.append(f"{kind.folder} is gone, so {name} is not written.")
                return None
            header = [Segment(OPAQUE, content.header), Segment(PLAIN, [""])]
            segments = [*(header if content.header else ()), Segment(MANAGED, PADDED)]
        merge = FileMerge(name, segments, inputs, self._is_unadopted)
        checkout = disk.checkout if isinstance(disk, RepoFiles) else None
        merge.trace(Versions(checkout, name) if checkout else None, disk.read(name))
        return merge

    def _unfinished(self, name: str, last: LastRender) -> list[Entry]:
        """The file's recorded hand edits that wait for a verdict, or for a render to undo them."""
        own = (entry for entry in self._recorded_edits if entry.edited_file == name)
        return [entry for entry in own if not last.is_carried_out(entry.id)]

    def _last_rendered_name(self, name: str) -> str:
        """The name under which the file was last rendered."""
        renamed = next((old for old, new in self._renames.items() if new == name), None)
        if renamed or name in self._rendered_files:
            return renamed or name
        real_name = self._plan.disk.real_name
        return next(
            (n for n in self._rendered_files if can_be_path(n) and real_name(n) == name), name
        )

    def _is_unadopted(self, key: str) -> bool:
        """Whether adopted text is the user's own again, as after an undone bootstrap."""
        entry = self._plan.entries.get(key)
        if entry is None or entry.origin.get("source") != "bootstrap":
            return False
        return entry.status == "withdrawn" or not (entry.files or entry.shared)

    def _propose(self) -> None:
        """Turn hand edits into inbox items, and hold the files that have some waiting."""
        plan, found = self._plan, list[EditProposal]()
        for name, merge in plan.merges.items():
            paths = paths_of(name, plan.disk.document(name)) if plan.disk.is_project else []
            unfinished = self._unfinished(name, merge.inputs.last)
            rejected = {
                hashes: entry
                for entry in unfinished
                if entry.supersedes and not entry.is_live
                for hashes, _ in readings_in(entry)
            }
            for proposal in Proposer(merge, paths, plan.entries).proposals(merge.edits):
                find_stored(proposal, plan.store, merge.inputs.last)
                # The side of a conflict that was not chosen now reads as an addition.
                typed = proposal.edits[0].in_file
                if earlier := typed and rejected.get(typed.hashes):
                    proposal.id, proposal.stored = earlier.id, earlier
                found.append(proposal)
        for proposal in by_commit(found, _needs_its_own_verdict):
            if proposal.parts:
                find_stored(proposal, plan.store, plan.merges[proposal.file].inputs.last)
            plan.edit_proposals.append(proposal)
            if proposal.is_waiting:
                self._add_to_inbox(proposal)
            elif proposal.stored and proposal.stored.status == "rejected":
                plan.warnings.append(
                    f"{proposal.file}: the rejected hand edit {short(proposal.id)} is undone."
                )
        for name in plan.merges:
            if waiting := [
                p for p in plan.proposals_in(name) if p.is_waiting and self._holds_its_file(p)
            ]:
                plan.held.setdefault(name, _waiting_message(name, waiting))

    def _holds_its_file(self, proposal: EditProposal) -> bool:
        """Whether a waiting edit holds its file. `committed_edits = "accept"` lets most pass."""
        is_trusted = proposal.commit and self._plan.store.settings.committed_edits == "accept"
        return not is_trusted or any(map(_needs_its_own_verdict, proposal.parts_or_self))

    def _add_to_inbox(self, proposal: EditProposal) -> None:
        plan, commit = self._plan, proposal.commit
        if refusal := _refusal(proposal):
            plan.held[proposal.file] = f"{proposal.file} was edited between our markers. {refusal}"
            return
        entry = proposal.stored
        if entry is None or entry.status == "withdrawn":
            saved = datetime.fromtimestamp(plan.disk.path(proposal.file).stat().st_mtime, UTC)
            values = proposal.values | dict.fromkeys(("created", "updated"), times.stamp(saved))
            values["flagged"] = None if proposal.parts else injection_in(RULE.prose(values))
            entry = previewed(proposal.id, values, f"~{len(plan.unrecorded):07}", plan.store.scope)
        checkout = plan.disk.checkout if isinstance(plan.disk, RepoFiles) else None
        is_trusted = (
            checkout and commit and commit.is_certain and not self._holds_its_file(proposal)
        )
        if is_trusted and checkout and commit and self._is_on_default_branch(checkout, commit.id):
            plan.accepted.append(entry)
        elif entry.is_unrecorded:
            plan.unrecorded[entry.id] = entry

    def _file_change(self, merge: FileMerge, arriving: Mapping[Hashes, str]) -> FileChange:
        """A file's new bytes, and the marks to log. It stays as it is if the final check fails."""
        plan, name, last = self._plan, merge.name, merge.inputs.last
        old, document = plan.disk.read(name), plan.disk.document(name)
        proposals = plan.proposals_in(name)
        waiting = (
            part for p in proposals if p.is_waiting for part in p.parts_or_self if part.file == name
        )
        edits = {edit for part in waiting for edit in part.edits}
        kept = [edit for edit in merge.edits if edit in edits]
        plan.pieces[name] = written = merge.pieces_to_write(kept, arriving)
        new, filled = old, merge.filled(written)
        if _shape(filled) != _shape(document.segments):
            final_check.require_markers(name, new := document.encode(filled, merge.before), filled)
            objection = partial(self._why_not_removed, merge)
            if fault := next(
                final_check.unexplained_losses(merge, written, kept, objection), None
            ) or next(final_check.misplaced_entries(merge, written, filled, kept), None):
                plan.held[name] = f"{name} is not written, because {fault}."
                del plan.pieces[name]
                return FileChange(name, old, old)
        is_ours = old is None or last.counts[MADE] > 0
        if not any(written):
            new = self._emptied(merge, filled, is_ours, new)
        settled = [f"!{proposal.id}" for proposal in proposals if not proposal.is_waiting]
        wanted = [*merge.marks(), *settled, *[MADE] * (is_ours and new is not None)]
        if (source := self._last_rendered_name(name)) != name:
            last = LastRender(plan.store, name)
            plan.moved_marks[name] = last.change_to(+merge.inputs.last.counts)
            plan.warnings += [f"{source} is now {name}. Its entries follow."] * (
                source in self._renames
            )
        marks = last.change_to(wanted)
        if new == old and last.is_format_1 and not settled and merge.reads_as_rendered():
            marks = Counter()  # To log these would upgrade the store's format for nothing.
        return FileChange(name, old, new, marks or Counter([MENDED] * (new != old)))

    def _why_not_removed(self, merge: FileMerge, key: str) -> str | None:
        """Why this piece's rendered words must not go. None if a verdict or a move explains it."""
        plan, layout = self._plan, self._layout
        if self._damaged:
            return f"{self._damaged[0]} is damaged. Restore that change file from git, or delete it"
        if (entry := plan.entries.get(layout.heir(key))) is None:
            own = (one for one in merge.file_pieces if one.key == key)
            if key in plan.tree.pieces or next(own).piece.kind != "entry" or plan.store.get(key):
                return None
            return (
                f"the log has lost its entry, {short(key)}. Restore the change file from git,"
                " or delete that line"
            )
        is_narrowed = entry.providers or layout.left_alone or plan.store.settings.ejected
        if is_rendered(entry) and entry.id not in layout.rendered and not is_narrowed:
            return f"its entry is approved and has no file. Run `curator share {entry.short_id}`"
        return None

    def _emptied(
        self, merge: FileMerge, filled: Sequence[Segment], is_ours: bool, new: bytes | None
    ) -> bytes | None:
        """The bytes for a file with nothing between its markers, or None to delete it.

        One that Curator made is deleted, unless it is a main file or has other text. Any other may
        lose its markers.
        """
        name, content = merge.name, merge.inputs.content
        is_main = any(name in agent.main_files for agent in AGENTS.values())
        if content.is_wanted or is_main or Path(name).is_absolute():
            return new
        has_header = bool(filled) and filled[0].kind == OPAQUE and filled[0].lines[:1] == ["---"]
        body = (line for segment in filled[has_header:] for line in segment.lines)
        if all(map(is_blank, body)) and (is_ours or _is_our_rule_file(name)):
            return None
        if not merge.pairs or any(piece.kind != "block" for piece in content.pieces.values()):
            return new
        lines = [line for kind, own in filled if kind != MANAGED for line in own]
        # The blank line that set the pair off has nothing to set off any more.
        lines = (
            lines[:-1] if filled[-1].kind == MANAGED and lines and is_blank(lines[-1]) else lines
        )
        return self._plan.disk.document(name).encode([Segment(PLAIN, lines)])

    def _warnings(self) -> Iterator[str]:
        plan = self._plan
        for name in plan.merges:
            for number in plan.disk.document(name).conflict_lines:
                where = f"{name}, line {number}"
                yield f"{where}: a merge conflict outside our markers. Resolve it by hand."
        if accepted := len(plan.accepted):
            yield f"Hand edits on the default branch count as approved: {plural(accepted, 'item')}."
        losers = Slice(STANDING, ["proposed"], {"rival": [True]})
        rivals = {entry.rival for entry in plan.store.entries(losers)}
        for key in self._layout.rendered:
            if key in rivals or "text" in plan.entries[key].disagreements:
                yield (
                    f"Conflict: two branches reworded {short(key)}. One wording is rendered."
                    " Choose one in the inbox."
                )
        if waiting := plan.store.count(Slice(STANDING, ["proposed"], {"by_hand": [None]})):
            verb = "is" if waiting == 1 else "are"
            yield f"{plural(waiting, 'proposal')} {verb} still waiting, unrendered."


def _refusal(proposal: EditProposal) -> CuratorError | None:
    """Why its words cannot be stored."""
    try:
        refuse_secrets({"text": proposal.values})
        BODY.parse(proposal.values["text"])
    except CuratorError as error:
        return error
    return None


def _needs_its_own_verdict(proposal: EditProposal) -> bool:
    """Whether it must not pass as a part of its commit."""
    first = proposal.edits[0]
    is_suspect = first.in_file and injection_in({"text": first.in_file.piece.source})
    return bool(proposal.is_conflict or (is_suspect and first.kind != "move") or _refusal(proposal))


def _waiting_message(name: str, waiting: Sequence[EditProposal]) -> str:
    conflicts = {p.edits[0].piece.key for p in waiting if p.is_conflict}
    if conflicts:
        return (
            f"{name} has a conflict: both sides changed {plural(len(conflicts), 'line')}."
            " The inbox shows both sides. Choose one there."
        )
    count = sum(part.file == name for proposal in waiting for part in proposal.parts_or_self)
    return (
        f"{name} has {plural(count, 'hand edit')} waiting, which render keeps."
        " Decide in the inbox, or run `curator render --accept-edits`."
    )


def _shape(segments: Sequence[Segment]) -> list[object]:
    """A value that is equal for two lists of segments that give the same lines."""
    return [x for kind, lines in segments for x in ([list(lines)] if kind == MANAGED else lines)]


def _is_our_rule_file(name: str) -> bool:
    return any(agent.rules and agent.rules.is_ours(name) for agent in AGENTS.values())
