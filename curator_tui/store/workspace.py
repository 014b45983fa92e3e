"""Where Curator was started: the repo, its store, the user's own stores, and who is acting."""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.file_names import real_path
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Thread
from curator_tui.model.names import SCOPES, Scope, Verb
from curator_tui.model.signatures import running_agent
from curator_tui.model.strings import one_line, printable
from curator_tui.progress import Progress
from curator_tui.store.branches import SharedLog
from curator_tui.store.cache_files import USER_NAME, CacheFile
from curator_tui.store.places import STORE_FOLDER as STORE_FOLDER
from curator_tui.store.places import global_store, private_store, root_of
from curator_tui.store.store import Author, Slice, Store

if TYPE_CHECKING:
    from curator_tui.store.change import Change
    from curator_tui.store.draft import Draft

_Found = TypeVar("_Found")
_Entry = TypeVar("_Entry", bound=Entry)


class Workspace:
    """A repo's three stores (project, private and personal), and who is acting on them."""

    def __init__(
        self,
        start: Path,
        *,
        actor: str | None = None,
        home: Path | None = None,
        clock: Callable[[], datetime] | None = None,
        as_person: bool = False,
        via: str | None = None,
        progress: Progress | None = None,
        wait_for_cache: bool = True,
    ) -> None:
        """`as_person` is for the app, where a person decides even if an agent started it.

        `via` names the front end in each change. Without `wait_for_cache`, reads answer from what
        the caches hold while those are being rebuilt, and `is_behind` says so.
        """
        home = home or Path(global_store())
        self.start = Path(real_path(start))
        self.root = Path(root_of(str(self.start), str(home)))
        self.project = Store(self.root / STORE_FOLDER, "project")
        self.personal = Store(home, "global")
        private = private_store(str(self.root))
        self._is_in_git = private is not None
        self.private = Store(Path(private or self.root / ".git" / "curator" / "private"), "private")
        self.all_stores: Sequence[Store] = (self.project, self.private, self.personal)
        """All three, whether or not they exist yet."""
        self.shared_log = SharedLog(self.root, self.project)
        self.project.on_append = self.shared_log.keep
        self.clock = clock or times.now
        self.via = via
        self.allows_secrets = False
        self.agent: str | None = None
        """The agent that is acting, by the name that it signs with. None for a person."""
        if actor:
            self.actor = actor
        elif not as_person and (signature := running_agent()):
            self.agent = signature.actor
        self.progress = progress
        for store in self.all_stores:
            store.cache.progress, store.cache.waits = progress, wait_for_cache

    @cached_property
    def actor(self) -> str:
        """The name that changes are signed with."""
        name = (
            os.environ.get("CURATOR_ACTOR", "").strip()
            or self.agent
            or _git_user_name(self.root)
            or os.environ.get("USER")
            or os.environ.get("USERNAME")
        )
        return printable(one_line(name or "unknown"))

    @property
    def branch(self) -> str | None:
        return git.branch(self.root)

    @property
    def local_folder(self) -> Path:
        """The folder for this repo's local state, which is never committed."""
        return self.private.folder if self._is_in_git else self.project.folder / "cache"

    @property
    def stores(self) -> list[Store]:
        """The stores that exist."""
        return [store for store in self.all_stores if store.exists]

    def store(self, scope: Scope) -> Store:
        if scope not in SCOPES:
            raise CuratorError(f"Unknown scope '{scope}'. Choose from {', '.join(SCOPES)}.")
        return next(store for store in self.all_stores if store.scope == scope)

    def warnings(self) -> Iterator[str]:
        """What is wrong with the stores, but need not stop a command."""
        for store in self.stores:
            yield from store.config.warnings()
            for path, cause in store.damaged_files().items():
                yield f"Skipped the damaged change file {path}: {cause}"

    @property
    def is_behind(self) -> bool:
        """Whether a read did without the newest changes, rather than wait for the cache."""
        return any(store.cache.is_behind for store in self.all_stores)

    def refresh(self) -> None:
        for store in self.all_stores:
            store.refresh()

    def take_verdicts(self) -> None:
        """Take in what was decided elsewhere about this branch's notes and proposals."""
        # In a sandbox the store may be read-only. They then arrive with the next merge.
        with contextlib.suppress(CuratorError, OSError):
            self.shared_log.take_verdicts(self.branch)

    @property
    def generations(self) -> tuple[int, ...]:
        """A counter for each store, which changes whenever its content does."""
        return tuple(store.generation for store in self.stores)

    def reopen(
        self, *, via: str | None = None, as_person: bool = False, progress: Progress | None = None
    ) -> Workspace:
        """The same stores with database connections of their own, for use in another thread."""
        home, via = self.personal.folder, via or self.via
        other = Workspace(self.start, home=home, as_person=True, via=via, progress=progress)
        if not (as_person and self.agent):
            other.agent = self.agent
            # The name is copied only if it is known already, as asking git for it takes time.
            if "actor" in vars(self):
                other.actor = self.actor
        return other

    def close(self) -> None:
        for store in self.all_stores:
            store.cache.close()

    def require_private(self) -> None:
        if not self._is_in_git:
            raise CuratorError(
                f"Private memory is kept in git's own folder, and {self.root} is not in a git"
                " repository. Run `git init` first."
            )

    @contextlib.contextmanager
    def change(self, scope: Scope, verb: Verb) -> Iterator[Draft]:
        """Lock a store and give a draft to fill, which is saved as one change by this actor."""
        from curator_tui.store import approvals

        if scope == "private":
            self.require_private()
        store, branch = self.store(scope), None if scope == "global" else self.branch
        with store.change(Author(self.actor, branch, self.clock, self.via), verb) as draft:
            draft.allows_secrets = self.allows_secrets
            yield draft
            if self.agent and draft.edits:
                approvals.refuse_guard_changes(draft)
                draft.details[approvals.AGENT] = self.agent
                if approvals.is_verdict(verb, draft, store.get):
                    self._require_agents_may_decide()
                    draft.details[approvals.VERDICT] = True
        self.remember_repo()

    def remember_repo(self) -> None:
        """List this repo among the person's own, once it has a store."""
        from curator_tui.store.known_repos import remember_repo

        if self.project.exists or self.private.exists:
            remember_repo(self.personal.folder, self.root)

    @contextlib.contextmanager
    def allowing_secrets(self) -> Iterator[None]:
        """Within this block, a person may store text that only looks like a secret."""
        if self.agent:
            raise CuratorError(
                f"Only a person can overrule the secret screen, and this is {self.agent}."
                " Nothing was saved. Leave the value out."
            )
        self.allows_secrets = True
        try:
            yield
        finally:
            self.allows_secrets = False

    def _require_agents_may_decide(self) -> None:
        if not all(store.settings.agent_verdicts for store in (self.project, self.personal)):
            raise CuratorError(
                f"Only a person gives verdicts here, and this is {self.agent}. Nothing was changed."
                " Propose it or write a note, and a person will decide."
            )

    def entries(self, within: Slice) -> list[Entry]:
        return [entry for store in self.stores for entry in store.entries(within)]

    def of_lane(self, entry_class: type[_Entry], within: Slice) -> list[_Entry]:
        """The slice's entries in one lane, typed as that lane's."""
        found = self.entries(within._replace(lanes=[entry_class.lane_info.name]))
        return [entry for entry in found if isinstance(entry, entry_class)]

    def count(self, within: Slice) -> int:
        return sum(store.count(within) for store in self.stores)

    def get(self, entry_id: str | None) -> Entry | None:
        """The stored entry with this full id."""
        withdrawn = None
        # An import gives a record the same id in any store, and may have been undone in one.
        for stored in filter(None, (store.get(entry_id) for store in self.stores)):
            if stored.status != "withdrawn":
                return stored
            withdrawn = withdrawn or stored
        return withdrawn

    def find(self, prefix: str, unrecorded: Callable[[], Iterable[Entry]] = tuple) -> Entry:
        """The one entry whose id starts with `prefix`.

        `unrecorded` gives entries that no store holds yet. It is slow, so it is the last resort.
        """
        wanted = _prefix(prefix)
        stored: dict[str, Entry] = {}
        for entry in (entry for store in self.stores for entry in store.starting_with(wanted)):
            if entry.id not in stored or stored[entry.id].status == "withdrawn":
                stored[entry.id] = entry
        found = list(stored.items())
        if all(entry.status == "withdrawn" for entry in stored.values()):
            found = [(e.id, e) for e in unrecorded() if e.id.startswith(wanted)] or found
        return _only(found, wanted, "entry", "curator list --all")

    def find_thread(self, prefix: str) -> Thread:
        thread = self.find(prefix)
        if not isinstance(thread, Thread):
            what = f"{thread.short_id} is {thread.lane_info.a_name}, not a thread."
            raise CuratorError(f"{what} See `curator list thread`.")
        return thread

    def find_change(self, prefix: str) -> tuple[Store, Change]:
        wanted = _prefix(prefix)
        found = [
            (change.id, (store, change))
            for store in self.stores
            for change in store.history.starting_with(wanted)
        ]
        return _only(found, wanted, "change", "curator log")


