"""Turning a survey's accepted units into entries and marker lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.bootstrap.marking import pieces_for, with_markers
from curator_tui.instructions.bootstrap.surroundings import line_times, uses_a_formatter
from curator_tui.instructions.bootstrap.survey import FoundFile, Survey, Unit, skip_key
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import publish
from curator_tui.instructions.render.planner import Planner, renderable
from curator_tui.instructions.render.wording import wording
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import Scope
from curator_tui.model.settings import Settings
from curator_tui.model.strings import digest
from curator_tui.model.tree import TreeEdit
from curator_tui.model.visibility import is_rendered
from curator_tui.store.change import Change
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import split_bullet
from curator_tui.text.markdown.document import Segment


@dataclass
class Adoption:
    """All that a bootstrap would do."""

    plan: Plan
    created: dict[str, Values]
    updated: dict[str, Values]
    tree: TreeEdit
    skipped: list[str]
    adopted: int
    files: list[str]


def prepare(
    workspace: Workspace,
    survey: Survey,
    *,
    share: bool = False,
    merges: Mapping[str, str] | None = None,
) -> Adoption:
    """`merges` gives, by a unit's key, the key of the near-duplicate that replaces it."""
    store = workspace.store(survey.scope)
    store.refresh(every_file=True)
    pending = _Pending(renderable(store, proposals=True), share, survey.scope)
    padded = uses_a_formatter(survey.disk)
    segments: dict[str, Sequence[Segment]] = {}
    tree = store.history.tree()
    # A file that has lost its markers is adopted afresh.
    bare = {file.name for file in survey.files if not file.document.has_block}
    tree_edit = tree.without_files(bare.__contains__)
    pending.forget(bare)
    for file in survey.files:
        if accepted := [unit for unit in file.units if unit.accepted]:
            segments[file.document.name] = with_markers(file, padded=padded)
            written = line_times(survey.disk, file.document)
            owners = {unit: pending.take(file, unit, written) for unit in accepted}
            pieces = pieces_for(file, owners, tree)
            tree_edit.setdefault("create", {}).update((p.id, p.fields()) for p in pieces)
    pending.merge(merges or {})
    names = [file.name for file in survey.files if file.document.name in segments]
    agents = _agents(store, names)
    plan = Planner(store, survey.disk, agents, pending.entries(), tree_edit, segments).plan()
    skipped = [skip_key(file, unit) for file, unit in survey.offered() if not unit.accepted]
    adopted = len(set(pending.ids.values()))
    return Adoption(plan, pending.created, pending.updated, tree_edit, skipped, adopted, names)


def adopt(workspace: Workspace, adoption: Adoption) -> Change | None:
    """One change for all of the entries, then the files."""
    plan, store = adoption.plan, adoption.plan.store
    publish.check_writable(plan.disk, plan.changes)
    with workspace.change(store.scope, "bootstrap") as draft:
        publish.refuse_if_stale(plan)
        for entry_id, values in adoption.created.items():
            # The text is in force already, so the injection screen is left to lint.
            draft.create(lane_named(str(values["lane"])), values, entry_id, reviewed=True)
        for entry_id, values in adoption.updated.items():
            draft.update(entry_id, values, reviewed=True)
        draft.edit_tree(adoption.tree)
        if is_news := bool(draft.edits or draft.tree):
            publish.note_files(draft, plan)
        if adoption.skipped:
            draft.details["skipped"] = " ".join(adoption.skipped)
    if list(plan.agents) != targets(store.config):
        store.config.set(Settings.targets, [agent.name for agent in plan.agents])
    if taken_up := set(store.settings.ejected) & {plan.disk.real_name(n) for n in adoption.files}:
        store.config.set(Settings.ejected, [n for n in store.settings.ejected if n not in taken_up])
    if is_news:
        publish.propose_hand_edits(workspace, plan)
        publish.replace_files(plan.disk, plan.changes)
    else:
        publish.publish(workspace, plan)
    return draft.change


def _agents(store: Store, adopted: Sequence[str]) -> list[Agent]:
    """An agent whose file is adopted becomes a target."""
    names = {agent.name for agent in targets(store.config)} or set(Settings.targets.default)
    names |= {kind.agent.name for name in adopted if (kind := kind_of(name)) and kind.agent}
    return [agent for agent in AGENTS.values() if agent.name in names]


