"""The checks that look at one passage at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from curator_tui.checks.findings import HINT, Finding, Fix
from curator_tui.checks.lanes import wrong_lane
from curator_tui.checks.passage import Passage
from curator_tui.checks.references.finder import ReferenceFinder, corrected
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import find_secrets


class Context(NamedTuple):
    references: ReferenceFinder | None


def _secret(passage: Passage, _: Context) -> Iterator[Finding]:
    for name, text in passage.prose.items():
        # One finding for each line, and one for any other field.
        lines = {_line_of(text, s.start) if name == "text" else 0: s for s in find_secrets(text)}
        for line, secret in lines.items():
            detail = f"Its {name} holds {secret.kind}. Revoke that, then purge the entry or line."
            yield Finding("secret", passage, detail, below=(line, 0))


def _injection(passage: Passage, _: Context) -> Iterator[Finding]:
    # A flag that a person has approved past is settled.
    is_settled = passage.entry and passage.entry.flagged and passage.entry.is_active
    if not is_settled and (does := injection_in(passage.prose)):
        yield Finding("injection", passage, f"It {does}.")


def _stale_reference(passage: Passage, context: Context) -> Iterator[Finding]:
    # Notes and outcomes tell of the past, and the global store of no repo in particular.
    entry = passage.entry
    if entry and (entry.scope == "global" or entry.lane not in (*KNOWLEDGE, "pin")):
        return
    if context.references is None:
        return
    folders = [folder for name in passage.files for folder in _folders_of(name)]
    text, headings = passage.text, passage.headings
    for stale in context.references.find(text, folders, headings=headings, files=passage.files):
        fix = None
        # A suggestion repeats the whole text, and must not spread a secret.
        if stale.replacement and not find_secrets(text):
            fix = Fix(f"use {stale.replacement}", corrected(passage.text, stale))
        check = HINT if stale.hint else "stale-reference"
        below = _line_of(text, stale.offset), 0
        yield Finding(
            check, passage, stale.detail, (), stale.reference, fix, kind=stale.kind, below=below
        )


def _folders_of(name: str) -> list[str]:
    """A skill or an imported document speaks of the whole repo, and of the files beside it."""
    kind = kind_of(name)
    return [kind.folder] if kind else ["", name.rpartition("/")[0]]


def _line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset)


def _wrong_lane(passage: Passage, _: Context) -> Iterator[Finding]:
    if finding := wrong_lane(passage):
        yield finding


ENTRY_CHECKS: tuple[Callable[[Passage, Context], Iterator[Finding]], ...] = (
    _secret,
    _injection,
    _stale_reference,
    _wrong_lane,
)
