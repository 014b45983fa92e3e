"""Hand edits come to the inbox as soon as they are in a file, before any render records them."""

import contextlib

from curator_tui.checks.selection import is_quick_to_render
from curator_tui.errors import CuratorError
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.names import Scope
from curator_tui.store.workspace import Workspace


def look_for_hand_edits(workspace: Workspace) -> dict[Scope, Plan]:
    """Fill in `workspace.hand_edits`, and return the plans of the renders that could be made."""
    plans: dict[Scope, Plan] = {}
    for store in (workspace.project, workspace.personal):
        # The agents' home folders are read only once the person has had them rendered.
        is_wanted = store is workspace.project or (store.exists and store.history.renders())
        if is_wanted and is_quick_to_render(store):
            with contextlib.suppress(CuratorError, OSError):
                plans[store.scope] = plan_render(workspace, store.scope, thorough=False)
    workspace.hand_edits = {key: e for plan in plans.values() for key, e in plan.proposals.items()}
    return plans
