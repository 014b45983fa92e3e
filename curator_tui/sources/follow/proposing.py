"""Offering a verdict back: proposing a rule, a rewording or a retirement to a followed repo."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.links import latest
from curator_tui.model.strings import digest
from curator_tui.review.succession import chain
from curator_tui.review.writes import rejected_before
from curator_tui.sources.follow.following import followed, named
from curator_tui.sources.follow.upstream import Upstream, folder_of, identity, portable_fields
from curator_tui.sources.origins import (
    PROPOSED_FROM,
    FollowOrigin,
    differing,
    is_followed,
    meaning_of,
    wording_of,
)
from curator_tui.sources.reconcile import retirement_of
from curator_tui.sources.records import Row
from curator_tui.store.known_repos import known_repos
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace


class Checkout(NamedTuple):
    """A followed source, and a working copy of it on this machine."""

    source: Upstream
    folder: Path


def checkouts_for(workspace: Workspace, entry: Entry) -> list[Checkout]:
    """The checkout of the source that an entry came from, or else those of all sources."""
    found = [one for source in followed(workspace) if (one := _checkout_of(workspace, source))]
    places = {FollowOrigin.of(one).place for one in chain(entry, workspace.store(entry.scope))}
    return [one for one in found if one.source.place in places] or found


def checkout_for(workspace: Workspace, entry: Entry, typed: str | None) -> Checkout:
    """The one that `typed` names, as a source or by its folder. Else the only one that fits."""
    found = checkouts_for(workspace, entry) if typed is None else _named_checkouts(workspace, typed)
    if not found:
        raise CuratorError(
            "No source of this repo is checked out here. Clone it beside this repo, or name its"
            f" clone: `curator follow PATH --propose {entry.short_id}`."
        )
    if len(found) > 1:
        titles = ", ".join(one.source.title for one in found)
        raise CuratorError(f"Name the source to propose it to: {titles}.")
    return found[0]


def _named_checkouts(workspace: Workspace, typed: str) -> list[Checkout]:
    if (source := named(workspace, typed)) and (checkout := _checkout_of(workspace, source)):
        return [checkout]
    root, folder = workspace.root, (workspace.start / typed).expanduser().resolve()
    return [Checkout(one, folder) for one in followed(workspace) if _is_clone(folder, one, root)]


def _checkout_of(workspace: Workspace, source: Upstream) -> Checkout | None:
    """Its own folder, or else a clone: beside this repo, or where Curator has been used."""
    root = workspace.root
    if (folder := folder_of(source.address, root)) and (folder / STORE_FOLDER).is_dir():
        return Checkout(source, folder)
    beside = sorted(git.main_checkout(root).parent.glob(f"*/{STORE_FOLDER}"))
    repos = [*(store.parent for store in beside), *known_repos(workspace.personal.folder)]
    return next((Checkout(source, repo) for repo in repos if _is_clone(repo, source, root)), None)


def _is_clone(folder: Path, source: Upstream, root: Path) -> bool:
    remotes = git.text(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = (identity(remote.partition(" ")[2], folder) for remote in remotes)
    return folder != root and identity(source.address, root) in urls


def propose(workspace: Workspace, entry: Entry, to: Checkout) -> Entry:
    """Put a proposal in the checkout's inbox. Nothing is committed or pushed."""
    if not entry.lane_info.standing or entry.is_placeholder or entry.is_proposed or entry.is_purged:
        raise CuratorError("Only a rule that has a verdict here can be proposed to a source.")
    if entry.scope == "private":
        raise CuratorError(f"{entry.short_id} is private. Move it to the project first.")
    there = Workspace(to.folder, home=workspace.personal.folder, actor=workspace.actor)
    there.agent = workspace.agent
    with contextlib.closing(there), there.change("project", entry.lane_info.command) as draft:
        theirs = _counterpart(workspace, entry, there.project)
        values = _proposal(entry, theirs, to.source, git.main_checkout(workspace.root).name)
        key = digest(PROPOSED_FROM, entry.id, meaning_of(entry), entry.status)
        is_new_text = theirs is None or theirs.text != entry.text
        earlier = draft.get(key) or (is_new_text and rejected_before(there.project, entry.text))
        if earlier and earlier.status != "withdrawn":
            raise CuratorError(
                f"{to.source.title} has had this already: {earlier.short_id} is {earlier.status}."
            )
        if earlier:
            draft.update(key, values)
        else:
            draft.create(entry.lane_info, values, key)
        return draft[key]


def _counterpart(workspace: Workspace, entry: Entry, store: Store) -> Entry | None:
    """The source's rule that this one came from, as it is now."""
    for one in reversed(chain(entry, workspace.store(entry.scope))):
        found = store.get(FollowOrigin.of(one).key) if is_followed(one) else None
        if found and (heir := latest(found, store.get)).is_active:
            return heir
    return None


def _proposal(entry: Entry, theirs: Entry | None, source: Upstream, repo: str) -> Row:
    """The retirement of `theirs`, its successor, or a new rule. `repo` is this repo's name."""
    if not entry.is_active:
        if theirs is None or entry.status == "superseded":
            raise CuratorError(f"{entry.short_id} is {entry.status}, so there is nothing to send.")
        told = {"source": repo, "why": entry.status_why, "status": "deprecated"}
        return retirement_of(theirs, f"It was {entry.status} in {repo}.", told)
    if theirs and not differing(wording_of(theirs.to_dict()), wording_of(entry.to_dict())):
        raise CuratorError(f"{source.title} has this rule already, in the same words.")
    values = portable_fields(entry)
    values |= {"status": "proposed", "origin": {PROPOSED_FROM: entry.id, "repo": repo}}
    if theirs:
        return values | {"supersedes": theirs.id, "shared": theirs.field("shared")}
    if entry.headings:
        values["under"] = list(entry.headings)
    # Without one of the followed tags, it would not come back.
    missing = source.tags[:1] if set(entry.tags).isdisjoint(source.tags) else ()
    return values | {"tags": [*entry.tags, *missing]}
