"""Adopting a survey's accepted units: they become entries, and get markers around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from typing import cast

from curator_tui import git
from curator_tui.file_names import name_on_disk
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS, kind_of, targets
from curator_tui.instructions.bootstrap.survey import FoundFile, Survey, Unit, skip_key
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import publish
from curator_tui.instructions.render.last_render import LastRender
from curator_tui.instructions.render.planner import Planner, renderable
from curator_tui.instructions.render.wording import wording, wording_digest
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import Scope
from curator_tui.model.settings import Settings
from curator_tui.model.strings import digest
from curator_tui.model.tree import (
    Piece,
    PieceKind,
    Tree,
    TreeEdit,
    nest,
    nth_order,
    orders_between,
    with_gap,
)
from curator_tui.model.visibility import is_rendered
from curator_tui.store.change import Change
from curator_tui.store.derived import previewed, with_values
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.blocks import split_bullet
from curator_tui.text.markdown.document import MANAGED, PLAIN, Document, Segment, parsed_document
from curator_tui.text.markdown.hashes import Hashes, hashes_of
from curator_tui.text.markdown.items import items
from curator_tui.text.markdown.links import is_definition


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
    pending: Mapping[str, Entry]
    """The entries that it makes or alters, as they will be."""

    def preview(self, entries: Mapping[str, Entry], edit: TreeEdit) -> Plan:
        """The files after this adoption and a further change to these entries and to the tree."""
        plan, pending = self.plan, {**self.pending, **entries}
        adopted = set(map(plan.disk.real_name, self.files))
        segments = {
            file.name: parsed_document(file.name, file.new or b"").segments
            for file in plan.files
            if file.name in adopted and file.name in plan.merges
        }
        return Planner(plan.store, plan.disk, plan.agents, pending, edit, segments, plan).plan()


def prepare(
    workspace: Workspace,
    survey: Survey,
    *,
    share: bool = False,
    merges: Mapping[str, str] | None = None,
) -> Adoption:
    """Work out an adoption, without writing anything.

    `merges` gives, by a unit's key, the key of the near-duplicate that replaces it.
    """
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
            pending.recognise(accepted, LastRender(store, file.document.name))
            owners = {unit: pending.take(file, unit, written) for unit in accepted}
            pieces = map(pending.in_its_form, pieces_for(file, owners, tree))
            tree_edit.setdefault("create", {}).update((p.id, p.fields()) for p in pieces)
    pending.merge(merges or {})
    names = [file.name for file in survey.files if file.document.name in segments]
    agents = _agents(store, names)
    entries = pending.entries()
    plan = Planner(store, survey.disk, agents, entries, tree_edit, segments).plan()
    skipped = [skip_key(file, unit) for file, unit in survey.offered() if not unit.accepted]
    adopted = len(set(pending.ids.values()))
    return Adoption(
        plan, pending.created, pending.updated, tree_edit, skipped, adopted, names, entries
    )


def adopt(workspace: Workspace, adoption: Adoption) -> Change | None:
    """Carry out an adoption: one change for all of the entries, and then the files."""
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
    """The agents to render for: the present ones, and each whose file is adopted."""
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
        self._restyled: dict[str, str] = {}
        """By source, the entry that a render had put in that form."""

    def _current(self, entry_id: str) -> Entry:
        if entry_id in self.created:
            return previewed(entry_id, self.created[entry_id], self._ranks[entry_id], self._scope)
        return with_values(self._existing[entry_id], self.updated.get(entry_id, {}))

    def _set(self, entry_id: str, **values: object) -> None:
        (self.created.get(entry_id) or self.updated.setdefault(entry_id, {})).update(values)

    def forget(self, names: set[str]) -> None:
        """Take the entries out of these files."""
        for files in self._files.values():
            files -= names

    def recognise(self, units: Sequence[Unit], last: LastRender) -> None:
        """Find the shared entries that a render wrote among these units, before an eject.

        They have their neighbours' form there, such as a full stop, and must not arrive twice.
        """
        texts = {unit.text for unit in units}
        found = {self._by_text[text] for text in texts & self._by_text.keys()}
        letters = cache(_letters)
        for entry in filter(None, map(self._existing.get, last.words.keys() - found)):
            if not (is_rendered(entry) and entry.shared):
                continue
            holders = [unit for unit in units if letters(entry.text) in letters(unit.text)]
            if own := [unit for unit in holders if hashes_of(unit.source) in last.words[entry.id]]:
                self._by_text[own[0].text] = self._restyled[own[0].source] = entry.id
            elif any(last.words[entry.id] & _item_hashes(unit) for unit in holders):
                # It had joined a numbered list, which is adopted whole.
                self._set(entry.id, shared=False)

    def in_its_form(self, piece: Piece) -> Piece:
        """The piece, noting which wording it stands for if that is not its entry's own text."""
        if self._restyled.get(piece.source) != piece.owner:
            return piece
        return piece._replace(says=wording_digest(self._current(piece.owner)))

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
        """Let each kept near-duplicate supersede the dropped one."""
        for dropped, kept in merges.items():
            old, new = self.ids.get(dropped), self.ids.get(kept)
            if old and new and old != new and self._current(new).is_active:
                self._set(old, status="superseded", superseded_by=new)
                if not self._current(new).supersedes:
                    self._set(new, supersedes=old)

    def entries(self) -> dict[str, Entry]:
        """The entries as they will be, for the preview."""
        return {entry_id: self._current(entry_id) for entry_id in (*self.updated, *self.created)}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _item_hashes(unit: Unit) -> set[Hashes]:
    lines = unit.source.split("\n")
    return {hashes_of("\n".join(lines[item.lines.start : item.end])) for item in items(unit.source)}


