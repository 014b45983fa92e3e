"""Where a proposal would best be rendered: among rules, beside those that it is closest to."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.entry import SECTION_SEPARATOR, Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import STANDING, AntiPattern, Standing
from curator_tui.recall.search.engine import Hit, relevant
from curator_tui.review.verdicts import Landing
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.items import marked
from curator_tui.text.prose import is_negative_heading
from curator_tui.text.rules import holds_rules, is_for_any_rule

_NEIGHBOURS = 16
_MOST_READ = 40
"""How many of a section's entries are read to tell what kind it is."""
_MAIN_FILES = [COMMON_FILE, *(name for agent in AGENTS.values() for name in agent.main_files)]
_ACTIVE = Slice(STANDING, ["active"])


class _Section(NamedTuple):
    """A section of one of the files that are in every prompt."""

    file: str
    headings: tuple[str, ...]

    @property
    def place(self) -> str:
        return f"{self.file}#{SECTION_SEPARATOR.join(self.headings)}"


def can_be_placed(entry: Entry) -> bool:
    """Whether the entry still needs a section.

    A successor does not, as it takes its predecessor's place. Nor does a hand edit.
    """
    has_a_place = predecessor_id(entry) or entry.edited_file or entry.files
    return isinstance(entry, Standing) and not has_a_place


def suggested_landing(workspace: Workspace, entry: Entry) -> Landing | None:
    """The section for a proposal, or None to leave it under its lane's heading."""
    if typed := Standing.place.of(entry):
        return Landing(typed)
    is_for_the_project = entry.scope == "project" or entry.is_harvested
    if not can_be_placed(entry) or entry.paths or entry.providers or not is_for_the_project:
        return None
    store = workspace.project
    if not store.page(_ACTIVE._replace(having={"adopted": [True]}), 0, 1):
        return None
    hits: dict[_Section | None, list[Hit]] = defaultdict(list)
    for hit in relevant(workspace, entry.text, [_ACTIVE], _NEIGHBOURS):
        hits[_section_of(hit.entry)].append(hit)
    closest = sorted(hits, key=lambda section: -sum(hit.score**2 for hit in hits[section]))
    for section in chain(closest, _general_sections(store)):
        if section and _suits(store, section, entry):
            return Landing(section.place, next((hit.entry.id for hit in hits[section]), None))
    return None


def _section_of(entry: Entry) -> _Section | None:
    file = next((name for name in _MAIN_FILES if name in entry.files), None)
    is_there = entry.headings and entry.scope == "project"
    return _Section(file, entry.headings) if file and is_there else None


def _general_sections(store: Store) -> Iterator[_Section | None]:
    """Those for rules on any topic. One such as "Avoid" comes first, as it suits fewer."""
    paths = filter(None, store.count_by("section", _ACTIVE))
    for path in sorted(paths, key=lambda path: not is_negative_heading(path)):
        headings = path.split(SECTION_SEPARATOR)
        if all(map(is_for_any_rule, headings[1:] or headings)):
            yield from map(_section_of, _members(store, path))


def _members(store: Store, path: str) -> list[Entry]:
    return store.page(_ACTIVE._replace(having={"section": [path]}), 0, _MOST_READ)


def _suits(store: Store, section: _Section, entry: Entry) -> bool:
    # Under a heading such as "Avoid", a rule would read as its opposite.
    if any(map(is_negative_heading, section.headings)) and not isinstance(entry, AntiPattern):
        return False
    members = _members(store, SECTION_SEPARATOR.join(section.headings))
    texts = tuple(_source(one, section.file) for one in members if section.file in one.files)
    return holds_rules(section.headings, texts)


def _source(entry: Entry, file: str) -> str:
    """Its Markdown there. A successor has none of its own, and is taken for a bullet."""
    own = (position.source for position in entry.positions if position.path == file)
    return next(own, "") or marked("- ", entry.text)
