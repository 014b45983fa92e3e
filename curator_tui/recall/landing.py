"""Where a proposal would best be rendered: among rules, beside those that it is closest to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.entry import SECTION_SEPARATOR, Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import STANDING, AntiPattern, Standing
from curator_tui.recall.search.engine import relevant
from curator_tui.review.verdicts import Landing
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.items import marked
from curator_tui.text.prose import is_forbidden_under, is_negative_heading
from curator_tui.text.rules import (
    announces_rules,
    holds_rules,
    is_for_any_rule,
    statements,
    subject_of,
)
from curator_tui.text.similarity.reading import Terms
from curator_tui.text.similarity.topic import areas, overlap, share_of, topic

_NEIGHBOURS = 16
# How well a section suits an entry is a sum of shares, each from 0 to 1.
_ON_TOPIC, _CLOSE, _CLOSE_AMONG_RULES = 0.55, 0.65, 0.2
_GENERAL_FIT, _SAME_AREA, _MORE_THAN_CHANCE = 0.3, 0.2, 0.25
_MOST_READ = 40
"""How many of a section's entries are read to tell what kind it is."""
_MAIN_FILES = [COMMON_FILE, *(name for agent in AGENTS.values() for name in agent.main_files)]
_ACTIVE = Slice(STANDING, ["active"])


class _Section(NamedTuple):
    """A section of one of the files that are in every prompt."""

    file: str
    headings: tuple[str, ...]
    sources: Mapping[str, str]
    """By id, the Markdown of its own entries."""

    @property
    def place(self) -> str:
        return f"{self.file}#{SECTION_SEPARATOR.join(self.headings)}"

    def may_take(self, entry: Entry) -> bool:
        # Under a heading such as "Avoid", a rule would read as its opposite.
        is_safe = isinstance(entry, AntiPattern) or not is_forbidden_under(self.headings)
        return is_safe and holds_rules(self.headings, tuple(self.sources.values()))

    def closest(self, words: Terms) -> tuple[float, str | None]:
        """The entry that says what is closest to these words, and how close that is."""
        said = ((key, one) for key, source in self.sources.items() for one in statements(source))
        found = ((_closeness(words, topic(one)), key) for key, one in said)
        score, key = max(found, key=lambda pair: pair[0])
        return score, key if score else None

    def fit(self, entry: Entry) -> float:
        """0 if its heading would narrow the entry, as it has no more than a stray word of it."""
        words, heading = topic(entry.text), self.headings[-1]
        by_heading, (by_rules, _) = _heading_fit(heading, words), self.closest(words)
        if _is_general(self.headings):
            return _GENERAL_FIT + by_rules + is_negative_heading(heading) * _GENERAL_FIT
        least = _CLOSE_AMONG_RULES if announces_rules(heading) else _CLOSE
        return by_heading + by_rules if by_heading >= _ON_TOPIC or by_rules >= least else 0


def _closeness(one: Terms, other: Terms) -> float:
    """A short rule is close to a long one that has its words, or that is of the same area."""
    has_words = share_of(one, other) * (overlap(one, other) >= _MORE_THAN_CHANCE)
    return (overlap(one, other) + has_words) / 2 + _SAME_AREA * bool(areas(one) & areas(other))


def can_be_placed(entry: Entry) -> bool:
    """Whether the entry still needs a section.

    A successor does not, as it takes its predecessor's place. Nor does a hand edit.
    """
    has_a_place = predecessor_id(entry) or entry.edited_file or entry.files
    return isinstance(entry, Standing) and not (has_a_place or entry.is_placeholder)


def suggested_landing(workspace: Workspace, entry: Entry) -> Landing | None:
    """The section for a proposal. Where none suits it, the file alone, for its lane's heading.

    None leaves it to be shared, as when no file is adopted.
    """
    if typed := Standing.place.of(entry):
        return Landing(typed)
    is_for_the_project = entry.scope == "project" or entry.is_harvested
    # Words that bring a heading along, such as "Never", could mean something else under another.
    if entry.field("under"):
        return None
    if not can_be_placed(entry) or entry.paths or entry.providers or not is_for_the_project:
        return None
    store = workspace.project
    if not store.page(_ACTIVE._replace(having={"adopted": [True]}), 0, 1):
        return None
    words = topic(entry.text)
    hits = (hit.entry for hit in relevant(workspace, entry.text, [_ACTIVE], _NEIGHBOURS))
    paths = [SECTION_SEPARATOR.join(other.headings) for other in hits]
    for path in filter(None, store.count_by("section", _ACTIVE)):
        headings = path.split(SECTION_SEPARATOR)
        if _is_general(headings) or _heading_fit(headings[-1], words):
            paths.append(path)
    sections = (one for path in dict.fromkeys(paths) for one in _sections(store, path))
    fits = [(one.fit(entry), one) for one in sections if one.may_take(entry)]
    score, best = max(fits, key=lambda pair: pair[0], default=(0, None))
    if best and score:
        return Landing(best.place, best.closest(words)[1])
    adopted = {name for names in store.count_by("file", _ACTIVE) for name in names.split("\n")}
    return next((Landing(name) for name in _MAIN_FILES if name in adopted), None)


def _sections(store: Store, path: str) -> Iterator[_Section]:
    members = store.page(_ACTIVE._replace(having={"section": [path]}), 0, _MOST_READ)
    for file in dict.fromkeys(_MAIN_FILES) if path else ():
        if own := [entry for entry in members if file in entry.files]:
            yield _Section(file, own[0].headings, {one.id: _source(one, file) for one in own})


def _source(entry: Entry, file: str) -> str:
    """Its Markdown there. A successor has none of its own, and is taken for a bullet."""
    own = (position.source for position in entry.positions if position.path == file)
    return next(own, "") or marked("- ", entry.text)


def _is_general(headings: Sequence[str]) -> bool:
    """The first of several headings is the file's title, which narrows nothing."""
    return all(map(is_for_any_rule, headings[1:] or headings))


def _heading_fit(heading: str, words: Terms) -> float:
    """How much of what a heading is about, these words are about too."""
    subject, ours = topic(subject_of(heading)), areas(words)
    akin = frozenset(term for term in subject if areas(frozenset([term])) & ours)
    return share_of(subject, words | akin)
