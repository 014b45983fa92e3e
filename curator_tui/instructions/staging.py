"""Git's index: staging the store with the rendered files, and checking what is staged."""

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.file_names import name_on_disk
from curator_tui.instructions.agents.registry import targets
from curator_tui.instructions.connect.subfolder import with_link
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import Planner
from curator_tui.instructions.render.preview import Rendering, with_news
from curator_tui.model.strings import plural
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.repo_tools import why_ignored
from curator_tui.store.rewriting import pack_uncommitted, resolve_conflicts
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

_NAMED_FILES = 8
_NEEDED = (STORE_FOLDER, ".rulesync", ":(icase)*.md*", "*.markdown", "*.txt", "*.*rules")


def untracked_sources(workspace: Workspace) -> list[str]:
    """The store's files that `git commit -a` would leave behind."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard", "--", STORE_FOLDER)
    return git.paths(workspace.root, *listing) or []


def left_behind(sources: Sequence[str]) -> str:
    heading = f"Not in git yet, so `git commit -a` would leave out {plural(len(sources), 'file')}:"
    more = [f"and {len(sources) - _NAMED_FILES:,} more"] if len(sources) > _NAMED_FILES else []
    return "\n  ".join([heading, *sources[:_NAMED_FILES], *more])


def stage(workspace: Workspace, names: Sequence[str]) -> None:
    """Stage the store together with rendered files, as they belong in one commit."""
    workspace.project.protect()
    resolve_conflicts(workspace.project)
    # Staging first shows that git can, before files that its index holds are packed.
    _add(workspace, [])
    pack_uncommitted(workspace.project, staged_too=True)
    root, disk = workspace.root, RepoFiles(workspace.root)
    names = [name_on_disk(root, name) for name in with_link(root, names)]
    tracked = git.paths(root, "--literal-pathspecs", "ls-files", "-z", "--", *names) or []
    ignored = git.ignored(root, names)
    # A deletion is staged too. Adding a file that is still in conflict would mark it as resolved.
    wanted = (n for n in names if n in tracked or (n not in ignored and (root / n).exists()))
    _add(workspace, [name for name in wanted if not disk.document(name).conflict_lines])


def _add(workspace: Workspace, names: Sequence[str]) -> None:
    if git.run(workspace.root, "--literal-pathspecs", "add", "--", STORE_FOLDER, *names) is None:
        cause = why_ignored(workspace.project.folder) or f"Run `git add {STORE_FOLDER}` to see why."
        raise CuratorError(f"git could not stage the files. {cause}")


def _copy_index(root: Path, folder: Path) -> None:
    try:
        names = git.output(root, "ls-files", "-z", "--", *_NEEDED)
        copying = ("checkout-index", "-z", "--stdin", f"--prefix={folder.as_posix()}/")
        git.output(root, *copying, stdin=names)
    except git.GitError as error:
        raise CuratorError(f"--staged needs a checkout that git can copy: {error}") from error


def plan_staged(workspace: Workspace) -> Rendering:
    """The render of what a commit would hold, planned on a throw-away copy of git's index."""
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        _copy_index(workspace.root, Path(folder))
        root = Path(folder, git.prefix(workspace.root))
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