# Where the markers go, and the pieces that they come to hold


def pieces_for(file: FoundFile, owners: Mapping[Unit, str], tree: Tree) -> Iterator[Piece]:
    """A block for each run of accepted units. `owners` gives the entries that they become."""
    lasting, runs = _headings_that_stay(file.units), list(_runs(file.units))
    taken = (block.order for block in tree.blocks if file.name in block.files and block.order < "8")
    firsts = (next(owners[unit] for unit in run if unit.accepted) for run in runs)
    ids = [tree.unused_id("block", file.name, first) for first in firsts]
    orders = orders_between(max(taken, default=""), "8", ids)
    for run, block_id, order in zip(runs, ids, orders, strict=True):
        yield Piece(block_id, "block", order=order, files={file.name: ()})
        lines, pieces = file.document.segments[run[0].segment].lines, list[Piece]()
        # Ids follow from the text, so that two branches that adopt one file adopt it once.
        copies: Counter[tuple[str, str]] = Counter()
        for at, (unit, above) in enumerate(zip(run, nest(u.block.level for u in run), strict=True)):
            parent = block_id if above is None else pieces[above].id
            copies[parent, unit.source] += 1
            line_id = digest(parent, unit.source, str(copies[parent, unit.source]))
            piece = Piece(
                tree.unused_id(owners[unit], file.name) if unit.accepted else line_id,
                cast("PieceKind", unit.block.kind),
                parent,
                nth_order(at),
                unit.source,
                unit.block.level,
                above=unit.above if above is None else (),
                owner=owners.get(unit, ""),
                keep=unit in lasting,
            )
            blanks = lines[run[at - 1].block.end : unit.block.start] if at else ()
            gap = "".join(f"{line}\n" for line in blanks)
            pieces.append(with_gap(piece, gap, pieces[-1] if at else None))
        yield from pieces


