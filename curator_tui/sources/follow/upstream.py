"""Fetching a followed repo's store with git, and reading its approved rules as records.

Only the log's JSON is read, from one commit. Nothing is checked out, and nothing is kept.
"""

import contextlib
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.guard import guard_of
from curator_tui.model.lanes import STANDING
from curator_tui.model.links import latest, predecessors
from curator_tui.model.names import STATUSES
from curator_tui.model.strings import digest, one_line
from curator_tui.sources.origins import FOLLOW, PROPOSED_FROM, meaning_of, repo_title
from curator_tui.sources.records import FullyRead, Item, Problem, Record, Row
from curator_tui.store import branches
from curator_tui.store.approvals import concerns_approval
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import find_injection
from curator_tui.text.secrets import redact

_TIMEOUT_SECONDS = 120
_URL = re.compile(
    r"(?s)(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*://)(?:(?P<login>[^/]*)@)?(?P<repo>[^?#]*)(?P<query>.*)"
)
_SSH = re.compile(r"(?:[^/\\]*@)?[^/\\:@]{2,}:(?!:).+")


class Upstream(NamedTuple):
    """A repo that is followed, and which of its rules."""

    address: str
    """A git URL without credentials, or a path. A relative one starts at the main checkout."""
    tags: tuple[str, ...] = ()
    ref: str | None = None

    @property
    def title(self) -> str:
        return repo_title(self.address)

    @property
    def place(self) -> str:
        """What stands for it in the origins of its entries."""
        return "@" + digest(self.address)[:8]

    def __str__(self) -> str:
        tagged = f", tagged {' or '.join(self.tags)}" if self.tags else ""
        return self.address + (f" at {self.ref}" if self.ref else "") + tagged

    def to_dict(self) -> dict[str, object]:
        return {"source": self.address, "tags": list(self.tags), "ref": self.ref}


# Addresses


def _is_path(address: str) -> bool:
    return not (_URL.fullmatch(address) or _SSH.fullmatch(address))


def address_of(typed: str, start: Path, root: Path) -> str:
    """How a source is stored. A relative path was typed in the folder `start`."""
    typed = typed.strip()
    if not typed or not typed.isprintable() or typed.startswith("-") or re.match(r"\w+::", typed):
        raise CuratorError("Name the source by its git URL, or by the path of its repo.")
    if url := _URL.fullmatch(typed):
        scheme, user = url["scheme"].lower(), (url["login"] or "").partition(":")[0]
        # Only ssh needs a user's name. Over https, that is often a token.
        return scheme + (f"{user}@" if user and "ssh" in scheme else "") + url["repo"].rstrip("/")
    if not _is_path(typed):
        return re.sub(r"^([^:@]*):[^@]*@", r"\1@", typed).rstrip("/")  # Without a password.
    path = (start / os.path.expanduser(typed)).resolve()
    path = path.parent if path.name in (STORE_FOLDER, ".git") else path
    if not (os.path.isabs(typed) or typed.startswith("~")):
        relative = Path(os.path.relpath(path, git.main_checkout(root))).as_posix()
        return relative if relative.startswith("..") else f"./{relative}"
    home = Path.home().resolve()
    return f"~/{path.relative_to(home).as_posix()}" if home in path.parents else path.as_posix()


def folder_of(address: str, root: Path) -> Path | None:
    """Where a source is, if it is on this machine."""
    if address.startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(address.removeprefix("file://"))).resolve()
    path = git.main_checkout(root) / os.path.expanduser(address)
    return path.resolve() if _is_path(address) else None


def identity(address: str, root: Path) -> str:
    """The same for two spellings of one repo, such as its https and its ssh address."""
    if folder := folder_of(address, root):
        return str(folder)
    bare = re.sub(r"^(\w[\w+.-]*://)?([^/]*@)?", "", address).replace(":", "/", 1)
    return bare.rstrip("/").removesuffix(".git").lower()


# Fetching


class Fetched(NamedTuple):
    """A source's rules at one commit."""

    commit: str
    items: list[Item]


def fetch(source: Upstream, workspace: Workspace, typed: str = "") -> Fetched:
    """Read a source. A credential in `typed`, the address as it was given, serves this once."""
    typed, name = typed.strip(), source._replace(tags=())
    url = source.address if _is_path(typed) else typed
    if _is_path(url):
        url = str(folder_of(url, workspace.root))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        try:
            commit = _fetch_commit(folder, url, source.ref, workspace)
        except git.GitError as error:
            cause = _without_credential(str(error), typed).partition(" fatal: Could not")[0]
            raise CuratorError(
                f"Cannot fetch {name}, so nothing was changed. Git says: {one_line(cause, 300)}"
            ) from None
        if not (files := branches.files_at(folder, commit)):
            raise CuratorError(
                f"{name} has no Curator store in commit {commit[:7]}, so nothing was changed."
                f" Commit {STORE_FOLDER}/ there first."
            )
        damaged: list[str] = []
        store = Store(folder / STORE_FOLDER, "project")
        store.log.write_pack([change for _, change in branches.read_blobs(folder, files, damaged)])
        with contextlib.closing(store.cache):
            items = list(_items(store, source, commit, damaged))
    return Fetched(commit, items)


