"""Hand edits for the app's watcher, which keeps them on its workspace."""

from curator_tui.inbox.unrecorded import hand_edits_in, plan_renders
from curator_tui.instructions.plan import Plan
from curator_tui.model.names import Scope
from curator_tui.store.workspace import Workspace


def look_for_hand_edits(workspace: Workspace) -> dict[Scope, Plan]:
    plans = plan_renders(workspace)
    workspace.hand_edits = hand_edits_in(plans)
    return plans