class _Pending:
    """The entries to create, and the fields to set on those that the store already has."""

    def __init__(self, existing: Mapping[str, Entry], share: bool, scope: Scope) -> None:
        self.created: dict[str, Values] = {}
        self.updated: dict[str, Values] = {}
        self.ids: dict[str, str] = {}
        """By unit key."""
        self._ranks: dict[str, str] = {}
        self._files = {e.id: {p.path for p in e.positions} for e in existing.values()}
        """By entry, the files in which it has a place."""
        self._existing = existing
        self._share = share
        self._scope: Scope = scope
        self._by_text = {
            text: entry.id
            for entry in existing.values()
            if is_rendered(entry)
            for text in (entry.text, split_bullet(wording(entry, scoped=True))[1])
        }

    def _current(self, entry_id: str) -> Entry:
        if entry_id in self.created:
            return previewed(entry_id, self.created[entry_id], self._ranks[entry_id], self._scope)
        return with_values(self._existing[entry_id], self.updated.get(entry_id, {}))

    def _set(self, entry_id: str, **values: object) -> None:
        (self.created.get(entry_id) or self.updated.setdefault(entry_id, {})).update(values)

    def forget(self, names: set[str]) -> None:
        for files in self._files.values():
            files -= names

    def take(self, file: FoundFile, unit: Unit, times: Mapping[int, str]) -> str:
        """Make the unit an entry, and return its id. `times` says when each line was written."""
        lines = range(unit.line, unit.line + unit.source.count("\n") + 1)
        written = max(filter(None, map(times.get, lines)), default=None)
        kind = kind_of(file.name)
        share = (
            self._share and (kind is not None or self._scope == "global") and not file.is_on_request
        )
        # What one agent loads on request is not for the others, nor for every prompt.
        only_for = (
            [kind.agent.name if kind.agent else kind.tool.lower()]
            if kind and file.is_on_request
            else []
        )
        entry_id = self.ids[unit.key] = self._id_for(file, unit)
        fresh: Values = {
            "lane": unit.lane,
            "status": "active",
            "text": unit.text,
            "paths": file.paths,
        }
        fresh |= {"shared": share, "origin": {"source": "bootstrap"}}
        fresh |= {"providers": only_for} | ({"created": written} if written else {})
        if entry_id not in self._existing:
            self.created.setdefault(entry_id, fresh)
            self._ranks.setdefault(entry_id, f"~{len(self._ranks):07}")
        elif self._current(entry_id).status == "withdrawn":
            self._set(entry_id, **fresh)
        entry = self._current(entry_id)
        others = self._files.setdefault(entry_id, set())
        if others and entry.paths:
            wider = list(dict.fromkeys([*entry.paths, *file.paths])) if file.paths else []
            self._set(entry_id, paths=wider)
        if others and entry.providers and not only_for:
            self._set(entry_id, providers=[])
        if share:
            self._set(entry_id, shared=True)
        others.add(file.name)
        return entry_id

    def _id_for(self, file: FoundFile, unit: Unit) -> str:
        """An entry with these words that is not in this file yet, else an id derived from them."""
        for known in (self.ids.get(unit.key), self._by_text.get(unit.text)):
            if known and file.name not in self._files[known]:
                return known
        entry_id = unit.key
        while entry_id in self.created or (
            entry_id in self._existing and self._current(entry_id).status != "withdrawn"
        ):
            entry_id = digest(entry_id)
        return entry_id

    def merge(self, merges: Mapping[str, str]) -> None:
        for dropped, kept in merges.items():
            old, new = self.ids.get(dropped), self.ids.get(kept)
            if old and new and old != new and self._current(new).is_active:
                self._set(old, status="superseded", superseded_by=new)
                if not self._current(new).supersedes:
                    self._set(new, supersedes=old)

    def entries(self) -> dict[str, Entry]:
        """The entries as they will be, for the preview."""
        return {entry_id: self._current(entry_id) for entry_id in (*self.updated, *self.created)}
