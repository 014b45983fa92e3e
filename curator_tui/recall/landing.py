"""Where a proposal would best be rendered: beside the entries that it is closest to."""

from collections import defaultdict

from curator_tui.instructions.agents.declaration import COMMON_FILE
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.model.entry import SECTION_SEPARATOR, Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import STANDING, AntiPattern, Standing
from curator_tui.recall.search.engine import relevant
from curator_tui.review.verdicts import Landing
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.prose import is_negative_heading

_NEIGHBOURS = 8
_MAIN_FILES = [COMMON_FILE, *(name for agent in AGENTS.values() for name in agent.main_files)]


def can_be_placed(entry: Entry) -> bool:
    """Whether the entry still needs a section.

    A successor does not, as it takes its predecessor's place. Nor does a hand edit.
    """
    has_a_place = predecessor_id(entry) or entry.edited_file or entry.files
    return isinstance(entry, Standing) and not has_a_place


def suggested_landing(workspace: Workspace, entry: Entry) -> Landing | None:
    """The section for a proposal, or None to leave it among the shared entries at the end."""
    if typed := Standing.place.of(entry):
        return Landing(typed)
    is_for_the_project = entry.scope == "project" or entry.is_harvested
    if not can_be_placed(entry) or entry.paths or entry.providers or not is_for_the_project:
        return None
    adopted = Slice(STANDING, ["active"], {"adopted": [True]})
    if not workspace.project.page(adopted, 0, 1):
        return None
    scores: dict[str, float] = defaultdict(float)
    closest: dict[str, str] = {}
    for hit in relevant(workspace, entry.text, [Slice(STANDING, ["active"])], _NEIGHBOURS):
        other = hit.entry
        file = next((name for name in _MAIN_FILES if name in other.files), None)
        # Under a heading such as "Avoid", a rule would read as its opposite.
        is_reversed = any(map(is_negative_heading, other.headings))
        is_safe = isinstance(entry, AntiPattern) or not is_reversed
        if file and other.headings and is_safe and other.scope == "project":
            place = f"{file}#{SECTION_SEPARATOR.join(other.headings)}"
            scores[place] += hit.score**2
            closest.setdefault(place, other.id)
    best = max(scores, key=scores.__getitem__, default=None)
    return Landing(best, closest[best]) if best else None
