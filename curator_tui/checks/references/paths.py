"""Stale paths, globs and links to headings.

A path is stale when nothing in the repo matches it, and either history shows that it was there or
the text plainly says that it should be.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import quote, unquote

from curator_tui.checks.references.evidence import (
    Proof,
    RepoEvidence,
    StaleClaim,
    removed,
    renamed,
)
from curator_tui.checks.references.excerpt import Excerpt, is_placeholder
from curator_tui.checks.references.mentions import MentionForm, has_extension
from curator_tui.checks.references.source import CODE
from curator_tui.checks.references.worktree import (
    PathHistory,
    parents,
    split,
    text_of,
)
from curator_tui.model.globs import as_gitignore, compile_globs
from curator_tui.model.strings import composed

_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|\.?venv|fixtures|testdata)/")
# Each developer has their own, whether or not one was once committed by mistake.
PERSONAL = re.compile(r"\.local(?:\.\w+)?$|(?:^|/)\.env$|\.(?:db|sqlite3?|log|pid)$")
_BUILT = re.compile(r"(?:^|/)_*(?:generated|dist)_*/")
_TOOL_FOLDER = re.compile(r"\.\w+/")
_UNTRACKING = re.compile(
    r"(?i)untrack|stop tracking|accident|by mistake"
    r"|from (?:git|tracking|(?:version|source) control)\b"
)
_SOURCE_FOLDERS = ("src/", "lib/", "app/", "docs/", "scripts/", "test/", "tests/")
_MOST_STARS = 4

_LINK = re.compile(r"\]\((?P<target>(?P<file>[\w./-]+\.md)?#(?P<anchor>[^\s()#]{1,200}))\)")
_HEADING = re.compile(r"(?m)^[ >]*#{1,6} +(.+)|^(.+)\n(?:=+|-+) *$|<h\d[^>]*>(.+?)</h")
_EXPLICIT = re.compile(r"""\b(?:id|name)=["']?([^"'\s>]+)|\{ ?#([^\s}]+)""")


class PathJudge:
    """Decides whether a path, as it is written, is stale."""

    def __init__(self, evidence: RepoEvidence) -> None:
        self._evidence = evidence
        self._tree = evidence.tree

    @property
    def _history(self) -> PathHistory:
        return self._evidence.history

    def judge(self, written: str, form: MentionForm, folders: Sequence[str]) -> Proof | None:
        path = unquote(written) if form is MentionForm.LINK else written
        bases = [""] if path.startswith("/") else [*folders, ""]
        places = {place: base for base in bases if (place := _resolve(base, path))}
        if not places or not path.strip("./*") or any(map(self._tree.has, places)):
            return None
        tail = _resolve("", path.lstrip("/"))
        if _BUILT.search(path):
            return None
        if "*" in path:
            return self._dead_pattern(written, list(places), tail)
        # A link means one place. Any other path may start from a folder that the context implies.
        namesakes = [] if form is MentionForm.LINK else self._namesakes(tail)
        if any(name.startswith(folder) for folder in folders for name in namesakes):
            return None
        above = (_resolve(parent, path) for folder in folders for parent in parents(folder))
        if any(map(self._is_module, places)) or (namesakes and set(above) & set(namesakes)):
            return None
        if PERSONAL.search(path) or any(map(self._tree.ignores, places)):
            return None
        is_lone_name = form > MentionForm.IMPORT and "/" not in tail[:-1]
        if is_lone_name and (
            _TOOL_FOLDER.fullmatch(tail) or self._evidence.source.may_create(tail)
        ):
            return None
        # In a nested instruction file, a bare name is only looked for in that file's folder.
        may_be_anywhere = not namesakes and (
            "/" in tail[:-1] or "" in folders or form <= MentionForm.IMPORT
        )
        for place, base in places.items():
            # If the name exists elsewhere, only a removal from the text's own folder counts.
            if (base or may_be_anywhere) and (proof := self._gone_from(place, base, written, form)):
                return proof
        is_named_in_full = path.endswith("/") or has_extension(path)
        is_deliberate = form in (MentionForm.IMPORT, MentionForm.SPAN) or (
            form >= MentionForm.LOOSE and "/" in tail[:-1]
        )
        may_be_deeper = tail == path and is_named_in_full and is_deliberate
        found = self._gone_from_below(tail, folders, may_be_anywhere) if may_be_deeper else None
        if found or (namesakes and form is not MentionForm.LINK):
            return found
        if not self._history.is_whole:
            return self._hint(written, form, list(places))
        return self._never_existed(path, form, list(places))

    def judge_inside(self, name: str, folders: Sequence[str]) -> Proof | None:
        """A bare name that the text places in one of these folders can only have gone from them."""
        gone = self._history.gone.ending(name)
        inside = [path for path in gone if any(f"/{folder}" in f"/{path}" for folder in folders)]
        return self._gone_from_below(name, inside, anywhere=False)

    def judge_scope(self, glob: str, base: str) -> Proof | None:
        """A path rule's glob is stale if it matches nothing, and once did.

        One that has never matched may be meant for files that are yet to be written. `base` is
        the folder that it starts from.
        """
        if glob.startswith("!") or any(_matches(glob, base, self._tree.files)):
            return None
        history = self._history
        gone = [path for path in _matches(glob, base, history.gone) if not path.endswith("/")]
        last = min(gone, key=lambda path: (history.last(path).age, path), default=None)
        if last is None or self._tree.ignores(last) or self._tree.has(last):
            return None
        commit = history.last(last).commit
        detail = f"`{glob}` matches nothing since `{last}` went in {commit}, so it never applies."
        fixed = re.split(r"[*?{\[]", glob)[0].lstrip("/").removeprefix("./")
        for old in (fixed, f"{fixed}/", *parents(fixed)):
            now = history.successor(base + old) if base + old in history.gone else None
            new = now and glob.replace(old.rstrip("/"), now.removeprefix(base).rstrip("/"), 1)
            if new and any(_matches(new, base, self._tree.files)):
                return Proof(f"{detail} The files are now at `{new}`.", commit.id, new)
        return Proof(detail, commit.id)

    def _namesakes(self, tail: str) -> list[str]:
        """The existing paths that end in the same segments."""
        return self._tree.index.ending(tail) or self._tree.index.ending(f"{tail}/")

    def _is_module(self, place: str) -> bool:
        """Whether it is a source file with its extension left out, as in an import."""
        return any(place + end in self._tree.files for end in (".ts", ".tsx", ".js", ".py", ".rs"))

    def _gone_from(self, place: str, base: str, written: str, form: MentionForm) -> Proof | None:
        """Proof that this very path was removed or renamed."""
        history = self._history
        gone = next((path for path in (place, f"{place}/") if path in history.gone), None)
        now = history.successor(gone) if gone else None
        if now is None:
            # A file that was added after its folder was renamed never had the old path.
            for folder in parents(place):
                moved = history.successor(folder) if folder in history.gone else None
                if moved and self._tree.has(moved + place[len(folder) :]):
                    gone, now = gone or folder, moved + place[len(folder) :]
                    break
        if gone is None or self._tree.ignores(gone):
            return None
        commit = history.last(gone).commit
        if now is None:
            return None if _UNTRACKING.search(commit.subject) else removed(f"`{place}`", commit)
        if form is not MentionForm.LINK and f"/{now}".rstrip("/").endswith(
            f"/{written}".rstrip("/")
        ):
            return None
        return renamed(f"`{place}`", commit, now, _respell(now, base, written, form))

    def _gone_from_below(self, tail: str, folders: Sequence[str], anywhere: bool) -> Proof | None:
        """Proof that a path with this ending was removed or renamed."""
        history = self._history
        gone = [path for path in history.gone.ending(tail) if not _FOREIGN.search(path)]
        near = [path for path in gone if path.startswith(tuple(folders))]
        gone = near or (gone if anywhere else [])
        if not gone:
            return None
        age = min(history.last(path).age for path in gone)
        latest = sorted(path for path in gone if history.last(path).age == age)
        proofs = [
            self._gone_from(path, path.removesuffix(tail), tail, MentionForm.SPAN)
            for path in latest
        ]
        first = proofs[0]
        if first is None or None in proofs:
            return None
        is_agreed = len({proof.replacement for proof in proofs if proof}) == 1
        return first._replace(
            replacement=first.replacement if is_agreed else None,
            is_weak="/" not in tail[:-1],
        )

    def _dead_pattern(self, written: str, places: list[str], tail: str) -> Proof | None:
        # With no folder of its own, a glob names a kind of file and not a place.
        if (
            "*" in written.partition("/")[0]
            or "/*/" in written[: written.find("/") + 3]
            or written.count("*") > _MOST_STARS
        ):
            return None
        globs = [glob for glob in (*places, tail) if glob]
        if any(any(self._tree.index.matching(glob)) for glob in globs):
            return None
        for place in places:
            start = split(place.partition("*")[0])[0]
            gone = [path for path in self._history.gone.matching(place) if path.startswith(start)]
            if gone:
                last = min(gone, key=lambda path: (self._history.last(path).age, path))
                if self._tree.ignores(last) or self._tree.has(last):
                    return None
                commit = self._history.last(last).commit
                detail = f"`{written}` matches nothing since `{last}` went in {commit}."
                return Proof(detail, commit.id)
        return None

    def _never_existed(self, path: str, form: MentionForm, places: list[str]) -> Proof | None:
        """A path that history does not know either, in a folder that exists."""
        folder, name = split(path.rstrip("/"))
        is_named_in_full = path.endswith("/") or has_extension(path)
        if is_placeholder(path) or not is_named_in_full or _FOREIGN.search(f"{path}/"):
            return None
        # It may be an address on the project's site, or a place on the machine.
        if path.startswith("/") or form is MentionForm.COMMENT:
            return None
        if any(self._history.gone.ending(place) for place in places):
            return None
        is_pointed_at = form in (MentionForm.LINK, MentionForm.IMPORT)
        if not is_pointed_at and not self._plainly_meant_here(folder, name, form, places):
            return None
        detail = f"`{path}` is not in the repo, and its history has no such path."
        return Proof(detail, is_weak=True)

    def _plainly_meant_here(
        self, folder: str, name: str, form: MentionForm, places: list[str]
    ) -> bool:
        source = self._evidence.source
        stem = name.partition(".")[0]
        if not folder.strip("./"):
            # With no folder to go by, only a long name of a source file says enough.
            is_long = len(re.findall("[A-Z][a-z]|_|-", stem)) > 2
            return (
                form is MentionForm.SPAN
                and name.endswith(CODE)
                and is_long
                and not source.has(stem)
            )
        # The file that a command is shown with is mostly an example.
        if form is MentionForm.ARGUMENT and "." in name:
            return False
        homes = [
            home for place in places if (home := split(place.rstrip("/"))[0]) in self._tree.index
        ]
        # Agents' own folders, such as `.claude/rules/`, are named wherever they are explained.
        if "." not in name and folder.startswith("."):
            return False
        if not homes and folder.count("/") > 1 and "." in name:
            homes = self._tree.index.ending(folder)
        if not homes or any(self._tree.ignores(f"{home}{name}/") for home in homes):
            return False
        return not source.may_create(name)

    def _hint(self, written: str, form: MentionForm, places: list[str]) -> Proof | None:
        """With no history to ask, only a path that plainly belongs to this repo is mentioned."""
        if is_placeholder(written):
            return None
        first = written.removeprefix("./").partition("/")[0] + "/"
        starts_here = first in _SOURCE_FOLDERS or self._tree.index.ending(first)
        is_full = has_extension(written) or (form < MentionForm.LOOSE and written.endswith("/"))
        if is_full and (form is MentionForm.LINK or (starts_here and first != written)):
            return self._evidence.unproven(f"`{places[0]}`")
        return None


def _matches(glob: str, base: str, paths: Iterable[str]) -> Iterator[str]:
    """The paths that a rule's glob matches."""
    is_match = compile_globs(as_gitignore([glob])).match_file
    return (
        path for path in paths if path.startswith(base) and is_match(composed(path[len(base) :]))
    )


def _resolve(base: str, path: str) -> str:
    """The path from the root, or nothing when it leads outside."""
    place = posixpath.normpath(base + path.lstrip("/"))
    if place == "." or place.partition("/")[0] == "..":
        return ""
    return f"{place}/" if path.endswith("/") else place


def _respell(now: str, base: str, written: str, form: MentionForm) -> str:
    """The new path, written the way the old one was."""
    if written.startswith("/"):
        spelled = f"/{now}"
    elif form is MentionForm.LINK or written.startswith(("./", "../")):
        spelled = posixpath.relpath(f"/{now}", f"/{base}")
        if written.startswith("./") and not spelled.startswith("../"):
            spelled = f"./{spelled}"
    else:
        spelled = now.removeprefix(base) or now
    spelled = spelled.rstrip("/") + "/" * written.endswith("/")
    return (
        re.sub(r"[ ()#?%]", lambda m: quote(m[0]), spelled) if form is MentionForm.LINK else spelled
    )


def stale_anchors(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    """The links to a heading that a Markdown file does not have."""
    for stretch in excerpt.prose:
        for link in _LINK.finditer(stretch.text):
            at = stretch.offset + link.start("target")
            is_quoted = any(0 <= at - span.offset < len(span.text) for span in excerpt.spans)
            if is_quoted or re.fullmatch(r"L\d.*|top|\d+", link["anchor"]):
                continue
            files = list(excerpt.files)
            if link["file"]:
                paths = (posixpath.join(base, link["file"]) for base in (*excerpt.link_bases, ""))
                files = [posixpath.normpath(path).lstrip("/") for path in paths]
            files = [name for name in files if name in evidence.tree.files]
            anchor = unquote(link["anchor"])
            # The second heading of one name gets a number.
            wanted = {_letters(anchor), _letters(re.sub(r"-\d+$", "", anchor))}
            if files and not any(wanted & _anchors(evidence.tree.read(name)) for name in files):
                detail = f"{files[0]} has no heading for `#{anchor}`."
                yield Proof(detail).about("path", link["target"], at)


@lru_cache(maxsize=16)
def _anchors(markdown: bytes) -> set[str]:
    text = text_of(markdown)
    titles = map("".join, _HEADING.findall(text) + _EXPLICIT.findall(text))
    return {_letters(re.sub(r"\]\([^)]*\)|</?\w+[^>]*>|\{ ?#.*", "", title)) for title in titles}


def _letters(title: str) -> str:
    """A heading without spaces and punctuation, which sites treat differently in anchors."""
    return "".join(filter(str.isalnum, title.casefold()))
