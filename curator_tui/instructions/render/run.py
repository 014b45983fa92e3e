"""A render as a person sees it before it is written, for the work tree or for git's index."""

import contextlib
import tempfile
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import preview
from curator_tui.instructions.render.planner import Planner
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

_NEEDED = (STORE_FOLDER, ".rulesync", ":(icase)*.md*", "*.markdown", "*.txt", "*.*rules")


class Rendering(NamedTuple):
    """A planned render, and what it means for the agents."""

    plan: Plan
    news: list[str]
    """A sentence for each agent that loads something new."""


def with_news(plan: Plan) -> Rendering:
    plan.warnings = preview.warnings(plan)
    return Rendering(plan, preview.newly_seen(plan))


def plan_staged(workspace: Workspace) -> Rendering:
    """The render of what a commit would hold, planned on a throw-away copy of git's index."""
    names = git.run(workspace.root, "ls-files", "-z", "--", *_NEEDED)
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        prefix = (git.run(workspace.root, "rev-parse", "--show-prefix") or b"").decode().strip()
        copying = ("checkout-index", "-z", "--stdin", f"--prefix={Path(folder).as_posix()}/")
        with_links = ("-c", "core.symlinks=true")
        if names is None or git.run(workspace.root, *with_links, *copying, stdin=names) is None:
            raise CuratorError("--staged needs a git checkout with no unmerged files.")
        root = Path(folder, prefix)
        (root / ".git").mkdir(parents=True)
        store, disk = Store(root / STORE_FOLDER, "project"), RepoFiles(root, workspace.root)
        if not (workspace.project.exists or store.exists):
            return Rendering(Plan(store, disk), [])
        # A store of which nothing is staged is an empty one, against which a render has drifted.
        store.log.folder.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(store.cache):
            rendering = with_news(Planner(store, disk, targets(store.config)).plan())
    plan, lacking = rendering.plan, "holds text that the staged store lacks"
    for name in plan.edited_by_hand & plan.held.keys():
        plan.held[name] = f"{name} {lacking}. Run `curator render --stage`."
    return rendering
