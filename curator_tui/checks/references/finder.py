"""Finding the claims in a text that are no longer true of the repo, each with its evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from curator_tui import git
from curator_tui.checks.references import gitlog
from curator_tui.checks.references.commands import ProgramJudge, ScriptJudge
from curator_tui.checks.references.dependencies import stale_tools, stale_versions
from curator_tui.checks.references.drawings import is_drawing, stale_nodes
from curator_tui.checks.references.evidence import Proof, RepoEvidence, StaleClaim
from curator_tui.checks.references.excerpt import (
    Excerpt,
    folders_given_for,
    is_excused,
    is_of_another_time,
    may_be_elsewhere,
)
from curator_tui.checks.references.manifests import is_manifest
from curator_tui.checks.references.mentions import Mention, MentionForm, has_extension, mentions
from curator_tui.checks.references.paths import PathJudge, stale_anchors
from curator_tui.checks.references.symbols import stale_routes, stale_symbols

_CHECKS = (stale_nodes, stale_anchors, stale_tools, stale_versions, stale_symbols, stale_routes)
_TOPICS = {
    "paths": "moved files",
    "names": "removed functions, variables and routes",
    "manifests": "removed scripts and dependencies",
}


class ReferenceFinder:
    """Finds stale claims. It reads the repo once, so make a new one to see later changes."""

    def __init__(self, root: Path, *, may_write: bool = True) -> None:
        """Raises `GitRefusedError` if there is a repo and git will not read it."""
        top = root if (root / ".git").exists() else git.top_of(str(root))
        self._in_git = top is not None
        if top:
            gitlog.required(Path(top), "rev-parse", "--git-dir")
        # In a monorepo the evidence is that of the whole repo, and names paths from its top.
        self._prefix = git.prefix(root)
        self._evidence = RepoEvidence(Path(top or root), may_write=may_write)
        self._programs = ProgramJudge(self._evidence)
        self._scopes: dict[str, Proof | None] = {}
        self._proofs: dict[tuple[Mention, tuple[str, ...]], Proof | None] = {}

    def find(
        self,
        text: str,
        folders: Sequence[str] = ("",),
        *,
        headings: Sequence[str] = (),
        files: Sequence[str] = (),
        introduction: str = "",
    ) -> list[StaleClaim]:
        """The stale claims, in the order of the text.

        `files` are those in which the text stands, and `folders` those for which they speak, both
        from the store's root. `headings` are those above the text.
        """
        bases = tuple(self._prefix + _base(folder) for folder in folders or ("",))
        if self._prefix and self._prefix not in bases:
            bases += (self._prefix,)
        names = tuple(self._prefix + name for name in files)
        excerpt = Excerpt(text, bases, tuple(headings), names, introduction)
        if not self._in_git or is_of_another_time(excerpt):
            return []
        claims = [*self._paths_and_scripts(excerpt), *self._programs.stale(excerpt)]
        claims += (stale for check in _CHECKS for stale in check(self._evidence, excerpt))
        found: dict[str, StaleClaim] = {}
        for stale in claims:
            if _stands(stale, excerpt):
                found.setdefault(stale.detail, stale)
        return sorted(found.values(), key=lambda stale: stale.offset)

    def stale_scope(self, glob: str) -> Proof | None:
        """Proof that the files for which a path rule was written have gone."""
        if self._in_git and glob not in self._scopes:
            self._scopes[glob] = self._paths.judge_scope(glob, self._prefix)
        return self._scopes.get(glob)

    def gap(self) -> str | None:
        """What the checks so far could not look for, as git could not read all of history."""
        if not (
            missed := [what for topic, what in _TOPICS.items() if topic in self._evidence.gaps]
        ):
            return None
        return (
            f"Git could not read all of this clone's history, so these may have been missed:"
            f" {'; '.join(missed)}. In a partial clone, run `git fetch --refetch --no-filter`."
        )

    def _paths_and_scripts(self, excerpt: Excerpt) -> Iterator[StaleClaim]:
        drawings = [block for block in excerpt.blocks if is_drawing(block)]
        by_reference = defaultdict(list)
        for mention in mentions(excerpt):
            is_drawn = any(0 <= mention.offset - d.offset < len(d.text) for d in drawings)
            is_label = mention.form is MentionForm.LABEL and mention.written != mention.target
            if not (is_drawn or is_label):
                by_reference[mention.written].append(mention)
        for written, uses in by_reference.items():
            first = min(uses, key=lambda use: use.form)
            # A link may start from the file's own folder, whichever folder the file speaks for.
            is_relative = first.form <= MentionForm.IMPORT or written.startswith(".")
            proof = self._judge(first, excerpt.link_bases if is_relative else excerpt.folders)
            is_bare_name = not (first.call or first.form <= MentionForm.IMPORT or "/" in written)
            if proof and is_bare_name and (given := folders_given_for(excerpt, first.offset)):
                proof = self._paths.judge_inside(written, given)
            spans = ((use.offset, use.offset + len(written)) for use in uses)
            if proof and not any(is_excused(excerpt, *span) for span in spans):
                yield proof.about("command" if uses[0].call else "path", written, uses[0].offset)

    def _judge(self, mention: Mention, folders: tuple[str, ...]) -> Proof | None:
        key = (mention._replace(offset=0), folders)
        if key not in self._proofs:
            self._proofs[key] = (
                self._scripts.judge(mention.written, mention.call, folders)
                if mention.call
                else self._paths.judge(mention.written, mention.form, folders)
            )
        return self._proofs[key]

    @cached_property
    def _paths(self) -> PathJudge:
        return PathJudge(self._evidence)

    @cached_property
    def _scripts(self) -> ScriptJudge:
        return ScriptJudge(self._evidence)


def _stands(stale: StaleClaim, excerpt: Excerpt) -> bool:
    """False if the wording shows that the text does not claim that the thing exists now."""
    span = stale.offset, stale.offset + len(stale.reference)
    if excerpt.is_generic and not _is_specific(stale):
        return False
    if stale.kind != "tree" and is_excused(excerpt, *span):
        return False
    is_doubtful = stale.is_weak or (excerpt.is_generic and "#" not in stale.reference)
    return not (
        _names_both(stale, excerpt.text) or (is_doubtful and may_be_elsewhere(excerpt, *span))
    )


def _is_specific(stale: StaleClaim) -> bool:
    """Whether history shows that this very thing was here, and few other repos would have it."""
    if stale.kind in ("path", "tree"):
        name = stale.reference
        if "#" in name:
            return True
        # Any repo may have `.env.example`, and a numbered file stands for all of its kind.
        if not has_extension(name) or is_manifest(name) or re.search(r"(?:^|/)[.\d][^/]*$", name):
            return False
    return stale.commit is not None and stale.kind != "tool"


def _names_both(stale: StaleClaim, text: str) -> bool:
    """Whether the text has both the old name and the new, and so is about the change."""
    new = re.escape(stale.replacement or "")
    return bool(new and re.search(rf"(?<![\w./-]){new}(?![\w/-]|\.\w)", text))


def corrected(text: str, stale: StaleClaim) -> str:
    """The text with every use of the reference replaced; unchanged when there is no replacement."""
    if stale.replacement is None:
        return text
    if stale.kind not in ("path", "command"):
        return (
            text[: stale.offset] + stale.replacement + text[stale.offset + len(stale.reference) :]
        )
    for use in reversed(mentions(Excerpt(text))):
        if (use.target or use.written) == stale.reference:
            new = _label(use, stale.replacement) if use.target else stale.replacement
            text = text[: use.offset] + new + text[use.offset + len(use.written) :]
    return text


def _label(label: Mention, target: str) -> str:
    """A label shows as much of the new target as it did of the old."""
    if label.written == label.target:
        return target
    if "/" in label.written.rstrip("/"):
        return re.sub(r"^(?:\.{0,2}/)+", "", target)
    return target[target.rstrip("/").rfind("/") + 1 :]


def _base(folder: str) -> str:
    folder = folder.strip("/")
    return "" if folder in ("", ".") else f"{folder}/"
