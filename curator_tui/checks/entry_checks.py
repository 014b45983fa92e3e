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
    references: ReferenceFinder


def _secret(passage: Passage, _: Context) -> Iterator[Finding]:
    for name, text in passage.prose.items():
        for secret in find_secrets(text)[:1]:
            detail = f"Its {name} holds {secret.kind}. Revoke that, then purge the entry or line."
            yield Finding("secret", passage, detail)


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
    folders = [kind.folder for name in passage.files if (kind := kind_of(name))]
    for stale in context.references.find(passage.text, folders or [""]):
        fix = None
        if stale.replacement:
            fix = Fix(f"use {stale.replacement}", corrected(passage.text, stale))
        check = HINT if stale.hint else "stale-reference"
        yield Finding(check, passage, stale.detail, reference=stale.reference, fix=fix)


def _wrong_lane(passage: Passage, _: Context) -> Iterator[Finding]:
    if finding := wrong_lane(passage):
        yield finding


ENTRY_CHECKS: tuple[Callable[[Passage, Context], Iterator[Finding]], ...] = (
    _secret,
    _injection,
    _stale_reference,
    _wrong_lane,
)