def _git_user_name(root: Path) -> str | None:
    """Git's `user.name`. Starting git is a tenth of a write, so the answer is cached.

    That is done only where the usual config files settle it: the name is in one of them, they
    include no others, and no variable overrides them.
    """
    own, common = git.git_folder(root), git.common_folder(root)
    variables = {name for name in os.environ if name.startswith(("GIT_CONFIG", "GIT_DIR"))}
    if not (own and common) or variables - {"GIT_CONFIG_NOSYSTEM"}:
        return git.user_name(root)
    home = Path(os.environ.get("HOME") or Path.home())
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    config = b""
    for path in (
        xdg / "git/config",
        home / ".gitconfig",
        common / "config",
        own / "config.worktree",
    ):
        with contextlib.suppress(OSError):
            config += path.read_bytes()
    cache = CacheFile(own / USER_NAME.name, zlib.crc32(config))
    if cached := cache.load(1):
        return str(cached[0])
    name = git.user_name(root)
    if name and name.encode() in config and b"include" not in config.lower():
        cache.save(name)
    return name


def _prefix(typed: str) -> str:
    if not typed.strip():
        raise CuratorError("The id is empty. Give its first few digits.")
    return printable(one_line(typed.lower(), 64))


def _only(found: Sequence[tuple[str, _Found]], prefix: str, noun: str, listing: str) -> _Found:
    """The one match, or an error that says why there is none. A whole id beats a longer one."""
    found = [match for match in found if match[0] == prefix][:1] or found
    if not found:
        raise CuratorError(f"No {noun} has the id '{prefix}'. See `{listing}`.")
    if len(found) > 1:
        ids = ", ".join(identifier for identifier, _ in found)
        raise CuratorError(f"The id '{prefix}' is ambiguous: it starts {ids}. Give more digits.")
    return found[0][1]
