"""Finding the references in a text that the repo no longer has, with history as the evidence."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.mentions import Form, Mention, mentions
from curator_tui.checks.references.paths import PathJudge
from curator_tui.checks.references.scripts import ScriptJudge
from curator_tui.checks.references.tree import Tree
from curator_tui.checks.references.verdict import Verdict
from curator_tui.checks.references.wording import is_excused, may_be_elsewhere


class Stale(NamedTuple):
    reference: str
    """As written, without backticks, line number or anchor."""
    offset: int
    detail: str
    commit: str | None
    """The full id; None for a hint, and for a change that no commit holds."""
    replacement: str | None
    hint: bool
    """A shallow clone gave no evidence either way."""


class ReferenceFinder:
    """Reads the repo once, when first needed. Make a new one to see later changes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._in_git = (root / ".git").exists()
        self._is_shallow = cache(partial(gitlog.is_shallow, root))
        self._verdicts: dict[tuple[Mention, tuple[str, ...]], Verdict | None] = {}

    def find(self, text: str, folders: Sequence[str] = ("",)) -> list[Stale]:
        """`folders` are those of the files in which the text stands, from the root."""
        by_reference = defaultdict(list)
        for mention in mentions(text) if self._in_git else ():
            if mention.form is not Form.LABEL or mention.written == mention.target:
                by_reference[mention.written].append(mention)
        bases = tuple(map(_base, folders)) or ("",)
        found = []
        for written, uses in by_reference.items():
            verdict = self._judge(min(uses, key=lambda use: use.form), bases)
            if verdict is None:
                continue
            spans = [(text, use.offset, use.offset + len(written)) for use in uses]
            if any(is_excused(*span) for span in spans):
                continue
            if (verdict.by_name_only or verdict.hint) and may_be_elsewhere(*spans[0]):
                continue
            detail, commit, replacement, hint, _ = verdict
            found.append(Stale(written, uses[0].offset, detail, commit, replacement, hint))
        return found

    def _judge(self, mention: Mention, folders: tuple[str, ...]) -> Verdict | None:
        key = (mention._replace(offset=0), folders)
        if key not in self._verdicts:
            self._verdicts[key] = (
                self._scripts.judge(mention.written, mention.call, folders)
                if mention.call
                else self._paths.judge(mention.written, mention.form, folders)
            )
        return self._verdicts[key]

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._root)

    @cached_property
    def _paths(self) -> PathJudge:
        return PathJudge(self._tree, self._is_shallow)

    @cached_property
    def _scripts(self) -> ScriptJudge:
        return ScriptJudge(self._tree, self._is_shallow)


def corrected(text: str, stale: Stale) -> str:
    """The text with every use of the reference replaced; unchanged when there is no replacement."""
    if stale.replacement is None:
        return text
    for use in reversed(mentions(text)):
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
