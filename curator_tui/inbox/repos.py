"""What waits in each of a person's repos."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from curator_tui.errors import CuratorError, explain
from curator_tui.inbox.groups import inbox, to_review
from curator_tui.inbox.unrecorded import look_in_other_checkouts
from curator_tui.model.lanes import Note
from curator_tui.store.known_repos import known_repos
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


class RepoInbox(NamedTuple):
    """One repo's inbox, as far as its stores tell. The files are not checked."""

    path: Path
    waiting: int = 0
    blocked: int = 0
    """How many of those are an agent's note that it cannot go on."""
    problem: str | None = None
    """Why its store could not be read."""

    @property
    def summary(self) -> str:
        waiting = f"{self.waiting:,} waiting" if self.waiting else "nothing waits"
        return self.problem or waiting + (f", {self.blocked:,} blocked" if self.blocked else "")

    def to_dict(self) -> dict[str, object]:
        return self._asdict() | {"path": str(self.path)}


def repo_inboxes(home: Path) -> list[RepoInbox]:
    """Repos with a blocked agent come first, and then those in which most waits."""
    found = filter(None, (_inbox_of(root, home) for root in known_repos(home)))
    return sorted(found, key=lambda repo: (not repo.blocked, -repo.waiting))


def _inbox_of(root: Path, home: Path) -> RepoInbox | None:
    try:
        with contextlib.closing(Workspace(root, home=home, as_person=True)) as workspace:
            # What waits in the global store would be counted once for every repo.
            workspace.all_stores = (workspace.project, workspace.private)
            unrecorded = look_in_other_checkouts(workspace)
            elsewhere = unrecorded.elsewhere
            if workspace.root != root or not (workspace.stores or elsewhere):
                return None
            waiting = to_review(inbox(workspace, (), unrecorded))
            blocked = workspace.count(Slice(["note"], ["active"], {"kind": ["blocked"]}))
            blocked += sum(isinstance(e, Note) and e.kind == "blocked" for e in elsewhere.values())
            return RepoInbox(root, waiting, blocked)
    except (CuratorError, OSError) as error:
        return RepoInbox(root, problem=explain(error))
