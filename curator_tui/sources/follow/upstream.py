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
from curator_tui.store import approvals, branches
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import find_injection
from curator_tui.text.secrets import redact

_TIMEOUT_SECONDS = 120
_URL = re.compile(r"(?s)([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/]*)@)?([^?#]*)(.*)")
_SSH = re.compile(r"(?:([^/\\]*)@)?[^/\\:@]{2,}:(?!:).+")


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
        return "@" + digest(self.address)[:8]

    def __str__(self) -> str:
        tagged = f", tagged {' or '.join(self.tags)}" if self.tags else ""
        return self.address + (f" at {self.ref}" if self.ref else "") + tagged

    def to_dict(self) -> dict[str, object]:
        return {"source": self.address, "tags": list(self.tags), "ref": self.ref}


# Addresses


def is_path(address: str) -> bool:
    return not (_URL.fullmatch(address) or _SSH.fullmatch(address))


def address_of(typed: str, start: Path, root: Path) -> str:
    """How a source is stored. A relative path was typed in the folder `start`."""
    typed = typed.strip()
    if not typed or not typed.isprintable() or typed.startswith("-") or re.match(r"\w+::", typed):
        raise CuratorError("Name the source by its git URL, or by the path of its repo.")
    if url := _URL.fullmatch(typed):
        # Only ssh needs a user's name. Over https, that is often a token.
        user = (url[2] or "").partition(":")[0] if "ssh" in url[1].lower() else ""
        return url[1].lower() + (user and f"{user}@") + url[3].rstrip("/")
    if not is_path(typed):
        return re.sub(r"^([^:@]*):[^@]*@", r"\1@", typed).rstrip("/")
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
    return path.resolve() if is_path(address) else None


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


def fetch(source: Upstream, workspace: Workspace, typed: str | None = None) -> Fetched:
    """`typed` is the address as the person gave it. Its credential serves this one fetch."""
    url = typed if typed and not is_path(typed.strip()) else source.address
    url = str(folder_of(url, workspace.root)) if is_path(url.strip()) else url.strip()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        try:
            commit = _fetch_commit(folder, url, source.ref, workspace)
        except git.GitError as error:
            cause = _without_credential(str(error), typed or "").partition(" fatal: Could not")[0]
            raise CuratorError(
                f"Cannot fetch {source._replace(tags=())}, so nothing was changed."
                f" Git says: {one_line(cause, 300)}"
            ) from None
        damaged: list[str] = []
        if not (files := branches.files_at(folder, commit)):
            raise CuratorError(
                f"{source._replace(tags=())} has no Curator store in commit {commit[:7]}, so"
                f" nothing was changed. Commit {STORE_FOLDER}/ there first."
            )
        changes = [change for _, change in branches.read_blobs(folder, files, damaged)]
        store = Store(folder / STORE_FOLDER, "project")
        store.log.write_pack(changes)
        with contextlib.closing(store.cache):
            items = list(_records(store, source, commit))
    if damaged:
        # What seems to be gone may be in those files.
        items = [item for item in items if not isinstance(item, FullyRead)]
        items += [Problem(source.title, cause) for cause in damaged]
    return Fetched(commit, items)


def _fetch_commit(folder: Path, url: str, ref: str | None, workspace: Workspace) -> str:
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
    if url := _URL.fullmatch(typed.strip()):
        for secret in filter(None, (url[4], url[2], (url[2] or "").partition(":")[2])):
            message = message.replace(secret, "…").replace(unquote(secret), "…")
    return redact(message)


# Its rules as records


def record_id(upstream_id: str) -> str:
    return digest(FOLLOW, upstream_id)


def _records(store: Store, source: Upstream, commit: str) -> Iterator[Item]:
    """One record for each rule, with all the wordings that it has had."""
    entries = {e.id: e for e in store.entries(Slice(statuses=STATUSES)) if not e.is_placeholder}
    lines: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        lines[_head_of(entry, entries).id].append(entry)
    undecided: list[str] = []
    wanted = {tag.casefold() for tag in source.tags}
    for head, line in ((entries[key], line) for key, line in lines.items()):
        if head.is_purged or not any(entry.lane in STANDING for entry in line):
            continue
        if head.is_proposed:
            # Such as after a merge there. It is neither approved nor withdrawn.
            undecided += [entry.id for entry in line]
            continue
        origin = {"source": FOLLOW, "place": source.place, "repo": source.address, "key": head.id}
        origin |= {"commit": commit, "digest": meaning_of(head), **_who_and_why(store, head, line)}
        values: Row = {"lane": head.lane, "text": head.text, "status": "deprecated"}
        if head.is_active and wanted and wanted.isdisjoint(map(str.casefold, head.tags)):
            origin |= {"by": "", "why": f"It is not tagged {' or '.join(source.tags)}."}
        elif head.is_active and head.lane in STANDING:
            values = _values(head)
        earlier = tuple(record_id(entry.id) for entry in line if entry is not head)
        ours = tuple(str(e.origin[PROPOSED_FROM]) for e in line if PROPOSED_FROM in e.origin)
        values["origin"] = {name: value for name, value in origin.items() if value}
        where = f"{source.title}, entry {head.short_id}"
        yield Record(record_id(head.id), values, where, FOLLOW, earlier_ids=earlier, made_from=ours)
    yield FullyRead(FOLLOW, source.place, tuple(undecided))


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


def _values(entry: Entry) -> Row:
    """Its words, without its place in the other repo's files. Headings give them their sense."""
    values: Row = entry.fields(field for field in entry.lane_info.all_fields if field.name != "in")
    values |= {"lane": entry.lane, "status": "proposed", "actor": entry.actor}
    if guard := guard_of(entry):
        values["guard"] = guard.to_record()
    return values | {"under": list(entry.headings) or None}


def _who_and_why(store: Store, head: Entry, line: Sequence[Entry]) -> dict[str, str]:
    steps = store.history.steps(head.id)
    written = [(s.change.actor, s.edit.get("create", {}) | s.edit.get("set", {})) for s in steps]
    worded = [
        who for who, values in written if approvals.concerns_approval(values | {"status": ""})
    ]
    by = [who for who, values in written if "status" in values][-1]
    why = head.status_why
    if head.is_active:
        approver = [w for w, values in written if approvals.concerns_approval(values)][-1]
        by = approver if approver == worded[-1] else f"{worded[-1]}, approved by {approver}"
        why = next((e.status_why for e in line if e.id == head.supersedes), None) or head.why
    why = one_line(why or "", 500)
    # Agents can read an origin, so it must hold nothing that the screen would have stopped.
    return {name: said for name, said in (("by", by), ("why", why)) if not find_injection(said)}
