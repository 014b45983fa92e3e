"""Trust in an observation: a sum of events, so that branches add up."""

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import OBSERVATION
from curator_tui.store.draft import Draft

CONFIRMATION = 0.05
CONTRADICTION = 0.10


def why_not(entry: Entry) -> str | None:
    if entry.lane is not OBSERVATION:
        return f"{entry.short_id} is {entry.lane.a_name}. Only an observation has trust."
    return None if entry.is_live else f"{entry.short_id} is {entry.status}. Approve it first."


def confirm_in(draft: Draft, entry_id: str) -> None:
    # The step that was really taken is recorded, so undoing one at the cap takes nothing away.
    step = min(CONFIRMATION, 1 - draft[entry_id]["trust"])
    draft.add(entry_id, trust=step, confirmed_count=1)
    draft.set(entry_id, last_confirmed=draft.time)


def contradict_in(draft: Draft, entry_id: str) -> None:
    draft.add(entry_id, trust=-min(CONTRADICTION, draft[entry_id]["trust"]), contradicted_count=1)