def _fetch_commit(folder: Path, url: str, ref: str | None, workspace: Workspace) -> str:
    """Make the folder a bare repo that holds the commit, and return the commit's id."""
    if url.startswith("-") or (ref and not re.fullmatch(r"\w[^\s:*^~]*", ref)):
        raise git.GitError("that is not the name of a repo and a branch, tag or commit")
    git.output(folder, "init", "--bare", "--quiet", "--template=")
    settings = ["protocol.ext.allow=never", "fetch.recurseSubmodules=false", "gc.auto=0"]
    # This repo's own settings may hold the person's credential helper or their URL rewrites.
    if common := git.common_folder(Path(git.top_of(str(workspace.root)) or workspace.root)):
        settings.insert(0, f"include.path={common / 'config'}")
    options = [part for setting in settings for part in ("-c", setting)]
    fetching = ("--git-dir=.", *options, "fetch", "--quiet", "--no-tags")
    # The app owns the terminal. Only a command may let ssh ask for a passphrase.
    run = partial(git.output, seconds=_TIMEOUT_SECONDS, detached=workspace.via is not None)
    try:
        run(folder, *fetching, "--depth=1", "--", url, ref or "HEAD")
        wanted = "FETCH_HEAD"
    except git.GitError:
        if not (ref and re.fullmatch("[0-9a-f]{4,40}", ref)):
            raise
        # A server cannot be asked for a commit by the start of its id.
        every_branch, wanted = "refs/heads/*:refs/remotes/source/*", ref
        run(folder, *fetching, "--", url, every_branch)
    if commit := git.text(folder, "rev-parse", "--verify", f"{wanted}^{{commit}}"):
        return commit
    raise git.GitError(f"there is no commit {ref}")


def _without_credential(message: str, typed: str) -> str:
    if url := _URL.fullmatch(typed):
        password = (url["login"] or "").partition(":")[2]
        for secret in filter(None, (url["query"], url["login"], password)):
            message = message.replace(secret, "…").replace(unquote(secret), "…")
    return redact(message)


# Its rules as records


def portable_fields(entry: Entry) -> Row:
    """What an entry takes along to another repo: all but its place in the files."""
    return entry.fields(field for field in entry.lane_info.all_fields if field.name != "in")


def _items(store: Store, source: Upstream, commit: str, damaged: Sequence[str]) -> Iterator[Item]:
    """One record for each rule, however many wordings it has had."""
    entries = {e.id: e for e in store.entries(Slice(statuses=STATUSES)) if not e.is_placeholder}
    by_head: dict[Entry, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        by_head[_head_of(entry, entries)].append(entry)
    undecided: list[str] = []
    for head, wordings in by_head.items():
        if head.is_purged or not any(entry.lane in STANDING for entry in wordings):
            continue
        if head.is_proposed:
            # Such as after a merge there. It is neither approved nor withdrawn.
            undecided += [entry.id for entry in wordings]
        else:
            yield _record(store, source, commit, head, wordings)
    # What seems to be gone may be in a damaged file.
    if damaged:
        yield from (Problem(source.title, cause) for cause in damaged)
    else:
        yield FullyRead(FOLLOW, source.place, tuple(undecided))


def _record(
    store: Store, source: Upstream, commit: str, head: Entry, wordings: Sequence[Entry]
) -> Record:
    """A proposal if the rule is in force there and is wanted here. Otherwise it is deprecated."""
    wanted = {tag.casefold() for tag in source.tags}
    values: Row = {"lane": head.lane, "text": head.text, "status": "deprecated"}
    by, why = _decided_by(store, head), _reason(head, wordings)
    if head.is_active and wanted and wanted.isdisjoint(map(str.casefold, head.tags)):
        by, why = "", f"It is not tagged {' or '.join(source.tags)}."
    elif head.is_active and head.lane in STANDING:
        values |= portable_fields(head) | {"status": "proposed", "actor": head.actor}
        values["under"] = list(head.headings) or None
        if guard := guard_of(head):
            values["guard"] = guard.to_record()
    origin = {"source": FOLLOW, "place": source.place, "repo": source.address, "key": head.id}
    origin |= {"commit": commit, "digest": meaning_of(head)}
    # Agents can read an origin, so it must hold nothing that the screen would have stopped.
    told = {"by": by, "why": why}
    origin |= {name: said for name, said in told.items() if said and not find_injection(said)}
    return Record(
        digest(FOLLOW, head.id),
        values | {"origin": origin},
        f"{source.title}, entry {head.short_id}",
        FOLLOW,
        earlier_ids=tuple(digest(FOLLOW, entry.id) for entry in wordings if entry.id != head.id),
        made_from=tuple(
            str(e.origin[PROPOSED_FROM]) for e in wordings if PROPOSED_FROM in e.origin
        ),
    )


def _head_of(entry: Entry, entries: dict[str, Entry]) -> Entry:
    """The entry that speaks for this one: its heir, or what it did not replace after all."""

    def lookup(key: str | None) -> Entry | None:
        return entries.get(key or "")

    head = latest(entry, lookup)
    if head.status in ("proposed", "rejected", "withdrawn"):
        for earlier in predecessors(head, lookup):
            if (heir := latest(earlier, lookup)).status in ("active", "deprecated"):
                return heir
    return head


def _decided_by(store: Store, head: Entry) -> str:
    """Who retired it. If it is active, who worded it and who approved that."""
    steps = reversed(store.history.steps(head.id))
    writes = [(s.change.actor, s.edit.get("create", {}) | s.edit.get("set", {})) for s in steps]
    if not head.is_active:
        return next(who for who, values in writes if "status" in values)
    author = next(who for who, values in writes if concerns_approval(values | {"status": ""}))
    approver = next(who for who, values in writes if concerns_approval(values))
    return author if author == approver else f"{author}, approved by {approver}"


def _reason(head: Entry, wordings: Sequence[Entry]) -> str:
    """Why it was retired. If it is active, why it replaced the last wording, or why it holds."""
    replaced = next((entry.status_why for entry in wordings if entry.id == head.supersedes), None)
    why = (replaced or head.why) if head.is_active else head.status_why
    return one_line(why or "", 500)
