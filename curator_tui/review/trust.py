"""Trust in an observation: a sum of events, so that branches add up."""

from curator_tui.model.lanes import Observation
from curator_tui.store.draft import Draft

CONFIRMATION = 0.05
CONTRADICTION = 0.10


def confirm_in(draft: Draft, entry_id: str) -> None:
    # The step that was really taken is recorded, so undoing one at the cap takes nothing away.
    step = min(CONFIRMATION, 1 - Observation.trust.of(draft[entry_id]))
    draft.add(entry_id, trust=step, confirmed_count=1)
    draft.set(entry_id, last_confirmed=draft.time)


def contradict_in(draft: Draft, entry_id: str) -> None:
    draft.add(
        entry_id,
        trust=-min(CONTRADICTION, Observation.trust.of(draft[entry_id])),
        contradicted_count=1,
    )