def with_markers(file: FoundFile, *, padded: bool) -> list[Segment]:
    """The file with a pair of markers around each run of accepted units."""
    runs: dict[int, list[Sequence[Unit]]] = defaultdict(list)
    for run in _runs(file.units):
        runs[run[0].segment].append(run)
    segments: list[Segment] = []
    for at, (kind, lines) in enumerate(file.document.segments):
        done = 0
        for run in runs[at]:
            start, end = run[0].block.start, run[-1].block.end
            segments += [
                Segment(PLAIN, lines[done:start]),
                Segment(MANAGED, ["", *lines[start:end], ""] if padded else lines[start:end]),
            ]
            done = end
        segments.append(Segment(kind, lines[done:]))
    return segments


def _is_frame(unit: Unit) -> bool:
    """Whether it is a heading, a divider or another line that is never an entry."""
    return unit.block.kind in ("heading", "divider", "fixed")


def _goes_with_text(unit: Unit) -> bool:
    """Whether it is a closing tag or a link definition, which has to move with its section."""
    return unit.block.kind == "fixed" and (
        unit.source.startswith("</") or is_definition(unit.source)
    )


def _runs(units: Sequence[Unit]) -> Iterator[Sequence[Unit]]:
    """The stretches that each get a pair of markers. Text that is not adopted ends one."""
    run: list[Unit] = []
    for unit in (*units, None):
        goes_on = unit is not None and (unit.accepted or _is_frame(unit))
        if run and not (unit and goes_on and unit.segment == run[0].segment):
            if accepted := [at for at, held in enumerate(run) if held.accepted]:
                closing = takewhile(_goes_with_text, run[accepted[-1] + 1 :])
                yield [*run[: accepted[-1] + 1], *closing]
            run = []
        if unit and goes_on and (run or unit.accepted or unit.block.level):
            run.append(unit)


def _headings_that_stay(units: Sequence[Unit]) -> set[Unit]:
    """Headings that were always empty, or whose section goes on outside their own pair."""
    staying: set[Unit] = set()
    filled: set[Unit] = set()
    above: list[Unit] = []
    interrupted: set[Unit] = set()
    for unit in units:
        while unit.block.level and above and above[-1].block.level >= unit.block.level:
            above.pop()
        if not (unit.accepted or _is_frame(unit)):
            interrupted.update(above)
        if unit.accepted:
            filled.update(above)
        if unit.block.kind not in ("divider", "edge"):
            staying.update(heading for heading in above if heading in interrupted)
        if unit.block.level:
            above.append(unit)
    headings = {unit for unit in units if unit.block.kind == "heading"}
    return (staying | (headings - filled)) & headings


# What the repo says about the files

_NAMING_A_FORMATTER = ("package.json", ".pre-commit-config.yaml", "pyproject.toml", "lefthook.yml")


def line_times(disk: FileAccess, document: Document) -> dict[int, str]:
    """By line number, when git blame says that it was written. Uncommitted lines are left out."""
    if not isinstance(disk, RepoFiles):
        return {}
    blame = ("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file", "-w", "--")
    name = name_on_disk(disk.root, document.name)
    output = (git.run(disk.root, *blame, name, offline=True) or b"").decode("latin-1")
    by_commit: dict[str, str] = {}
    found: dict[int, str] = {}
    groups = r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$(.*?)^filename "
    for commit, line, count, details in re.findall(groups, output):
        if (time := re.search(r"(?m)^author-time (\d{1,11})$", details)) and commit.strip("0"):
            by_commit[commit] = times.stamp(datetime.fromtimestamp(int(time[1]), UTC))
        if commit in by_commit:
            found |= dict.fromkeys(range(int(line), int(line) + int(count)), by_commit[commit])
    return found


def uses_a_formatter(disk: FileAccess) -> bool:
    """Whether the repo uses Prettier or mdformat, which want a blank line inside each marker."""
    if not isinstance(disk, RepoFiles):
        return False
    if any(
        any(disk.root.glob(name))
        for name in (".prettierrc*", "prettier.config.*", ".mdformat.toml")
    ):
        return True
    present = (disk.path(name) for name in _NAMING_A_FORMATTER if disk.path(name).is_file())
    return any(re.search(rb"prettier|mdformat", path.read_bytes()) for path in present)
