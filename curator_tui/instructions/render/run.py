"""A whole render: plan it, say what it means, and write it."""

from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import preview
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.model.names import Scope
from curator_tui.store.workspace import Workspace


class Rendering(NamedTuple):
    plan: Plan
    news: list[str]
    """A sentence for each agent that loads something new."""


def render(workspace: Workspace, scopes: Sequence[Scope], *, write: bool) -> list[Rendering]:
    """The files of every scope are checked before those of any are written."""
    plans = [plan_render(workspace, scope) for scope in scopes]
    results = [Rendering(plan, preview.newly_seen(plan)) for plan in plans]
    for plan in plans:
        plan.warnings = preview.warnings(plan)
    if write:
        publish(workspace, *plans)
    return results
